"""Groups a table's rows into requests."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...models.splitter import MAX_CHARACTERS, check_length, locate_sentences
from ..corpora.reddit import REMOVED
from ..formats import Formula, NumberedRows, column_key
from ..request import Row
from ..values import SHEET_ERRORS, cell_key, is_missing, parse_list
from .columns import Columns

_PLACEHOLDERS = REMOVED | SHEET_ERRORS
_LONGEST_PLACEHOLDER = max(map(len, _PLACEHOLDERS)) + 4


class Entry(NamedTuple):
    """One request's rows with their numbers, and its text or sentences."""

    rows: list[tuple[int, Row]]
    text: str | None
    sentences: list[str] | None
    # In a table of sentences, the index of each row's sentence. Rows share one where several people coded it.
    places: Sequence[int] = ()

    @property
    def blank(self) -> bool:
        return not (self.text or "".join(self.sentences or ())).strip()


def read_entries(columns: Columns) -> Iterator[Entry]:
    rows = columns.table.rows()
    if wanted := columns.options.split:
        column = columns.find("split") or ""
        rows = ((number, row) for number, row in rows if column_key(row.get(column)) == column_key(wanted))
    return _from_sentence_rows(columns, rows) if columns.sentence else _from_request_rows(columns, rows)


def merge_codings(columns: Columns, entries: list[Entry]) -> list[Entry]:
    """Join the entries that are one request, coded more than once."""
    if not (columns.coder or columns.row_is_annotation) or (columns.sentence and columns.id):
        return entries
    rows = [entry.rows[0][1] for entry in entries]
    ids = [cell_key(row.get(columns.id or "")) for row in rows]
    items = zip(ids, (tuple((e.text or " ".join(e.sentences or ())).split()) for e in entries), strict=True)
    merged: dict[int, Entry] = {}
    for index, (entry, place) in enumerate(zip(entries, _places(columns, rows, items), strict=True)):
        merged.setdefault(-1 - index if entry.blank else place, entry._replace(rows=[])).rows.extend(entry.rows)
    return [entry._replace(places=[0] * len(entry.rows)) if entry.places else entry for entry in merged.values()]


def is_placeholder(cell: Any) -> bool:
    """Whether a cell only marks where a text used to be."""
    return isinstance(cell, str) and len(cell) < _LONGEST_PLACEHOLDER and cell.strip().casefold() in _PLACEHOLDERS


def _from_request_rows(columns: Columns, rows: NumberedRows) -> Iterator[Entry]:
    text_column, list_column = columns.text, columns.sentences
    for item in rows:
        number, row = item
        cell = row.get(text_column) if text_column else None
        if type(cell) is str and _LONGEST_PLACEHOLDER <= len(cell) <= MAX_CHARACTERS and not list_column:
            # Nearly every row, and worth a tenth of the time that reading takes.
            yield Entry([item], cell, None)
            continue
        try:
            text: str | None = _text(cell)
            sentences = None
            if list_column and (listed := parse_list(row.get(list_column))):
                text, sentences = text or None, [_text(sentence) for sentence in listed]
                check_length(len(" ".join(sentences)))
                if text:
                    locate_sentences(text, sentences)
            check_length(len(text or ""))
        except ValueError as error:
            raise columns.table.error(number, error) from None
        yield Entry([item], text, sentences)


def _from_sentence_rows(columns: Columns, numbered: NumberedRows) -> Iterator[Entry]:
    by_id: dict[Hashable, list[tuple[int, Row]]] = {}
    key: Hashable = ""
    column = columns.sentence or ""
    for number, row in numbered:
        own = cell_key(row.get(columns.id)) if columns.id else number
        # An empty id continues the request above, as merged cells do. Without a sentence, it is a row of totals.
        key = own or key
        by_id.setdefault(key if own or cell_key(row.get(column)) else number, []).append((number, row))
    for rows in by_id.values():
        number, texts = rows[0][0], []
        try:
            for number, row in rows:  # noqa: B007 - the error names it
                if isinstance(formula := row.get(columns.id or ""), Formula):
                    raise ValueError(formula.problem)
                texts.append(_text(row.get(column)).strip())
            places: Sequence[int] = range(len(rows))
            if columns.coder or columns.row_is_annotation:
                places = _places(columns, [row for _, row in rows], (tuple(text.split()) for text in texts))
                texts = list(dict(zip(places, texts, strict=True)).values())
            check_length(len(" ".join(texts)))
        except ValueError as error:
            raise columns.table.error(number, error) from None
        yield Entry(rows, None, texts, places)


def _places(columns: Columns, rows: Sequence[Row], items: Iterable[Hashable]) -> list[int]:
    """Number the items, so that copies from different coders share a number. One coder's repeats stay apart."""
    numbers: dict[Hashable, int] = {}
    times = Counter[Hashable]()
    places = []
    for row, item in zip(rows, items, strict=True):
        coded = item, cell_key(row.get(columns.coder or ""))
        times[coded] += not columns.row_is_annotation
        places.append(numbers.setdefault((item, times[coded]), len(numbers)))
    return places


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        if isinstance(cell, Formula):
            raise ValueError(cell.problem)
        return "" if len(cell) < _LONGEST_PLACEHOLDER and is_placeholder(cell) else cell
    if isinstance(cell, list | dict | bytes):
        raise ValueError(f"expected text but found a {type(cell).__name__}; give a string")
    return "" if is_missing(cell) else str(cell)
