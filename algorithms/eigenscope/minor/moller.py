"""Möller's rules: the weighted rule with D = I, on one unit or several."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.mathematics import Declaration
from eigenscope.minor.base import component_count
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.minor.mathematics import PAPER, quotient, subspace_power
from eigenscope.minor.weighted_moller import MollerConstants, fixed_step
from eigenscope.terms import Term


class Moller(HebbianRule):
    """Equation (3): one unit, which ends on the first minor component with length 1."""

    title = "Möller"
    update_text = "w + eta*((w @ R @ w)*w - (2*(w @ w) - 1)*R @ w)"
    equation = r"w \leftarrow w + \eta\,[\,(w^\top\! R\, w)\,w - (2\,w^\top w - 1)\,R\,w\,]"
    _declared = Declaration(
        cost=quotient("The rule is no gradient, but a small step lowers it while w′w is above ½."),
        source=f"Möller's rule, as equation (3) of {PAPER}.",
    )

    _letter = "w"
    _loop = compile_rule(fixed_step)

    def _constants(self) -> MollerConstants:
        return MollerConstants(float(self.eta), np.ones(self.size))

    def _rule_terms(self, w: Floats, R: Floats) -> list[Term]:
        growth, pull = (w @ R @ w) * w, (2 * w @ w - 1) * R @ w
        return self._difference(Term("(w′R w) w", growth), Term("(2 w′w − 1) R w", pull))


class MollerSubspace(Moller):
    """Equation (4): it ends on some orthonormal basis of the minor subspace."""

    title = "Möller subspace"
    update_text = "W + eta*(W @ W.T @ R @ W - R @ W @ (2*W.T @ W - I))"
    equation = r"W \leftarrow W + \eta\,[\,W W^\top\! R\, W - R\, W\,(2\,W^\top W - I)\,]"
    _declared = Declaration(
        cost=subspace_power(
            "The rule steps down its gradient while the columns are orthonormal, and elsewhere is not its"
            " gradient."
        ),
        source=f"Equation (4) of {PAPER}.",
    )
    subspace_only = True

    n_components = component_count()

    _letter = "W"

    def _rule_terms(self, W: Floats, R: Floats) -> list[Term]:
        growth, pull = W @ W.T @ R @ W, R @ W @ (2 * W.T @ W - np.eye(self.size))
        return self._difference(Term("W W′R W", growth), Term("R W (2 W′W − I)", pull))
