"""Several methods on the same samples, trial after trial."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.status import State
from eigenscope_app.experiments.ica.problem import Problem, problem_of
from eigenscope_app.experiments.ica.run import errors_along, mean_kurtosis, separate
from eigenscope_app.experiments.ica.settings import IcaSettings
from eigenscope_app.experiments.ica.tracking import track
from eigenscope_app.experiments.trials import in_batches


@dataclass(frozen=True, eq=False)
class Lap:
    """One method in one trial. For block-adaptive ICA an iteration is a block."""

    errors: Floats  # (iterations + 1,)
    seconds: Floats
    settled: bool
    kurtosis: float  # the outputs' mean distance from Gaussian; only where there is no truth


def race(settings: IcaSettings) -> Iterator[dict[str, list[Lap]]]:
    names, trials = settings.methods, 1 if settings.recording else settings.trials

    def lap(index: int) -> Lap:
        trial, place = divmod(index, len(names))
        problem = problem_of(settings, trial)
        if trial == 0:  # an untimed run first, so that loading and compiling never count as a method's time
            _lap(settings, names[place], problem)
        return _lap(settings, names[place], problem)

    for laps in in_batches(trials * len(names), lap, first=1 if settings.recording else len(names)):
        yield {name: laps[place :: len(names)] for place, name in enumerate(names[: len(laps)])}


def _lap(settings: IcaSettings, name: str, problem: Problem) -> Lap:
    if name == "block-ica":
        training = Problem(problem.training, problem.channels, None, problem.scene)
        tracks = [found.path for found in track(settings.replace(changes=()), training)]
        if not tracks:
            raise ValueError("Block-adaptive ICA found no whole block. Shorten T, or use more samples.")
        frames = np.r_[0, : len(tracks[-1].ends)]  # it has no answer before its first block
        unmixing, seconds, settled = tracks[-1].unmixing[frames], tracks[-1].seconds[frames], True
    else:
        run = separate(settings, name, problem)
        unmixing, seconds = run.path.unmixing, run.path.seconds
        settled = run.model.status_.state == State.CONVERGED
    peaked = np.nan if problem.scene else mean_kurtosis(unmixing[-1], problem)
    return Lap(errors_along(unmixing, problem), seconds, settled, peaked)
