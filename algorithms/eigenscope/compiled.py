"""The one way that loops are compiled."""

import contextlib
import dis
import functools
import zlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and inf keep their meaning, since divergence is
# detected by them. No `parallel`: it can abort a threaded server.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
# Inside `without_compiling`: the kernels that have turned out not to be on disk.
_MISSING: ContextVar[set[Any] | None] = ContextVar("missing", default=None)


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk where some folder is writable."""
    try:
        return _jitted(function, cache=True)
    except RuntimeError:
        return _jitted(function)


def inlined(function: Function) -> Function:
    """For the few lines that a kernel calls at every sample, where a call would cost more than they do."""
    return _jitted(function, forceinline=True)


def cache_folder() -> Path | None:
    """Where this folder's kernels are kept. None if nothing is writable."""
    folder = cast(Any, kernel(cache_folder)).stats.cache_path
    return Path(folder) if folder else None


@contextlib.contextmanager
def without_compiling() -> Iterator[set[Any]]:
    """Here a kernel that is neither loaded nor on disk runs as Python, with the same results but for rounding.
    That is some hundred times slower, so it beats the compiler only on work that is known to be small.
    Gives the set of those kernels, which grows."""
    token = _MISSING.set(missing := set[Any]())
    try:
        with np.errstate(all="ignore"):
            yield missing
    finally:
        _MISSING.reset(token)


class _NotOnDiskError(Exception):
    pass


class _Veto(event.Listener):
    """Numba announces a compilation only once it has looked on disk."""

    def on_start(self, _: Any) -> None:
        if _MISSING.get() is not None:
            raise _NotOnDiskError

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Veto())


def _jitted(function: Function, **options: Any) -> Function:
    options |= {**_OPTIONS, "no_cfunc_wrapper": True}  # nothing calls a kernel from C
    dispatcher: Any = numba.njit(**options)(function)
    # Numba calls this only for arguments that it has no code for, so compiled calls pay nothing.
    dispatcher._compile_for_args = functools.partial(_code_for, dispatcher)
    return cast(Function, dispatcher)


def _code_for(dispatcher: Any, *arguments: Any) -> Any:
    missing = _MISSING.get()
    if missing is None or dispatcher not in missing:
        try:
            return type(dispatcher)._compile_for_args(dispatcher, *arguments)
        except _NotOnDiskError:
            cast(set[Any], missing).add(dispatcher)
    return functools.partial(_as_python, dispatcher.py_func)


def _as_python(function: Callable[..., Any], *arguments: Any) -> Any:
    """NumPy's floats divide by zero as a kernel's do, where Python's raise."""
    return function(*[np.float64(each) if type(each) is float else each for each in arguments])


def checked_kernel(function: Function) -> Function:
    """For a user's code: an index out of range raises, as in NumPy, and nothing is kept on disk."""
    # The checks slow every array expression down, and only code that indexes needs them.
    indexes = any("SUBSCR" in code.opname or code.argrepr == "[]" for code in dis.get_instructions(function))
    nests = any(isinstance(constant, CodeType) for constant in function.__code__.co_consts)
    return cast(Function, numba.njit(boundscheck=indexes or nests, **_OPTIONS)(function))


def loop_around(
    rule: Callable[..., Any],
    make_loop: Callable[[Callable[..., Any], int], Function],
    calls: Callable[..., Any] | None = None,
) -> Function:
    """Compile a family's loop with one rule inside it.

    `make_loop(rule, stamp)` returns a loop that mentions both. Numba keys its disk cache on what a
    function closes over, so the stamp of the rule's source makes an edited rule compile afresh.
    Where `rule` is only a go-between, `calls` is the function that holds the rule itself.
    """
    source = register_jitable(**_OPTIONS)(calls) if calls else rule
    stamp = zlib.crc32(Path(source.__code__.co_filename).read_bytes())
    loop = make_loop(register_jitable(forceinline=True, **_OPTIONS)(rule), stamp)
    loop.__qualname__ = f"{source.__module__}.{source.__name__}"  # each rule gets a cache file of its own
    return kernel(loop)
