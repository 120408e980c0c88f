"""Causal filters for streams: each output depends on the past alone, and gaps stay gaps."""

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats, Mask
from eigenscope.checks import as_samples
from eigenscope.compiled import kernel
from eigenscope.gaps import USABLE, GapFinder, as_real

BUTTERWORTH_Q = 2**-0.5
NOTCH_Q = 20.0


class CausalFilter:
    """Second-order Butterworth high-pass and low-pass, and a mains notch. Frequencies are in Hz; 0 is off.

    The filters start at rest on the first sample, and again after a gap, so an offset rings nowhere.
    Every kind of gap that `eigenscope.gaps` defines comes out as NaN. With all three off, samples pass as they are.
    """

    def __init__(self, rate: float, *, high_pass: float = 0, low_pass: float = 0, notch: float = 0) -> None:
        wanted = {"high-pass": high_pass, "low-pass": low_pass, "notch": notch}
        self._sections = np.array([_section(kind, hertz, rate) for kind, hertz in wanted.items() if hertz])
        if low_pass and high_pass >= low_pass:
            raise ValueError(
                f"The high-pass at {high_pass:g} Hz must lie below the low-pass at {low_pass:g} Hz."
            )
        self._keeps_offset, self._channels, self._resting = not high_pass, 0, True

    def push(self, chunk: ArrayLike) -> Floats:
        """Filter the next (samples, channels) of the stream. The result is the same for any chunking."""
        X = as_samples(chunk, method="CausalFilter")
        if not self._channels:
            self._channels = n = X.shape[1]
            self._gaps, self._offset = GapFinder(n), np.zeros(n)
            self._delays = np.zeros((n, len(self._sections), 2))
        if X.shape[1] != self._channels:
            raise ValueError(
                f"This chunk has {X.shape[1]} channels, and the earlier ones had {self._channels}. "
                "Pass the same channels, or make a new CausalFilter."
            )
        if not len(self._sections) or not len(X):
            return X
        X = as_real(X)
        usable = self._gaps.kinds(X) == USABLE
        Y = _filter(X, usable, self._sections, self._keeps_offset, self._delays, self._offset, self._resting)
        self._resting = not usable[-1]
        return Y


def causal_filter(
    X: ArrayLike, rate: float, *, high_pass: float = 0, low_pass: float = 0, notch: float = 0
) -> Floats:
    """A whole recording of (samples, channels) through a new `CausalFilter`."""
    samples = as_samples(X, method="causal_filter")
    return CausalFilter(rate, high_pass=high_pass, low_pass=low_pass, notch=notch).push(samples)


def _section(kind: str, hertz: float, rate: float) -> list[float]:
    """b0, b1, b2, a1, a2 by the bilinear transform. Importing scipy.signal for this would take a second."""
    if not 0 < hertz < rate / 2:
        raise ValueError(
            f"The {kind} must lie between 0 and {rate / 2:g} Hz, half the rate, not at {hertz:g}."
        )
    k = np.tan(np.pi * hertz / rate)
    damping = k / (NOTCH_Q if kind == "notch" else BUTTERWORTH_Q)
    middle = 2 * (k * k - 1)
    above = {
        "high-pass": [1, -2, 1],
        "low-pass": [k * k, 2 * k * k, k * k],
        "notch": [1 + k * k, middle, 1 + k * k],
    }
    return [term / (1 + damping + k * k) for term in (*above[kind], middle, 1 - damping + k * k)]


@kernel
def _filter(
    X: Floats,
    usable: Mask,
    sections: Floats,
    keeps_offset: bool,
    delays: Floats,
    offset: Floats,
    resting: bool,
) -> Floats:
    count, n = X.shape
    Y = np.empty((count, n))
    for t in range(count):
        for i in range(n):
            if resting:
                offset[i] = X[t, i]
            y = X[t, i] - offset[i]
            for s in range(len(sections)):
                x = y
                y = sections[s, 0] * x + (0 if resting else delays[i, s, 0])
                delays[i, s, 0] = (
                    sections[s, 1] * x - sections[s, 3] * y + (0 if resting else delays[i, s, 1])
                )
                delays[i, s, 1] = sections[s, 2] * x - sections[s, 4] * y
            Y[t, i] = y + keeps_offset * offset[i] if usable[t] else np.nan
        resting = not usable[t]
    return Y
