"""Orthogonal iteration on the inverse of the running covariance."""

from typing import Self

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import kernel
from eigenscope.kernel_algebra import (
    add_scaled,
    blend_outer,
    dot,
    note_weights,
    set_scaled,
    times,
    update_inverse,
)
from eigenscope.mathematics import Declaration
from eigenscope.minor.base import MinorRule, component_count
from eigenscope.minor.mathematics import subspace_power
from eigenscope.terms import Term

# Added to each variance, as a share of it, so that a redundancy among the channels still has an inverse.
RIDGE = 1e-9


class InverseIteration(MinorRule):
    """Keeps R⁻¹ by rank-one updates and takes W <- orth(R⁻¹ W) at each sample.

    It has no step size, is as fast on a wide spectrum as on a narrow one, and needs no more samples than a
    batch eigendecomposition does.
    """

    title = "Inverse iteration"
    update_text = "orth(inv(R) @ W)"
    equation = (
        r"u = Q\,x,\quad Q \leftarrow \dfrac{1}{\beta}\Big(Q - \dfrac{u\,u^\top}{\beta + x^\top u}\Big),\quad "
        r"W \leftarrow \operatorname{orth}(Q\,W)"
    )
    _declared = Declaration(
        cost=subspace_power(
            "The rule follows no gradient: multiplying by the inverse of R magnifies the minor components"
            " most."
        ),
        source="The textbook orthogonal iteration, on an inverse that is kept by rank-one updates. It is not"
        " in the papers.",
        symbols={
            "Q": "The inverse of the running sum of x x′, and so of R up to a factor.",
            "u": "The new sample, multiplied by Q.",
        },
    )

    n_components = component_count()

    def _begin(self, channels: int) -> Floats:
        self._Q = np.zeros((channels, channels))
        return super()._begin(channels)

    def _recheck(self) -> None:
        self._leave_out_flat_channels()
        variance = self._R.diagonal()
        scale = np.zeros(len(variance))
        np.power(variance, -0.5, out=scale, where=variance > 0)
        scales = np.outer(scale, scale)
        self._Q = np.linalg.inv(self._R * scales + RIDGE * np.eye(len(scale))) * scales

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        _run(self._weights, self._Q, self._R, centred, memory, trace, self._is_warm)

    def _has_arrived(self) -> bool:
        return self._is_long_run() and self._matches_eigenvectors()

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        W, memory = before._weights.T, self._gate.memory
        if memory == np.inf:
            return [Term("W", W), Term("Q = R⁻¹", self._Q.copy()), Term("Q W", self._Q @ W)]
        # The equation's Q inverts the sum of x x', and the one kept here inverts their mean.
        u, Q = before._Q @ x * self.beta / (memory - 1), self._Q / memory
        return [Term("x", x), Term("u = Q x", u), Term("next Q", Q), Term("W", W), Term("Q W", Q @ W)]


@kernel
def _run(W: Floats, Q: Floats, R: Floats, X: Floats, memory: Floats, trace: Floats, learn: bool) -> None:
    u = np.empty(W.shape[1])
    for t in range(len(X)):
        if 0 < memory[t] < np.inf:
            blend_outer(R, 1 - 1 / memory[t], 1 / memory[t], X[t])
            if learn:
                update_inverse(Q, 1 - 1 / memory[t], 1 / memory[t], X[t], u)
        for j in range(len(W) if memory[t] and learn else 0):
            times(Q, W[j], u)
            for i in range(j):
                add_scaled(u, -dot(W[i], u), W[i])
            length = np.sqrt(dot(u, u))
            if length > 0:
                set_scaled(W[j], 1 / length, u)
        note_weights(trace, t, W)
