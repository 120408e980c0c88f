"""The FastICA iteration on whitened signals. The rows of W are the w*, so that y = W z."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgesdd, zgesdd

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.compiled import kernel
from eigenscope.ica.contrasts import AUTO, CONTRASTS, SOFT_SQRT, apply_nonlinearity, best_contrasts
from eigenscope.ica.products import inner_products
from eigenscope.ica.recorder import Watcher
from eigenscope.status import State, Status

# "auto" chooses once the rows have nearly settled. It chooses again if they move on, but not for ever: a
# Gaussian output never settles.
NEARLY_SETTLED = 0.1
CHOOSING_STEPS = 40
CHOOSING_SAMPLES = 2048
MIN_STEP_SIZE = 1 / 16
# Before this, a short step may be the slow way off a saddle, with much still to gain.
PATIENCE = 50


@dataclass(eq=False)
class Update:
    """One step, for the rows that it moves: all of them, or one by deflation."""

    rows: Array
    terms: tuple[Array, Array, Array]  # the rule's three, in its order and without their signs
    weights: Floats  # what each row's sum is multiplied by, where rows have contrasts of their own
    share: float = 1.0  # of the full step that was taken
    following: Array | None = None  # the same rows, once they are orthonormal again


class Rule:
    """w ← E[z ȳ g] − E[g + u g'] w − E[g' ȳ²] E[z z'] w̄, with the means taken over all the blocks."""

    def __init__(
        self, blocks: list[Array], contrast: str, as_printed: bool = False, record: bool = False
    ) -> None:
        self.blocks, self.as_printed = blocks, as_printed
        self.record = record
        self.updates: list[Update] = []
        self.kind = CONTRASTS.index(contrast)
        self.count = sum(block.shape[1] for block in blocks)
        self.is_complex = np.iscomplexobj(blocks[0])
        if self.is_complex:
            self.pseudo_covariance = sum(block @ block.T for block in blocks) / self.count

    def __call__(self, W: Array, kinds: Integers, weights: Floats) -> Array:
        single = W.astype(self.blocks[0].dtype)
        gradient, sums = np.zeros(W.shape, W.dtype), np.zeros((2, len(W)), single.dtype)
        for Z in self.blocks:
            Y = single.dot(Z)
            apply_nonlinearity(Y, kinds, sums)
            gradient += inner_products(Y, Z)
        if self.as_printed:  # the printed rule takes E[z z'] = 0
            sums[1] = 0
        twisted = (W @ self.pseudo_covariance).conj() if self.is_complex else W
        if self.record:
            slope, twist = sums[..., None] / self.count
            self.updates.append(Update(W, (gradient / self.count, slope * W, twist * twisted), weights))
        _finish(gradient, sums, W, twisted, weights, self.count)
        return gradient

    def choose(self, W: Array) -> tuple[Integers, Floats]:
        """Each row's best contrast and weight, judged on samples from all over the recording."""
        stride = self.count // CHOOSING_SAMPLES | 1
        Z = np.concatenate([block[:, ::stride] for block in self.blocks], axis=1)
        return best_contrasts(W.astype(Z.dtype).dot(Z), self.is_complex)


def symmetric(
    rule: Rule, W: Array, max_iter: int, tol: float, watch: Watcher, stop_early: bool = False
) -> tuple[Array, Status]:
    """Update all rows at once, then take the nearest unitary matrix."""
    return _iterate(rule, W, nearest_unitary, max_iter, tol, watch, stop_early)


def deflation(rule: Rule, W: Array, max_iter: int, tol: float, watch: Watcher) -> tuple[Array, Status]:
    """Find one row at a time, each orthogonal to those before: w ← (I − W W*) w."""
    W, steps, state = W.copy(), 0, State.CONVERGED
    for found in range(len(W) - 1):  # the last row has no freedom left

        def deflate(row: Array, others: Array = W[:found]) -> Array:
            row = row - row @ others.conj().T @ others
            return row / np.linalg.norm(row)

        def place(row: Array, index: int = found) -> None:
            W[index] = row[0]
            W[index:] = np.linalg.qr(W.T).Q.T[index:]  # the waiting rows make way
            watch(W.copy())

        _, status = _iterate(rule, W[found : found + 1].copy(), deflate, max_iter, tol, place)
        steps += status.step
        if status.state != State.CONVERGED:
            state = status.state
    return W, Status(state, steps)


def nearest_unitary(W: Array) -> Array:
    """(W W*)^(−1/2) W. LAPACK is called directly: on a few channels the wrapper costs more than the SVD."""
    left, _, right, _ = (zgesdd if W.dtype.kind == "c" else dgesdd)(W, full_matrices=False)
    return left.dot(right)


def random_unitary(size: int, is_complex: bool, seed: int | None) -> Array:
    draws = np.random.default_rng(seed).standard_normal((2, size, size))
    return nearest_unitary(draws[0] + 1j * draws[1] if is_complex else draws[0])


def _iterate(
    rule: Rule, W: Array, constrain: Callable[[Array], Array], max_iter: int, tol: float, watch: Watcher,
    stop_early: bool = False,
) -> tuple[Array, Status]:  # fmt: skip
    kinds = np.full(len(W), SOFT_SQRT if rule.kind == AUTO else rule.kind)
    weights, chosen_at = np.ones(len(W)), None
    before, step_size, bouncing = W, 1.0, False
    for step in range(1, max_iter + 1):
        pulls = rule(W, kinds, weights)
        new = constrain(pulls)
        change = _align(new, W)
        # Where the model fits badly the full step jumps to and fro, and a shorter one settles.
        bouncing = step > 8 and _align(new.copy(), before) < 0.7 * change
        if bouncing and not rule.as_printed:
            step_size = max(step_size / 2, MIN_STEP_SIZE)
        is_spent = stop_early and step > PATIENCE and not bouncing and _turn(pulls, W, new) < rule.count**-0.5
        before, W = W, new if step_size == 1 else constrain(W + step_size * (new - W))
        if rule.record:
            rule.updates[-1].share, rule.updates[-1].following = step_size, W
        watch(W)
        may_choose = (
            rule.kind == AUTO and step <= CHOOSING_STEPS and (change < NEARLY_SETTLED or step % 10 == 0)
        )
        if may_choose and (chosen_at is None or _align(W.copy(), chosen_at) > NEARLY_SETTLED):
            (kinds, weights), chosen_at = rule.choose(W), W
        elif change < tol or is_spent:
            return W, Status(State.CONVERGED, step)
    return W, Status(State.OSCILLATING if bouncing else State.MOVING, max_iter)


def _turn(pulls: Array, W: Array, new: Array) -> float:
    """The root mean square angle of a step, with each row weighted by how far it is from Gaussian.

    On real recordings the nearly Gaussian rows drift for hundreds of steps, and gain next to nothing.
    """
    now, then = (np.abs(np.sum(pulls * rows.conj(), axis=1)).sum() for rows in (W, new))
    return float(np.sqrt(2 * max(1 - now / then, 0))) if then else 0.0


@kernel
def _finish(gradient: Array, sums: Array, W: Array, twisted: Array, weights: Floats, count: int) -> None:
    """Subtract the rule's last two terms. Compiled, as on a few channels each NumPy call rivals the pass."""
    for i in range(W.shape[0]):
        for j in range(W.shape[1]):
            gradient[i, j] -= sums[0, i] * W[i, j] + sums[1, i] * twisted[i, j]
            gradient[i, j] *= weights[i] / count


@kernel
def _align(new: Array, old: Array) -> float:
    """The rule leaves each row's phase free: turn it to the nearest, and return the largest change left."""
    change = 0.0
    for i in range(new.shape[0]):
        overlap = new.dtype.type(0)
        for j in range(new.shape[1]):
            overlap += new[i, j].conjugate() * old[i, j]
        for j in range(new.shape[1]):
            if overlap != 0:
                new[i, j] *= overlap / abs(overlap)
            change = max(change, abs(new[i, j] - old[i, j]))
    return change
