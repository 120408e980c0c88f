"""Mixtures of autoregressive sources in white noise."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtbtrs

from eigenscope_data.scenes.mixture import Floats, Mixture, mix

# Random poles stay this far inside the unit circle, so that a source forgets its start within SETTLING samples.
LARGEST_POLE = 0.995
SETTLING = 2048


def first_order(drive: Floats, coefficient: float) -> Floats:
    """s(t) = a s(t − 1) + e(t), stationary from its first sample, for a 1-D drive e."""
    if not abs(coefficient) < 1:
        raise ValueError(f"An AR coefficient must lie between −1 and 1, not at {coefficient}.")
    # The recursion is a bidiagonal solve, which spares the second that importing scipy.signal takes.
    bands = np.full((2, len(drive)), -coefficient, dtype=float, order="F")
    bands[0] = 1
    bands[0, 0] = np.sqrt(1 - coefficient**2)
    return dtbtrs(bands, drive, uplo="L")[0]


def ar_mixture(
    coefficients: Sequence[float] = (0.9, 0.55, 0.3),
    *,
    sensors: int = 4,
    snr: float = 40.0,
    samples: int = 5000,
    seed: int = 0,
    motion: str = "still",
) -> Mixture:
    """The scene of Zhang, Lou and Feng: N(0, 1) mixing, and noise `snr` dB below one source. inf is none."""
    drives, poles = np.random.default_rng([seed, 1]), np.array(coefficients, dtype=float)
    sources = np.array(
        [first_order(drives.standard_normal(samples), a) * np.sqrt(1 - a * a) for a in poles]
    ).T
    return mix(sources, lambda tau: np.diag(poles**tau), sensors, snr, seed, motion)


def random_coefficients(count: int, seed: int) -> list[float]:
    """Uniform on (0, 1), as in the paper's first experiment. A longer list begins with the shorter one."""
    return (LARGEST_POLE * np.random.default_rng([seed, 4]).random(count)).tolist()


def third_order_mixture(
    count: int = 60,
    *,
    sensors: int = 60,
    snr: float = 40.0,
    samples: int = 5000,
    seed: int = 0,
    motion: str = "still",
) -> Mixture:
    """The paper's large scene: each source has three real poles, uniform on (−1, 1)."""
    poles = LARGEST_POLE * np.random.default_rng([seed, 4]).uniform(-1, 1, (count, 3))
    drives = np.random.default_rng([seed, 1])
    impulse = np.eye(1, SETTLING + 1, 1)[0]  # it comes second, since the first sample is scaled
    responses = np.array([_all_pole(impulse, own) for own in poles])
    gains = np.linalg.norm(responses, axis=1)
    responses /= gains[:, None]
    sources = np.array([_all_pole(drives.standard_normal(SETTLING + samples), own) for own in poles])

    def source_covariance(tau: int) -> Floats:
        later = responses[:, tau:]
        return np.diag(np.einsum("ij,ij->i", later, responses[:, : later.shape[1]]))

    return mix(sources[:, SETTLING:].T / gains, source_covariance, sensors, snr, seed, motion)


def _all_pole(drive: Floats, poles: Floats) -> Floats:
    for pole in poles:
        drive = first_order(drive, pole)
    return drive
