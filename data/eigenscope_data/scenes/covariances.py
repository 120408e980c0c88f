"""Covariances for minor component analysis, and samples that have them."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import toeplitz

from eigenscope_data.scenes.autoregressive import Floats, first_order

# Example 2 of "Multiple Minor Components Extraction in Parallel Based on Möller Algorithm".
EXAMPLE_2 = np.array(
    [
        [3.6963, 1.2644, 0.1562, 0.1171, -0.2446, -0.9896],
        [1.2644, 3.9842, 0.6116, -0.3452, 1.1380, -0.4918],
        [0.1562, 0.6116, 5.6049, 0.1870, -0.3049, 0.6375],
        [0.1171, -0.3452, 0.1870, 4.8370, 1.0312, -1.3812],
        [-0.2446, 1.1380, -0.3049, 1.0312, 3.9352, 1.1647],
        [-0.9896, -0.4918, 0.6375, -1.3812, 1.1647, 3.7170],
    ]
)
EXAMPLE_2.flags.writeable = False


def ar_covariance(coefficient: float = 0.88, n: int = 6) -> Floats:
    """Example 1: the covariance of n successive values of an AR(1) series with a drive of unit variance."""
    return toeplitz(float(coefficient) ** np.arange(n)) / (1 - coefficient**2)


def ar_windows(coefficient: float = 0.88, n: int = 6, samples: int = 5000, seed: int = 0) -> Floats:
    """(samples, n): disjoint windows of that series."""
    drive = np.random.default_rng([seed, 1]).standard_normal(samples * n)
    return first_order(drive, coefficient).reshape(samples, n)


def gaussian_samples(covariance: Floats, samples: int = 5000, seed: int = 0) -> Floats:
    """(samples, n): independent draws with this covariance."""
    draws = np.random.default_rng([seed, 1]).standard_normal((samples, len(covariance)))
    return draws @ np.linalg.cholesky(covariance).T


def with_spectrum(eigenvalues: Sequence[float]) -> Floats:
    """A covariance with these eigenvalues, on axes that depend only on how many there are."""
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((len(eigenvalues),) * 2))[0]
    return axes * np.sort(eigenvalues) @ axes.T


def turned(vectors: Floats, plane: Floats, angles: Floats) -> Floats:
    """Each of (m, ..., n) vectors rotated by its one of m angles, in the plane of two orthonormal rows."""
    inside = vectors @ plane.T
    position = inside[..., 0] + 1j * inside[..., 1]
    move = position * (np.exp(1j * angles) - 1).reshape(-1, *[1] * (position.ndim - 1))
    return vectors + np.stack([move.real, move.imag], axis=-1) @ plane
