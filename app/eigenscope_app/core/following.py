"""One visitor's learning on a stream: the runner, carried on from one handful of samples to the next."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eigenscope import CausalFilter
from eigenscope.arrays import Floats
from eigenscope_app.core.job import Progress, Work, finish
from eigenscope_app.core.picture import Picture
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import Leg, Plan, learn
from eigenscope_app.core.traces import MOST_TRACES
from eigenscope_app.rule_files import without_folder
from eigenscope_data import live
from eigenscope_data.live.ring import Ring

TRACE_SECONDS, SCORE_SECONDS, SCORES_A_SECOND = 6.0, 60.0, 10
MOST_SCORES = 12
LEAST_HELD = 100  # samples, which a slow stream needs longer than its traces to gather
# A hidden page asks about once a minute. Further behind than this, nobody was watching.
MOST_BEHIND_SECONDS = 90.0
PATIENCE_SECONDS = 1.0  # of processor time, before a method counts as slower than the stream

Scorer = Callable[["Follower"], Sequence[float]]


class Arrivals(Problem[live.Stream]):
    """The samples of a stream that have just come. A simulation's truth is on the stream, as it is now."""


class Follower:
    """Outputs and scores are renewed at fixed sample counts, so they do not depend on when a page asks."""

    lead_in = TRACE_SECONDS  # how far back it begins

    def __init__(self, stream: live.Stream, filters: dict[str, float]) -> None:
        self.stream, self.filters, self.rate = stream, filters, stream.rate
        self.channels = stream.default_channels
        self._columns = [stream.channels.index(name) for name in self.channels]
        self._filter, self._filtered_since = CausalFilter(self.rate, **filters), 0
        self.hop = max(1, round(self.rate / SCORES_A_SECOND))
        held = max(round((TRACE_SECONDS + 1) * self.rate) + 2, LEAST_HELD)
        self.inputs, self.outputs = Ring(held, len(self.channels)), Ring(held, MOST_TRACES)
        self.scores = Ring(round(SCORE_SECONDS * self.rate / self.hop) + 1, MOST_SCORES)
        self.marks: deque[int] = deque(maxlen=100)  # where a slider was moved
        self.skipped_at: int | None = None
        self.absent: list[str] = []  # the channels without a value in the latest samples
        self._was_silent = False  # whether the source was, at the last look
        self.lock = threading.RLock()
        self.drawn: dict[str, Any] = {}  # what a view holds steady from one picture to the next
        self.forget()
        self._move_to(max(stream.oldest, stream.count - round(self.lead_in * self.rate)))

    @property
    def at(self) -> int:
        """The samples before this one have been learnt from."""
        return self.inputs.count

    @property
    def has_diverged(self) -> bool:
        return self.diverged_at is not None

    def forget(self) -> None:
        self.model: Any = None
        self.diverged_at: int | None = None
        self.refusal = ""  # why the method cannot run. The stream is followed all the same.
        self.rows: Floats = np.zeros((0, len(self.channels)))  # the filters in use, on `inputs`
        self._kind: Any = None
        self._arguments: dict[str, Any] = {}
        self.unit = 1.0 if self.stream.troubles else 0.0  # what a real stream is divided by, once known
        self.drawn.pop("sentence", None)

    def filter_with(self, filters: dict[str, float]) -> None:
        """From the next sample on. An offset that comes or goes would be a step, so the method then starts again."""
        with self.lock:
            if filters == self.filters:
                return
            self._filter, self._filtered_since = CausalFilter(self.rate, **filters), self.at
            self._mark()
            if bool(filters["high_pass"]) != bool(self.filters["high_pass"]):
                self.forget()
            self.filters = filters

    def catch_up(self, kind: Any, arguments: dict[str, Any], score: Scorer) -> Work[None]:
        """The arguments act from here on. Those that cannot change in mid-stream start the method again."""
        with self.lock:
            self._take_up(kind, arguments)
            self.arrived = self.stream.arrived
            stop, first, spent = self.stream.count, self.at, 0.0
            if stop - first > MOST_BEHIND_SECONDS * self.rate or first < self.stream.oldest:
                self._skip_to(stop, is_late=not self._was_silent)
            self._was_silent = self.stream.state != "live"
        while self.at < stop:
            yield Progress((self.at - first) / (stop - first), doing="Catching up")
            with self.lock:
                began, had_model = time.thread_time(), self.model is not None
                self._read(min(stop, (self.at // self.hop + 1) * self.hop), score)
                spent += had_model * (time.thread_time() - began)  # the first step may have had to compile
                if spent > max(PATIENCE_SECONDS, (self.at - first) / self.rate) and self.at < stop:
                    self._skip_to(stop)

    def _take_up(self, kind: Any, arguments: dict[str, Any]) -> None:
        moved = [name for name, value in arguments.items() if value != self._arguments.get(name)]
        if kind is self._kind and not moved:
            return
        can_go_on = kind is self._kind and all(
            (kind.param[name].metadata or {}).get("live")
            and np.shape(arguments[name]) == np.shape(self._arguments[name])
            for name in moved
        )
        self._mark()
        if not can_go_on or self.has_diverged or self.refusal:
            self.forget()
        self._kind, self._arguments = kind, arguments

    def _mark(self) -> None:
        if self.model is not None and (not self.marks or self.at - self.marks[-1] > self.rate):
            self.marks.append(self.at)

    def _read(self, stop: int, score: Scorer) -> None:
        if stop <= self.at:  # another request of this page was quicker
            return
        raw = self.stream.read(self.at, stop)[:, self._columns]
        samples, outputs = self._filter.push(raw), np.full((len(raw), MOST_TRACES), np.nan)
        self._watch(raw)
        self.absent = [self.channels[column] for column in np.flatnonzero(np.isnan(raw).all(axis=0))]
        if self.unit and self._kind and not self.refusal:
            arrivals = Arrivals(samples / self.unit, self.channels, self.stream, self.rate)
            if len(self.rows) and not self.has_diverged:
                outputs[:, : len(self.rows)] = (arrivals.samples - self._mean) @ self.rows.T
            self._learn(arrivals)
            if not self.has_diverged and getattr(self.model, "diverged_", False):
                self.diverged_at = stop
        self.inputs.append(samples)
        self.outputs.append(outputs)
        if stop % self.hop == 0:
            self._renew()
            values = list(score(self))[:MOST_SCORES]
            self.scores.append(np.array([values + [np.nan] * (MOST_SCORES - len(values))]))

    def _learn(self, arrivals: Arrivals) -> None:
        """An error that left here would have the same samples filtered and watched again at the next request."""
        plan = Plan(self._kind, arrivals, [Leg(slice(0, len(arrivals)), self._arguments)])
        try:
            self.model = finish(learn(plan, model=self.model)).model
        except ValueError as refusal:
            self.model, self.rows, self.refusal = None, self.rows[:0], without_folder(refusal)

    def _renew(self) -> None:
        if not self.unit:
            # A fixed step suits one scale only. Half a second of samples sets it, for as long as the method runs.
            needed = max(4, round(self.rate / 2))
            latest = self.inputs.read(max(self.inputs.oldest, self._filtered_since), self.at)
            whole = latest[np.isfinite(latest).all(axis=1)][-needed:]
            if len(whole) == needed and (peak := np.abs(whole).max()):
                self.unit = float(peak * np.sqrt((whole / peak).var(axis=0).mean()))
        elif self.model is not None and self.model.__sklearn_is_fitted__():
            rows = self.model.components_[:MOST_TRACES]
            if rows.shape == self.rows.shape:  # a trace must not turn over from one moment to the next
                rows = np.where(np.sum(rows * self.rows, axis=1, keepdims=True) < 0, -rows, rows)
            self.rows, self._mean = rows, self.model.mean_

    def latest(self, seconds: float, least: int = 1) -> Floats:
        """Of the inputs, with at least so many samples."""
        return self.inputs.read(max(0, self.at - max(round(seconds * self.rate), least)), self.at)

    def _watch(self, raw: Floats) -> None:
        """For what else follows the stream, unfiltered."""

    def _skip_to(self, index: int, is_late: bool = True) -> None:
        """It is not late if it only passes over the gap that a silent source left."""
        self.skipped_at = index if is_late else self.skipped_at
        gap = np.full((1, len(self.channels)), np.nan)
        self._filter.push(gap)
        if self.model is not None:
            self.model.partial_fit(gap)
        self._move_to(index)

    def _move_to(self, index: int) -> None:
        self.scores.skip(index // self.hop - self.scores.count)
        self.outputs.skip(index - self.at)
        self.inputs.skip(index - self.at)


class Feed:
    """What one page watches: the server's stream, or a simulation of the page's own."""

    def __init__(self, given: live.Stream | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self.given, self._clock = given, clock
        self.can_keep = False
        self.rest()

    def __reduce__(self) -> Any:
        """Another process has no stream."""
        return type(None), ()

    def rest(self) -> None:
        self.follower: Follower | None = None
        self.shown: Picture | None = None
        self.is_paused = False
        self._simulated: tuple[int, live.Stream] | None = None

    def simulation(self, kind: str, seed: int) -> live.Stream:
        if not self._simulated or self._simulated[0] != seed:
            self._simulated = seed, live.simulation(kind, seed, self._clock)
        return self._simulated[1]
