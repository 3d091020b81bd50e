"""Reads a column of labels that a machine gave. Machines leave gaps and slips, so no single cell stops the run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..request import Request, Row
from ..values import CellError, parse_list, parse_numbers
from .codes import as_written, folded
from .columns import Columns
from .entries import Entry
from .own_output import is_own_column

# In place of the labels of a list that is longer or shorter than its request.
MISFIT = "(a list that does not fit the sentences)"

_SEPARATORS = "|;\n>,"
# Numbers up to this are a rating, and no percentage.
_RATING = 10


@dataclass
class Predicted:
    """`sentences` are each request's, as read. The other fields have an item a sentence, empty or NaN in a gap.

    `taken` names the columns that gave `confidence` or `probabilities`, and `unusable` those that only seemed to.
    """

    column: str
    sentences: list[list[str]]
    rows: list[Row]
    labels: list[str]
    confidence: np.ndarray | None
    probabilities: dict[str, np.ndarray]
    taken: list[str]
    unusable: list[str]
    # Whether `analyze` wrote them.
    ours: bool = False


def read_predicted(columns: Columns, name: str, entries: Sequence[Entry], requests: Sequence[Request]) -> Predicted:
    sure, of_code = columns.beside_prediction(name)
    beside = [*filter(None, [sure]), *of_code.values()]
    if columns.sentence:
        rows = [row for entry in entries for row in _first_filled(entry, name)]
    else:
        rows = list(_a_row_a_sentence(columns, name, beside, entries, requests))
    items = [_only_item(row.get(name)) for row in rows]
    labels = [as_written(item.get("label") if isinstance(item, dict) else item) for item in items]
    found = Predicted(name, [request.sentences for request in requests], rows, labels, None, {}, [], [])
    found.ours = is_own_column(columns, name)

    if set(map(folded, of_code)).isdisjoint(map(folded, labels)):
        of_code = {}
    cells = [[row.get(column) for row in rows] for column in of_code.values()]
    # `analyze` and the pipeline give a sentence as an object.
    scores = [item.get("score") if isinstance(item, dict) else None for item in items]
    if (chances := _chances(cells, columns)) is not None:
        found.probabilities, found.taken = dict(zip(of_code, chances, strict=True)), list(of_code.values())
    elif (chances := _chances([[row.get(sure) for row in rows] if sure else scores], columns)) is not None:
        found.confidence, found.taken = chances[0], [sure or name]
    else:
        found.unusable = [*filter(None, [sure]), *of_code.values()]
    return found


def _first_filled(entry: Entry, name: str) -> list[Row]:
    """Several coders' rows may share a sentence."""
    rows: dict[int, Row] = {}
    for place, (_, row) in zip(entry.places, entry.rows, strict=True):
        if not as_written(rows.get(place, {}).get(name)):
            rows[place] = row
    return list(rows.values())


def _a_row_a_sentence(
    columns: Columns, name: str, beside: list[str], entries: Sequence[Entry], requests: Sequence[Request]
) -> Iterator[Row]:
    rows, sizes = [_filled_row(entry, name) for entry in entries], [len(request.sentences) for request in requests]
    lists = [_items(row.get(name), size) for row, size in zip(rows, sizes, strict=True)]
    shapes = [(len(items), size) for items, size in zip(lists, sizes, strict=True) if items]
    whole = sum(given == 1 < size for given, size in shapes)
    of_texts = whole > sum(given == size > 1 for given, size in shapes)
    if of_texts and 2 * whole > len(shapes):
        text = columns.text or "text"
        raise InputError(
            f"{columns.table.name}: {name!r} gives one label to a whole text, and most texts have several sentences",
            f"if each text is one unit, to label and to count, name {text!r}",
            "sentence_column",
            [text],
        )
    for row, size, given in zip(rows, sizes, lists, strict=True):
        filler = None if not given else given[0] if of_texts and len(given) == 1 else MISFIT
        items = given if len(given) == size else [filler] * size
        numbers = {column: own for column in beside if len(own := _items(row.get(column), size, "|;")) == size}
        for place, item in enumerate(items):
            yield row | {name: item} | {column: own[place] for column, own in numbers.items()}


def _filled_row(entry: Entry, name: str) -> Row:
    return next((row for _, row in entry.rows if as_written(row.get(name))), entry.rows[0][1])


def _items(cell: Any, sentences: int, separators: str = _SEPARATORS) -> list[Any]:
    if isinstance(cell, str) and sentences == 1 and not cell.lstrip().startswith("["):
        return [cell] if cell.strip() else []
    try:
        return parse_list(cell, separators) or []
    except ValueError:
        return [cell]


def _only_item(cell: Any) -> Any:
    items = _items(cell, 1)
    return items[0] if len(items) == 1 else MISFIT if items else None


def _chances(cells: list[list[Any]], columns: Columns) -> np.ndarray | None:
    """Numbers from 0 to 1, or per cent. None if the columns hold anything else."""
    try:
        values = np.array([parse_numbers(own, columns.table.semicolons) for own in cells], dtype=float)
    except CellError:
        return None
    if np.isnan(values).all():
        return None
    # The usual row sets the scale, so that a row of totals does not.
    usual = np.nanmedian(np.fmax.reduce(values))
    if usual < 0 or 1 < usual <= _RATING or usual > 100:
        return None
    values /= 100 if usual > 1 else 1
    return np.where((values >= 0) & (values <= 1), values, np.nan)
