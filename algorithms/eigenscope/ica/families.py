"""Three families of Hermitian matrices that are diagonal for independent sources.

Each takes whitened signals Z of shape (k, samples), zero where `usable` is False, and gives
(parts, matrices, k, k): estimates from separate samples, whose mean is the stack and whose scatter is its
error. The covariance comes first in every stack.
"""

from collections.abc import Sequence

import numpy as np

from eigenscope.arrays import Array, Mask
from eigenscope.ica.identifiability import PARTS

MAX_CUMULANT_SIGNALS = 48  # the tensor has k⁴ entries


def lagged_covariances(Z: Array, usable: Mask, lags: Sequence[int]) -> Array:
    """E[z(t) z*(t − τ)] for each lag τ, over the pairs that touch no gap."""
    stack = [_moment(Z, Z, np.count_nonzero(usable))]
    for lag in lags:
        pairs = np.count_nonzero(usable[lag:] & usable[:-lag])
        if pairs < PARTS:
            raise ValueError(
                f"Only {pairs} pairs of samples lie {lag} apart. Use shorter lags or a longer recording."
            )
        R = _moment(Z[:, lag:], Z[:, :-lag], pairs)
        stack.append((R + R.conj().mT) / 2)
        if np.iscomplexobj(Z):  # only this half tells a positive frequency from a negative one
            stack.append((R - R.conj().mT) / 2j)
    return np.stack(stack, axis=1)


def window_covariances(Z: Array, usable: Mask, windows: int) -> Array:
    """E[z z*] within each of `windows` equal stretches of the usable samples."""
    if np.count_nonzero(usable) < PARTS * windows:
        raise ValueError(
            f"{windows} time windows need at least {PARTS * windows} samples. "
            "Use fewer windows or a longer recording."
        )
    stack = [_moment(part, part, part.shape[1]) for part in np.array_split(Z[:, usable], windows, axis=1)]
    return np.stack([np.mean(stack, axis=0), *stack], axis=1)


def weighted_covariance(Z: Array, usable: Mask) -> Array:
    """E[|z|² z z*]: up to a multiple of I, the cumulant tensor summed over one pair of indices."""
    count = np.count_nonzero(usable)
    weighted = Z * np.sum(np.abs(Z) ** 2, axis=0)
    if np.iscomplexobj(Z):
        weighted -= Z @ Z.T @ Z.conj() / count  # non-circular sources only
    return np.stack([_moment(Z, Z, count), _moment(weighted, Z, count)], axis=1)


def cumulant_matrices(Z: Array, usable: Mask) -> Array:
    """The tensor cum(z_i, z̄_j, z_k, z̄_l) as its eigenmatrices times their eigenvalues, largest first.

    This is the reshaping to k x k x k² in another orthonormal basis, which changes no least-squares fit.
    For independent sources only the first k are not zero. There is one part.
    """
    size, count = len(Z), np.count_nonzero(usable)
    if size > MAX_CUMULANT_SIGNALS:
        raise ValueError(
            f"The cumulants of {size} signals are too many to hold. "
            f"Set n_components to {MAX_CUMULANT_SIGNALS} or less, or use FastICA."
        )
    i, j = np.triu_indices(size)
    basis = _hermitian_basis(size, np.iscomplexobj(Z))
    lengths = np.where(i == j, 1, np.sqrt(2))[:, None]
    moments = np.zeros((len(basis), len(basis)))
    for start in range(0, Z.shape[1], 1024):
        piece = Z[:, start : start + 1024]
        forms = lengths * piece[i] * piece[j].conj()  # become z* E z for each E of the basis
        if np.iscomplexobj(Z):
            forms = np.vstack([forms.real, forms.imag[i != j]])
        moments += forms @ forms.T / count
    P = Z @ Z.T / count
    flat, traces = basis.reshape(len(basis), -1), np.trace(basis, axis1=1, axis2=2).real
    noncircular = (flat.conj() @ (P @ basis.conj() @ P.conj()).reshape(flat.shape).T).real
    values, vectors = np.linalg.eigh(moments - np.outer(traces, traces) - np.eye(len(basis)) - noncircular)
    # The sign makes each trace positive, so that it does not hang on rounding.
    scaled = (vectors * np.abs(values) * np.where(traces @ vectors < 0, -1, 1)).T[np.argsort(-np.abs(values))]
    return np.concatenate([np.eye(size)[None], (scaled @ flat).reshape(basis.shape)])[None]


def _hermitian_basis(size: int, is_complex: bool) -> Array:
    """An orthonormal basis of the symmetric matrices, followed if complex by the imaginary Hermitian ones."""
    i, j = np.triu_indices(size)
    upper = np.zeros((len(i), size, size))
    upper[np.arange(len(i)), i, j] = np.where(i == j, 0.5, np.sqrt(0.5))
    if is_complex:
        upper = np.concatenate([upper, 1j * upper[i != j]])
    return upper + upper.conj().mT


def _moment(left: Array, right: Array, count: int | np.integer) -> Array:
    """(PARTS, k, k) from successive stretches, with mean left @ right* / count."""
    length = left.shape[1] // PARTS
    if length == 0:
        raise ValueError(f"A matrix needs at least {PARTS} samples. Use a longer recording.")
    cut = length * PARTS
    right = right.conj()
    a, b = (signals[:, :cut].reshape(len(left), PARTS, length).swapaxes(0, 1) for signals in (left, right))
    return (PARTS * (a @ b.mT) + left[:, cut:] @ right[:, cut:].T) / count
