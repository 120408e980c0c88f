"""One of several rules named after Peng. It is reconstructed, and may differ from print."""

from eigenscope.arrays import Floats
from eigenscope.mathematics import Declaration
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.minor.mathematics import ONLY_CITED, quotient
from eigenscope.terms import Term


def peng(G: Floats, S: Floats, R: Floats, constants: Floats, state: Floats, A: Floats, B: Floats) -> float:
    A[0, 0], B[0, 0] = S[0, 0] / G[0, 0], -G[0, 0]
    return constants[0]


class Peng(HebbianRule):
    """Reconstructed. One unit, whose length returns to 1."""

    title = "Peng"
    update_text = "w - eta*((w @ w)*R @ w - (w @ R @ w)*w/(w @ w))"
    equation = r"w \leftarrow w - \eta\,[\,(w^\top w)\,R\,w - (w^\top\! R\,w)\,w / w^\top w\,]"
    _declared = Declaration(
        cost=quotient("The rule is no gradient, but a small step lowers it and draws the length to 1."),
        source=ONLY_CITED,
    )
    reconstructed = True

    _letter = "w"
    _loop = compile_rule(peng)

    def _rule_terms(self, w: Floats, R: Floats) -> list[Term]:
        return self._difference(
            Term("(w′R w) w / w′w", (w @ R @ w) * w / (w @ w)), Term("(w′w) R w", (w @ w) * R @ w)
        )
