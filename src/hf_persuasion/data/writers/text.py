"""CSV, TSV, JSON and JSON Lines."""

from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ..formats import Table, file_format
from ..formats.apostrophe import needs_apostrophe
from .content import Content, to_json


def write_json_lines(path: Path, content: Content) -> None:
    with _open(path) as file:
        file.writelines(f"{to_json(row)}\n" for _, row in content.rows)


def write_json(path: Path, content: Content) -> None:
    with _open(path) as file:
        file.write("[")
        file.writelines(f"{',' if index else ''}\n{to_json(row)}" for index, (_, row) in enumerate(content.rows))
        file.write("\n]\n")


def write_csv(path: Path, content: Content) -> None:
    separator = _separator(path, content.source)
    decimal_comma = content.source is not None and content.source.decimal_mark == ","

    # The csv module would take longer than the model.
    def cell(value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, str):
            if needs_apostrophe(value):
                value = f"'{value}"
        elif isinstance(value, int):
            return str(value)
        elif isinstance(value, float):
            number = str(value) if value == value else ""  # noqa: PLR0124 - NaN is an empty cell
            if not decimal_comma:
                return number
            value = number.replace(".", ",")
        else:
            value = to_json(value) if isinstance(value, list | dict) else str(value)
        # Always quoted, so that no other separator can split it.
        return '"' + value.replace('"', '""') + '"'

    # A survey's further header rows stay, or a script that skips them would skip requests.
    more = content.source.more_headings if content.source and content.extends_source else ()
    rows = chain(more, (row for _, row in content.rows))
    lines = chain([content.headings], (map(row.get, content.columns) for row in rows))
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    with _open(path, "utf-8-sig") as file:
        file.writelines(separator.join(map(cell, cells)) + "\r\n" for cells in lines)


def _separator(path: Path, source: Table | None) -> str:
    if file_format(path) == "tsv":
        return "\t"
    if source is None or source.separator is None:
        return ","
    # From a .tsv to a .csv, the user is asking for another separator.
    converted = source.separator == "\t" and source.path is not None and file_format(source.path) != "csv"
    return "," if converted else source.separator


def _open(path: Path, encoding: str = "utf-8") -> TextIO:
    # Half a surrogate pair cannot be encoded, so it is spelled out.
    return path.open("w", encoding=encoding, errors="backslashreplace", newline="", buffering=2**20)
