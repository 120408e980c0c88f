"""Whether the outputs differ, in the statistic that a method uses, by more than chance would make them."""

import numpy as np

from eigenscope.arrays import Array
from eigenscope.compiled import inlined, kernel

PARTS = 12  # stretches of the recording, whose scatter measures the sampling error

GAUSSIAN_OUTPUTS = (
    "Two or more outputs have a Gaussian kurtosis, so those may still be mixed with each other. "
    "Use more samples, fewer components, or lags or time windows."
)


def at_most_one_gaussian(W: Array, blocks: list[Array]) -> bool:
    """Judge the outputs W z by their kurtosis, allowing for what a search finds in Gaussian noise."""
    single, is_complex = W.astype(blocks[0].dtype), W.dtype.kind == "c"
    # The opening samples settle nearly every clear case, but they must pass by a wide margin.
    opening = max(2048, 256 * len(W))
    Y = np.concatenate([single @ Z[:, :opening] for Z in blocks[: 1 + opening // blocks[0].shape[1]]], axis=1)
    if _beyond_chance(Y, is_complex, 2.0):
        return True
    return _beyond_chance(np.concatenate([single @ Z for Z in blocks], axis=1), is_complex, 1.0)


@kernel
def _beyond_chance(Y: Array, is_complex: bool, margin: float) -> bool:
    scores = np.empty(len(Y))
    for row in range(len(Y)):
        scores[row] = _kurtosis_score(Y[row])
    # The more Gaussian directions there are, the more kurtosis the best rotation of them shows. The curve
    # is empirical: Gaussian noise in 2 to 48 channels passes it in a few trials of a hundred at most.
    for directions in range(2, len(Y) + 1):
        dimensions = directions * (2 if is_complex else 1)
        chance, within = 2.1 + 0.9 * np.sqrt(dimensions) + 0.1 * dimensions, 0
        for score in scores:
            within += not score > margin * chance
        if within >= directions:
            return False
    return True


@inlined
def _kurtosis_score(y: Array) -> float:
    """The distance from Gaussian kurtosis, in standard errors."""
    count = len(y)
    power, fourth = _even_moments(y)
    pseudo_power = lagged = y.dtype.type(0)
    for t in range(count - 1):
        pseudo_power += y[t] * y[t]
        lagged += y[t + 1].conjugate() * y[t]
    noncircularity = abs((pseudo_power + y[-1] * y[-1]) / power) ** 2
    gaussian = 2 + noncircularity
    variance = 4 * (1 + 4 * noncircularity + noncircularity**2) / count
    # Slow signals hold fewer independent samples. Judging by the first lag is too harsh on waveforms, and
    # judging by the scatter between stretches is too harsh on bursts, so the milder verdict stands.
    memory = min(abs(lagged / power) ** 4, 1 - 1e-9)
    if memory > 0.01 and count >= PARTS:
        length, total, squares = count // PARTS, 0.0, 0.0
        for part in range(PARTS):
            second, higher = _even_moments(y[part * length : (part + 1) * length])
            influence = (higher - 2 * gaussian * second) / length
            total, squares = total + influence, squares + influence**2
        scatter = (squares - total**2 / PARTS) / (PARTS - 1) / PARTS
        variance = min(max(scatter, variance), variance * (1 + memory) / (1 - memory))
    # The logarithm evens out the long upper tail of a sample kurtosis.
    return gaussian * abs(np.log(max(count * fourth / power**2 / gaussian, 1e-20))) / np.sqrt(variance)


@kernel
def _even_moments(y: Array) -> tuple[float, float]:
    """The sums of |y|² and |y|⁴."""
    second, fourth = 1e-20, 0.0
    for t in range(len(y)):
        u = y[t].real * y[t].real + y[t].imag * y[t].imag
        second += u
        fourth += u * u
    return second, fourth


def profiles_differ(parts: Array) -> bool:
    """Whether every two outputs have different diagonal entries across a stack.

    `parts` is (PARTS, matrices, k, k): estimates of the outputs' stack, covariance first, from separate
    samples. If two outputs are alike, their gap is distributed like twice their off-diagonal entry.
    """
    size = parts.shape[-1]
    i, j = np.triu_indices(size, 1)
    diagonals = parts.mean(axis=0).diagonal(axis1=1, axis2=2).real[1:]
    gaps = diagonals[:, i] - diagonals[:, j]
    # Whitening has already removed the error that follows the covariance.
    errors = parts[:, 1:, i, j] - parts[:, :1, i, j] * (diagonals[:, i] + diagonals[:, j]) / 2
    scale = (2 if np.iscomplexobj(parts) else 4) / len(parts)
    excess = np.sum(gaps**2 - scale * errors.var(axis=0, ddof=1), axis=0)
    spread = np.sqrt(scale * np.sum(errors * gaps, axis=1).var(axis=0, ddof=1))
    return bool((excess > (3.5 + 0.5 * np.sqrt(size)) * spread + 1e-12).all())
