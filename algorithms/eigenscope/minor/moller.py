"""Möller's rules: the weighted rule with D = I, on one unit or several."""

import numpy as np

from eigenscope.arrays import Floats
from eigenscope.minor.base import component_count
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.minor.weighted_moller import moller_terms


def moller(G: Floats, S: Floats, R: Floats, constants: Floats, state: Floats, A: Floats, B: Floats) -> float:
    moller_terms(G, S, constants[1:], A, B)
    return constants[0]


class Moller(HebbianRule):
    """Equation (3): one unit, which ends on the first minor component with length 1."""

    title = "Möller"
    equation = r"w \leftarrow w + \eta\,[\,(w^\top\! R\, w)\,w - (2\,w^\top w - 1)\,R\,w\,]"

    _loop = compile_rule(moller)

    def _constants(self) -> Floats:
        return np.r_[self.eta, np.ones(self.size)]


class MollerSubspace(Moller):
    """Equation (4): it ends on some orthonormal basis of the minor subspace."""

    title = "Möller subspace"
    equation = r"W \leftarrow W + \eta\,[\,W W^\top\! R\, W - R\, W\,(2\,W^\top W - I)\,]"
    subspace_only = True

    n_components = component_count()
