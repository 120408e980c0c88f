"""One method's way from its start to its answer, on a whole recording."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eigenscope.arrays import Array, Floats
from eigenscope.ica import METHODS, Path, amari_index, match_sources, off_diagonal_share
from eigenscope.ica.base import BatchSeparator, Separator
from eigenscope.scores import kurtosis
from eigenscope_app.experiments.ica.problem import Problem, problem_of
from eigenscope_app.experiments.ica.settings import IcaSettings

MOST_FRAMES, STEPS_BETWEEN = 25, 4


@dataclass(frozen=True, eq=False)
class Separation:
    name: str
    problem: Problem
    model: BatchSeparator
    path: Path
    arrangement: Array  # (k, k): the order and phases in which the outputs are shown

    @property
    def steps(self) -> int:
        return len(self.path.rotations) - 1

    @cached_property
    def rotations(self) -> Array:
        """(steps + 1, k, k)"""
        return self.arrangement @ self.path.rotations

    @cached_property
    def errors(self) -> Floats:
        return errors_along(self.path.unmixing, self.problem)

    @cached_property
    def off_diagonal(self) -> Floats:
        """(steps + 1,): the share that a diagonaliser makes small. The covariance is left out."""
        assert self.path.stack is not None
        return np.array([off_diagonal_share(W @ self.path.stack[1:] @ W.conj().T) for W in self.rotations])

    @cached_property
    def film(self) -> tuple[Floats, Array]:
        """Times and rotations to animate. Frames between the steps make a cloud turn rather than shrink."""
        between = min(STEPS_BETWEEN, (MOST_FRAMES - 1) // self.steps)
        if between:
            times = np.arange(self.steps * between + 1) / between
        else:  # most happens early
            times = np.unique(np.r_[0, np.geomspace(1, self.steps, MOST_FRAMES - 1).round()])
        before = np.minimum(times.astype(int), self.steps - 1)
        share = (times - before)[:, None, None]
        rows = (1 - share) * self.rotations[before] + share * self.rotations[before + 1]
        return times, rows / np.linalg.norm(rows, axis=-1, keepdims=True)

    def whitened(self, picks: Any = slice(None)) -> Array:
        return self.model.whitening_.transform(self.problem.samples[picks])

    def outputs(self, picks: Any = slice(None)) -> Array:
        return self.whitened(picks) @ self.rotations[-1].T

    @property
    def patterns(self) -> Array:
        """(channels, k): each shown output's share in the channels."""
        return self.model.mixing_ @ self.arrangement.conj().T

    def without(self, removed: list[int]) -> Array:
        """The channels less the removed outputs. Directions that the method left out stay in."""
        return self.problem.samples - self.outputs()[:, removed] @ self.patterns[:, removed].T


def separation_of(settings: IcaSettings, trial: int = 0) -> Separation:
    name = settings.chosen[0]
    key = (settings.run_key(name), trial)
    return settings.memo("ica fit", key, lambda: separate(settings, name, problem_of(settings, trial)))


def separate(settings: IcaSettings, name: str, problem: Problem, start: Array | None = None) -> Separation:
    """With a `start`, outputs keep the places that it gives them. Otherwise each lies beside its source."""
    model = METHODS[name](**settings.method_arguments(name), **({} if start is None else {"start": start}))
    assert isinstance(model, BatchSeparator)
    path = model.fit_quietly(problem.training).path_
    assert path is not None
    size = require_two(len(model.components_))
    if start is not None:
        arrangement = start @ path.rotations[0].conj().T
    elif problem.scene:
        arrangement = match_sources(model.components_, problem.scene.mixing_at(-1))
    else:
        arrangement = np.eye(size)
    return Separation(name, problem, model, path, arrangement)


def require_two(directions: int) -> int:
    if directions < 2:
        raise ValueError("These channels hold one signal only. Choose channels that differ and are not flat.")
    return directions


def errors_along(unmixing: Array, problem: Problem) -> Floats:
    """Each frame's Amari index against the mixture as it ends or, with no truth, against the last frame."""
    if problem.scene:
        return amari_index(unmixing, problem.scene.mixing_at(-1))
    return amari_index(unmixing, patterns_of(unmixing[-1], problem))


def patterns_of(unmixing: Array, problem: Problem) -> Array:
    """(channels, k): an inverse of `unmixing` that does not depend on the channels' units."""
    scale = problem.samples[problem.spread(2000)].std(axis=0)
    return scale[:, None] * np.linalg.pinv(unmixing * scale)


def mean_kurtosis(unmixing: Array, problem: Problem) -> float:
    """The outputs' mean distance from Gaussian."""
    return float(np.abs(kurtosis(unmixing @ problem.samples[problem.spread(20_000)].T)).mean())


def recording_notices(model: Separator, problem: Problem) -> list[str]:
    """The model's notices, with the channels by name."""
    span = model.span_
    return [*span.notices(problem.channels), *model.notices_[len(span.notices()) :]]
