"""Section V-B of Zhang, Lou and Feng: four signals of ICALAB's ABio7, or a synthetic stand-in for them."""

import functools
from pathlib import Path

import numpy as np

from eigenscope_data import read
from eigenscope_data.scenes.autoregressive import first_order
from eigenscope_data.scenes.mixture import Floats, Mixture, mix

KEY = "icalab/ABio7"
SAMPLES = 5000
ROWS = (1, 3, 2, 0)  # of the file, as s1 to s4
MIXING = np.array(
    [
        [0.547, 0.276, -1.071, 0.615],
        [0.911, -0.327, 0.512, -1.158],
        [-0.273, -0.418, -0.571, -0.595],
        [0.757, -1.623, -2.361, 0.408],
    ]
)


def abio_mixture(path: Path | None, *, seed: int = 0, motion: str = "still") -> Mixture:
    """The paper's matrix, without noise. `path` is `public.locate(KEY)`; None gives the stand-in."""
    sources = _stand_in() if path is None else _recorded(path)

    def source_covariance(tau: int) -> Floats:
        later = sources[tau:]
        lagged = later.T @ sources[: len(later)] / max(len(later), 1)
        return (lagged + lagged.T) / 2

    return mix(sources, source_covariance, MIXING, np.inf, seed, motion)


@functools.lru_cache(maxsize=1)
def _recorded(path: Path) -> Floats:
    samples = read(path).samples
    if samples.shape != (SAMPLES, 7) or not np.isfinite(samples).all():
        raise ValueError(
            f"{path.name} is not ICALAB's ABio7, which has 7 x 5,000 samples. Replace or remove it."
        )
    return _standardised(samples[:, ROWS])


@functools.cache
def _stand_in() -> Floats:
    """Nearly white noise, a train of spikes, coloured noise and a slow wave, ranked as the real four are."""
    faint, jitter, coloured = np.random.default_rng(0).standard_normal((3, SAMPLES))
    t = np.arange(SAMPLES)
    from_beat = t % 180 - 90.0
    spikes = np.exp(-((from_beat / 2.2) ** 2)) - 0.3 * np.exp(-(((from_beat - 5) / 3) ** 2)) + 0.015 * jitter
    wave = np.sin(2 * np.pi * t / 620) + 0.2 * np.sin(2 * np.pi * t / 205)
    return _standardised(
        np.column_stack([first_order(faint, 0.05), spikes, first_order(coloured, 0.6), wave])
    )


def _standardised(signals: Floats) -> Floats:
    signals = (signals - signals.mean(axis=0)) / signals.std(axis=0)
    signals.flags.writeable = False  # every caller shares it
    return signals
