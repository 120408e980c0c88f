"""The contrasts G(u) of u = |y|², which measure how far an output y is from Gaussian."""

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.checks import as_samples
from eigenscope.compiled import kernel

CONTRASTS = ("sqrt", "log", "kurtosis", "auto")
SQRT, LOG, KURTOSIS, AUTO = range(4)
A = 0.1


@kernel
def apply_nonlinearity(Y: Array, kinds: Integers, sums: Array) -> None:
    """Replace each y by y g(u), and add to each row's sums of g + u g', g' y², u² and y²."""
    a, one, half = np.float32(A), np.float32(1), np.float32(0.5)
    for row in range(len(Y)):
        kind, outputs = kinds[row], Y[row]
        slope = fourth = np.float32(0)
        twist = square = Y.dtype.type(0)
        for t in range(len(outputs)):
            y = outputs[t]
            u = y.real * y.real + y.imag * y.imag
            if kind == SQRT:  # G = 2 sqrt(a + u): the 2 balances it against u²/2 when rows differ
                g = one / np.sqrt(a + u)
                dg = -half * g * g * g
            elif kind == LOG:  # G = log(a + u)
                g = one / (a + u)
                dg = -g * g
            else:  # G = u²/2
                g, dg = u, one
            outputs[t] = y * g
            slope += g + u * dg
            twist += dg * y * y
            fourth += u * u
            square += y * y
        sums[0, row] += slope
        sums[1, row] += twist
        sums[2, row] += fourth
        sums[3, row] += square


def suited_kinds(fourth: Array, square: Array) -> Integers:
    """From E|y|⁴ and E y²: u²/2 is the more accurate for light tails, sqrt(a + u) for heavy ones."""
    return np.where(fourth.real < 2 + np.abs(square) ** 2, KURTOSIS, SQRT)


def contrast_landscape(
    whitened: ArrayLike, angles: ArrayLike, contrast: str = "kurtosis", phase: float = 0.0
) -> Floats:
    """(angles, 2): |E G(|y|²) − E G(|ν|²)| of both outputs of `whitened @ rotation(angle, phase).T`.

    `whitened` is (samples, 2), and ν is Gaussian with the same E y². The sum of the two columns peaks
    where the pair is separated. "auto" takes one contrast for the whole curve: the one for its peak.
    """
    if contrast not in CONTRASTS:
        raise ValueError(f"There is no contrast {contrast!r}; choose one of {CONTRASTS}.")
    pair = as_samples(whitened, method="contrast_landscape", allow_complex=True)
    pair = pair[np.isfinite(pair).all(axis=1)]
    if pair.shape[1] != 2 or len(pair) == 0:
        raise ValueError(f"A rotation turns two signals: pass (samples, 2), not {pair.shape}.")
    rows = rotation(np.ravel(angles), phase).reshape(-1, 2)
    signals = np.ascontiguousarray(pair.T)
    kind = CONTRASTS.index(contrast)
    if kind == AUTO:
        kurtosis = _excess(KURTOSIS, rows, signals)
        kind = KURTOSIS if kurtosis[np.abs(kurtosis).argmax()] < 0 else SQRT
    return np.abs(_excess(kind, rows, signals)).reshape(-1, 2)


def rotation(angle: ArrayLike, phase: float = 0.0) -> Array:
    """(..., 2, 2) unitary matrices. Complex signals need the phase to reach every separating one."""
    cosine, sine = np.cos(angle), np.sin(angle) * (np.exp(1j * phase) if phase else 1)
    return np.stack([np.stack([cosine, sine], -1), np.stack([-np.conj(sine), cosine], -1)], -2)


def _excess(kind: int, rows: Array, signals: Array) -> Floats:
    """E G(|y|²) − E G(|ν|²) for each y = row @ signals."""
    means = np.array([_G(kind, np.abs(row @ signals) ** 2).mean() for row in rows])
    noncircularity = np.abs(np.sum(rows @ (signals @ signals.T) * rows, axis=1)) / signals.shape[1]
    # The trapezoid rule converges geometrically on a Gaussian weight.
    nodes = np.arange(0.1, 7, 0.2)
    weights = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    share = (1 + np.minimum(noncircularity, 1))[:, None, None] / 2
    return means - _G(kind, share * nodes[:, None] ** 2 + (1 - share) * nodes**2) @ weights @ weights


def _G(kind: int, u: Floats) -> Floats:
    if kind == SQRT:
        return np.sqrt(A + u)
    return np.log(A + u) if kind == LOG else u * u / 2
