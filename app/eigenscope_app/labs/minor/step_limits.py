"""Steps to the goal over the step size and the spread of the weights, beside the run that the sliders choose."""

from typing import Any

import numpy as np

from eigenscope import max_stable_eta
from eigenscope.arrays import Floats
from eigenscope_app.core.job import Progress, Work, within
from eigenscope_app.core.outcome import Outcome
from eigenscope_app.core.picture import Axis, Dots, Image, Line, Measured, Picture, Plot, Timeline
from eigenscope_app.labs.minor.curves import measures
from eigenscope_app.labs.minor.outcome import GOAL_COSINE, Columns, measured
from eigenscope_app.labs.minor.problem import Covariance, Truth, exact
from eigenscope_app.labs.minor.settings import OF_METHODS, RULE, SCENE, WEIGHTS, SceneView

SPREADS = (1.0, 10.0)
COLUMNS, ROWS = 30, 12
STEPS, STRIDE = 5000, 11
HOW_MEASURED = (
    "Measured on the exact covariance from this start. Hatched cells diverge or oscillate. The limit is for "
    "weights near the solution."
)


class StepLimits(SceneView):
    name, title = "map", "Map"
    controls = {**SCENE, **RULE, **OF_METHODS}
    methods = ("weighted-moller",)

    def click(self, plot: str, x: float, y: float) -> dict[str, Any]:
        weights = spread_weights(float(np.clip(y, *SPREADS)), self.size)
        return {"eta": float(f"{x:.3g}"), "covariance": "exact", **dict(zip(WEIGHTS, weights, strict=False))}

    def run(self) -> Work[tuple[Outcome[Columns], Floats]]:
        settings, outcome = self.settings, (yield from within(super().run(), 0, 10))
        # The grid is a job of its own, so a slider that it ignores does not start it again.
        bare = settings.reset(covariance="exact", r=settings.r, seed=settings.seed, start=settings.start)
        survey = self.memo.job(_survey, StepLimits(bare), self.problem().truth.at(0).R)
        for share, partial, _ in survey:
            yield Progress(share, lambda grid=partial: (outcome, grid and grid()))  # type: ignore[misc]
        return outcome, survey.result

    def draw(self, result: tuple[Outcome[Columns], Floats | None], playhead: float) -> Picture:
        (outcome, grid), settings = result, self.settings
        values, weights = self.problem().truth.at(0).eigenpairs[0], self.weights(settings)
        etas, here = eta_range(values), ([settings.eta], [max(weights) / min(weights)])
        marks = [
            *([] if grid is None else [_cells(grid, etas)]),
            Line(*boundary(values, self.size), colour="warn", dashed=True, label="limit"),
            Dots(*here, size=7, colour="card", is_decoration=True),
            Dots(*here, size=4.5, name="these settings", legend="these settings"),
        ]
        across, up = Axis("step η", *etas, log=True), Axis("largest weight over smallest", *SPREADS, log=True)
        chart = Plot(
            f"Steps to cosines of {GOAL_COSINE}: click a cell", across, up, marks, rows=2, click="map"
        )
        plots = [chart, *measures([outcome], self)[:2]]
        return self.framed(
            outcome, plots, Timeline(outcome.steps[-1]), columns=(6, 5), hints=self.hints(),
            notices=[*self.notices(), HOW_MEASURED],
        )  # fmt: skip


def _cells(grid: Floats, etas: tuple[float, float]) -> Image:
    fastest = np.fmin.reduce(grid, axis=None, initial=STEPS / 2)
    key, limits = (f"{fastest:,.0f} steps", f"{STEPS:,} or more"), (np.log(fastest), np.log(STEPS))
    return Image(
        np.log(grid), (*etas, *SPREADS), limits, ramp="heat", smooth=False, key=key,
        name=f"steps (at most {STEPS}; empty if unstable)", legend="diverges or oscillates",
        measured=Measured(grid, centres(etas, COLUMNS), rows=centres(SPREADS, ROWS).tolist()),
    )  # fmt: skip


def centres(limits: tuple[float, float], cells: int) -> Floats:
    return np.geomspace(*limits, 2 * cells + 1)[1::2]


def eta_range(eigenvalues: Floats) -> tuple[float, float]:
    """From a crawl to well past the limit, which is near 2/λ for the largest eigenvalue."""
    return 0.08 / eigenvalues[-1], 4 / eigenvalues[-1]


def spread_weights(spread: float, r: int) -> tuple[float, ...]:
    """r weights in equal ratios from `spread` down to 1."""
    return tuple(float(f"{weight:.3g}") for weight in np.geomspace(spread, 1, r))


def boundary(eigenvalues: Floats, r: int) -> tuple[Floats, Floats]:
    """The limit on η that theory gives, and the spread that each is for."""
    spreads = np.geomspace(*SPREADS, 40)
    return np.array([max_stable_eta(eigenvalues, spread_weights(spread, r)) for spread in spreads]), spreads


def _survey(view: StepLimits, R: Floats) -> Work[Floats]:
    """A cell is NaN where the run is unstable, and STEPS where it is too slow. Every ninth comes first, and
    stands for its neighbours until they are measured."""
    problem, grid = exact(Truth([Covariance(R)]), STEPS), np.empty((ROWS, COLUMNS))
    etas, spreads = centres(eta_range(problem.truth.at(0).eigenpairs[0]), COLUMNS), centres(SPREADS, ROWS)
    cells = sorted(np.ndindex(ROWS, COLUMNS), key=lambda cell: cell[0] % 3 != 1 or cell[1] % 3 != 1)
    for index, (row, column) in enumerate(cells):
        reach = int(index < len(cells) // 9)
        yield Progress(index / len(cells), None if reach else grid.copy)
        weights = spread_weights(float(spreads[row]), view.size)
        plan = view.plan(view.method, problem, record_every=STRIDE, eta=etas[column], weights=weights)
        outcome = yield from measured(plan, "weights")
        steps = np.nan_to_num(outcome.scores["steps"], nan=STEPS).clip(1)
        grid[row - reach : row + reach + 1, column - reach : column + reach + 1] = (
            np.nan if outcome.is_unstable else steps
        )
    return grid
