"""The scene that the settings choose: a covariance, samples that have it, and how it moves."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenscope.arrays import Array, Floats, Mask
from eigenscope.checks import check_recording
from eigenscope.minor import BatchEigh
from eigenscope_app.experiments.minor.settings import MinorSettings
from eigenscope_data import Recording
from eigenscope_data.scenes import covariances

GEOMETRY_STEPS = 900


@dataclass(frozen=True)
class MinorScene:
    covariance: Floats  # at the start
    steps: int
    draw: Callable[[int], Floats]  # seed -> samples, before any turning
    angle: Callable[[Array], Floats] | None = None  # share of the run -> how far u₁ has turned towards uₙ
    notices: tuple[str, ...] = ()
    # For a recording: which of its channels are used, and what they were divided by.
    channels: Mask | None = None
    unit: float = 1.0

    @cached_property
    def eigenpairs(self) -> tuple[Floats, Floats]:
        """Eigenvalues, smallest first, and eigenvectors as rows."""
        values, vectors = np.linalg.eigh(self.covariance)
        return values.clip(0), vectors.T

    def samples(self, seed: int) -> Floats:
        return self._turned(self.draw(seed), np.arange(self.steps), 1)

    def at_rest(self, weights: Floats, steps: Array) -> Floats:
        """Weights as someone who turns with the scene sees them, so that one truth scores them all."""
        return self._turned(weights, steps, -1)

    def _turned(self, vectors: Floats, steps: Array, direction: int) -> Floats:
        if self.angle is None:
            return vectors
        return covariances.turned(
            vectors, self.eigenpairs[1][[0, -1]], direction * self.angle(steps / self.steps)
        )


def scene_of(settings: MinorSettings) -> MinorScene:
    if settings.view == "geometry":
        return _series(settings.ar, int(settings.space), GEOMETRY_STEPS)
    if recording := settings.recording:
        return settings.memo("minor scene", recording, lambda: _recorded(recording))
    if settings.scene == "example-1":
        return _series(settings.ar, settings.n, settings.steps)
    R = (
        covariances.EXAMPLE_2
        if settings.scene == "example-2"
        else covariances.with_spectrum(settings.eigenvalues)
    )
    angles: dict[str, Callable[[Array], Array]] = {
        "rotating": lambda share: np.pi * share,
        "jumping": lambda share: np.pi / 3 * (share > 0.5),
    }
    steps = settings.steps
    return MinorScene(
        R, steps, lambda seed: covariances.gaussian_samples(R, steps, seed), angles.get(settings.scene)
    )


def _series(ar: float, n: int, steps: int) -> MinorScene:
    return MinorScene(
        covariances.ar_covariance(ar, n), steps, lambda seed: covariances.ar_windows(ar, n, steps, seed)
    )


def _recorded(recording: Recording) -> MinorScene:
    """The covariance of the whole recording stands for the truth."""
    check_recording(recording.samples)
    whole = BatchEigh(n_components=1, solve_every=2**62).partial_fit(recording.samples)
    used = ~whole.span_.flat
    R = whole.covariance_[np.ix_(used, used)]
    power = R.diagonal().mean()
    samples = recording.samples[:, used] / np.sqrt(power)
    notices = [
        "The reference is the batch solution on the whole recording, which is scaled to a mean variance of 1.",
        *whole.span_.notices(recording.channels),
    ]
    if len(whole.span_.null):
        notices.append("The first minor component is that redundancy, not a property of the signal.")
    return MinorScene(
        R / power, len(samples), lambda seed: samples, None, tuple(notices), used, np.sqrt(power)
    )
