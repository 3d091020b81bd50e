"""Writes rows in the format that a file name asks for, atomically, with text kept as text."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import orjson

from ..extras import require
from ..files import PathLike, atomic_file
from ..outputs import OutputFile
from .formats import file_format
from .request import Row

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]*(?:[eE][-+]?\d+)?")
# What XML cannot hold, and an underscore that Excel would take for the start of such an escape.
_NEEDS_XLSX_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_XLSX_ROWS, _XLSX_CELL = 1_048_576, 32_767


def _plain(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def to_json(value: Any) -> str:
    try:
        return orjson.dumps(value, _plain).decode()
    except orjson.JSONEncodeError:
        # orjson refuses half a surrogate pair and integers past 64 bits, both of which JSON input can hold.
        return json.dumps(value, default=_plain)


def check_output(path: PathLike) -> str:
    kind = file_format(Path(path))
    if kind not in _WRITERS:
        raise ValueError(f"{path}: cannot write this kind of file; end the name in .{', .'.join(_WRITERS)}")
    if kind == "parquet":
        require("data")
    return kind


def table_output(path: PathLike, *, inputs: Iterable[object] = (), overwrite: bool = False) -> OutputFile:
    """Check a table's name and the right to replace it, before any long work."""
    check_output(path)
    return OutputFile(path, inputs=inputs, overwrite=overwrite)


def write_rows(path: PathLike, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """`path` comes from `table_output`, or is a place of our own, such as in a staged folder."""
    write = _WRITERS[check_output(path)]
    with path.writing() if isinstance(path, OutputFile) else atomic_file(path) as staged:
        write(staged, columns, rows)


def _open_text(path: Path, encoding: str = "utf-8") -> Any:
    # Half a surrogate pair cannot be encoded, so it is spelled out.
    return path.open("w", encoding=encoding, errors="backslashreplace", newline="", buffering=2**20)


def _write_json_lines(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with _open_text(path) as file:
        file.writelines(f"{to_json(row)}\n" for row in rows)


def _write_json(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with _open_text(path) as file:
        file.write("[")
        file.writelines(f"{',' if index else ''}\n{to_json(row)}" for index, row in enumerate(rows))
        file.write("\n]\n")


def _csv_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        value = to_json(value)
    elif not isinstance(value, str):
        return "" if value is None else str(value)
    elif value.lstrip(" \n").startswith(_FORMULA_START) and not _PLAIN_NUMBER.fullmatch(value.strip(" ")):
        # A spreadsheet would run this as a formula; the apostrophe keeps it text.
        value = f"'{value}"
    # Always quoted, so that no other separator can split it. The csv module would take half as long as the model.
    return '"' + value.replace('"', '""') + '"'


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    separator = "\t" if file_format(path) == "tsv" else ","
    lines = chain([columns], ([row.get(name) for name in columns] for row in rows))
    # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
    with _open_text(path, "utf-8-sig") as file:
        file.writelines(separator.join(map(_csv_cell, cells)) + "\r\n" for cells in lines)


def _write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any, number: int) -> Any:
        if isinstance(value, list | dict):
            value = to_json(value)
        elif isinstance(value, datetime) and value.tzinfo:
            value = value.isoformat()
        elif isinstance(value, bytes) or (isinstance(value, int) and abs(value) >= 10**15):
            # Excel would round a long id to 15 digits.
            value = str(value)
        if not isinstance(value, str):
            return value
        value = _NEEDS_XLSX_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(value) > _XLSX_CELL:
            raise ValueError(
                f"{path.name}, row {number}: a cell passes Excel's {_XLSX_CELL:,} characters; write .jsonl"
            )
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"
        return text

    try:
        sheet.append([cell(name, 1) for name in columns])
        for number, row in enumerate(rows, 2):
            if number > _XLSX_ROWS:
                raise ValueError(f"{path.name}: more rows than Excel's {_XLSX_ROWS:,}; write .csv or .parquet")
            sheet.append([cell(row.get(name), number) for name in columns])
    finally:
        # Saving is also what removes openpyxl's temporary copy of the rows.
        book.save(path)


def _write_parquet(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    import pyarrow
    import pyarrow.parquet

    # A column's type may show only in a late row, so chunks wait on disk until every type is known.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        try:
            parts: list[Path] = []
            schemas = [pyarrow.schema(dict.fromkeys(columns, pyarrow.null()))]
            for chunk in chunks(rows, 16_384):
                table = pyarrow.table({name: [row.get(name) for row in chunk] for name in columns})
                parts.append(Path(folder) / str(len(parts)))
                schemas.append(table.schema)
                with pyarrow.ipc.new_file(parts[-1], table.schema) as spool:
                    spool.write(table)
            schema = pyarrow.unify_schemas(schemas, promote_options="permissive")
            with pyarrow.parquet.ParquetWriter(path, schema) as writer:
                for part in parts:
                    with pyarrow.OSFile(str(part)) as source:
                        writer.write_table(pyarrow.ipc.open_file(source).read_all().cast(schema))
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, pyarrow.ArrowNotImplementedError, OverflowError) as error:
            raise ValueError(f"{path.name}: Parquet needs one type a column ({error}); write .jsonl or .csv") from None


def chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


_WRITERS = {
    "csv": _write_csv,
    "tsv": _write_csv,
    "xlsx": _write_workbook,
    "json": _write_json,
    "jsonl": _write_json_lines,
    "parquet": _write_parquet,
}
