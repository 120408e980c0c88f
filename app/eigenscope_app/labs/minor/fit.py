"""A use of minor components: fitting a line or a circle by total least squares."""

from typing import Any

import numpy as np

from eigenscope import State
from eigenscope.arrays import Floats
from eigenscope.minor.fitting import CurveFit
from eigenscope_app.core.controls import SEED, choice
from eigenscope_app.core.drawing import growing
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Picture, Plot, Rule, Timeline
from eigenscope_app.core.problem import Problem
from eigenscope_app.core.runner import learn
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_app.labs.minor.outcome import of_use
from eigenscope_app.labs.minor.problem import without_truth
from eigenscope_app.labs.minor.settings import ETA, METHOD, NOISE, OF_METHODS, WEIGHTS, RuleView
from eigenscope_data.scenes import uses

POINTS, POINTS_SHOWN, STRIDE = 2000, 600, 10
CLOSE = 0.05  # of the true slope or radius
TURN = np.linspace(0, 2 * np.pi, 81)
SHAPES: dict[str, Any] = {
    "line": (uses.points_near_line, CurveFit.of_line, [uses.SLOPE, uses.INTERCEPT], "slope"),
    "circle": (uses.points_near_arc, CurveFit.of_circle, [uses.RADIUS, *uses.CENTRE], "radius"),
}


class Fit(RuleView):
    name, title = "fit", "Fit"
    controls = {
        "shape": choice({"line": "A line", "circle": "A circle"}, "Fit", "The curve that the points lie near."),
        "noise": NOISE, "seed": SEED, "method": METHOD, "eta": ETA, **WEIGHTS, **OF_METHODS,
    }  # fmt: skip
    size = 1
    is_simulated = True

    def hidden(self) -> set[str]:
        return super().hidden() | {"centre"}

    def _fit(self, trial: int) -> tuple[Floats, CurveFit]:
        draw_points, make_fit, *_ = SHAPES[self.settings.shape]
        points = draw_points(self.settings.noise, POINTS, trial_seed(self.settings.seed, trial))
        return points, make_fit(points)

    def problem(self, trial: int = 0) -> Problem[None]:
        return without_truth(self._fit(trial)[1].z)

    def arguments(self, method: str, now: Settings) -> dict[str, Any]:
        return super().arguments(method, now) | {"beta": 1.0, "centre": True, "record_every": STRIDE}

    def measure(self, method: str, trial: int) -> Work[Outcome[Floats]]:
        (points, fit), (*_, (true, *_), name) = self._fit(trial), SHAPES[self.settings.shape]
        run = yield from learn(self.plan(method, without_truth(fit.z)))
        steps, status = run.path.steps, run.model.status_
        ordinary, total = fit.ordinary(steps), fit.curves(run.path.weights[:, 0], steps)
        error = np.nan if status.state == State.DIVERGED else abs(total[-1, 0] - true)
        summary = (
            f"The true {name} is {true:g}. Total least squares, from the minor component, gives {total[-1, 0]:.2f}; "
            f"ordinary least squares, which blames one coordinate, gives {ordinary[-1, 0]:.2f}."
        )
        return of_use(
            status, error / (CLOSE * true), summary, f"the {name} is {total[-1, 0]:.2f}",
            scores={"fit_error": error, "ordinary_error": abs(ordinary[-1, 0] - true)}, steps=steps,
            curves={"ordinary": ordinary, "total": total}, detail=points,
        )  # fmt: skip

    def draw(self, outcome: Outcome[Floats], playhead: float) -> Picture:
        steps, (*_, truth, measure) = outcome.steps, SHAPES[self.settings.shape]
        fits = list(zip(outcome.curves.items(), ("warn", self.colours[self.method]), strict=True))
        arrivals = np.unique(np.geomspace(1, POINTS, 2 * POINTS_SHOWN).astype(int))
        plane = [
            Dots(
                *outcome.detail[arrivals - 1].T,
                time=arrivals,
                size=1.5,
                colour="muted",
                alpha=0.6,
                name="points",
            ),
            Line(*_outline(np.array(truth)), colour="theory", dashed=True, width=1.25, label="truth"),
            *(
                Line(*_outline(curves), frames=steps, colour=colour, label=label)
                for (label, curves), colour in fits
            ),
        ]
        progress = [
            Rule(y=truth[0], text="truth", colour="theory"),
            *(
                growing(steps, curves[:, 0], colour, label=label, readout=2)
                for (label, curves), colour in fits
            ),
        ]
        up = Axis("y", -4.7 if measure == "radius" else -3, 3.6)
        plots = [
            Plot("Least squares", Axis("x", -4, 4), up, plane, square=True),
            Plot(measure.capitalize(), Axis("points", 0, POINTS), Axis(measure, 0, 1.6 * truth[0]), progress),
        ]
        return self.framed(outcome, plots, Timeline(POINTS, "sample", seconds=16), columns=(3, 2), rows=(1,))


def _outline(curves: Floats) -> tuple[Floats, Floats]:
    if curves.shape[-1] == 2:
        x = np.array([-9.0, 9.0])
        return x, curves[..., :1] * x + curves[..., 1:]
    return curves[..., 1:2] + curves[..., :1] * np.cos(TURN), curves[..., 2:] + curves[..., :1] * np.sin(TURN)
