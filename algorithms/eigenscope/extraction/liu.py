"""Liu's rule: gradient descent on the prediction error over the output power, with a fixed predictor.

Reconstructed from its description by Zhang, Lou and Feng. It may differ from the published form.
"""

from typing import Self

from eigenscope.arrays import Floats
from eigenscope.extraction.deflation import normalise
from eigenscope.extraction.mathematics import MIXED, PREDICTION, WHITENED, reconstructed_from
from eigenscope.extraction.predictor import PredictorRule, compile_rule
from eigenscope.extraction.whitened import WhitenedRule
from eigenscope.kernel_algebra import add_scaled, dot
from eigenscope.mathematics import Declaration, Statement
from eigenscope.terms import Term

POWER_FORGETTING = 0.99  # the paper's β_y


def _liu(w: Floats, b: Floats, x: Floats, past: Floats, residual: Floats, mu: float, power: Floats) -> None:
    y, e = dot(w, x), dot(w, residual)
    # The means start at the first values: from zero, the first steps would be a hundred times too long.
    keep = POWER_FORGETTING if power[1] > 0 else 0.0
    sigma_e = power[0] = keep * power[0] + (1 - keep) * e * e
    sigma_y = power[1] = keep * power[1] + (1 - keep) * y * y
    if sigma_y != 0:
        add_scaled(w, -mu / sigma_y * e, residual)
        add_scaled(w, mu / sigma_y * sigma_e / sigma_y * y, x)


def _whitened(w: Floats, b: Floats, z: Floats, past: Floats, residual: Floats, mu: float, _: Floats) -> None:
    add_scaled(w, -mu * dot(w, residual), residual)
    normalise(w)


class Liu(PredictorRule):
    """On the channels as they come. Reconstructed; it is slow where the mixing is ill-conditioned."""

    title = "Liu"
    equation = (
        r"\hat x = x_t - \textstyle\sum_p b_p\,x_{t-p\tau},\quad e = w^\top \hat x,\quad "
        r"w \leftarrow w - \dfrac{\mu}{\sigma_y}\Big(e\,\hat x - \dfrac{\sigma_e}{\sigma_y}\,y\,x_t\Big)"
    )
    _declared = Declaration(
        model=Statement(
            r"x_t = A\,s_t,\quad y_t = w^\top x_t", f"{MIXED} The one that the predictor fits best comes out."
        ),
        cost=Statement(
            r"\dfrac{E[e^2]}{E[y^2]}",
            "The share of the output's power that the predictor misses. Each step follows one sample's "
            "estimate of its gradient, downhill.",
        ),
        source=reconstructed_from(
            "Liu, Mandic and Cichocki, “Analysis and online realization of the CCA approach for blind source "
            "separation”, 2007"
        ),
        symbols={**PREDICTION, r"\sigma_e": "The running mean of e²."},
    )
    _loop = staticmethod(compile_rule(_liu))

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        w, (sigma_e, sigma_y) = before._weights[0], self._state[0]
        _, residual, mu = self._prediction(before, x)
        y, e = w @ x, w @ residual
        step = -mu / sigma_y * (e * residual - sigma_e / sigma_y * y * x) if sigma_y else 0 * w
        return [
            Term("x", x), Term("x̂", residual), Term("w", w), Term("y = w′x", y), Term("e = w′x̂", e),
            Term("σe", sigma_e), Term("σy", sigma_y), Term("μ", mu),
            Term("− (μ/σy) (e x̂ − (σe/σy) y x)", step),
        ]  # fmt: skip


class WhitenedLiu(WhitenedRule):
    """On whitened channels, where |w| = 1 fixes the output power. Reconstructed."""

    title = "Whitened Liu"
    equation = (
        r"\hat z = z_t - \textstyle\sum_p b_p\,z_{t-p\tau},\quad e = w^\top \hat z,\quad "
        r"w \leftarrow w - \mu\,e\,\hat z,\quad w \leftarrow w / \lVert w \rVert"
    )
    _declared = Declaration(
        model=WHITENED,
        cost=Statement(
            r"E[e^2],\quad \lVert w \rVert = 1",
            "The power that the predictor misses. Each step follows one sample's estimate of its "
            "gradient, downhill, and then restores the length of w.",
        ),
        source=reconstructed_from(
            "Liu, Mandic and Cichocki, “Blind source extraction based on a linear predictor”, 2007"
        ),
        symbols=PREDICTION,
    )
    _loop = staticmethod(compile_rule(_whitened))
