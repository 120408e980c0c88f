"""Plain gradient steps on the two criteria of Zhang, Lou and Feng: the CCA quotient (3) and J (8).

A rule is a function `(w, R0w, Rtauw, eta)` that moves w one step.
"""

from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats
from eigenscope.compiled import loop_around
from eigenscope.extraction.base import ExtractionRule
from eigenscope.extraction.deflation import deflate_row
from eigenscope.extraction.mathematics import PAPER, log_cost
from eigenscope.extraction.pencil import as_pencil
from eigenscope.extraction.sums import add_sample
from eigenscope.kernel_algebra import add_scaled, dot, note_weights, set_scaled, times
from eigenscope.mathematics import Declaration, Statement
from eigenscope.terms import Term


def _up_the_quotient(w: Floats, R0w: Floats, Rtauw: Floats, eta: float) -> None:
    power, lagged = dot(w, R0w), dot(w, Rtauw)
    if power != 0:
        add_scaled(w, 2 * eta / power, Rtauw)
        add_scaled(w, -2 * eta * lagged / power**2, R0w)


def _down_the_cost(w: Floats, R0w: Floats, Rtauw: Floats, eta: float) -> None:
    lagged = dot(w, Rtauw)
    if lagged > 0:  # elsewhere J is undefined, and has no slope to follow
        add_scaled(w, -2 * eta, R0w)
        add_scaled(w, 2 * eta / lagged, Rtauw)


def _make_loop(rule: Callable[..., None], stamp: int) -> Callable[..., None]:
    def loop(
        W: Floats, R0: Floats, Rtau: Floats, pairs: Floats, X: Floats, memory: Floats, trace: Floats,
        tau: int, beta: float, eta: float, learn: bool,
    ) -> None:  # fmt: skip
        """With no samples in X, the matrices are fixed and `memory` only counts the steps."""
        _ = stamp
        k, n = W.shape
        A, R0w, Rtauw = np.empty((k, n)), np.empty(n), np.empty(n)
        first = len(memory) - len(trace)
        for t in range(first, len(memory)):
            if memory[t] and len(X):
                add_sample(R0, Rtau, pairs, X, memory, t, tau, beta, 0.5, W[0], R0w, Rtauw)
            if memory[t] and learn:
                for j in range(k):
                    if j or not len(X):
                        times(R0, W[j], R0w)
                        times(Rtau, W[j], Rtauw)
                    set_scaled(R0w, 1 / memory[t], R0w)
                    set_scaled(Rtauw, 1 / max(pairs[0], 1.0), Rtauw)
                    rule(W[j], R0w, Rtauw, eta)
                    deflate_row(W, j, R0, A)
            note_weights(trace, t - first, W)

    return loop


class DescentRule(ExtractionRule):
    """One step a sample, on the same running covariances as the quasi-Newton rule."""

    eta = param.Number(
        0.02, bounds=(0, None), inclusive_bounds=(False, False), softbounds=(1e-4, 1), label="Step η",
        doc="How far each step of plain gradient descent moves. On J it is in units of 1/variance.",
        metadata={"live": True, "scale": "log"},
    )  # fmt: skip

    _loop: ClassVar[Callable[..., None]]

    def iterate(self, R0: ArrayLike, Rtau: ArrayLike, start: ArrayLike, steps: int) -> Floats:
        """(steps + 1, channels): the path of w from `start` on fixed matrices."""
        covariance, lagged, path = as_pencil(R0, Rtau, start, steps)
        type(self)._loop(
            path[:1].copy(), covariance, lagged, np.ones(1), path[:0], np.ones(steps),
            path[1:].reshape(steps, 1, len(lagged)), self.tau, 1.0, float(self.eta), True,
        )  # fmt: skip
        return path

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        type(self)._loop(
            self._weights, self._R0, self._Rtau, self._pairs, X, memory, trace,
            self.tau, float(self.beta), float(self.eta), self._is_warm,
        )  # fmt: skip


class QuotientGradient(DescentRule):
    """Climbs w'Rτ w / w'R0 w. The slope is at right angles to w, so w grows and the steps shrink."""

    title = "Gradient on the quotient"
    update_text = "J = (w @ Rtau @ w)/(w @ R0 @ w); w + 2*eta/(w @ R0 @ w)*(Rtau @ w - J*R0 @ w)"
    equation = (
        r"\tilde J = \dfrac{w^\top R_\tau w}{w^\top R_0 w},\quad "
        r"w \leftarrow w + \dfrac{2\eta}{w^\top R_0 w}\big(R_\tau w - \tilde J\,R_0 w\big)"
    )
    _declared = Declaration(
        cost=Statement(
            r"\tilde J = \dfrac{w^\top R_\tau w}{w^\top R_0 w}",
            "The autocorrelation of the output at lag τ, whatever the length of w. The step is η times "
            "its gradient, uphill.",
        ),
        source=f"Plain gradient ascent on criterion (3) of {PAPER}.",
        symbols={r"\tilde J": "The quotient that is to be made greatest."},
    )
    _loop = staticmethod(loop_around(_up_the_quotient, _make_loop))

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        w = before._weights[0]
        R0w, Rtauw = self._covariance() @ w, self._lagged_covariance() @ w
        terms = [Term("w", w), Term("R₀ w", R0w), Term("Rτ w", Rtauw)]
        if (power := w @ R0w) == 0:
            return [*terms, Term("w′R₀ w, which leaves J̃ undefined", power)]
        quotient = w @ Rtauw / power
        step = 2 * self.eta / power * (Rtauw - quotient * R0w)
        return [*terms, Term("J̃", quotient), Term("2η (Rτ w − J̃ R₀ w) / w′R₀ w", step)]


class CostGradient(DescentRule):
    """Descends J along its gradient, equation (31)."""

    title = "Gradient on J"
    update_text = "w - 2*eta*(R0 @ w - Rtau @ w/(w @ Rtau @ w))"
    equation = (
        r"J = w^\top R_0 w - \log w^\top R_\tau w,\quad "
        r"w \leftarrow w - 2\eta\Big(R_0 w - \dfrac{R_\tau w}{w^\top R_\tau w}\Big)"
    )
    _declared = Declaration(
        cost=log_cost("The step is η times its gradient, downhill."),
        source=f"Plain gradient descent on criterion (8) of {PAPER}.",
    )
    minimises_cost = True
    _loop = staticmethod(loop_around(_down_the_cost, _make_loop))

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        w = before._weights[0]
        R0w, Rtauw = self._covariance() @ w, self._lagged_covariance() @ w
        terms = [Term("w", w), Term("R₀ w", R0w), Term("Rτ w", Rtauw)]
        if (lagged := w @ Rtauw) <= 0:
            return [*terms, Term("w′Rτ w, which leaves J undefined", lagged)]
        step = -2 * self.eta * (R0w - Rtauw / lagged)
        return [*terms, Term("w′Rτ w", lagged), Term("− 2η (R₀ w − Rτ w / w′Rτ w)", step)]
