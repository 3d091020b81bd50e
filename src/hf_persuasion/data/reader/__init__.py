"""Maps a table's columns onto the record shape, whether it has a request a row or a sentence a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ...errors import InputError
from ..corpora import CORPORA
from ..formats import Formula, NumberedRows, column_key, quoted
from ..outcomes import outcome_word, parse_outcomes
from ..request import Corpus, Request, Row
from ..values import CellError, cell_key, is_missing, looks_like_number, parse_context, parse_dates, parse_numbers
from .account import log_account
from .annotations import LabelColumn
from .columns import open_columns
from .entries import Entry, is_placeholder, merge_codings, read_entries
from .labels import add_labels
from .looks import counts_up, is_id_name
from .options import ReadOptions, as_values
from .own_output import holds_own_tags
from .predicted import Predicted, read_predicted

__all__ = ["Entry", "ReadOptions", "Reader", "with_corpus_context"]

SPLITS = {"train": "train", "unlabeled": "train", "validation": "validation", "test": "test"}
SPLITS |= {"unlabelled": "train", "val": "validation", "valid": "validation", "dev": "validation"}
_ENTRIES_BEFORE_ACCOUNT = 500


class Reader:
    def __init__(self, data: Any, options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        self.columns = columns = open_columns(data, self.options)
        self.table, self.column = columns.table, columns.find
        if not self.table.columns:
            raise self._empty()
        columns.settle()
        self.sentence = columns.sentence
        self._uses: dict[str, list[str]] = {}
        self._remarks: list[str] = []
        self._use("text", columns.text)
        self._use("sentences", columns.sentences or columns.sentence)
        self._use("ids", columns.id)
        self._use("coders", columns.sentence and columns.id and columns.coder)
        self._use("splits", self.options.split and self.column("split"))
        self._accounted = False
        # The prediction columns, once the requests are read.
        self.predicted: list[Predicted] = []

    def columns_with(self, added: Sequence[str]) -> list[str]:
        """The columns of an output. A column from an earlier run of the same command is replaced."""
        return list(dict.fromkeys((*self.table.columns, *added)))

    def in_row_order(self, rows: NumberedRows) -> NumberedRows:
        """Undo the grouping by id of `entries`."""
        yield from sorted(rows, key=lambda item: item[0]) if self.sentence else rows

    def entries(self) -> Iterator[Entry]:
        """Stream the requests in order. A table of sentences is held whole, since an id's rows may lie apart."""
        entries = read_entries(self.columns)
        # A table that is refused at once gets only its error.
        first = list(islice(entries, _ENTRIES_BEFORE_ACCOUNT))
        if not first:
            raise self._empty()
        self._account()
        yield from first
        yield from entries

    def requests(self) -> list[Request]:
        """Read every request with its id and labels, and nothing else."""
        requests = self._labelled()[1]
        self._account()
        return requests

    def corpus(self, outcome_kind: str | None = None, context_kinds: Mapping[str, str] | None = None) -> Corpus:
        """Read every request with its labels, outcome and context. A model that will read them gives the kinds."""
        options = self.options
        entries, requests = self._labelled()
        corpus = Corpus(self.table.name, requests, None, _named(options.positive), _named(options.negative))
        corpus.predicted = self.predicted
        self._add_outcomes(corpus, entries, outcome_kind or ("amount" if options.amounts else None))
        kinds = {**dict.fromkeys(options.context), **(context_kinds or {})}
        for request, context in zip(requests, self.contexts(kinds, entries), strict=False):
            request.context = context
        categories = partial(parse_context, kind="category")
        for attribute, role, column, parse in (
            ("group", "groups", self.column(options.group, option="group"), categories),
            ("within", "experiments", self.column(options.within, option="within"), categories),
            ("time", "times", self.column(options.time, option="time"), _parse_times),
            ("split", "splits", self.column(None, "split"), _parse_splits),
        ):
            values = self._parse(entries, column, parse) if column else []
            if any(value is not None for value in values):
                self._use(role, column)
            for request, value in zip(requests, values, strict=False):
                setattr(request, attribute, value)
        for entry, request in zip(entries, requests, strict=True):
            if options.time and request.time is None and not entry.blank:
                raise self.table.error(
                    entry.rows[0][0], f"{options.time!r} is empty; fill it in, or name no time column"
                )
        self._account()
        return corpus

    def contexts(self, kinds: Mapping[str, str | None], entries: Sequence[Entry] | None = None) -> list[Row]:
        """Give each request's context, or nothing if `kinds` is empty."""
        columns = {name: self.column(name) or name for name in kinds}
        self._use("context", *columns.values())
        if columns and entries is None:
            # Only these cells are kept, so that a large file's text still streams.
            entries = [
                Entry(
                    [(n, {c: row.get(c) for c in columns.values()}) for n, row in e.rows], "" if e.blank else "…", None
                )
                for e in read_entries(self.columns)
            ]
        parse = partial(parse_context, semicolons=self.table.semicolons)
        parsed = [self._parse(entries or (), column, partial(parse, kind=kinds[n])) for n, column in columns.items()]
        return [dict(zip(columns, values, strict=True)) for values in zip(*parsed, strict=True)]

    def _labelled(self) -> tuple[list[Entry], list[Request]]:
        columns = self.columns
        entries = list(read_entries(columns))
        if not entries:
            raise self._empty()
        rows = [row for entry in entries for _, row in entry.rows]
        labels = LabelColumn(columns, rows)
        self._remarks = []
        if labels.name and holds_own_tags(columns, labels.name, rows):
            self._remarks.append(f"{labels.name!r} holds a model's tags, which are not labels")
            labels.name = None
        entries = merge_codings(columns, entries) if labels.name else entries
        requests = []
        for entry in entries:
            number, row = entry.rows[0]
            known: Row = {"id": cell_key(row.get(columns.id or "")) or None, "row": number, "written": entry.text}
            sentences = entry.sentences
            requests.append(Request(sentences, **known) if sentences else Request.from_text(entry.text or "", **known))

        if gone := [cell for row in rows if is_placeholder(cell := row.get(columns.sentence or columns.text or ""))]:
            self._remarks.append(f"missing texts such as {gone[0]!r}: {len(gone):,}")
        self.predicted = [read_predicted(columns, name, entries, requests) for name in columns.predictions]
        self._use("a machine's labels", *(name for own in self.predicted for name in (own.column, *own.taken)))
        if self.predicted and columns.first("sentence_key"):
            self._use("their keys and record", *map(columns.first, ("sentence_key", "llm", "coded_on", "prompt")))
        if labels.name:
            add_labels(labels, entries, requests)
            self._use("labels", labels.name, columns.answer)
            self._use("coders", columns.coder)
            if shared := [request for request in requests if len(request.ballots or request.coders or ()) > 1]:
                votes = (pair for r in shared for pair in zip(r.tags, *(r.coders or {}).values(), strict=True))
                ties = sum(tags[0] is None and any(tags) for tags in votes)
                self._remarks.append(f"requests with several coders: {len(shared):,}, sentences tied: {ties:,}")
        return entries, requests

    def _add_outcomes(self, corpus: Corpus, entries: Sequence[Entry], kind: str | None) -> None:
        options = self.options
        column = self.column(options.outcome_column, "outcome", option="outcome_column")
        if column is None:
            return
        self._use("outcome", column)
        # A row without text is often one of totals or units, which must not decide how the column is read.
        filled = [index for index, entry in enumerate(entries) if not entry.blank]

        def parse(cells: list[Any]) -> Any:
            if not options.amounts and _is_id(column, cells):
                cause = f"{self.table.name}: {column!r} numbers or names the rows. This does not look like an outcome"
                raise InputError(cause, "name a column of yes and no, statuses or amounts", "outcome_column")
            named = as_values(options.positive), as_values(options.negative)
            return parse_outcomes(cells, *named, kind, self.table.semicolons)

        values, corpus.outcome, corpus.set_aside = self._parse([entries[index] for index in filled], column, parse)
        for index, value in zip(filled, values, strict=True):
            corpus.requests[index].outcome = value
        corpus.outcome_column = column
        if corpus.outcome == "binary":
            won = (self._cell(entries[i], column)[1] for i, value in zip(filled, values, strict=True) if value)
            corpus.successes = list({outcome_word(cell): cell_key(cell) for cell in won}.values())
            self._remarks.append(f"successes: {values.count(1):,}, failures: {values.count(0):,}")
        elif corpus.outcome:
            self._remarks.append(f"amounts: {len(values) - values.count(None):,}")
        if aside := corpus.set_aside:
            self._remarks.append(f"set aside as neither ({quoted(aside)}): {sum(aside.values()):,}")

    def _parse(self, entries: Sequence[Entry], column: str, parse: Callable[..., Any]) -> Any:
        """Parse each request's one cell of a column. A request without text has none."""
        found = [(entry.rows[0][0], None) if entry.blank else self._cell(entry, column) for entry in entries]
        try:
            return parse([cell for _, cell in found])
        except CellError as error:
            problem = f"in {column!r}, {error}"
            raise self.table.error(found[error.index][0], problem, error.option, error.choices) from None

    def _cell(self, entry: Entry, column: str) -> tuple[int, Any]:
        cells = [(number, row.get(column)) for number, row in entry.rows]
        if len(cells) > 1:
            cells = [item for item in cells if not is_missing(item[1])] or [max(cells, key=lambda item: bool(item[1]))]
        number, value = cells[0]
        for other_number, other in cells:
            if isinstance(other, Formula):
                raise self.table.error(other_number, other.problem)
            if other is not value and outcome_word(other) != outcome_word(value):
                problem = f"{column!r} is {other!r} but {value!r} in row {number}; give one value for each id"
                raise self.table.error(other_number, problem)
        return number, value

    def _use(self, role: str, *columns: str | None) -> None:
        self._uses[role] = list(dict.fromkeys(filter(None, columns)))

    def _account(self) -> None:
        if not self._accounted:
            log_account(self.table, self._uses, self._remarks)
        self._accounted = True

    def _empty(self) -> InputError:
        if wanted := self.options.split:
            column = self.column("split") or ""
            found = list(dict.fromkeys(filter(None, (cell_key(row.get(column)) for _, row in self.table.rows()))))
            cause = f"{self.table.name} has no requests in the split {wanted!r} (found {quoted(found)})"
            return InputError(cause, "name one of those", "split", found)
        return InputError(f"{self.table.name} has no requests", "give at least one row of text")


def _named(values: str | Sequence[str] | None) -> str | list[str] | None:
    listed = as_values(values)
    return listed[0] if len(listed) == 1 else listed or None


def _is_id(column: str, cells: Sequence[Any]) -> bool:
    keys = [key for cell in cells if (key := outcome_word(cell))]
    if column_key(column) == "outcome" or len(set(keys)) < 3:
        return False
    return is_id_name(column) or (all(map(str.isdecimal, keys)) and counts_up([float(key) for key in keys]))


def _parse_times(cells: list[Any]) -> list[Any]:
    """Dates, or numbers such as years and Unix times."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return parse_numbers(cells) if 2 * sum(map(looks_like_number, filled)) > len(filled) else parse_dates(cells)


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
