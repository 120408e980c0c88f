"""Collect the rows of a text table or a sheet, and report the first that does not fit."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from eigenscope_data.readers import vocabulary
from eigenscope_data.readers.cells import Kind, clock, number
from eigenscope_data.readers.columns import interpret_columns, should_transpose
from eigenscope_data.readers.layout import COMMENT, Layout, Row, is_heading
from eigenscope_data.readers.request import Refusal, Request, counted, listing
from eigenscope_data.readers.signals import Signals


class Table:
    def __init__(self, layout: Layout, request: Request, row_word: str) -> None:
        self.layout = layout
        self.request = request
        self.row_word = row_word
        self.width = len(layout.kinds)
        self._blocks: list[NDArray[np.float64]] = []
        self._length = 0
        self._labels: list[str] = []  # the first column's words, which name the channels of a wide table
        self._footer: list[int] = []  # rows of words, which are an error if more data follow
        self._footer_fault = ""
        self._is_timed = any(map(vocabulary.is_time, layout.names, layout.units))

    def add_values(self, values: NDArray[np.float64]) -> None:
        if self._footer and not np.isnan(values).all():
            raise Refusal(self._footer_fault)
        self._length += len(values)
        self.request.limits.check_shape(max(self._length, self.width), min(self._length, self.width))
        self._blocks.append(values)

    def add_rows(self, rows: Iterable[Row]) -> None:
        block: list[list[float]] = []
        for row in rows:
            if not row.cells or COMMENT.match(row.text):
                continue
            try:
                values = self._values(row)
            except Refusal as fault:
                if not is_heading(row, self.layout.kinds):
                    raise
                self._add_block(block)
                self._note_words(row, str(fault))
                continue
            block.append(values)
            if self.layout.kinds[0] is Kind.WORD and len(self._labels) < self.request.limits.channels:
                self._labels.append(row.cells[0])
            if len(block) * self.width > 100_000:
                self._add_block(block)
        self._add_block(block)

    def signals(self) -> Signals:
        layout, request = self.layout, self.request
        # Column by column in memory, as the checks that follow are many times faster that way.
        values = np.empty((self._length, self.width), order="F")
        np.concatenate(self._blocks or [values], out=values)
        self._blocks.clear()
        empty = np.isnan(values)
        filled_rows = np.flatnonzero(~empty.all(axis=1))
        if len(filled_rows) == 0:
            raise Refusal("none of its columns holds numbers. Export the channels as numbers.")
        signals = Signals(values[: filled_rows[-1] + 1], layout.names, layout.units, layout.rate)

        if layout.titles:
            request.notices.append(f"Skipped {counted(layout.titles, self.row_word)} above the table.")
        if self._footer:
            request.notices.append(f"Skipped the text below the table, from {self._at(self._footer[0])}.")
        if "\ufffd" in "".join(layout.names + layout.units):
            request.notices.append("Some letters of the names or units are lost: the file is not UTF-8.")
        words = [column for column, kind in enumerate(layout.kinds) if kind is Kind.WORD]
        # Empty columns at the edges are margins or trailing separators; one between others is a lost channel.
        inner = np.flatnonzero(~empty.all(axis=0))
        edges = [*range(inner[0]), *range(inner[-1] + 1, self.width)]
        padding = [column for column in edges if not layout.names[column]]
        titles = list(map(signals.title, words))
        signals = signals.without(words + padding)

        has_header = any(name and not name.isdigit() for name in signals.names)
        has_header = has_header and len(signals.names) <= request.limits.channels
        if should_transpose(signals.values.shape, request, has_header=has_header):
            signals = replace(Signals.unnamed(signals.values.T, layout.rate), transposed=True)
            if len(self._labels) >= len(signals.names):
                signals.names, titles = self._labels[: len(signals.names)], titles[1:]
        if titles:
            request.notices.append(f"Left out as text or markers, not signals: {listing(titles)}.")
        return interpret_columns(signals, request)

    def _add_block(self, block: list[list[float]]) -> None:
        if block:
            self.add_values(np.array(block))
            block.clear()

    def _at(self, line: int) -> str:
        return f"{self.row_word} {line}"

    def _note_words(self, row: Row, fault: str) -> None:
        if row.cells[: self.layout.required] == self.layout.names[: self.layout.required]:
            if self._is_timed:
                return  # the time column will show whether the rows run on
            fault = f"{self._at(row.line)} repeats the header. Save each recording in a file of its own."
        self._footer_fault = self._footer_fault or fault
        self._footer = self._footer or [row.line]

    def _values(self, row: Row) -> list[float]:
        layout, cells = self.layout, row.cells
        lacks_only_the_trailing_separator = len(cells) >= layout.required and cells[-1] != ""
        is_short = len(cells) < self.width and any(cells) and not lacks_only_the_trailing_separator
        if is_short or any(cells[self.width :]):
            raise Refusal(
                f"{self._at(row.line)} has {counted(len(cells), 'cell')} where the others have {self.width}. "
                "Mend it, writing - for a missing value."
            )
        values = [math.nan] * self.width
        for column, (cell, kind) in enumerate(zip(cells, layout.kinds, strict=False)):
            if kind is Kind.WORD:
                continue
            value = number(cell, layout.decimal) if kind is Kind.NUMBER else clock(cell)
            if value is None:
                raise Refusal(
                    f"{self._at(row.line)}, column {column + 1} holds {cell[:30]!r}, which is not "
                    f"{kind.value} as the others are written. Mend it, or write - for a missing value."
                )
            values[column] = value
        return values
