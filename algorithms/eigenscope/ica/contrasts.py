"""The contrasts G(u) of u = |y|², which measure how far an output y is from Gaussian."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.checks import as_samples
from eigenscope.compiled import inlined, kernel

CONTRASTS = ("sqrt", "log", "kurtosis", "auto")
SQRT, LOG, KURTOSIS, AUTO, SOFT_SQRT, SOFT_LOG, SKEW = range(7)
A = 0.1
OFFSETS = np.array([A, A, 0, 0, 1, 2, 0], np.float32)  # the a of each kind
# "auto" starts on the soft root, which sees nearly every source, even one with a Gaussian kurtosis. Each
# output then takes the soft logarithm, unless another candidate is better by more than chance would make it.
CANDIDATES = (SOFT_LOG, KURTOSIS, SQRT, SKEW)
EVIDENCE = 60.0  # in squared standard errors
HEAVY_TAILS = 0.5


@inlined
def _push(kind: int, outputs: Array) -> tuple[Any, Any]:
    """Replace each y by y g(u), and return the sums of g + u g' and of g' y²."""
    one, half, a = np.float32(1), np.float32(0.5), OFFSETS[kind]  # plain numbers would force double precision
    slope, twist = np.float32(0), outputs.dtype.type(0)
    for t in range(len(outputs)):
        y = outputs[t]
        u = y.real * y.real + y.imag * y.imag
        if kind == KURTOSIS:  # G = u²/2
            g, dg = u, one
        elif kind == SKEW:  # G = y³, for real y. Both sums then come to a multiple of E y = 0.
            g, dg = y.real, np.float32(0)
        elif kind in (LOG, SOFT_LOG):  # G = log(a + u)
            g = one / (a + u)
            dg = -g * g
        else:  # G = sqrt(a + u), times 2
            g = one / np.sqrt(a + u)
            dg = -half * g * g * g
        outputs[t] = y * g
        slope += g + u * dg
        twist += dg * y * y
    return slope, twist


@kernel
def apply_nonlinearity(Y: Array, kinds: Integers, sums: Array) -> None:
    """Turn each row's outputs into pushes, and add to its two sums."""
    for row in range(len(Y)):
        slope, twist = _push(kinds[row], Y[row])
        sums[0, row] += slope
        sums[1, row] += twist


@kernel
def best_contrasts(Y: Array, is_complex: bool) -> tuple[Integers, Floats]:
    """For each nearly separated output in (k, samples): the most accurate candidate, and its weight.

    With τ the pull of the rule towards a source and γ the variance of its push, the error goes as γ/τ².
    Rows weighted by τ/(γ + τ²/2) make the symmetric step's summed error least.
    """
    size, count = Y.shape
    kinds, weights, pushes = np.full(size, SOFT_LOG), np.zeros(size), np.empty(count, Y.dtype)
    for row in range(size):
        best = kurtosis = 0.0
        for kind in CANDIDATES:
            # The sharp root has false optima, so it is kept for heavy tails.
            if (kind == SQRT and kurtosis < HEAVY_TAILS) or (kind == SKEW and is_complex):
                continue
            pull, gamma = _pull_and_variance(kind, Y[row], pushes)
            if kind == KURTOSIS:
                kurtosis = pull
            weight = abs(pull) / (gamma + pull**2 / 2 + 1e-20)
            accuracy = weight * abs(pull) + (EVIDENCE / count if kind == SOFT_LOG else 0)
            if accuracy > best:
                best, kinds[row], weights[row] = accuracy, kind, weight
    return kinds, weights + 1e-6


@inlined
def _pull_and_variance(kind: int, outputs: Array, pushes: Array) -> tuple[float, float]:
    for t in range(len(outputs)):
        pushes[t] = outputs[t]
    slope, twist = _push(kind, pushes)
    power = along = energy = np.float32(1e-20)
    total = pseudo_power = outputs.dtype.type(0)
    for t in range(len(outputs)):
        y, push = outputs[t], pushes[t]
        power += y.real * y.real + y.imag * y.imag
        along += y.real * push.real + y.imag * push.imag
        energy += push.real * push.real + push.imag * push.imag
        pseudo_power += y * y
        total += push
    count = len(outputs)
    pull = along / power - (slope + twist * pseudo_power.conjugate() / power).real / count
    # Centring and whitening have already removed the parts of the push along 1 and along y.
    return pull, abs(energy - along * along / power - abs(total) ** 2 / count) / count


def contrast_landscape(
    whitened: ArrayLike, angles: ArrayLike, contrast: str = "kurtosis", phase: float = 0.0
) -> Floats:
    """(angles, 2): |E G(|y|²) − E G(|ν|²)| of both outputs of `whitened @ rotation(angle, phase).T`.

    `whitened` is (samples, 2), and ν is Gaussian with the same E y². The sum of the two columns peaks
    where the pair is separated. "auto" shows kurtosis if the peak has light tails, and sqrt if heavy.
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
