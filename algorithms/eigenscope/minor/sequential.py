"""Sequential extraction by inflation. It is reconstructed, and may differ from print."""

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.minor.base import component_count
from eigenscope.minor.hebbian import HebbianRule, compile_rule


def sequential(
    G: Floats, S: Floats, R: Floats, constants: Floats, state: Floats, A: Floats, B: Floats
) -> float:
    """Möller's rule for unit j alone, on R + γ Σ w w'/w'w over the finished units, with γ = trace R."""
    eta, steps_per_unit = constants[0], constants[1]
    j = min(int(state[0, 0] / steps_per_unit), len(G) - 1)
    state[0, 0] += 1
    gamma = 0.0
    for k in range(len(R)):
        gamma += R[k, k]
    A.fill(0)
    B.fill(0)
    B[j, j] = 1 - 2 * G[j, j]
    A[j, j] = S[j, j]
    for i in range(j):
        inflation = gamma * G[i, j] / G[i, i]
        A[j, j] += inflation * G[i, j]
        A[i, j] = inflation * B[j, j]
    return eta


class Sequential(HebbianRule):
    """Reconstructed. Each unit waits its turn, and inherits the errors of those frozen before it."""

    title = "Sequential"
    equation = (
        r"\tilde R = R + \gamma \textstyle\sum_{i<j} w_i w_i^\top / w_i^\top w_i,\quad w_j \leftarrow w_j + "
        r"\eta\,[\,(w_j^\top \tilde R\, w_j)\,w_j - (2\,w_j^\top w_j - 1)\,\tilde R\,w_j\,]"
    )
    reconstructed = True

    n_components = component_count()
    steps_per_unit = param.Integer(
        1600, bounds=(1, None), softbounds=(20, 20_000), label="Steps for each unit", metadata={"scale": "log"},
        doc="How long a unit learns before it is frozen and the next begins.",
    )  # fmt: skip

    _loop = compile_rule(sequential)

    def _constants(self) -> Floats:
        return np.array([self.eta, self.steps_per_unit], dtype=float)
