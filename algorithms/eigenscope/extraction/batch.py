"""Batch methods behind the streaming interface: each is solved afresh on the samples so far."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.extraction.base import ExtractionRule, first_weights
from eigenscope.extraction.deflation import householder_basis
from eigenscope.extraction.mathematics import PAPER, log_cost
from eigenscope.extraction.sums import add_block
from eigenscope.mathematics import Declaration
from eigenscope.path import Path

SHORTEST_INTERVAL = 64
MAX_ITERATIONS = 300
TOLERANCE = 1e-12  # on the squared move of a unit vector


class BatchRule(ExtractionRule):
    """The path is a staircase, with a new solution whenever the memory has grown by half.

    Results use every sample read. `elapsed_` counts the sums and one solution, which is what a batch costs.
    """

    _renewal = "solved afresh on all samples so far"

    def _matrices(self) -> Floats:
        """(m, channels, channels): the lagged covariances that the method works on."""
        raise NotImplementedError

    def _extract(self, matrices: Floats, start: Floats) -> tuple[Floats, bool]:
        """One unit filter for whitened channels, and whether the iteration settled."""
        raise NotImplementedError

    @property
    def weights_(self) -> Floats:
        self._require_fitted()
        return self._solve()[0] if self._is_warm else self._weights.copy()

    @property
    def path_(self) -> Path:
        path = super().path_
        path.weights[-1] = self.weights_
        return path

    def _solve(self) -> tuple[Floats, bool]:
        V, covariance = self.span_.whitener, self._covariance()
        rows, settled = np.zeros_like(self._weights), True
        for j, start in enumerate(first_weights(*rows.shape)[: len(V)]):
            w, done = self._extract(V @ self._matrices() @ V.T, V @ covariance @ start)
            rows[j], settled = w @ V, settled and done
            if j + 1 < len(rows):
                V = householder_basis(w).T @ V  # on whitened channels, w is its own steering vector
        flipped = np.sum(rows @ covariance * self._weights, axis=1) < 0
        return np.where(flipped[:, None], -rows, rows), settled

    def _begin(self, channels: int) -> Floats:
        self._solve_seconds = 0.0
        return super()._begin(channels)

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        add_block(self._R0, self._Rtau, self._pairs, X, memory, len(trace), self.tau, float(self.beta))
        trace[:] = self._weights

    def _waits(self) -> str | None:
        return super()._waits() or "for the next solution"

    def _renew(self) -> None:
        self._weights = self._solve()[0]

    def _recheck(self) -> None:
        self.elapsed_ -= self._solve_seconds
        before = self.elapsed_
        super()._recheck()
        self._solve_seconds = self.elapsed_ - before

    def _recheck_interval(self) -> int:
        return max(SHORTEST_INTERVAL, int(self._gate.memory / 2))

    def _is_solution(self) -> bool:
        return self._solve()[1]

    def _has_arrived(self) -> bool:
        return self._is_long_run() and self._is_solution()


class BatchCCA(BatchRule):
    """The leading generalised eigenvectors of (Rτ, R0): the limit that the quasi-Newton rule approaches."""

    title = "Batch eigenvector"
    equation = r"R_\tau\,v_1 = \lambda_1 R_0\,v_1,\quad w = v_1"
    _declared = Declaration(
        cost=log_cost("A generalised eigendecomposition finds that output exactly."),
        source=f"The batch solution of the criterion of {PAPER}.",
        symbols={
            "v_1": "The generalised eigenvector with the largest eigenvalue.",
            r"\lambda_1": "That eigenvalue: the autocorrelation of the output at lag τ.",
        },
    )
    minimises_cost = True

    def _matrices(self) -> Floats:
        return self._lagged_covariance()[None]

    def _extract(self, matrices: Floats, start: Floats) -> tuple[Floats, bool]:
        return leading_vector(matrices[0]), True


def leading_vector(matrix: Floats) -> Floats:
    return np.linalg.eigh(matrix)[1][:, -1].copy()
