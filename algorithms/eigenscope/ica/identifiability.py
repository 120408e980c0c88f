"""Whether the outputs differ, in the statistic that a method uses, by more than chance would make them."""

import numpy as np

from eigenscope.arrays import Array, Floats

PARTS = 12  # stretches of the recording, whose scatter measures the sampling error

GAUSSIAN_OUTPUTS = (
    "Two or more outputs have a Gaussian kurtosis, so those may still be mixed with each other. "
    "Use more samples, fewer components, or lags or time windows."
)


def at_most_one_gaussian(W: Array, blocks: list[Array]) -> bool:
    """Judge the outputs W z by their kurtosis, allowing for what a search finds in Gaussian noise."""
    single = W.astype(blocks[0].dtype)
    dimensions = np.arange(1, len(W) + 1) * (2 if np.iscomplexobj(W) else 1)
    # The more Gaussian directions there are, the more kurtosis the best rotation of them shows. The curve
    # is empirical: Gaussian noise in 2 to 48 channels passes it in a few trials of a hundred at most.
    chance = 2.1 + 0.9 * np.sqrt(dimensions) + 0.1 * dimensions
    # The opening samples settle nearly every clear case, but they must pass by a wide margin.
    opening = max(2048, 256 * len(W))
    Y = np.hstack([single @ Z[:, :opening] for Z in blocks[: 1 + opening // blocks[0].shape[1]]])
    if (np.sort(_kurtosis_scores(Y)) > 2 * chance)[1:].all():
        return True
    return bool((np.sort(_kurtosis_scores(np.hstack([single @ Z for Z in blocks]))) > chance)[1:].all())


def _kurtosis_scores(Y: Array) -> Floats:
    """Each row's distance from Gaussian kurtosis, in standard errors."""
    count = Y.shape[1]
    u = (Y * Y.conj()).real
    power = np.maximum(u.sum(axis=1), 1e-20).astype(float)
    noncircularity = np.abs(np.vecdot(Y.conj(), Y) / power) ** 2
    gaussian = 2 + noncircularity
    variance = 4 * (1 + 4 * noncircularity + noncircularity**2) / count
    # Slow signals hold fewer independent samples. Judging by the first lag is too harsh on waveforms, and
    # judging by the scatter between stretches is too harsh on bursts, so the milder verdict stands.
    memory = np.minimum(np.abs(np.vecdot(Y[:, 1:], Y[:, :-1]) / power) ** 4, 1 - 1e-9)
    if memory.max() > 0.01 and count >= PARTS:
        influence = u * (u - 2 * gaussian[:, None])
        parts = influence[:, : count - count % PARTS].reshape(len(Y), PARTS, -1).mean(axis=2)
        scatter = parts.var(axis=1, ddof=1) / PARTS
        variance = np.clip(scatter, variance, variance * (1 + memory) / (1 - memory))
    # The logarithm evens out the long upper tail of a sample kurtosis.
    ratio = np.maximum(count * np.vecdot(u, u) / power**2 / gaussian, 1e-20)
    return gaussian * np.abs(np.log(ratio)) / np.sqrt(variance)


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
