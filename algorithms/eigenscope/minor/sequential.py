"""Sequential extraction by inflation. It is reconstructed, and may differ from print."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.mathematics import Declaration, Statement
from eigenscope.minor.base import component_count
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.terms import Term


class Turns(NamedTuple):
    eta: float
    steps_per_unit: int


class Progress(NamedTuple):
    steps: Floats  # (1,): updates so far


def sequential(
    G: Floats, S: Floats, R: Floats, constants: Turns, state: Progress, A: Floats, B: Floats
) -> float:
    """Möller's rule for unit j alone, on R + γ Σ w w'/w'w over the finished units, with γ = trace R."""
    j = min(int(state.steps[0] / constants.steps_per_unit), len(G) - 1)
    state.steps[0] += 1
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
    return constants.eta


class Sequential(HebbianRule):
    """Reconstructed. Each unit waits its turn, and inherits the errors of those frozen before it."""

    title = "Sequential"
    equation = (
        r"\tilde R = R + \gamma \textstyle\sum_{i<j} w_i w_i^\top / w_i^\top w_i,\quad w_j \leftarrow w_j + "
        r"\eta\,[\,(w_j^\top \tilde R\, w_j)\,w_j - (2\,w_j^\top w_j - 1)\,\tilde R\,w_j\,]"
    )
    _declared = Declaration(
        cost=Statement(
            r"\dfrac{w_j^\top \tilde R\,w_j}{w_j^\top w_j}",
            "The variance along unit j, with a penalty on the directions already found. Möller's rule is "
            "no gradient, but rests where this is least.",
        ),
        source="Reconstructed: Möller's rule on one unit at a time. It may differ from published sequential "
        "rules.",
        symbols={
            "j": "The unit that is learning.",
            "i": "Counts the units that have finished.",
            r"\tilde R": "R, with the directions already found made large.",
            r"\gamma": "The penalty: the trace of R, which no eigenvalue exceeds.",
        },
    )
    reconstructed = True

    n_components = component_count()
    steps_per_unit = param.Integer(
        1600, bounds=(1, None), softbounds=(20, 20_000), label="Steps for each unit", metadata={"scale": "log"},
        doc="How long a unit learns before it is frozen and the next begins.",
    )  # fmt: skip

    _loop = compile_rule(sequential)

    def unused_parameters(self) -> dict[str, str]:
        alone = {"steps_per_unit": "Only with several components."} if self.size == 1 else {}
        return super().unused_parameters() | alone

    def _constants(self) -> Turns:
        return Turns(float(self.eta), int(self.steps_per_unit))

    def _first_state(self, channels: int) -> Progress:
        return Progress(np.zeros(1))

    def _mean_step(self, R: Floats, near: Floats) -> Callable[[Floats], Floats]:
        """Each unit's step in its own turn."""
        step = super()._mean_step(R, near)

        def in_turn(rows: Floats, j: int) -> Floats:
            self._state.steps[0] = j * self.steps_per_unit
            return step(rows)[j]

        return lambda rows: np.array([in_turn(rows, j) for j in range(len(rows))])

    def _rule_terms(self, W: Floats, R: Floats) -> list[Term]:
        j = min(int(self._state.steps[0] - 1) // self.steps_per_unit, self.size - 1)
        w, finished, gamma = W[:, j], W[:, :j] / np.linalg.norm(W[:, :j], axis=0), np.trace(self._R)
        inflated = R + gamma * finished @ finished.T
        growth, pull = (w @ inflated @ w) * w, (2 * w @ w - 1) * inflated @ w
        return [
            Term("j, the unit that learns", j + 1),
            Term("R̃", inflated),
            *self._difference(Term("(wⱼ′R̃ wⱼ) wⱼ", growth), Term("(2 wⱼ′wⱼ − 1) R̃ wⱼ", pull)),
        ]
