"""Maps a table's columns onto the record shape, whether it has a request a row or a sentence a row."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from ..files import PathLike
from ..models.splitter import check_length, locate_sentences
from .corpora import CORPORA
from .formats import NumberedRows, Table, column_key
from .request import STRATEGIES, Corpus, Request, Row
from .tables import open_table
from .values import (
    CellError,
    is_missing,
    looks_like_number,
    parse_context,
    parse_dates,
    parse_list,
    parse_numbers,
    parse_outcomes,
)

SPLITS = {"train": "train", "unlabeled": "train", "validation": "validation", "test": "test"}
SPLITS |= {"unlabelled": "train", "val": "validation", "valid": "validation", "dev": "validation"}
_CELLS_TO_TELL = 20


@dataclass(frozen=True)
class ReadOptions:
    """How to read DATA. A column left as None goes by its usual name, if the table has it."""

    text_column: str | None = None
    sentence_column: str | None = None
    label_column: str | None = None
    outcome_column: str | None = None
    id_column: str | None = None
    context: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    within: str | None = None
    positive: str | None = None
    split: str | None = None
    sheet: str | None = None
    format: str | None = None
    source: PathLike | None = None


class Entry(NamedTuple):
    """One request's rows with their numbers, and its text or sentences."""

    rows: list[tuple[int, Row]]
    text: str | None
    sentences: list[str] | None

    @property
    def blank(self) -> bool:
        return not (self.text or "".join(self.sentences or ())).strip()


class Reader:
    def __init__(self, data: Any, options: ReadOptions | None = None) -> None:
        self.options = options = options or ReadOptions()
        named = options.sentence_column or options.text_column
        header_names = {column_key(named)} if named else {"text", "sentences", "sentence"}
        self.table: Table = open_table(data, header_names, options.format, options.sheet, options.source)
        if not self.table.columns:
            raise self._empty()
        self.text = self.column(options.text_column, "text")
        self.sentences = self._usual_text_column("sentences")
        self.sentence = self.column(options.sentence_column) or self._usual_text_column("sentence")
        if not (self.text or self.sentences or self.sentence):
            raise self._no_column("text", "name yours with --text-column")
        self.id = self.column(options.id_column, "id") if self.sentence or options.id_column else None

    def column(self, given: str | None, *usual: str) -> str | None:
        """Find a column, whatever its case. One that the user named must exist."""
        for name in usual if given is None else (given,):
            if name in self.table.columns:
                return name
            matches = [column for column in self.table.columns if column_key(column) == column_key(name)]
            if len(matches) > 1:
                raise ValueError(f"{self.table.name}: the columns {matches} differ only in spelling; rename one")
            if matches:
                return matches[0]
        if given is not None:
            raise self._no_column(given, "name one of those")
        return None

    def columns_with(self, added: Sequence[str]) -> list[str]:
        """The columns of an output. A column from an earlier run of the same command is replaced."""
        return list(dict.fromkeys((*self.table.columns, *added)))

    def in_row_order(self, rows: NumberedRows) -> NumberedRows:
        """Undo the grouping by id of `entries`."""
        yield from sorted(rows, key=lambda item: item[0]) if self.sentence else rows

    def entries(self) -> Iterator[Entry]:
        """Stream the requests in order. A table of sentences is held whole, since an id's rows may lie apart."""
        empty = True
        sentences: list[str] | None
        for rows in self._rows_by_request():
            empty = False
            number, row = rows[0]
            try:
                if self.sentence:
                    text, sentences = None, [self._string(cells.get(self.sentence)) for _, cells in rows]
                else:
                    text = self._string(row.get(self.text)) if self.text else None
                    listed = parse_list(row.get(self.sentences)) if self.sentences else None
                    sentences = [self._string(item) for item in listed] if listed else None
                    text = text or (None if sentences else "")
                check_length(len(text if text is not None else " ".join(sentences or ())))
                if text and sentences:
                    locate_sentences(text, sentences)
            except ValueError as error:
                raise self.table.error(number, error) from None
            yield Entry(rows, text, sentences)
        if empty:
            raise self._empty()

    def corpus(self, outcome_kind: str | None = None, context_kinds: Mapping[str, str] | None = None) -> Corpus:
        """Read every request with its labels, outcome and context. A model that will read them gives the kinds."""
        options, semicolons = self.options, self.table.semicolons
        entries = list(self.entries())
        requests = [Request(e.sentences) if e.sentences else Request.from_text(e.text or "") for e in entries]
        if labels := self.column(options.label_column, "strategies", "strategy"):
            self._add_labels(entries, requests, labels)

        kind = None
        if column := self.column(options.outcome_column, "outcome"):
            outcomes, kind = self._parse(
                entries, column, lambda cells: parse_outcomes(cells, options.positive, outcome_kind, semicolons)
            )
            for request, outcome in zip(requests, outcomes, strict=True):
                request.outcome = outcome
        kinds = {**dict.fromkeys(options.context), **(context_kinds or {})}
        for request, context in zip(requests, self.contexts(kinds, entries), strict=False):
            request.context = context
        for attribute, column, parse in (
            ("group", self.column(options.group), lambda cells: parse_context(cells, "category")),
            ("within", self.column(options.within), lambda cells: parse_context(cells, "category")),
            ("time", self.column(options.time), self._parse_times),
            ("split", self.column(None, "split"), _parse_splits),
        ):
            if column:
                for request, value in zip(requests, self._parse(entries, column, parse), strict=True):
                    setattr(request, attribute, value)
        for entry, request in zip(entries, requests, strict=True):
            if options.time and request.time is None and not entry.blank:
                raise self.table.error(entry.rows[0][0], f"{options.time!r} is empty; fill it in, or drop --time")
        return Corpus(self.table.name, requests, kind, options.positive)

    def contexts(self, kinds: Mapping[str, str | None], entries: Sequence[Entry] | None = None) -> list[Row]:
        """Give each request's context, or nothing if `kinds` is empty."""
        columns = {name: self.column(name) or name for name in kinds}
        if columns and entries is None:
            # Only these cells are kept, so that a large file's text still streams.
            entries = [
                Entry(
                    [(n, {c: row.get(c) for c in columns.values()}) for n, row in e.rows], "" if e.blank else "…", None
                )
                for e in self.entries()
            ]
        parsed = [
            self._parse(
                entries or (), column, lambda cells, name=name: parse_context(cells, kinds[name], self.table.semicolons)
            )
            for name, column in columns.items()
        ]
        return [dict(zip(columns, values, strict=True)) for values in zip(*parsed, strict=True)]

    def _usual_text_column(self, name: str) -> str | None:
        """Beside a text column, one of this name may only count or number the sentences."""
        column = None if self.options.text_column else self.column(None, name)
        if not (column and self.text):
            return column
        cells = (row[column] for _, row in self.table.rows() if not is_missing(row.get(column)))
        return None if all(map(looks_like_number, islice(cells, _CELLS_TO_TELL))) else column

    def _rows_by_request(self) -> Iterator[list[tuple[int, Row]]]:
        rows = self.table.rows()
        if wanted := self.options.split:
            column = self.column("split") or ""
            rows = ((number, row) for number, row in rows if column_key(row.get(column)) == column_key(wanted))
        if not (self.sentence and self.id):
            return ([item] for item in rows)
        by_id: dict[str, list[tuple[int, Row]]] = {}
        key = ""
        for number, row in rows:
            # An empty id continues the request above, as merged cells do.
            key = self._string(row.get(self.id)).strip() or key
            by_id.setdefault(key, []).append((number, row))
        return iter(by_id.values())

    @staticmethod
    def _string(cell: Any) -> str:
        if isinstance(cell, str):
            return cell
        if isinstance(cell, list | dict | bytes):
            raise ValueError(f"expected text but found a {type(cell).__name__}; give a string")
        return "" if is_missing(cell) else str(cell)

    def _parse(self, entries: Sequence[Entry], column: str, parse: Callable[..., Any]) -> Any:
        cells: list[Any] = []
        numbers = []
        for entry in entries:
            if entry.blank:
                # Often a row of totals or units, which must not decide how the column is read.
                cells.append(None)
                numbers.append(entry.rows[0][0])
                continue
            filled = [(number, row[column]) for number, row in entry.rows if not is_missing(row.get(column))]
            number, value = filled[0] if filled else (entry.rows[0][0], entry.rows[0][1].get(column))
            for other_number, other in filled[1:]:
                if column_key(other) != column_key(value):
                    problem = f"{column!r} is {other!r} but {value!r} in row {number}; give one value for each id"
                    raise self.table.error(other_number, problem)
            cells.append(value)
            numbers.append(number)
        try:
            return parse(cells)
        except CellError as error:
            raise self.table.error(numbers[error.index], f"in {column!r}, {error}") from None

    @staticmethod
    def _parse_times(cells: list[Any]) -> list[Any]:
        """Dates, or numbers such as years and Unix times."""
        try:
            return parse_numbers(cells)
        except CellError:
            return parse_dates(cells)

    def _add_labels(self, entries: Sequence[Entry], requests: Sequence[Request], column: str) -> None:
        spellings: Counter[str] = Counter()
        for entry, request in zip(entries, requests, strict=True):
            number, row = entry.rows[0]
            try:
                cells = (
                    [cells.get(column) for _, cells in entry.rows]
                    if self.sentence
                    else parse_list(row.get(column), "|;\n,")
                )
            except ValueError as error:
                raise self.table.error(number, f"in {column!r}, {error}") from None
            labels = [_label(cell) for cell in cells or ()]
            if any(labels):
                if len(labels) != len(request.sentences):
                    raise self.table.error(
                        number,
                        f"{len(labels)} labels for {len(request.sentences)} sentences; give one label a sentence, or "
                        "fix the split with a 'sentences' column or one sentence a row (--sentence-column)",
                    )
                request.strategies = labels
                spellings.update(label for label in labels if label)
        # Labels that differ only in case are one label, under its commonest spelling.
        usual = {label.casefold(): label for label, _ in reversed(spellings.most_common())} | {s: s for s in STRATEGIES}
        for request in requests:
            if request.strategies:
                request.strategies = [label and usual[label.casefold()] for label in request.strategies]

    def _no_column(self, name: str, fix: str) -> ValueError:
        found = ", ".join(repr(column) for column in self.table.columns[:20])
        return ValueError(f"{self.table.name}: no column is named {name!r} (found {found}); {fix}")

    def _empty(self) -> ValueError:
        where = f" in the split {self.options.split!r}" if self.options.split else ""
        return ValueError(f"{self.table.name} has no requests{where}; give at least one row of text")


def _label(cell: Any) -> str | None:
    # "none" can be a code in a codebook, unlike the other spellings of a missing value.
    if cell is None or (is_missing(cell) and str(cell).strip().casefold() != "none"):
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _parse_splits(cells: list[Any]) -> list[str | None]:
    """A `split` column counts only if it holds split names; it may mean something else."""
    names = [SPLITS.get("train" if is_missing(cell) else column_key(cell)) for cell in cells]
    if None in names and {"validation", "test"} & set(names):
        index = names.index(None)
        raise CellError(index, f"{cells[index]!r} is no split; write train, validation, test or unlabeled")
    return names if all(names) else [None] * len(cells)


def with_corpus_context(data: Any, options: ReadOptions) -> ReadOptions:
    """A public corpus brings its own context columns, unless others are given."""
    known = CORPORA.get(data) if isinstance(data, str) else None
    return replace(options, context=options.context or known.context) if known else options
