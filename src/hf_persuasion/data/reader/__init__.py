"""Maps a table's columns onto the record shape, whether it has a request a row or a sentence a row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from ...errors import InputError
from ..corpora import CORPORA
from ..formats import NumberedRows, column_key, quoted
from ..outcomes import outcome_word, parse_outcomes
from ..request import Corpus, Request, Row
from ..values import CellError, cell_key, is_missing, looks_like_number, parse_context, parse_dates, parse_numbers
from .account import log_account
from .annotations import LabelColumn
from .cells import request_cells
from .columns import open_columns
from .entries import Entry, is_placeholder, merge_codings, read_entries, studied_rows
from .labels import add_labels
from .learned import as_learned
from .looks import counts_up, is_id_name
from .options import ReadOptions, as_values
from .own_output import holds_own_tags
from .predicted import Predicted, read_predicted
from .ticks import check_ticks

__all__ = ["Entry", "ReadOptions", "Reader", "with_corpus_context"]

SPLITS = {"train": "train", "unlabeled": "train", "validation": "validation", "test": "test"}
SPLITS |= {"unlabelled": "train", "val": "validation", "valid": "validation", "dev": "validation"}
_ENTRIES_BEFORE_ACCOUNT = 500
_RECORD_COLUMNS = ("sentence_key", "llm", "coded_on", "study", "prompt")


class Reader:
    def __init__(self, data: Any, options: ReadOptions | None = None) -> None:
        self.columns = columns = open_columns(data, options or ReadOptions())
        self.options = columns.options
        self.table, self.column = columns.table, columns.find
        if not self.table.columns:
            raise self._empty()
        self.options = columns.options = as_learned(columns)
        columns.settle()
        self.sentence = columns.sentence
        self._uses: dict[str, list[str]] = {}
        self._remarks: list[str] = []
        self._use("text", columns.text)
        self._use("turns" if columns.turns else "sentences", columns.sentences or columns.sentence)
        self._use("ids", columns.id)
        self._use("speakers", columns.speaker)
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

    def as_corpus(self, requests: list[Request]) -> Corpus:
        """These requests, with what is known of the table and of how it was read."""
        options, speaker = self.options, self.columns.speakers.studied
        corpus = Corpus(self.table.name, requests, None, _named(options.positive), _named(options.negative))
        corpus.multi_label, corpus.unit, corpus.speaker = options.multi_label, options.unit or corpus.unit, speaker
        corpus.predicted, corpus.id_column = self.predicted, self.columns.id
        corpus.speaker_column = self.columns.speaker or ("none" if self.columns.dialogues else None)
        return corpus

    def corpus(self, outcome_kind: str | None = None, context_kinds: Mapping[str, str] | None = None) -> Corpus:
        """Read every request with its labels, outcome and context. A model that will read them gives the kinds."""
        options = self.options
        entries, requests = self._labelled()
        corpus = self.as_corpus(requests)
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
            values = self._parse(entries, column, parse, starts=attribute == "time") if column else []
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
        # Who speaks is known of each sentence, and is nothing about the dialogue.
        columns = {name: column for name, column in columns.items() if column != self.columns.speaker}
        self._use("context", *columns.values())
        if columns and entries is None:
            # Only these cells are kept, so that a large file's text still streams.
            entries = [
                entry._replace(
                    rows=[(number, {c: row.get(c) for c in columns.values()}) for number, row in entry.rows],
                    text="" if entry.blank else "…",
                    sentences=None,
                )
                for entry in read_entries(self.columns)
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
        studied = studied_rows(columns, (entry for entry in entries if not entry.blank))
        labels = LabelColumn(columns, [row for _, row in studied])
        if labels.holds_ticks:
            check_ticks(self.table, labels.names, studied, self.options.multi_label)
        self._remarks = []
        if labels.name and holds_own_tags(columns, labels.name, rows):
            self._remarks.append(f"{labels.name!r} holds a model's tags, which are not labels")
            labels.name = None
        entries = merge_codings(columns, entries) if labels.name else entries
        requests = []
        for entry in entries:
            number, row = entry.rows[0]
            known: Row = {"id": cell_key(row.get(columns.id or "")) or None, "row": number, "written": entry.text}
            sentences, known["speakers"] = entry.sentences, entry.speakers
            requests.append(Request(sentences, **known) if sentences else Request.from_text(entry.text or "", **known))

        if gone := [cell for row in rows if is_placeholder(cell := row.get(columns.sentence or columns.text or ""))]:
            self._remarks.append(f"missing texts such as {gone[0]!r}: {len(gone):,}")
        ids = [request.id for request in requests if request.id] if columns.text and self.options.id_column else []
        if 0 < 2 * len(set(ids)) <= len(ids):
            self._remarks.append("ids repeat, but a row is a request (for dialogues, add --speaker-column COL or none)")
        self.predicted = read_predicted(columns, entries, requests)
        self._use("a machine's labels", *columns.predictions, *(name for own in self.predicted for name in own.taken))
        if self.predicted and columns.first("sentence_key"):
            self._use("their keys and record", *map(columns.first, _RECORD_COLUMNS))
        if labels.name:
            self._remarks += add_labels(labels, entries, requests)
            self._use("labels", *labels.names, columns.answer)
            self._use("coders", columns.coder)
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

        found = request_cells(self.columns, [entries[index] for index in filled], column)
        values, corpus.outcome, corpus.set_aside = self._parse_cells(found, column, parse)
        for index, value in zip(filled, values, strict=True):
            corpus.requests[index].outcome = value
        corpus.outcome_column = column
        if corpus.outcome == "binary":
            won = (cell for (_, cell), value in zip(found, values, strict=True) if value)
            corpus.successes = list({outcome_word(cell): cell_key(cell) for cell in won}.values())
            self._remarks.append(f"successes: {values.count(1):,}, failures: {values.count(0):,}")
        elif corpus.outcome:
            self._remarks.append(f"amounts: {len(values) - values.count(None):,}")
        if aside := corpus.set_aside:
            self._remarks.append(f"set aside as neither ({quoted(aside)}): {sum(aside.values()):,}")

    def _parse(self, entries: Sequence[Entry], column: str, parse: Callable[..., Any], starts: bool = False) -> Any:
        return self._parse_cells(request_cells(self.columns, entries, column, starts), column, parse)

    def _parse_cells(self, found: Sequence[tuple[int, Any]], column: str, parse: Callable[..., Any]) -> Any:
        try:
            return parse([cell for _, cell in found])
        except CellError as error:
            problem = f"in {column!r}, {error}"
            raise self.table.error(found[error.index][0], problem, error.option, error.choices) from None

    def _use(self, role: str, *columns: str | None) -> None:
        self._uses[role] = list(dict.fromkeys(filter(None, columns)))

    def _account(self) -> None:
        if not self._accounted:
            columns = self.columns
            noun = "rows" if columns.coder else "turns" if columns.turns else "sentences"
            log_account(self.table, self._uses, [*columns.speakers.remarks(noun), *self._remarks])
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
