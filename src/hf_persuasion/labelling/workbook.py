"""Writes a sheet for a coder: a workbook with a drop-down and the codebook, or the same rows as a plain table."""

from collections.abc import Sequence
from itertools import cycle, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from ..data.formats import file_format
from ..data.request import Row
from ..data.writers import _NEEDS_XLSX_ESCAPE, table_output, write_rows
from ..errors import InputError
from ..files import PathLike
from ..outputs import OutputFile
from .codebook import CODE_SEPARATOR, Codebook
from .marks import open_sheet, sheet_rows
from .sheets import CODEBOOK_TAB, KEY_COLUMN

_WIDTHS = {"request": 10, "id": 9, "position": 10, "sentence": 58, "strategy": 20, "whole_request": 75, "comment": 25}
_FOR_JOINING = (KEY_COLUMN, "drawn", "codes")
_ADVICE = (
    "Give each sentence the one strategy that fits it best. An empty cell means not done yet.",
    "Work from the top and skip nothing: the requests are in random order, so you may stop after any of them.",
    "You may sort and filter whole rows, add columns and save as CSV. Do not edit the sentences or grey columns.",
    f"To add a strategy, insert a row for it above the last one on the tab {CODEBOOK_TAB}.",
)


def sheet_output(path: PathLike, inputs: Sequence[object], overwrite: bool) -> OutputFile:
    """Guard an output as any other, but never let it replace hours of someone's work."""
    if _is_filled(path):
        raise InputError(f"{path} is a filled sheet, which is never replaced", "choose another name", "output")
    return table_output(path, inputs=inputs, overwrite=overwrite)


def _is_filled(path: PathLike) -> bool:
    try:
        table = open_sheet(path)
    except ValueError:
        return False
    rows = sheet_rows(table) if table else ()
    return any(cells.get("strategy", "renamed") or cells.get("comment") for _, cells in rows)


def write_sheet(path: OutputFile, rows: Sequence[Row], codebook: Codebook, votes: Sequence[str] = ()) -> None:
    """`votes` are the columns with the coders' labels, on a sheet of disagreements."""
    ids = ["id"] if any(row.get("id") for row in rows) else []
    columns = ["request", *ids, "position", "sentence", *votes, "strategy", "whole_request", "comment", *_FOR_JOINING]
    codes = f" {CODE_SEPARATOR} ".join(codebook.definitions)
    rows = [{name: row.get(name) for name in columns} | {"codes": codes} for row in rows]
    if file_format(Path(path)) != "xlsx":
        write_rows(path, columns, rows)
        return
    book = Workbook(write_only=True)
    with path.writing() as staged:
        try:
            _add_sentences(book.create_sheet("Sentences"), columns, rows, len(codebook.definitions))
            _add_codebook(book.create_sheet(CODEBOOK_TAB), codebook)
            _add_advice(book.create_sheet("How to fill"))
        finally:
            # Saving is also what removes openpyxl's temporary copy of the rows.
            book.save(staged)


def _add_sentences(tab: Any, columns: list[str], rows: Sequence[Row], codes: int) -> None:
    last, answers = len(rows) + 1, get_column_letter(columns.index("strategy") + 1)
    tab.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
    tab.data_validations.append(
        DataValidation(
            "list",
            f"{CODEBOOK_TAB}!$A$2:$A${codes + 1}",
            sqref=f"{answers}2:{answers}{last}",
            allow_blank=True,
            showErrorMessage=True,
            errorTitle="Not in the codebook",
            error=f"Choose a strategy from the list. The tab {CODEBOOK_TAB} defines them.",
        )
    )
    _start(tab, columns, [_WIDTHS.get(name, 18) for name in columns])
    # Requests alternate in shade, and the cells to fill stand out.
    bands = [
        [
            _style(tab, "FFF8D6", text_format=True)
            if name == "strategy"
            else _style(tab, shade, "8B929C", 9, wrap=False)
            if name in _FOR_JOINING
            else _style(tab, shade, "555B63", 9)
            if name == "whole_request"
            else _style(tab, shade)
            for name in columns
        ]
        for shade in ("EDF2F8", "FFFFFF")
    ]
    for band, (_, sentences) in zip(cycle(bands), groupby(rows, itemgetter("request"))):
        for row in sentences:
            tab.append([_cell(tab, value, style) for value, style in zip(row.values(), band, strict=True)])


def _add_codebook(tab: Any, codebook: Codebook) -> None:
    _start(tab, ["strategy", "definition", "example"], [22, 70, 70])
    style = _style(tab, "FFFFFF")
    for code, definition in codebook.definitions.items():
        cells = (code, definition, "\n".join(codebook.examples.get(code, ())))
        tab.append([_cell(tab, value, style) for value in cells])


def _add_advice(tab: Any) -> None:
    _start(tab, ["How to fill the sheet"], [120])
    for line in _ADVICE:
        tab.append([line])


def _start(tab: Any, columns: Sequence[str], widths: Sequence[int]) -> None:
    tab.freeze_panes = "A2"
    for number, width in enumerate(widths, 1):
        tab.column_dimensions[get_column_letter(number)].width = width
    style = _style(tab, "33475F", "FFFFFF", wrap=False)
    tab.append([_cell(tab, name, style) for name in columns])


def _style(
    tab: Any, fill: str, colour: str = "000000", size: int = 11, wrap: bool = True, text_format: bool = False
) -> Any:
    """Made once a column and shared, since looking a style up for each cell is most of the time to write."""
    cell = WriteOnlyCell(tab)
    cell.fill, cell.font = PatternFill("solid", fgColor=fill), Font("Calibri", size, color=colour)
    cell.alignment = Alignment("left", "top", wrap_text=wrap)
    cell.border = Border(bottom=Side("thin", "D5DAE0"))
    # Or else a code such as 1.10 or 3-1 would become a number or a date as it is typed.
    cell.number_format = "@" if text_format else "General"
    return cell._style


def _cell(tab: Any, value: Any, style: Any) -> Any:
    cell = WriteOnlyCell(
        tab, _NEEDS_XLSX_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", value) if isinstance(value, str) else value
    )
    if isinstance(value, str):
        cell.data_type = "s"
    cell._style = style
    return cell
