"""CSV, TSV, JSON and JSON Lines."""

import codecs
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..formats import Table, file_format
from ..formats.apostrophe import needs_apostrophe
from ..request import Row
from .content import Content, to_json


def write_json_lines(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        file.writelines(content.rendered(partial(_json_rows, "{}\n")))


def write_json(path: Path, content: Content) -> None:
    pieces = content.rendered(partial(_json_rows, ",\n{}"))
    with path.open("wb") as file:
        file.write(b"[" + next(pieces, b"").removeprefix(b","))
        file.writelines(pieces)
        file.write(b"\n]\n")


def write_csv(path: Path, content: Content) -> None:
    source = content.source
    dialect = _separator(path, source), source is not None and source.decimal_mark == ","
    # A survey's further header rows stay, or a script that skips them would skip requests.
    more = source.more_headings if source and content.extends_source else ()
    top = [content.headings, *(map(row.get, content.columns) for row in more)]
    with path.open("wb") as file:
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        file.write(codecs.BOM_UTF8 + _csv_lines(top, *dialect))
        file.writelines(content.rendered(partial(_csv_rows, content.columns, dialect)))


def _json_rows(form: str, rows: list[tuple[int, Row]]) -> bytes:
    return _encoded(form.format(to_json(row)) for _, row in rows)


def _csv_rows(columns: Sequence[str], dialect: tuple[str, bool], rows: list[tuple[int, Row]]) -> bytes:
    return _csv_lines((map(row.get, columns) for _, row in rows), *dialect)


def _csv_lines(lines: Iterable[Iterable[Any]], separator: str, decimal_comma: bool) -> bytes:
    # The csv module would take longer than the model.
    def cell(value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, str):
            if not value[:1].isalnum() and needs_apostrophe(value):
                value = f"'{value}"
        elif isinstance(value, int):
            return str(value)
        elif isinstance(value, float):
            number = str(value) if value == value else ""  # noqa: PLR0124 - NaN is an empty cell
            if not decimal_comma:
                return number
            value = number.replace(".", ",")
        else:
            value = to_json(value) if isinstance(value, (list, dict)) else str(value)
        # Always quoted, so that no other separator can split it.
        return '"' + value.replace('"', '""') + '"'

    return _encoded(separator.join(map(cell, cells)) + "\r\n" for cells in lines)


def _separator(path: Path, source: Table | None) -> str:
    if file_format(path) == "tsv":
        return "\t"
    if source is None or source.separator is None:
        return ","
    # From a .tsv to a .csv, the user is asking for another separator.
    converted = source.separator == "\t" and source.path is not None and file_format(source.path) != "csv"
    return "," if converted else source.separator


def _encoded(lines: Iterable[str]) -> bytes:
    # Half a surrogate pair cannot be encoded, so it is spelled out.
    return b"".join([line.encode(errors="backslashreplace") for line in lines])
