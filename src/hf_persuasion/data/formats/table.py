"""What every format is read as: numbered rows with named columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from ..request import Row

NumberedRows = Iterator[tuple[int, Row]]

# Three digits after a mark may be thousands, so they tell nothing.
_DECIMAL = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.,]\d{3})+)([.,])(?:\d{1,2}|\d{4,})")
_ROWS_TO_TELL = 1000


@dataclass
class Table:
    """`rows()` starts a new pass. Numbers are those that the user sees: a spreadsheet's rows, or a file's lines."""

    name: str
    rows: Callable[[], NumberedRows]
    header: Sequence[str] | None = None
    # The rest describes the source, so that an output can take the same form.
    path: Path | None = None
    header_row: int | None = None
    # The heading as written, for each column that had to be renamed because it was blank or repeated.
    headings: dict[str, str] = field(default_factory=dict)
    separator: str | None = None
    sheet: str | None = None
    # A Parquet file's `pyarrow.Schema`.
    schema: Any = None

    @property
    def semicolons(self) -> bool:
        """Spreadsheets save with semicolons where the comma is the decimal mark."""
        return self.separator == ";"

    @cached_property
    def decimal_mark(self) -> str:
        """The mark that a delimited file's numbers use, or else the one that usually goes with its separator."""
        rows = islice(self.rows(), _ROWS_TO_TELL if self.separator else 0)
        marks = Counter(m[1] for _, row in rows for cell in row.values() if cell and (m := _DECIMAL.fullmatch(cell)))
        return max(",." if self.semicolons else ".,", key=marks.__getitem__)

    @cached_property
    def columns(self) -> list[str]:
        return list(self.header or dict.fromkeys(name for _, row in self.rows() for name in row))

    def error(self, row: int, problem: object) -> ValueError:
        return ValueError(f"{self.name}, row {row}: {problem}")

    @classmethod
    def from_rows(cls, name: str, rows: Sequence[Any]) -> "Table":
        return cls(name, lambda: ((number, as_row(name, number, row)) for number, row in enumerate(rows, 1)))


def column_key(name: object) -> str:
    return "_".join(str(name).casefold().replace("_", " ").split())


def as_row(name: str, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise ValueError(f"{name}, row {number}: found {type(value).__name__}; give a string or an object with 'text'")
