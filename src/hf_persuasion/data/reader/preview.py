"""A first look at a table, for an interface that lets the user pick from what is there."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from ...errors import InputError
from ...models.splitter import split_sentences
from ..formats import column_key
from ..outcomes import outcome_word
from ..request import Row
from ..values import cell_key, is_missing, looks_like_number
from . import Reader
from .columns import LABEL_NAMES, TEXT_NAMES, Columns, open_columns
from .looks import is_id_name
from .options import ReadOptions

_OUTCOME_WORDS = {"outcome", "success", "successful", "funded", "granted", "result", "status"}
# These name an outcome only above cells that say how it went: a state is more often a place.
_VAGUE_WORDS = {"state", "decision", "gave", "donated", "won", "accepted", "approved", "converted", "responded"}
_SIDES = {
    "success": re.compile(r"(?i)success(ful)?|succeeded|funded|granted|accepted|approved|won|donated|y(es)?|true|1"),
    "failure": re.compile(
        r"(?i)fail(ed|ure)?|expired|(un|not )(funded|successful)|rejected|de(clin|ni)ed|lost|no?|false|0"
    ),
}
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
    # The column with the usual name for labels, and whether its cells are about whole texts, and so may be anything.
    labels: str | None
    doubtful_labels: bool


def preview(data: Any, read: ReadOptions | None = None, rows: int = 10) -> Preview:
    """Look at the top of a table. A file that cannot be read raises, and one that is only ambiguous does not."""
    columns = _open(data, read or ReadOptions())
    table, usual = columns.table, columns.first(*TEXT_NAMES)
    texts = sorted(columns.prose or filter(None, [usual]), key=lambda name: column_key(name) not in TEXT_NAMES)
    ranks = {name: _outcome_rank(name, columns.filled(name)) for name in table.columns if name not in texts}
    outcomes = sorted((name for name in ranks if ranks[name]), key=ranks.__getitem__, reverse=True)
    labels = columns.first(*LABEL_NAMES)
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
        labels,
        bool(labels and texts and _describes_whole_texts(columns, labels, texts[0])),
    )


def distinct_values(data: Any, column: str, read: ReadOptions | None = None) -> dict[str, int]:
    """Count a column's filled cells over the whole table, the commonest first. Case is ignored, as for outcomes."""
    columns = _open(data, read or ReadOptions())
    name = columns.find(column) or column
    return _tally(filter(None, (cell_key(row.get(name)) for _, row in columns.table.rows())))


def request_values(data: Any, column: str, read: ReadOptions) -> dict[str, int]:
    """Count likewise the requests that have each value, or "" for none. A row without text is no request."""
    entries = (entry for entry in Reader(data, read).entries() if not entry.blank)
    return _tally(next(filter(None, (cell_key(row.get(column)) for _, row in own.rows)), "") for own in entries)


def side_of(value: str) -> str | None:
    """Whether a status usually means "success" or "failure"."""
    return next((side for side, words in _SIDES.items() if words.fullmatch(value)), None)


def _tally(cells: Iterable[str]) -> dict[str, int]:
    spellings: dict[str, str] = {}
    return dict(Counter(spellings.setdefault(outcome_word(cell), cell) for cell in cells).most_common())


def _describes_whole_texts(columns: Columns, labels: str, text: str) -> bool:
    cells = [(str(row[labels]), str(row.get(text))) for row in columns.sample if not is_missing(row.get(labels))]
    whole = sum(not label.lstrip().startswith("[") and len(split_sentences(own[:2000])) > 1 for label, own in cells)
    return column_key(labels) == "strategy" and 2 * whole > len(cells)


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
    """0 for what cannot be an outcome, 1 for numbers, 2 for statuses, and more for a name and cells that say so."""
    values = set(map(outcome_word, cells))
    statuses = 0 < len(values) <= _MOST_STATUSES and len(values) <= max(2, len(cells) / 2)
    if is_id_name(name) or not (statuses or (cells and all(map(looks_like_number, cells)))):
        return 0
    words, sides = {word.strip("?") for word in column_key(name).split("_")}, set(map(side_of, values)) - {None}
    if words == {"outcome"}:
        return 7
    if statuses and sides and words & (_OUTCOME_WORDS | _VAGUE_WORDS):
        return 4 + len(sides)
    return 1 + statuses + 2 * bool(words & _OUTCOME_WORDS)
