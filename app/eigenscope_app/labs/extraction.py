"""The extraction lab: one source comes out of a noisy mixture."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenscope import QuasiNewtonCCA, State, scores
from eigenscope_app.experiments.extraction import ExtractionRun, ExtractionSettings, run_extraction
from eigenscope_app.lab import Lab
from eigenscope_app.labs.drawing import landscape, signed, theory
from eigenscope_app.picture import Axis, Dots, Line, Picture, Plot, Rule, Timeline

VISIBLE_SAMPLES = 250
COLOUR = "m0"


def draw(settings: ExtractionSettings, playhead: float) -> Iterator[Picture]:
    run = run_extraction(settings)
    across, steps = Axis("samples", 0, settings.samples), run.steps
    threshold = scores.success_threshold(run.last.snr)
    isr = [
        Rule(y=threshold, text="the paper's mark of success", colour="theory"),
        Line(steps, run.isr, time=steps, colour=COLOUR, label="ISR", readout=1),
    ]
    cost = [
        Line(steps, run.cost, time=steps, colour=COLOUR, label="J(w)", readout=3),
        theory(steps, run.least_cost, label="1 − log λ₁"),
    ]
    least = run.least_cost[np.isfinite(run.least_cost)]
    sentence, tone = _verdict(run, threshold)
    yield Picture(
        [
            Plot("Interference left in the output", across, Axis("ISR (dB)", -70, 20), isr),
            Plot("Cost", across, Axis.around("J", least - 0.05, least + 0.5), cost),
            _signals(run),
            _landscape(run),
        ],
        Timeline(settings.samples, "sample", seconds=20),
        sentence,
        tone=tone,
        equation=QuasiNewtonCCA.equation,
    )


def _signals(run: ExtractionRun) -> Plot:
    times = np.arange(1.0, len(run.source) + 1)
    style: dict[str, Any] = {"time": times, "preview": False}
    marks = [
        Line(
            times,
            run.source,
            colour="muted",
            alpha=0.45,
            width=3.5,
            head=False,
            label=f"source {run.intended + 1}",
            **style,
        ),
        Line(times, run.output, colour=COLOUR, width=1, label="output", **style),
    ]
    across = Axis("samples", 0, min(VISIBLE_SAMPLES, len(times)))
    return Plot("Output over the true source", across, Axis("amplitude", -4, 4), marks, scrolls=True)


def _landscape(run: ExtractionRun) -> Plot:
    x, y = np.linspace(-3.6, 3.6, 120), np.linspace(-1.8, 1.8, 60)
    values = run.eigenvalues[:2]
    heights = scores.cost(np.stack(np.meshgrid(x, y), axis=-1), np.eye(2), np.diag(values))
    least = 1 - np.log(values[0]) if values[0] > 0 else 0
    marks = landscape(x, y, heights, least + np.geomspace(0.05, 5, 9))
    if values[0] > 0:
        marks.append(Dots([-1, 1], [0, 0], shape="star", size=7, label="minima ±v₁"))
    if values[1] > 0:
        marks.append(Dots([0, 0], [-1, 1], shape="cross", size=4, colour="muted", label="saddles ±v₂"))
    marks.append(Line(*run.plane.T, time=run.steps, colour="m1", label="path of w"))
    return Plot(
        "Cost landscape",
        Axis("w along v₁", -2.2, 2.2),
        Axis("w along v₂", -1.5, 1.5),
        marks,
        help="J on the plane through the two leading generalised eigenvectors. It is undefined where hatched.",
        square=True,
    )


def _verdict(run: ExtractionRun, threshold: float) -> tuple[str, Any]:
    status, isr = run.status, run.isr[-1]
    if status.state == State.DIVERGED:
        return f"{status}: the printed form has no guard against a short memory or lost rank.", "bad"
    if not status.identifiable:
        return (
            f"{status}: the top two autocorrelations at τ = {run.last.tau} are too close for so few samples.",
            "bad",
        )
    if run.strongest != run.intended:
        return f"{status}, but on source {run.strongest + 1}, not source {run.intended + 1}.", "bad"
    undefined = " No autocorrelation is positive, so J is undefined." if run.eigenvalues[0] <= 0 else ""
    found = f"source {run.intended + 1} comes out, with the others at {signed(isr)} dB.{undefined}"
    return f"{status}: {found}", "good" if isr < threshold and status.state == State.CONVERGED else "neutral"


LAB = Lab(
    "extraction",
    "Source extraction",
    "One source is pulled out of a noisy mixture, because it resembles its own past the most.",
    ExtractionSettings,
    draw,
    presets={
        "Close coefficients": {"ar2": 0.89},
        "A negative coefficient, as printed": {"ar1": 0.6, "ar2": 0.3, "ar3": -0.9, "as_printed": True},
    },
    poster=3,
)
