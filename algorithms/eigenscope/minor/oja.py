"""Oja's anti-Hebbian unit and its normalised form. Both are reconstructed, and may differ from print."""

from eigenscope.arrays import Floats
from eigenscope.mathematics import Declaration
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.minor.mathematics import ONLY_CITED, quotient
from eigenscope.terms import Term


def oja(G: Floats, S: Floats, R: Floats, constants: Floats, state: Floats, A: Floats, B: Floats) -> float:
    A[0, 0], B[0, 0] = S[0, 0], -1.0
    return constants[0]


def ojan(G: Floats, S: Floats, R: Floats, constants: Floats, state: Floats, A: Floats, B: Floats) -> float:
    A[0, 0], B[0, 0] = S[0, 0] / G[0, 0], -1.0
    return constants[0]


class Oja(HebbianRule):
    """Reconstructed. Its length of 1 is unstable: a longer w blows up and a shorter one fades away."""

    title = "Oja"
    update_text = "w - eta*(R @ w - (w @ R @ w)*w)"
    equation = r"w \leftarrow w - \eta\,[\,R\,w - (w^\top\! R\,w)\,w\,]"
    _declared = Declaration(
        cost=quotient("At length 1 the rule steps down its gradient, but nothing holds that length."),
        source=ONLY_CITED,
    )
    reconstructed = True

    _letter = "w"
    _loop = compile_rule(oja)

    def _rule_terms(self, w: Floats, R: Floats) -> list[Term]:
        return self._difference(Term("(w′R w) w", (w @ R @ w) * w), Term("R w", R @ w))


class OJAn(HebbianRule):
    """Reconstructed. Each step is at right angles to w, so its length creeps up and is never restored."""

    title = "OJAn"
    update_text = "w - eta*(R @ w - (w @ R @ w)*w/(w @ w))"
    equation = r"w \leftarrow w - \eta\,[\,R\,w - (w^\top\! R\,w)\,w / w^\top w\,]"
    _declared = Declaration(
        cost=quotient("The step is its gradient times −η w′w / 2."),
        source="Reconstructed: Oja's rule, normalised. It may differ from the published form.",
    )
    reconstructed = True

    _letter = "w"
    _loop = compile_rule(ojan)

    def _rule_terms(self, w: Floats, R: Floats) -> list[Term]:
        return self._difference(Term("(w′R w) w / w′w", (w @ R @ w) * w / (w @ w)), Term("R w", R @ w))
