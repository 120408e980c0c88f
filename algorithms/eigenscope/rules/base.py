"""What every written rule shares, whatever its family and however it was written."""

import copyreg
from typing import Any, ClassVar, Self

import numpy as np
import param

from eigenscope.arrays import Floats
from eigenscope.mathematics import Declaration
from eigenscope.rules.errors import RuleError
from eigenscope.rules.loop import Block, Update, as_written
from eigenscope.rules.mathematics import declaration
from eigenscope.streaming import StreamingEstimator
from eigenscope.terms import Term

TRIAL_CHANNELS = 7


class RuleType(param.parameterized.ParameterizedMetaclass):
    """Of the classes made at run time. Another process cannot import them, so they are pickled as a recipe."""


def _reduce(kind: RuleType) -> Any:
    recipe = vars(kind).get("_recipe")
    return recipe() if recipe else kind.__qualname__


copyreg.pickle(RuleType, _reduce)


class WrittenRule(StreamingEstimator):
    """`inputs` are the names that the rule asks its family for, and `own_parameters` those that it declares."""

    family: ClassVar[str]
    offers: ClassVar[tuple[str, ...]]
    inputs: ClassVar[tuple[str, ...]]
    own_parameters: ClassVar[tuple[str, ...]]
    state_names: ClassVar[tuple[str, ...]] = ()

    _update: ClassVar[Update]

    @property
    def backend(self) -> str:
        """How the rule runs at present: "compiled", or a sentence that begins with "NumPy"."""
        return self._update.backend

    @property
    def is_compiled(self) -> bool:
        return self.backend == "compiled"

    @classmethod
    def parameters_for(cls, letter: str, inputs: tuple[str, ...]) -> dict[str, Any]:
        """The parameters that the family adds for a rule with these weights and inputs."""
        return {}

    @classmethod
    def try_out(cls) -> None:
        """Take a few steps on noise, to raise the `RuleError` that a first run would."""
        try:
            cls()._read(np.random.default_rng(0).standard_normal((24, TRIAL_CHANNELS)))
        except RuleError as error:
            raise error.advising(f"This was a trial run, on {TRIAL_CHANNELS} channels of noise.") from error

    @classmethod
    def wait_for_compiler(cls) -> bool:
        """Returns whether the rule is compiled, once numba has either done so or given up."""
        cls.try_out()
        cls._update.wait()
        return cls().is_compiled

    @classmethod
    def _declaration(cls) -> Declaration:
        return declaration(cls, super()._declaration())

    def _rows(self) -> Floats:
        """The weights that learn."""
        return self._weights

    def _block_for(self, X: Floats, memory: Floats, trace: Floats) -> Block:
        """For a family with no lag, whose `_covariance` is the running mean itself."""
        values = np.array([self.beta, *(getattr(self, name) for name in self.own_parameters)], dtype=float)
        sums = (self._covariance(), np.zeros((0, 0)), np.zeros(1))
        return Block(
            self._rows(), X, memory, trace, sums, self._seen, np.zeros((0, 0)), self._clock, 0, values[0], False,
            False, self._learns(), values, self._own_state,
        )  # fmt: skip

    def _learns(self) -> bool:
        return self._is_warm

    def _start(self, channels: int) -> None:
        super()._start(channels)
        self._seen, self._clock = np.zeros((2, channels, channels)), np.zeros(1, np.int64)
        self._own_state = self._update.first_state(self._weights)

    def _read(self, samples: Floats) -> None:
        self._prepare_for(samples)
        self._update.check_work(self._weights, self.n_samples_seen_ + len(samples))
        super()._read(samples)

    def _run(self, X: Floats, memory: Floats, trace: Floats) -> None:
        self._update.run(self._block_for(X, memory, trace))

    def _shown(self, weights: Floats) -> Floats:
        return as_written(weights[: len(self._rows())], self._update.letter)

    def _given(self, before: Self, x: Floats) -> dict[str, Any]:
        """What the family offered to the update just made."""
        return {
            "x": x, "R": self._seen[0].copy(), "t": int(self._clock[0]), "beta": self.beta,
            "power": np.trace(self._covariance()),
        }  # fmt: skip

    def _terms(self, before: Self, x: Floats) -> list[Term]:
        old, offered = self._shown(before._weights), self._given(before, x)
        given = {self._letter: old, **{name: offered[name] for name in self.inputs}}
        own = self._update.terms(self._block_for(x[None], np.ones(1), np.empty((0, 0, 0))), given)
        return [*map(Term, given, given.values()), *own, Term("change", self._shown(self._weights) - old)]


def whole_slider(name: str, declared: Any) -> Any:
    """As `slider`, for a parameter that the function annotates as an `int`."""
    real = slider(name, declared)
    if isinstance(real, param.Integer):
        return real
    numbers = [real.default, *(real.softbounds or [np.nan])]
    if not all(float(number).is_integer() for number in numbers):
        raise RuleError(f"{name} is an int, so write {name}=(default, low, high) in whole numbers.")
    default, low, high = map(int, numbers)
    return param.Integer(default, softbounds=(low, high), label=name, doc=real.doc, metadata={"live": True})


def slider(name: str, declared: Any) -> Any:
    """The parameter for `name=(default, low, high)`. A `param.Number` stands for itself."""
    if isinstance(declared, param.Number):
        return declared
    try:
        default, low, high = map(float, declared)
    except (TypeError, ValueError):
        default = low = high = np.nan
    if not (-np.inf < low <= default <= high < np.inf and low < high):
        raise RuleError(
            f"Write {name}=(default, low, high) with the default in that range, not {declared!r}."
        )
    if name == "beta":
        if low <= 0 or high > 1:
            raise RuleError("beta is the forgetting factor, above 0 and at most 1. Choose another name.")
        return param.Number(default, softbounds=(low, high))  # the rest is inherited
    scale = {"scale": "log"} if 0 < 100 * low <= high else {}
    return param.Number(
        default, softbounds=(low, high), label={"eta": "Step η", "mu": "Step μ"}.get(name, name),
        doc=f"The rule's own parameter {name}.", metadata={"live": True, **scale},
    )  # fmt: skip
