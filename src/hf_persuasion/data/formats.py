"""Reads a file of any supported format as numbered rows, lazily where the format allows."""

import csv
import json
import re
import sys
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from ..extras import require
from .request import Row

NumberedRows = Iterator[tuple[int, Row]]

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "txt")
_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "text": "txt", "xlsm": "xlsx", "pq": "parquet"}
_ROWS_ABOVE_HEADER = 50
_SPACE = re.compile(r"\s*")


@dataclass
class Table:
    """`rows()` starts a new pass. Numbers are those that the user sees: a spreadsheet's rows, or a file's lines."""

    name: str
    rows: Callable[[], NumberedRows]
    header: Sequence[str] | None = None
    # Spreadsheets save with semicolons where the comma is the decimal mark.
    semicolons: bool = False

    @cached_property
    def columns(self) -> list[str]:
        return list(self.header or dict.fromkeys(name for _, row in self.rows() for name in row))

    def error(self, row: int, problem: object) -> ValueError:
        return ValueError(f"{self.name}, row {row}: {problem}")

    @classmethod
    def from_rows(cls, name: str, rows: Sequence[Any]) -> "Table":
        return cls(name, lambda: ((number, _as_row(name, number, row)) for number, row in enumerate(rows, 1)))


def column_key(name: object) -> str:
    return "_".join(str(name).casefold().replace("_", " ").split())


def file_format(path: Path) -> str:
    suffix = path.suffix.lower().lstrip(".")
    return _ALIASES.get(suffix, suffix)


def open_file(
    path: Path, header_names: Collection[str], kind: str | None = None, sheet: str | None = None, name: str = ""
) -> Table:
    """The header is the first row with one of `header_names`; rows above it are a title."""
    kind, name = kind or file_format(path), name or str(path)
    if kind not in FORMATS:
        raise ValueError(
            f"{name}: cannot read this kind of file; save it as one of {', '.join(FORMATS)}, or pass --format"
        )
    if not path.stat().st_size:
        raise ValueError(f"{name} is empty; give a file with at least one request")
    if kind == "parquet":
        return _open_parquet(path, name)
    if kind == "xlsx":
        return _open_workbook(path, name, header_names, sheet)
    source = _TextFile(path, name)
    if kind == "jsonl":
        return Table(name, source.json_lines)
    if kind == "json":
        return Table.from_rows(name, source.json_records())
    # Excel's "Unicode Text" is a tab-separated table named .txt.
    delimiters = {"csv": ",;\t|", "tsv": "\t,;|", "txt": "\t"}[kind]
    candidates = [
        (delimiter, header)
        for delimiter in delimiters
        if (header := _find_header(source.cells(delimiter, strict=False), header_names))
        and (kind != "txt" or header[0] == 1 or len(header[1]) > 1)
    ]
    if candidates:
        delimiter, (start, names) = max(candidates, key=lambda candidate: len(candidate[1][1]))
        return _grid_table(name, lambda: source.cells(delimiter), start, names, semicolons=delimiter == ";")
    if kind == "txt":
        return Table(name, source.text_lines, ["text"])
    tops = (row for mark in delimiters for row in islice(source.cells(mark, strict=False), 1))
    raise _no_header(name, header_names, max(tops, key=len, default=[]))


class _TextFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        match = charset_normalizer.from_bytes(
            self._telling_block(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False
        ).best()
        if match is None or str(match)[:200].count("\0") > 10:
            raise ValueError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it again as UTF-8")
        self.encoding = "utf-8-sig" if match.encoding == "utf_8" else match.encoding

    def _telling_block(self) -> bytes:
        """The first megabyte that is not plain ASCII, ending between characters."""
        with self.path.open("rb") as file:
            while block := file.read(2**20):
                if not block.isascii() or b"\0" in block[:200]:
                    while block[-1] > 127 and (more := file.read(2)):
                        block += more
                    return block
        return b""

    def _lines(self, newline: str | None = None) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, newline=newline) as file:
            try:
                yield from file
            except UnicodeError as error:
                raise ValueError(f"{self.name} mixes text encodings ({error}); save it again as UTF-8") from None

    def cells(self, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        reader = csv.reader(self._lines(newline=""), delimiter=delimiter, strict=strict, skipinitialspace=not strict)
        number = 0
        try:
            for number, row in enumerate(reader, 1):  # noqa: B007 - the error names it
                yield row
        except csv.Error as error:
            raise ValueError(
                f'{self.name}, row {number + 1}: broken quoting ({error}); close the quote, and write " in a cell as ""'
            ) from None

    def text_lines(self) -> NumberedRows:
        return ((number, {"text": line.rstrip("\n")}) for number, line in enumerate(self._lines(), 1) if line.strip())

    def json_lines(self) -> NumberedRows:
        for number, line in enumerate(self._lines(), 1):
            if not line.isspace():
                try:
                    value = _JSON.decode(line)
                except (json.JSONDecodeError, RecursionError) as error:
                    problem = getattr(error, "msg", "nested too deeply")
                    raise ValueError(
                        f"{self.name}, row {number}: not JSON ({problem}); write one object a line"
                    ) from None
                yield number, _as_row(self.name, number, value)

    def json_records(self) -> list[Any]:
        """An array, an object that wraps one, or objects one after another."""
        text, values, end = "".join(self._lines()), [], 0
        try:
            while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
                value, end = _JSON.raw_decode(text, start)
                values.append(value)
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{self.name}, row {error.lineno}: not JSON ({error.msg}); mend or export it again"
            ) from None
        if len(values) == 1 and isinstance(values[0], dict) and not {"text", "sentences"} & set(values[0]):
            inner = [
                item for item in values[0].values() if isinstance(item, list) and item and isinstance(item[0], dict)
            ]
            values = inner if len(inner) == 1 else values
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values


# NaN is how pandas writes a missing value.
_JSON = json.JSONDecoder(parse_constant=lambda _: None)


def _as_row(name: str, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise ValueError(f"{name}, row {number}: found {type(value).__name__}; give a string or an object with 'text'")


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _find_header(grid: Iterable[Sequence[Any]], header_names: Collection[str]) -> tuple[int, list[str]] | None:
    for number, cells in enumerate(islice(grid, _ROWS_ABOVE_HEADER), 1):
        if any(isinstance(cell, str) and len(cell) < 200 and column_key(cell) in header_names for cell in cells):
            width = max(index for index, cell in enumerate(cells, 1) if not _is_blank(cell))
            names = [f"column_{i}" if _is_blank(c) else str(c).strip() for i, c in enumerate(cells[:width], 1)]
            return number, names
    return None


def _no_header(name: str, header_names: Collection[str], top_row: Sequence[Any]) -> ValueError:
    seen = ", ".join(repr(str(cell)[:30]) for cell in top_row[:12] if not _is_blank(cell)) or "nothing"
    wanted = "text" if "text" in header_names else min(header_names)
    return ValueError(f"{name}, row 1: no column is named {wanted!r} (found {seen}); name yours with --text-column")


def _grid_table(
    name: str, grid: Callable[[], Iterable[Sequence[Any]]], header_row: int, names: list[str], semicolons: bool = False
) -> Table:
    if repeated := [column for column in names if names.count(column) > 1]:
        raise ValueError(f"{name}, row {header_row}: two columns are named {repeated[0]!r}; rename one")

    def rows() -> NumberedRows:
        width = len(names)
        for number, cells in enumerate(islice(grid(), header_row, None), header_row + 1):
            if all(map(_is_blank, cells)):
                continue
            if len(cells) > width and not all(map(_is_blank, cells[width:])):
                raise table.error(
                    number,
                    f"more cells than the header's {width}; quote text that holds the separator, or add a header",
                )
            yield number, dict(zip(names, [*cells, *[None] * (width - len(cells))], strict=False))

    table = Table(name, rows, names, semicolons)
    return table


def _open_workbook(path: Path, name: str, header_names: Collection[str], sheet: str | None) -> Table:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        # Excel keeps an id typed as 007 as the number 7 with the format 000.
        if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
            return str(cell.value).zfill(len(cell.number_format))
        return unescape(cell.value) if isinstance(cell.value, str) else cell.value

    def read(title: str | None) -> Iterator[Any]:
        """A sheet's rows, or without a title the sheets' titles."""
        try:
            with path.open("rb") as file:
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                if title is None:
                    yield from (page.title for page in book.worksheets)
                else:
                    # Some programs record the wrong size, which would hide rows.
                    book[title].reset_dimensions()
                    yield from ([value(cell) for cell in row] for row in book[title].iter_rows())
        except (zipfile.BadZipFile, KeyError, SyntaxError, EOFError) as error:
            raise ValueError(f"{name} is not a readable workbook ({error}); save it again as .xlsx or CSV") from None

    titles = list(read(None))
    if sheet is not None and sheet not in titles:
        raise ValueError(f"{name} has no sheet {sheet!r}; choose from {', '.join(titles)}")
    titles = titles if sheet is None else [sheet]
    headers = {title: header for title in titles if (header := _find_header(read(title), header_names))}
    if not headers:
        raise _no_header(name, header_names, next(read(titles[0]), []))
    if len(headers) > 1:
        raise ValueError(f"{name} has requests on several sheets ({', '.join(headers)}); choose one with --sheet")
    [(title, (start, names))] = headers.items()
    return _grid_table(name, lambda: read(title), start, names)


def _open_parquet(path: Path, name: str) -> Table:
    require("data")
    import pyarrow
    import pyarrow.parquet

    def unreadable(error: Exception) -> ValueError:
        return ValueError(f"{name} is not a readable Parquet file ({error}); export it again")

    def rows() -> NumberedRows:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                yield from enumerate((row for batch in file.iter_batches(4096) for row in batch.to_pylist()), 1)
        except (pyarrow.ArrowException, OSError) as error:
            raise unreadable(error) from None

    try:
        return Table(name, rows, pyarrow.parquet.read_schema(path).names)
    except (pyarrow.ArrowException, OSError) as error:
        raise unreadable(error) from None
