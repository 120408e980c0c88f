"""CSV, TSV and other text tables, LabChart's and OpenBCI's among them."""

import csv
import io
import re
import statistics
from collections.abc import Iterator
from itertools import chain, islice, takewhile

import numpy as np
from numpy.typing import NDArray

from eigenscope_data.readers.cells import MISSING, Kind, clock, kind_of
from eigenscope_data.readers.layout import COMMENT, HEAD_ROWS, WIDEST_HEADER, Layout, Row, find_layout
from eigenscope_data.readers.request import Request
from eigenscope_data.readers.signals import Signals
from eigenscope_data.readers.table import Table

SEPARATORS = ("\t", ";", "|", ",", None)  # None: any run of white space
BATCH_CHARACTERS = 2_000_000
LABCHART_BLOCK = "Interval="
_REMARK = re.compile(r"\s#[*\d\s].*")  # LabChart appends its comments to a row


def read_text(request: Request) -> Signals:
    with request.path.open(encoding="utf-8-sig", errors="replace") as file:
        first_line, lines = _chosen_block(file, request)
        head = _head(lines, request)
        separator = _separator(head)
        layout = find_layout(list(_rows(head, first_line, separator)), separator)
        table = Table(layout, request, "line")
        line = first_line + layout.start
        batch = head[layout.start :]
        batch_lines = BATCH_CHARACTERS // max(map(len, batch)) + 1
        while batch:
            values = _parse_quickly(batch, separator, layout)
            if values is None:
                table.add_rows(_rows(batch, line, separator))
            else:
                table.add_values(values)
            line += len(batch)
            batch = list(islice(lines, batch_lines))
    return table.signals()


def _chosen_block(file: io.TextIOWrapper, request: Request) -> tuple[int, Iterator[str]]:
    """The number of the first line to read, and the lines."""
    is_labchart = file.read(len(LABCHART_BLOCK)) == LABCHART_BLOCK
    file.seek(0)
    if not is_labchart:
        return 1, file
    starts = [index for index, line in enumerate(file) if line.startswith(LABCHART_BLOCK)]
    blocks = {f"block {number}": start for number, start in enumerate(starts, start=1)}
    start = blocks[request.choose("blocks", list(blocks))]
    file.seek(0)
    opening = list(islice(file, start, start + 1))
    return start + 1, chain(opening, takewhile(lambda line: not line.startswith(LABCHART_BLOCK), file))


def _head(lines: Iterator[str], request: Request) -> list[str]:
    """Enough lines to find the layout in, but only a few if they are very long."""
    head, size = [], 0
    for line in islice(lines, HEAD_ROWS):
        # Splitting an endless line takes many times its size, so count its cells first.
        request.limits.check_samples(max(map(line.count, "\t;|,")))
        head.append(line)
        size += len(line)
        if size > BATCH_CHARACTERS and len(head) > 2:
            break
    return head


def _split(line: str, separator: str | None) -> list[str]:
    if "#" in line:
        line = _REMARK.sub("", line)
    if not line.strip(" \n\x1a"):
        return []
    if separator is None and "'" in line:
        line = line.replace("'", '"')
    if '"' in line:
        line = line if separator else " ".join(line.split())
        cells = next(csv.reader([line], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    return [cell.strip().strip("'").strip() for cell in cells]


def _rows(lines: list[str], first_line: int, separator: str | None) -> Iterator[Row]:
    for number, line in enumerate(lines, start=first_line):
        content = line.lstrip("#%/ ") if COMMENT.match(line) else line  # a comment may hold the names
        yield Row(number, _split(content, separator), line)


def _separator(head: list[str]) -> str | None:
    """The separator that leaves the greatest share of values among the cells, then the most cells."""
    sample = [line[:4000] for line in head if re.search(r"\d", line) and not COMMENT.match(line)][-40:]

    is_pairs = all(re.fullmatch(r"-?\d+,\d+\s*", line) for line in sample)
    if is_pairs and any(re.match(r"-0,|.*,0\d", line) for line in sample):
        return ";"  # one column with decimal commas: no whole number is written -0 or 05

    def merit(separator: str | None) -> tuple[float, int]:
        rows = [_split(line, separator)[:50] or [""] for line in sample] or [[""]]
        shares = [statistics.fmean(kind_of(cell) is not Kind.WORD for cell in cells) for cells in rows]
        return statistics.median_high(shares), statistics.median_high(map(len, rows))

    return max(SEPARATORS, key=merit)


def _parse_quickly(lines: list[str], separator: str | None, layout: Layout) -> NDArray[np.float64] | None:
    """Parse with pandas, or return None to have each row looked at: pandas pads a short row in silence."""
    import pandas as pd

    width, text = len(layout.kinds), "".join(lines)
    # pandas reads True as 1, and stops a cell at a NUL.
    has_traps = "\0" in text or (Kind.WORD not in layout.kinds and any(letter in text for letter in "uUsS"))
    may_be_wide = len(lines) < width and layout.kinds[0] is Kind.WORD
    if width > WIDEST_HEADER or may_be_wide or has_traps:
        return None
    if "#" in text:
        text = _REMARK.sub("", text) if "#*" in text else text
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator or r"\s+",
            header=None,
            decimal=layout.decimal or ".",
            dtype={
                column: float if kind is Kind.NUMBER else object for column, kind in enumerate(layout.kinds)
            },
            na_values=list(MISSING),
            keep_default_na=False,
            skipinitialspace=separator != "\t",
            low_memory=False,
        )
    except ValueError:
        return None
    if frame.shape[1] != width or len(frame) not in (len(lines), len(lines) - lines.count("\n")):
        return None
    if frame[width - 1].isna().any() and not _all_full_width(lines, text, separator, width):
        return None
    for column, kind in enumerate(layout.kinds):
        if kind is Kind.WORD:
            frame[column] = np.nan
        elif kind is Kind.CLOCK:
            seconds = [clock(cell.strip("' ")) for cell in frame[column].fillna("")]
            if None in seconds:
                return None
            frame[column] = seconds
    return frame.to_numpy(dtype=np.float64)


def _all_full_width(lines: list[str], text: str, separator: str | None, width: int) -> bool:
    """pandas has refused any longer row, so the total of separators settles it."""
    filled = [line for line in lines if line != "\n"]
    if separator and '"' not in text:
        return text.count(separator) == len(filled) * (width - 1)
    return all(len(_split(line, separator)) == width for line in filled)
