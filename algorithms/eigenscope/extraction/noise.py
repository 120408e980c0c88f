"""The noise floor of a covariance, read from its minor components."""

import math
from dataclasses import dataclass

import numpy as np

from eigenscope.arrays import Floats

HEAVY_NOISE = 0.03  # the noise's share of all the power
# Allowance on the Marchenko-Pastur edges, 1 ± √(k / count), of k equal eigenvalues.
EDGE_ALLOWANCE = 1.5


@dataclass(frozen=True)
class NoiseFloor:
    variance: float  # on each channel; 0 when no direction is free of sources
    sources: int
    removable: Floats  # (channels, channels): the part of the noise that can safely be taken out of R0


def noise_floor(covariance: Floats, lagged: Floats, rank: int, count: float, wanted: int = 1) -> NoiseFloor:
    """Take for noise the weakest directions that are equally strong and that nothing predicts.

    `lagged` holds symmetric lagged covariances, Rτ last, and `count` is the number of samples behind them all.
    Eigenvalues alone would call the weakest direction noise even when every direction holds a source.
    """
    values, vectors = np.linalg.eigh(covariance)
    kept = (np.arange(len(values)) >= len(values) - rank) & (values > 0)
    values, vectors = values[kept], vectors[:, kept]
    size, white = len(values), vectors / np.sqrt(values)
    correlations = white.T @ lagged @ white
    # For noise, each of a row's correlations has a variance near 1/(2 count); the bound is a χ² tail.
    predictable = count * (correlations**2).sum(axis=2).max(axis=0)
    is_white = predictable < size / 2 + 3 * math.sqrt(size) + 6
    edge = (np.sqrt(np.arange(1, size + 1)) + EDGE_ALLOWANCE) / math.sqrt(count)
    is_level = np.sqrt(values) * (1 - edge) <= np.sqrt(values[:1]) * (1 + edge)
    spare = int(np.cumprod(is_white & is_level).sum())
    if spare == 0:
        return NoiseFloor(0.0, size, np.zeros_like(covariance))
    variance = float(values[:spare].mean())
    # The highest autocorrelation that noise shows by chance: three standard errors, or Wigner's edge and one.
    chance = max(3, math.sqrt(2 * spare) + 1) / math.sqrt(count)
    # Each direction keeps enough of its floor that chance cannot lift its autocorrelation above those of the
    # `wanted` sources. They are known only once the floor is removed, so a cautious first pass finds them.
    removed = np.zeros(size)
    for _ in range(2):
        gain = np.sqrt(values / (values - removed))
        weakest = np.linalg.eigvalsh(correlations[-1] * gain * gain[:, None])[-min(wanted, size)]
        removed = (values - variance * chance / min(max(weakest, chance), 1)).clip(0, variance)
    # In heavy noise a spare direction may hold a source too faint to be counted. In light noise it is not
    # likely to, and removing its floor would only add jitter.
    removed[:spare] *= min(1.0, variance / values.mean() / HEAVY_NOISE)
    return NoiseFloor(variance, size - spare, vectors * removed @ vectors.T)
