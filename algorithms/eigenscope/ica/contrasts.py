"""The contrasts G(u) of u = |y|², which measure how far an output y is from Gaussian."""

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.checks import as_samples
from eigenscope.compiled import kernel

CONTRASTS = ("sqrt", "log", "kurtosis", "auto")
SQRT, LOG, KURTOSIS, AUTO, SOFT_SQRT = range(5)
A, SOFT_A = 0.1, 2.0
# What "auto" chooses from. The soft root suits mild tails, and skewed sources such as
# the exponential, to which a = 0.1 is almost blind.
CANDIDATES = np.array([SQRT, SOFT_SQRT, KURTOSIS])
HEAVY_TAILS = 0.5


@kernel
def apply_nonlinearity(Y: Array, kinds: Integers, sums: Array) -> None:
    """Replace each y by y g(u), and add to each row's sums of g + u g' and of g' y²."""
    one, half = np.float32(1), np.float32(0.5)  # plain numbers would force double precision
    for row in range(len(Y)):
        kind, outputs = kinds[row], Y[row]
        a = np.float32(SOFT_A if kind == SOFT_SQRT else A)
        slope, twist = np.float32(0), Y.dtype.type(0)
        for t in range(len(outputs)):
            y = outputs[t]
            u = y.real * y.real + y.imag * y.imag
            if kind == KURTOSIS:  # G = u²/2
                g, dg = u, one
            elif kind == LOG:  # G = log(a + u)
                g = one / (a + u)
                dg = -g * g
            else:  # G = sqrt(a + u), times 2
                g = one / np.sqrt(a + u)
                dg = -half * g * g * g
            outputs[t] = y * g
            slope += g + u * dg
            twist += dg * y * y
        sums[0, row] += slope
        sums[1, row] += twist


def best_contrasts(Y: Array) -> tuple[Integers, Floats]:
    """For each nearly separated output in (k, samples): the most accurate candidate, and its weight.

    With τ the pull of the rule towards a source and γ the variance of its push, the error goes as γ/τ².
    Rows weighted by τ/(γ + τ²/2) make the symmetric step's summed error least.
    """
    size, count = Y.shape
    pushes, sums = np.concatenate([Y] * len(CANDIDATES)), np.zeros((2, len(CANDIDATES) * size), Y.dtype)
    apply_nonlinearity(pushes, CANDIDATES.repeat(size), sums)
    pushes = pushes.reshape(-1, size, count)
    slope, twist = sums.reshape(2, -1, size) / count
    power = np.vecdot(Y, Y).real + 1e-20
    along = np.vecdot(Y, pushes).real / power
    pull = (along - slope - twist * np.vecdot(Y, Y.conj()) / power).real
    tau = np.abs(pull)
    # Centring and whitening have already removed the parts of the push along 1 and along y.
    constant = np.abs(pushes @ np.ones(count, Y.dtype)) ** 2 / count
    gamma = np.abs(np.vecdot(pushes, pushes).real - along**2 * power - constant) / count
    weights = tau / (gamma + tau**2 / 2 + 1e-20)
    accuracy = weights * tau
    # The sharp root has false optima, so it is kept for heavy tails. The pull of u²/2 is the kurtosis.
    accuracy[0, pull[2] < HEAVY_TAILS] = 0
    best = accuracy.argmax(axis=0)
    return CANDIDATES[best], weights[best, np.arange(size)] + 1e-6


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
