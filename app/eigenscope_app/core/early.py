"""Early pictures: of runs that stop short on a long recording, and of any work that is under way."""

from dataclasses import replace

import numpy as np

from eigenscope_app.core.picture import Picture
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.traces import Window, stacked, typical_range
from eigenscope_data import Recording

SO_FAR = "So far"
UNFINISHED = 0.999  # the most progress that an early picture has
FEWEST_SAMPLES = 2000
SECONDS, SAMPLES = ("s", "time (s)"), ("step", "sample", "samples")  # as axes and timelines name them


def early_stop(problem: Problem[object], values: int, shown: int) -> int | None:
    """The sample by which so many values, and all that is shown, have been read. None if that saves little,
    or if they are mostly a gap."""
    stop = max(values // len(problem.channels), shown, FEWEST_SAMPLES)
    steps = np.abs(np.diff(problem.samples[: stop : stop // 200 | 1], axis=0))
    is_signal = np.isfinite(steps).all(axis=1) & steps.any(axis=1)
    return stop if 2 * stop <= len(problem) and (not steps.size or is_signal.mean() > 0.5) else None


def marked(picture: Picture, extent: str = "") -> Picture:
    """It gives no verdict and no scores, which the rest of the work may overturn."""
    return replace(picture, sentence=f"{SO_FAR}{extent}: {picture.sentence}", tone="neutral", outcome=None)


def on_whole_axes(picture: Picture, stop: int, problem: Problem[object]) -> Picture:
    """Time that ends where the runs stopped goes on to the end, so that nothing jumps when the rest comes."""

    def whole(end: float, unit: str) -> float:
        rate = (problem.rate or 1) if unit in SECONDS else 1
        return len(problem) / rate if unit in (*SECONDS, *SAMPLES) and end == stop / rate else end

    plots = [
        replace(plot, x=replace(plot.x, high=whole(plot.x.high, plot.x.label))) for plot in picture.plots
    ]
    timeline = replace(picture.timeline, end=whole(picture.timeline.end, picture.timeline.unit))
    return replace(picture, plots=plots, timeline=timeline)


def as_recorded(recording: Recording, playhead: float, sentence: str) -> Picture:
    """For while nothing has been measured."""
    rate, samples = recording.rate or 1.0, recording.samples.real
    window = Window(len(samples), rate, min(max(6, 1000 / rate), 6000 / rate), playhead)
    title = f"{recording.name}, as recorded"
    return Picture(
        [stacked(title, window, samples, recording.channels, typical_range(samples), whole=True)],
        window.timeline("s" if recording.rate else "sample"), sentence, columns=(1,), rows=(1,), subject=recording.name,
    )  # fmt: skip
