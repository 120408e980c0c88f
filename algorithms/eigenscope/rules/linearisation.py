"""A minor or principal rule near its solution, by central differences on its own mean step."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eigenscope.arrays import Array, Floats, Integers
from eigenscope.minor.base import MinorRule
from eigenscope.minor.stability import taken_eigenvalues
from eigenscope.rules.eigenvectors import step_parameter
from eigenscope.rules.mean_step import NUDGE, ROUNDING, MeanStep
from eigenscope.rules.spectrum import eigenpairs, floor, rates, reachable

MAX_WEIGHTS = 1024
RANDOM = "The rule's step is random, so it is not linearised."
RESTLESS = "No rest was found for the rule's weights and state together, so it is not linearised."
ROUGH = "The rule's step is not smooth at the eigenvectors, so it is not linearised."
SKEWED = "The rule's mean step depends on more than the covariance, so it is not linearised."
LARGE = f"The rule's weights and state are over {MAX_WEIGHTS:,} numbers, so it is not linearised."

Fate = Literal["decays", "neutral", "grows"]
Kind = Literal["length", "pair", "outside", "state"]


class Mode(NamedTuple):
    """A small error of this shape is multiplied by `eigenvalue` at each step. `columns` count from 0."""

    eigenvalue: complex
    name: str
    kind: Kind
    columns: tuple[int, ...]
    fate: Fate


@dataclass(frozen=True, eq=False)
class Linearisation:
    solution: Floats  # (k, channels)
    is_fixed_point: bool  # False where the rule moves on from the eigenvectors, as Hebb's grows for ever
    modes: tuple[Mode, ...]  # the largest |eigenvalue| first
    step_name: str | None  # the parameter that `step_limit` is about
    step_limit: float  # of the step's sign: 0 if no step is stable, inf if all are, and NaN if there is none
    restores_length: bool | None  # None where that cannot be told
    t: int | None = None  # the update at which it holds, for a rule that reads t
    undecided: str = ""  # why there are no modes and no limit

    @property
    def eigenvalues(self) -> Array:
        return np.array([mode.eigenvalue for mode in self.modes])

    @property
    def slowest(self) -> Mode | None:
        """Of the modes that decay."""
        return next((mode for mode in self.modes if mode.fate == "decays"), None)

    @property
    def unstable(self) -> Mode | None:
        """The mode that grows fastest."""
        return next((mode for mode in self.modes if mode.fate == "grows"), None)


def linearise(model: MinorRule, R: ArrayLike, t: int = 5000) -> Linearisation:
    """Linearise `model`, with its present parameters, at the eigenvectors that it seeks of the covariance R.

    Names count eigenvectors from the end that is sought. A rule's own state is linearised with its weights, and
    one that reads `t` is taken at that update. The result is local: a distant start can blow up below the limit.
    """
    if not isinstance(t, int | np.integer) or t < 1:
        raise ValueError(f"t counts the updates, so give a whole number from 1, not {t!r}.")
    if not isinstance(model, MinorRule):
        raise ValueError("Only a minor or principal rule can be linearised. Pass one such as GHA(eta=0.1).")
    name = step_parameter(type(model))
    if name and not getattr(model, name):
        raise ValueError(f"Only a fixed step can be linearised. Give {name} a number other than 0.")
    covariance = model._as_covariance(R)
    if not model.size <= len(covariance) <= MAX_WEIGHTS // model.size:
        raise ValueError(
            f"{model.size} components need from {model.size} to {MAX_WEIGHTS // model.size} channels."
        )
    basis = np.linalg.eigh(covariance)[1].T[:: model._order]
    with np.errstate(all="ignore"):
        # Which column takes which eigenvector is the rule's own affair: the steadiest order is its solution.
        points = [_Point(model, covariance, basis, taken, name, t) for taken in _orders(model)]
        point = min(points, key=lambda point: (bool(point.undecided), not point.is_fixed, point.repelling))
        if point.repelling or not point.is_fixed:  # the rule's real solution may be the one that is undecided
            point = next((other for other in points if other.undecided), point)
        when = t if "t" in getattr(model, "inputs", ()) else None
        if point.undecided:
            return Linearisation(point.W, point.is_fixed, (), name, math.nan, None, when, point.undecided)
        modes = point.modes()
        restores = point.is_fixed and all(mode.fate == "decays" for mode in modes if mode.kind == "length")
        return Linearisation(
            point.W, point.is_fixed, modes, name, point.step_limit(), None if point.turns else restores, when
        )


def _orders(model: MinorRule) -> list[Integers]:
    weights = getattr(model, "weights", None)
    plain = np.arange(model.size)
    first = plain if weights is None else taken_eigenvalues(weights)
    return [np.array(order) for order in dict.fromkeys(map(tuple, (first, model.size - 1 - first)))]


class _Point:
    """Column j lies along basis[taken[j]]. Errors are measured along the basis, relative to each length."""

    def __init__(
        self, model: MinorRule, R: Floats, basis: Floats, taken: Integers, name: str | None, t: int
    ) -> None:
        self._model, self._R, self._basis, self._taken, self._name, self._t = model, R, basis, taken, name, t
        self._eta = getattr(model, name) if name else math.nan
        self.W = basis[taken] * model.resting_norms[:, None]
        self.is_fixed, self.turns, self.repelling = False, False, 0
        self.undecided = self._measure(self._step(self._eta))

    def _measure(self, step: MeanStep) -> str:
        """Finds the rest and the Jacobian there, or returns why they would mean nothing."""
        if self.W.size + len(step.owners) > MAX_WEIGHTS:
            return LARGE
        state, self._owners = step.settled(self.W), step.owners
        once, again = (step(self.W, state)[0].copy() for _ in range(2))
        if np.abs(once - again).max() > 1e-13 * np.abs(once).max():
            return RANDOM
        self._units = step.units(self.W, state)
        # A rule that normalises shows in one step which lengths and signs it wants.
        wanted = self.W * (np.sum(once * self.W, axis=1) / np.sum(self.W**2, axis=1))[:, None]
        rest = step.rest(self.W, state, self._units)
        if not rest and np.isfinite(wanted).all() and wanted.any(axis=1).all():
            rest = step.rest(wanted, state, self._units)
        self.W, self._state = rest or (self.W, state)
        whole = self._jacobian(step, self._state)
        if not np.isfinite(whole).all():
            if len(state):
                return RESTLESS
            raise ValueError("The rule gives no finite step at the eigenvectors of R. Check its divisions.")
        drift = np.abs(self._moved(step, self._state, np.zeros(len(whole)))[: self.W.size]).reshape(
            self.W.shape
        )
        self.is_fixed = bool(drift.max() <= floor(whole))
        drift[np.arange(len(drift)), self._taken] = 0
        self.turns = bool(drift.max() > floor(whole))
        if len(state) and not (rest and self.is_fixed):
            return RESTLESS
        # Where there is a derivative, it also foretells a nudge of another size and direction.
        error = np.random.default_rng(0).uniform(-0.3, 0.3, len(whole))
        missed = np.abs(self._slope(step, self._state, error) - whole @ error).max()
        if missed > 100 * ROUNDING + 1e-3 * np.abs(whole).max():
            self.is_fixed = False
            return ROUGH
        self._span = np.eye(len(whole))
        if len(state):
            self._span = reachable(whole, self.W.size, (step.first_state - self._state) / self._units)
        self._change = self._within_reach(whole)
        self.repelling = int(np.count_nonzero(rates(self._change).real > floor(self._change)))
        if self.repelling and step.spread_samples():
            # Growth that hangs on which samples stand for R may be their doing, and not the rule's.
            moved = step.rest(self.W, self._state, self._units)
            other = self._within_reach(self._jacobian(step, moved[1] if moved else self._state))
            ours = rates(self._change).real.max()
            if not (np.isfinite(other).all() and abs(rates(other).real.max() - ours) < ours / 2):
                return SKEWED
        return ""

    def _step(self, eta: float) -> MeanStep:
        values = self._model.get_params() | ({self._name: eta} if self._name else {})
        return MeanStep(type(self._model)(**values | {"record_every": 0}), self._R, self.W, self._t)

    def _moved(self, step: MeanStep, state: Floats, error: Floats) -> Floats:
        """The change that a step makes after this error, in the same terms: the weights, and then the state."""
        lengths, size = np.linalg.norm(self.W, axis=1, keepdims=True), self.W.size
        W = self.W + lengths * (error[:size].reshape(self.W.shape) @ self._basis)
        state = state + self._units * error[size:]
        rows, kept = step(W, state)
        return np.concatenate([((rows - W) / lengths @ self._basis.T).ravel(), (kept - state) / self._units])

    def _slope(self, step: MeanStep, state: Floats, error: Floats) -> Floats:
        return (self._moved(step, state, NUDGE * error) - self._moved(step, state, -NUDGE * error)) / (
            2 * NUDGE
        )

    def _jacobian(self, step: MeanStep, state: Floats) -> Floats:
        """Of the change that a step makes: its eigenvalues are those of the step, less 1."""
        return np.array([self._slope(step, state, unit) for unit in np.eye(self.W.size + len(state))]).T

    def _within_reach(self, whole: Floats) -> Floats:
        return self._span.T @ whole @ self._span if len(self._state) else whole

    def _change_at(self, size: float) -> Floats:
        """For a step of this size, and of the rule's own sign."""
        step, state = self._step(math.copysign(size, self._eta)), self._state
        if len(state) and (rest := step.rest(self.W, state, self._units)):
            state = rest[1]
        return self._within_reach(self._jacobian(step, state))

    def modes(self) -> tuple[Mode, ...]:
        modes, least = [], floor(self._change)
        for group, values, vectors in eigenpairs(self._change):
            for rate, error in zip(values, (self._span[:, group] @ vectors).T, strict=True):
                growth = abs(1 + rate) - 1
                fate: Fate = "grows" if growth > least else "decays" if growth < -least else "neutral"
                modes.append(Mode(complex(1 + rate), *self._named(error), fate))
        return tuple(sorted(modes, key=lambda mode: -abs(mode.eigenvalue)))

    def _named(self, whole: Array) -> tuple[str, Kind, tuple[int, ...]]:
        error, of_state = whole[: self.W.size].reshape(self.W.shape), whole[self.W.size :]
        if np.abs(error).max() < 1e-6:
            return f"the state {self._owners[np.abs(of_state).argmax()]}", "state", ()
        j, i = divmod(int(np.abs(error).argmax()), len(self._basis))
        if i == self._taken[j]:
            return f"the length of column {j + 1}", "length", (j,)
        if i not in self._taken:
            return f"column {j + 1} towards eigenvector {i + 1}", "outside", (j,)
        other = self._taken.tolist().index(i)
        answer = (error[other, self._taken[j]] / error[j, i]).real  # −1 keeps the right angle between them
        if abs(answer) < 1e-4:
            return f"column {j + 1} towards column {other + 1}", "pair", (j, other)
        first, second = sorted((j, other))
        motion = "turning into" if answer < 0 else "leaning towards"
        return f"columns {first + 1} and {second + 1} {motion} each other", "pair", (first, second)

    def step_limit(self) -> float:
        if not self._name:
            return math.nan
        return math.copysign(1, self._eta) * self._largest_size() + 0.0  # never −0

    def _largest_size(self) -> float:
        if len(self._state):
            return self._searched_limit(abs(self._eta))
        # Measured at a step that makes a moderate change, since a tiny one drowns in rounding.
        eta = abs(self._eta) * 0.1 / max(np.abs(self._change).max(), ROUNDING)
        change, half = self._change_at(eta), self._change_at(eta / 2)
        if not np.abs(change - 2 * half).max() <= 10 * floor(change):
            return self._searched_limit(eta)
        found = rates(change)
        found = found[np.abs(found) > floor(change)]
        return float(max(0.0, eta * np.min(-2 * found.real / np.abs(found) ** 2, initial=math.inf)))

    def _searched_limit(self, eta: float) -> float:
        """For a step that is not in proportion to η, such as one that is normalised."""

        def growth(change: Floats) -> Floats:
            """Of each mode, in units of what can be resolved."""
            is_finite = np.isfinite(change).all()
            return (np.abs(1 + rates(change)) - 1) / floor(change) if is_finite else np.full(1, np.inf)

        def is_stable(size: float) -> bool:
            return bool(growth(self._change_at(size)).max() <= 1)

        low = eta / 16
        # The rule may be stable only at far shorter steps, or at none.
        if not is_stable(low) and not is_stable(low := low / 256):
            return 0.0
        while is_stable(4 * low):
            if (low := 4 * low) > 1e7 * eta:
                return math.inf
        high = 4 * low
        while high > 1.0001 * low:
            middle = math.sqrt(low * high)
            low, high = (middle, high) if is_stable(middle) else (low, middle)
        # At a true limit a mode crosses the circle. Otherwise one has only become fast enough to be seen.
        return low if growth(self._change_at(1.5 * low)).max() > 3 else 0.0
