"""Finds which of a table's columns hold what, and asks where that is not plain."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from ...errors import InputError
from ..formats import Table, column_key, quoted
from ..request import Row
from ..tables import open_table
from ..values import cell_key, is_missing, looks_like_number, parse_list
from .looks import comes_in_runs, is_codes, is_id_name, is_prose
from .options import ReadOptions, as_values, is_off
from .speakers import Speakers

TEXT_NAMES = ("text", "sentences", "sentence")
LABEL_NAMES = ("strategies", "strategy")

_REQUEST_IDS = tuple(
    f"{noun}{joint}id" for noun in ("request", "message", "post", "doc", "document", "text") for joint in ("_", "")
)
DIALOGUE_IDS = tuple(noun + end for noun in ("dialogue", "dialog", "conversation", "chat") for end in ("_id", "id", ""))
_CODER_NAMES = ("coder", "annotator", "rater", "labeller", "labeler", "judge")
_CODERS = (*(f"{name}{ending}" for ending in ("", "_id", "_name") for name in _CODER_NAMES), "completed_by")
_CONFIDENCES = ("confidence", "conf", "probability", "prob", "score")
_PROBABILITIES = ("p_", "prob_", "probability_")
# Where `analyze` writes a sentence's one code, or its several.
_OWN_TAGS = ("strategy", "persuasion_strategy")
_SAMPLE_ROWS = 200
_RENAMED = re.compile(r" \(\d+\)$")


class Columns:
    """`text` has a request a row, `sentences` a list of its sentences, and `sentence` one of them a row.

    With `turns`, a row of `sentence` is a turn in a dialogue, which may have several sentences.
    """

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.by_key: dict[str, list[str]] = defaultdict(list)
        for name in table.columns:
            for key in {column_key(name), column_key(table.headings.get(name) or name)}:
                self.by_key[key].append(name)

    def find(self, given: str | None, *usual: str, option: str | None = None) -> str | None:
        """Find a column, whatever its case. One that the user named must exist, but "none" turns a usual one off."""
        if usual and is_off(given):
            return None
        if given in self.table.columns:
            return given
        for name in usual if given is None else (given,):
            matches = self.by_key.get(column_key(name), [])
            if len(matches) > 1:
                cause = f"{self.table.name}: two columns are named {name!r} ({quoted(matches)})"
                raise InputError(cause, "choose one" if option else "rename one", option, matches)
            if matches:
                return matches[0]
        if given is None:
            return None
        raise self._no_column(given, "name one of those", option)

    def first(self, *usual: str) -> str | None:
        """Find a column that is not worth a question."""
        return next((self.by_key[name][0] for name in usual if name in self.by_key), None)

    @cached_property
    def sample(self) -> list[Row]:
        return [row for _, row in islice(self.table.rows(), _SAMPLE_ROWS)]

    def filled(self, column: str) -> list[Any]:
        return [row[column] for row in self.sample if not is_missing(row.get(column))]

    @cached_property
    def prose(self) -> list[str]:
        """The columns that may hold requests, the fullest first."""
        sizes = {name: sum(len(str(cell)) for cell in self.filled(name)) for name in self.table.columns}
        fullest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:50]
        return [name for name in fullest if is_prose(self.filled(name))]

    @cached_property
    def answer(self) -> str | None:
        """Prodigy's verdict on a row's labels."""
        column = self.first("answer")
        verdicts = set(map(str, self.filled(column))) if column else None
        return column if verdicts and verdicts <= {"accept", "reject", "ignore"} else None

    @property
    def row_is_annotation(self) -> bool:
        """Prodigy and Label Studio write an item again for each annotation of it."""
        return bool(self.answer or self.first("annotation_id"))

    @property
    def is_sentence_output(self) -> bool:
        """Whether `analyze` wrote this table, with a row a sentence."""
        shaped = {"position", "text"} <= self.by_key.keys() and self.first(*_OWN_TAGS)
        return bool(shaped) and sum(key[:2] == "p_" for key in self.by_key) > 1

    @cached_property
    def predictions(self) -> list[str]:
        """The columns of labels that a machine gave."""
        given = (self.find(name, option="prediction_column") for name in as_values(self.options.prediction_column))
        return list(dict.fromkeys(filter(None, given)))

    def beside_prediction(self, name: str) -> tuple[str | None, dict[str, str]]:
        """The columns of a predictor's confidence and probabilities. A lone one's need not bear its name."""
        own, alone = f"{column_key(name)}_", len(self.predictions) < 2 or self.is_sentence_output
        alone &= not self.is_sentence_output or column_key(name) in _OWN_TAGS
        sure = self.first(*(own + word for word in _CONFIDENCES), *_CONFIDENCES[:1] * alone)
        for start in (*(own + word for word in _PROBABILITIES), *_PROBABILITIES * alone):
            if found := {
                key.removeprefix(start): names[0] for key, names in self.by_key.items() if key.startswith(start)
            }:
                return sure, found
        return sure, {}

    def settle(self) -> None:
        """Choose the columns that make a request."""
        options = self.options
        self.text, self.sentences, self.sentence = self._text_columns()
        if column := self.sentence or self.text:
            self._check_is_text(column)
        if options.coder_column:
            self.coder = self.find(options.coder_column, "coder", option="coder_column")
        else:
            self.coder = self.first(*_CODERS) or (self.answer and self.first("session_id"))
        self.speaker, self.dialogues = None, bool(options.speaker_column or options.speaker is not None)
        if self.dialogues:
            self.speaker = self.find(options.speaker_column or "speaker", "speaker", option="speaker_column")
        self.turns = self.dialogues and self._holds_turns()
        if self.turns:
            self.text, self.sentences, self.sentence = None, None, self.text
        if self.sentence:
            # Such a table is held whole anyway, since an id's rows may lie apart.
            held = list(self.table.rows())
            self.table.rows = lambda: iter(held)
        if options.id_column:
            self.id = self.find(options.id_column, "id", option="id_column")
        else:
            self.id = self._joining_column(self.sentence) if self.sentence else self.first("id", *_REQUEST_IDS)
        self.speakers = Speakers(self.table, self._speaker_cells(), options)

    @property
    def row_is_unit(self) -> bool:
        """Whether all of a row's labels are for one sentence, message or turn."""
        if self.options.unit == "message":
            return not (self.sentences and self.speaker)
        return bool(self.sentence) and not self.turns

    def _holds_turns(self) -> bool:
        """Whether a row's text is one turn of a dialogue, and not all of it."""
        if self.speaker and self.sentences and any(map(_is_list, self.filled(self.speaker))):
            return False
        if self.speaker and self.sentences and not self.text:
            cause = f"{self.table.name}: {self.sentences!r} holds lists, and {self.speaker!r} does not"
            raise InputError(cause, "give a list with each sentence's speaker, or a turn or a sentence a row")
        return bool(self.text)

    def _speaker_cells(self) -> Iterator[tuple[int, Any]]:
        for number, row in self.table.rows() if self.speaker else ():
            cell = row.get(self.speaker or "")
            try:
                yield from ((number, own) for own in ((parse_list(cell) or ()) if self.sentences else [cell]))
            except ValueError as error:
                raise self.table.error(number, f"in {self.speaker!r}, {error}") from None

    def _text_columns(self) -> tuple[str | None, str | None, str | None]:
        options = self.options
        if options.sentence_column:
            return None, None, self.find(options.sentence_column, option="sentence_column")
        if options.text_column:
            return self.find(options.text_column, option="text_column"), None, None
        if self.is_sentence_output:
            return None, None, self.find("text")
        text, sentences = self.find(None, "text", option="text_column"), self.find(None, "sentences")
        sentence = self.find(None, "sentence", option="sentence_column")
        if not (text or sentences or sentence):
            raise self._no_column("text", "name yours", "text_column")
        # Beside other text, a column of either name may count the sentences, or be about a court's.
        if text and sentences and not any(map(_is_list, self._first_filled(sentences))):
            sentences = None
        if text and sentence and not self._splits(text, sentence):
            sentence = None
        return (None, None, sentence) if sentence else (text, sentences, None)

    def _first_filled(self, column: str) -> list[Any]:
        return list(islice((row[column] for _, row in self.table.rows() if not is_missing(row.get(column))), 20))

    def _splits(self, text: str, sentence: str) -> bool:
        """Whether `sentence` holds the requests, and `text` only shows or names them."""
        cells = self._first_filled(sentence)
        if all(map(looks_like_number, cells)):
            return False
        pairs = [(row.get(sentence), row.get(text)) for row in self.sample]
        inside = [str(part).strip() in str(whole) for part, whole in pairs if part and whole]
        if is_prose(cells) and (2 * sum(inside) >= len(inside) or not is_prose(self.filled(text))):
            return True
        if not is_prose(cells) and is_prose(self.filled(text)):
            return False
        raise InputError(
            f"{self.table.name}: the requests may be in {text!r}, or a sentence a row in {sentence!r}",
            f"name {sentence!r} as the sentence column, or {text!r}",
            "text_column",
            (text, sentence),
        )

    def _check_is_text(self, column: str) -> None:
        cells = self.filled(column)
        named = self.options.sentence_column or self.options.text_column
        if is_codes(cells) and (self.prose or (named and len(cells) >= 10)):
            examples = quoted(list(dict.fromkeys(map(str, cells)))[:3])
            raise InputError(
                f"{self.table.name}: {column!r} holds values such as {examples}. This does not look like text",
                f"name the column with the requests{f', perhaps {self.prose[0]!r},' if self.prose else ''}",
                "sentence_column" if self.options.sentence_column else "text_column",
                self.prose,
            )

    def _joining_column(self, sentence: str) -> str | None:
        """The column that joins sentence rows into requests. `id` may only number the rows."""
        rows = [row for _, row in self.table.rows()]

        def keys(column: str) -> list[str]:
            return [cell_key(row.get(column)) for row in rows]

        def joins(column: str) -> bool:
            first: dict[str, Any] = {}
            above = ""
            for key, row in zip(keys(column), rows, strict=True):
                above, said = key or above, (row.get(sentence), row.get(self.speaker or ""))
                if above and first.setdefault(above, said) != said:
                    return True
            return False

        names = (*(DIALOGUE_IDS if self.dialogues else ()), "id", *_REQUEST_IDS)
        usual = [self.by_key[name][0] for name in names if name in self.by_key]
        if column := next(filter(joins, usual), None):
            return column
        options = self.options
        named = (
            *as_values(options.label_column),
            self.speaker,
            options.outcome_column,
            options.group,
            options.time,
            options.within,
        )
        taken = {*map(column_key, (sentence, self.coder, *named, *options.context)), *LABEL_NAMES, "outcome", "split"}
        for name in self.predictions:
            sure, of_code = self.beside_prediction(name)
            taken |= set(map(column_key, (name, sure, *of_code.values())))
        rivals = [
            name
            for name in self.table.columns
            if column_key(name) not in taken
            and ((is_id_name(name) and len(set(keys(name))) > 1) or comes_in_runs(keys(name)))
            and joins(name)
        ]
        if self.dialogues and rows and not self.answer:
            cause = f"{self.table.name}: no column is known to say which rows form a dialogue"
            raise InputError(cause, "name that column, or none,", "id_column", (*rivals, "none"))
        if rivals and not self.answer:
            raise InputError(
                f"{self.table.name}: each sentence may be a request, or those that share {quoted(rivals)} may form one",
                "name the column that joins them, or none,",
                "id_column",
                (*rivals, "none"),
            )
        return next((column for column in usual if any(keys(column))), None)

    def _no_column(self, name: str, fix: str, option: str | None) -> InputError:
        table = self.table
        place = table.name + (f", sheet {table.sheet!r} of {quoted(table.sheets)}" if len(table.sheets) > 1 else "")
        cause = f"{place}: no column is named {name!r} (found {quoted(table.columns, 20)})"
        if table.header_row == 0:
            cause += ". The first row is read as data unless it is given as the header"
        if table.passed_over:
            cause += f". Row {table.passed_over} has such a cell, but is read as data unless it is given as the header"
        choices: Sequence[str] = table.columns
        if option in ("text_column", "sentence_column"):
            choices = self.prose or choices
        return InputError(cause, fix, option, choices)


def open_columns(data: Any, options: ReadOptions) -> Columns:
    named = options.sentence_column or options.text_column
    # A repeated heading is asked for with its number.
    names = {column_key(named), column_key(_RENAMED.sub("", named))} if named else TEXT_NAMES
    form = options.header_row, options.encoding, options.separator, options.txt
    table = open_table(data, names, options.format, options.sheet, options.source, *form)
    return Columns(table, options)


def _is_list(cell: Any) -> bool:
    return cell.lstrip().startswith("[") if isinstance(cell, str) else hasattr(cell, "__len__")
