"""Finds a request's one value in a column, though it may have several rows."""

from collections.abc import Sequence
from typing import Any

from ...errors import InputError
from ..formats import Formula
from ..outcomes import outcome_word
from ..request import Row
from ..values import is_missing
from .columns import Columns
from .entries import Entry, studied_rows

# With its row's number.
Cell = tuple[int, Any]


def request_cells(columns: Columns, entries: Sequence[Entry], column: str, starts: bool = False) -> list[Cell]:
    """A request without text has no cell. With `starts`, a dialogue's is its first, as each turn has its own time."""
    first = starts and columns.dialogues

    def of(entry: Entry, rows: Sequence[tuple[int, Row]]) -> Cell:
        return (entry.rows[0][0], None) if entry.blank or not rows else _only_cell(columns, rows, column, first)

    try:
        return [of(entry, entry.rows) for entry in entries]
    except InputError:
        if not columns.speakers.studied:
            raise
        # Each side has a value of its own.
        return [of(entry, studied_rows(columns, [entry])) for entry in entries]


def _only_cell(columns: Columns, rows: Sequence[tuple[int, Row]], column: str, first: bool) -> Cell:
    cells = [(number, row.get(column)) for number, row in rows]
    if len(cells) > 1:
        cells = [item for item in cells if not is_missing(item[1])] or [max(cells, key=lambda item: bool(item[1]))]
    number, value = cells[0]
    for other_number, other in cells[:1] if first else cells:
        if isinstance(other, Formula):
            raise columns.table.error(other_number, other.problem)
        if other is not value and outcome_word(other) != outcome_word(value):
            problem = f"{column!r} is {other!r} but {value!r} in row {number}; give one value for each id"
            if columns.speaker and not columns.speakers.studied:
                raise columns.table.error(other_number, f"{problem}, or if each side has its own study one", "speaker")
            raise columns.table.error(other_number, problem)
    return number, value
