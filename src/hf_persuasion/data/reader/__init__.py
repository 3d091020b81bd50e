"""Maps a table's columns onto the record shape, whether it has a request a row or a sentence a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..corpora import CORPORA
from ..formats import NumberedRows, Table, column_key
from ..request import Corpus, Request, Row
from ..tables import open_table
from ..values import CellError, is_missing, parse_context, parse_dates, parse_numbers, parse_outcomes
from .columns import Columns
from .entries import Entry, read_entries
from .labels import add_labels
from .options import ReadOptions

__all__ = ["Entry", "ReadOptions", "Reader", "with_corpus_context"]

SPLITS = {"train": "train", "unlabeled": "train", "validation": "validation", "test": "test"}
SPLITS |= {"unlabelled": "train", "val": "validation", "valid": "validation", "dev": "validation"}


class Reader:
    def __init__(self, data: Any, options: ReadOptions | None = None) -> None:
        self.options = options = options or ReadOptions()
        named = options.sentence_column or options.text_column
        header_names = {column_key(named)} if named else {"text", "sentences", "sentence"}
        self.table: Table = open_table(data, header_names, options.format, options.sheet, options.source)
        if not self.table.columns:
            raise self._empty()
        self.columns = Columns(self.table, options)
        self.column, self.sentence = self.columns.find, self.columns.sentence

    def columns_with(self, added: Sequence[str]) -> list[str]:
        """The columns of an output. A column from an earlier run of the same command is replaced."""
        return list(dict.fromkeys((*self.table.columns, *added)))

    def in_row_order(self, rows: NumberedRows) -> NumberedRows:
        """Undo the grouping by id of `entries`."""
        yield from sorted(rows, key=lambda item: item[0]) if self.sentence else rows

    def entries(self) -> Iterator[Entry]:
        """Stream the requests in order. A table of sentences is held whole, since an id's rows may lie apart."""
        empty = True
        for entry in read_entries(self.columns):
            empty = False
            yield entry
        if empty:
            raise self._empty()

    def corpus(self, outcome_kind: str | None = None, context_kinds: Mapping[str, str] | None = None) -> Corpus:
        """Read every request with its labels, outcome and context. A model that will read them gives the kinds."""
        options, semicolons = self.options, self.table.semicolons
        entries = list(self.entries())
        requests = [Request(e.sentences) if e.sentences else Request.from_text(e.text or "") for e in entries]
        for entry, request in zip(entries, requests, strict=True):
            request.row, request.written = entry.rows[0][0], entry.text
            cell = entry.rows[0][1].get(self.columns.id or "")
            request.id = None if cell is None else str(cell).strip() or None
        if labels := self.column(options.label_column, "strategies", "strategy"):
            add_labels(self.columns, entries, requests, labels)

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

    def _empty(self) -> ValueError:
        where = f" in the split {self.options.split!r}" if self.options.split else ""
        return ValueError(f"{self.table.name} has no requests{where}; give at least one row of text")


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
