"""A rule written as a NumPy function: run as it is at once, and compiled when that is ready."""

import atexit
import inspect
import operator
import re
import sys
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from types import FrameType, FunctionType, SimpleNamespace
from typing import Any

import numba
import numpy as np

from eigenscope.arrays import Floats
from eigenscope.compiled import checked_kernel, inlined, loop_around
from eigenscope.rules.errors import RuleError
from eigenscope.rules.loop import Block, as_written, make_loop
from eigenscope.terms import Term

# Compiling holds numba's one lock, so it waits until the first run has loaded its own kernels.
COMPILE_DELAY = 0.5

# Arrays are copied, so that a rule may work on them in place.
ARGUMENTS = {
    "x": "x.copy()", "x_lag": "x_lag.copy()", "y": "W @ x", "R": "R.copy()", "R0": "R.copy()",
    "Rtau": "Rtau.copy()", "D": "D.copy()", "t": "t", "power": "power", "beta": "values[0]",
}  # fmt: skip
WEIGHTS = {"W": "W.T", "B": "W", "w": "W[j]"}
# Numba keys its disk cache on a pickle of the step, which repeats itself only if the step is found by name.
BUILT_IN_STEPS = SimpleNamespace()


class FunctionUpdate:
    def __init__(
        self, function: Any, letter: str, inputs: Sequence[str], parameters: Sequence[str],
        state: Mapping[str, Any], built_in: bool, whole: Collection[str] = (),
    ) -> None:  # fmt: skip
        self.function, self.letter, self.inputs, self._state = function, letter, tuple(inputs), dict(state)
        self._arguments = (function, letter, inputs, parameters, state, built_in, whole)
        self._source = _step_source(letter, inputs, parameters, list(state), whole)
        self._plain = make_loop(self._step(self._checked, np.copyto, operator.setitem))
        self._compiled: Callable[..., None] | None = None
        self._compiler: threading.Timer | None = None
        self._refusal = ""
        if built_in:
            step = self._step(function, _put, _keep)
            step.__qualname__ = f"BUILT_IN_STEPS.{function.__name__}"
            setattr(BUILT_IN_STEPS, function.__name__, step)
            self._compiled = loop_around(step, make_loop, calls=function)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    @property
    def backend(self) -> str:
        if self._compiled:
            return "compiled"
        return (
            f"NumPy: numba cannot compile it. {self._refusal}" if self._refusal else "NumPy, until compiled"
        )

    def wait(self) -> None:
        if self._compiler:
            self._compiler.join()

    def first_state(self, W: Floats) -> tuple[Floats, ...]:
        """Each with a leading axis, for the rows that learn one by one."""
        try:
            firsts = [
                np.array(first(as_written(W, self.letter)) if callable(first) else first, dtype=float)
                for first in self._state.values()
            ]
        except Exception as error:
            raise RuleError.raised_in(self.function.__code__.co_filename, error) from error
        return tuple(np.array([first] * (len(W) if self.letter == "w" else 1)) for first in firsts)

    def check_work(self, W: Floats, steps: int) -> None:
        """Whoever can run Python needs no limit."""

    def run(self, block: Block) -> None:
        if self._compiled:
            moving = (block.W, *block.sums, block.clock, *block.state)
            earlier = [array.copy() for array in moving]
            try:
                return self._compiled(*block)
            except Exception:  # compiled code knows no lines, so NumPy goes over the block again
                for array, copy in zip(moving, earlier, strict=True):
                    array[:] = copy
        with np.errstate(all="ignore"):  # the status tells of an overflow
            self._plain(*block)
        if block.clock[0] and not (self._compiled or self._compiler):
            self._compiler = threading.Timer(COMPILE_DELAY, self._compile, [numba.typeof(tuple(block)).types])
            self._compiler.daemon = True
            self._compiler.start()
            atexit.register(_stop, self._compiler)
        return None

    def terms(self, block: Block, given: dict[str, Any]) -> list[Term]:
        kept = zip(self._state, block.state, strict=True)
        return [Term(f"next {name}", value[0].copy()) for name, value in kept]

    def _step(self, function: Any, put: Any, keep: Any) -> Callable[..., None]:
        names: dict[str, Any] = {"__name__": __name__, "function": function, "put": put, "keep": keep}
        exec(self._source, names)
        return names["step"]

    def _compile(self, types: Any) -> None:
        try:
            loop: Any = inlined(make_loop(inlined(self._step(_jitted(self.function, {}), _put, _keep))))
            loop.compile(tuple(types))
            self._compiled = loop
        except Exception as error:
            lines = re.sub(r"\x1b\[[\d;]*m", "", str(error)).splitlines()
            telling = (line.strip() for line in lines if line.strip() and "mode pipeline" not in line)
            self._refusal = next(telling, type(error).__name__)

    def _checked(self, W: Floats, **named: Any) -> Any:
        try:
            result = self.function(W, **named)
        except Exception as error:
            fault = RuleError.raised_in(self.function.__code__.co_filename, error)
            raise fault.advising(self._advice(error, W, named)) from error
        wanted = {self.letter: W, **{name: named[name] for name in self._state}}
        if problem := _mismatch(result if self._state else (result,), wanted):
            line = _return_line(self.function, W, named)
            raise RuleError.on_line(problem, self.function.__code__.co_filename, line)
        return result

    def _advice(self, error: Exception, W: Floats, named: dict[str, Any]) -> str:
        if isinstance(error, ImportError):
            return "Import a helper module at the top of the file, and not inside the rule."
        if isinstance(error, TypeError | IndexError) and "integer" in str(error):
            return "A parameter is a float unless the function annotates it, as in def my_rule(w, R, k: int)."
        if not re.search("shape|dimension|broadcast|out of bounds", str(error)):
            return ""
        first = next(iter(inspect.signature(self.function).parameters))
        arrays = {name: value for name, value in {first: W, **named}.items() if np.ndim(value)}
        shapes = ", ".join(f"{name} of shape {value.shape}" for name, value in arrays.items())
        advice = (
            f"The rule was given {shapes}. It must fit any size: write np.eye(len({first})), not np.eye(6)."
        )
        if self.letter == "W":
            advice += f" There are {first}.shape[1] columns; for a weight on each, ask for D."
            advice += " For one vector in place of a matrix, call the first argument w."
        return advice


def _step_source(
    letter: str,
    inputs: Sequence[str],
    parameters: Sequence[str],
    state: Sequence[str],
    whole: Collection[str],
) -> str:
    """Numba cannot pass arguments by a list of names, so the call is written out."""
    named = {name: ARGUMENTS[name] for name in inputs}
    named |= {
        name: f"int(values[{i}])" if name in whole else f"values[{i}]" for i, name in enumerate(parameters, 1)
    }
    named |= {name: f"state[{i}][j]" for i, name in enumerate(state)}
    arguments = "".join(f", {name}={value}" for name, value in named.items())
    results = "".join(f", kept{i}" for i in range(len(state)))
    return "\n    ".join([
        "def step(W, j, x, x_lag, R, Rtau, D, t, power, values, state):",
        f"moved{results} = function({WEIGHTS[letter]}.copy(){arguments})",
        f"put({WEIGHTS[letter]}, moved)",
        *(f"keep(state[{i}], j, kept{i})" for i in range(len(state))),
    ])  # fmt: skip


@inlined
def _put(target: Floats, value: Floats) -> None:
    if target.shape != value.shape:
        raise ValueError("The rule returned the wrong shape.")
    for index in np.ndindex(target.shape):
        target[index] = value[index]


@inlined
def _keep(state: Floats, j: int, value: Floats | float) -> None:
    """state[j] = value, which compiles seconds faster when it is spelt out."""
    _put(state.reshape(len(state), -1)[j], np.asarray(value).ravel())


def _jitted(function: Any, done: dict[Any, Any]) -> Any:
    """A compiled copy of the function, and of the helpers that it calls from its own module or from a file's neighbours."""
    if function not in done:
        names = dict(function.__globals__)
        copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
        done[function] = checked_kernel(copy)
        for name in function.__code__.co_names:
            if inspect.isfunction(helper := names.get(name)) and (
                helper.__module__ == function.__module__ or helper.__module__ not in sys.modules
            ):
                names[name] = _jitted(helper, done)
    return done[function]


def _mismatch(results: Any, wanted: dict[str, Any]) -> str | None:
    if not isinstance(results, tuple) or len(results) != len(wanted):
        return f"The rule must return {', '.join(wanted)}."
    for result, (name, old) in zip(results, wanted.items(), strict=True):
        if not isinstance(result, np.ndarray | float | int | np.number):
            return f"The rule must return the next {name}, but returned {type(result).__name__}."
        if (array := np.asarray(result)).shape != old.shape:
            return f"The next {name} must have shape {old.shape}, but has {array.shape}."
        if array.dtype.kind not in "fiub":
            return f"The next {name} must be real, but is {array.dtype}."
    return None


def _return_line(function: Any, W: Floats, named: dict[str, Any]) -> int:
    """Of the `return` that these arguments reach."""
    lines, earlier = [function.__code__.co_firstlineno], sys.getprofile()

    def watch(frame: FrameType, event: str, _: Any) -> None:
        if event == "return" and frame.f_code is function.__code__:
            lines.append(frame.f_lineno)

    sys.setprofile(watch)
    try:
        function(W, **named)
    finally:
        sys.setprofile(earlier)
    return lines[-1]


def _stop(compiler: threading.Timer) -> None:
    """LLVM can crash if the process ends under it."""
    compiler.cancel()
    compiler.join()
