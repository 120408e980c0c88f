"""Every source in turn, each stage scored against what came out of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenscope import Status
from eigenscope.arrays import Floats, Integers
from eigenscope.extraction import BatchCCA, extract_in_turn
from eigenscope_app.experiments.extraction.own import excerpt, peakedness
from eigenscope_app.experiments.extraction.run import RACE_POINTS, Course, weights_at
from eigenscope_app.experiments.extraction.scenes import head_start, make_model, mixture_of, rule_arguments
from eigenscope_app.experiments.extraction.settings import ExtractionSettings
from eigenscope_app.experiments.extraction.truth import Truth, least_cost
from eigenscope_app.experiments.trials import in_batches
from eigenscope_data.scenes.mixture import Mixture

MOST_COMPARED = 6  # methods side by side
MOST_OWN_STAGES = 8


@dataclass(frozen=True)
class Turn:
    method: str
    steps: Integers
    source: int  # the strongest in the final output; on a recording, the number of the stage
    component: Floats  # (channels,): the final weights
    isr: Floats  # NaN on a recording
    cost: Floats
    fit_error: Floats  # to the generalised eigenvector that it ends nearest
    eigenvalue: float  # of that vector
    autocorrelation: Floats
    output: Floats  # (samples,): the running output, near unit variance at the end
    kurtosis: float
    status: Status

    @property
    def least_cost(self) -> float:
        return float(least_cost(np.array(self.eigenvalue)))


@dataclass(frozen=True)
class Turns:
    samples: Floats
    mixture: Mixture | None
    turns: list[Turn]  # method by method, each in its own order
    progress: float


def run_in_turn(settings: ExtractionSettings, trial: int = 0) -> Iterator[Turns]:
    key = (settings.recording, repr(settings.values()), trial)
    known: list[Turns] = settings.memo("turns", key, list)  # each window of the traces asks again
    if known:
        yield known[0]
        return
    for turns in _run(settings, trial):
        if turns.progress == 1:
            known.append(turns)
        yield turns


def _run(settings: ExtractionSettings, trial: int) -> Iterator[Turns]:
    mixture = None if settings.recording else mixture_of(settings, trial)
    samples = excerpt(settings) if mixture is None else mixture.samples
    course = Course.of(settings, len(samples), 2 * RACE_POINTS)
    if mixture is None:
        reference = BatchCCA(tau=settings.tau).fit(samples)
        truth = Truth.of_pencil(reference.covariance_, reference.lagged_covariance_)
        count = min(reference.span_.rank, MOST_OWN_STAGES)
    else:
        truth, count = Truth.of_mixture(mixture, settings.tau, course.steps), settings.sources
    methods, given = settings.chosen[:MOST_COMPARED], head_start(settings, mixture, trial)

    def stages(method: str) -> Iterator[Turn]:
        model = make_model(method, rule_arguments(settings, method), given, course.every)
        for number, stage in enumerate(extract_in_turn(model, samples, count)):
            assert stage.path is not None
            W, final = weights_at(stage.path, course.steps), np.tile(stage.component, (len(truth.duals), 1))
            nearest = int(np.abs(truth.coordinates(final)[-1]).argmax())
            output = np.full(len(samples), np.nan)
            size = np.linalg.norm(stage.component) / np.linalg.norm(stage.path.weights[-1]).clip(1e-100)
            output[: len(stage.path.output)] = size * stage.path.output[:, 0]
            source, isr = number, np.full(len(W), np.nan)
            if mixture is not None:
                gains = truth.gains(final)[-1]
                source = int(np.abs(gains).argmax())
                isr, output = truth.isr_and_sinr(W, source)[0], output * np.sign(gains[source])
            with np.errstate(invalid="ignore"):
                peaks = peakedness(samples @ stage.component)
            yield Turn(
                method, course.steps, source, stage.component, isr, truth.cost(W, not model.minimises_cost),
                truth.fit_error(W, nearest), float(truth.eigenvalues[-1, nearest]), truth.autocorrelation(W),
                output, peaks, stage.status,
            )  # fmt: skip

    # Stage by stage, so that every method has something to show in the first picture.
    passes, jobs = [stages(method) for method in methods], count * len(methods)
    for turns in in_batches(jobs, lambda job: next(passes[job % len(passes)]), first=len(methods)):
        ordered = sorted(turns, key=lambda turn: methods.index(turn.method))
        yield Turns(samples, mixture, ordered, len(turns) / jobs)
