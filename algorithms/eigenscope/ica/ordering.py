"""Order and phase, which separation leaves free."""

import numpy as np

from eigenscope.arrays import Array, Integers
from eigenscope.ica.whitening import Whitening, signs_of


def canonical(W: Array, whitening: Whitening) -> Array:
    """Reorder and turn the unit rows of W, (k, k), by their patterns on the standardised channels.

    The strongest comes first, and each is real and positive on the channel where it is largest.
    """
    patterns = (whitening.inverse @ np.linalg.inv(W)).T * whitening.scale
    order = np.argsort(-np.vecdot(patterns, patterns).real, kind="stable")
    return (signs_of(patterns).conj()[:, None] * W)[order]


def best_pairs(similarity: Array) -> tuple[Integers, Integers]:
    """Rows, ascending, and the columns paired with them, taking the largest |similarity| first."""
    left = np.abs(similarity).astype(float)
    pairs = []
    for _ in range(min(left.shape)):
        row, column = divmod(int(left.argmax()), left.shape[1])
        pairs.append((row, column))
        left[row], left[:, column] = -1, -1
    rows, columns = np.array(sorted(pairs)).T
    return rows, columns


def follow(W: Array, guide: Array) -> Array:
    """The rows of W in the places and phases of the rows of `guide` that they resemble.

    Both act on the same whitened signals. Places that no row takes are left zero.
    """
    similarity = guide @ W.conj().T
    places, rows = best_pairs(similarity)
    overlap = similarity[places, rows]
    followed = np.zeros(guide.shape, similarity.dtype)
    followed[places] = np.sign(overlap + (overlap == 0))[:, None] * W[rows]
    return followed
