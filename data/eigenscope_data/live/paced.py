"""Streams from what Python already holds or can yield, no faster than their sampling rate."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from eigenscope_data.live.ring import Floats
from eigenscope_data.live.stream import STALL_SECONDS, FedStream, Stream
from eigenscope_data.readers.channels import unique_names
from eigenscope_data.recording import Recording

STEP_SECONDS = 0.01
SEAM_SECONDS = 0.2  # the gap between rounds of a replay, so that nothing learns from the jump
CLOCK_ERROR = 0.01  # a device may run this much faster than its stated rate and build no backlog
CAUGHT_UP_SECONDS = 0.25


def replay(recording: Recording) -> Stream:
    """The recording at its own pace, round and round, with a short gap at the seam."""
    name = recording.name or "The recording"
    if recording.rate is None:
        raise ValueError(f"{name} states no sampling rate: give one to replay it.")
    if recording.is_complex or not recording.samples.size:
        raise ValueError(f"{name} is complex or empty: only real samples can be replayed.")
    stream = _Paced(name)
    stream._describe(
        Recording(
            np.empty((0, len(recording.channels))),
            recording.rate,
            list(recording.channels),
            name,
            recording.units,
            reference_channels=recording.reference_channels,
            auxiliary=recording.auxiliary,
            files=recording.files,
        )
    )
    seam = np.full((max(1, round(SEAM_SECONDS * recording.rate)), len(recording.channels)), np.nan)
    stream._start(lambda: stream._play((0, chunk) for chunk in itertools.cycle([recording.samples, seam])))
    return stream


def from_chunks(
    iterable: Iterable[ArrayLike],
    rate: float,
    channels: Sequence[str] | None = None,
    name: str = "The stream",
) -> Stream:
    """Read chunks of (samples, channels) on a thread. Without `channels`, the first chunk sets their number."""
    if rate is None or not 0 < rate < np.inf:
        raise ValueError(f"The sampling rate must be a positive number of hertz, not {rate}.")
    if channels is not None and (isinstance(channels, str) or len(channels) == 0):
        raise ValueError(f"The channels are {channels!r}: give a list with a name for each, or None.")
    stream, chunks = _Paced(name), iter(iterable)
    if channels is not None:
        stream._name_channels(channels, rate)

    def feed() -> None:
        try:
            stream._play(stream._with_gaps(stream._checked(chunks, rate)))
        finally:
            if isinstance(chunks, Generator):  # its own `finally` may let go of a device
                chunks.close()

    stream._start(feed)
    return stream


def _as_chunk(given: ArrayLike | None) -> Floats:
    """A copy, since a driver may reuse its buffer. What is masked is missing."""
    advice = "Yield real numbers of shape (samples, channels)."
    try:
        chunk = np.asanyarray([] if given is None else given)
    except ValueError:
        raise ValueError(f"the parts of a chunk differ in shape. {advice}") from None
    if chunk.size and (chunk.ndim != 2 or chunk.dtype.kind not in "iuf"):
        raise ValueError(f"a chunk has the shape {chunk.shape} and the type {chunk.dtype}. {advice}")
    return np.asarray(np.ma.filled(chunk.astype(float), np.nan))


class _Paced(FedStream):
    def _name_channels(self, channels: Sequence[str], rate: float) -> None:
        names = unique_names([str(channel) for channel in channels])
        self._describe(Recording(np.empty((0, len(names))), float(rate), names, self.name))

    def _checked(self, chunks: Iterator[ArrayLike], rate: float) -> Iterator[tuple[Floats, float]]:
        """Each chunk, and the seconds that it took to come."""
        asked = time.monotonic()
        for given in chunks:
            if self._closed.is_set():
                return
            if (chunk := _as_chunk(given)).size == 0:  # a device that was polled too soon
                time.sleep(0.001)
                continue
            if not self.is_ready:
                labels = getattr(given, "columns", [""] * chunk.shape[1])
                self._name_channels([label if isinstance(label, str) else "" for label in labels], rate)
            if chunk.shape[1] != len(self.channels):
                raise ValueError(
                    f"a chunk has {chunk.shape[1]} channels, not {len(self.channels)}. "
                    "Yield chunks of shape (samples, channels), all of one width."
                )
            yield chunk, time.monotonic() - asked
            asked = time.monotonic()

    def _with_gaps(self, chunks: Iterator[tuple[Floats, float]]) -> Iterator[tuple[int, Floats]]:
        """Each chunk, after the number of samples lost before it.

        After a stall, an iterator that kept its samples hands them over at once. The rest of the time is lost.
        """
        for chunk, waited in chunks:
            owed = waited - len(chunk) / self.rate
            if owed <= STALL_SECONDS or not self._ring.count:
                yield 0, chunk
                continue
            backlog, size = [chunk], len(chunk)
            try:
                for chunk, waited in chunks:
                    backlog.append(chunk)
                    size += len(chunk)
                    owed += waited - len(chunk) / self.rate
                    is_current = waited > max(STEP_SECONDS / 4, len(chunk) / self.rate / 2)
                    if is_current or owed <= 0 or size >= self._ring.size:
                        break
            except Exception:
                self._append(np.concatenate(backlog), round(max(owed, 0) * self.rate))
                raise
            yield round(owed * self.rate) if owed > CAUGHT_UP_SECONDS else 0, np.concatenate(backlog)

    def _play(self, chunks: Iterator[tuple[int, Floats]]) -> None:
        """Add each sample when it is due, or at once if it is late."""
        origin = asked = time.monotonic()  # when sample 0 began
        for missing, chunk in chunks:
            now, first = time.monotonic(), self._ring.count + missing
            early = origin + (first + len(chunk)) / self.rate - now
            if first == 0:  # the time that a device took to start is not owed
                origin -= min(early, 0)
            origin -= min(max(early, 0), CLOCK_ERROR * (now - asked))
            step, done = max(1, round(STEP_SECONDS * self.rate)), 0
            while done < len(chunk):
                goal = min(done + step, len(chunk))
                if self._closed.wait(max(0, origin + (first + goal) / self.rate - time.monotonic())):
                    return
                due = min(max(goal, int((time.monotonic() - origin) * self.rate) - first), len(chunk))
                self._append(chunk[done:due], missing)
                done, missing = due, 0
            asked = time.monotonic()
