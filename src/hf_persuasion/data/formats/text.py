"""Files of text: CSV, TSV, or a request a line."""

import csv
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median_high

import chardet

from ...errors import InputError
from .grid import grid_table
from .header import Cells, find_header, holds_names, top_rows
from .table import Hints, NumberedRows, Table

# What spreadsheets and editors save in. A DOS or mainframe code page would win by chance on a short file.
_IN_USE = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
_BLOCK = 2**21


def encoding_of(content: bytes) -> str:
    return chardet.detect(content, encoding_era=_IN_USE, max_bytes=len(content) or 1)["encoding"] or "utf-8"


def _past_plain_ascii(path: Path) -> bytes:
    """A file of up to 2 MB whole. Of a larger one, the stretch where ASCII ends, however late: memory stays flat."""
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        while (following := file.read(_BLOCK)) and block.isascii():
            block = following
        return block + following


class TextFile:
    def __init__(self, path: Path, name: str, encoding: str | None) -> None:
        self.path, self.name = path, name
        self.encoding = encoding or encoding_of(_past_plain_ascii(path))
        self.start = next(self.lines(), "")[:100].lstrip()

    def lines(self, newline: str | None = None) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding, newline=newline) as file:
                if first := file.readline().removeprefix("\ufeff"):
                    yield first
                yield from file
        except (UnicodeError, LookupError):
            raise InputError(
                f"{self.name} is not text in {self.encoding}", "save it as UTF-8, or name its encoding", "encoding"
            ) from None

    def cells(self, separator: str, strict: bool = True, spaced: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        reader = csv.reader(self.lines(newline=""), delimiter=separator, strict=strict, skipinitialspace=spaced)
        number = 0
        try:
            for number, row in enumerate(reader, 1):  # noqa: B007 - the error names it
                yield row
        except csv.Error as error:
            raise InputError(
                f"{self.name}, row {number + 1}: broken quoting ({error})",
                'close the quote, and write " in a cell as ""',
            ) from None

    def requests(self) -> NumberedRows:
        return ((number, {"text": line.rstrip("\n")}) for number, line in enumerate(self.lines(), 1) if line.strip())


def open_delimited(source: TextFile, hints: Hints) -> Table:
    """Read a table by the separator that finds its header. A .txt file may be a table too, as Excel saves one."""
    separators = ",;\t|" if hints.kind == "csv" else "\t,;|"
    tops = {mark: top_rows(source.cells(mark, strict=False, spaced=True), hints) for mark in separators}
    headers = {mark: find_header(top, hints) for mark, top in tops.items()}

    def width(mark: str) -> int:
        top, header = tops[mark], headers[mark]
        return len(top[header.row - 1]) if header.named else median_high([len(row) for row in top if row] or [0])

    def as_written(mark: str) -> list[Cells]:
        return top_rows(source.cells(mark, strict=False), hints)

    def is_table(mark: str) -> bool:
        header = headers[mark]
        return (mark == "\t" and header.named and (header.row == 1 or width(mark) > 1)) or _even(as_written(mark))

    possible = [mark for mark in separators if hints.kind != "txt" or hints.header_row or is_table(mark)]
    if not possible:
        return Table(source.name, source.requests, ["text"], source.path, encoding=source.encoding)
    mark = max(possible, key=lambda mark: (headers[mark].named, width(mark)))
    top, header = tops[mark], headers[mark]
    # A space after each separator is the file's style if the header has it too. Otherwise it belongs to the cell.
    spaced = as_written(mark)[header.row - 1 : header.row] != top[header.row - 1 : header.row]
    grid = partial(source.cells, mark, spaced=spaced)
    return grid_table(source.name, grid, top, header, hints, path=source.path, separator=mark, encoding=source.encoding)


def _even(top: Sequence[Cells]) -> bool:
    """Whether lines are a table under a row of names. In prose, a space follows a comma."""
    rows = [cells for cells in top if cells]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(cells) != len(rows[0]) for cells in rows):
        return False
    return holds_names(rows[0]) and all(cell == cell.strip() and 0 < len(cell.split()) < 4 for cell in rows[0])
