"""Writes a sheet for a coder: a workbook with a drop-down and the codebook, or the same rows as a plain table."""

from collections.abc import Sequence
from itertools import cycle, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.dimensions import RowDimension

from ..data.formats import file_format
from ..data.request import Row
from ..data.writers import text_cell, write_rows
from ..errors import InputError
from ..outputs import OutputFile
from .built_in import BORDERS, TIES
from .codebook import CODE_SEPARATOR, Codebook
from .marks import open_sheets, sheet_rows
from .sheets import CODEBOOK_TAB, KEY_COLUMN
from .strategies import DEFINITIONS

_WIDTHS = {"request": 10, "id": 9, "position": 10, "sentence": 58, "strategy": 20, "whole_request": 75, "comment": 25}
_FOR_JOINING = (KEY_COLUMN, "drawn", "codes")
_MOST_ROWS, _TALLEST_ROW = 1_048_576, 409
_ADVICE = (
    "Give each sentence the one strategy that fits it best. An empty cell means not done yet.",
    "Work from the top and skip nothing: the requests are in random order, so you may stop after any of them.",
    "You may sort and filter whole rows, add columns and save as CSV. Do not edit the sentences or grey columns.",
    f"To add a strategy, insert a row for it above the last one on the tab {CODEBOOK_TAB}, and go back over "
    "the sentences that you have done. Earlier sheets count only once the same is done for them.",
)
_BORDER_RULES = (TIES, *(f"{codes.capitalize()}? {rule}" for codes, rule in BORDERS.items()))


def is_filled_sheet(path: Path) -> bool:
    try:
        tables = open_sheets(path)
    except InputError:
        return False
    rows = (cells for table in tables for _, cells in sheet_rows(table))
    # Where the column was renamed, we cannot tell.
    return any("strategy" not in cells or cells["strategy"] or cells.get("comment") for cells in rows)


def write_sheet(path: OutputFile, rows: Sequence[Row], codebook: Codebook, votes: Sequence[str] = ()) -> None:
    """`votes` are the columns with the coders' labels, on a sheet of disagreements."""
    ids = ["id"] if any(row.get("id") for row in rows) else []
    columns = ["request", *ids, "position", "sentence", *votes, "strategy", "whole_request", "comment", *_FOR_JOINING]
    codes = f" {CODE_SEPARATOR} ".join(codebook.definitions)
    rows = [{name: row.get(name) for name in columns} | {"codes": codes} for row in rows]
    if file_format(Path(path)) != "xlsx":
        write_rows(path, columns, rows)
        return
    if len(rows) >= _MOST_ROWS:
        raise InputError(f"{len(rows):,} sentences are more than a workbook holds", "write a .csv", "output")
    book = Workbook(write_only=True)
    with path.writing() as staged:
        try:
            _add_sentences(book, columns, rows, len(codebook.definitions))
            tab = _Tab(book, CODEBOOK_TAB, {"strategy": 22, "definition": 70, "example": 70})
            for code, definition in codebook.definitions.items():
                tab.append([code, definition, "\n".join(codebook.examples.get(code, ()))], [_Look()] * 3)
            tab = _Tab(book, "How to fill", {"How to fill the sheet": 120})
            for line in (*_ADVICE, *(_BORDER_RULES if codebook.definitions == DEFINITIONS else ())):
                tab.append([line], [_Look()])
        finally:
            # Saving is also what removes openpyxl's temporary copy of the rows.
            book.save(staged)


def _add_sentences(book: Workbook, columns: list[str], rows: Sequence[Row], codes: int) -> None:
    tab = _Tab(book, "Sentences", {name: _WIDTHS.get(name, 18) for name in columns})
    last, answers = len(rows) + 1, get_column_letter(columns.index("strategy") + 1)
    tab.sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
    drop_down = DataValidation(
        "list",
        f"{CODEBOOK_TAB}!$A$2:$A${codes + 1}",
        sqref=f"{answers}2:{answers}{last}",
        allow_blank=True,
        showErrorMessage=True,
        errorTitle="Not in the codebook",
        error=f"Choose a strategy from the list. The tab {CODEBOOK_TAB} defines them.",
    )
    tab.sheet.data_validations.append(drop_down)
    for shade, (_, sentences) in zip(cycle(("EDF2F8", "FFFFFF")), groupby(rows, itemgetter("request"))):
        special = dict.fromkeys(_FOR_JOINING, _Look(shade, "8B929C", 9, wrap=False)) | {
            "whole_request": _Look(shade, "555B63", 9),
            # As text, or else a code such as 1.10 or 3-1 would become a number or a date as it is typed.
            "strategy": _Look("FFF8D6", number_format="@"),
        }
        looks = [special.get(name, _Look(shade)) for name in columns]
        for row in sentences:
            tab.append(list(row.values()), looks)


class _Look(NamedTuple):
    fill: str = "FFFFFF"
    colour: str = "000000"
    size: int = 11
    wrap: bool = True
    number_format: str = "General"


class _FittedRow(RowDimension):
    """LibreOffice shows one line of a row that has no height. Ours is a guess, which a spreadsheet may refit."""

    customHeight = False


class _Tab:
    def __init__(self, book: Workbook, title: str, widths: dict[str, int]) -> None:
        self.sheet, self.widths, self.rows = book.create_sheet(title), list(widths.values()), 0
        self.styles: dict[_Look, Any] = {}
        self.sheet.freeze_panes = "A2"
        for number, width in enumerate(self.widths, 1):
            self.sheet.column_dimensions[get_column_letter(number)].width = width
        self.append(list(widths), [_Look("33475F", "FFFFFF", wrap=False)] * len(widths))

    def append(self, values: Sequence[Any], looks: Sequence[_Look]) -> None:
        cells, height = [], 18.0
        for value, look, width in zip(values, looks, self.widths, strict=True):
            cell = (text_cell if isinstance(value, str) else WriteOnlyCell)(self.sheet, value)
            # Shared, since looking a style up for each cell is most of the time to write.
            cell._style = self.styles.get(look) or self._add_style(look)
            cells.append(cell)
            if look.wrap and isinstance(value, str):
                lines = sum(1 + len(line) * look.size // (11 * width) for line in value.split("\n"))
                height = max(height, 4 + 1.3 * look.size * lines)
        self.rows += 1
        self.sheet.row_dimensions[self.rows] = _FittedRow(self.sheet, self.rows, ht=min(round(height), _TALLEST_ROW))
        self.sheet.append(cells)

    def _add_style(self, look: _Look) -> Any:
        cell = WriteOnlyCell(self.sheet)
        cell.fill, cell.font = PatternFill("solid", fgColor=look.fill), Font("Calibri", look.size, color=look.colour)
        cell.alignment = Alignment("left", "top", wrap_text=look.wrap)
        cell.border, cell.number_format = Border(bottom=Side("thin", "D5DAE0")), look.number_format
        return self.styles.setdefault(look, cell._style)
