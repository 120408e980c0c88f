"""Scrolling traces. A long recording travels in windows around the playhead, thinned so that peaks survive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.picture import Axis, Line, Measured, Plot, Timeline

BUCKETS = 1000  # across the visible stretch: about one a pixel
AHEAD = 0.7  # of the visible stretch: how far the page plays before it asks for the next window
MOST_TRACES = 12
NAME_LETTERS = 17


@dataclass(frozen=True)
class Window:
    """The part of a recording that is sent for one playhead."""

    count: int  # samples in the recording
    rate: float  # samples in one unit of the timeline
    visible: float
    playhead: float

    @property
    def end(self) -> float:
        return self.count / self.rate

    @property
    def span(self) -> slice:
        at = min(self.playhead, self.end)
        first = max(0, int((at - 1.25 * self.visible) * self.rate))
        return slice(
            first - first % self.bucket, min(self.count, int((at + 1.75 * self.visible) * self.rate))
        )

    @property
    def played(self) -> int:
        """The samples that the playhead can pass before the page asks for the next window."""
        return min(self.count, int((min(self.playhead, self.end) + AHEAD * self.visible) * self.rate))

    @property
    def bucket(self) -> int:
        return max(1, int(self.visible * self.rate / BUCKETS))

    def timeline(self, unit: Any = "s", seconds: float | None = None) -> Timeline:
        at, span = min(self.playhead, self.end), self.span
        earliest = at - 0.2 * self.visible if span.start else 0
        latest = at + AHEAD * self.visible if span.stop < self.count else self.end
        return Timeline(self.end, unit, seconds or self.end, (earliest, latest), 1 / self.rate)

    def axis(self, label: str = "time (s)") -> Axis:
        return Axis(label, 0, min(self.visible, self.end))

    def thinned(self, signals: Floats) -> tuple[Floats, Floats]:
        """Times and values inside the window: each bucket's least and greatest, in the order they came."""
        span, bucket = self.span, self.bucket
        part = signals[span]  # an early run may end inside the window
        times = np.arange(span.start, span.start + len(part)) / self.rate
        if bucket <= 2 or len(part) < bucket:
            return times, part
        whole = len(part) // bucket * bucket
        buckets = part[:whole].reshape(-1, bucket, *part.shape[1:])
        picks = np.sort(np.stack([buckets.argmin(axis=1), buckets.argmax(axis=1)], axis=1), axis=1)
        values = np.take_along_axis(buckets, picks, axis=1).reshape(-1, *part.shape[1:])
        return times[:whole].reshape(-1, bucket)[:, [0, bucket // 2]].ravel(), values

    def line(self, signal: Floats, **style: Any) -> Line:
        times, values = self.thinned(signal)
        return Line(
            times,
            values,
            **{
                "time": times,
                "width": 1,
                "preview": False,
                "scale": (0, 1),
                "measured": Measured(signal, rate=self.rate),
                **style,
            },
        )


def typical_range(signals: Floats) -> tuple[Floats, Floats]:
    """The middle and the height of each column, leaving out artefacts; long signals are sampled."""
    ranked = np.sort(signals[:: len(signals) // 20_000 | 1], axis=0)  # NaN sorts last
    last = (np.isfinite(ranked).sum(axis=0, keepdims=True) - 1).clip(0)
    low, high = (
        np.take_along_axis(ranked, (share * last).round().astype(int), 0)[0] for share in (0.002, 0.998)
    )
    return np.nan_to_num((low + high) / 2), np.where(high > low, high - low, 1.0)


def short_names(names: Sequence[str]) -> list[str]:
    """For an axis. Long names lose their middles, or else their ends, and are numbered if they would be alike."""
    for head in (5, NAME_LETTERS - 1):
        tail = NAME_LETTERS - 1 - head
        short = [
            name if len(name) <= NAME_LETTERS else f"{name[:head]}…{name[len(name) - tail :]}"
            for name in names
        ]
        if len(set(short)) == len(set(names)):
            return short
    return [f"{number}: {name}" for number, name in enumerate(short, start=1)]


def stacked(
    title: str,
    window: Window,
    signals: Floats,
    names: Sequence[str],
    ranges: tuple[Floats, Floats],
    whole: bool = False,
    **options: Any,
) -> Plot:
    """The columns of `signals` one under another, each scaled by its `typical_range`.

    With `whole`, they do not wait for the playhead.
    """
    count = min(len(names), MOST_TRACES)
    times, values = window.thinned(signals[:, :count])
    gains = ranges[1][:count] / 0.9
    rows = (values - ranges[0][:count]) / gains - np.arange(count)
    marks = [
        Line(
            times,
            row,
            time=None if whole else times,
            width=1,
            preview=False,
            head=False,
            alpha=0.85,
            name=name,
            scale=(ranges[0][index] + index * gains[index], gains[index]),
            measured=Measured(signal, rate=window.rate),
        )
        for index, (row, name, signal) in enumerate(zip(rows.T, names, signals.T, strict=False))
    ]
    ticks = [(-index, name) for index, name in enumerate(short_names(names[:count]))]
    title += f" (the first {count} of {len(names)})" if count < len(names) else ""
    return Plot(
        title, window.axis(""), Axis("", 0.35 - count, 0.65, ticks=ticks), marks, scrolls=True, **options
    )
