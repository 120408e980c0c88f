"""The weighted Möller rule, with the paper's fixed step or a guarded one."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.compiled import inlined
from eigenscope.history import SETTLED_NORM
from eigenscope.mathematics import Declaration
from eigenscope.minor.compression import compress_if_wide, uncompressed
from eigenscope.minor.guarded_step import LARGEST_MOVE, GuardConstants, GuardState, guard
from eigenscope.minor.hebbian import HebbianRule, compile_rule, step_size
from eigenscope.minor.mathematics import PAPER, subspace_power
from eigenscope.minor.stability import as_weights
from eigenscope.terms import Term

GUARDED, COMPRESSED = (
    r"W \leftarrow W + h\,[\,W W^\top\! \tilde R\, W D - \tilde R\, W\,(2\,W^\top W D - I)\,],\quad "
    rf"\tilde R = {seen} + \sigma I,\quad h\ \text{{below the limit of the moment}}"
    for seen in ("R", r"R\,(R + cI)^{-1}")
)


class MollerConstants(NamedTuple):
    eta: float
    d: Floats  # (r,): the diagonal of D


@inlined
def equation_5(G: Floats, S: Floats, d: Floats, A: Floats, B: Floats) -> None:
    """W <- W + η [ W S D − R W (2 G D − I) ], with G = W'W and S = W'R W."""
    for i in range(len(d)):
        for j in range(len(d)):
            A[i, j] = S[i, j] * d[j]  # S D
            B[i, j] = (i == j) - 2 * G[i, j] * d[j]  # −(2 G D − I)


def fixed_step(
    G: Floats, S: Floats, R: Floats, constants: MollerConstants, state: Any, A: Floats, B: Floats
) -> float:
    equation_5(G, S, constants.d, A, B)
    return constants.eta


def guarded_step(
    G: Floats, S: Floats, R: Floats, constants: GuardConstants, state: GuardState, A: Floats, B: Floats
) -> float:
    equation_5(G, S, constants.d, A, B)
    return guard(G, S, R, constants, state, A, B)


class WeightedMoller(HebbianRule):
    """Finds r minor components at once. The fixed point is W = U D^(-1/2).

    With a number for `eta` this is the paper's update (5) exactly. With None it takes a guarded step: near
    the stability limit, and never more than 5 % of the size of W, so it works in any unit and from any start.
    Where the spectrum is wide, the guarded step works on a compressed R, unless `compress` is off.
    """

    title = "Weighted Möller"
    update_text = "W + eta*(W @ W.T @ R @ W @ D - R @ W @ (2*W.T @ W @ D - I))"
    equation = r"W \leftarrow W + \eta\,[\,W W^\top\! R\, W D - R\, W\,(2\,W^\top W D - I)\,]"
    _declared = Declaration(
        cost=subspace_power(
            "The rule is not its gradient: it rests where this is least, and D picks the eigenvectors there."
        ),
        source=f"Equation (5) of {PAPER}. The columns end in the reverse of the order in its Theorem 2. The "
        "guarded step is this project's own.",
        symbols={
            "h": "The guarded step, chosen afresh at each update.",
            r"\tilde R": "What the guarded step uses for R. It has the same eigenvectors.",
            r"\sigma": "A small shift, so that no eigenvalue is zero.",
            "c": ("Eigenvalues far above this level are pressed together.", "compress"),
        },
        variants=(GUARDED, COMPRESSED),
    )

    weights: Any = param.Parameter(
        (3, 2, 1), label="Weights D", metadata={"live": True},
        doc="The diagonal of D. Unequal weights turn a basis of the minor subspace into the eigenvectors; "
        "column j ends with length 1/√dⱼ.",
    )  # fmt: skip
    eta = step_size(None)
    compress = param.Boolean(
        True, label="Compress a wide spectrum", precedence=-1,
        doc="Where the eigenvalues span more than two decades, the guarded step works on R (R + cI)⁻¹, which has "
        "the same eigenvectors. Without this it crawls on real leads.",
    )  # fmt: skip

    _loop = compile_rule(fixed_step)
    _guarded_loop = compile_rule(guarded_step)

    @property
    def equation_in_use(self) -> str:
        if self.eta is not None:
            return self.equation
        return COMPRESSED if self._is_compressed() else GUARDED

    @property
    def size(self) -> int:
        return len(as_weights(self.weights))

    @property
    def resting_norms(self) -> Floats:
        return as_weights(self.weights) ** -0.5

    @property
    def finds_only_subspace(self) -> bool:
        return len(np.unique(as_weights(self.weights))) < self.size

    def unused_parameters(self) -> dict[str, str]:
        unused = {} if self.eta is None else {"compress": "Only for the guarded step."}
        return super().unused_parameters() | unused

    def _begin(self, channels: int) -> Floats:
        weights = super()._begin(channels)
        self._d = as_weights(self.weights)
        return weights

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "weights":
            self._d = as_weights(self.weights)
        if name == "eta":
            self._renew_compression()

    def _loop_in_use(self) -> Callable[..., float]:
        return type(self)._guarded_loop if self.eta is None else type(self)._loop

    def _constants(self) -> MollerConstants | GuardConstants:
        if self.eta is not None:
            return MollerConstants(float(self.eta), self._d)
        horizon = math.inf if self.beta == 1 else 1 / (1 - self.beta)
        return GuardConstants(self._d, self._sees_one_sample(), horizon)

    def _first_state(self, channels: int) -> GuardState:
        return GuardState.first(channels, self.size, self._rng)

    def _largest_move(self) -> float:
        return LARGEST_MOVE if self.eta is None else math.inf

    def _recheck(self) -> None:
        if self.eta is None:
            self._leave_out_flat_channels()
            self._renew_compression()

    def _renew_compression(self) -> None:
        if self.compress and self.eta is None and not self._sees_one_sample():
            self._compressed = compress_if_wide(self._R, self.size, self._gate.memory)
        else:
            self._compressed = uncompressed()

    def _is_compressed(self) -> bool:
        return self.__sklearn_is_fitted__() and self.eta is None and len(self._compressed.matrix) > 0

    def _recheck_interval(self) -> int:
        usual = super()._recheck_interval()
        # c fades between rechecks, and must stay near the eigenvalues that are sought.
        return math.ceil(min(usual, self._gate.memory / 2)) if self._is_compressed() else usual

    def _has_arrived(self) -> bool:
        lengths = np.linalg.norm(self._weights, axis=1)
        at_rest = np.allclose(lengths, self.resting_norms, rtol=SETTLED_NORM)
        keeps_up = self._is_compressed() or (self.eta is None and self._is_long_run())
        return keeps_up and at_rest and self._matches_eigenvectors()

    def _rule_terms(self, W: Floats, R: Floats) -> list[Term]:
        D, seen, step, terms = np.diag(self._d), "R", "η", []
        if self.eta is None:
            if self._is_compressed():
                R, seen = self._compressed.matrix.copy(), "R (R + cI)⁻¹"
                terms = [Term("c", self._compressed.knee[0]), Term(seen, R)]
            terms += [Term(f"σ, for R̃ = {seen} + σI", self._state.shift()), Term("h", self._last_eta)]
            R, seen, step = R + self._state.shift() * np.eye(len(R)), "R̃", "h"
        growth, pull = W @ W.T @ R @ W @ D, R @ W @ (2 * W.T @ W @ D - np.eye(len(D)))
        return [
            *terms,
            Term(f"W W′{seen} W D", growth),
            Term(f"{seen} W (2 W′W D − I)", pull),
            Term(f"{step} × their difference", self._last_eta * (growth - pull)),
        ]
