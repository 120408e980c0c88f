"""The problems of the extraction lab, and the references that weights are scored against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eigenscope import scores
from eigenscope.arrays import Floats, Integers
from eigenscope.extraction import BatchCCA
from eigenscope.extraction.reference import Reference
from eigenscope_app.core.drawing import numbered
from eigenscope_app.core.job import Work, within
from eigenscope_app.core.memo import Memo
from eigenscope_app.core.problem import Problem, spliced, trial_slot
from eigenscope_app.core.runner import Leg, Plan, learn, steps_inside
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_data import public
from eigenscope_data.scenes import abio
from eigenscope_data.scenes.autoregressive import ar_mixture, random_coefficients, third_order_mixture
from eigenscope_data.scenes.mixture import Mixture

SCENE_CONTROLS = ("scene", "ar1", "ar2", "ar3", "snr", "sources", "sensors", "motion", "samples", "seed")
MOST_WORK = 50_000_000  # samples x sensors², which keeps one run under a tenth of a second or so
LONGEST_EXCERPT = 200_000
MOST_EARLY_VALUES = 400_000  # of a recording whose batch solution an early picture waits for
NOISELESS_MARK = -20.0  # dB; the paper's mark of success falls without limit as the noise does


class Truth(NamedTuple):
    mixtures: Sequence[tuple[int, Mixture]]  # each with the sample at which a live change brought it in
    sources: Floats  # (samples, sources), as they were mixed

    def at(self, sample: int) -> Mixture:
        return next(mixture for since, mixture in reversed(self.mixtures) if since <= sample)


class Stretch(NamedTuple):
    """What holds between two live changes."""

    span: slice
    inside: slice  # of the recorded steps
    reference: Reference
    wanted: int = 0  # the source with the highest autocorrelation
    mark: float = np.nan  # the ISR below which an extraction is a success


def problem_of(settings: Settings, trial: int = 0) -> Problem[Truth | None]:
    if settings.recording:
        return settings.memo(Problem.of_recording, settings.recording)
    scenes = [
        (span, {name: getattr(now, name) for name in SCENE_CONTROLS})
        for span, now in settings.schedule(settings.samples, only=SCENE_CONTROLS)
    ]
    return settings.memo(_scene, scenes, trial, slot=trial_slot(trial, settings.samples * settings.sensors))


def _scene(scenes: list[tuple[slice, dict[str, Any]]], trial: int) -> Problem[Truth | None]:
    mixtures, samples, sources = [], [], []
    for span, values in scenes:
        mixture = _mixture(**{**values, "seed": trial_seed(values["seed"], trial)})
        samples.append(mixture.samples[span].copy())
        sources.append(mixture.sources[span].copy())
        if span.start and span.stop < len(mixture.samples):  # hundreds of them would fill the memory
            unsampled = np.empty((len(mixture.samples), 0))
            mixture = replace(mixture, samples=unsampled, sources=unsampled)
        mixtures.append((span.start, mixture))
    notices = []
    if values["scene"] == "abio" and public.locate(abio.KEY) is None:
        notices.append(f"These are synthetic stand-ins, not ABio7. {public.how_to_place(abio.KEY)}")
    channels = numbered("x", len(mixture.mixing))
    return Problem(spliced(samples), channels, Truth(mixtures, spliced(sources)), notices=notices)


def _mixture(
    scene: str, ar1: float, ar2: float, ar3: float, sources: int, seed: int, **options: Any
) -> Mixture:
    if scene == "abio":
        return abio.abio_mixture(public.locate(abio.KEY), seed=seed, motion=options["motion"])
    if scene == "third":
        return third_order_mixture(sources, seed=seed, **options)
    if scene == "random":
        return ar_mixture(random_coefficients(sources, seed), seed=seed, **options)
    further = [value / 2 for value in random_coefficients(sources - 3, seed)] if sources > 3 else []
    return ar_mixture([ar1, ar2, ar3, *further][:sources], seed=seed, **options)


def excerpt(problem: Problem[Any]) -> Problem[Any]:
    """The start of a long recording, for views that go over it again and again."""
    channels = len(problem.channels)
    length = min(LONGEST_EXCERPT, max(MOST_WORK // channels**2, 8 * channels))
    if len(problem) <= length:
        return problem
    return replace(
        problem, samples=problem.samples[: int(np.isfinite(problem.samples[:, 0]).argmax()) + length]
    )


def batch_solution(
    memo: Memo, problem: Problem[Any], tau: int, slot: int = 0, stop: int | None = None
) -> Work[BatchCCA]:
    """For an early picture, with a `stop`, a long recording is read only so far unless its solution is known."""
    plan = Plan(BatchCCA, problem, [Leg(slice(0, len(problem)), {"tau": tau})])
    job = memo.job(learn, plan, slot=("batch", slot))
    if stop and not job.is_finished and problem.samples.size > MOST_EARLY_VALUES:
        job = memo.job(learn, plan.until(stop), slot=("early batch", slot))
    model = (yield from job).model
    if model.span_.rank < 2:
        raise ValueError(
            "Fewer than two channels vary independently, so there is nothing to separate. Add channels."
        )
    return model


def stretches_of(memo: Memo, plan: Plan, steps: Integers, stop: int | None = None) -> Work[list[Stretch]]:
    """With no truth, the batch solution on the whole recording is the reference."""
    problem, lags = plan.problem, [(span, arguments["tau"]) for span, arguments in plan.legs]
    if problem.truth:
        return memo(_known_stretches, problem, lags, steps)
    stretches = []
    for index, (span, tau) in enumerate(lags):
        batch = yield from within(batch_solution(memo, problem, tau, index, stop), index, len(lags))
        reference = Reference.of_pencil(batch.covariance_, batch.lagged_covariance_)
        stretches.append(Stretch(span, steps_inside(steps, span), reference))
    return stretches


def _known_stretches(
    problem: Problem[Truth], lags: list[tuple[slice, int]], steps: Integers
) -> list[Stretch]:
    stretches = []
    for span, tau in lags:
        mixture, inside = problem.truth.at(span.start), steps_inside(steps, span)
        at = steps[inside] if mixture.motion != "still" and len(steps[inside]) else np.zeros(1)
        noise = mixture.noise_variance
        reference = Reference.of_model(
            mixture.covariance(0, at), mixture.covariance(tau, at), mixture.mixing_at(at), noise
        )
        mark = scores.success_threshold(-10 * np.log10(noise)) if noise else NOISELESS_MARK
        stretches.append(Stretch(span, inside, reference, int(mixture.autocorrelation(tau).argmax()), mark))
    return stretches
