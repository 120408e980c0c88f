"""`@rule`, the registry of the user's rules, and files of them."""

import contextvars
import functools
import inspect
import os
import weakref
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import param
from numba import cloudpickle

from eigenscope.rules.base import whole_slider
from eigenscope.rules.errors import RuleError
from eigenscope.rules.families import FAMILIES, LETTERS, check_name, estimator_class, family_base
from eigenscope.rules.function import FunctionUpdate
from eigenscope.rules.modules import run_file
from eigenscope.rules.typed.latex import symbol

Rules = dict[str, dict[str, type[Any]]]  # by family, then by name

USER_RULES: Rules = {family: {} for family in FAMILIES}

_FROM_FILE: dict[Path, Rules] = {}
# While a file loads, its rules gather apart, so that a later error in it changes nothing.
_REGISTRY = contextvars.ContextVar("registry", default=USER_RULES)
_DEFINED: "weakref.WeakValueDictionary[bytes, type[Any]]" = weakref.WeakValueDictionary()


def rule(
    family: str, /, *, state: Mapping[str, Any] | None = None, title: str | None = None,
    equation: str | None = None, **ranges: Any,
) -> Callable[[Callable[..., Any]], type[Any]]:  # fmt: skip
    """Turn a NumPy function that returns the next weights into a streaming estimator.

    The function's first argument is the weights, and it asks for the rest by name. Each
    `name=(default, low, high)` is a parameter, and a whole number if the function annotates it as `int`.
    `state` maps names to first values, or to functions of the first weights;
    the rule then returns its next weights and its next state, in that order. `equation` is LaTeX.
    """
    family_base(family)

    def decorate(function: Callable[..., Any]) -> type[Any]:
        kind = _define(os.urandom(16), family, function, ranges, dict(state or {}), title, equation)
        # The library's own rules are written in the same way, but are not the user's.
        if not _is_built_in(function):
            _REGISTRY.get()[family][function.__name__] = kind
        return kind

    return decorate


def load_rules(path: str | os.PathLike[str], beside: Iterable[Path] = ()) -> Rules:
    """Run a Python file, try out its rules, and register them in place of those that it had before.

    It may not take a name from the loaded files that it stands `beside`.
    An error raises a `RuleError` with its line, and leaves the registry as it was. Load only files that you trust.
    """
    file = Path(path).resolve()
    found: Rules = {family: {} for family in FAMILIES}
    token = _REGISTRY.set(found)
    try:
        run_file(file)
        for kinds in found.values():
            for kind in kinds.values():
                kind.try_out()
    except (Exception, SystemExit) as error:
        if isinstance(error, RuleError) and error.line:
            raise
        raise RuleError.raised_in(str(file), error) from error
    finally:
        _REGISTRY.reset(token)
    if not any(found.values()):
        raise RuleError.on_line("There is no rule here. Put @es.rule(...) above a function.", str(file), None)
    for other in {each.resolve() for each in beside} - {file}:
        for family, kinds in _FROM_FILE.get(other, {}).items():
            for name in sorted(kinds.keys() & found[family].keys()):
                code = found[family][name].function.__code__
                problem = f"{other.name} also has a {family} rule called {name}. Rename one of them."
                raise RuleError.on_line(problem, code.co_filename, code.co_firstlineno)
    for family, kinds in found.items():
        for name, old in _FROM_FILE.get(file, {}).get(family, {}).items():
            if name not in kinds and USER_RULES[family].get(name) is old:
                del USER_RULES[family][name]
        USER_RULES[family].update(kinds)
    _FROM_FILE[file] = found
    return found


def _is_built_in(function: Callable[..., Any]) -> bool:
    return function.__module__ == "eigenscope.rules.textbook"


def _define(
    identity: bytes, family: str, function: Any, ranges: dict[str, Any], state: dict[str, Any],
    title: str | None, equation: str | None,
) -> type[Any]:  # fmt: skip
    if not inspect.isfunction(function):
        raise RuleError(f"@rule goes directly above a plain function, not {function!r}.")
    name, own = function.__name__, [name for name in ranges if name != "beta"]
    definition = (family, function, ranges, state, title, equation)

    def recipe() -> tuple[Any, ...]:
        # Compressed, since Dask gives up on `pickle` where it sees "__main__" in the bytes.
        return _revive, (identity, zlib.compress(cloudpickle.dumps(definition)))

    try:
        letter, inputs = _signature(family, function, own, list(state))
        arguments = ", ".join(map(symbol, [letter, *inputs, *own, *state]))
        whole = [
            each for each in own
            if function.__annotations__.get(each) in (int, "int") or isinstance(ranges[each], param.Integer)
        ]  # fmt: skip
        update = FunctionUpdate(function, letter, inputs, own, state, _is_built_in(function), whole)
        kind = _DEFINED[identity] = estimator_class(
            family, name, update, ranges | {each: whole_slider(each, ranges[each]) for each in whole},
            title=title or name, equation=equation or rf"{letter} \leftarrow {symbol(name)}({arguments})",
            state_names=tuple(state), function=staticmethod(function), __doc__=function.__doc__,
            __module__=function.__module__, _recipe=None if _is_built_in(function) else recipe,
        )  # fmt: skip
    except RuleError as error:
        code = function.__code__
        raise RuleError.on_line(str(error), code.co_filename, code.co_firstlineno) from None
    return kind


@functools.lru_cache(maxsize=32)  # a worker keeps the class, and so compiles it once
def _revive(identity: bytes, definition: bytes) -> type[Any]:
    return _DEFINED.get(identity) or _define(identity, *cloudpickle.loads(zlib.decompress(definition)))


def _signature(family: str, function: Any, own: list[str], state: list[str]) -> tuple[str, list[str]]:
    """What the rule's weights are, and the inputs that it asks for."""
    offers, arguments = family_base(family).offers, inspect.signature(function).parameters
    if not arguments:
        raise RuleError(f"The rule's first argument must be its weights, {LETTERS[family][0]}.")
    first, *names = arguments
    if len(LETTERS[family]) > 1 and len(first) == 1 and first.islower() and first != "w":
        raise RuleError(
            f"The first argument is the weights. In place of {first}, call it w for one vector, of shape "
            "(channels,), or W for a matrix, of shape (channels, k)."
        )
    for name in [*own, *state]:
        check_name(family, name)
        if name not in names:
            raise RuleError(f"{name} is declared, but {function.__name__} does not take it. Add it there.")
    for name in names:
        if name not in (*offers, *own, *state) and arguments[name].default is inspect.Parameter.empty:
            raise RuleError(
                f'A rule of the family "{family}" is not given {name}. Ask for {", ".join(offers)}, '
                f"or declare {name}=(default, low, high)."
            )
    return first if first in LETTERS[family] else LETTERS[family][0], [n for n in names if n in offers]
