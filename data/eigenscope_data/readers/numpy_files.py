"""NumPy's npy and npz. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eigenscope_data.readers.request import Refusal, Request
from eigenscope_data.readers.signals import Signals
from eigenscope_data.readers.variables import Variable, read_variables

Opener = Callable[[], IO[bytes]]


def read_npy(request: Request) -> Signals:
    return _read({"the array": lambda: request.path.open("rb")}, request)


def read_npz(request: Request) -> Signals:
    with zipfile.ZipFile(request.path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        return _read({name.removesuffix(".npy"): partial(archive.open, name) for name in members}, request)


def _read(openers: dict[str, Opener], request: Request) -> Signals:
    variables = [
        variable for name, opener in openers.items() for variable in _describe(name, opener, request)
    ]
    if objects := [variable.name for variable in variables if variable.kind == "O"]:
        if not any(variable.is_numeric and variable.sides for variable in variables):
            raise Refusal(
                "it holds Python objects, which are never unpickled because that can run code. "
                "Save a plain numeric array."
            )
        request.notices.append(
            f"Left out as Python objects, which are never unpickled: {', '.join(objects)}."
        )
    return read_variables(variables, request)


def _describe(name: str, opener: Opener, request: Request) -> list[Variable]:
    with opener() as file:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)

    def load(field: str | None = None) -> NDArray[Any]:
        request.limits.check_bytes(math.prod(shape) * dtype.itemsize, "unpacks to")
        if not loaded:
            with opener() as file:
                loaded.append(npy.read_array(file, allow_pickle=False))
        return loaded[0] if field is None else np.array(loaded[0][field])

    loaded: list[NDArray[Any]] = []
    if dtype.names and not dtype.hasobject:
        return [
            Variable(field, shape + dtype[field].shape, dtype[field].base.kind, partial(load, field))
            for field in dtype.names
        ]
    return [Variable(name, shape, "O" if dtype.hasobject else dtype.kind, load)]
