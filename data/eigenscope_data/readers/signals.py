"""The last step of every reader: from the signals that it found to a recording."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from eigenscope_data.readers.beats import read_beats
from eigenscope_data.readers.request import Refusal, Request, counted, listing
from eigenscope_data.readers.vocabulary import MARKER, SCALP_LEAD
from eigenscope_data.recording import Recording

MOST_SEGMENTS = 1000


@dataclass
class Signals:
    values: NDArray[np.float64]  # (rows, columns)
    names: list[str]  # "" where the file gives none
    units: list[str]
    rate: float | None = None
    positions: NDArray[np.float64] | None = None  # each row's sample number, if rows can be missing
    transposed: bool = False
    is_segment: bool = False  # a part of the file, whose beats then no longer line up

    @classmethod
    def unnamed(cls, values: NDArray[np.float64], rate: float | None = None) -> "Signals":
        return cls(values, [""] * values.shape[1], [""] * values.shape[1], rate)

    def without(self, columns: Sequence[int]) -> "Signals":
        kept = sorted(set(range(len(self.names))) - set(columns))
        is_one_run = kept and kept[-1] - kept[0] < len(kept)  # then a view spares a copy
        return replace(
            self,
            values=self.values[:, kept[0] : kept[-1] + 1] if is_one_run else self.values[:, kept],
            names=[self.names[column] for column in kept],
            units=[self.units[column] for column in kept],
        )

    def title(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"


def choose_segment(signals: Signals, starts: NDArray[np.intp], request: Request) -> Signals:
    """One of the stretches that begin at row 0 and at `starts`."""
    if len(starts) == 0:
        return signals
    if len(starts) >= MOST_SEGMENTS:
        raise Refusal(f"its time jumps {len(starts):,} times. Sort the rows by time, or remove that column.")
    edges = [0, *starts.tolist(), len(signals.values)]
    options = [f"segment {number}" for number in range(1, len(edges))]
    index = options.index(request.choose("segments, as its time restarts or leaps", options))
    rows = slice(edges[index], edges[index + 1])
    positions = None if signals.positions is None else signals.positions[rows]
    return replace(signals, values=signals.values[rows], positions=positions, is_segment=True)


def main_rate_group(names: Sequence[str], rates: Sequence[float], request: Request) -> list[int]:
    """The channels at the rate that most of them share (the faster on a tie), or at the rate chosen."""
    votes = Counter(rate for name, rate in zip(names, rates, strict=True) if not MARKER.fullmatch(name))
    if not votes:
        raise Refusal("it holds markers or annotations but no signals. Open the recording they belong to.")
    ranked = {f"{rate:g} Hz": rate for rate in sorted(votes, key=lambda rate: (-votes[rate], -rate))}
    main = ranked[request.choose("rates", list(ranked), likely=list(ranked)[:1])]
    if others := [f"{name} ({rate:g} Hz)" for name, rate in zip(names, rates, strict=True) if rate != main]:
        request.notices.append(f"Left out for their other sampling rate: {listing(others, 64)}.")
    return [channel for channel, rate in enumerate(rates) if rate == main]


def to_recording(signals: Signals, request: Request, rate: float | None) -> Recording:
    signals = _without_non_signals(signals, request)
    signals = _with_gaps(signals, request)
    samples = np.require(signals.values, np.float64, ["C", "W", "E"])
    request.limits.check_shape(*samples.shape)
    notices = request.notices

    samples[np.isinf(samples)] = np.nan
    if (absent := np.isnan(samples)).any():
        missing = absent.any(axis=1).sum()
        notices.append(f"Values are missing in {counted(missing, 'sample')}; time does not shift there.")

    own_rate = signals.rate if signals.rate and 0 < signals.rate < math.inf else None
    if rate and own_rate and not math.isclose(rate, own_rate):
        notices.append(f"Using {rate:g} Hz as asked; the file says {own_rate:g} Hz.")
    rate = rate or own_rate
    if rate is None:
        notices.append("The file states no sampling rate: give one to work in seconds and hertz.")

    beats = None
    if (
        rate
        and not signals.is_segment
        and (beat_samples := read_beats(request, own_rate or rate)) is not None
    ):
        beats = beat_samples[(beat_samples >= 0) & (beat_samples < len(samples))] / rate

    channels = _unique(signals.names)
    scalp = tuple(filter(SCALP_LEAD.fullmatch, channels))
    if scalp:
        notices.append(f"{listing(scalp)} is the fetal scalp lead: it is no input unless you choose it.")
    return Recording(
        samples=samples,
        rate=rate and float(rate),
        channels=channels,
        name=request.path.name,
        units=signals.units if any(signals.units) else None,
        notices=tuple(notices),
        beats=beats,
        transposed=signals.transposed,
        reference_channels=scalp,
    )


def _without_non_signals(signals: Signals, request: Request) -> Signals:
    if len(signals.values) == 0:
        raise Refusal("it holds no samples. Export the recording again.")
    markers = [column for column, name in enumerate(signals.names) if MARKER.fullmatch(name)]
    filled = np.isfinite(signals.values).any(axis=0)
    empty = [column for column in np.flatnonzero(~filled).tolist() if column not in markers]
    for columns, reason in ((markers, "status or markers, not signals"), (empty, "empty")):
        if columns:
            request.notices.append(f"Left out as {reason}: {listing(list(map(signals.title, columns)))}.")
    if len(markers) + len(empty) == len(signals.names):
        raise Refusal("it holds no signals, only time, markers or empty columns. Export the channels too.")
    return signals.without(markers + empty)


def _with_gaps(signals: Signals, request: Request) -> Signals:
    if signals.positions is None:
        return signals
    # A pause far longer than the data would fill memory and plots with nothing.
    longest_pause = max(10 * len(signals.values), 100_000)
    signals = choose_segment(signals, np.flatnonzero(np.diff(signals.positions) > longest_pause) + 1, request)
    assert signals.positions is not None
    positions = signals.positions - signals.positions[0]
    length, width = int(positions[-1]) + 1, len(signals.names)
    if length == len(positions):
        return signals
    request.limits.check_shape(length, width)
    values = np.full((length, width), np.nan)
    values[positions.astype(np.intp)] = signals.values
    gaps = counted(np.count_nonzero(np.diff(positions) > 1), "gap")
    request.notices.append(f"The file skips {counted(length - len(positions), 'sample')}, kept as {gaps}.")
    return replace(signals, values=values)


def _unique(names: list[str]) -> list[str]:
    unique: list[str] = []
    for number, given in enumerate(names, start=1):
        name = stem = " ".join(given.split()) or f"ch{number}"
        copy = 1
        while name in unique or (name != given and name in names):
            copy += 1
            name = f"{stem} ({copy})"
        unique.append(name)
    return unique
