"""The map of a score over one or two sliders, in any lab."""

import functools
import itertools
import multiprocessing
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eigenscope.arrays import Floats
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.outcome import Score
from eigenscope_app.core.picture import Axis, Dots, Image, Line, Mark, Plot
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.sweep import Cell, Scores, local_cores, process_pool, scores_of, spaced, sweep
from eigenscope_app.core.turns import stand_by

CELLS = 20
MOST_TRIALS = 50
ROUNDS = (1, 3, 10)  # whole maps of fewer trials, which are shown on the way
REDRAW_SECONDS = 0.2
WORKERS = min(local_cores(), 8)


@dataclass(frozen=True)
class TuneRequest:
    across: str
    up: str | None
    score: str
    trials: int
    ends: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # by slider; else its whole track


class _Gate(ThreadPoolExecutor):
    """Tasks wait here until a process is free. A process pool commits to some of its queue early, which then
    cannot be cancelled, and before Python 3.12 it hangs if a worker dies while it holds a cancelled task."""

    def __init__(self, pool: Executor) -> None:
        super().__init__(WORKERS)
        self._pool = pool

    def submit(self, task: Any, /, *arguments: Any, **named: Any) -> Future[Any]:
        return super().submit(lambda: self._pool.submit(task, *arguments, **named).result())


@functools.cache
def wake_workers() -> tuple[Executor, list[Future[int]]]:
    """Processes, so that a map fills the cores and holds no lock that the sliders need. They take seconds to
    start, which is best spent while the visitor chooses the axes."""
    pool = _Gate(process_pool(WORKERS, polite=True))
    return pool, [pool.submit(os.getpid) for _ in range(WORKERS)]


def stop_workers() -> None:
    for worker in multiprocessing.active_children():
        worker.terminate()


def coarse_to_fine(columns: int, rows: int) -> list[tuple[int, int]]:
    def coarseness(cell: tuple[int, int]) -> int:
        return next(size for size in (8, 4, 2, 1) if all(index % size == 0 for index in cell))

    return sorted(np.ndindex(rows, columns), key=coarseness, reverse=True)


def tuning_maps(lab: Lab, settings: Settings, request: TuneRequest) -> Iterator[dict[str, Any]]:
    """Ever finer maps, and then maps of ever more trials, each with the values of its cells and the share done."""
    if request.score not in lab.scores or request.across == request.up:
        raise ValueError("Choose a score, and two different sliders.")
    xs = spaced(
        settings, request.across, CELLS if request.up else 2 * CELLS, request.ends.get(request.across)
    )
    ys = spaced(settings, request.up, CELLS, request.ends.get(request.up)) if request.up else [None]
    places = coarse_to_fine(len(xs), len(ys))
    cells: list[Cell] = [
        {request.across: xs[i], **({request.up: ys[j]} if request.up else {})} for j, i in places
    ]
    trials = 1 if settings.recording else min(max(request.trials, 1), MOST_TRIALS)
    values, known = np.full((len(ys), len(xs)), np.nan), np.zeros((len(ys), len(xs)), dtype=bool)
    score, drawn = lab.scores[request.score], -np.inf
    settings = settings.replace(memo=settings.memo.copy())  # the page keeps its own run
    found: list[list[float]] = [[] for _ in cells]
    runs, shown = 0, 1
    for begun, reached in itertools.pairwise([0, *(count for count in ROUNDS if count < trials), trials]):
        for index, results in _scored(lab, settings, cells, range(begun, reached)):
            found[index] += [result.get(request.score, np.nan) for result in results]
            runs += len(results)
            is_whole = runs == reached * len(cells)
            # After the first round, cells change together, so that all are of the same trials.
            for each in range(len(cells)) if is_whole else [index] * (not begun):
                values[places[each]], known[places[each]], shown = score.median(found[each]), True, reached
            if is_whole or time.perf_counter() - drawn > REDRAW_SECONDS:
                plot = map_plot(lab, settings, request, xs, ys, _filled(values, known))
                plot.title += f" ({shown} of {trials} trials so far)" * (shown < trials)
                yield {
                    "plot": plot, "xs": xs, "ys": ys, "progress": runs / (trials * len(cells)), "trials": shown,
                    "values": values.tolist(), "known": known.tolist(), "best": _best(values, score),
                }  # fmt: skip
                drawn = time.perf_counter()


def _scored(
    lab: Lab, settings: Settings, cells: list[Cell], trials: range
) -> Iterator[tuple[int, list[Scores]]]:
    """This process works until the workers are up, and throughout on a recording, which they would have to copy."""
    left, has_failed = dict(enumerate(cells)), False
    while left:
        if settings.recording or not any(each.done() for each in wake_workers()[1]) or has_failed:
            cell, has_failed = left.pop(index := next(iter(left))), False
            yield index, scores_of(lab, settings, cell, trials)
            continue
        pool, numbers = wake_workers()[0], list(left)
        try:
            for finished in sweep(pool, lab, settings, list(left.values()), trials, WORKERS + 1):
                for place, results in finished.items():
                    del left[numbers[place]]
                    yield numbers[place], results
        except BrokenExecutor:  # a worker was killed
            stand_by()  # perhaps because the server is stopping
            has_failed = True  # so the map moves on even if they always die
            if wake_workers()[0] is pool:
                wake_workers.cache_clear()


def _best(values: Floats, score: Score) -> tuple[int, int] | None:
    """Its column and row."""
    if np.isnan(values).all():
        return None
    row, column = divmod(int(np.nanargmin(-values if score.higher_is_better else values)), values.shape[1])
    return column, row


def _filled(values: Floats, known: np.ndarray) -> Floats:
    """Each cell not yet measured takes the value of the nearest that is."""
    if known.all():
        return values.copy()
    places, measured = np.argwhere(np.ones_like(known)), np.argwhere(known)
    nearest = np.abs(places[:, None] - measured).sum(axis=-1).argmin(axis=1)
    return values[known][nearest].reshape(values.shape)


def _axis(settings: Settings, name: str, values: Sequence[Any]) -> Axis:
    """Cells are evenly spaced on the slider's own scale, so the axis counts cells and names their values."""
    parameter = settings.control(name)
    unit = parameter.metadata.get("unit")
    named = np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int))
    digits = 4 if parameter.metadata.get("scale") == "memory" else 3
    ticks = [(int(index), f"{float(f'{values[index]:.{digits}g}'):g}".replace("-", "−")) for index in named]
    return Axis(parameter.label + (f" ({unit})" if unit else ""), -0.5, len(values) - 0.5, ticks=ticks)


def map_plot(
    lab: Lab, settings: Settings, request: TuneRequest, xs: list[Any], ys: list[Any], values: Floats
) -> Plot:
    score, across = lab.scores[request.score], _axis(settings, request.across, xs)
    if request.up is None:
        index = np.arange(len(xs))
        line: list[Mark] = [
            Line(index, values[0], colour="accent"),
            Dots(index, values[0], colour="accent", size=2.5),
        ]
        return Plot(
            "Median of the trials",
            across,
            Axis.around(score.label, values, log=score.log),
            line,
            click="cell",
        )
    finite = values[np.isfinite(values)]
    ends = np.quantile(finite, [0.02, 0.98], method="nearest") if len(finite) else np.ones(2)
    best, worst = ends[::-1] if score.higher_is_better else ends

    def warped(value: Any) -> Any:
        return np.log(np.maximum(value, 1e-12)) if score.log else value

    up = _axis(settings, request.up, ys)
    key = (f"{best:,.4g}".replace("-", "−"), f"{worst:,.4g}".replace("-", "−"))
    extent = (across.low, across.high, up.low, up.high)
    image = Image(warped(values), extent, (warped(best), warped(worst)), ramp="heat", smooth=False, key=key)
    return Plot(
        score.label,
        across,
        up,
        [image],
        help="The median of the trials. Hatched where most of them fail.",
        click="cell",
    )
