"""The report's tables as one workbook, with their figures as numbers."""

from collections.abc import Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from ...data.writers.cells import readable_width, text_cell
from .page import Page

_LINE = 130


def write_tables(page: Page, path: Path) -> None:
    book, tables = Workbook(write_only=True), page.shown_tables
    about = [
        *filter(None, (page.title, page.warning, *page.used)),
        "Shares and rates run from 0 to 1 in these sheets.",
        *(f"Sheet “{table.name.removesuffix('.csv')}”: {table.title}. {table.caption}" for table in tables),
        f"Methods. {page.methods}",
    ]
    lines = [[line] for text in about for line in ("", *wrap(text, _LINE))]
    _add_sheet(book, "about", lines[1], lines[2:], [_LINE])
    for table in tables:
        rows, headings = table.values(), list(table.frame.columns)
        widths = [readable_width(*column) for column in zip(headings, map(list, zip(*rows, strict=True)), strict=True)]
        _add_sheet(book, table.name.removesuffix(".csv"), headings, rows, widths)
    book.save(path)


def _add_sheet(book: Workbook, name: str, headings: list[str], rows: list[list[Any]], widths: Sequence[int]) -> None:
    sheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width

    def cell(value: Any) -> Any:
        if not isinstance(value, float):
            return text_cell(sheet, value) if isinstance(value, str) else value
        made = WriteOnlyCell(sheet, value)
        made.number_format = "0.0000"
        return made

    top = list(map(cell, headings))
    for heading in top:
        heading.font = Font(name=heading.font.name, size=heading.font.size, bold=True)
    for row in (top, *(list(map(cell, row)) for row in rows)):
        sheet.append(row)
