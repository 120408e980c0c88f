"""Householder deflation, pass by pass: equations (17) to (21) of Zhang, Lou and Feng."""

import numpy as np

from eigenscope.arrays import Floats


def householder_basis(a: Floats) -> Floats:
    """(n, n − 1): orthonormal columns, all orthogonal to the steering vector a."""
    g = np.array(a, dtype=float)
    g[0] += np.copysign(np.linalg.norm(g), g[0])
    return (np.eye(len(g)) - 2 * np.outer(g, g) / (g @ g))[:, 1:]
