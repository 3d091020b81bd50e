"""Files of text: CSV, TSV, or a request a line."""

import codecs
import csv
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import chardet

from ...errors import InputError
from ...models.splitter import MAX_CHARACTERS
from .grid import grid_table
from .header import Cells, find_header, header_cells, holds_names, top_rows
from .table import Hints, NumberedRows, Table

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
TXT_READINGS = ("lines", "whole")

# What spreadsheets and editors save in. A DOS or mainframe code page would win by chance on a short file.
_IN_USE = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
_BLOCK = 2**21
_SAMPLE = 20_000
_LONGEST_GREETING = 60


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

    def head(self, characters: int) -> str:
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            return file.read(characters).removeprefix("\ufeff")


def open_delimited(source: TextFile, hints: Hints) -> Table:
    """A .txt file may be a table too, as Excel saves one."""
    mark = _named_separator(hints.separator) if hints.separator else _likeliest_separator(source, hints)
    top, written = (top_rows(source.cells(mark, strict=False, spaced=spaced), hints) for spaced in (True, False))
    header = find_header(top, hints)
    if hints.kind == "txt":
        from_excel = mark == "\t" and header.named and (header.row == 1 or len(header_cells(top, header)) > 1)
        if hints.txt or not (hints.separator or hints.header_row is not None or from_excel or _even(written)):
            return _open_plain_text(source, hints.txt)
    # A space after each separator is the file's style if the header has it too. Otherwise it belongs to the cell.
    grid = partial(source.cells, mark, spaced=header_cells(written, header) != header_cells(top, header))
    with source.path.open("rb") as file:
        # A spreadsheet would not quote a plain heading.
        ours = file.read(4) == codecs.BOM_UTF8 + b'"'
    form = {"path": source.path, "separator": mark, "encoding": source.encoding}
    return grid_table(source.name, grid, top, header, hints, ours, **form)


def _named_separator(name: str) -> str:
    mark = SEPARATORS.get(name.casefold(), name.replace("\\t", "\t"))
    if len(mark) != 1 or mark in '"\r\n ':
        raise InputError(f"{name!r} is no separator", "give one character, or tab,", "separator", list(SEPARATORS))
    return mark


def _likeliest_separator(source: TextFile, hints: Hints) -> str:
    """CleverCSV's measure of how regular the rows are decides among the marks that divide the header."""
    # Its whole detector also tries quotes and escapes that we do not read, and fails on NUL and on nested JSON.
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    sample = source.head(_SAMPLE)

    def fit(mark: str) -> tuple[bool, float]:
        top = top_rows(source.cells(mark, strict=False, spaced=True), hints)
        header = find_header(top, hints)
        return header.named, len(header_cells(top, header)) > 1 and pattern_score(sample, SimpleDialect(mark, '"', ""))

    return max(",;\t|" if hints.kind == "csv" else "\t,;|", key=fit)


def _open_plain_text(source: TextFile, reading: str | None) -> Table:
    if reading not in (None, *TXT_READINGS):
        raise InputError(f"{reading!r} is no way to read text", "give lines or whole", "txt", TXT_READINGS)
    if reading is None and len(text := source.head(MAX_CHARACTERS + 1)) <= MAX_CHARACTERS:
        # A greeting or a sign-off, which is no request of its own.
        lines = [line.strip() for line in text.splitlines() if line.strip()][:-1]
        for line in lines[:2] + lines[-3:]:
            if len(line) < _LONGEST_GREETING and line.endswith((",", ":", "，", "：")):
                cause = f"{source.name} may hold a request a line, or one letter, since a line is only {line!r}"
                raise InputError(cause, "say lines or whole", "txt", TXT_READINGS)

    def rows() -> NumberedRows:
        texts = ["".join(source.lines())] if reading == "whole" else source.lines()
        return ((number, {"text": text.rstrip("\n")}) for number, text in enumerate(texts, 1) if text.strip())

    return Table(source.name, rows, ["text"], source.path, encoding=source.encoding)


def _even(top: Sequence[Cells]) -> bool:
    """Whether lines are a table under a row of names. In prose, a space follows a comma."""
    rows = [cells for cells in top if cells]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(cells) != len(rows[0]) for cells in rows):
        return False
    return holds_names(rows[0]) and all(cell == cell.strip() and 0 < len(cell.split()) < 4 for cell in rows[0])
