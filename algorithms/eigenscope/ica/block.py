"""ICA block by block, for a mixture that moves."""

from collections import deque
from dataclasses import replace
from time import perf_counter
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array
from eigenscope.checks import check_channel_count, check_recording
from eigenscope.estimator import NotFittedError
from eigenscope.gaps import USABLE, GapFinder
from eigenscope.ica import parameters
from eigenscope.ica.base import Separator
from eigenscope.ica.fixed_point import Rule, nearest_unitary, random_unitary, symmetric
from eigenscope.ica.identifiability import GAUSSIAN_OUTPUTS, at_most_one_gaussian
from eigenscope.ica.mathematics import CHAPTER, CONTRAST
from eigenscope.ica.ordering import canonical, follow
from eigenscope.ica.whitening import (
    Whitening,
    check_component_count,
    whiten_complete,
)
from eigenscope.mathematics import Declaration, Statement
from eigenscope.path import Path
from eigenscope.status import State, Status
from eigenscope.terms import Term


class BlockICA(Separator):
    """After every T samples, symmetric FastICA on the last N blocks, started from the last answer.

    Outputs keep their order and phase from block to block. `status_.step` counts samples.
    """

    title = "Block-adaptive ICA"
    equation = (
        r"M(w) = \sum_{b=1}^{N} E_{t \in \text{block } b}\,G(|w^* z(t)|^2),\quad T\ \text{samples a block}"
    )
    _declared = Declaration(
        cost=Statement(
            CONTRAST,
            "FastICA's contrast, on the latest blocks only. After each block, FastICA goes on from its "
            "last answer to a peak or a trough of it.",
        ),
        source=f"Separation block by block, as in {CHAPTER}.",
        symbols={
            "M": "The contrast, summed over the window.",
            "b": "Counts the blocks.",
            "N": ("The number of blocks in the window.", "n_blocks"),
            "T": ("The number of samples in a block.", "block_length"),
        },
    )

    block_length = parameters.count(
        200, 2000, "Block length T", "The samples between updates.", "samples", least=16, live=True
    )
    n_blocks = parameters.count(
        5,
        30,
        "Window N",
        "More blocks give a steadier answer, but lag behind a moving mixture.",
        "blocks",
        live=True,
    )
    contrast = parameters.contrast(live=True)
    max_iter = parameters.max_iter(50, "The most iterations to spend on one block.", live=True)
    tol = parameters.tol(1e-3, live=True)
    seed = parameters.seed()

    _gaps: GapFinder
    _waiting: Array  # the samples of the block that is still filling

    def fit_quietly(self, X: ArrayLike) -> Self:
        samples = self._samples(X)
        check_recording(samples)
        check_component_count(self.n_components, samples.shape[1])
        earlier = dict(vars(self))
        self._reset(samples, X)
        self.partial_fit(samples)
        if not self.__sklearn_is_fitted__():
            del self._waiting
            self._learn_names(None)
            vars(self).update(earlier)  # a refusal leaves an earlier fit as it was
            raise ValueError(
                f"These {len(samples)} samples fill no usable block of {self.block_length}. "
                "Shorten block_length, or pass a longer recording with channels that are not flat."
            )
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take the next samples. Those that do not fill a block wait for the next call."""
        samples = self._samples(X)
        if not hasattr(self, "_waiting"):
            self._reset(samples, X)
        self._check_names(X)
        check_channel_count(samples, self._waiting.shape[1])
        check_component_count(self.n_components, samples.shape[1])
        if np.iscomplexobj(samples) and not np.iscomplexobj(self._waiting):
            raise ValueError(
                "This stream began with real samples, and these are complex. Call fit to start again."
            )
        stream = np.concatenate([self._waiting, samples])
        whole = len(stream) - len(stream) % self.block_length
        for start in range(0, whole, self.block_length):
            self._take(stream[start : start + self.block_length])
        self._waiting = stream[whole:].copy()
        return self

    @property
    def path_(self) -> Path | None:
        self._require_fitted()
        if not self._frames:
            return None
        unmixing, means, ends, iterations, seconds = zip(*self._frames, strict=True)
        padded = [_with_rows(B, len(unmixing[-1])) for B in unmixing]
        return Path(
            np.array(ends), np.array(padded), seconds=np.array(seconds), means=np.array(means),
            iterations=np.array(iterations),
        )  # fmt: skip

    @property
    def step_name(self) -> str:
        return "block"

    def explain_step(self, step: int) -> list[Term]:
        iterations = self._path_with(step).iterations[step + 1]
        W, *change = super().explain_step(step)
        return [W, Term("FastICA iterations on the window", iterations), *change]

    @property
    def notices_(self) -> list[str]:
        return self.notices() if self.__sklearn_is_fitted__() or not hasattr(self, "_waiting") else []

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This BlockICA has no answer before its first {self.block_length} samples.")

    def _reset(self, samples: Array, X: object) -> None:
        self._learn_names(X)
        vars(self).pop("n_features_in_", None)
        self._waiting = samples[:0].copy()
        self._gaps = GapFinder(samples.shape[1])
        self._window: deque[Array] = deque()
        self._frames: list[tuple[Array, Array, int, int, float]] = []
        self._seen, self._seconds = 0, 0.0
        self.status_ = Status(State.MOVING, 0)

    def _take(self, block: Array) -> None:
        self._seen += len(block)
        self.status_ = replace(self.status_, step=self._seen)
        kept = block[self._gaps.kinds(block) == USABLE]
        if 4 * len(kept) < len(block):  # time passes, but nothing is learnt or forgotten
            return
        self._window.append(kept)
        while len(self._window) > self.n_blocks:
            self._window.popleft()
        window = np.concatenate(self._window)
        if len(window) > window.shape[1]:
            self._solve(window)

    def _solve(self, window: Array) -> None:
        began = perf_counter()
        whitening = whiten_complete(window, self.n_components)
        size = len(whitening.matrix)
        if size == 0:
            return
        blocks = whitening.blocks(window)
        last = self._last_answer(whitening) if self.__sklearn_is_fitted__() else None
        if last is None:
            start = random_unitary(size, np.iscomplexobj(window), self.seed)
        else:
            start = nearest_unitary(last[np.argsort(~last.any(axis=1), kind="stable")[:size]])
        W, status = symmetric(Rule(blocks, self.contrast), start, self.max_iter, self.tol, lambda W: None)
        identifiable = at_most_one_gaussian(W, blocks)
        state = State.TRACKING if status.state == State.CONVERGED else status.state
        W = canonical(W, whitening) if last is None else follow(W, last)
        self._adopt(
            W, whitening, Status(state, self._seen, identifiable), None if identifiable else GAUSSIAN_OUTPUTS
        )
        self._seconds += perf_counter() - began
        if self.record:
            self._frames.append((self.components_, self.mean_, self._seen, status.step, self._seconds))

    def _last_answer(self, whitening: Whitening) -> Array:
        """The last outputs as unit rows on the new whitened signals, with a zero row per new direction."""
        rows = self.components_ @ whitening.inverse
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300
        return _with_rows(rows, rows.shape[1])


def _with_rows(matrix: Array, count: int) -> Array:
    return np.pad(matrix, ((0, count - len(matrix)), (0, 0))) if len(matrix) < count else matrix
