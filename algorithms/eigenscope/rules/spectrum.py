"""The eigenvalues of a Jacobian that was measured by differences, and so is known only to its `floor`."""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
from scipy.sparse.csgraph import connected_components

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.rules.mean_step import RESOLUTION, ROUNDING


def floor(change: Floats) -> float:
    return ROUNDING + RESOLUTION * np.abs(change).max()


def eigenpairs(change: Floats) -> Iterator[tuple[Integers, Array, Array]]:
    """Each group of errors that act on each other, with its eigenvalues and their vectors as columns.

    Solved apart, modes that share an eigenvalue do not mix.
    """
    least = floor(change)
    count, labels = connected_components(np.abs(change) > least, directed=False)
    for group in (np.flatnonzero(labels == label) for label in range(count)):
        block = change[np.ix_(group, group)]
        if len(group) == 1:
            yield group, block[0], np.ones((1, 1))
            continue
        values, left, right = scipy.linalg.eig(block, left=True)
        # A double zero with one eigenvector is split by the square root of the error, into a false slow pair.
        condition = 1 / np.abs(np.sum(left.conj() * right, axis=0)).clip(1e-300)
        blur = np.minimum(least * condition, np.sqrt(least * np.abs(block).max()))
        yield group, np.where(np.abs(values) < blur, 0, values), right


def rates(change: Floats) -> Array:
    return np.concatenate([values for _, values, _ in eigenpairs(change)])


def reachable(change: Floats, weights: int, start: Floats) -> Floats:
    """Columns that span the weights, and the errors of the state that they or its `start` can bring about.

    No other error arises: a symmetric matrix that is kept so, for one, never becomes skew.
    """
    inner, basis = change[weights:, weights:], np.zeros((len(start), 0))
    fresh = np.column_stack([change[weights:, :weights], start / max(1, np.abs(start).max())])
    while fresh.size and basis.shape[1] < len(start):
        vectors, sizes, _ = np.linalg.svd(fresh - basis @ (basis.T @ fresh), full_matrices=False)
        found = vectors[:, sizes > 100 * floor(change)]
        basis, fresh = np.hstack([basis, found]), inner @ found
    return scipy.linalg.block_diag(
        np.eye(weights), basis if basis.shape[1] < len(start) else np.eye(len(start))
    )
