"""One message to the browser: a JSON header, then every array once, as float32 or bytes."""

import dataclasses
import json
import math
import struct
from typing import Any

import numpy as np

from eigenscope_app.core.picture import Dots, Image, Line, Mark, Picture
from eigenscope_app.web.typeset import typeset

UNDEFINED = 255
FLOAT32_RANGE = 1e30
MOST_TRUE_VALUES = 4000
FOR_FILES = {"legend", "measured", "worded", "numbers"}


def pack(content: Any) -> bytes:
    return b"".join(packet_parts(content))


def packet_parts(content: Any) -> list[bytes]:
    """The header, and each array. All are whole words of four bytes."""
    arrays: list[bytes] = []
    placed: dict[int, tuple[Any, dict[str, Any]]] = {}  # holds each array, so that its id is not reused
    size = 0

    def place(array: np.ndarray) -> dict[str, Any]:
        nonlocal size
        if id(array) not in placed:
            sent = (
                array if array.dtype == np.uint8 else array.clip(-FLOAT32_RANGE, FLOAT32_RANGE).astype("<f4")
            )
            placed[id(array)] = array, {"offset": size, "shape": sent.shape, "bytes": sent.itemsize}
            arrays.append(sent.tobytes() + bytes(-sent.nbytes % 4))
            size += len(arrays[-1])
        return placed[id(array)][1]

    def plain(value: Any) -> Any:
        if value is None or isinstance(value, str | int):
            return value
        if isinstance(value, float | np.floating):
            return float(value) if math.isfinite(value) else None
        if isinstance(value, np.ndarray):
            return place(value)
        if isinstance(value, bytes):
            return place(np.frombuffer(value, dtype=np.uint8))
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if dataclasses.is_dataclass(value):
            return plain(_fields(value))
        return [plain(item) for item in value]

    header = json.dumps(plain(content), separators=(",", ":")).encode()
    header += b" " * (-len(header) % 4)
    return [struct.pack("<I", len(header)) + header, *arrays]


def _fields(item: Any) -> dict[str, Any]:
    fields = {name: value for name, value in vars(item).items() if name not in FOR_FILES}
    if isinstance(item, Mark):
        fields["kind"] = type(item).__name__.lower()
        fields |= _for_pointer(item)
        for name in ("x", "y", "low", "high", "time", "frames"):
            if isinstance(fields.get(name), list | tuple | range):
                fields[name] = np.array(fields[name], dtype=float)
    if isinstance(item, Picture):
        outcome = fields.pop("outcome")
        fields |= {"typeset": typeset(item.equation), "scores": dict(outcome.scores) if outcome else {}}
    if isinstance(item, Image):
        low, high = item.limits
        levels = ((np.asarray(item.values) - low) / (high - low or 1)).clip(0, 1) * (UNDEFINED - 1)
        fields["values"] = np.nan_to_num(levels, nan=UNDEFINED).round().astype(np.uint8)
    return fields


def _for_pointer(mark: Mark) -> dict[str, Any]:
    """How the browser gets from what is drawn to what was measured. Where it cannot, it shows no value."""
    true = mark.measured
    if not isinstance(mark, Line | Dots | Image):
        return {}
    if mark.scale or mark.true_y is not None:
        return {"stretch": _thinned_stretch(mark)} if isinstance(mark, Line) else {}
    if true is None or (not isinstance(mark, Image) and np.array_equal(true.y, mark.y, equal_nan=True)):
        return {"scale": (0, 1)}
    if true.rate or np.size(true.y) > MOST_TRUE_VALUES or not np.isfinite(true.y).any():
        return {}
    return {
        "true_y": np.asarray(true.y, dtype=float),
        "true_x": None if true.x is None else np.asarray(true.x, dtype=float),
    }


def _thinned_stretch(line: Line) -> float | None:
    """Of a trace that was thinned to peaks: how much of x each pair of its points stands for."""
    true, x = line.measured, np.asarray(line.x)
    if true is None or len(x) < 3 or not (true.rate or true.x is not None):
        return None
    sample = 1 / true.rate if true.rate else np.ptp(np.asarray(true.x)[:2])
    return float(x[2] - x[0]) if x[2] - x[0] > 2.5 * sample else None
