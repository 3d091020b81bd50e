"""Opens the sheets that `sample` and `agreement` wrote, as they come back."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..data.formats import Table, column_key, file_format
from ..data.reader import ReadOptions
from ..data.request import NO_CODE
from ..data.tables import open_table
from ..data.values import cell_key
from ..errors import InputError
from .answers import as_filled_in
from .codebook import CODE_SEPARATOR, Codebook, codebook_in
from .sheets import CODEBOOK_TAB, CONTEXT, KEY_COLUMN, NOT_TO_CODE, TALK_COLUMN, TEXT_COLUMNS, is_own_column
from .study import STUDY_COLUMN, Study

_SIGNS = {KEY_COLUMN, "whole_request"}
_CONTINUED = re.compile(r"continued_(\d{1,3})")


class FilledSheet:
    """`rows` go by `column_key`, and have the whole text under "sentence". `codes` are those that they list."""

    def __init__(self, table: Table) -> None:
        self.table, self.rows = table, list(_sheet_rows(table))
        columns = set(map(column_key, table.columns))
        self.study = self._study()
        needed = {KEY_COLUMN, self.study.noun, "codes" if self.study.multi_label else "strategy"}
        lost = (needed | {"drawn"} if self.study.speaker else needed) - columns
        other_kind = lost and columns & {NO_CODE, "disputed", "message", "turn"}
        if not self.study.cell and (other_kind or any(cells.get("drawn") == CONTEXT for _, cells in self.rows)):
            lost = {STUDY_COLUMN}
        if lost and self.rows:
            raise InputError(f"{table.name} has lost its column {min(lost)!r}", "put it back under that name")

        more = sorted((int(found[1]), found[0]) for found in map(_CONTINUED.fullmatch, columns) if found)
        parts = [self.study.noun, *(name for _, name in more)]
        for _, cells in self.rows:
            cells["sentence"] = "\n".join(filter(None, map(cells.get, parts))).replace(" →\n", " ")
            if TALK_COLUMN in cells:
                cells["whole_request"] = cells[TALK_COLUMN]
        offers = dict.fromkeys(cells.get("codes", "") for _, cells in self.rows)
        self.offers = {offer: listed_codes(offer) for offer in offers}
        self.codes = list(dict.fromkeys(chain(*self.offers.values())))

    def _study(self) -> Study:
        first: dict[str, int] = {}
        for number, cells in self.rows:
            # Cells that were shifted along a row bring another column's text here. The row's key shows that.
            if (cell := cells.get(STUDY_COLUMN, "")).startswith("{"):
                first.setdefault(cell, number)
        studies = [Study.from_cell(cell) for cell in first] or [Study()]
        for study, number in zip(studies, first.values(), strict=False):
            if study is None or study != studies[0]:
                problem = (
                    f"{STUDY_COLUMN!r} is damaged or unlike the other rows'; keep each kind of sheet in its own file"
                )
                raise self.table.error(number, problem)
        return studies[0] or Study()


def listed_codes(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split(CODE_SEPARATOR))))


def open_sheets(source: Any, read: ReadOptions | None = None) -> list[Table]:
    """A file's tabs, if it is a sheet. There are several if coders each took a copy."""
    if not (isinstance(source, str | os.PathLike) and Path(source).is_file()):
        return []
    read = read or ReadOptions()
    open_tab = partial(open_table, source, _SIGNS, read.format, encoding=read.encoding, separator=read.separator)
    try:
        tables = [open_tab(read.sheet)]
    except InputError as error:
        if error.option != "sheet" or read.sheet:
            raise
        tables = [replace(open_tab(tab), name=f"{source}, tab {tab}") for tab in error.choices]
    for columns in (set(map(column_key, table.columns)) for table in tables):
        if {KEY_COLUMN, "prediction"} <= columns and not columns & {"strategy", "whole_request", "drawn"}:
            raise InputError(f"{source} holds a model's labels, which go with --predictions", "give people's here")
    return [as_filled_in(table, read) for table in tables if _SIGNS & set(map(column_key, table.columns))]


def is_filled_sheet(path: Path) -> bool:
    """Whether a person has typed anything, under any heading."""
    try:
        tables = open_sheets(path)
    except InputError:
        return False
    for table in tables:
        columns = set(map(column_key, table.columns))
        if not columns & {"strategy", STUDY_COLUMN} or not columns.intersection(TEXT_COLUMNS):
            # Where a column was renamed, we cannot tell.
            return True
        typed = ["strategy", "comment", *(key for key in columns if not is_own_column(key))]
        if any(cells.get(name, "") not in ("", NOT_TO_CODE) for _, cells in _sheet_rows(table) for name in typed):
            return True
    return False


def carried_codebook(sheet: Any) -> Codebook | None:
    if file_format(Path(sheet)) != "xlsx":
        return None
    try:
        table = open_table(sheet, {"definition"}, sheet=CODEBOOK_TAB)
    except InputError:
        # The coder kept only the tab with the sentences.
        return None
    return codebook_in(replace(table, name=f"{table.name}, tab {CODEBOOK_TAB}"))


def _sheet_rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    names = {name: column_key(name) for name in table.columns}
    for number, row in table.rows():
        yield number, {names[name]: cell_key(cell) for name, cell in row.items()}
