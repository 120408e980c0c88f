"""CSV files that Eigenscope writes."""

import csv
from collections.abc import Callable, Sequence
from typing import IO

import numpy as np

from eigenscope.arrays import Floats

ROWS_AT_ONCE = 20_000


def as_text(cell: str) -> str:
    """A user's text, such that no spreadsheet runs it as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write_numbers(
    stream: IO[str], header: Sequence[str], values: Floats, advance: Callable[[int], object] = bool
) -> None:
    """Ten significant digits; a gap is an empty cell."""
    csv.writer(stream, lineterminator="\n").writerow(map(as_text, header))
    row = ",".join(["%.10g"] * len(header)) + "\n"
    # A lone empty cell would be an empty row, which readers skip.
    gap = "" if len(header) > 1 else "nan"
    for start in range(0, len(values), ROWS_AT_ONCE):
        part = values[start : start + ROWS_AT_ONCE]
        stream.write((row * len(part) % tuple(part.ravel().tolist())).replace("nan", gap))
        advance(len(part))


def write_signals(
    stream: IO[str], signals: Floats, rate: float | None, running: bool, start: float = 0.0,
    advance: Callable[[int], object] = bool,
) -> None:  # fmt: skip
    """The header says which weights made the signals."""
    made_by = "running" if running else "final"
    header = [f"source_{j + 1}_{made_by}_weights" for j in range(signals.shape[1])]
    index = np.arange(len(signals))
    clock = start + index / rate if rate else index
    write_numbers(stream, ["time_s" if rate else "sample", *header], np.c_[clock, signals], advance)


def write_weights(stream: IO[str], components: Floats, channels: Sequence[str]) -> None:
    """The final weights, one row a source."""
    write_numbers(stream, ["source", *channels], np.c_[1 : len(components) + 1, components])
