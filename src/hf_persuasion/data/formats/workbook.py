"""Excel workbooks."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError
from .grid import grid_table
from .header import Cells, filled_cells, find_header, top_rows
from .table import MAX_COLUMNS, Hints, Table, column_key, quoted

_LEADING_ZEROS = re.compile("00+")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, SyntaxError, TypeError, ValueError)


class Formula(str):
    """A formula that was saved without its result, as libraries that write workbooks leave them."""

    cell: str

    @property
    def problem(self) -> str:
        return (
            f"cell {self.cell} holds the formula {self[:40]} but not its result; "
            "open the workbook in a spreadsheet and save it again"
        )


def open_workbook(path: Path, name: str, hints: Hints) -> Table:
    """Read the sheet that was named, or the one visible sheet that has the column."""
    book = _Workbook(path, name)
    if not book.values.worksheets:
        fix = "save it as an ordinary workbook (.xlsx), not as Strict Open XML"
        raise InputError(f"{name} has no sheet in a form that we read", fix)
    visible = [page.title for page in book.values.worksheets if page.sheet_state == "visible"]
    titles = visible
    if hints.sheet is not None:
        every = [page.title for page in book.values.worksheets]
        titles = [title for title in every if title == hints.sheet]
        titles = titles or [title for title in every if column_key(title) == column_key(hints.sheet)]
    if not titles:
        missing = "visible sheet" if hints.sheet is None else f"sheet {hints.sheet!r} (found {quoted(visible)})"
        raise InputError(f"{name} has no {missing}", "name one", "sheet", visible)

    tops = {title: top_rows(book.grid(title), hints) for title in titles}
    headers = {title: find_header(top, hints) for title, top in tops.items()}
    named = [title for title, header in headers.items() if header.named]
    named = [title for title in named if headers[title].rival is None] or named
    if len(named) > 1:
        raise InputError(f"{name} has requests on several sheets ({quoted(named)})", "choose one", "sheet", named)
    title = named[0] if named else max(titles, key=lambda title: _characters(tops[title]))

    # A row ends at its last cell, so the header does not show the columns to its right that have no heading.
    width = min(max(book.widths[title], *map(len, tops[title]), 0), MAX_COLUMNS)
    top = [[*cells, *[None] * (width - len(cells))] for cells in tops[title]]
    sheets = [other for other in visible if _characters(tops.get(other) or top_rows(book.grid(other), hints))]
    return grid_table(
        name, partial(book.grid, title), top, headers[title], hints, path=path, sheet=title, sheets=sheets
    )


def _characters(top: list[Cells]) -> int:
    return sum(len(str(cell)) for cells in top for cell in filled_cells(cells).values())


class _Workbook:
    """Loaded once for all passes, because its shared strings take as long to read as its rows."""

    def __init__(self, path: Path, name: str) -> None:
        self.content, self.name = path.read_bytes(), name
        self.widths: dict[str, int] = {}
        self.values = self._load(data_only=True)

    @cached_property
    def formulas(self) -> Any:
        return self._load(data_only=False)

    def grid(self, title: str) -> Iterator[list[Any]]:
        from openpyxl.cell.read_only import EMPTY_CELL
        from openpyxl.utils.escape import unescape

        written = self._written_rows(title)
        for number, row in enumerate(self._rows(self.values[title]), 1):
            values, formulas = [cell.value for cell in row], None
            for index, (cell, value) in enumerate(zip(row, values, strict=True)):
                if isinstance(value, str):
                    values[index] = unescape(value)
                elif type(value) is int and _LEADING_ZEROS.fullmatch(cell.number_format):
                    # Excel keeps an id typed as 007 as the number 7 with the format 000.
                    values[index] = str(value).zfill(len(cell.number_format))
                elif value is None and cell is not EMPTY_CELL and cell.data_type == "n":
                    formulas = formulas or next(cells for found, cells in written if found == number)
                    values[index] = _formula(formulas[index])
                elif value is None and cell.data_type == "str":
                    # A formula whose result is empty.
                    values[index] = ""
            yield values

    def _written_rows(self, title: str) -> Iterator[tuple[int, Any]]:
        """Rows with formulas in place of results. Nothing is loaded until the first is asked for."""
        yield from enumerate(self._rows(self.formulas[title]), 1)

    def _rows(self, page: Any) -> Iterator[Any]:
        rows = page.iter_rows()
        while True:
            with self._reading():
                chunk = list(islice(rows, 64))
            if not chunk:
                return
            yield from chunk

    def _load(self, data_only: bool) -> Any:
        from openpyxl.reader.excel import ExcelReader

        with self._reading():
            reader = ExcelReader(io.BytesIO(self.content), read_only=True, data_only=data_only)
            reader.read_strings = partial(_read_strings, reader)
            reader.read()
        book = reader.wb
        for page in book.worksheets:
            self.widths[page.title] = page.max_column or 0
            # Some programs record the wrong size, which would hide rows.
            page.reset_dimensions()
        return book

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            # openpyxl warns of styles and extensions that it would drop on saving, which we never ask of it.
            with warnings.catch_warnings(action="ignore"):
                yield
        except _DAMAGE as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error})",
                "save it again as .xlsx, with no password, or as CSV",
            ) from None


def _read_strings(reader: Any) -> None:
    """openpyxl would undo some escapes of a shared string and leave the rest, after which none can be told."""
    from openpyxl.cell.text import Text
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    if part := reader.package.find(SHARED_STRINGS):
        with reader.archive.open(part.PartName[1:]) as xml:
            for _, node in iterparse(xml):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    reader.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


def _formula(cell: Any) -> Formula | None:
    if cell.data_type != "f":
        return None
    formula = Formula(getattr(cell.value, "text", cell.value))
    formula.cell = cell.coordinate
    return formula
