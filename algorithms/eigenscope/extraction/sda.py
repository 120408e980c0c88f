"""The sequential diagonalisation algorithm: least Σ_k |R_k w − d_k t|² with |t| = |d| = 1, by turns.

Reconstructed from a citation. It may differ from the published form.
"""

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.compiled import kernel
from eigenscope.extraction.batch import MAX_ITERATIONS, TOLERANCE, BatchRule, leading_vector
from eigenscope.extraction.deflation import normalise
from eigenscope.extraction.mathematics import MIXED, reconstructed_from
from eigenscope.extraction.sums import add_lag, symmetric
from eigenscope.kernel_algebra import add_scaled, dot, times
from eigenscope.mathematics import Declaration, Statement


class SDA(BatchRule):
    """Finds a filter that every lagged covariance sends the same way. Reconstructed.

    Every source is a solution, so the start picks the one that comes out.
    """

    title = "SDA"
    equation = (
        r"w \leftarrow \big(\textstyle\sum_k R_{k\tau}^2\big)^{-1} \sum_k d_k R_{k\tau}\,t,\quad "
        r"d_k \propto t^\top R_{k\tau} w,\quad t \propto \sum_k d_k R_{k\tau} w"
    )
    _declared = Declaration(
        model=Statement(
            r"x_n = A\,s_n,\quad z_n = V x_n,\quad y_n = w^\top z_n,\quad R_{k\tau} = E[z_n\,z_{n-k\tau}^\top]",
            f"{MIXED} Several lags are used at once.",
        ),
        cost=Statement(
            r"\textstyle\sum_k \lVert R_{k\tau}\,w - d_k\,t \rVert^2,\quad \lVert t \rVert = \lVert d \rVert = 1",
            "It is zero when every lagged covariance sends w in one direction, as it does for each "
            "source. The rule lowers it in w, d and t by turns.",
        ),
        source=reconstructed_from(
            "Li and Zhang, “Sequential blind extraction adopting second-order statistics”, 2007"
        ),
        symbols={
            "n": "The time, in samples.",
            "R": "The covariance of the whitened channels at one lag, made symmetric.",
            "k": ("Counts the lags 0, τ, 2τ and so on.", "n_lags"),
            "t": "The direction that all lags share.",
            "d": "How far each lag sends w in that direction.",
        },
    )
    reconstructed = True

    n_lags = param.Integer(
        3,
        bounds=(1, 100),
        softbounds=(1, 8),
        label="Lags for SDA",
        doc="It uses lags 0, τ, 2τ, up to this many τ.",
    )
    start_at_ones = param.Boolean(
        False, label="Start SDA at ones",
        doc="Otherwise it starts at the leading eigenvector for lag τ, and so goes for the same source as the rest.",
    )  # fmt: skip

    def _begin(self, channels: int) -> Floats:
        self._further = np.zeros((self.n_lags - 1, channels, channels))
        return super()._begin(channels)

    def _reach(self) -> int:
        return self.n_lags * self.tau

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        super()._learn(X, memory, trace)
        for multiple, R in enumerate(self._further, 2):
            add_lag(R, X, memory, len(trace), multiple * self.tau, float(self.beta))

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "tau":
            self._further[:] = 0

    def _matrices(self) -> Floats:
        further = symmetric(self._further) / max(self._pairs[0], 1)
        return np.array([self._covariance(), self._lagged_covariance(), *further])

    def _extract(self, matrices: Floats, start: Floats) -> tuple[Floats, bool]:
        w = start if self.start_at_ones and start.any() else leading_vector(matrices[1])
        settled = _iterate(w, matrices, np.linalg.inv((matrices @ matrices).sum(axis=0)))
        return w / np.linalg.norm(w), settled


@kernel
def _iterate(w: Floats, R: Floats, inverse: Floats) -> bool:
    lags, n = len(R), len(w)
    t, d, Rw, pull, scratch = w.copy(), np.empty(lags), np.empty((lags, n)), np.empty(n), np.empty(n)
    normalise(t)
    for _ in range(MAX_ITERATIONS):
        for k in range(lags):
            times(R[k], w, Rw[k])
            d[k] = dot(t, Rw[k])
        normalise(d)
        old = t.copy()
        t[:] = pull[:] = 0.0
        for k in range(lags):
            add_scaled(t, d[k], Rw[k])
        normalise(t)
        for k in range(lags):
            times(R[k], t, scratch)
            add_scaled(pull, d[k], scratch)
        times(inverse, pull, w)
        add_scaled(old, -1.0, t)
        if dot(old, old) < TOLERANCE:
            return True
    return False
