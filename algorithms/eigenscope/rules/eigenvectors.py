"""Written rules for minor and principal components."""

import functools
import itertools
import math
from typing import Any, Self

import numpy as np
import param
from numpy.typing import ArrayLike

from eigenscope.arrays import Floats
from eigenscope.minor.base import MinorRule
from eigenscope.minor.hebbian import covariance_choice
from eigenscope.minor.stability import as_weights
from eigenscope.rules.base import WrittenRule
from eigenscope.rules.errors import RuleError
from eigenscope.rules.loop import Block


class WrittenMinor(WrittenRule, MinorRule):
    """A rule that asks for R has the parameter `covariance`, and one that asks for D has `weights`."""

    family = "minor"
    offers = ("x", "R", "D", "t", "power", "beta")

    @classmethod
    def parameters_for(cls, letter: str, inputs: tuple[str, ...]) -> dict[str, Any]:
        declared: dict[str, Any] = {}
        if letter == "W":
            declared["n_components"] = param.Integer(
                3 if cls.family == "minor" else 2, bounds=(1, None), label="Components r",
                doc=f"How many {cls.family} components to find.",
            )  # fmt: skip
        if "R" in inputs:
            declared["covariance"] = covariance_choice()
        if "D" in inputs:
            declared["weights"] = param.Parameter(
                None, label="Weights D", metadata={"live": True},
                doc="The diagonal of D, which also sets the number of components. By default r, ..., 2, 1.",
            )  # fmt: skip
        return declared

    @property
    def size(self) -> int:
        return len(self._diagonal())

    @property
    def resting_norms(self) -> Floats:
        """Where the rule starts. Those of a rule with D are taken to be the weighted Möller rule's."""
        return self._diagonal() ** -0.5

    @property
    def finds_only_subspace(self) -> bool:
        """Whether the update treats two columns alike, however they are turned in their plane."""
        if self.size == 1:
            return False
        probe, W, x = self._probe()
        moved, d = probe._moved(W, x), self._diagonal()
        order = np.argsort(d, kind="stable")
        for pair in itertools.pairwise(order):
            turn = np.eye(self.size)
            turn[np.ix_(pair, pair)] = [[0.6, 0.8], [-0.8, 0.6]]
            if np.abs(probe._moved(turn @ W, x) - turn @ moved).max() < 1e-6 * np.abs(moved - W).max():
                return True
        return False

    def _diagonal(self) -> Floats:
        count = getattr(self, "n_components", 1)
        if "D" not in self.inputs:
            return np.ones(count)
        weights = self.get_params()["weights"]
        return np.arange(count, 0.0, -1) if weights is None else as_weights(weights)

    def _begin(self, channels: int) -> Floats:
        weights = super()._begin(channels)
        self._D = np.diag(self._diagonal())
        return weights

    def _changed(self, name: str) -> None:
        super()._changed(name)
        if name == "weights":
            self._D = np.diag(self._diagonal())

    def _sees_one_sample(self) -> bool:
        return getattr(self, "covariance", None) == "sample" and math.isfinite(self._gate.memory)

    def _learns(self) -> bool:
        # Only estimates need a warm-up.
        estimates = "power" in self.inputs or ("R" in self.inputs and not self._sees_one_sample())
        return self._is_warm or not estimates

    def _waits(self) -> str | None:
        return None if self._learns() else "while R gathers samples"

    def _block_for(self, X: Floats, memory: Floats, trace: Floats) -> Block:
        return super()._block_for(X, memory, trace)._replace(D=self._D, one_sample=self._sees_one_sample())

    def _advance(self, centred: Floats, memory: Floats, trace: Floats) -> None:
        self._run(centred, memory, trace)

    def _given(self, before: Self, x: Floats) -> dict[str, Any]:
        return super()._given(before, x) | {"D": self._D.copy()}

    def _step_on(self, R: ArrayLike, steps: int) -> None:
        if "x" in self.inputs:
            raise ValueError(f"{self.title} reads the sample x, which an exact covariance lacks. Call fit.")
        super()._step_on(R, 0)
        if isinstance(steps, int | np.integer):
            self._update.check_work(self._weights, self._sketch.steps + int(steps))
        super()._step_on(R, steps)

    def _probe(self) -> tuple[Self, Floats, Floats]:
        """A copy that has a random covariance, with random rows and a sample to try on it."""
        channels = getattr(self, "n_features_in_", self.size + 2)
        A, W = np.random.default_rng(0).standard_normal((2, channels, channels)) / math.sqrt(channels)
        probe = type(self)(**self.get_params() | {"initial": None})
        probe._start(channels)
        probe._R, probe._is_warm = A @ A.T, True
        return probe, W[: self.size], A[:1]

    def _moved(self, W: Floats, X: Floats, zeroed: str | None = None) -> Floats:
        """The rows after the samples X, with R held and with the parameter `zeroed` at 0."""
        block = self._block_for(X.copy(), np.full(len(X), math.inf), np.empty((len(X), *W.shape)))
        if zeroed:
            block.values[1 + self.own_parameters.index(zeroed)] = 0
        state = tuple(part.copy() for part in block.state)
        block = block._replace(W=W.copy(), clock=block.clock.copy(), state=state, one_sample=False)
        self._update.run(block)
        return block.W


class WrittenPrincipal(WrittenMinor):
    family = "principal"
    _order = -1


@functools.lru_cache(maxsize=256)
def step_parameter(kind: Any) -> str | None:
    """The name of a rule's step: eta, mu, or else the first of its own parameters at whose 0 nothing turns."""
    if named := next((name for name in ("eta", "mu") if name in kind.param), None):
        return named
    if not issubclass(kind, WrittenMinor) or not kind.own_parameters:
        return None
    probe, W, x = kind()._probe()
    W = np.linalg.qr(W.T)[0].T * probe.resting_norms[:, None]

    def stands_still(zeroed: str | None) -> bool:
        try:  # a state may pass a sample on only at a later update
            rows = probe._moved(W, np.repeat(x, 3, axis=0), zeroed)
        except RuleError:
            return False
        with np.errstate(all="ignore"):
            across = rows - W * (np.sum(rows * W, axis=1) / np.sum(W * W, axis=1))[:, None]
            return bool(np.abs(across).max() < 1e-12 * np.abs(rows).max())

    real = [name for name in kind.own_parameters if not isinstance(kind.param[name], param.Integer)]
    return None if stands_still(None) else next(filter(stands_still, real), None)
