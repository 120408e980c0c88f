"""The CCA quotient and J side by side, with the paths of three rules from one start."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenscope import State, Status
from eigenscope.arrays import Floats
from eigenscope.extraction import METHODS
from eigenscope.extraction.reference import Reference
from eigenscope_app.core.controls import ALGORITHM, choice, slider
from eigenscope_app.core.drawing import growing, landscape
from eigenscope_app.core.job import Work
from eigenscope_app.core.outcome import Found, Outcome
from eigenscope_app.core.picture import Axis, Dots, Line, Mark, Picture, Plot, Rule, Timeline
from eigenscope_app.core.runner import stays_from
from eigenscope_app.core.view import View
from eigenscope_app.labs.extraction.plots import (
    FIT_AXIS,
    GRID,
    GRID_X,
    GRID_Y,
    Plane,
    cost_surface,
    plane_plot,
)
from eigenscope_app.labs.extraction.problem import SCENE_CONTROLS, batch_solution
from eigenscope_app.labs.extraction.settings import COLOURS, RULE, SCENE, RuleView

FIGURE_1 = np.diag([1.0, 2.0]), np.diag([4.0, 2.0])  # R0 and Rτ
ITERATIONS = 150
STEPS = np.arange(ITERATIONS + 1)
ARRIVED = -20.0  # dB of fit error: an angle of 0.4°
ESCAPED = 1e6  # in units of the plane
NAMES = {
    "quasi-newton": "quasi-Newton",
    "quotient-gradient": "quotient gradient",
    "cost-gradient": "J gradient",
}
EQUATION = (
    r"\tilde J = \dfrac{w^\top R_\tau w}{w^\top R_0 w},\ \ w \leftarrow w + \eta\,\nabla \tilde J \qquad\qquad "
    r"J = w^\top R_0 w - \log w^\top R_\tau w,\ \ w \leftarrow w - \eta\,\nabla J"
)
PLANE_HELP = "With more than two sensors, this is the plane through the two leading generalised eigenvectors."
START_HELP = "Where w starts. A click on either landscape sets it."


@dataclass(frozen=True)
class Descent:
    plane: Plane
    paths: dict[str, Floats]  # (ITERATIONS + 1, 2), projected on the plane. NaN once it has escaped.


class Landscapes(RuleView):
    name, title = "landscapes", "Landscapes"
    controls = {
        "matrices": choice(
            {"scene": "Those of the signal", "figure-1": "The paper's Figure 1"},
            "Matrices", "Figure 1 has R0 = diag(1, 2) and Rτ = diag(4, 2).",
        ),
        **SCENE,
        **RULE,
        "start_x": slider(0.25, (-3.0, 3.0), "Start, across", START_HELP, ALGORITHM),
        "start_y": slider(1.2, (-3.0, 3.0), "Start, up", START_HELP, ALGORITHM),
    }  # fmt: skip
    methods = tuple(NAMES)
    terms, separation = View.terms, View.separation

    @property
    def is_simulated(self) -> bool:  # type: ignore[override]
        return self.settings.matrices == "figure-1"

    def hidden(self) -> set[str]:
        fixed = {*SCENE_CONTROLS, "tau"} - {"scene"} if self.is_simulated else set()
        return super().hidden() | fixed | {"beta", "centre", "motion", "samples"}

    def unavailable(self) -> dict[str, str]:
        return super().unavailable() | (
            {"scene": "Figure 1 fixes the matrices."} if self.is_simulated else {}
        )

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        return {"start_x": round(x, 3), "start_y": round(y, 3)}

    def samples_shown(self, playhead: float) -> None:
        return None

    def _pencil(self, trial: int) -> Work[tuple[Floats, Floats]]:
        if self.is_simulated:
            return FIGURE_1
        problem, tau = self.problem(trial), self.settings.tau
        if problem.truth:
            return problem.truth.at(0).covariance(), problem.truth.at(0).covariance(tau)
        batch = yield from batch_solution(self.memo, problem, tau)
        return batch.covariance_, batch.lagged_covariance_

    def measure(self, method: str, trial: int) -> Work[Outcome[Descent]]:
        """Its curves are the fit error of all three rules, in the whole whitened space."""
        (R0, Rtau), settings = (yield from self._pencil(trial)), self.settings
        reference = Reference.of_pencil(R0, Rtau)
        vectors = reference.vectors[0, :2]
        # Signs are arbitrary: choose those that keep the picture still while a slider moves.
        vectors = vectors * np.where(vectors.sum(axis=1) < 0, -1, 1)[:, None]
        plane, axes, duals = Plane.leading(reference), vectors, R0 @ vectors.T
        if len(R0) == 2:
            unit = float(np.abs(vectors).max())
            plane = Plane(R0 * unit**2, Rtau * unit**2, plane.eigenvalues, vectors / unit, unit)
            axes, duals = np.eye(2) * unit, np.eye(2) / unit
        point = np.array([settings.start_x, settings.start_y])
        if not point.any():
            raise ValueError("Neither criterion is defined at w = 0. Click another start.")
        paths, errors, scores = {}, {}, {}
        for name in NAMES:
            rule: Any = METHODS[name](**self.taken_by(name, settings))
            path = rule.iterate(R0, Rtau, point @ axes, ITERATIONS)
            path[~(np.abs(path).max(axis=1) < ESCAPED * np.abs(axes).max())] = np.nan
            paths[name], errors[name] = path @ duals, reference.fit_error(path)
            scores[steps_score(name)] = stays_from(STEPS, errors[name] < ARRIVED)
        scores["fit_error"] = errors[method][-1]
        has_arrived = scores["fit_error"] < ARRIVED
        state = (
            State.DIVERGED
            if np.isnan(scores["fit_error"])
            else State.CONVERGED
            if has_arrived
            else State.MOVING
        )
        endings = (f"{NAMES[name]} {_ending(paths[name], errors[name])}" for name in NAMES)
        return Outcome(
            status=Status(state, ITERATIONS), found=Found.ANSWER if has_arrived else Found.NOTHING, scores=scores,
            summary=f"Steps to v₁: {', '.join(endings)}.", steps=STEPS, curves=errors, detail=Descent(plane, paths),
        )  # fmt: skip

    def run(self) -> Work[Outcome[Descent]]:
        return self.measure(self.method, 0)

    def draw(self, outcome: Outcome[Descent], playhead: float) -> Picture:
        descent, plane = outcome.detail, outcome.detail.plane
        errors = [
            growing(STEPS, error, COLOURS[name], floor=FIT_AXIS.low + 1, label=METHODS[name].title)
            for name, error in outcome.curves.items()
        ]
        remarks = [] if self.is_simulated else self.notices()
        if not plane.unit:
            size = len(self.problem().channels)
            remarks.append(
                f"A plane through v₁ and v₂. The rules move in all {size} dimensions, and are projected on it."
            )
        if plane.eigenvalues[1] < 0 or plane.eigenvalues[0] <= 0:
            remarks.append(
                "Hatched: w′Rτ w ≤ 0, where J is undefined and gradient descent on it cannot move."
            )
        quotient = [*_quotient_surface(plane), *_paths(descent, "quotient-gradient")]
        cost = [*cost_surface(plane), *_paths(descent, "cost-gradient")]
        return self.framed(
            outcome,
            [
                plane_plot("The CCA quotient: click a start", plane, quotient, click="start", help=PLANE_HELP),
                plane_plot("The cost J: click a start", plane, cost, click="start", help=PLANE_HELP),
                Plot(
                    "Distance from v₁", Axis("iteration", 0, ITERATIONS), FIT_AXIS,
                    [Rule(y=ARRIVED, text="arrived", colour="theory"), *errors], columns=2,
                ),
            ],
            Timeline(ITERATIONS, "iteration", seconds=15),
            tone="neutral",
            equation=EQUATION,
            rows=(2, 1),
            notices=remarks,
        )  # fmt: skip


def steps_score(method: str) -> str:
    return f"{method.replace('-', '_')}_steps"


def _quotient_surface(plane: Plane) -> list[Mark]:
    """The quotient ignores the length of w, so its stationary points fill two lines."""
    lagged, power = (np.sum(GRID @ R * GRID, axis=-1) for R in (plane.Rtau, plane.R0))
    high, low = plane.eigenvalues
    levels = -high + max(high - low, 1e-9) * np.linspace(0.02, 0.98, 9)
    marks = landscape(GRID_X, GRID_Y, -lagged / power, levels)
    for vector, colour, label in zip(plane.vectors, ("ink", "muted"), ("maxima", "minima"), strict=True):
        ends = np.outer([-5, 5], vector / np.linalg.norm(vector))
        marks.append(
            Line(*ends.T, colour=colour, dashed=True, width=1.75 if colour == "ink" else 1, label=label)
        )
    return marks


def _paths(descent: Descent, gradient: str) -> list[Mark]:
    newton = descent.paths["quasi-newton"]
    return [
        Line(
            *descent.paths[gradient].T,
            time=STEPS,
            colour=COLOURS[gradient],
            width=2.5,
            name=METHODS[gradient].title,
        ),
        Line(*newton.T, time=STEPS, colour=COLOURS["quasi-newton"], name=METHODS["quasi-newton"].title),
        Dots(*newton.T, time=STEPS, colour=COLOURS["quasi-newton"], size=2.5, is_decoration=True),
        Dots(*newton[:1].T, shape="ring", size=5, name="start"),
    ]


def _ending(path: Floats, error: Floats) -> str:
    if np.isnan(error[-1]):
        return "diverges"
    if error[-1] < ARRIVED:
        return f"{stays_from(STEPS, error < ARRIVED):.0f}"
    return f"over {ITERATIONS}" if np.diff(path, axis=0).any() else "cannot move"
