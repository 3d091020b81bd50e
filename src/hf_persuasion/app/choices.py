"""Turns the table's form into `ReadOptions`, with a guess for whatever the user has not chosen."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ..data.outcomes import parse_outcomes
from ..data.reader import Reader, ReadOptions
from ..data.reader.columns import open_columns
from ..data.reader.preview import distinct_values, preview
from ..errors import InputError
from ..printable import printable
from .problems import Problem, explain
from .uploads import Upload

Form = dict[str, list[str]]

# Left alone, these go by their usual names, and "none" turns them off.
FOUND_BY_NAME = ("id_column", "label_column", "coder_column")
_ROLES = ("group", "within", "time")
_MOST_VALUES, _ROWS_SHOWN = 20, 5
_GUESSES = {
    "success": re.compile(r"(?i)success(ful)?|succeeded|funded|granted|accepted|approved|won|donated|yes|true|1"),
    "failure": re.compile(
        r"(?i)fail(ed|ure)?|expired|(un|not )(funded|successful)|rejected|de(clin|ni)ed|lost|no|false|0"
    ),
}


class Choices:
    """`problem` is what the reader holds against the text column. The form is shown all the same, to mend it."""

    def __init__(self, upload: Upload, form: Form, most_rows: int | None) -> None:
        self.upload, self.form = upload, form
        layout: dict = {name: self.given(name) for name in ("sheet", "encoding", "separator", "txt")}
        self.read = ReadOptions(header_row=self.number("header_row", least=0), **layout)
        self.seen = seen = upload.once(self.read, lambda: preview(upload.path, self.read, _ROWS_SHOWN))
        self.read = replace(seen.read, sheet=seen.sheet)
        if most_rows and upload.once((most_rows, self.read), lambda: self._has_more_than(most_rows)):
            cause = f"{upload.path} has more than {most_rows:,} rows"
            raise InputError(cause, "upload a part of it, or run the app on your own machine, where there is no limit")
        self.problem: Problem | None = None
        self._choose_text()
        self._choose_outcome()
        self.by = self._column("by")
        named: dict = {name: self._column(name) for name in _ROLES}
        named |= {name: self._column(name, "none") for name in FOUND_BY_NAME}
        kept = [line.strip() for line in (self.given("keep_label") or "").splitlines() if line.strip()]
        self.read = replace(self.read, context=self._columns("context"), keep_label=tuple(kept) or None, **named)
        try:
            if self.text is None and seen.columns:
                raise InputError(f"{upload.path}: no column looks like requests", "choose one", "text_column")
            upload.once(("readable", self.read), lambda: bool(Reader(upload.path, self.read)))
        except ValueError as error:
            self.problem = explain(error)

    def given(self, name: str) -> str | None:
        return next(filter(str.strip, self.form.get(name, ())), None)

    def number(self, name: str, least: int = 1) -> int | None:
        given = self.given(name)
        if given is not None and not (given.isdecimal() and int(given) >= least):
            raise InputError(f"{given!r} is no whole number of {least} or more", "give one", name)
        return int(given) if given else None

    def with_outcomes(self) -> ReadOptions:
        """The options for a job that reads outcomes. Naming only one side would let the reader infer the other."""
        sides = {side: [v for v, meaning in self.meanings.items() if meaning == side] for side in _GUESSES}
        if missing := [side for side, values in sides.items() if not values]:
            if self.values and not (self.are_amounts and len(missing) == 2):
                cause = f"no value of {self.outcome!r} is marked as {missing[0]}"
                raise InputError(cause, "mark at least one as success and one as failure", "positive")
            return replace(self.read, outcome_column=self.outcome or "none")
        return replace(self.read, outcome_column=self.outcome, positive=sides["success"], negative=sides["failure"])

    def field_of(self, value: str) -> str:
        """A meaning's name in the form. It holds the column, so that a meaning never carries over to another."""
        return printable(f"meaning of {self.outcome}: {value}")

    def _has_more_than(self, rows: int) -> bool:
        return any(islice(open_columns(self.upload.path, self.read).table.rows(), rows, None))

    def _columns(self, name: str, *others: str) -> Sequence[str]:
        # The page has each name as it was printed.
        known = {printable(column): column for column in (*others, *self.seen.columns)}
        return tuple(known[given] for given in self.form.get(name, ()) if given in known)

    def _column(self, name: str, *others: str) -> str | None:
        return next(iter(self._columns(name, *others)), None)

    def _choose_text(self) -> None:
        found = self.upload.once(("text", self.read), self._text_by_name)
        guess = found or (next(iter(self.seen.text_columns), None), "request")
        self.text, self.unit = self._column("text_column") or guess[0], self.given("unit") or guess[1]
        # Left to itself, the reader also uses a column with each request's list of sentences.
        if (self.text, self.unit) != found:
            named: dict = {"sentence_column" if self.unit == "sentence" else "text_column": self.text}
            self.read = replace(self.read, header_row=self.seen.header_row, **named)

    def _text_by_name(self) -> tuple[str | None, str] | None:
        with suppress(InputError):
            columns = Reader(self.upload.path, replace(self.read, id_column="none")).columns
            unit = "sentence" if columns.sentence else "request"
            return columns.sentence or columns.text or columns.sentences, unit
        return None

    def _choose_outcome(self) -> None:
        self.outcome = outcome = self._column("outcome_column") if "outcome_column" in self.form else self.seen.outcome
        path, read = self.upload.path, self.read
        self.values: dict[str, int] = {}
        self.are_amounts = "amounts" in self.form
        self.read = replace(read, amounts=self.are_amounts)
        guesses: dict[str, str] = {}
        if outcome and not self.are_amounts:
            key = (outcome, read.sheet, self.seen.header_row, read.encoding, read.separator, read.txt)
            self.values, guesses, self.are_amounts = self.upload.once(
                key, lambda: _guess_meanings(distinct_values(path, outcome, read))
            )
        self.meanings = {v: self.form.get(self.field_of(v), [guesses.get(v, "")])[0] for v in self.values}


def _guess_meanings(counts: dict[str, int]) -> tuple[dict[str, int], dict[str, str], bool]:
    """Give the values to ask about, a guess for each, and whether they read as amounts."""
    if len(counts) > _MOST_VALUES:
        return {}, {}, False
    with suppress(ValueError):
        cells = [value for value, count in counts.items() for _ in range(count)]
        parsed = parse_outcomes(cells)
        if parsed.kind == "amount":
            return counts, {}, True
        words = {1.0: "success", 0.0: "failure", None: ""}
        return counts, {cell: words[value] for cell, value in zip(cells, parsed.values, strict=True)}, False
    return counts, {v: side for v in counts for side, guess in _GUESSES.items() if guess.fullmatch(v)}, False
