"""Two uses of minor components: total least squares, and tracking frequencies."""

from dataclasses import dataclass

import numpy as np

from eigenscope import Status
from eigenscope.arrays import Floats, Integers
from eigenscope.history import Path
from eigenscope_app.experiments.minor.run import learn
from eigenscope_app.experiments.minor.scenes import MinorScene
from eigenscope_app.experiments.minor.settings import TONE_WINDOW, MinorSettings
from eigenscope_data.scenes import uses

FIT_POINTS, TONE_SAMPLES, EVERY = 2000, 3000, 10
FRAME_POINTS = 30  # the first points place the origin and the scale of a circle's coordinates
FREQUENCIES = np.linspace(0, 0.5, 251)


def _learn_from(settings: MinorSettings, samples: Floats) -> tuple[Path, Status]:
    scene = MinorScene(np.cov(samples.T), len(samples), lambda seed: samples)
    segments = [
        (span, now.replace(covariance="running"), scene) for span, now in settings.segments(len(samples))
    ]
    model, _ = learn(segments, settings.method, settings.seed, record_every=EVERY, centre=True)
    return model.path_, model.status_


@dataclass(frozen=True)
class FitRun:
    """A line is (slope, intercept), and a circle is (radius, x, y); one a row for each step."""

    points: Floats
    steps: Integers
    total: Floats
    ordinary: Floats
    truth: Floats
    status: Status


def run_fit(settings: MinorSettings, seed: int | None = None) -> FitRun:
    """The curve is w'(z − mean) = 0. Total least squares takes the minor component of z for w; ordinary
    least squares regresses the last coordinate of z on the others, as if only it were noisy."""
    is_line = settings.shape == "line"
    points = (uses.points_near_line if is_line else uses.points_near_arc)(
        settings.noise, FIT_POINTS, seed or settings.seed
    )
    z, origin, scale = points, np.zeros(2), 1.0
    if not is_line:
        # A circle is a plane in (x, y, x² + y²). This scale makes the noise alike in all three (Taubin's fit).
        origin = points[:FRAME_POINTS].mean(axis=0)
        squares = np.sum((points - origin) ** 2, axis=1)
        scale = 2 * np.sqrt(squares[:FRAME_POINTS].mean())
        z = np.c_[points - origin, squares / scale]
    path, status = _learn_from(settings, z)
    steps = path.steps.clip(FRAME_POINTS)
    means = np.cumsum(z, axis=0)[steps - 1] / steps[:, None]
    moments = np.cumsum(z[:, :, None] * z[:, None], axis=0)[steps - 1] / steps[:, None, None]
    R = moments - means[:, :, None] * means[:, None]
    regression = np.c_[np.linalg.solve(R[:, :-1, :-1], R[:, :-1, -1:])[..., 0], -np.ones(len(R))]

    def curve(w: Floats) -> Floats:
        level = np.sum(w * means, axis=1)
        if is_line:
            return np.c_[-w[:, 0], level] / w[:, 1:]
        centre = -w[:, :2] * scale / (2 * w[:, 2:])
        return np.c_[np.sqrt(np.abs(np.sum(centre**2, axis=1) + level * scale / w[:, 2])), centre + origin]

    truth = np.array([uses.SLOPE, uses.INTERCEPT] if is_line else [uses.RADIUS, *uses.CENTRE])
    return FitRun(points, path.steps, curve(path.weights[:, 0]), curve(regression), truth, status)


@dataclass(frozen=True)
class SpectrumRun:
    steps: Integers
    decibels: Floats  # (m, len(FREQUENCIES))
    peaks: Floats  # (m, 2): the two highest, lower frequency first
    truth: Floats  # (m, 2)
    status: Status


def run_spectrum(settings: MinorSettings, seed: int | None = None) -> SpectrumRun:
    """MUSIC: a tone is orthogonal to the minor subspace, so 1/|W'e(f)|² peaks at its frequency."""
    windows, truth = uses.gliding_tones(settings.noise, TONE_SAMPLES, TONE_WINDOW, seed or settings.seed)
    path, status = _learn_from(settings, windows)
    rows = path.weights / np.linalg.norm(path.weights, axis=-1, keepdims=True)
    tones = np.exp(2j * np.pi * np.outer(np.arange(TONE_WINDOW), FREQUENCIES))
    decibels = -10 * np.log10(np.mean(np.abs(rows @ tones) ** 2, axis=1).clip(1e-12))
    middle = decibels[:, 1:-1]
    heights = np.where((middle > decibels[:, :-2]) & (middle >= decibels[:, 2:]), middle, -np.inf)
    peaks = np.sort(FREQUENCIES[1 + np.argsort(heights, axis=1)[:, -2:]], axis=1)
    return SpectrumRun(path.steps, decibels, peaks, truth[path.steps.clip(1) - 1], status)
