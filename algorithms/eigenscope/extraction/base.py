"""What the extraction rules share: the lag, the two covariances, and the results."""

import math

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.extraction.pencil import generalized_eigenpairs
from eigenscope.rank import canonical_signs
from eigenscope.streaming import StreamingEstimator

SOLVED_COSINE = 0.99
# White sources leave the top two sample eigenvalues nearer than this many standard errors.
TIE_ERRORS = 7


class ExtractionRule(StreamingEstimator):
    """Finds the combination of channels that is most like itself τ samples earlier."""

    tau = param.Integer(
        1, bounds=(1, None), softbounds=(1, 30), label="Lag τ", metadata={"live": True, "unit": "samples"},
        doc="The source with the highest autocorrelation at this lag comes out first.",
    )  # fmt: skip

    @property
    def components_(self) -> Floats:
        """(k, channels): filters whose outputs have unit variance, highest autocorrelation first."""
        rows = self.weights_
        rows /= np.sqrt(self._power(rows, self._covariance()).clip(np.finfo(float).tiny))[:, None]
        return rows * self.signs_[:, None]

    @property
    def running_output_(self) -> Floats:
        return self.path_.output * self.signs_

    @property
    def signs_(self) -> Floats:
        """(k,): what turns `weights_` the same way up as `components_`.

        Each output correlates positively with the channel that it is most like, whatever the units.
        """
        covariance = self._covariance()
        spread = np.sqrt(covariance.diagonal()).clip(np.finfo(float).tiny)
        return canonical_signs(self.weights_ @ covariance / spread)

    @property
    def eigenvalues_(self) -> Floats:
        """(k,): the autocorrelation of each output at lag τ."""
        return self._power(self.components_, self._lagged_covariance())

    @staticmethod
    def _power(rows: Floats, matrix: Floats) -> Floats:
        return np.sum(rows @ matrix * rows, axis=1)

    def _begin(self, channels: int) -> Floats:
        if channels < 2:
            raise ValueError("Separation needs several channels, and there is only one.")
        # Sums, as in the paper, not averages.
        self._R0 = np.zeros((channels, channels))
        self._Rtau = np.zeros((channels, channels))
        self._pairs = np.zeros(1)  # lag pairs in Rτ, discounted like the memory
        self._past = np.zeros((0, channels))
        self._past_memory = np.zeros(0)
        return np.ones((1, channels))

    def _reach(self) -> int:
        """How many samples back the rule looks."""
        return self.tau

    def _with_past(self, centred: Floats, memory: Floats) -> tuple[Floats, Floats]:
        """Put the samples that lags can reach in front of a block."""
        joined, joined_memory = (
            np.concatenate([self._past, centred]),
            np.concatenate([self._past_memory, memory]),
        )
        self._past, self._past_memory = joined[-self._reach() :], joined_memory[-self._reach() :]
        return joined, joined_memory

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "tau":
            self._Rtau[:] = self._pairs[:] = 0

    def _check_fit(self) -> None:
        if not self._pairs[0]:
            raise ValueError(f"No two usable samples lie tau = {self.tau} apart. Use a shorter lag.")
        if (rank := self.span_.rank) < len(self._weights):
            raise ValueError(f"The samples have rank {rank}, too low for {len(self._weights)} components.")

    def _covariance(self) -> Floats:
        return self._R0 / max(self._gate.memory, 1)

    def _lagged_covariance(self) -> Floats:
        return (self._Rtau + self._Rtau.T) / (2 * max(self._pairs[0], 1))

    def _metric(self) -> Floats:
        return self._covariance()

    def _is_solution(self) -> bool:
        _, filters = generalized_eigenpairs(self._lagged_covariance(), self.span_)
        alike = np.abs(self.components_ @ self._covariance() @ filters.T)
        return bool((alike.max(axis=1, initial=0) >= SOLVED_COSINE).all())

    def _is_identifiable(self) -> bool:
        values, _ = generalized_eigenpairs(self._lagged_covariance(), self.span_)
        top = values[: len(self._weights) + 1]
        # Forgetting averages over (1 + β) times its memory.
        count = max(self._pairs[0], 1) * (1 if self.beta == 1 else 1 + self.beta)
        error = np.sqrt(np.abs(1 - top[:-1] * top[1:])) / math.sqrt(2 * count)
        return bool((-np.diff(top) > TIE_ERRORS * error).all())
