"""Scores over a grid of settings. Tune and the command line share it, on any executor."""

import itertools
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from typing import Any

import numpy as np
import param

from eigenscope import EigenscopeWarning
from eigenscope_app.core.lab import Lab
from eigenscope_app.core.memo import Memo
from eigenscope_app.core.settings import Settings
from eigenscope_app.core.turns import stand_by
from eigenscope_app.core.view import View
from eigenscope_app.core.worker import begin_working

SMALLEST_FORGETTING = 1e-4
TASK_SECONDS = 0.2  # a task that has begun cannot be cancelled
MOST_WINDOWS_WORKERS = 61

Cell = dict[str, Any]
Scores = dict[str, float]

_WORKER_MEMO = Memo()  # the cells of a grid share their scenes


def spaced(settings: Settings, name: str, count: int, limits: tuple[float, float] | None = None) -> list[Any]:
    """Up to `count` values of a slider, evenly spread along its track."""
    parameter = settings.controls.get(settings.spelt(name))
    if not isinstance(parameter, param.Number):
        raise ValueError(f"{name} is no slider, so it has no range. List its values instead.")
    low, high = (settings.admit(name, end) for end in limits or parameter.get_soft_bounds())
    scale = (parameter.metadata or {}).get("scale")
    if scale == "memory" and max(low, high) <= 1:
        values = 1 - np.geomspace(
            max(1 - low, SMALLEST_FORGETTING), max(1 - high, SMALLEST_FORGETTING), count
        )
        values = np.where(values >= 1 - SMALLEST_FORGETTING, max(low, high), values)
    else:
        values = (np.geomspace if scale == "log" and min(low, high) > 0 else np.linspace)(low, high, count)
    digits = 6 if scale == "memory" or count > 100 else 4
    return list(dict.fromkeys(settings.admit(name, float(f"{value:.{digits}g}")) for value in values))


def grid(axes: Mapping[str, Sequence[Any]]) -> list[Cell]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def scores_of(lab: Lab, settings: Settings, cell: Cell, trials: Sequence[int]) -> list[Scores]:
    """Empty where the settings are refused."""
    try:
        view = lab.view(settings.throughout(**cell))
    except ValueError:
        return [{} for _ in trials]
    # A value that gave way to another, as r does to n, was not measured.
    is_as_asked = all(getattr(view.settings, name) == value for name, value in cell.items())
    return [_trial_scores(view, trial) if is_as_asked else {} for trial in trials]


def _trial_scores(view: View, trial: int) -> Scores:
    try:
        return view.scores(trial)
    except ValueError:
        return {}


def sweep(
    executor: Executor, lab: Lab, settings: Settings, cells: Sequence[Cell], trials: range, width: int
) -> Iterator[dict[int, list[Scores]]]:
    """Each cell's trials, by its number, as the cells are finished. Only `width` short tasks are out at once,
    so closing the generator cancels the rest, and one sweep cannot fill the executor's queue."""
    runs, size = itertools.product(range(len(cells)), trials), 1
    running: dict[Future[Any], list[tuple[int, int]]] = {}
    begun: dict[int, dict[int, Scores]] = {}
    try:
        while True:
            while len(running) < width and (task := list(itertools.islice(runs, size))):
                by_cell = itertools.groupby(task, key=lambda run: run[0])
                parts = [(cells[index], [trial for _, trial in group]) for index, group in by_cell]
                running[executor.submit(_task, lab, settings, parts)] = task
            if not running:
                return
            stand_by()
            done = wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done
            stand_by()
            for future in done:
                results, seconds = future.result()
                size = min(4 * len(results), max(1, int(len(results) * TASK_SECONDS / max(seconds, 1e-3))))
                for (index, trial), scores in zip(running.pop(future), results, strict=True):
                    begun.setdefault(index, {})[trial] = scores
            finished = {index: begun.pop(index) for index in list(begun) if len(begun[index]) == len(trials)}
            yield {index: [found[trial] for trial in trials] for index, found in finished.items()}
    finally:
        for future in running:
            future.cancel()


def _task(lab: Lab, settings: Settings, parts: list[tuple[Cell, list[int]]]) -> tuple[list[Scores], float]:
    warnings.filterwarnings("ignore", category=EigenscopeWarning)  # divergence is a score
    settings, began = settings.replace(memo=_WORKER_MEMO), time.perf_counter()
    return [each for part in parts for each in scores_of(lab, settings, *part)], time.perf_counter() - began


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def process_pool(workers: int, polite: bool = False) -> Executor:
    """Spawned, not forked: a server has threads. Polite workers yield to the sliders."""
    workers = min(workers, MOST_WINDOWS_WORKERS) if sys.platform == "win32" else workers
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), begin_working, (polite,))
