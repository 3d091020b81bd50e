"""Turns the table's form into `ReadOptions`, with a guess for whatever the user has not chosen."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from ..data.formats import column_key
from ..data.outcomes import parse_outcomes
from ..data.reader import Reader, ReadOptions
from ..data.reader.columns import open_columns
from ..data.reader.preview import distinct_values, preview, request_values, side_of
from ..errors import InputError
from ..printable import printable
from .problems import Problem, explain
from .uploads import Upload

Form = dict[str, list[str]]

# Left alone, these go by their usual names, and "none" turns them off.
_FOUND_BY_NAME = ("id_column", "label_column", "coder_column")
_ROLES = ("group", "within", "time", "speaker_column")
_SIDES = ("success", "failure")
_MOST_VALUES, _ROWS_SHOWN = 20, 5
_WHOLE_NUMBER = re.compile(r"\d{1,9}|\d{1,3}([,.'\s]\d{3}){1,2}")


class Choices:
    """`problem` is what the reader holds against the columns. The form is shown all the same, to mend it."""

    def __init__(self, upload: Upload, form: Form, most_rows: int | None) -> None:
        self.upload, self.form = upload, form
        layout: dict = {name: self.given(name) for name in ("sheet", "encoding", "separator", "txt")}
        self.read = ReadOptions(header_row=self.number("header_row", least=0), **layout)
        self.seen = seen = upload.once(self.read, lambda: preview(upload.path, self.read, _ROWS_SHOWN))
        if not seen.columns:
            raise InputError(f"{upload.path} is empty", "choose a file with at least one row of text")
        self.read = self._layout = replace(seen.read, sheet=seen.sheet)
        if most_rows and upload.once((most_rows, self.read), lambda: self._has_more_than(most_rows)):
            cause = f"{upload.path} has more than {most_rows:,} rows"
            raise InputError(cause, "upload a part of it, or run the app on your own machine, where there is no limit")
        self.by, self.problem = self._column("by"), Problem()
        self.values: dict[str, int] = {}
        self.meanings: dict[str, str] = {}
        self.are_amounts = "amounts" in form
        guessed = "outcome_column" not in form or self.given("outcome_column")
        self.outcome = self._column("outcome_column") or (seen.outcome if guessed else None)
        self._choose_text()
        self._choose_roles()
        try:
            if self.text is None:
                raise InputError(f"{upload.path}: no column looks like requests", "choose one", "text_column")
            if self.row_holds == "turn" and not (self.read.speaker_column or self.read.id_column):
                raise InputError("nothing says whose turn each row is", "choose that column", "speaker_column")
            upload.once(("readable", self.read), lambda: bool(Reader(upload.path, self.read)))
            self._choose_meanings()
        except ValueError as error:
            self.problem = explain(error)

    def given(self, name: str) -> str | None:
        return next(filter(str.strip, self.form.get(name, ())), None)

    def number(self, name: str, least: int = 1) -> int | None:
        if (given := self.given(name)) is None:
            return None
        if not _WHOLE_NUMBER.fullmatch(given.strip()) or (number := int(re.sub(r"\D", "", given))) < least:
            raise InputError(f"{given!r} is no whole number of {least} or more", "give one", name)
        return number

    def with_outcomes(self) -> ReadOptions:
        """The options for a job that reads outcomes. Naming only one side would let the reader infer the other."""
        sides = {side: [v for v, meaning in self.meanings.items() if meaning == side] for side in _SIDES}
        if missing := [side for side, values in sides.items() if not values]:
            if self.values and not (self.are_amounts and len(missing) == 2):
                cause = f"no value of {self.outcome!r} is marked as {missing[0]}"
                raise InputError(cause, "mark at least one as success and one as failure", "positive")
            return replace(self.read, outcome_column=self.outcome or "none")
        return replace(self.read, outcome_column=self.outcome, positive=sides["success"], negative=sides["failure"])

    def field_of(self, value: str) -> str:
        """A meaning's name in the form. It holds the column, so that a meaning never carries over to another."""
        return printable(f"meaning of {self.outcome}: {value}")

    def column_for(self, context: str) -> str | None:
        """The column with one of a model's context values, or "none" where the user says that there is none."""
        namesakes = (column for column in self.seen.columns if column_key(column) == column_key(context))
        return self._column(printable(f"column for {context}"), "none") or next(namesakes, None)

    def columns(self, name: str, *others: str) -> Sequence[str]:
        found = (_respelled(given, (*others, *self.seen.columns)) for given in self.form.get(name, ()))
        return tuple(filter(None, found))

    def _has_more_than(self, rows: int) -> bool:
        return any(islice(open_columns(self.upload.path, self.read).table.rows(), rows, None))

    def _column(self, name: str, *others: str) -> str | None:
        return next(iter(self.columns(name, *others)), None)

    def _choose_text(self) -> None:
        found = self.upload.once(("text", self.read), self._text_by_name)
        guess = found or (next(iter(self.seen.text_columns), None), "request")
        self.text, self.row_holds = self._column("text_column") or guess[0], self.given("row_holds") or guess[1]
        # Left to itself, the reader also uses a column with each request's list of sentences.
        if (self.text, self.row_holds) != found:
            named: dict = {"sentence_column" if self.row_holds == "sentence" else "text_column": self.text}
            self.read = replace(self.read, header_row=self.seen.header_row, **named)

    def _text_by_name(self) -> tuple[str | None, str] | None:
        with suppress(InputError):
            columns = Reader(self.upload.path, replace(self.read, id_column="none")).columns
            row_holds = "sentence" if columns.sentence else "request"
            return columns.sentence or columns.text or columns.sentences, row_holds
        return None

    def _choose_roles(self) -> None:
        named: dict = {name: self._column(name) for name in _ROLES} | labelling_options(self.form)
        named |= {name: self._column(name, "none") for name in _FOUND_BY_NAME}
        named |= {"prediction_column": self._column("prediction_column"), "amounts": self.are_amounts}
        if ticked := self.columns("code_columns"):
            named["label_column"] = ticked
        elif "label_column" not in self.form and self.seen.doubtful_labels and self.row_holds == "request":
            named["label_column"] = "none"
        self.speakers: list[str] = []
        if column := named["speaker_column"]:
            found = self.upload.once(
                (column, self._layout), lambda: distinct_values(self.upload.path, column, self.read)
            )
            self.speakers = list(found)[:_MOST_VALUES]
            named["speaker"] = _respelled(self.given("speaker") or "", self.speakers)
        elif self.row_holds == "turn" and named["id_column"]:
            named["speaker_column"] = "none"
        self.read = replace(self.read, context=self.columns("context"), **named)

    def _choose_meanings(self) -> None:
        if not (outcome := self.outcome) or self.are_amounts:
            return
        key = (outcome, self._layout, self.text, self.row_holds, self.read.id_column, self.read.speaker_column)
        self.values, guesses, self.are_amounts = self.upload.once(
            key, lambda: _guess_meanings(request_values(self.upload.path, outcome, self.read))
        )
        fields = {self.field_of(value): value for value in self.values}
        # Where the user chose under both spellings, the later choice stands.
        chosen = {fields[own]: self.given(name) or "" for name in self.form if (own := _respelled(name, fields))}
        self.meanings = dict.fromkeys(self.values, "") | guesses | chosen


def labelling_options(form: Form) -> dict[str, Any]:
    """The choices that hold for coders' sheets too, and not for the table alone."""
    kept = tuple(filter(None, map(str.strip, "\n".join(form.get("keep_label", ())).splitlines())))
    ticked = {name: name in form for name in ("multi_label", "trust_labels")}
    return ticked | {"unit": "".join(form.get("unit", ())) or None, "keep_label": kept or None}


def _respelled(given: str, names: Collection[str]) -> str | None:
    """The name that the page showed as `given`, perhaps under an encoding that garbled its accents."""

    def unaccented(name: str) -> list[str]:
        return re.split(r"[^ -~]+", name)

    # A name that ends in another script has too little left to know it by.
    alike = [n for n in names if unaccented(n) == unaccented(given) and re.search("[A-Za-z][^:]*$", given)]
    return next((name for name in names if printable(name) == given), alike[0] if len(alike) == 1 else None)


def _guess_meanings(counts: dict[str, int]) -> tuple[dict[str, int], dict[str, str], bool]:
    """Give the values to ask about, a guess for each, and whether they read as amounts."""
    if len(counts) > _MOST_VALUES or not any(counts):
        return {}, {}, False
    with suppress(ValueError):
        cells = [value for value, count in counts.items() for _ in range(count)]
        parsed = parse_outcomes(cells)
        if parsed.kind == "amount":
            return counts, {}, True
        words = {1.0: "success", 0.0: "failure", None: ""}
        return counts, {cell: words[value] for cell, value in zip(cells, parsed.values, strict=True)}, False
    return counts, {value: side for value in counts if (side := side_of(value))}, False
