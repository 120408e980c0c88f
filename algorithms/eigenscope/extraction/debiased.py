"""Quasi-Newton CCA without the bias that sensor noise puts into R0."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import loop_around
from eigenscope.extraction.mathematics import COVARIANCES, MIXED, PAPER
from eigenscope.extraction.noise import NoiseFloor, noise_floor
from eigenscope.extraction.quasi_newton import (
    NEWTON_STEP,
    NO_NOISE,
    SMALLEST_LAMBDA,
    NewtonRule,
    make_stream_loop,
)
from eigenscope.extraction.sums import add_lag, symmetric
from eigenscope.kernel_algebra import dot, times
from eigenscope.mathematics import Declaration, Statement
from eigenscope.rank import Span, signal_span
from eigenscope.terms import Term

SHORTEST_INTERVAL = 64


def debiased(w: Floats, R0w: Floats, Rtauw: Floats, C: Floats, count: float, p: Floats) -> float:
    """p = (Rτ + ρ C + R0) w, where ρ is the autocorrelation of the output without its noise."""
    times(C, w, p)
    lagged, power = dot(w, Rtauw), dot(w, R0w)
    clean = power - count * dot(w, p)
    rho = lagged / clean if abs(lagged) < clean else np.sign(lagged)
    for i in range(len(w)):
        p[i] = Rtauw[i] + rho * count * p[i] + R0w[i]
    return max(dot(w, p), SMALLEST_LAMBDA * power) / count


_stream_debiased = loop_around(debiased, make_stream_loop)


class DebiasedCCA(NewtonRule):
    """Solves Rτ w = ρ (R0 − C) w, where C is the noise floor that the minor components show.

    White noise adds σ²I to R0 and nothing to Rτ, so the plain rule lets interference in to keep noise out.
    Written as (Rτ + ρ C) w = ρ R0 w, the corrected problem needs only the plain rule's Q = R0⁻¹. C is renewed
    at each recheck. Where no direction is free of sources, C is zero and this is `QuasiNewtonCCA` itself.

    The noise must be white, and of one strength on all channels.
    """

    title = "Debiased CCA"
    equation = (
        r"C \approx \hat\sigma^2 I,\quad \rho = \dfrac{w^\top R_\tau w}{w^\top (R_0 - C)\,w},\quad "
        r"p = (R_\tau + \rho\,C + R_0)\,w,\quad " + NEWTON_STEP
    )
    _declared = Declaration(
        model=Statement(
            rf"x_t = A\,s_t + \nu_t,\quad y_t = w^\top x_t,\quad {COVARIANCES}",
            f"{MIXED} White noise of one strength on all channels adds to R₀ and not to Rτ.",
        ),
        cost=Statement(
            r"\rho = \dfrac{w^\top R_\tau w}{w^\top (R_0 - C)\,w}",
            "The autocorrelation that the output would have without its noise. The rule rests where this "
            "is greatest.",
        ),
        source=f"This project's own correction to the rule of {PAPER}.",
        symbols={
            r"\nu": "The noise of the sensors.",
            r"\rho": "The autocorrelation of the output without its noise.",
            "C": "The part of the noise's covariance that can safely be taken out of R₀.",
            r"\hat\sigma": "The noise's standard deviation, read from the directions that hold no source.",
        },
    )

    @property
    def n_sources_(self) -> int:
        """How many directions stand out from the noise."""
        return self._floor(self.span_).sources

    @property
    def noise_variance_(self) -> float:
        """On each channel. It is 0 where no spare sensor shows it."""
        return self._floor(self.span_).variance

    def _begin(self, channels: int) -> Floats:
        # At a long lag a source can look as white as noise. At lag 1 it seldom does.
        self._R1 = np.zeros((channels, channels))
        return super()._begin(channels)

    def _learn(self, X: Floats, memory: Floats, trace: Floats) -> None:
        add_lag(self._R1, X, memory, len(trace), 1, float(self.beta))
        if len(self._C):
            self._run(_stream_debiased, X, memory, trace)
        else:
            super()._learn(X, memory, trace)

    def _p_terms(self, w: Floats, R0: Floats, Rtau: Floats) -> list[Term]:
        C = self._C if len(self._C) else 0 * R0
        lagged, clean = w @ Rtau @ w, w @ (R0 - C) @ w
        rho = lagged / clean if abs(lagged) < clean else np.sign(lagged)
        return [Term("C w", C @ w), Term("ρ", rho), Term("p = (Rτ + ρC + R₀) w", (Rtau + rho * C + R0) @ w)]

    def _floor(self, span: Span) -> NoiseFloor:
        live = np.outer(~span.flat, ~span.flat)
        lagged = symmetric(np.array([self._R1, self._Rtau])) / max(self._gate.memory, 1)
        count = self._effective_count(self._gate.memory)
        return noise_floor(self._covariance() * live, lagged, span.rank, count, self.n_components)

    def _renew_on(self, span: Span) -> None:
        super()._renew_on(span)
        floor = self._floor(span)
        self._C = floor.removable if floor.variance else NO_NOISE

    def _recheck_interval(self) -> int:
        return min(super()._recheck_interval(), max(SHORTEST_INTERVAL, int(self._gate.memory / 2)))

    def _criterion_span(self) -> Span:
        if not len(self._C):
            return self.span_
        return signal_span(self._covariance() - self._C, self._gate.quantum, self._gate.flat)
