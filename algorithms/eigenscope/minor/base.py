"""What the minor component rules share: the covariance that they see, the start, and the results."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats, Integers
from eigenscope.minor.mathematics import FAMILY
from eigenscope.rank import canonical_signs
from eigenscope.streaming import StreamingEstimator
from eigenscope.terms import Term

SOLVED_COSINE = 0.99
# Sample eigenvalues nearer than this many standard errors may well be equal.
TIE_ERRORS = 5


class MinorRule(StreamingEstimator):
    """Finds the eigenvectors of the smallest eigenvalues of a covariance R."""

    _declared = FAMILY

    start: "param.Selector[str]" = param.Selector(
        default="orthogonal", objects={"Orthogonal": "orthogonal", "Drawn N(0, 1)": "normal"}, label="Start",
        doc="The first weights. Those drawn N(0, 1) lie far out, where a fixed step can blow up.",
    )  # fmt: skip
    initial: Any = param.Parameter(
        None, precedence=-1, doc="First weights of your own, of shape (r, channels)."
    )
    seed = param.Integer(0, bounds=(0, None), allow_None=True, label="Seed", doc="Chooses the random start.")

    # The rule finds only the span of the minor components.
    subspace_only: ClassVar[bool] = False
    _weight_limit = 1e6
    # −1 turns the spectrum round, for a rule that seeks the largest eigenvalues.
    _order: ClassVar[int] = 1

    @property
    def size(self) -> int:
        """r, the number of components sought. A rule with no `n_components` is a single unit."""
        return getattr(self, "n_components", 1)

    @property
    def resting_norms(self) -> Floats:
        """(r,): the length of each row of `weights_` at the rule's fixed point."""
        return np.ones(self.size)

    @property
    def finds_only_subspace(self) -> bool:
        return self.subspace_only and self.size > 1

    def fit_covariance(self, R: ArrayLike, steps: int = 5000) -> Self:
        """Take `steps` updates on the exact covariance R, forgetting anything learnt before."""
        fresh = type(self)(**self.get_params())
        fresh._step_on(R, steps)
        self._adopt(fresh)
        self._warn(self._concerns())
        return self

    def partial_fit_covariance(self, R: ArrayLike, steps: int) -> Self:
        """Take `steps` more updates on the exact covariance R."""
        was_finite = self._diverged_at is None
        self._step_on(R, steps)
        self._warn(self._divergence() if was_finite else [])
        return self

    def explain_covariance(self, R: ArrayLike) -> list[Term]:
        """Take one more update on the exact covariance R. Returns its terms, the next weights last."""
        self._step_on(R, 0)
        self._refuse_diverged()
        return self._explained_step(np.zeros((1, self.n_features_in_)), np.full(1, math.inf))

    def unused_parameters(self) -> dict[str, str]:
        return {} if self.initial is None else {"start": "The first weights are given."}

    @property
    def components_(self) -> Floats:
        """(r, channels): unit rows, smallest eigenvalue first; for a principal rule, largest."""
        rows = self._unit_rows()
        rows = rows[self._ranking(rows)]
        return rows * canonical_signs(rows)[:, None]

    @property
    def running_output_(self) -> Floats:
        rows = self._unit_rows()
        output = self.path_.output * canonical_signs(rows) / np.linalg.norm(self._weights, axis=1)
        return output[:, self._ranking(rows)]

    @property
    def eigenvalues_(self) -> Floats:
        """(r,): the Rayleigh quotient of each component."""
        return np.sort(self._quotients(self._unit_rows()))[:: self._order]

    def _step_on(self, R: ArrayLike, steps: int) -> None:
        covariance = self._as_covariance(R)
        if not isinstance(steps, int | np.integer) or steps < 0:
            raise ValueError(f"steps must be a whole number, 0 or more, not {steps!r}.")
        if not self.__sklearn_is_fitted__():
            self._start(len(covariance))
        if len(covariance) != self.n_features_in_:
            raise ValueError(
                f"R must stay {self.n_features_in_} x {self.n_features_in_}; call fit_covariance."
            )
        self._notice_changes()
        # An exact covariance is an endless memory, which no sample can move.
        self._R, self._gate.memory, self._is_warm = covariance, math.inf, True
        self._gate.flat[:], self._gate.quantum[:] = covariance.diagonal() == 0, 0
        self._recheck()
        for done in range(0, steps, self._block):
            if self._diverged_at is None:
                count = min(self._block, steps - done)
                self._step_through(np.zeros((count, len(covariance))), np.full(count, math.inf))

    def _mean_step(self, R: Floats, near: Floats) -> Callable[[Floats], Floats]:
        """The rule as a map from rows to the next rows, on the exact covariance R and close to `near`."""
        self._step_on(R, 0)
        silence, endless, trace = np.zeros((1, len(R))), np.full(1, math.inf), np.empty((1, *near.shape))

        def step(rows: Floats) -> Floats:
            self._weights = rows.copy()
            self._advance(silence, endless, trace)
            return self._weights

        return step

    def _ranking(self, rows: Floats) -> Integers:
        return np.argsort(self._order * self._quotients(rows), kind="stable")

    def _unit_rows(self) -> Floats:
        rows = self.weights_
        return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(np.finfo(float).tiny)

    def _quotients(self, rows: Floats) -> Floats:
        return np.sum(rows @ self._R * rows, axis=1)

    def _begin(self, channels: int) -> Floats:
        if self.size > channels:
            raise ValueError(
                f"{self.size} components need as many channels, and there are {channels}. Ask for fewer."
            )
        self._R = np.zeros((channels, channels))
        self._rng = np.random.default_rng(self.seed)
        # The first rows do not depend on how many follow, so rules of any size share a start.
        rows = self._rng.standard_normal((self.size, channels))
        if self.initial is not None:
            given = np.array(self.initial, dtype=float, order="C")
            if given.shape != rows.shape or not np.isfinite(given).all() or not given.any(axis=1).all():
                raise ValueError(f"initial must be finite, of shape {rows.shape}, with no row of zeros.")
            return given
        if self.start == "normal":
            return rows
        basis, triangle = np.linalg.qr(rows.T)
        return np.ascontiguousarray((basis * np.sign(triangle.diagonal())).T * self.resting_norms[:, None])

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "weights" and self.size != len(self._weights):
            raise ValueError("The number of weights cannot change in mid-stream. Call fit to start again.")

    def _covariance(self) -> Floats:
        return self._R

    def _leave_out_flat_channels(self) -> None:
        # A flat channel would be the first minor component, and says nothing about the signal.
        flat = self._gate.flat
        if flat.any() and np.count_nonzero(~flat) >= self.size:
            self._weights[:, flat] = self._R[flat] = self._R[:, flat] = 0

    def _check_fit(self) -> None:
        if (usable := np.count_nonzero(~self._gate.flat)) < self.size:
            raise ValueError(f"Only {usable} channels are not flat, too few for {self.size} components.")

    def _spectrum(self) -> tuple[Floats, Floats]:
        """Eigenpairs of the rule's own R on the channels in use. They judge the status and steer nothing."""
        used = self._weights.any(axis=0) | ~self._gate.flat
        values, vectors = np.linalg.eigh(self._R[np.ix_(used, used)])
        return values[:: self._order], np.eye(len(used))[:, used] @ vectors[:, :: self._order]

    def _tied(self, values: Floats) -> Any:
        """(n, n): which pairs of eigenvalues the data cannot tell apart."""
        size = np.sqrt(np.abs(np.outer(values, values)))
        error = size / math.sqrt(self._gate.memory)
        return np.abs(values[:, None] - values) <= TIE_ERRORS * error + 1e-12 * np.abs(values).max()

    def _is_solution(self) -> bool:
        values, vectors = self._spectrum()
        energy = (self._unit_rows() @ vectors) ** 2
        alike = self._tied(values)[: self.size]
        if self.finds_only_subspace:
            return bool((energy @ alike.any(axis=0) >= SOLVED_COSINE**2).all())
        ranked = energy[np.argsort(self._order * energy @ values)]
        return bool((np.sum(ranked * alike, axis=1) >= SOLVED_COSINE**2).all())

    def _matches_eigenvectors(self) -> bool:
        """As `_is_solution`, with no allowance for ties."""
        cosines = np.sum(self.components_ * self._spectrum()[1].T[: self.size], axis=1)
        return bool((np.abs(cosines) >= SOLVED_COSINE).all())

    def _is_identifiable(self) -> bool:
        ties = self._tied(self._spectrum()[0]).diagonal(1)[: self.size]
        return not (self.finds_only_subspace or ties.any())

    def _as_covariance(self, R: ArrayLike) -> Floats:
        matrix = self._samples(R)
        if matrix.shape[0] != matrix.shape[1] or not np.isfinite(matrix).all():
            raise ValueError(
                f"R must be a finite square matrix, not of shape {matrix.shape}. For samples, call fit."
            )
        size = np.abs(matrix).max()
        if (
            size == 0
            or np.abs(matrix - matrix.T).max() > 1e-6 * size
            or np.linalg.eigvalsh(matrix)[0] < -1e-6 * size
        ):
            raise ValueError(
                "R is no covariance: it must be symmetric, not zero, with no negative eigenvalue."
            )
        return np.ascontiguousarray((matrix + matrix.T) / 2)


def component_count(default: int = 3) -> "param.Integer[int]":
    return param.Integer(
        default, bounds=(1, None), label="Components r", doc="How many minor components to find."
    )
