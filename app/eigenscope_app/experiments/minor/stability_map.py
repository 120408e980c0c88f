"""Steps to converge over the step size and the spread of the weights, on the exact covariance."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from eigenscope import State, max_stable_eta
from eigenscope.arrays import Floats
from eigenscope_app.experiments.minor.run import run_minor
from eigenscope_app.experiments.minor.scenes import scene_of
from eigenscope_app.experiments.minor.settings import MinorSettings
from eigenscope_app.experiments.trials import in_batches

SPREADS = (1.0, 10.0)
COLUMNS, ROWS = 30, 12
MAP_STEPS, MAP_STRIDE = 5000, 11


def centres(limits: tuple[float, float], cells: int) -> Floats:
    return np.geomspace(*limits, 2 * cells + 1)[1::2]


def eta_range(settings: MinorSettings) -> tuple[float, float]:
    """From a crawl to well past the limit, which is near 2/λ for the largest eigenvalue."""
    largest = scene_of(settings).eigenpairs[0][-1]
    return 0.08 / largest, 4 / largest


def spread_weights(spread: float, r: int) -> tuple[float, ...]:
    """r weights in equal ratios from `spread` down to 1."""
    return tuple(float(f"{weight:.3g}") for weight in np.geomspace(spread, 1, r))


def boundary(settings: MinorSettings) -> tuple[Floats, Floats]:
    """The limit on η that theory gives, and the spread that each is for."""
    spreads, values = np.geomspace(*SPREADS, 40), scene_of(settings).eigenpairs[0]
    return np.array(
        [max_stable_eta(values, spread_weights(spread, settings.r)) for spread in spreads]
    ), spreads


def measure(settings: MinorSettings) -> Iterator[tuple[Floats, float]]:
    """The map so far, with the share done. A cell is NaN where the run is unstable, and MAP_STEPS where it is
    too slow. Cells not yet measured copy a neighbour."""
    scene = dataclasses.replace(scene_of(settings), steps=MAP_STEPS, angle=None)
    segments = [(slice(0, MAP_STEPS), settings.replace(covariance="exact", printed_order=False), scene)]
    etas, spreads = centres(eta_range(settings), COLUMNS), centres(SPREADS, ROWS)
    cells = sorted(np.ndindex(ROWS, COLUMNS), key=lambda cell: cell[0] % 3 != 1 or cell[1] % 3 != 1)

    def steps_to_converge(index: int) -> float:
        row, column = cells[index]
        weights = spread_weights(float(spreads[row]), settings.r)
        run = run_minor(segments, "weighted-moller", every=MAP_STRIDE, eta=etas[column], weights=weights)
        if run.status.state in (State.DIVERGED, State.OSCILLATING):
            return np.nan
        return MAP_STEPS if run.converged_at is None else max(run.converged_at, 1)

    # The grid outlives this generator, so a slider that the map ignores does not start it again.
    key = (scene.covariance.tobytes(), settings.r, settings.seed, settings.values()["start"])
    known: dict[int, float] = settings.memo("map", key, dict)
    for done in in_batches(
        len(cells),
        lambda index: known[index] if index in known else known.setdefault(index, steps_to_converge(index)),
        first=max(len(cells) // 9, len(known)),
    ):
        grid = np.empty((ROWS, COLUMNS))
        for index, ((row, column), steps) in enumerate(zip(cells, done, strict=False)):
            reach = int(index < len(cells) // 9)
            grid[row - reach : row + reach + 1, column - reach : column + reach + 1] = steps
        yield grid, len(done) / len(cells)
