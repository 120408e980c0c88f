"""Work out a table's layout from its first rows: where the data begin, and what the columns are."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from eigenscope_data.readers import vocabulary
from eigenscope_data.readers.cells import Kind, column_kind, decimal_mark, kind_of
from eigenscope_data.readers.request import Refusal

HEAD_ROWS = 400
WIDEST_HEADER = 2048  # in a wider table the columns are samples, so only the first can be a label
COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!A]|NV)|%|//)")


class Row(NamedTuple):
    line: int  # counted from 1, as an editor does
    cells: list[str]
    text: str = ""


@dataclass
class Layout:
    start: int  # index of the first data row among the rows that were examined
    kinds: list[Kind]
    required: int  # columns before those that only a trailing separator makes
    decimal: str
    names: list[str]
    units: list[str]
    rate: float | None
    titles: int  # rows above the data that gave neither names nor units


def find_layout(rows: list[Row], separator: str | None) -> Layout:
    valued = [row.cells for row in rows if _has_value(row)]
    if not valued:
        where = f" in its first {HEAD_ROWS} rows" if len(rows) >= HEAD_ROWS else ""
        raise Refusal(f"it holds no table of numbers{where}. Export a row per sample, a column per channel.")
    later = valued[len(valued) // 2 :] if len(valued) > 20 else valued
    width = Counter(map(len, later)).most_common(1)[0][0]
    typical = [cells for cells in later if len(cells) == width]
    examined = width if width <= WIDEST_HEADER else 1
    kinds = [column_kind([cells[column] for cells in typical]) for column in range(examined)]
    kinds += [Kind.NUMBER] * (width - examined)

    start = _first_data_row(rows, kinds)
    while start and _is_damaged_data(rows[:start], kinds):
        start -= 1
    body = [row.cells for row in rows[start:] if _has_value(row) and not is_heading(row, kinds)]
    required = max(map(_filled_width, [cells for cells in body if len(cells) == width] or typical))
    above = [row for row in rows[:start] if any(row.cells) or row.text.strip()]
    names, units, used = _headings(above, required, width, numbered=[cells[0] for cells in body[:2]])
    if len(body) < width and names[:3] == ["", "0", "1"]:
        kinds[0] = Kind.WORD  # pandas' row numbers, which would become every channel's first sample
    for column, name in enumerate(names):
        if vocabulary.MARKER.fullmatch(name):
            kinds[column] = Kind.WORD  # its first word may lie far below
        elif kinds[column] is Kind.CLOCK:
            units[column] = vocabulary.CLOCK
    numbers = (
        cell
        for cells in body
        for cell, kind in zip(cells[:WIDEST_HEADER], kinds, strict=False)
        if kind is Kind.NUMBER
    )
    return Layout(
        start=start,
        kinds=kinds,
        required=max(required, _filled_width(names)),
        decimal=decimal_mark(numbers, separator),
        names=names,
        units=units,
        rate=vocabulary.stated_rate([row.text or "\t".join(row.cells) for row in above]),
        titles=len(above) - used,
    )


def is_heading(row: Row, kinds: list[Kind]) -> bool:
    """Words where values belong: in the first filled cell, or in half of them."""
    if COMMENT.match(row.text):
        return True
    found = [(kind_of(cell), kind) for cell, kind in zip(row.cells[:WIDEST_HEADER], kinds, strict=False)]
    misfits = [own is not kind for own, kind in found if own is not Kind.MISSING and kind is not Kind.WORD]
    if not misfits:
        return any(own is Kind.WORD for own, _ in found) and len(row.cells) < len(kinds)
    return misfits[0] or 2 * sum(misfits) > len(misfits)


def _has_value(row: Row) -> bool:
    cells = filter(None, row.cells)
    return not COMMENT.match(row.text) and any(kind_of(cell) in (Kind.NUMBER, Kind.CLOCK) for cell in cells)


def _filled_width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1]), 0)


def _first_data_row(rows: list[Row], kinds: list[Kind]) -> int:
    """Rows of the wrong width count as data unless a heading follows, so that they are reported."""
    start = None
    for index, row in enumerate(rows):
        if is_heading(row, kinds) or _numbers_the_columns(row, rows[index + 1 : index + 2], start is None):
            start = None
        elif any(row.cells):
            start = index if start is None else start
            if len(row.cells) == len(kinds) and sum(map(bool, row.cells)) > min(1, len(kinds) - 1):
                return start
    if start is None:
        raise Refusal("none of its first rows is a row of numbers. Remove the text among the values.")
    return start


def _is_setting(cells: list[str]) -> bool:
    return cells[0].endswith(("=", ":")) or vocabulary.stated_rate(["\t".join(cells)]) is not None


def _is_damaged_data(rows: list[Row], kinds: list[Kind]) -> bool:
    """Whether the last of `rows` is a sample with a typo in it, which must not pass for the header."""
    row = rows[-1]
    if len(row.cells) != len(kinds) or COMMENT.match(row.text) or not is_heading(row, kinds):
        return False
    first = row.cells[0]
    numbers = [cell for cell in row.cells if kind_of(cell) is Kind.NUMBER]
    if _is_setting(row.cells) or vocabulary.is_time(first, "") or 2 * len(numbers) < len(kinds):
        return False
    follows_names = len(rows) > 1 and _filled_width(rows[-2].cells) == len(kinds) and not _has_value(rows[-2])
    is_labelled_value = len(kinds) == 2 and first[:1].isalpha()  # such as 'Gain,2.5'
    names_are_numbers = all(map(str.isdigit, numbers))
    return follows_names or not (is_labelled_value or names_are_numbers)


def _numbers_the_columns(row: Row, following: list[Row], is_first: bool) -> bool:
    """A header such as 0,1,2, which pandas writes for unnamed columns, above values that are not whole."""
    cells = row.cells[1:] if row.cells[:1] == [""] else row.cells
    if not is_first or not following or len(cells) < 2 or cells[0] not in ("0", "1"):
        return False
    counts_up = cells == [str(int(cells[0]) + column) for column in range(len(cells))]
    has_fractions = all(re.search(r"[.,]", cell) for cell in following[0].cells[1:] if cell)
    return counts_up and (has_fractions or len(cells) < len(row.cells))


def _headings(
    above: list[Row], required: int, width: int, numbered: list[str]
) -> tuple[list[str], list[str], int]:
    """Names, units, and how many rows they came from."""

    def padded(cells: list[str]) -> list[str]:
        return (cells + [""] * width)[:width]

    keyed = {row.cells[0]: row.cells[1:] for row in above if row.cells}
    if titles := keyed.get("ChannelTitle="):  # LabChart, which leaves its time column unnamed
        lead = max(required - _filled_width(titles), 0)
        stated = [unit.strip("*") for unit in keyed.get("UnitName=", [])]
        is_seconds = keyed.get("TimeFormat=", [""])[:1] != [""]
        names = (["Date"] * lead + ["Time"])[1:]
        return padded(names + titles), padded(["s" if is_seconds else ""] * lead + stated), len(above)

    fitting = []
    for row in above[-4:]:
        cells = _heading_cells(row, required)
        if len(cells) == required - 1 and numbered == ["1", "2"]:
            cells = ["", *cells]  # R gives its row numbers no heading
        is_sparse = 2 * sum(map(bool, cells)) < required + (required == 2 and bool(cells and cells[0]))
        if required <= len(cells) and _filled_width(cells) <= width and not is_sparse:
            fitting.append(padded(cells))
    fitting = [cells for cells in fitting if not _is_setting(cells)]
    units = padded([])
    used = min(len(fitting), 1)
    if len(fitting) > 1 and _are_units(fitting[-1]):
        units, used = [unit.strip("()[]") for unit in fitting.pop()], 2
    names = fitting[-1] if fitting else padded([])
    for column, name in enumerate(names if fitting else []):
        found = re.fullmatch(r"(.*\S)\s*([(\[][^(\[]*)", name[:200])
        if found and vocabulary.UNIT.fullmatch(found[2]):
            names[column], units[column] = found[1], found[2].strip("()[]")
    return names, units, used


def _heading_cells(row: Row, count: int) -> list[str]:
    """Between spaces, a name may itself hold one: 'Lead I   Lead II', or 'time (s) a (mV)'."""
    if len(row.cells) > count and row.text:
        for pattern in (r"\s{2,}|\t", r"\s+(?![(\[\s])"):
            cells = re.split(pattern, row.text.strip().lstrip("#%/ "))
            if len(cells) == count and " ".join(cells).split() == row.cells:
                return cells
    return row.cells


def _are_units(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell not in ("", "-")]
    known = sum(bool(vocabulary.UNIT.fullmatch(cell)) for cell in filled)
    return 2 * known > len(filled) or 2 * len(set(filled)) <= len(filled)  # names would not repeat
