"""The Douglas subspace rule and its modification. Both are reconstructed, and may differ from print."""

from typing import Any, NamedTuple

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.kernel_algebra import inner_products
from eigenscope.mathematics import Declaration
from eigenscope.minor.base import component_count
from eigenscope.minor.hebbian import HebbianRule, compile_rule
from eigenscope.minor.mathematics import ONLY_CITED, subspace_power
from eigenscope.terms import Term


class DouglasConstants(NamedTuple):
    eta: float
    alpha: float


def douglas(
    G: Floats, S: Floats, R: Floats, constants: DouglasConstants, state: Any, A: Floats, B: Floats
) -> float:
    """W <- W − η [ R W G G − W S ] − α η [ R W − W diag(S) ]"""
    eta, alpha = constants
    inner_products(G, G, B)
    for i in range(len(G)):
        for j in range(len(G)):
            A[i, j] = S[i, j] + alpha * (i == j) * S[i, j]
            B[i, j] = -B[i, j] - alpha * (i == j)
    return eta


class Douglas(HebbianRule):
    """Reconstructed. It finds an orthonormal basis of the minor subspace, not the eigenvectors."""

    title = "Douglas"
    update_text = "W - eta*(R @ W @ W.T @ W @ W.T @ W - W @ W.T @ R @ W)"
    equation = r"W \leftarrow W - \eta\,[\,R\,W\,(W^\top W)^2 - W W^\top\! R\,W\,]"
    _declared = Declaration(
        cost=subspace_power(
            "The rule steps down its gradient while the columns are orthonormal, and elsewhere is not its"
            " gradient."
        ),
        source=ONLY_CITED,
    )
    reconstructed = True
    subspace_only = True

    n_components = component_count()

    _loop = compile_rule(douglas)

    def _constants(self) -> DouglasConstants:
        return DouglasConstants(float(self.eta), 0.0)

    def _rule_terms(self, W: Floats, R: Floats) -> list[Term]:
        G = W.T @ W
        return self._difference(Term("W W′R W", W @ W.T @ R @ W), Term("R W (W′W)²", R @ W @ G @ G))


class MDouglas(Douglas):
    """Reconstructed. A small push on each column turns the basis onto the eigenvectors, in no fixed order."""

    title = "MDouglas"
    update_text = f"{Douglas.update_text} - alpha*eta*(R @ W - W @ diag(diag(W.T @ R @ W)))"
    equation = Douglas.equation + r" - \alpha\,\eta\,[\,R\,W - W \operatorname{diag}(W^\top\! R\,W)\,]"
    _declared = Declaration(
        cost=subspace_power(
            "The rule is not its gradient: it rests where this is least, and the push picks the "
            "eigenvectors there."
        ),
        source=ONLY_CITED,
        symbols={
            r"\alpha": ("The strength of the push that parts the columns. It must be negative.", "alpha")
        },
    )
    subspace_only = False

    alpha = param.Number(
        -0.1, softbounds=(-0.5, 0.5), label="Push α", metadata={"live": True},
        doc="The strength of the term that separates the columns. It must be negative: the other sign fails.",
    )  # fmt: skip

    def _constants(self) -> DouglasConstants:
        return DouglasConstants(float(self.eta), float(self.alpha))

    def _rule_terms(self, W: Floats, R: Floats) -> list[Term]:
        push = -self.alpha * self.eta * (R @ W - W * np.diag(W.T @ R @ W))
        return [*super()._rule_terms(W, R), Term("− α η [R W − W diag(W′R W)]", push)]
