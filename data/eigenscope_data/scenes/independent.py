"""Mixtures of independent sources. Together they show which statistic separates which sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenscope_data.scenes.autoregressive import first_order

Array = NDArray[Any]


class Statistic(StrEnum):
    NON_GAUSSIANITY = "non-Gaussianity"
    LAGS = "lags"
    WINDOWS = "time windows"


@dataclass(frozen=True, eq=False)
class Scene:
    """samples = sources @ mixing.T + noise, with sources of unit power."""

    samples: Array  # (samples, sensors)
    sources: Array  # (samples, sources)
    mixing: Array  # (sensors, sources), or (samples, sensors, sources) if it moves
    names: tuple[str, ...]  # of the sources
    separable_by: frozenset[Statistic]  # what can part all the sources, given enough samples and sensors
    lesson: str  # why
    rate: float | None = None  # samples a second

    def mixing_at(self, sample: Any) -> Array:
        """The mixing at a sample, or at each of an array of them."""
        if self.mixing.ndim == 3:
            return self.mixing[sample]
        return np.broadcast_to(self.mixing, (*np.shape(sample), *self.mixing.shape))


def draws(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """A stream of its own for each source and sensor, so that no setting shifts another's draws."""
    return np.random.default_rng([seed, index, *purpose.encode()])


def random_mixing(sensors: int, sources: int, seed: int) -> Array:
    """Random directions with singular values from 1 down to 0.4: well mixed, and never near singular."""
    gaussian = np.array([draws(seed, "mixing", row).standard_normal(sources) for row in range(sensors)])
    left, values, right = np.linalg.svd(gaussian, full_matrices=False)
    return left * np.linspace(1, 0.4, len(values)) @ right


def observe(
    sources: Sequence[Array], sensors: int | None, snr: float, seed: int, mixing: Array | None = None
) -> tuple[Array, Array, Array]:
    """Samples, sources and mixing, with white noise `snr` dB below one source at every sensor."""
    if len(sources) == 0 or (sensors is not None and sensors < 1):
        raise ValueError("A scene needs at least one source and one sensor.")
    S = np.column_stack(sources)
    A = random_mixing(sensors or len(sources), len(sources), seed) if mixing is None else mixing
    X = S @ A.T if A.ndim == 2 else np.einsum("tij,tj->ti", A, S)
    if snr != np.inf:
        for sensor, channel in enumerate(X.T):
            noise = draws(seed, "noise", sensor).standard_normal(len(X) * (1 + np.iscomplexobj(X)))
            channel += 10 ** (-snr / 20) * (noise.view(complex) / np.sqrt(2) if np.iscomplexobj(X) else noise)
    return X, S, A


def choose(options: dict[str, Any], names: Sequence[str]) -> list[Any]:
    if unknown := [name for name in names if name not in options]:
        raise ValueError(f"There is no source {unknown[0]!r}; choose among {list(options)}.")
    return [options[name] for name in names]


def only_if(condition: bool, *statistics: Statistic) -> frozenset[Statistic]:
    return frozenset(statistics if condition else ())


# Cycles in 1000 samples, and a shape of unit power. The rates share no low harmonic.
WAVEFORMS = {
    "sine": (7.0, lambda cycle: np.sqrt(2) * np.sin(2 * np.pi * cycle)),
    "sawtooth": (17.0, lambda cycle: np.sqrt(3) * (2 * cycle - 1)),
    "square": (29.0, lambda cycle: np.where(cycle < 0.5, 1.0, -1.0)),
    "triangle": (43.0, lambda cycle: np.sqrt(3) * (np.abs(4 * cycle - 2) - 1)),
}

DISTRIBUTIONS = {
    "uniform": lambda generator, count: generator.uniform(-np.sqrt(3), np.sqrt(3), count),
    "laplace": lambda generator, count: generator.laplace(0, np.sqrt(0.5), count),
    "gaussian": lambda generator, count: generator.standard_normal(count),
}


def waveforms(
    kinds: Sequence[str] = ("sine", "sawtooth"),
    *,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 2000,
    seed: int = 0,
) -> Scene:
    """Periodic waves, each at a rate of its own and a random phase."""
    if len(set(kinds)) < len(kinds):
        raise ValueError("Two waves of one kind would not be independent. Name each kind once.")
    sources = [
        shape((cycles * np.arange(samples) / 1000 + draws(seed, "source", index).random()) % 1)
        for index, (cycles, shape) in enumerate(choose(WAVEFORMS, kinds))
    ]
    return Scene(
        *observe(sources, sensors, snr, seed),
        tuple(kinds),
        frozenset({Statistic.NON_GAUSSIANITY, Statistic.LAGS}),
        "The waves are far from Gaussian and have different periods, but their power never changes.",
    )


def white_sources(
    kinds: Sequence[str] = ("uniform", "laplace"),
    *,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 5000,
    seed: int = 0,
) -> Scene:
    """Independent draws from "uniform", "laplace" or "gaussian"."""
    sources = [draw(draws(seed, "source", i), samples) for i, draw in enumerate(choose(DISTRIBUTIONS, kinds))]
    return Scene(
        *observe(sources, sensors, snr, seed),
        tuple(kinds),
        only_if(list(kinds).count("gaussian") < 2, Statistic.NON_GAUSSIANITY),
        "White, steady sources differ only in their distributions, and two Gaussians not at all.",
    )


def gaussian_ar(
    coefficients: Sequence[float] = (0.9, 0.3, -0.6),
    *,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 5000,
    seed: int = 0,
) -> Scene:
    """s(t) = a s(t − 1) + e(t) with Gaussian e."""
    sources = [
        first_order(draws(seed, "source", index).standard_normal(samples), a) * np.sqrt(1 - a * a)
        for index, a in enumerate(coefficients)
    ]
    return Scene(
        *observe(sources, sensors, snr, seed),
        tuple(f"AR({a:g})" for a in coefficients),
        only_if(len(set(coefficients)) == len(coefficients), Statistic.LAGS),
        "The sources are Gaussian and steady, so only a difference in spectrum can tell them apart.",
    )


def changing_power(
    n_sources: int = 3,
    *,
    depth: float = 0.8,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 5000,
    seed: int = 0,
) -> Scene:
    """White Gaussian noises whose amplitudes swing by `depth`, once, twice, ... in every 5000 samples."""
    if not 0 <= depth <= 1:
        raise ValueError(f"The depth must lie between 0 (steady) and 1 (fading to silence), not at {depth}.")
    sources = []
    for index in range(n_sources):
        generator = draws(seed, "source", index)
        swing = np.sin(2 * np.pi * ((index + 1) * np.arange(samples) / 5000 + generator.random()))
        sources.append((1 + depth * swing) / np.sqrt(1 + depth**2 / 2) * generator.standard_normal(samples))
    return Scene(
        *observe(sources, sensors, snr, seed),
        tuple(f"noise {index + 1}" for index in range(n_sources)),
        only_if(depth > 0, Statistic.WINDOWS, Statistic.NON_GAUSSIANITY),
        "The sources are white, so lags see nothing. Their power changes, which also gives them heavy tails.",
    )


def moving_mixture(
    kinds: Sequence[str] = ("uniform", "uniform"),
    *,
    speed: float = 5.0,
    sensors: int | None = None,
    snr: float = np.inf,
    samples: int = 20_000,
    seed: int = 0,
) -> Scene:
    """White sources, the first two of which circle the sensors at `speed` degrees in 1000 samples."""
    if len(kinds) < 2:
        raise ValueError("A moving mixture needs at least two sources.")
    still = white_sources(kinds, sensors=sensors, samples=samples, seed=seed)
    turn = np.exp(1j * np.radians(speed) * np.arange(samples) / 1000)
    pair = turn[:, None] * (still.mixing[:, 0] + 1j * still.mixing[:, 1])
    mixing = np.tile(still.mixing, (samples, 1, 1))
    mixing[..., 0], mixing[..., 1] = pair.real, pair.imag
    return Scene(
        *observe(list(still.sources.T), sensors, snr, seed, mixing),
        still.names,
        still.separable_by,
        "No one matrix fits the whole recording. Non-Gaussianity separates it block by block: "
        "a short window is noisy, and a long one lags behind.",
    )
