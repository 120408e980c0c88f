"""Scenes for two uses of minor components: fitting a curve to noisy points, and tracking frequencies."""

import numpy as np

from eigenscope_data.scenes.autoregressive import Floats

SLOPE, INTERCEPT = 1.2, 0.5
RADIUS, CENTRE, HALF_ARC = 3.0, (0.0, -1.5), 1.1


def points_near_line(noise: float, count: int, seed: int = 0) -> Floats:
    """(count, 2), with noise of this standard deviation on both coordinates."""
    rng = np.random.default_rng([seed, 1])
    x = rng.uniform(-2, 2, count)
    return np.c_[x, SLOPE * x + INTERCEPT] + noise * rng.standard_normal((count, 2))


def points_near_arc(noise: float, count: int, seed: int = 0) -> Floats:
    """The same for about a third of a circle."""
    rng = np.random.default_rng([seed, 1])
    angle = rng.uniform(-HALF_ARC, HALF_ARC, count)
    return CENTRE + RADIUS * np.c_[np.sin(angle), np.cos(angle)] + noise * rng.standard_normal((count, 2))


def gliding_tones(noise: float, count: int, n: int, seed: int = 0) -> tuple[Floats, Floats]:
    """Sliding windows (count, n) of two tones in white noise, and their frequencies (count, 2) a sample.

    The lower tone glides, and the upper one jumps halfway.
    """
    share = np.arange(1 - n, count) / count
    frequencies = np.c_[0.13 + 0.05 * np.sin(2 * np.pi * share), np.where(share < 0.5, 0.3, 0.39)]
    series = np.sin(2 * np.pi * np.cumsum(frequencies, axis=0)).sum(axis=1)
    series += noise * np.random.default_rng([seed, 1]).standard_normal(len(series))
    return np.lib.stride_tricks.sliding_window_view(series, n), frequencies[n - 1 :]
