"""A full eigendecomposition of the samples so far: the limit that no streaming rule can beat."""

from typing import NoReturn, Self

import numpy as np
import param

from eigenscope.arrays import Floats, Integers
from eigenscope.compiled import kernel
from eigenscope.kernel_algebra import blend_outer, note_weights
from eigenscope.mathematics import Declaration
from eigenscope.minor.base import MinorRule, component_count
from eigenscope.minor.mathematics import subspace_power
from eigenscope.terms import Term


class BatchEigh(MinorRule):
    title = "Batch eigh"
    equation = r"R \leftarrow \beta R + x\,x^\top,\quad R = U \Lambda\, U^\top,\quad W = [\,u_1 \cdots u_r\,]"
    _declared = Declaration(
        cost=subspace_power("A full eigendecomposition finds that least value exactly."),
        source="NumPy's eigh, as a yardstick for the streaming rules.",
        symbols={
            "u": "A column of U, counted from the smallest eigenvalue.",
            "r": ("The number of components.", "n_components"),
        },
    )

    n_components = component_count()
    solve_every = param.Integer(
        10, bounds=(1, None), softbounds=(1, 200), label="Solve every", metadata={"unit": "samples"},
        doc="How often the eigendecomposition is renewed. Each costs O(n³).",
    )  # fmt: skip

    def _begin(self, channels: int) -> Floats:
        self._counted = 0
        return super()._begin(channels)

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        counts = self._counted + np.cumsum(memory > 0)
        due = (memory > 0) & (counts % self.solve_every == 0) & self._is_warm
        self._counted = int(counts[-1])
        covariances = _running_covariances(self._R, centred, memory, np.flatnonzero(due))
        solved = np.linalg.eigh(covariances)[1].transpose(0, 2, 1)[:, : self.size]
        weights = np.concatenate([self._weights[None], solved])
        # An eigenvector's sign is arbitrary; keep it from one solve to the next.
        turns = np.where(np.sum(weights[1:] * weights[:-1], axis=-1, keepdims=True) < 0, -1, 1)
        weights[1:] *= np.cumprod(turns, axis=0)
        trace[:] = weights[np.cumsum(due)]
        self._weights = weights[-1].copy()

    def _mean_step(self, R: Floats, near: Floats) -> NoReturn:
        raise ValueError(f"{self.title} solves afresh, so it has no step to linearise.")

    def _waits(self) -> str | None:
        return super()._waits() or ("for the next solution" if self._counted % self.solve_every else None)

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        values = np.linalg.eigvalsh(self._R)[: self.size]
        return [Term("R, solved afresh", self._R.copy()), Term("its smallest eigenvalues", values)]


@kernel
def _running_covariances(R: Floats, X: Floats, memory: Floats, rows: Integers) -> Floats:
    noted, count = np.empty((len(rows), len(R), len(R))), 0
    for t in range(len(X)):
        if 0 < memory[t] < np.inf:
            blend_outer(R, 1 - 1 / memory[t], 1 / memory[t], X[t])
        if count < len(rows) and rows[count] == t:
            note_weights(noted, count, R)
            count += 1
    return noted
