"""What the views of one separation share: the picture around the plots, the score, and the sounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenscope.arrays import Array
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Measured, Picture, Plot, Rule, Sound, Timeline
from eigenscope_app.labs.ica.outcome import SEPARATED, Unmixing
from eigenscope_app.labs.ica.problem import Mixtures
from eigenscope_app.labs.ica.settings import IcaView

FLOOR = 1e-4
AUDIBLE_RATES, MOST_SOUNDS, MOST_SOUND_SAMPLES = (3000, 96_000), 4, 100_000


def picture(view: IcaView, outcome: Outcome[Unmixing], plots: Sequence[Plot], **options: Any) -> Picture:
    """Of a batch method, whose timeline counts its steps unless `options` give another."""
    run, heard = outcome.detail, slice(MOST_SOUND_SAMPLES)
    if is_audible(run.problem) and "sounds" not in options:
        options["sounds"] = sounds(run.problem, Mixture=run.problem.samples[heard], Output=run.outputs(heard))
    timeline = options.pop("timeline", None) or Timeline(
        run.steps, run.model.step_name, min(2 + run.steps, 12)
    )
    return view.framed(outcome, plots, timeline, **options)


def is_audible(problem: Mixtures) -> bool:
    return AUDIBLE_RATES[0] <= (problem.rate or 0) <= AUDIBLE_RATES[1]


def sounds(problem: Mixtures, **groups: Array) -> list[Sound]:
    return [
        Sound(f"{kind} {index + 1}", signal, problem.rate or 0)
        for kind, signals in groups.items()
        for index, signal in enumerate(signals.T[:MOST_SOUNDS])
    ]


def step_axis(label: str, steps: int) -> Axis:
    """Whole numbers only."""
    ticks = [(step, str(step)) for step in range(steps + 1)] if steps < 6 else None
    return Axis(label, -0.03 * steps, 1.03 * steps, ticks=ticks)


def error_plot(
    problem: Mixtures, across: Axis, marks: Sequence[Mark], title: str = "", **options: Any
) -> Plot:
    up = Axis("Amari index", 0.7 * FLOOR, 1.5, log=True)
    if problem.truth:
        goal = Rule(y=SEPARATED, text="separated", colour="theory")
        doc = "The Amari index is 0 when each output holds one source, and 1 when it holds all equally."
        return Plot(title or "Distance to the true sources", across, up, [goal, *marks], help=doc, **options)
    doc = "A recording has no known sources, so each step is compared with the method's own last."
    return Plot(title or "Distance to the final solution", across, up, marks, help=doc, **options)


def stepped(values: Array, colour: str, label: str) -> list[Mark]:
    steps, shown = np.arange(len(values)), values.clip(FLOOR)
    line = Line(steps, shown, time=steps, colour=colour, label=label, readout=4, measured=Measured(values))
    return [
        line,
        Dots(steps, shown, time=steps, colour=colour, size=3 if len(steps) < 30 else 1, is_decoration=True),
    ]


def progress_plot(view: IcaView, outcome: Outcome[Unmixing], **options: Any) -> Plot:
    run = outcome.detail
    across = step_axis(run.model.step_name, run.steps)
    return error_plot(
        run.problem,
        across,
        stepped(outcome.curves["error"], view.colours[view.method], run.model.title),
        **options,
    )
