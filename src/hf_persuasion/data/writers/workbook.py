"""Workbooks. A source workbook is copied and added to; any other table becomes a new workbook of one sheet."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

from ...progress import log
from ..formats import Table
from ..request import Row
from ..values import is_missing
from .cells import MAX_COLUMNS, MAX_ROWS, cell_xml, is_too_long, readable_width, text_cell
from .content import Content, to_json
from .sheet_layout import Layout
from .sheet_rows import SheetRows

_ROWS_FOR_WIDTHS = 200
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_TOO_LONG = "Too long for a cell: see --rows sentences, or write .jsonl"
_MACROS, _NO_MACROS = (
    b"vnd.ms-excel.sheet.macroEnabled.main",
    b"vnd.openxmlformats-officedocument.spreadsheetml.sheet.main",
)
_MACRO_ENTRY = re.compile(rb"<(?:\w+:)?(?:Relationship|Override)\b[^>]*vbaProject[^>]*/>")


def write_workbook(path: Path, content: Content) -> None:
    if len(content.columns) > MAX_COLUMNS:
        raise ValueError(f"{path.name}: more columns than Excel's {MAX_COLUMNS:,}; write .csv or .parquet")
    top = list(islice(content.rows, _ROWS_FOR_WIDTHS))
    content.rows = chain(top, content.rows)
    widths = [readable_width(name, [row.get(name) for _, row in top]) for name in content.columns]
    source = content.source
    # The sheet's size stands above its rows, so the rows wait on disk.
    with tempfile.TemporaryFile(dir=path.parent) as rows:
        if content.extends_source and source and source.sheet is not None and source.header_row:
            _add_to_source(path, content, source, widths, rows)
        else:
            _write_new(path, content, widths, rows)


def _write_new(path: Path, content: Content, widths: Sequence[int], rows: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import Cell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    sheet = book.active
    styles = {}
    for kind, number_format in _TIME_FORMATS.items():
        (sample := Cell(sheet)).number_format = number_format
        styles[kind] = f' s="{sample.style_id}"'
    letters = {name: get_column_letter(index) for index, name in enumerate(content.columns, 1)}
    number = 1
    for number, row in enumerate(_with_numbers(content), 2):
        if number > MAX_ROWS:
            raise ValueError(f"{path.name}: more rows than Excel's {MAX_ROWS:,}; write .csv or .parquet")
        rows.write(f'<row r="{number}">{"".join(_cells(path, content, letters, number, row, styles))}</row>'.encode())

    sheet.append([text_cell(sheet, heading) for heading in content.headings])
    for cell, width in zip(sheet[1], widths, strict=False):
        cell.font = Font(name=cell.font.name, size=cell.font.size, bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = area = f"A1:{get_column_letter(sheet.max_column)}{number}"
    book.save(shell := io.BytesIO())
    with ZipFile(shell) as archive:
        part = sheet.path.lstrip("/")
        xml = re.sub(rb'(?<=<dimension ref=")[^"]*', area.encode(), archive.read(part), count=1)
        end = xml.index(b"</sheetData>")
        _save(path, archive, {}, part, xml[:end], rows, xml[end:])


def _add_to_source(path: Path, content: Content, source: Table, widths: Sequence[int], rows: IO[bytes]) -> None:
    """Every other part is copied as it is. Loading and saving it would lose charts, and the values of formulas."""
    from openpyxl.utils import get_column_letter

    assert source.path and source.header_row
    with ZipFile(source.path) as archive:
        layout = Layout(archive, source)
        new = content.columns[len(source.columns) :]
        added = dict(enumerate(new, layout.last_column + 1))
        names = dict(enumerate(source.columns, 1)) | added
        ours = {number: name for number, name in names.items() if name in content.made}
        letters = {name: get_column_letter(number) for number, name in ours.items()}
        headings = ours | layout.grow_table(added)
        with archive.open(layout.part) as xml:
            results = content.rows
            result = next(results, None)
            for row in SheetRows(xml, source.name):
                changes = dict.fromkeys(ours, "") if row.number > source.header_row else {}
                if row.number == source.header_row:
                    for number, name in headings.items():
                        changes[number] = cell_xml(f"{get_column_letter(number)}{row.number}", name, {str: row.style})
                elif result and result[0] == row.number:
                    changes = dict(zip(ours, _cells(path, content, letters, *result, {}), strict=True))
                    result = next(results, None)
                rows.write(row.with_cells(changes))
        if result:
            raise ValueError(f"{source.name}, row {result[0]}: the sheet's rows are out of order; save it again")
        head, tail = layout.widen(dict(zip(names, widths, strict=True)), added)
        _save(path, archive, layout.changed, layout.part, head, rows, tail)


def _cells(
    path: Path, content: Content, letters: Mapping[str, str], number: int, row: Row, styles: Mapping[type, str]
) -> list[str]:
    try:
        return [cell_xml(f"{letter}{number}", row.get(name), styles) for name, letter in letters.items()]
    except ValueError as error:
        # One long request must not cost the whole table. Its plain columns still hold the results.
        long = [name for name in content.made if is_too_long(to_json(row.get(name)))]
        if not long:
            raise ValueError(f"{path.name}, row {number}: {error}") from None
        log.warning("%s, row %d: %s left out, being too long for a cell", path.name, number, " and ".join(long))
        return _cells(path, content, letters, number, row | dict.fromkeys(long, _TOO_LONG), styles)


def _with_numbers(content: Content) -> Iterator[Row]:
    """A CSV has only text, which a spreadsheet cannot sum. A column becomes numbers where that loses nothing."""
    source, numeric = content.source, set[str]()
    if content.extends_source and source and source.separator:
        numeric = set(source.columns) - set(content.made) - set(content.verbatim)
        for _, row in source.rows():
            numeric = {name for name in numeric if is_missing(c := row.get(name)) or _number(c, source) is not c}
            if not numeric:
                break
    return (row | {name: _number(row.get(name), source) for name in numeric} for _, row in content.rows)


def _number(cell: str | None, source: Any) -> Any:
    """The number that reads back as this very text, or else the text."""
    if not cell or not re.fullmatch(r"-?\d{1,15}(?:[.,]\d+)?", cell):
        return cell or None
    number = (int if cell.lstrip("-").isdecimal() else float)(cell.replace(",", "."))
    return number if str(number).replace(".", source.decimal_mark) == cell else cell


def _save(
    path: Path, source: ZipFile, changed: Mapping[str, bytes], part: str, head: bytes, rows: IO[bytes], tail: bytes
) -> None:
    # Excel refuses a file whose ending disagrees with what it says of its macros.
    macros = path.suffix.lower() == ".xlsm"
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for entry in source.infolist():
            name = entry.filename
            if entry.is_dir() or ("vbaProject" in name and not macros):
                continue
            with archive.open(name, "w", force_zip64=rows.tell() + entry.file_size > ZIP64_LIMIT * 0.9) as target:
                if name == part:
                    target.write(head)
                    rows.seek(0)
                    shutil.copyfileobj(rows, target)
                    target.write(tail)
                elif name in changed:
                    target.write(changed[name])
                elif name.endswith(("[Content_Types].xml", "workbook.xml.rels")):
                    xml = source.read(name).replace(_MACROS, _NO_MACROS)
                    target.write(xml.replace(_NO_MACROS, _MACROS) if macros else _MACRO_ENTRY.sub(b"", xml))
                else:
                    with source.open(entry) as original:
                        shutil.copyfileobj(original, target)
