"""Groups a table's rows into requests."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby, zip_longest
from typing import Any, NamedTuple

from ...models.splitter import MAX_CHARACTERS, check_length, locate_sentences, split_sentences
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
    # In a table of turns that are split, how many sentences each row has from its place on.
    sizes: Sequence[int] = ()
    # Who said each sentence.
    speakers: list[str] | None = None

    def of_row(self, index: int) -> slice:
        """Where a row's own sentences stand among the request's."""
        if not self.places:
            return slice(0, None)
        return slice(self.places[index], self.places[index] + (self.sizes[index] if self.sizes else 1))

    @property
    def blank(self) -> bool:
        return not (self.text or "".join(self.sentences or ())).strip()


def read_entries(columns: Columns) -> Iterator[Entry]:
    rows = columns.table.rows()
    if wanted := columns.options.split:
        column = columns.find("split") or ""
        rows = ((number, row) for number, row in rows if column_key(row.get(column)) == column_key(wanted))
    if columns.sentence:
        return _from_sentence_rows(columns, rows)
    entries = _from_request_rows(columns, rows)
    if columns.speaker:
        return (_with_listed_speakers(columns, entry) for entry in entries)
    return map(_unsplit, entries) if columns.options.unit == "message" else entries


def studied_rows(columns: Columns, entries: Iterable[Entry]) -> list[tuple[int, Row]]:
    """All the rows, or those of the one side that is studied."""
    side = columns.speakers.studied
    if columns.sentence:
        return [
            item
            for entry in entries
            for item, place in zip(entry.rows, entry.places, strict=True)
            if not (side and entry.speakers) or entry.speakers[place] == side
        ]
    return [item for entry in entries for item in entry.rows]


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
    return [e._replace(places=[*e.places] * len(e.rows), sizes=[*e.sizes] * len(e.rows)) for e in merged.values()]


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


def _unsplit(entry: Entry) -> Entry:
    message = (entry.text or " ".join(entry.sentences or ())).strip()
    return entry._replace(sentences=[message] if message else None)


def _with_listed_speakers(columns: Columns, entry: Entry) -> Entry:
    """A row that holds a whole dialogue."""
    [(number, row)], sentences = entry.rows, entry.sentences or []
    cells = parse_list(row.get(columns.speaker or "")) or []
    speakers: list[str] = []
    try:
        if len(cells) != len(sentences) or not (sentences or entry.blank):
            raise ValueError(f"{len(cells)} speakers for {len(sentences)} sentences; list each sentence's speaker")
        for cell, sentence in zip(cells, sentences, strict=True):
            speakers.append(columns.speakers.name(cell, sentence, speakers))
    except ValueError as error:
        raise columns.table.error(number, error) from None
    return entry._replace(speakers=speakers)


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
        speakers: list[str] = []
        try:
            for number, row in rows:  # noqa: B007 - the error names it
                if isinstance(formula := row.get(columns.id or ""), Formula):
                    raise ValueError(formula.problem)
                texts.append(_text(row.get(column)).strip())
                if columns.speaker:
                    speakers.append(columns.speakers.name(row.get(columns.speaker), texts[-1], speakers))
            places: Sequence[int] = range(len(rows))
            if columns.coder or columns.row_is_annotation:
                said = zip_longest((tuple(text.split()) for text in texts), speakers)
                places = _places(columns, [row for _, row in rows], said)
                texts, speakers = (list(dict(zip(places, own, strict=False)).values()) for own in (texts, speakers))
            check_length(len(" ".join(texts)))
        except ValueError as error:
            raise columns.table.error(number, error) from None
        entry = Entry(rows, None, texts, places, (), speakers or None)
        if columns.options.unit == "message":
            yield _joined(entry) if column_key(column) == "sentence" else entry
        else:
            yield _split(entry) if columns.turns else entry


def _split(entry: Entry) -> Entry:
    """Split each turn into its sentences. A blank turn keeps its place, as a blank sentence does."""
    turns = [[turn[start:end] for start, end in split_sentences(turn)] or [turn] for turn in entry.sentences or ()]
    starts = [0, *accumulate(map(len, turns))]
    return entry._replace(
        sentences=[sentence for turn in turns for sentence in turn],
        places=[starts[place] for place in entry.places],
        sizes=[len(turns[place]) for place in entry.places],
        speakers=entry.speakers and [name for name, turn in zip(entry.speakers, turns, strict=True) for _ in turn],
    )


def _joined(entry: Entry) -> Entry:
    """Join sentences into their message, or into turns."""
    sentences = entry.sentences or []
    runs = [list(run) for _, run in groupby(range(len(sentences)), lambda i: entry.speakers and entry.speakers[i])]
    turn_of = [turn for turn, run in enumerate(runs) for _ in run]
    return entry._replace(
        sentences=[" ".join(filter(None, (sentences[index] for index in run))) for run in runs],
        places=[turn_of[place] for place in entry.places],
        speakers=entry.speakers and [entry.speakers[run[0]] for run in runs],
    )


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
