"""Plots that end at the present. Their axes count back from it, so they stand still while the marks slide."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.drawing import component_colour, numbered
from eigenscope_app.core.following import SCORE_SECONDS, TRACE_SECONDS, Follower
from eigenscope_app.core.picture import Axis, Line, Mark, Measured, Plot, Rule
from eigenscope_app.core.traces import BUCKETS, Window, stacked, typical_range
from eigenscope_data.live.ring import Ring

AGO = "seconds from now"
SLACK = 1.6  # by how much a lane's signal may outgrow its scale, or fall short of it
# A plot is about 500 pixels wide, so a bucket is one of them. Many thin lanes cost most, and show least detail.
BUCKET_SECONDS, THIN_BUCKET_SECONDS, FEW_LANES = 0.012, 0.02, 6


def steady_range(follower: Follower, name: str, signals: Floats) -> tuple[Floats, Floats]:
    """As `typical_range`, but it moves only when it must, and no more often than the scores."""
    tick, then = follower.drawn.get(name, (None, None))
    is_known = then is not None and len(then[0]) == signals.shape[1]
    if is_known and tick == follower.scores.count:
        return then
    middle, height = typical_range(signals[:: len(signals) // 1500 + 1])
    if is_known:
        stays = (np.abs(np.log(height / then[1])) < np.log(SLACK)) & (np.abs(middle - then[0]) < height / 4)
        middle, height = np.where(stays, then[0], middle), np.where(stays, then[1], height)
    follower.drawn[name] = follower.scores.count, (middle, height)
    return middle, height


def lanes_until_now(
    title: str, follower: Follower, ring: Ring, columns: slice, names: Sequence[str], colours: Sequence[str] = (),
    **options: Any,
) -> Plot:  # fmt: skip
    # Buckets that begin at the same samples each time do not shimmer.
    bucket_seconds = BUCKET_SECONDS if len(names) <= FEW_LANES else THIN_BUCKET_SECONDS
    window = Window(0, follower.rate, BUCKETS * bucket_seconds, 0)
    start = follower.at - round(TRACE_SECONDS * follower.rate) - 1
    signals = ring.read(start := start - start % window.bucket, follower.at)[:, columns]
    ranges = steady_range(follower, f"{title} {columns}", signals)
    plot = stacked(title, replace(window, count=len(signals)), signals, names, ranges, whole=True, **options)
    exact = (np.arange(start, follower.at) - follower.at) / follower.rate
    lines: Any = plot.marks
    times = lines[0].x + exact[0]
    for index, line in enumerate(lines):
        line.x, line.measured = times, Measured(signals[:, index], exact)
        line.colour = colours[index] if colours else line.colour
    return replace(plot, x=Axis(AGO, -TRACE_SECONDS, 0), scrolls=False)


def outputs_plot(title: str, follower: Follower, colour: str | None = None, **options: Any) -> Plot:
    count = max(1, len(follower.rows))
    colours = [colour or component_colour(index) for index in range(count)]
    plot = lanes_until_now(
        title, follower, follower.outputs, slice(count), numbered("y", count), colours, **options
    )
    return replace(plot, marks=[*plot.marks, *_diverged(follower, plot.x, 0)])


def _diverged(follower: Follower, across: Axis, level: float) -> list[Mark]:
    if follower.diverged_at is None:
        return []
    since = max(across.low, (follower.diverged_at - follower.at) / follower.rate)
    return [Line([since, 0], [level, level], colour="warn", dashed=True, width=1, label="diverged")]


def score_line(
    follower: Follower, column: int, colour: str, floor: float | None = None, **style: Any
) -> Line:
    ticks = follower.scores.count
    first = ticks - follower.scores.size
    times = (np.arange(first + 1, ticks + 1) * follower.hop - follower.at) / follower.rate
    values = follower.scores.read(first, ticks)[:, column]
    drawn = values if floor is None else values.clip(floor)
    return Line(times, drawn, time=times, colour=colour, preview=False, measured=Measured(values), **style)


def scores_plot(
    title: str,
    follower: Follower,
    up: Axis,
    marks: Sequence[Mark],
    of_the_method: bool = True,
    **options: Any,
) -> Plot:
    """With a line at each trouble that was made, and a fainter one where a slider of the method moved."""

    def ago(index: int) -> float:
        return (index - follower.at) / follower.rate

    events = [
        (ago(index), caption) for index, caption in follower.stream.events if ago(index) > -SCORE_SECONDS
    ]
    rules = [
        *(
            Rule(x=ago(index), colour="muted", alpha=0.5)
            for index in follower.marks
            if of_the_method and ago(index) > -SCORE_SECONDS
        ),
        *(Rule(x=at, colour="warn", text=caption.lower() * (at == events[-1][0])) for at, caption in events),
    ]
    across, middle = (
        Axis(AGO, -SCORE_SECONDS, 0),
        np.sqrt(up.low * up.high) if up.log else (up.low + up.high) / 2,
    )
    lost = _diverged(follower, across, middle) if of_the_method else []
    return Plot(title, across, up, [*rules, *marks, *lost], **options)
