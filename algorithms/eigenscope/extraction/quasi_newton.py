"""Quasi-Newton descent on J(w) = w'R0 w − log(w'Rτ w), after Zhang, Lou and Feng."""

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined, kernel
from eigenscope.extraction.base import ExtractionRule
from eigenscope.small import add_scaled, blend_outer, dot, note_weights, set_scaled, times, update_inverse

KAPPA = 1.0
# With a short memory even Rτ + R0 can be indefinite for a while, and λ = 0 would trap w at zero.
SMALLEST_LAMBDA = 0.01


class QuasiNewtonCCA(ExtractionRule):
    """Extracts the sources with the highest autocorrelation at lag τ, with no step size to choose.

    Later components come from Householder deflation in sensor space. With B the basis orthogonal to
    a = R0 w (`householder_basis`), a stage on B'R0 B and B'Rτ B needs only B (B'R0 B)⁻¹ B', which is
    Q − w w'/(w'a). So each stage costs O(n²) a sample, and no sample passes through a moving B.
    """

    title = "Quasi-Newton CCA"
    equation = (
        r"R_\tau \leftarrow \beta R_\tau + x_t\,x_{t-\tau}^\top,\quad p = R_\tau w,\quad "
        r"\lambda = w^\top p,\quad w \leftarrow \dfrac{3\lambda\,R_0^{-1} p}{\lambda^2 + 2\,p^\top R_0^{-1} p}"
    )

    n_components = param.Integer(1, bounds=(1, None), label="Sources to extract", doc="How many, in turn.")
    as_printed = param.Boolean(
        False, label="As printed",
        doc="The paper's form: Rτ is not symmetrised or shifted, and Q and Rτ start at I. It depends on the "
        "unit, and takes a strongly negative autocorrelation for a high one.",
    )  # fmt: skip

    def _begin(self, channels: int) -> Floats:
        super()._begin(channels)
        if self.n_components > channels:
            raise ValueError(f"n_components is {self.n_components}, but there are only {channels} channels.")
        self._Q = KAPPA * np.eye(channels)
        if self.as_printed:
            self._Rtau += KAPPA * np.eye(channels)
        return _first_weights(self.n_components, channels)

    def _recheck(self) -> None:
        if self.as_printed:
            return
        # Q is renewed from R0 on the directions that hold signal: no unit, lost rank or silence winds it up.
        whitener = self.span_.whitener
        self._Q = whitener.T @ whitener / self._gate.memory
        power = self._power(self._weights, self._covariance())
        fresh = (self._gate.admitted == self._warm_up) | ~(power > 1e-6)
        if fresh.any():
            self._weights[fresh] = self._restart(whitener)[fresh]

    def _restart(self, whitener: Floats) -> Floats:
        spread = np.sqrt(self._covariance().diagonal()).clip(1e-150)
        return _first_weights(*self._weights.shape) / spread * whitener.any(axis=0)

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        X, memory = self._with_past(centred, memory)
        _run(
            self._weights, self._Q, self._R0, self._Rtau, self._pairs, X, memory, trace,
            self.tau, float(self.beta), self.as_printed, self._is_warm or self.as_printed,
        )  # fmt: skip


def _first_weights(count: int, channels: int) -> Floats:
    """The paper's row of ones, then rows independent of it."""
    return np.cos(np.outer(np.arange(count), np.arange(channels) + 0.5) * np.pi / channels)


@inlined
def accumulate_lagged(Rtau: Floats, beta: float, x: Floats, earlier: Floats, symmetric: bool) -> None:
    share = 0.5 if symmetric else 0.0
    for i in range(len(x)):
        for j in range(len(x)):
            Rtau[i, j] = beta * Rtau[i, j] + (1 - share) * x[i] * earlier[j] + share * earlier[i] * x[j]


@kernel
def _run(
    W: Floats, Q: Floats, R0: Floats, Rtau: Floats, pairs: Floats, X: Floats, memory: Floats, trace: Floats,
    tau: int, beta: float, as_printed: bool, learn: bool,
) -> None:  # fmt: skip
    k, n = W.shape
    A, p, q, nothing = np.empty((k, n)), np.empty(n), np.empty(n), np.zeros(n)
    first = len(X) - len(trace)
    for t in range(first, len(X)):
        if memory[t]:
            paired = t >= tau and memory[t - tau] > 0
            pairs[0] = beta * pairs[0] + paired
            blend_outer(R0, beta, 1.0, X[t])
            accumulate_lagged(Rtau, beta, X[t], X[t - tau] if paired else nothing, not as_printed)
            if learn:
                update_inverse(Q, beta, 1.0, X[t], q)
                for j in range(k):
                    _newton_step(W, j, A, Q, R0, Rtau, memory[t], as_printed, p, q)
        note_weights(trace, t - first, W)


@inlined
def _newton_step(
    W: Floats, j: int, A: Floats, Q: Floats, R0: Floats, Rtau: Floats, count: float, as_printed: bool,
    p: Floats, q: Floats,
) -> None:  # fmt: skip
    """Equation (14) for row j. Dividing the sums by `count` gives the output unit variance."""
    w = W[j]
    _deflate(w, W, A, j)
    times(Rtau, w, p)
    floor = -np.inf
    if not as_printed:
        # This is a power iteration, which takes the largest |λ|. On Rτ + R0 that is the largest λ.
        times(R0, w, q)
        floor = SMALLEST_LAMBDA * dot(w, q) / count
        add_scaled(p, 1.0, q)
    lam = max(dot(w, p) / count, floor)
    times(Q, p, q)
    _deflate(q, W, A, j)
    denominator = lam * lam + 2 * dot(p, q) / count
    if denominator > 0 or as_printed:
        set_scaled(w, 3 * lam / denominator, q)
    if j + 1 < len(W):
        times(R0, w, A[j])
        power = dot(w, A[j])
        set_scaled(A[j], 1 / power if power > 0 else 0.0, A[j])


@inlined
def _deflate(v: Floats, W: Floats, A: Floats, stages: int) -> None:
    """Bring v into the range of B: orthogonal to the steering vector of each earlier stage."""
    for i in range(stages):
        add_scaled(v, -dot(A[i], v), W[i])
