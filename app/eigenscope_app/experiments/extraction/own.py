"""The visitor's own recording. With no truth, the batch solution on all of it is the reference."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from eigenscope import Status
from eigenscope.arrays import Floats, Integers
from eigenscope.checks import check_recording
from eigenscope.extraction import BatchCCA, ExtractionRule
from eigenscope.scores import kurtosis
from eigenscope_app.experiments.extraction.run import Course, plane_path, weights_at
from eigenscope_app.experiments.extraction.scenes import head_start, make_model
from eigenscope_app.experiments.extraction.settings import MOST_WORK, ExtractionSettings
from eigenscope_app.experiments.extraction.truth import Truth, least_cost
from eigenscope_app.experiments.trials import CURVE_POINTS

LONGEST_CHUNK = 2**15
KURTOSIS_SAMPLES = 50_000
LONGEST_EXCERPT = 200_000


@dataclass(frozen=True)
class OwnRun:
    steps: Integers  # (m,), as are the scores
    fit_error: Floats  # to the batch solution
    cost: Floats
    least_cost: Floats
    autocorrelation: Floats
    best: Floats  # the batch solution's autocorrelation
    plane: Floats
    output: Floats | None  # (samples,): the running output, kept when one method runs alone
    kurtosis: float  # of the final output
    status: Status
    seconds: float


@dataclass(frozen=True)
class Study:
    runs: dict[str, OwnRun]
    reference: BatchCCA  # for the lag in force at the end
    truth: Truth


def checked_samples(settings: ExtractionSettings) -> Floats:
    settings.recording.require_several_channels()
    check_recording(settings.recording.samples)
    return settings.recording.samples


def excerpt(settings: ExtractionSettings) -> Floats:
    """The start of the recording, for views that go over it again and again."""
    samples = settings.recording.samples
    first = int(np.isfinite(samples[:, 0]).argmax())
    length = min(LONGEST_EXCERPT, max(MOST_WORK // samples.shape[1] ** 2, 8 * samples.shape[1]))
    return samples if len(samples) <= length else samples[: first + length]


def study(settings: ExtractionSettings) -> Generator[float, None, Study]:
    """Yields the share done. The result is remembered, since each window of the traces asks for it again."""
    values = {name: value for name, value in settings.values().items() if name not in ("start_x", "start_y")}
    key = (settings.recording, repr(values), settings.changes)
    known: list[Study] = settings.memo("study", key, list)
    if not known:
        known.append((yield from _study(settings)))
    return known[0]


def studied(settings: ExtractionSettings) -> Study:
    """`study`, for a caller that shows no progress."""
    work = study(settings)
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def _study(settings: ExtractionSettings) -> Generator[float, None, Study]:
    samples = checked_samples(settings)
    course = Course.of(settings, len(samples), CURVE_POINTS)
    methods = [] if settings.view == "landscapes" else settings.chosen
    references = {now.tau: BatchCCA(tau=now.tau) for _, now, _ in course.segments}
    done, work = 0, len(samples) * (len(references) + len(methods))
    for reference in references.values():
        for count in _feed(reference, samples):
            yield (done := done + count) / work
    truths = {tau: _truth(reference) for tau, reference in references.items()}
    runs = {}
    for method in methods:
        model = new_model(settings, course, method)
        for count in learn(model, course, method, samples):
            yield (done := done + count) / work
        runs[method] = _scored(model, course, truths, samples, keep_output=len(methods) == 1)
    tau = course.segments[-1][1].tau
    return Study(runs, references[tau], truths[tau])


def new_model(settings: ExtractionSettings, course: Course, method: str) -> ExtractionRule:
    return make_model(method, course.segments[0][2][method], head_start(settings, None), course.every)


def learn(model: ExtractionRule, course: Course, method: str, samples: Floats) -> Iterator[int]:
    """Yields how many more samples it has read."""
    for span, _, arguments in course.segments:
        yield from _feed(model.set_params(**arguments[method]), samples[span])


def _feed(model: ExtractionRule, samples: Floats) -> Iterator[int]:
    length = max(1, min(LONGEST_CHUNK, MOST_WORK // samples.shape[1] ** 2))
    for start in range(0, len(samples), length):
        model.partial_fit(chunk := samples[start : start + length])
        yield len(chunk)


def _truth(reference: BatchCCA) -> Truth:
    if reference.span_.rank < 2:
        raise ValueError(
            "Fewer than two channels vary independently, so there is nothing to separate. Add channels."
        )
    return Truth.of_pencil(reference.covariance_, reference.lagged_covariance_)


def _scored(
    model: ExtractionRule, course: Course, truths: dict[int, Truth], samples: Floats, keep_output: bool
) -> OwnRun:
    path = model.path_
    weights, curves = weights_at(path, course.steps), np.empty((7, len(course.steps)))
    for span, now, _ in course.segments:
        truth, inside = truths[now.tau], course.inside(span)
        W, best = weights[inside], truth.eigenvalues[:, 0]
        curves[:, inside] = np.broadcast_arrays(
            truth.fit_error(W), truth.cost(W, not model.minimises_cost), least_cost(best),
            truth.autocorrelation(W), best, *plane_path(truth, W, weights[0], model.minimises_cost).T,
        )  # fmt: skip
    output = None
    if keep_output:
        output = np.full(len(samples), np.nan)
        output[: len(path.output)] = path.output[:, 0] * model.signs_[0]
    final = model.transform(samples[:: len(samples) // KURTOSIS_SAMPLES + 1])[:, 0]
    error, cost, least, autocorrelation, best = curves[:5]
    return OwnRun(
        course.steps, error, cost, least, autocorrelation, best, curves[5:].T, output, peakedness(final),
        model.status_, model.elapsed_,
    )  # fmt: skip


def peakedness(output: Floats) -> float:
    """Excess kurtosis, leaving out gaps."""
    usable = output[np.isfinite(output)]
    # The output of a rule that diverged would overflow its fourth power.
    return float(kurtosis(usable / np.abs(usable).max())) if usable.any() else 0.0
