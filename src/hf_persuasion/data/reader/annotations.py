"""Reads a cell of labels, as a person types it or as doccano, Label Studio, Prodigy and Argilla export it.

The first two follow the export code of doccano 1.8.4 and label-studio-sdk 2.1.6.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...errors import InputError
from ..formats import Formula, column_key, quoted
from ..request import NO_CODE, Row
from ..values import cell_key, is_missing, parse_list
from .columns import LABEL_NAMES, Columns
from .options import as_values
from .spans import LABEL_KEYS, Counting, Mark, labels_in_object, read_mark
from .ticks import holds_ticks, ticked_codes

_TASK_COLUMNS = ("annotations", "completions")
_CLASS_COLUMNS = ("label", "labels", "accept", "choice", "choices")
_SPAN_COLUMNS = ("label", "labels", "spans")
# Argilla lists a response for each coder, with their names and statuses in columns beside it.
_RESPONSES = ".responses"
_STUDIO_COLUMNS = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")


@dataclass
class Coding:
    """What one coder gave one row: marked spans, classes for its whole text, or a list with a label a sentence."""

    coder: str
    marks: list[Mark] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    listed: list[Any] = field(default_factory=list)
    # The coder said that these labels do not apply.
    rejects: bool = False


def is_export(columns: Columns) -> bool:
    """Whether an annotation tool wrote the table."""
    first = columns.sample[0] if columns.sample else {}
    # doccano adds a list of comments, which in the CSV files of its archives is text.
    doccano = isinstance(first.get("Comments"), list | str if columns.table.parts else list)
    studio = isinstance(first.get("data"), dict) and columns.first(*_TASK_COLUMNS) is not None
    argilla = any(column_key(name).endswith(_RESPONSES) for name in as_values(columns.options.label_column))
    return columns.row_is_annotation or doccano or studio or argilla


class LabelColumn:
    """The column that holds the labels, if any. Its `name` is then not None. `names` may have more columns."""

    def __init__(self, columns: Columns, rows: Sequence[Row]) -> None:
        self.columns, self._multi_label = columns, columns.options.multi_label
        self._is_export = is_export(columns)
        named = as_values(columns.options.label_column)
        given, more = named[0] if named else None, named[1:]
        tasks = columns.first(*_TASK_COLUMNS)
        # Label Studio's full export has one column for all its controls, and the user knows a control by its name.
        controls = _controls(rows, tasks) if tasks else []
        self.control = next((name for name in controls if column_key(name) == column_key(given)), None)
        usual = [name for name in LABEL_NAMES if given or name not in map(column_key, columns.predictions)]
        self.name = tasks if self.control else columns.find(given, *(() if more else usual), option="label_column")
        others = [columns.find(name, option="label_column") for name in more]
        if both := next((name for name in (self.name, *others) if name in columns.predictions), None):
            cause = f"{columns.table.name}: {both!r} is named both as people's labels and as a machine's"
            raise InputError(cause, "name people's own column, or none,", "label_column")
        if given is None:
            self.name = self._unasked(rows, tasks, controls)
        if self.name == tasks and self.control is None:
            self.control = self._only([name for name in controls if column_key(name) in LABEL_NAMES] or controls)
        self._responses = column_key(self.name).endswith(_RESPONSES)
        # In an export, a list is the classes of the whole text.
        self.holds_classes = columns.row_is_unit or (self._is_export and column_key(self.name) != "strategies")
        # doccano's offsets are its browser's.
        self._counting: Counting | None = "utf-16" if rows and "Comments" in rows[0] else None
        if columns.answer or self._responses:
            self._counting = "characters"
        self.names = list(dict.fromkeys(filter(None, (self.name, *others))))
        self.holds_ticks = bool(more or (given and self._multi_label)) and holds_ticks(self.names, rows)

    def read(self, row: Row) -> list[Coding]:
        if self.holds_ticks:
            return [Coding(self._coder(row), classes=ticked_codes(self.names, row))]
        codings = [coding for name in self.names for coding in self._read(row, row.get(name))]
        if not self._multi_label:
            return codings
        # A tool shows that an item was done, so one with nothing chosen has no code.
        done = row.get(self.columns.answer) == "accept" if self.columns.answer else cell_key(row.get("annotation_id"))
        for coding in (codings := codings or [Coding(self._coder(row))] * bool(done)):
            if not (coding.marks or coding.classes or coding.listed):
                coding.classes = [NO_CODE]
        return codings

    def _coder(self, row: Row) -> str:
        return cell_key(row.get(self.columns.coder or ""))

    def _read(self, row: Row, cell: Any) -> list[Coding]:
        columns = self.columns
        if cell is None or (isinstance(cell, str) and not cell):
            return []
        verdict = row.get(columns.answer) if columns.answer else "accept"
        if verdict not in ("accept", "reject"):
            return []
        if self._responses:
            return list(self._submitted(row))
        # With several codes, semicolons and commas stand between those of one sentence.
        items = _items(cell, "" if self.holds_classes else "|\n" if self._multi_label else "|;\n,")
        if items and all(map(_is_annotation, items)):
            done = (item for item in items if not (item.get("was_cancelled") or item.get("skipped")))
            return [self._annotation(item, position) for position, item in enumerate(done, 1)]
        if self.name == "accept" and isinstance(row.get("options"), list):
            # A numbered choice is known by its text.
            texts = {option.get("id"): option.get("text") for option in row["options"] if isinstance(option, dict)}
            items = [texts.get(item) or item if isinstance(item, int) else item for item in items]
        # Prodigy may also judge each span on its own.
        judged: dict[Any, list[Any]] = {"accept": [], "reject": []}
        for item in items:
            own = item.get("answer") if isinstance(item, dict) else None
            if own != "ignore":
                judged["reject" if own == "reject" else verdict].append(item)
        return [self._coding(self._coder(row), given, answer == "reject") for answer, given in judged.items() if given]

    def _unasked(self, rows: Sequence[Row], tasks: str | None, controls: Sequence[str]) -> str | None:
        """An export also holds the columns that were imported with its texts, which may be older labels."""
        usual = self.name if self.name and any(cell_key(row.get(self.name)) for row in rows) else None
        if controls:
            if usual and column_key(usual) not in map(column_key, controls):
                self._only([usual, *controls])
            return tasks
        name = usual or self._only(self._exported(rows)) or self.name
        if name and self.columns.first("annotation_id"):
            self._only([name, *self._rivals(name, rows)])
        return name

    def _rivals(self, name: str, rows: Sequence[Row]) -> list[str]:
        """Label Studio's flat exports do not mark their controls. Only a control differs between a task's rows."""
        columns = self.columns
        task = columns.first("id")

        def differs(column: str) -> bool:
            first: dict[str, str] = {}
            cells = ((cell_key(row.get(task or "")), cell_key(row.get(column))) for row in rows)
            return any(key and first.setdefault(key, cell) != cell for key, cell in cells)

        def values(column: str) -> set[str]:
            return {cell for row in rows if not is_missing(cell := cell_key(row.get(column))) and not cell.isdecimal()}

        if differs(name):
            return []
        taken = {*_STUDIO_COLUMNS, *map(column_key, (name, columns.coder, columns.text, columns.sentence))}
        others, own = [column for column in columns.table.columns if column_key(column) not in taken], values(name)
        return [column for column in others if differs(column) or own & values(column)]

    def _submitted(self, row: Row) -> Iterator[Coding]:
        responses, users, statuses = (parse_list(row.get(f"{self.name}{part}")) for part in ("", ".users", ".status"))
        responses = responses or []
        if any(part is not None and len(part) != len(responses) for part in (users, statuses)):
            raise ValueError("the responses, their users and their statuses differ in number; export them again")
        for index, response in enumerate(responses):
            if response is not None and (statuses is None or statuses[index] == "submitted"):
                coder = cell_key(users[index]) if users else f"coder {index + 1}"
                yield self._coding(coder, response if isinstance(response, list) else [response])

    def _exported(self, rows: Sequence[Row]) -> list[str]:
        """The columns in which a tool left labels. Those that a model wrote are never taken unasked."""
        columns, found = self.columns, []
        taken = map(column_key, (columns.options.outcome_column, *columns.options.context, *columns.predictions))
        for key in set(columns.by_key).difference(taken, ["persuasion_sentences"]):
            if key in _SPAN_COLUMNS or self._is_export:
                name = columns.by_key[key][0]
                with suppress(ValueError):
                    first = next((items[0] for row in rows if (items := _items(row.get(name), ""))), None)
                    if read_mark(first) or (first is not None and self._is_export and key in _CLASS_COLUMNS):
                        found.append(name)
        return sorted(found)

    def _only(self, names: Sequence[str]) -> str | None:
        if len(names) > 1:
            cause = f"{self.columns.table.name}: the labels may be in any of {quoted(names)}"
            raise InputError(cause, "choose one", "label_column", names)
        return names[0] if names else None

    def _annotation(self, annotation: Row, position: int) -> Coding:
        person = annotation.get("completed_by")
        coder = person.get("email") or person.get("id") if isinstance(person, dict) else person
        values = [
            result["value"] for result in _labelling_results(annotation) if self.control in (None, _control(result))
        ]
        return self._coding(cell_key(coder) or f"coder {position}", values)

    def _coding(self, coder: str, items: list[Any], rejects: bool = False) -> Coding:
        coding = Coding(coder, rejects=rejects)
        for item in items:
            if not isinstance(item, str) and (mark := read_mark(item, self._counting)):
                coding.marks.append(mark)
            elif isinstance(item, dict):
                if not (labels := labels_in_object(item)) and not set(item).intersection(LABEL_KEYS):
                    raise ValueError(f"an object with {quoted(item)} is no label; give names, or spans with labels")
                coding.classes += labels
            else:
                (coding.classes if self.holds_classes else coding.listed).append(item)
        return coding


def _items(cell: Any, separators: str) -> list[Any]:
    if isinstance(cell, Formula):
        raise ValueError(cell.problem)
    if isinstance(cell, str):
        start = cell.lstrip()[:1]
        if start == "{":
            with suppress(ValueError, RecursionError):
                return [json.loads(cell)]
        if start != "[" and not separators:
            return [cell] if start else []
    return parse_list(cell, separators) or []


def _is_annotation(item: Any) -> bool:
    return isinstance(item, dict) and "result" in item


def _labelling_results(annotation: Row) -> list[Row]:
    """Leave out a task's comments, ratings and relations."""
    results = (result for result in annotation["result"] or () if isinstance(result, dict))
    return [result for result in results if isinstance(result.get("value"), dict) and labels_in_object(result["value"])]


def _control(result: Row) -> str:
    return str(result.get("from_name") or "label")


def _controls(rows: Sequence[Row], column: str) -> list[str]:
    annotations = (item for row in rows if isinstance(row.get(column), list) for item in row[column])
    results = (result for item in annotations if _is_annotation(item) for result in _labelling_results(item))
    return list(dict.fromkeys(map(_control, results)))
