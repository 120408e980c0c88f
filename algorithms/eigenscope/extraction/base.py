"""What the extraction rules share: the lag, the two covariances, and the results."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import param

from eigenscope.arrays import Floats, Mask
from eigenscope.extraction.mathematics import FAMILY
from eigenscope.extraction.noise_outputs import LATEST, could_be_white, noise_notice, noise_outputs
from eigenscope.extraction.pencil import generalized_eigenpairs
from eigenscope.extraction.sums import add_earlier, symmetric
from eigenscope.rank import Span, canonical_signs
from eigenscope.status import State, Status
from eigenscope.streaming import StreamingEstimator
from eigenscope.terms import Term

SOLVED_COSINE = 0.99
# White sources leave the top two sample eigenvalues nearer than this many standard errors.
TIE_ERRORS = 7


class ExtractionRule(StreamingEstimator):
    """Finds the combination of channels that is most like itself τ samples earlier.

    A subclass supplies `_learn`, and `_renew` if it has work to do at rechecks. `elapsed_` is the
    processor time in seconds that those two took: input checks and bookkeeping are left out.
    """

    _declared = FAMILY

    # Whether the rule settles at unit output variance, so that J(w) can be read without rescaling w.
    minimises_cost: ClassVar[bool] = False

    tau = param.Integer(
        1, bounds=(1, None), softbounds=(1, 30), label="Lag τ", metadata={"live": True, "unit": "samples"},
        doc="The source with the highest autocorrelation at this lag comes out first.",
    )  # fmt: skip
    n_components = param.Integer(1, bounds=(1, None), label="Sources to extract", doc="How many, in turn.")

    elapsed_: float
    _letter = "w"

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        """As `_advance`, but X and `memory` begin with the past that lags can reach."""
        raise NotImplementedError

    def _renew(self) -> None:
        """The rule's own work at a recheck."""

    @property
    def components_(self) -> Floats:
        """(k, channels): filters whose outputs have unit variance, in the order of extraction."""
        rows = self.weights_
        rows /= np.abs(rows).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        # A rule that has strayed into a direction with no signal has no output to scale.
        power = self._power(rows, self._covariance())
        rows /= np.sqrt(np.where(power > 0, power, 1))[:, None]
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
        return self._autocorrelations(self.components_)

    @property
    def status_(self) -> Status:
        status = super().status_
        return replace(status, noise=status.state != State.DIVERGED and bool(self._noise_outputs().any()))

    def _notices(self, names: Sequence[str] | None) -> list[str]:
        noise = [noise_notice(f"Output {j + 1}", self.tau) for j in np.flatnonzero(self._noise_outputs())]
        return super()._notices(names) + noise

    @property
    def lagged_covariance_(self) -> Floats:
        """(channels, channels): the symmetric Rτ of the samples so far, on the scale of `covariance_`."""
        self._require_fitted()
        return self._lagged_covariance()

    def _autocorrelations(self, filters: Floats) -> Floats:
        """For filters of unit output variance."""
        lagged = self._power(filters, self._lagged_covariance())
        if self._R0_earlier is not None:
            # Within a short memory, the output τ samples ago had a variance of its own.
            earlier = self._power(filters, self._R0_earlier) / max(self._pairs[0], 1)
            lagged /= np.sqrt(earlier.clip(np.finfo(float).tiny))
        # Samples with no partner, at the start and beside gaps, count in the variance alone.
        return lagged.clip(-1, 1)

    def _noise_outputs(self) -> Mask:
        if not self._is_warm or self._diverged_at is not None:
            return np.zeros(len(self._weights), bool)
        filters, count = self.components_, self._effective_count(self._pairs[0])
        correlations = self._autocorrelations(filters)
        if not could_be_white(correlations, self.n_features_in_, count).any():  # spares finding the span
            return np.zeros(len(filters), bool)
        return noise_outputs(filters, correlations, self._covariance(), self.span_, self._latest, count)

    @staticmethod
    def _power(rows: Floats, matrix: Floats) -> Floats:
        return np.sum(rows @ matrix * rows, axis=1)

    def _begin(self, channels: int) -> Floats:
        if channels < 2:
            raise ValueError("Separation needs several channels, and there is only one.")
        if self.n_components > channels:
            raise ValueError(f"n_components is {self.n_components}, but there are only {channels} channels.")
        self.elapsed_ = 0.0
        # Sums, as in the paper, not averages.
        self._R0 = np.zeros((channels, channels))
        self._Rtau = np.zeros((channels, channels))
        self._pairs = np.zeros(1)  # lag pairs in Rτ, discounted like the memory
        # With forgetting: Σ x_τ x_τ' over those pairs.
        self._R0_earlier = None if self.beta == 1 else np.zeros((channels, channels))
        self._past = self._latest = np.zeros((0, channels))
        self._past_memory = np.zeros(0)
        return first_weights(self.n_components, channels)

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        X, memory = self._with_past(centred, memory)
        self._timed_learn(X, memory, trace)

    def _timed_learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        began = time.thread_time()
        self._learn(X, memory, trace)
        self.elapsed_ += time.thread_time() - began

    def _recheck(self) -> None:
        began = time.thread_time()
        self._renew()
        self.elapsed_ += time.thread_time() - began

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
        self._latest = np.concatenate([self._latest, centred[-LATEST:]])[-LATEST:]
        if self._R0_earlier is not None:
            add_earlier(self._R0_earlier, joined, joined_memory, len(centred), self.tau, float(self.beta))
        return joined, joined_memory

    def _earlier(self, delay: int) -> Floats:
        """The centred sample `delay` before the next. It is zero in a gap and before the start."""
        return self._past[-delay] if delay <= len(self._past) else np.zeros(self.n_features_in_)

    def _sample_terms(self, before: Self, x: Floats) -> list[Term]:
        earlier = before._earlier(self.tau)
        return [Term("x", x), Term(f"x, {self.tau} earlier", earlier), Term("w", before._weights[0])]

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "tau":
            self._Rtau[:] = self._pairs[:] = 0
            if self._R0_earlier is not None:
                self._R0_earlier[:] = 0
        if self.beta < 1 and self._R0_earlier is None:
            self._R0_earlier = self._covariance() * self._pairs[0]

    def _check_fit(self) -> None:
        if not self._pairs[0]:
            raise ValueError(f"No two usable samples lie tau = {self.tau} apart. Use a shorter lag.")
        if (rank := self.span_.rank) < len(self._weights):
            raise ValueError(f"The samples have rank {rank}, too low for {len(self._weights)} components.")

    def _covariance(self) -> Floats:
        return self._R0 / max(self._gate.memory, 1)

    def _lagged_covariance(self) -> Floats:
        return symmetric(self._Rtau) / max(self._pairs[0], 1)

    def _metric(self) -> Floats:
        return self._covariance()

    def _effective_count(self, count: float) -> float:
        """Forgetting averages over (1 + β) times its memory."""
        return max(count, 1) * (1 if self.beta == 1 else 1 + self.beta)

    def _criterion_span(self) -> Span:
        """Of the covariance that the rule's criterion divides by."""
        return self.span_

    def _likeness(self) -> Floats:
        """(k, rank): how each output correlates with each of the batch solution, in its order."""
        _, filters = generalized_eigenpairs(self._lagged_covariance(), self._criterion_span())
        filters /= np.sqrt(self._power(filters, self._covariance()))[:, None]
        return np.abs(self.components_ @ self._covariance() @ filters.T)

    def _is_solution(self) -> bool:
        return bool((self._likeness().max(axis=1, initial=0) >= SOLVED_COSINE).all())

    def _is_identifiable(self) -> bool:
        values, _ = generalized_eigenpairs(self._lagged_covariance(), self.span_)
        top = values[: len(self._weights) + 1]
        needed = resolvable_gap(top[:-1], top[1:], self._effective_count(self._pairs[0]))
        return bool((-np.diff(top) > needed).all())


def resolvable_gap(upper: Floats, lower: Floats, count: float) -> Floats:
    """How far apart two autocorrelations must be for `count` samples to tell them from a tie."""
    return TIE_ERRORS * np.sqrt(np.abs(1 - upper * lower)) / math.sqrt(2 * count)


def first_weights(count: int, channels: int) -> Floats:
    """The paper's row of ones, then rows independent of it."""
    return np.cos(np.outer(np.arange(count), np.arange(channels) + 0.5) * np.pi / channels)
