"""Cichocki's rule: the filter and its predictor both descend the prediction error, on whitened channels.

Reconstructed from its description by Zhang, Lou and Feng. It may differ from the published form: they say
that it estimates the output power recursively, but not where that enters. Here it scales the step of w, as
in Liu's rule.
"""

from typing import Self

import param

from eigenscope.arrays import Floats
from eigenscope.extraction.deflation import normalise
from eigenscope.extraction.liu import POWER_FORGETTING
from eigenscope.extraction.mathematics import PREDICTION, WHITENED, reconstructed_from
from eigenscope.extraction.predictor import compile_rule
from eigenscope.extraction.whitened import WhitenedRule
from eigenscope.kernel_algebra import add_scaled, dot
from eigenscope.mathematics import Declaration, Statement
from eigenscope.terms import Term


def _rule(w: Floats, b: Floats, z: Floats, past: Floats, residual: Floats, mu: float, power: Floats) -> None:
    y, e, beta_y = dot(w, z), dot(w, residual), power[1]
    sigma_y = power[0] = beta_y * power[0] + (1 - beta_y) * y * y
    for p in range(len(b)):
        b[p] += mu * e * dot(w, past[p])
    add_scaled(w, -mu / sigma_y * e, residual)
    normalise(w)


class Cichocki(WhitenedRule):
    """`predictor` is only where b starts, so the source that comes out is not known ahead. Reconstructed."""

    title = "Cichocki"
    equation = (
        r"e = w^\top\big(z_t - \textstyle\sum_p b_p\,z_{t-p\tau}\big),\quad "
        r"w \leftarrow \dfrac{w - \mu\,e\,\hat z / \sigma_y}{\lVert w - \mu\,e\,\hat z / \sigma_y \rVert},\quad "
        r"b_p \leftarrow b_p + \mu\,e\,y_{t-p\tau}"
    )
    _declared = Declaration(
        model=WHITENED,
        cost=Statement(
            r"E[e^2],\quad \lVert w \rVert = 1",
            "The power that the predictor misses. Both the filter and the predictor follow one sample's "
            "estimate of its gradient, downhill.",
        ),
        source=reconstructed_from(
            "Cichocki and Thawonmas, “On-line algorithm for blind signal extraction of arbitrarily "
            "distributed, but temporally correlated sources using second order statistics”, 2000"
        ),
        symbols=PREDICTION,
    )

    power_forgetting = param.Number(
        POWER_FORGETTING, bounds=(0, 1), inclusive_bounds=(False, True), softbounds=(0.9, 1),
        label="Forgetting of the power", metadata={"scale": "memory"},
        doc="How much of σy, the running power of the output, each sample keeps. 1 holds it at 1.",
    )  # fmt: skip

    _loop = staticmethod(compile_rule(_rule))

    def _begin(self, channels: int) -> Floats:
        weights = super()._begin(channels)
        self._state[:] = 1.0, self.power_forgetting  # a unit filter on whitened channels has power 1
        return weights

    def _step_divisor(self) -> tuple[str, float]:
        return " / σy", self._state[0, 0]

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        past, _, _ = self._prediction(before, x)
        return [
            Term("σy", self._state[0, 0]), *super()._terms(before, x), Term("b", before._b[0]),
            Term("y at the delays pτ", past @ before._weights[0]), Term("next b", self._b[0].copy()),
        ]  # fmt: skip
