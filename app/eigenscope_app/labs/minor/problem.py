"""The problems of the minor components lab: samples or an exact covariance, with the true eigenvectors."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenscope.arrays import Array, Floats, Mask
from eigenscope.checks import check_recording
from eigenscope.minor import BatchEigh
from eigenscope.terms import Term
from eigenscope_app.core.drawing import numbered
from eigenscope_app.core.problem import Problem, require_real, spliced, trial_slot
from eigenscope_app.core.settings import Settings, trial_seed
from eigenscope_data import Recording
from eigenscope_data.scenes import covariances

MOST_DIMENSIONS = 16
# By scene: from the share of the run to how far u₁ has turned towards uₙ.
ANGLES: dict[str, Callable[[Array], Array]] = {
    "rotating": lambda share: np.pi * share,
    "jumping": lambda share: np.pi / 3 * (share > 0.5),
}


@dataclass(frozen=True, eq=False)
class Covariance:
    R: Floats
    since: int = 0  # the step at which a live change brought it in

    @functools.cached_property
    def eigenpairs(self) -> tuple[Floats, Floats]:
        """Eigenvalues, smallest first, and eigenvectors as rows."""
        values, vectors = np.linalg.eigh(self.R)
        return values.clip(0), vectors.T


@dataclass(frozen=True, eq=False)
class Truth:
    covariances: Sequence[Covariance]
    angle: Callable[[Array], Floats] | None = None  # at each step
    # For a recording: which of its channels are used, and what they were divided by.
    used: Mask | None = None
    unit: float = 1.0

    def at(self, step: int) -> Covariance:
        return next(each for each in reversed(self.covariances) if each.since <= step)

    def turned(self, vectors: Floats, steps: Array, direction: int = 1) -> Floats:
        """Turned back, weights are as someone who turns with the scene sees them, so one truth scores them all."""
        if self.angle is None:
            return vectors
        return covariances.turned(vectors, self.at(0).eigenpairs[1][[0, -1]], direction * self.angle(steps))


class ExactCovariance(Problem[Truth]):
    """It has a length, but its samples have no channels."""

    def feed(self, model: Any, span: slice) -> None:
        model.partial_fit_covariance(self.truth.at(span.start).R, span.stop - span.start)

    def explain(self, model: Any, index: int) -> list[Term]:
        return model.explain_covariance(self.truth.at(index).R)


def exact(truth: Truth, steps: int, notices: Sequence[str] = ()) -> ExactCovariance:
    return ExactCovariance(np.empty((steps, 0)), numbered("x", len(truth.at(0).R)), truth, notices=notices)


def without_truth(samples: Floats) -> Problem[None]:
    return Problem(samples, numbered("x", samples.shape[1]), None)


def typed_eigenvalues(text: str) -> list[float]:
    try:
        values = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        values = []
    if not 2 <= len(values) <= MOST_DIMENSIONS or not all(1e-4 <= value <= 1e4 for value in values):
        raise ValueError(
            f"Give 2 to {MOST_DIMENSIONS} eigenvalues between 0.0001 and 10000, such as 0.5, 1, 4."
        )
    return values


def problem_of(settings: Settings, trial: int = 0) -> Problem[Truth]:
    is_exact, seed = settings.covariance == "exact", trial_seed(settings.seed, trial)
    if settings.recording:
        problem = settings.memo(_recorded, settings.recording)
        return exact(problem.truth, len(problem), problem.notices) if is_exact else problem
    slot = trial_slot(trial, settings.steps * settings.n)
    if settings.scene == "example-1":
        stretches = [(span, now.ar) for span, now in settings.schedule(settings.steps, only={"ar"})]
        return settings.memo(_series, stretches, settings.n, None if is_exact else seed, slot=slot)
    return settings.memo(
        _gaussian, settings.scene, settings.spectrum, settings.steps, None if is_exact else seed, slot=slot
    )


def _series(stretches: list[tuple[slice, float]], n: int, seed: int | None) -> Problem[Truth]:
    """With no seed, the covariance is exact."""
    steps = stretches[-1][0].stop
    truth = Truth([Covariance(covariances.ar_covariance(ar, n), span.start) for span, ar in stretches])
    if seed is None:
        return exact(truth, steps)
    pieces = [covariances.ar_windows(ar, n, span.stop, seed)[span].copy() for span, ar in stretches]
    return Problem(spliced(pieces), numbered("x", n), truth)


def _gaussian(scene: str, spectrum: str, steps: int, seed: int | None) -> Problem[Truth]:
    R = (
        covariances.EXAMPLE_2
        if scene == "example-2"
        else covariances.with_spectrum(typed_eigenvalues(spectrum))
    )
    truth = Truth([Covariance(R)])
    if scene in ANGLES:
        truth = replace(truth, angle=lambda step: ANGLES[scene](step / steps))
    if seed is None:
        return exact(truth, steps)
    samples = truth.turned(covariances.gaussian_samples(R, steps, seed), np.arange(steps))
    return Problem(samples, numbered("x", len(R)), truth)


def _recorded(recording: Recording) -> Problem[Truth]:
    """The covariance of the whole recording stands for the truth."""
    require_real(recording)
    check_recording(recording.samples)
    whole = BatchEigh(n_components=1, solve_every=2**62).partial_fit(recording.samples)
    used = ~whole.span_.flat
    R = whole.covariance_[np.ix_(used, used)]
    power = R.diagonal().mean()
    notices = [
        "The reference is the batch solution on the whole recording, which is scaled to a mean variance of 1.",
        *whole.notices(recording.channels),
    ]
    if len(whole.span_.null):
        notices.append("The first minor component is that redundancy, not a property of the signal.")
    truth = Truth([Covariance(R / power)], None, used, np.sqrt(power))
    channels = np.array(recording.channels)[used].tolist()
    return Problem(recording.samples[:, used] / truth.unit, channels, truth, None, recording.name, notices)
