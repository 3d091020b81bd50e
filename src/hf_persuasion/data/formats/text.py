"""Files of text: CSV, TSV, JSON, JSON Lines, or a request a line."""

import csv
import json
import re
import sys
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from .grid import find_header, grid_table, no_header
from .table import NumberedRows, Table, as_row

_SPACE = re.compile(r"\s*")
# NaN is how pandas writes a missing value.
_JSON = json.JSONDecoder(parse_constant=lambda _: None)


def open_text(path: Path, name: str, header_names: Collection[str], kind: str) -> Table:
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
        if (header := find_header(source.cells(delimiter, strict=False), header_names))
        and (kind != "txt" or header[0] == 1 or len(header[1]) > 1)
    ]
    if candidates:
        delimiter, (start, names) = max(candidates, key=lambda candidate: len(candidate[1][1]))
        return grid_table(name, lambda: source.cells(delimiter), start, names, path=path, separator=delimiter)
    if kind == "txt":
        return Table(name, source.text_lines, ["text"])
    tops = (row for mark in delimiters for row in islice(source.cells(mark, strict=False), 1))
    raise no_header(name, header_names, max(tops, key=len, default=[]))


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
                yield number, as_row(self.name, number, value)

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
