"""Reads a cell of labels, as a person types it or as doccano, Label Studio and Prodigy export it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...errors import InputError
from ..formats import Formula, column_key, quoted
from ..request import Row
from ..values import cell_key, is_missing, parse_list
from .columns import LABEL_NAMES, Columns

_TASK_COLUMNS = ("annotations", "completions")
_CLASS_COLUMNS = ("label", "labels", "accept", "choice", "choices")
_SPAN_COLUMNS = ("label", "labels", "spans")
_LABEL_KEYS = ("labels", "label", "choices", "hypertextlabels", "taxonomy")


class Mark(NamedTuple):
    """Labels on a stretch of text. `text` is that stretch, where the tool records it."""

    start: int
    end: int
    labels: list[Any]
    text: str | None = None


@dataclass
class Coding:
    """What one coder gave one row: marked spans, classes for its whole text, or a list with a label a sentence."""

    coder: str
    marks: list[Mark] = field(default_factory=list)
    classes: list[Any] = field(default_factory=list)
    listed: list[Any] = field(default_factory=list)


class LabelColumn:
    """The column that holds the labels, if any. Its `name` is then not None."""

    def __init__(self, columns: Columns, rows: Sequence[Row]) -> None:
        self.columns = columns
        # doccano adds a list of comments, which in the CSV files of its archives is text.
        comments = rows[0].get("Comments")
        self._is_export = columns.row_is_annotation or isinstance(comments, list | str if columns.table.parts else list)
        given, tasks = columns.options.label_column, columns.first(*_TASK_COLUMNS)
        # Label Studio's full export has one column for all its controls, and the user knows a control by its name.
        controls = _controls(rows, tasks) if tasks else []
        self.control = next((name for name in controls if column_key(name) == column_key(given)), None)
        self.name = tasks if self.control else columns.find(given, *LABEL_NAMES, option="label_column")
        if self.name is None and given is None:
            self.name = tasks if controls else self._only(self._exported(rows))
        if self.name == tasks and self.control is None:
            self.control = self._only([name for name in controls if column_key(name) in LABEL_NAMES] or controls)
        # In an export, a list is the classes of the whole text.
        self.holds_classes = self._is_export and column_key(self.name) != "strategies"

    def read(self, row: Row) -> list[Coding]:
        columns, cell = self.columns, row.get(self.name or "")
        if cell is None or (isinstance(cell, str) and not cell):
            return []
        if columns.answer and row.get(columns.answer) != "accept":
            return []
        items = _items(cell, "" if columns.sentence or self.holds_classes else "|;\n,")
        if items and all(map(_is_annotation, items)):
            done = (item for item in items if not (item.get("was_cancelled") or item.get("skipped")))
            return [self._annotation(item, position) for position, item in enumerate(done, 1)]
        if self.name == "accept" and isinstance(row.get("options"), list):
            # A numbered choice is known by its text.
            texts = {option.get("id"): option.get("text") for option in row["options"] if isinstance(option, dict)}
            items = [texts.get(item) or item if isinstance(item, int) else item for item in items]
        return [self._coding(cell_key(row.get(columns.coder or "")), items)]

    def _exported(self, rows: Sequence[Row]) -> list[str]:
        """The columns in which a tool left labels. Those that a model wrote are never taken unasked."""
        columns, found = self.columns, []
        taken = map(column_key, (columns.options.outcome_column, *columns.options.context))
        for key in set(columns.by_key).difference(taken, ["persuasion_sentences"]):
            if key in _SPAN_COLUMNS or self._is_export:
                name = columns.by_key[key][0]
                with suppress(ValueError):
                    first = next((items[0] for row in rows if (items := _items(row.get(name), ""))), None)
                    if _mark(first) or (first is not None and self._is_export and key in _CLASS_COLUMNS):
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

    def _coding(self, coder: str, items: list[Any]) -> Coding:
        coding = Coding(coder)
        for item in items:
            if mark := _mark(item):
                coding.marks.append(mark)
            elif isinstance(item, dict):
                if not (labels := _labels(item)) and not set(item).intersection(_LABEL_KEYS):
                    raise ValueError(f"an object with {quoted(item)} is no label; give names, or spans with labels")
                coding.classes += labels
            else:
                (coding.classes if self.holds_classes or self.columns.sentence else coding.listed).append(item)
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
    return [result for result in results if isinstance(result.get("value"), dict) and _labels(result["value"])]


def _control(result: Row) -> str:
    return str(result.get("from_name") or "label")


def _controls(rows: Sequence[Row], column: str) -> list[str]:
    annotations = (item for row in rows if isinstance(row.get(column), list) for item in row[column])
    results = (result for item in annotations if _is_annotation(item) for result in _labelling_results(item))
    return list(dict.fromkeys(map(_control, results)))


def _labels(item: Row) -> list[Any]:
    found: Any = next(
        (item[key] for key in _LABEL_KEYS if not is_missing(item.get(key)) or item.get(key) == "none"), []
    )
    # A taxonomy gives each choice as its path from the root.
    return (
        [path[-1] if isinstance(path, list) and path else path for path in found]
        if isinstance(found, list)
        else [found]
    )


def _mark(item: Any) -> Mark | None:
    if isinstance(item, list | tuple) and len(item) == 3 and _are_offsets(item[:2]):
        return Mark(int(cell_key(item[0])), int(cell_key(item[1])), [item[2]])
    if isinstance(item, dict) and (labels := _labels(item)):
        offsets = item.get("globalOffsets") or item
        start, end = (offsets.get(f"{edge}_offset", offsets.get(edge)) for edge in ("start", "end"))
        if _are_offsets((start, end)):
            text = item["text"] if isinstance(item.get("text"), str) else None
            return Mark(int(cell_key(start)), int(cell_key(end)), labels, text)
        if "start" in item or "start_offset" in item:
            raise ValueError(f"a span runs from {start!r} to {end!r}; give its start and end in characters")
    return None


def _are_offsets(values: Sequence[Any]) -> bool:
    return all(cell_key(value).isdecimal() for value in values)
