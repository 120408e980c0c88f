"""What every live source is to its readers, and the thread that feeds a real one."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Literal, Self

import numpy as np

from eigenscope_data.live.ring import Floats, Ring
from eigenscope_data.recording import Recording

State = Literal["waiting", "live", "stalled", "ended", "failed"]

HELD_SECONDS = 600.0
MOST_VALUES = 64_000_000  # 512 MB; a denser stream is held for less long
LEAST_SECONDS = 10.0
STALL_SECONDS = 1.5
CLOSING_SECONDS = 2.0  # an iterator may never come back, so `close` waits no longer for its thread


class Stream:
    """The last ten minutes of a source, for any number of readers on any threads.

    Samples are numbered from the start, gaps included. `rate` is 0 and `channels` is empty until `is_ready`.
    """

    troubles: Mapping[str, str] = MappingProxyType({})  # name -> caption of its button

    def __init__(self, name: str) -> None:
        self.name = name
        self.rate = 0.0
        self._form = Recording(np.empty((0, 0)), None, [], name)  # all but the samples
        self._ring = Ring(1, 0)
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._arrived = 0.0
        self._heard = time.monotonic()
        self._verdict: tuple[State, str] | None = None

    @property
    def is_ready(self) -> bool:
        return self.rate > 0

    @property
    def channels(self) -> list[str]:
        return list(self._form.channels)

    @property
    def default_channels(self) -> list[str]:
        """The signals, without triggers, motion sensors or a reference lead."""
        return self._form.default_channels

    @property
    def units(self) -> list[str] | None:
        return self._form.units

    @property
    def notices(self) -> tuple[str, ...]:
        return self._form.notices

    @property
    def count(self) -> int:
        with self._changed:
            self._catch_up()
            return self._ring.count

    @property
    def oldest(self) -> int:
        with self._changed:
            self._catch_up()
            return self._ring.oldest

    @property
    def arrived(self) -> float:
        """`time.time()` when the newest sample came in, or 0 before the first."""
        return self._arrived

    @property
    def state(self) -> State:
        return self._status()[0]

    @property
    def trouble(self) -> str:
        """A sentence on any state but "live"."""
        return self._status()[1]

    def read(self, start: int, stop: int) -> Floats:
        """(stop − start, channels), a copy. NaN stands in gaps, and for samples before `oldest`."""
        with self._changed:
            if not start <= stop <= (count := self.count):
                raise ValueError(
                    f"Samples {start} to {stop} cannot be read: give a start up to the stop, "
                    f"and a stop up to the count, which is {count}."
                )
            return self._ring.read(start, stop)

    def wait(self, count: int, timeout: float | None = None) -> bool:
        """Whether there are more than `count` samples, as soon as there are or the stream is over."""
        with self._changed:
            self._changed.wait_for(lambda: self._ring.count > count or self._closed.is_set(), timeout)
            return self._ring.count > count

    def kept(self, seconds: float = HELD_SECONDS) -> Recording:
        """A copy of the latest samples. Its `start` counts from the start of the stream."""
        if not seconds > 0:
            raise ValueError(f"{seconds} seconds cannot be kept: give a positive number.")
        with self._changed:
            if not (stop := self.count):
                raise ValueError(f"{self.name} has sent no samples yet: keep them when it has.")
            start = stop - max(1, round(min(seconds * self.rate, stop - self._ring.oldest)))
            samples = self._ring.read(start, stop)
        beats = self.beats(start / self.rate, stop / self.rate)
        return replace(
            self._form,
            samples=samples,
            start=start / self.rate,
            beats=None if beats is None else beats - start / self.rate,
        )

    def close(self) -> None:
        """Let go of the source. What is held can still be read."""
        self._finish("ended", f"{self.name} was closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Only a simulation has a truth, and trouble to make.

    @property
    def mixing(self) -> Floats | None:
        """(channels, sources) of unit-variance sources, as it is now. For scoring only."""
        return None

    @property
    def covariance(self) -> Floats | None:
        """Of the channels as they are now, with noise and a lost lead. For scoring only."""
        return None

    def beats(self, start_s: float, stop_s: float) -> Floats | None:
        """The true fetal beats from `start_s` up to `stop_s`, in seconds from the start. For scoring only."""
        return None

    @property
    def active(self) -> frozenset[str]:
        """The troubles that are toggles, and now on."""
        return frozenset()

    @property
    def events(self) -> list[tuple[int, str]]:
        """The latest troubles: the first sample that each touched, and a caption."""
        return []

    def make_trouble(self, name: str) -> None:
        raise ValueError(f"{self.name} is a real source: trouble can be made only in a simulation.")

    def _catch_up(self) -> None:
        """A source without a thread makes its samples here."""

    def _describe(self, form: Recording) -> None:
        rate, width = form.rate or 0.0, len(form.channels)
        if not 0 < rate < np.inf:
            raise ValueError(f"The sampling rate must be a positive number of hertz, not {form.rate}.")
        seconds = min(HELD_SECONDS, MOST_VALUES / (rate * width))
        density = f"{self.name} has {width} channels at {rate:g} Hz"
        if seconds < LEAST_SECONDS:
            raise ValueError(
                f"{density}, which is over {MOST_VALUES / LEAST_SECONDS:,.0f} values a second: "
                "send fewer channels, or at a lower rate."
            )
        if seconds < HELD_SECONDS:
            notice = f"{density}, so only its last {int(seconds)} s are held."
            form = replace(form, notices=(*form.notices, notice))
        with self._changed:
            self._ring = Ring(max(1, round(seconds * rate)), width)
            self._form, self._heard = form, time.monotonic()
            self.rate = float(rate)  # last, since it makes the stream ready

    def _status(self) -> tuple[State, str]:
        with self._changed:
            if self._verdict:
                return self._verdict
            if not self.is_ready:
                return "waiting", f"Waiting for {self.name}, which has not been seen yet."
            if self._is_silent():
                return "stalled", f"{self.name} has stopped sending. It will be picked up when it returns."
            if not self._ring.count:
                return "waiting", f"Waiting for the first samples of {self.name}."
            return "live", ""

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard > max(STALL_SECONDS, 1.5 / self.rate)

    def _finish(self, state: State, sentence: str) -> None:
        with self._changed:
            if not self._closed.is_set():
                self._verdict = state, sentence
                self._closed.set()
                self._changed.notify_all()


class FedStream(Stream):
    """A stream that a thread of its own fills."""

    def _start(self, feed: Callable[[], None]) -> None:
        def run() -> None:
            try:
                feed()
            except Exception as error:
                self._finish("failed", f"{self.name} failed: {str(error).rstrip('.') or repr(error)}.")
            finally:
                self._finish("ended", f"{self.name} has ended.")

        self._thread = threading.Thread(target=run, name=f"stream {self.name}", daemon=True)
        self._thread.start()

    def close(self) -> None:
        super().close()
        if threading.current_thread() is not self._thread:
            self._thread.join(CLOSING_SECONDS)

    def _append(self, samples: Floats, missing: int = 0) -> None:
        """Add `samples` after a gap of `missing`."""
        samples = np.where(np.isfinite(samples), samples, np.nan)
        with self._changed:
            if self._closed.is_set():
                return
            if missing:
                self._ring.skip(missing)
            self._ring.append(samples)
            self._arrived, self._heard, self._verdict = time.time(), time.monotonic(), None
            self._changed.notify_all()
