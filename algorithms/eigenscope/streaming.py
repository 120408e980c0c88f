"""The streaming base: the loop, the input checks, the recorded path and the status."""

import copy
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats
from eigenscope.checks import EigenscopeWarning, check_channel_count, check_recording
from eigenscope.estimator import Estimator
from eigenscope.frames import column_names
from eigenscope.gaps import USABLE, GapFinder
from eigenscope.gate import Gate
from eigenscope.hindsight import foresee
from eigenscope.history import Recorder, Sketch
from eigenscope.path import Path
from eigenscope.rank import Span, signal_span
from eigenscope.status import State, Status
from eigenscope.terms import Term

MAX_BLOCK = 2048
PROGRESS_STEP = 2**16
MAX_TRACE_VALUES = 2**18
# Forgetting multiplies the rounding error of an inverse by 1/β a sample; a recheck clears it this early.
MAX_WIND_UP = 1e4
# Weights count as settled only when they have stood still for the last fifth of the run.
SETTLED_SHARE = 0.8
# Past this many samples, a solution that keeps moving shows a recording that changes, not too few samples.
LONG_RUN = 10_000


class StreamingEstimator(Estimator):
    """Learns one sample at a time, from past samples only, with the same result for any chunking.

    A subclass supplies `_begin`, `_advance` and `_covariance`, and may refine the other hooks.
    """

    beta = param.Number(
        1.0, bounds=(0, 1), inclusive_bounds=(False, True), softbounds=(0.8, 1), label="Forgetting β",
        doc="How much of the statistics each sample keeps. 1 remembers everything; below 1 the memory is "
        "about 1/(1 − β) samples, which follows change but adds jitter.",
        metadata={"live": True, "scale": "memory"},
    )  # fmt: skip
    centre = param.Boolean(True, label="Remove the mean", doc="Subtract the running mean of each channel.")
    record_every = param.Integer(
        0,
        bounds=(0, None),
        precedence=-1,
        doc="Keep the weights of every so many steps in `path_`; 0 keeps none.",
    )

    n_samples_seen_: int
    _block: int
    _diverged_at: int | None = None
    # A weight past this has blown up.
    _weight_limit: ClassVar[float] = 1e100
    # What the equation calls the weights: W has a column for each component, and w is the first component.
    _letter: ClassVar[str] = "W"
    # What to call it when a recheck changes the weights.
    _renewal: ClassVar[str] = "set afresh for the statistics so far"

    def _begin(self, channels: int) -> Floats:
        """Set up the rule's state and return its first weights, one filter a row."""
        raise NotImplementedError

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        """Update `_weights` for each sample whose memory is not zero, noting them in `trace` at every one."""
        raise NotImplementedError

    def _covariance(self) -> Floats:
        """The covariance of the samples so far."""
        raise NotImplementedError

    def _recheck(self) -> None:
        """Called when the warm-up ends and at fixed sample counts after it, to renew what rank affects."""

    def _metric(self) -> Floats:
        """The inner product in which the movement of the weights is judged."""
        return np.eye(self.n_features_in_)

    def _is_solution(self) -> bool:
        """Whether the weights solve the rule's problem on its own statistics: slow is not converged."""
        return True

    def _has_arrived(self) -> bool:
        """Whether the weights are the batch solution of all samples so far, though that itself may move."""
        return False

    def _is_identifiable(self) -> bool:
        return True

    def _waits(self) -> str | None:
        """Why the sample just read made no update, if it made none."""
        return None if self._is_warm else "while the statistics gather samples"

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        """The terms of the update just made on the centred sample x, up to but without the next weights."""
        old = self._shown(before._weights)
        return [Term(self._letter, old), Term("change", self._shown(self._weights) - old)]

    def _check_fit(self) -> None:
        """Make the rule's own refusals, once the whole recording has been read."""

    def fit(self, X: ArrayLike, y: object = None, *, progress: Callable[[int], object] = bool) -> Self:
        """A reset and `partial_fit`. `progress` is told how many more samples have been read."""
        self.fit_quietly(X, progress=progress)._warn(self._concerns())
        return self

    def fit_quietly(self, X: ArrayLike, *, progress: Callable[[int], object] = bool) -> Self:
        """`fit` with no warning, for a caller that reads `status_` and `notices_` itself."""
        samples = self._samples(X)
        check_recording(samples)
        # A refusal must leave an earlier fit as it was.
        fresh = type(self)(**self.get_params())
        for start in range(0, len(samples), PROGRESS_STEP):
            fresh._read(chunk := samples[start : start + PROGRESS_STEP])
            progress(len(chunk))
        if not fresh._is_warm and fresh._diverged_at is None:
            raise ValueError(
                f"Only {fresh._gate.admitted} samples are usable, and {samples.shape[1]} channels need more "
                f"than {fresh._warm_up}. {' '.join(fresh._gaps.notices(column_names(X))) or 'Use a longer recording.'}"
            )
        if fresh._is_warm:
            fresh._check_fit()
        self._adopt(fresh)
        self._learn_names(X)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the next samples of the stream, of shape (samples, channels)."""
        was_finite = self._diverged_at is None
        samples = self._samples(X)
        (self._check_names if self.__sklearn_is_fitted__() else self._learn_names)(X)
        self._read(samples)
        self._warn(self._divergence() if was_finite else [])
        return self

    def explain(self, x: ArrayLike) -> list[Term]:
        """Learn from one sample of shape (channels,). Returns the update's terms, the next weights last."""
        if np.ndim(x) != 1:
            raise ValueError(f"explain takes one sample of shape (channels,), not {np.shape(x)}.")
        sample = np.array(self._samples(np.asanyarray(x)[None]))
        self._prepare_for(sample)
        self._refuse_diverged()
        usable = self._gaps.kinds(sample) == USABLE
        centred, memory = self._gate.admit(sample, usable, 1, float(self.beta), self.centre)
        self.n_samples_seen_ += 1
        return self._explained_step(centred, memory)

    @property
    def status_(self) -> Status:
        self._require_fitted()
        steps = self._sketch.steps
        if self._diverged_at is not None:
            return Status(State.DIVERGED, self._diverged_at)
        if not self._is_warm:
            return Status(State.MOVING, steps)
        metric, identifiable = self._metric(), self._is_identifiable()
        if self._sketch.oscillates(metric):
            return Status(State.OSCILLATING, steps, identifiable)
        if self.beta < 1 and math.isfinite(self._gate.memory):
            return Status(State.TRACKING, steps, identifiable)
        settled = self._sketch.settled_at(self._weights, metric)
        if settled <= SETTLED_SHARE * steps and self._is_solution():
            return Status(State.CONVERGED, settled, identifiable)
        return Status(State.CONVERGED if self._has_arrived() else State.MOVING, steps, identifiable)

    @property
    def diverged_(self) -> bool:
        """As `status_` would say, at no cost."""
        self._require_fitted()
        return self._diverged_at is not None

    @property
    def path_(self) -> Path:
        self._require_fitted()
        if self._recorder is None:
            raise AttributeError("No path was recorded. Set record_every to 1 or more before fitting.")
        return self._recorder.path(self._weights)

    @property
    def running_output_(self) -> Floats:
        """(samples, k): the path's output, in the order and sign of `components_`."""
        raise NotImplementedError

    @property
    def weights_(self) -> Floats:
        """(k, channels): the rule's own rows, with their own order, sign and length."""
        self._require_fitted()
        return self._weights.copy()

    @property
    def mean_(self) -> Floats:
        self._require_fitted()
        return self._gate.mean.copy()

    @property
    def covariance_(self) -> Floats:
        """(channels, channels): of the samples so far, with their forgetting."""
        self._require_fitted()
        return self._covariance().copy()

    @property
    def span_(self) -> Span:
        """The rank of the samples so far, and their flat channels."""
        self._require_fitted()
        return signal_span(self._covariance(), self._gate.quantum, self._gate.flat)

    @property
    def notices_(self) -> list[str]:
        return self.notices()

    def _notices(self, names: Sequence[str] | None) -> list[str]:
        return (self.span_.notices(names) if self._is_warm else []) + self._gaps.notices(names)

    def _start(self, channels: int) -> None:
        self._gaps, self._gate = GapFinder(channels), Gate(channels)
        self._warm_up = self._next_recheck = max(16, 2 * channels)
        self._is_warm = False
        self._weights = self._begin(channels)
        self._block = min(MAX_BLOCK, max(1, MAX_TRACE_VALUES // self._weights.size))
        self._sketch = Sketch(self._weights)
        self._recorder = Recorder(self._weights, self.record_every) if self.record_every else None
        self._diverged_at = None
        self._used = self.get_params()
        self.n_samples_seen_ = 0
        self.n_features_in_ = channels

    def _prepare_for(self, samples: Floats) -> None:
        if not self.__sklearn_is_fitted__():
            self._start(samples.shape[1])
        check_channel_count(samples, self.n_features_in_)
        self._notice_changes()

    def _read(self, samples: Floats) -> None:
        self._prepare_for(samples)
        if not self._gaps.seen:
            foresee(self._gaps, samples)
        start, usable = 0, np.zeros(0, bool)
        while start < len(samples) and self._diverged_at is None:
            # One memory layout, so that each kernel is compiled once.
            block = np.array(samples[start : start + self._block], order="C")
            # A recheck can cut a block short, and leave samples that are judged already.
            usable = np.concatenate([usable, self._gaps.kinds(block[len(usable) :]) == USABLE])
            quota = self._next_recheck - self._gate.admitted
            centred, memory = self._gate.admit(block, usable, quota, float(self.beta), self.centre)
            self._step_through(centred, memory)
            self._recheck_if_due()
            start, usable = start + len(centred), usable[len(centred) :]
        self.n_samples_seen_ += len(samples)

    def _recheck_if_due(self) -> None:
        if self._gate.admitted == self._next_recheck and self._diverged_at is None:
            self._is_warm = True
            self._recheck()
            self._next_recheck += min(3 * self._gate.admitted, self._recheck_interval())

    def _explained_step(self, centred: Floats, memory: Floats) -> list[Term]:
        before, letter = copy.copy(self), self._letter
        vars(before).update({k: v.copy() for k, v in vars(self).items() if isinstance(v, np.ndarray)})
        self._step_through(centred, memory)
        self._refuse_diverged()
        stepped = self._shown(self._weights)
        if reason := self._waits() if memory[0] else "through a gap":
            terms = [Term(f"{letter} waits {reason}", stepped)]
        else:
            terms = [*self._terms(before, centred[0]), Term(f"next {letter}", stepped)]
        self._recheck_if_due()
        if not np.array_equal(renewed := self._shown(self._weights), stepped):
            terms.append(Term(f"next {letter}, {self._renewal}", renewed))
        return terms

    def _shown(self, weights: Floats) -> Floats:
        return (weights.T if self._letter == "W" else weights[0]).copy()

    def _refuse_diverged(self) -> None:
        if self._diverged_at is not None:
            raise ValueError(f"{self.status_}, so there is no update to show. Choose an earlier step.")

    def _step_through(self, centred: Floats, memory: Floats) -> None:
        before = self._weights.copy()
        trace = np.empty((len(centred), *before.shape))
        self._advance(centred, memory, trace)
        taken = self._sketch.follow(trace, self._weight_limit)
        if self._recorder is not None:
            self._recorder.add(trace[:taken], centred, memory)
        if taken < len(trace):
            self._weights = trace[taken - 1].copy() if taken else before
            self._diverged_at = self._sketch.steps + 1

    def _is_long_run(self) -> bool:
        return self._gate.admitted >= LONG_RUN

    def _recheck_interval(self) -> int:
        if self.beta == 1:
            return MAX_BLOCK
        return min(MAX_BLOCK, math.ceil(math.log(MAX_WIND_UP) / -math.log(self.beta)))

    def _notice_changes(self) -> None:
        for name in self._live_changes(self._used):
            self._changed(name)
        self._used = {name: getattr(self, name) for name in self._used}

    def _changed(self, name: str) -> None:
        """React to a new value of a live parameter."""
        if name == "beta" and self._is_warm:
            self._next_recheck = min(self._next_recheck, self._gate.admitted + self._recheck_interval())

    def _adopt(self, other: Self) -> None:
        learnt: dict[str, Any] = {key: value for key, value in vars(other).items() if "param__" not in key}
        vars(self).update(learnt)

    def _concerns(self) -> list[str]:
        status = self.status_
        doubtful = status.state in (State.MOVING, State.OSCILLATING) or not status.identifiable
        return self._divergence() + self.notices_ + ([f"{status}."] if doubtful else [])

    def _divergence(self) -> list[str]:
        return [] if self._diverged_at is None else [f"{self.status_}. The last finite weights are kept."]

    @staticmethod
    def _warn(messages: list[str]) -> None:
        for message in messages:
            warnings.warn(message, EigenscopeWarning, stacklevel=3)
