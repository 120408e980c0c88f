"""Signals as waveforms: a short stretch that animates, or traces that scroll."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenscope.arrays import Array, Floats, Integers
from eigenscope_app.core.drawing import component_colour, numbered
from eigenscope_app.core.picture import Axis, Line, Mark, Measured, Plot, Timeline
from eigenscope_app.core.traces import Window, short_names, stacked, typical_range
from eigenscope_app.labs.ica.clouds import reach
from eigenscope_app.labs.ica.outcome import Unmixing
from eigenscope_app.labs.ica.plots import is_audible
from eigenscope_app.labs.ica.problem import Mixtures
from eigenscope_app.labs.ica.settings import IcaView

POINTS, MOST_ANIMATED = 360, 6
SHOWN_SAMPLES = {"radio": 60, "white": 120, "gaussian": 120, "moving": 120, "ar": 180, "power": 30_000}


def excerpt(view: IcaView, problem: Mixtures) -> Integers:
    """A stretch that shows the signals' shapes. A long one keeps the loudest sample of every few."""
    slow = problem.rate and not is_audible(problem)
    wanted = round(3 * (problem.rate or 0)) if slow else SHOWN_SAMPLES.get(view.scene or "", POINTS)
    length = min(max(wanted, 60), len(problem.samples))
    middle = int(problem.spread(2)[-1]) if not view.scene or problem.rate else 0  # outside the gaps
    picks = np.arange(length) + min(middle, len(problem.samples) - length)
    if length < 2 * POINTS:
        return picks
    buckets = picks[: length // POINTS * POINTS].reshape(POINTS, -1)
    if problem.truth:  # the choice of loud samples would hide a source that is quiet
        return buckets[:, 0]
    centre, height = typical_range(problem.samples[picks])
    loudness = np.nansum(((problem.samples[buckets] - centre) / height) ** 2, axis=-1)
    return buckets[np.arange(POINTS), loudness.argmax(axis=1)]


def waveforms(
    title: str,
    picks: Integers,
    signals: Array,
    names: Sequence[str],
    frames: Floats | None = None,
    *,
    behind: Array | None = None,
    coloured: bool = True,
    **options: Any,
) -> Plot:
    """(points, k) signals one under another, or (frames, points, k) to animate, over their true sources."""
    count, x = min(len(names), MOST_ANIMATED), picks.astype(float)
    gain = 0.52 / reach(signals.real if frames is None else signals[-1].real)
    marks: list[Mark] = []
    for i in range(count):
        if behind is not None:
            label = "" if i else "true source"
            marks.append(
                Line(
                    x,
                    gain * behind[:, i].real - i,
                    colour="muted",
                    width=4,
                    alpha=0.3,
                    label=label,
                    name=f"true source {i + 1}",
                    scale=(i / gain, 1 / gain),
                    measured=Measured(behind[:, i].real),
                )
            )
        colour = component_colour(i) if coloured else "ink"
        marks.append(
            Line(
                x,
                gain * signals[..., i].real - i,
                colour=colour,
                width=1.5,
                frames=frames,
                blend=True,
                name=names[i],
                scale=(i / gain, 1 / gain),
                measured=Measured(signals[..., i].real),
            )
        )
    title += ", real part" * np.iscomplexobj(signals) + f" (first {count})" * (count < len(names))
    up = Axis("", 0.4 - count, 0.6, ticks=[(-i, name) for i, name in enumerate(short_names(names[:count]))])
    return Plot(title, Axis("sample", x[0], x[-1]), up, marks, **options)


def turning_outputs(view: IcaView, run: Unmixing, title: str, **options: Any) -> Plot:
    picks, (times, rotations), scene = excerpt(view, run.problem), run.film, run.problem.truth
    outputs = run.whitened(picks) @ rotations.mT
    behind = scene.sources[picks] if scene else None
    return waveforms(title, picks, outputs, numbered("y", outputs.shape[-1]), times, behind=behind, **options)


def window_on(problem: Mixtures, playhead: float, count: int | None = None) -> Window:
    rate = problem.rate or 1.0
    visible = 2.0 if is_audible(problem) else 5.0 if problem.rate else 500.0 if problem.truth else 2000.0
    return Window(
        count or len(problem.samples), rate, float(np.clip(visible, 200 / rate, 50_000 / rate)), playhead
    )


def timeline_of(problem: Mixtures, window: Window) -> Timeline:
    if problem.rate and window.visible <= 5:
        return window.timeline("s")
    return window.timeline("s" if problem.rate else "sample", 4 * window.end / window.visible)


def scrolling(
    title: str, problem: Mixtures, window: Window, signals: Array, names: Sequence[str], coloured: bool = False,
    ranges: tuple[Floats, Floats] | None = None, **options: Any,
) -> Plot:  # fmt: skip
    """Traces that are whole from the start, and slide by with the playhead."""
    title += ", real part" * np.iscomplexobj(signals)
    plot = stacked(
        title, window, signals.real, names, ranges or typical_range(signals.real), whole=True, **options
    )
    for index, mark in enumerate(plot.marks if coloured else ()):
        mark.colour = component_colour(index)
    return replace(plot, x=window.axis("time (s)" if problem.rate else "sample"))
