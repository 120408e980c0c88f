"""One method, one run: how far it is from the answer, its cost, its output and the path of w."""

from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.extraction import DebiasedCCA
from eigenscope_app.core.drawing import growing, theory
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Line, Mark, Picture, Plot, Rule
from eigenscope_app.core.runner import padded
from eigenscope_app.core.traces import Window, stacked, typical_range
from eigenscope_app.labs.extraction.outcome import Extraction
from eigenscope_app.labs.extraction.plots import (
    FIT_AXIS,
    FIT_HELP,
    Plane,
    cost_surface,
    plane_plot,
    whole_run,
    window_on,
)
from eigenscope_app.labs.extraction.problem import Stretch
from eigenscope_app.labs.extraction.settings import METHOD, RULE, SCENE, RuleView

VISIBLE_SAMPLES = 250
PATH_HELP = "J on the plane through the two leading generalised eigenvectors. It is undefined where hatched."


class Watch(RuleView):
    name, title = "watch", "Watch"
    controls = {**SCENE, "method": METHOD, **RULE}
    is_live = True
    early_steps = 150  # most of the path of w is travelled this early

    def samples_shown(self, playhead: float) -> int:
        return window_on(self.problem(), playhead).played

    def draw(self, outcome: Outcome[Extraction], playhead: float) -> Picture:
        problem, extraction, colour = self.problem(), outcome.detail, self.colours[self.method]
        window, timeline = window_on(problem, playhead), whole_run(problem, seconds=20)[1]
        if problem.truth:
            signals = [_output_over_source(extraction, colour), _path(extraction, colour)]
        else:
            channels = stacked(
                problem.name or "Channels", window, problem.samples, problem.channels, problem.ranges
            )
            signals = [channels, running_output(outcome, window, colour)]
            timeline = window.timeline(timeline.unit, 4 * window.end / window.visible)
        plots = [progress_plot(outcome, colour), _cost(extraction, colour), *signals]
        return self.framed(outcome, plots, timeline, sentence=outcome.sentence + _floor(outcome))


def _floor(outcome: Outcome[Extraction]) -> str:
    model = outcome.detail.run.model
    if outcome.diverged or not isinstance(model, DebiasedCCA):
        return ""
    noise = (
        f"noise of variance {floor:.2g}"
        if (floor := model.noise_variance_)
        else "no spare sensor to show the noise"
    )
    return f" The rule counts {model.n_sources_} sources, and finds {noise}."


def progress_plot(outcome: Outcome[Extraction], colour: str) -> Plot:
    problem = outcome.detail.run.plan.problem
    across, times = whole_run(problem)[0], outcome.steps / (problem.rate or 1)
    if problem.truth is None:
        error = growing(times, outcome.curves["fit_error"], colour, label="fit error", readout=1)
        return Plot("Distance from the batch solution", across, FIT_AXIS, [error], help=FIT_HELP)
    is_noiseless = not outcome.detail.stretches[-1].reference.noise_variance
    text = "a mark of success" if is_noiseless else "the paper's mark of success"
    marks = [
        Rule(y=outcome.curves["mark"][-1], text=text, colour="theory"),
        growing(times, outcome.curves["isr"], colour, label="ISR", readout=1),
    ]
    return Plot(
        "Interference left in the output", across, Axis("ISR (dB)", -100 if is_noiseless else -70, 20), marks
    )


def _cost(extraction: Extraction, colour: str) -> Plot:
    """J against its least value or, where no J is defined, the autocorrelation that stands behind it."""
    problem, least = extraction.run.plan.problem, extraction.least_cost()
    across, times = whole_run(problem)[0], extraction.steps / (problem.rate or 1)
    if np.isnan(least).all():
        line = growing(times, extraction.autocorrelation(), colour, label="of the output", readout=3)
        return Plot("Autocorrelation (J is undefined)", across, Axis("at lag τ", -1, 1), [line])
    marks = [
        growing(times, extraction.cost(), colour, label="J(w)", readout=3),
        theory(times, least, label="1 − log λ₁"),
    ]
    title = "Cost, at unit output variance" if extraction.rescaled else "Cost"
    return Plot(title, across, Axis.around("J", least - 0.05, least + 0.5), marks)


def _path(extraction: Extraction, colour: str) -> Plot:
    first, plane = extraction.weights[0], Plane.leading(extraction.stretches[-1].reference)
    path = extraction.along(lambda stretch, W: stretch.reference.plane(W, first, extraction.rescaled))
    line = Line(*path.T, time=extraction.steps, colour=colour, label="path of w")
    return plane_plot("Cost landscape", plane, [*cost_surface(plane), line], help=PATH_HELP)


def _output_over_source(extraction: Extraction, colour: str) -> Plot:
    def gain(stretch: Stretch, W: Floats) -> Floats:
        """The sign is arbitrary, and so is the size for a rule that leaves the length of w free."""
        size = (
            np.linalg.norm(stretch.reference.coordinates(W), axis=-1).clip(1e-100)
            if extraction.rescaled
            else 1
        )
        return np.sign(stretch.reference.gains(W)[:, stretch.wanted]) / size

    run, stretches, gains = extraction.run, extraction.stretches, extraction.along(gain)
    output, sources = padded(run.path.output[:, 0], len(run.plan.problem)), run.plan.problem.truth.sources
    for span, inside, *_ in stretches:
        if len(steps := extraction.steps[inside]):
            output[span] *= gains[inside][
                np.searchsorted(steps, np.arange(span.start, span.stop)).clip(max=len(steps) - 1)
            ]
    source = np.concatenate([sources[stretch.span, stretch.wanted] for stretch in stretches])
    times, label = np.arange(1.0, len(source) + 1), f"source {stretches[-1].wanted + 1}"
    style: dict[str, Any] = {"time": times, "preview": False}
    marks = [
        Line(times, source, colour="muted", alpha=0.45, width=3.5, head=False, label=label, **style),
        Line(times, output, colour=colour, width=1, label="output", **style),
    ]
    across = Axis("samples", 0, min(VISIBLE_SAMPLES, len(times)))
    return Plot("Output over the true source", across, Axis("amplitude", -4, 4), marks, scrolls=True)


def running_output(outcome: Outcome[Extraction], window: Window, colour: str) -> Plot:
    run, output = outcome.detail.run, outcome.detail.run.running_output
    # The running output is far too large while it settles, so its second half sets the axis.
    (middle,), (height,) = typical_range(output[len(output) // 2 :, None])
    marks: list[Mark] = [window.line(output, colour=colour, name="output")]
    if outcome.diverged:
        lost = [outcome.status.step / window.rate, window.end]
        marks.append(Line(lost, [middle, middle], colour="warn", dashed=True, width=1, label="diverged"))
    return Plot(
        "Output, from the weights known at each moment", window.axis(whole_run(run.plan.problem)[0].label),
        Axis.around("output", middle - 0.6 * height, middle + 0.6 * height), marks, scrolls=True,
    )  # fmt: skip
