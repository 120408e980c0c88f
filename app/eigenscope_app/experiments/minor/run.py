"""One trial of one rule, scored against the true eigenvectors."""

import functools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from eigenscope import State, Status, WeightedMoller, scores
from eigenscope.arrays import Floats, Integers
from eigenscope.minor import MinorRule, taken_eigenvalues
from eigenscope_app.experiments.minor.scenes import MinorScene, scene_of
from eigenscope_app.experiments.minor.settings import RACERS, MinorSettings
from eigenscope_app.experiments.trials import in_batches, recorded_steps, stays_from, stride, trial_seed

CONVERGED_COSINE = 0.99

Segment = tuple[slice, MinorSettings, MinorScene]


@dataclass(frozen=True)
class MinorRun:
    """Scores have a row for each recorded step, NaN after divergence, and a column for each eigenvector."""

    steps: Integers
    cosines: Floats
    norms: Floats
    eigenvalues: Floats
    resting_norms: Floats
    true_eigenvalues: Floats
    overlap: Floats  # (m,): with the principal subspace
    columns: Integers  # the column of W that each eigenvector is scored on, at the end
    subspace_only: bool  # the cosines are with the minor subspace, as no more is identified
    status: Status
    seconds: float  # of processor time, in the rule

    @property
    def diverged(self) -> bool:
        return self.status.state == State.DIVERGED

    @property
    def converged_at(self) -> int | None:
        """The step from which every cosine stays over 0.99."""
        return stays_from(self.steps, (self.cosines > CONVERGED_COSINE).all(axis=1))


def segments_of(settings: MinorSettings) -> list[Segment]:
    return [(span, now, scene_of(now)) for span, now in settings.segments(scene_of(settings).steps)]


def until(segments: list[Segment], stop: int) -> list[Segment]:
    """The first `stop` steps."""
    begun = [segment for segment in segments if segment[0].start < stop] or segments[:1]
    return [(slice(span.start, min(span.stop, stop)), now, scene) for span, now, scene in begun]


def _clicked_start(settings: MinorSettings) -> Floats:
    """Unit rows at right angles, in the coordinates of the eigenvectors."""
    x, y = settings.start_x, settings.start_y
    first = np.array([x or 1e-3, y, np.sqrt(max(0, 1 - x * x - y * y))][: int(settings.space)])
    if len(first) == 3:
        second = np.cross(first, [0.8, 0.25, -0.55])
        return np.array([first / np.linalg.norm(first), second / np.linalg.norm(second)])
    return first[None] / np.linalg.norm(first)


def learn(segments: list[Segment], method: str, seed: int, **fixed: Any) -> tuple[MinorRule, float]:
    """Run one rule through the live changes. Returns it, and the time that it took."""
    kind, seconds = _compiled(method), 0.0
    model = kind()
    for span, now, scene in segments:
        model.set_params(**now.rule_arguments(kind) | {"seed": seed, **fixed})
        if now.view == "geometry" and span.start == 0:
            model.initial = _clicked_start(now) @ scene.eigenpairs[1] * model.resting_norms[:, None]
        samples = None if now.covariance == "exact" else scene.samples(seed)[span]
        began = time.thread_time()
        if samples is None:
            model.partial_fit_covariance(scene.covariance, span.stop - span.start)
        else:
            model.partial_fit(samples)
        seconds += time.thread_time() - began
    return model, seconds


@functools.cache
def _compiled(method: str) -> type[MinorRule]:
    """So that compiling never counts as a rule's time."""
    RACERS[method](record_every=1).partial_fit(np.eye(3))
    return RACERS[method]


def run_minor(
    segments: list[Segment], method: str, trial: int = 0, every: int | None = None, **fixed: Any
) -> MinorRun:
    total = segments[-1][0].stop
    every = every or stride(total)
    model, seconds = learn(
        segments, method, trial_seed(segments[0][1].seed, trial), record_every=every, **fixed
    )
    path, steps, status = model.path_, recorded_steps(total, every), model.status_
    weights = np.full((len(steps), *path.weights.shape[1:]), np.nan)
    # A run that diverged ends between two recorded steps.
    reached = np.searchsorted(steps, path.steps[-1], side="right")
    weights[:reached] = path.weights[:reached]
    cosines, norms, eigenvalues, resting, true = np.empty((5, *weights.shape[:2]))
    overlap = np.empty(len(steps))
    for span, now, scene in segments:
        inside = slice(*np.searchsorted(steps, [span.start, span.stop + 1]))
        values, vectors = scene.eigenpairs
        minor, principal = vectors[: model.size], vectors[model.size :]
        W = scene.at_rest(weights[inside], steps[inside])
        if len(segments) > 1:
            model.set_params(**now.rule_arguments(type(model)))
        columns = _pairing(model, W, minor, now)
        W, subspace_only = W[:, columns], model.finds_only_subspace
        cosines[inside] = (
            scores.subspace_cosine(W, minor) if subspace_only else scores.direction_cosine(W, minor)
        )
        norms[inside], eigenvalues[inside] = scores.norm(W), scores.rayleigh_quotient(W, scene.covariance)
        resting[inside], true[inside] = model.resting_norms[columns], values[: model.size]
        overlap[inside] = scores.principal_overlap(W, principal)
    return MinorRun(
        steps, cosines, norms, eigenvalues, resting, true, overlap, columns, subspace_only, status, seconds
    )


def _pairing(model: MinorRule, W: Floats, minor: Floats, settings: MinorSettings) -> Integers:
    """For each eigenvector, its column. In a race every method gets the pairing that suits it best."""
    if isinstance(model, WeightedMoller) and settings.view != "race":
        return (
            np.arange(model.size) if settings.printed_order else np.argsort(taken_eigenvalues(model.weights))
        )
    last = np.nan_to_num(W[-1:].sum(axis=0))
    return linear_sum_assignment(scores.direction_cosine(minor[:, None], last), maximize=True)[1]


def run_trials(settings: MinorSettings) -> Iterator[dict[str, list[MinorRun]]]:
    """The trials so far of each chosen method. In one trial, all get the same samples and start."""
    segments, methods = segments_of(settings), settings.chosen
    jobs = [(method, trial) for trial in range(settings.trials) for method in methods]
    for runs in in_batches(len(jobs), lambda job: run_minor(segments, *jobs[job]), first=len(methods)):
        yield {method: runs[index :: len(methods)] for index, method in enumerate(methods)}
