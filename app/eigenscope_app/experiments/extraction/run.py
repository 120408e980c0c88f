"""One source from a known mixture: a single run in detail, and races over many trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenscope import Status
from eigenscope.arrays import Floats, Integers, Mask
from eigenscope.extraction import ExtractionRule
from eigenscope.history import Path
from eigenscope_app.experiments.extraction.scenes import (
    head_start,
    make_model,
    mixture_of,
    rule_arguments,
    threshold_of,
)
from eigenscope_app.experiments.extraction.settings import ExtractionSettings
from eigenscope_app.experiments.extraction.truth import Truth, least_cost
from eigenscope_app.experiments.trials import CURVE_POINTS, in_batches, recorded_steps

DENSE_STEPS = 150  # most of the path of w is travelled this early
RACE_POINTS, SWEEP_POINTS = 125, 25
SWEPT_SNRS = (0.0, 10.0, 20.0, 30.0, 40.0)
# A moving mixing needs an eigendecomposition at each point: points x sensors² stays under this.
MOST_MOVING_WORK = 200_000


@dataclass(frozen=True)
class Course:
    """What every trial of one setting shares."""

    segments: list[
        tuple[slice, ExtractionSettings, dict[str, dict[str, Any]]]
    ]  # with each method's arguments
    steps: Integers
    every: int

    @classmethod
    def of(cls, settings: ExtractionSettings, total: int, points: int, dense: bool = False) -> "Course":
        if settings.motion != "still" and not settings.recording:
            points = min(points, MOST_MOVING_WORK // settings.sensors**2)
        every = total // points | 1
        steps = recorded_steps(total, every)
        if dense:
            steps, every = np.union1d(steps, np.arange(min(DENSE_STEPS, points // 4, total))), 1
        segments = [
            (span, now, {method: rule_arguments(now, method) for method in settings.chosen})
            for span, now in settings.segments(total, (settings.recording and settings.recording.rate) or 1)
        ]
        return cls(segments, steps, every)

    def inside(self, span: slice) -> slice:
        """The steps whose last sample lies in `span`."""
        first, last = np.searchsorted(self.steps, [span.start, span.stop], side="right")
        return slice(first if span.start else 0, last)


def weights_at(path: Path, steps: Integers) -> Floats:
    """(len(steps), channels): the first filter. NaN once the rule has diverged."""
    weights = path.weights[np.searchsorted(path.steps, steps).clip(max=len(path.steps) - 1), 0]
    weights[steps > path.steps[-1]] = np.nan
    return weights


def _learn(course: Course, trial: int) -> tuple[list[ExtractionRule], list[tuple[slice, Truth, Floats]]]:
    """Feed every method the same samples. Each segment gives its steps, its truth and the wanted source."""
    models: dict[str, ExtractionRule] = {}
    truths = []
    for span, now, arguments in course.segments:
        mixture = mixture_of(now, trial)
        if not models:
            given = head_start(now, mixture, trial)
        for method, values in arguments.items():
            if method in models:
                models[method].set_params(**values)
            else:
                models[method] = make_model(method, values, given, course.every)
            models[method].partial_fit(mixture.samples[span])
        inside = course.inside(span)
        truth = Truth.of_mixture(
            mixture, now.tau, course.steps[inside] if inside.stop > inside.start else None
        )
        truths.append((inside, truth, mixture.sources[span, truth.intended].copy()))
    return list(models.values()), truths


@dataclass(frozen=True)
class Run:
    steps: Integers  # (m,), as are the scores
    isr: Floats
    cost: Floats
    least_cost: Floats
    autocorrelation: Floats
    plane: Floats  # (m, 2): w along the two leading generalised eigenvectors
    output: Floats  # (samples,): the running output, with the source's sign
    source: Floats  # (samples,): the wanted source
    truth: Truth  # at the end
    strongest: int  # the source that did come out
    status: Status
    model: ExtractionRule
    last: ExtractionSettings  # in force at the end


def run_extraction(settings: ExtractionSettings) -> Run:
    course = Course.of(settings, settings.samples, CURVE_POINTS, dense=True)
    (model,), truths = _learn(course, 0)
    path, steps = model.path_, course.steps
    weights, curves = weights_at(path, steps), np.empty((6, len(steps)))
    output = np.full(settings.samples, np.nan)
    output[: len(path.output)] = path.output[:, 0]
    for (inside, truth, _), (span, _, _) in zip(truths, course.segments, strict=True):
        W = weights[inside]
        if not len(W):
            continue
        gains, plane = truth.gains(W), plane_path(truth, W, weights[0], model.minimises_cost)
        curves[:, inside] = np.broadcast_arrays(
            truth.isr_and_sinr(W, truth.intended)[0], truth.cost(W, not model.minimises_cost),
            least_cost(truth.eigenvalues[:, 0]), truth.autocorrelation(W), *plane.T,
        )  # fmt: skip
        # The sign is arbitrary, and so is the size for a rule that leaves the length of w free.
        size = 1 if model.minimises_cost else np.linalg.norm(truth.coordinates(W), axis=-1).clip(1e-100)
        factor = np.sign(gains[:, truth.intended]) / size
        output[span] *= factor[
            np.searchsorted(steps[inside], np.arange(span.start, span.stop)).clip(max=len(W) - 1)
        ]
    isr, cost, least, autocorrelation, *plane_columns = curves
    source = np.concatenate([part for _, _, part in truths])
    return Run(
        steps, isr, cost, least, autocorrelation, np.column_stack(plane_columns), output, source, truth,
        int(np.abs(gains[-1]).argmax()), model.status_, model, course.segments[-1][1],
    )  # fmt: skip


def plane_path(truth: Truth, W: Floats, first: Floats, own_length: bool) -> Floats:
    coordinates = truth.coordinates(W)
    if not own_length:
        coordinates /= np.linalg.norm(coordinates, axis=-1, keepdims=True).clip(1e-100)
    if len(truth.duals) > 1:
        return np.abs(coordinates[:, :2])
    # Signs are arbitrary: choose those that keep the picture still while a slider moves.
    return coordinates[:, :2] * np.where(first @ truth.duals[0, :, :2] < 0, -1, 1)


@dataclass(frozen=True)
class Trials:
    """Scores in dB, of shape (trials, methods, steps). They are NaN once a rule has diverged."""

    steps: Integers
    isr: Floats
    sinr: Floats
    fit_error: Floats
    threshold: Floats  # (steps,)
    seconds: Floats  # (trials, methods)

    @property
    def succeeded(self) -> Mask:
        return self.isr < self.threshold

    @property
    def diverged(self) -> Mask:
        """(trials, methods)"""
        return np.isnan(self.isr[..., -1])

    @classmethod
    def gathered(cls, course: Course, results: list[tuple[Floats, Floats]]) -> "Trials":
        threshold = np.empty(len(course.steps))
        for span, now, _ in course.segments:
            threshold[course.inside(span)] = threshold_of(now)
        curves, seconds = (np.array(part) for part in zip(*results, strict=True))
        return cls(course.steps, curves[:, 0], curves[:, 1], curves[:, 2], threshold, seconds)


def run_trial(course: Course, trial: int) -> tuple[Floats, Floats]:
    models, truths = _learn(course, trial)
    weights = np.array([weights_at(model.path_, course.steps) for model in models])
    curves = np.empty((3, *weights.shape[:2]), dtype=np.float32)
    for inside, truth, _ in truths:
        W, source = weights[:, inside], None if course.segments[0][1].any_source else truth.intended
        curves[:, :, inside] = *truth.isr_and_sinr(W, source), truth.fit_error(W)
    return curves, np.array([model.elapsed_ for model in models])  # type: ignore[return-value]


def race(settings: ExtractionSettings) -> Iterator[tuple[Trials, float]]:
    """The trials so far, and their share of all."""
    course = Course.of(settings, settings.samples, RACE_POINTS)
    count = 1 if settings.scene == "abio" else settings.trials
    for results in in_batches(count, lambda trial: run_trial(course, trial)):
        yield Trials.gathered(course, results), len(results) / count


def sweep_noise(settings: ExtractionSettings) -> Iterator[tuple[list[Trials], float]]:
    """As `race`, at each of SWEPT_SNRS. A trial keeps its draws from one SNR to the next."""
    courses = [Course.of(settings.replace(snr=snr), settings.samples, SWEEP_POINTS) for snr in SWEPT_SNRS]
    levels = len(courses)
    jobs = settings.sweep_trials * levels
    for results in in_batches(
        jobs, lambda job: run_trial(courses[job % levels], job // levels), first=levels
    ):
        yield (
            [Trials.gathered(course, results[i::levels]) for i, course in enumerate(courses)],
            len(results) / jobs,
        )
