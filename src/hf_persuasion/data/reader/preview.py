"""A first look at a table, for an interface that lets the user pick from what is there."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from ...errors import InputError
from ..formats import column_key
from ..outcomes import outcome_word
from ..request import Row
from ..values import cell_key, looks_like_number
from .columns import TEXT_NAMES, Columns, open_columns
from .looks import is_id_name
from .options import ReadOptions

_OUTCOME_WORDS = ("outcome", "success", "successful", "funded", "granted", "result", "status", "state")
_MOST_STATUSES = 10


@dataclass
class Preview:
    """`read` is the options that were given, with a guess for each that is in doubt."""

    read: ReadOptions
    sheets: list[str]
    sheet: str | None
    header_row: int | None
    columns: list[str]
    rows: list[Row]
    # The columns that could serve, the likeliest first.
    text_columns: list[str]
    outcome_columns: list[str]
    # The outcome column, where its name says so.
    outcome: str | None


def preview(data: Any, read: ReadOptions | None = None, rows: int = 10) -> Preview:
    """Look at the top of a table. A file that cannot be read raises, and one that is only ambiguous does not."""
    columns = _open(data, read or ReadOptions())
    table, usual = columns.table, columns.first(*TEXT_NAMES)
    texts = sorted(columns.prose or filter(None, [usual]), key=lambda name: column_key(name) not in TEXT_NAMES)
    ranks = {name: _outcome_rank(name, columns.filled(name)) for name in table.columns if name not in texts}
    outcomes = sorted((name for name in ranks if ranks[name]), key=ranks.__getitem__, reverse=True)
    return Preview(
        columns.options,
        list(table.sheets),
        table.sheet,
        table.header_row,
        table.columns,
        columns.sample[:rows],
        texts,
        outcomes,
        next((name for name in outcomes if ranks[name] > 2), None),
    )


def distinct_values(data: Any, column: str, read: ReadOptions | None = None) -> dict[str, int]:
    """Count a column's filled cells over the whole table, the commonest first. Case is ignored, as for outcomes."""
    columns = _open(data, read or ReadOptions())
    name = columns.find(column) or column
    spellings: dict[str, str] = {}
    cells = filter(None, (cell_key(row.get(name)) for _, row in columns.table.rows()))
    return dict(Counter(spellings.setdefault(outcome_word(cell), cell) for cell in cells).most_common())


def _open(data: Any, read: ReadOptions) -> Columns:
    try:
        return open_columns(data, read)
    except InputError as error:
        if error.option == "sheet" and read.sheet is None and error.choices:
            return _open(data, replace(read, sheet=error.choices[0]))
        if error.option == "header_row" and error.choices:
            return _open(data, replace(read, header_row=int(error.choices[-1])))
        if error.option == "txt" and read.txt is None:
            return _open(data, replace(read, txt="whole"))
        raise


def _outcome_rank(name: str, cells: list[Any]) -> int:
    """0 for what cannot be an outcome, 1 for numbers, 2 for statuses, and more for a name that says so."""
    values = set(map(outcome_word, cells))
    statuses = 0 < len(values) <= _MOST_STATUSES and len(values) <= max(2, len(cells) / 2)
    if is_id_name(name) or not (statuses or (cells and all(map(looks_like_number, cells)))):
        return 0
    words = [word.strip("?") for word in column_key(name).split("_")]
    return next((20 - index for index, word in enumerate(_OUTCOME_WORDS) if word in words), 1 + statuses)
