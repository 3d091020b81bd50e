"""What every format is read as: numbered rows with named columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..request import Row

NumberedRows = Iterator[tuple[int, Row]]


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
        return cls(name, lambda: ((number, as_row(name, number, row)) for number, row in enumerate(rows, 1)))


def column_key(name: object) -> str:
    return "_".join(str(name).casefold().replace("_", " ").split())


def as_row(name: str, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise ValueError(f"{name}, row {number}: found {type(value).__name__}; give a string or an object with 'text'")
