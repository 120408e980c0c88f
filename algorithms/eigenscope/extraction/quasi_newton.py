"""Quasi-Newton descent on J(w) = w'R0 w − log(w'Rτ w), after Zhang, Lou and Feng.

The variants differ in p, so each is a function `(w, R0w, Rtauw, C, count, p) -> λ` that fills p. R0, Rτ and
p are sums over `count` samples, as in the paper; dividing by it gives the output unit variance.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined, loop_around
from eigenscope.extraction.base import SOLVED_COSINE, ExtractionRule, first_weights
from eigenscope.extraction.deflation import deflate, steering_vector
from eigenscope.extraction.mathematics import PAPER, log_cost
from eigenscope.extraction.pencil import as_pencil
from eigenscope.extraction.sums import add_sample
from eigenscope.kernel_algebra import dot, note_weights, set_scaled, times, update_inverse
from eigenscope.mathematics import Declaration
from eigenscope.rank import Span, signal_span
from eigenscope.terms import Term

KAPPA = 1.0
# With a short memory even Rτ + R0 can be indefinite for a while, and λ = 0 would trap w at zero.
SMALLEST_LAMBDA = 0.01
NO_NOISE = np.zeros((0, 0))
NEWTON_STEP = (
    r"\lambda = w^\top p,\quad w \leftarrow \dfrac{3\lambda\,R_0^{-1} p}{\lambda^2 + 2\,p^\top R_0^{-1} p}"
)
SHIFTED = (
    r"R_\tau \leftarrow \beta R_\tau + (x_t\,x_{t-\tau}^\top + x_{t-\tau}\,x_t^\top)/2,\quad "
    r"p = (R_\tau + R_0)\,w,\quad " + NEWTON_STEP
)


def printed(w: Floats, R0w: Floats, Rtauw: Floats, C: Floats, count: float, p: Floats) -> float:
    """p = Rτ w and λ = w'p."""
    set_scaled(p, 1.0, Rtauw)
    return dot(w, p) / count


def shifted(w: Floats, R0w: Floats, Rtauw: Floats, C: Floats, count: float, p: Floats) -> float:
    """p = (Rτ + R0) w. The rule is a power iteration, which takes the largest |λ|: here, the largest λ."""
    for i in range(len(w)):
        p[i] = Rtauw[i] + R0w[i]
    return max(dot(w, p), SMALLEST_LAMBDA * dot(w, R0w)) / count


@inlined
def equation_14(w: Floats, lam: float, p: Floats, q: Floats, count: float, careful: bool) -> None:
    """w <- 3 λ q / (λ² + 2 p'q), with q = R0⁻¹ p. A careful rule keeps w where that is 0/0."""
    denominator = lam * lam + 2 * dot(p, q) / count
    stays, factor = careful & (not denominator > 0), 3 * lam / denominator
    for i in range(len(w)):
        w[i] = w[i] if stays else factor * q[i]


def make_stream_loop(variant: Callable[..., float], stamp: int) -> Callable[..., None]:
    def loop(
        W: Floats, Q: Floats, R0: Floats, Rtau: Floats, C: Floats, pairs: Floats, X: Floats, memory: Floats,
        trace: Floats, tau: int, beta: float, mirror: float, careful: bool, learn: bool,
    ) -> None:  # fmt: skip
        _ = stamp
        (k, n), w, first = W.shape, W[0], len(X) - len(trace)
        A, u, p, q = np.empty((k, n)), np.empty(n), np.empty(n), np.empty(n)
        R0w, Rtauw = np.empty(n), np.empty(n)
        for t in range(first, len(X)):
            count = memory[t]
            if count:  # R0 <- β R0 + x x' and Rτ <- β Rτ + x x_τ'
                add_sample(R0, Rtau, pairs, X, memory, t, tau, beta, mirror, w, R0w, Rtauw)
            if count and learn:
                update_inverse(Q, beta, 1.0, X[t], u)  # Q <- (Q − u u'/(β + x'u)) / β, with u = Q x
                lam = variant(w, R0w, Rtauw, C, count, p)
                times(Q, p, q)
                equation_14(w, lam, p, q, count, careful)

                for j in range(1, k):  # the same step on what (17) to (21) leave
                    later = W[j]
                    steering_vector(W[j - 1], R0, C, count, A[j - 1], u)
                    deflate(later, W, A, j)
                    times(R0, later, R0w)
                    times(Rtau, later, Rtauw)
                    lam = variant(later, R0w, Rtauw, C, count, p)
                    times(Q, p, q)
                    deflate(q, W, A, j)
                    equation_14(later, lam, p, q, count, careful)
            note_weights(trace, t - first, W)

    return loop


def _make_fixed_loop(variant: Callable[..., float], stamp: int) -> Callable[..., None]:
    def loop(path: Floats, Q: Floats, R0: Floats, Rtau: Floats, C: Floats, careful: bool) -> None:
        _, n, w = stamp, len(Q), path[0].copy()
        R0w, Rtauw, p, q = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
        for t in range(1, len(path)):
            times(R0, w, R0w)
            times(Rtau, w, Rtauw)
            lam = variant(w, R0w, Rtauw, C, 1.0, p)
            times(Q, p, q)
            equation_14(w, lam, p, q, 1.0, careful)
            set_scaled(path[t], 1.0, w)

    return loop


_stream_printed, _stream_shifted = (loop_around(each, make_stream_loop) for each in (printed, shifted))
_fixed_printed, _fixed_shifted = (loop_around(each, _make_fixed_loop) for each in (printed, shifted))


class NewtonRule(ExtractionRule):
    """The shifted iteration on a symmetric Rτ, with room for a noise covariance C to be taken out of R0."""

    _declared = Declaration(
        symbols={
            "p": "The filter, multiplied by the lagged covariance or its shifted form.",
            r"\lambda": "The running estimate of the eigenvalue.",
        }
    )

    minimises_cost = True

    def _begin(self, channels: int) -> Floats:
        self._Q, self._C = KAPPA * np.eye(channels), NO_NOISE
        return super()._begin(channels)

    def _renew(self) -> None:
        self._renew_on(self.span_)

    def _renew_on(self, span: Span) -> None:
        # Q is renewed from R0 on the directions that hold signal: no unit, lost rank or silence winds it up.
        self._Q = span.whitener.T @ span.whitener / self._gate.memory
        power = self._power(self._weights, self._covariance())
        fresh = (self._gate.admitted == self._warm_up) | ~(power > 1e-6)
        if fresh.any():
            spread = np.sqrt(self._covariance().diagonal()).clip(1e-150)
            restart = first_weights(*self._weights.shape) / spread * span.whitener.any(axis=0)
            self._weights[fresh] = restart[fresh]

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        self._run(_stream_shifted, X, memory, trace)

    def _run(
        self, loop: Callable[..., None], X: Floats, memory: Floats, trace: Floats, mirror: float = 0.5,
        careful: bool = True,
    ) -> None:  # fmt: skip
        loop(
            self._weights, self._Q, self._R0, self._Rtau, self._C, self._pairs, X, memory, trace,
            self.tau, float(self.beta), mirror, careful, not self._waits(),
        )  # fmt: skip

    def _is_solution(self) -> bool:
        # The other eigenvectors are saddles, where nearly equal eigenvalues can hold w for a whole recording.
        in_order = self._likeness().diagonal()
        return len(in_order) == len(self._weights) and bool((in_order >= SOLVED_COSINE).all())

    def _has_arrived(self) -> bool:
        return self._is_long_run() and self._is_solution()

    def _p_terms(self, w: Floats, R0: Floats, Rtau: Floats) -> list[Term]:
        """The terms up to p."""
        return [Term("p = (Rτ + R₀) w", (Rtau + R0) @ w)]

    def _lambda_term(self, w: Floats, p: Floats, R0: Floats) -> Term:
        floor = SMALLEST_LAMBDA * w @ R0 @ w
        return Term("λ = w′p", w @ p) if w @ p >= floor else Term("λ, kept above zero", floor)

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        w, count, R0 = before._weights[0], self._gate.memory, self._covariance()
        terms = self._p_terms(w, R0, self._Rtau / count)
        p = np.asarray(terms[-1].value)
        lam, q = self._lambda_term(w, p, R0), count * self._Q @ p
        with np.errstate(invalid="ignore"):
            factor = np.multiply(3, lam.value) / (np.square(lam.value) + 2 * p @ q)
        step = [lam, Term("q = R₀⁻¹p", q), Term("3λ / (λ² + 2 p′q)", factor)]
        return [*self._sample_terms(before, x), *terms, *step]


class QuasiNewtonCCA(NewtonRule):
    """Extracts the sources with the highest autocorrelation at lag τ, with no step size to choose."""

    title = "Quasi-Newton CCA"
    equation = (
        r"R_\tau \leftarrow \beta R_\tau + x_t\,x_{t-\tau}^\top,\quad p = R_\tau w,\quad " + NEWTON_STEP
    )
    _declared = Declaration(
        cost=log_cost("The rule takes Newton's step with an approximate Hessian, so it needs no step size."),
        source=f"{PAPER}, equation (14). Unless it runs as printed, Rτ is made symmetric and R₀ is added to "
        "it, so that a negative autocorrelation cannot win.",
        variants=(SHIFTED,),
    )

    as_printed = param.Boolean(
        False, label="As printed",
        doc="The paper's form: Rτ is not symmetrised or shifted, and Q and Rτ start at I. It depends on the "
        "unit, and takes a strongly negative autocorrelation for a high one.",
    )  # fmt: skip

    @property
    def equation_in_use(self) -> str:
        return self.equation if self.as_printed else SHIFTED

    def iterate(self, R0: ArrayLike, Rtau: ArrayLike, start: ArrayLike, steps: int) -> Floats:
        """(steps + 1, channels): the path of w from `start` on fixed matrices."""
        covariance, lagged, path = as_pencil(R0, Rtau, start, steps)
        whitener = signal_span(covariance).whitener
        loop = _fixed_printed if self.as_printed else _fixed_shifted
        loop(path, whitener.T @ whitener, covariance, lagged, NO_NOISE, not self.as_printed)
        return path

    # As printed, the rule starts from κI at the first sample, and nothing is ever renewed.

    def _begin(self, channels: int) -> Floats:
        weights = super()._begin(channels)
        if self.as_printed:
            self._Rtau += KAPPA * np.eye(channels)
        return weights

    def _waits(self) -> str | None:
        return None if self.as_printed else super()._waits()

    def _is_solution(self) -> bool:
        return ExtractionRule._is_solution(self) if self.as_printed else super()._is_solution()

    def _renew(self) -> None:
        if not self.as_printed:
            super()._renew()

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        if self.as_printed:
            self._run(_stream_printed, X, memory, trace, mirror=0.0, careful=False)
        else:
            super()._learn(X, memory, trace)

    def _p_terms(self, w: Floats, R0: Floats, Rtau: Floats) -> list[Term]:
        return [Term("p = Rτ w", Rtau @ w)] if self.as_printed else super()._p_terms(w, R0, Rtau)

    def _lambda_term(self, w: Floats, p: Floats, R0: Floats) -> Term:
        return Term("λ = w′p", w @ p) if self.as_printed else super()._lambda_term(w, p, R0)
