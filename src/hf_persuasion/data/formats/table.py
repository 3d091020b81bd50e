"""What every format is read as: numbered rows with named columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ..request import Row

NumberedRows = Iterator[tuple[int, Row]]

# As many as an Excel sheet has.
MAX_COLUMNS = 16_384

# Three digits after a mark may be thousands, so they tell nothing.
_DECIMAL = re.compile(r"[-+]?(?:\d+|\d{1,3}(?:[.,]\d{3})+)([.,])(?:\d{1,2}|\d{4,})")
_ROWS_TO_TELL = 1000


class Hints(NamedTuple):
    """What is known before a file is opened. `names` are the keys of columns that mark the header and the sheet."""

    names: Collection[str] = ()
    kind: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    txt: str | None = None


@dataclass
class Table:
    """`rows()` starts a new pass. Numbers are those that the user sees: a spreadsheet's rows, or a file's lines."""

    name: str
    rows: Callable[[], NumberedRows]
    header: Sequence[str] | None = None
    # The rest describes the source, so that an output can take the same form and a message can name the place.
    path: Path | None = None
    # 0 for a grid without a header.
    header_row: int | None = None
    # The heading as written, for each column that had to be renamed because it was blank or repeated.
    headings: dict[str, str] = field(default_factory=dict)
    # Rows just below the header that hold more headings, as survey tools write them.
    more_headings: Sequence[Row] = ()
    # A row that holds a name which the header lacks, but looks like data.
    passed_over: int | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    sheets: Sequence[str] = ()
    # A Parquet file's `pyarrow.Schema`.
    schema: Any = None
    # The files of an archive, whose rows are numbered on from one to the next, each with the number before its first.
    parts: Sequence[tuple[int, str]] = ()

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
        seen = dict.fromkeys(self.header or ())
        for _, row in () if self.header else self.rows():
            seen.update(row)
            if len(seen) > MAX_COLUMNS:
                break
        check_width(self.name, len(seen))
        return list(seen)

    def place(self, row: int) -> str:
        before, name = max((part for part in self.parts if part[0] < row), default=(0, self.name))
        return f"{name}, row {row - before}"

    def error(self, row: int, problem: object, option: str | None = None, choices: Sequence[str] = ()) -> InputError:
        """`problem` reads "cause; fix"."""
        cause, _, fix = str(problem).rpartition("; ")
        return InputError(f"{self.place(row)}: {cause or fix}", fix if cause else "mend it", option, choices)

    @classmethod
    def from_rows(cls, name: str, rows: Sequence[Any], **source: Any) -> "Table":
        return cls(name, lambda: ((number, as_row(name, number, row)) for number, row in enumerate(rows, 1)), **source)


def column_key(name: object) -> str:
    return "_".join(str(name).casefold().replace("_", " ").split())


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}", "keep those that you need")


def refuse_repeats(name: str, columns: Iterable[Any]) -> None:
    """For sources whose rows come as dicts, in which one of the two would be lost."""
    if repeated := [column for column, times in Counter(columns).items() if times > 1]:
        raise InputError(f"{name}: two columns are named {repeated[0]!r}", "rename one")


def quoted(values: Iterable[Any], most: int = 12) -> str:
    """A short list for a message."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 50 else f"{text[:47]}...") for text in texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def as_row(name: str, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return value | value["data"] if "data" in value and is_labelling_task(value) else value
    if isinstance(value, str):
        return {"text": value}
    raise InputError(f"{name}, row {number}: found {type(value).__name__}", "give a string or an object with 'text'")


def is_labelling_task(record: Row) -> bool:
    """Label Studio keeps the user's own columns under `data`."""
    return isinstance(record.get("data"), dict) and ("annotations" in record or "completions" in record)
