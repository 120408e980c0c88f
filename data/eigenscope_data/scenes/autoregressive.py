"""Mixtures of autoregressive sources in white noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dtbtrs

Floats = NDArray[np.float64]


def first_order(drive: Floats, coefficient: float) -> Floats:
    """s(t) = a s(t − 1) + e(t), stationary from its first sample, for a 1-D drive e."""
    if not abs(coefficient) < 1:
        raise ValueError(f"An AR coefficient must lie between −1 and 1, not at {coefficient}.")
    # The recursion is a bidiagonal solve, which spares the second that importing scipy.signal takes.
    bands = np.full((2, len(drive)), -coefficient, dtype=float, order="F")
    bands[0] = 1
    bands[0, 0] = np.sqrt(1 - coefficient**2)
    return dtbtrs(bands, drive, uplo="L")[0]


@dataclass(frozen=True, eq=False)
class Mixture:
    """samples = sources @ mixing.T + noise, with sources of unit variance."""

    samples: Floats  # (samples, sensors)
    sources: Floats  # (samples, sources)
    mixing: Floats  # (sensors, sources)
    noise_variance: float
    coefficients: Floats  # (sources,)

    def autocorrelation(self, tau: int) -> Floats:
        """(sources,): the true value for each source."""
        return self.coefficients**tau

    def covariance(self, tau: int = 0) -> Floats:
        """The true R0, or Rτ for a lag."""
        noise = self.noise_variance * np.eye(len(self.mixing)) * (tau == 0)
        return self.mixing * self.autocorrelation(tau) @ self.mixing.T + noise


def ar_mixture(
    coefficients: Sequence[float] = (0.9, 0.55, 0.3),
    *,
    sensors: int = 4,
    snr: float = 40.0,
    samples: int = 5000,
    seed: int = 0,
) -> Mixture:
    """The scene of Zhang, Lou and Feng: N(0, 1) mixing, and noise `snr` dB below one source. inf is none."""
    drives, mixings, noises = (np.random.default_rng([seed, part]) for part in (1, 2, 3))
    sources = np.array(
        [first_order(drives.standard_normal(samples), a) * np.sqrt(1 - a * a) for a in coefficients]
    ).T
    mixing = mixings.standard_normal((sensors, len(coefficients)))
    variance = 10 ** (-snr / 10)
    mixed = sources @ mixing.T + np.sqrt(variance) * noises.standard_normal((samples, sensors))
    return Mixture(mixed, sources, mixing, variance, np.array(coefficients, dtype=float))
