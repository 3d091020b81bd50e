"""Reads a column of labels that a machine gave. Machines leave gaps and slips, so no single cell stops the run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ...errors import InputError
from ..request import NO_CODE, Request, Row
from ..values import CellError, parse_list, parse_numbers
from .codes import as_written, codes_in_cells, folded
from .columns import Columns
from .entries import Entry
from .options import as_values
from .own_output import is_own_column
from .ticks import holds_ticks, ticked_codes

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
    labels: list[tuple[str, ...]]
    confidence: np.ndarray | None
    probabilities: dict[str, np.ndarray]
    taken: list[str]
    unusable: list[str]
    # Whether `analyze` wrote them.
    ours: bool = False
    multi_label: bool = False
    # The columns of ticks, if the labels are their names.
    ticked: Sequence[str] = ()


def read_predicted(columns: Columns, entries: Sequence[Entry], requests: Sequence[Request]) -> list[Predicted]:
    """A predictor for each column. With several codes, columns of ticks are one predictor's, a column a code."""
    names = columns.predictions
    rows = [row for entry in entries for _, row in entry.rows] if names else []
    if not (columns.options.multi_label and holds_ticks(names, rows)):
        return [_read_column(columns, name, entries, requests) for name in names]

    def as_one_cell(row: Row) -> Row:
        try:
            codes = ticked_codes(names, row)
        except ValueError:
            codes = []
        return row | {names[0]: {"labels": codes} if codes else None}

    entries = [entry._replace(rows=[(number, as_one_cell(row)) for number, row in entry.rows]) for entry in entries]
    return [replace(_read_column(columns, names[0], entries, requests), ticked=names)]


def _read_column(columns: Columns, name: str, entries: Sequence[Entry], requests: Sequence[Request]) -> Predicted:
    options = columns.options
    sure, of_code = columns.beside_prediction(name)
    sure = None if options.multi_label else sure
    parts = [
        part for entry, request in zip(entries, requests, strict=True) for part in _parts(columns, name, entry, request)
    ]
    if columns.row_is_unit:
        rows = [row for row, _ in parts]
    else:
        rows = list(_a_row_a_sentence(columns, name, [*filter(None, [sure]), *of_code.values()], parts))
    if side := columns.speakers.studied:
        speakers = (speaker for request in requests for speaker in request.speakers or ())
        rows = [row if speaker == side else {} for row, speaker in zip(rows, speakers, strict=True)]
    given, of_text = [row.get(name) for row in rows], cache(_answer)
    answers = [of_text(cell) if isinstance(cell, str) else _answer(cell) for cell in given]
    labels = [codes for codes, _ in answers]
    if options.multi_label:
        kept = set(map(folded, as_values(options.keep_label)))
        split = codes_in_cells({cell for own in labels for cell in own}, kept)
        labels = [tuple(code for cell in own for code in split[cell]) for own in labels]
    found = Predicted(name, [request.sentences for request in requests], rows, labels, None, {}, [], [])
    found.ours, found.multi_label = is_own_column(columns, name), options.multi_label

    if set(map(folded, of_code)).isdisjoint(folded(code) for own in labels for code in own):
        of_code = {}
    cells = [[row.get(column) for row in rows] for column in of_code.values()]
    scores = [None if options.multi_label else score for _, score in answers]
    if (chances := _chances(cells, columns)) is not None:
        found.probabilities, found.taken = dict(zip(of_code, chances, strict=True)), list(of_code.values())
    elif (chances := _chances([[row.get(sure) for row in rows] if sure else scores], columns)) is not None:
        found.confidence, found.taken = chances[0], [sure or name]
    else:
        found.unusable = [*filter(None, [sure]), *of_code.values()]
    return found


def _parts(columns: Columns, name: str, entry: Entry, request: Request) -> Iterator[tuple[Row, int]]:
    """A row for each text, turn or sentence, with its number of sentences. Coders' rows may repeat one."""
    shared: dict[int, tuple[list[Row], int]] = {}
    for index, (_, row) in enumerate(entry.rows):
        own = range(len(request.sentences))[entry.of_row(index)]
        if own:
            shared.setdefault(own.start, ([], len(own)))[0].append(row)
    for rows, size in shared.values():
        filled = (rows[1:] and [row for row in rows if as_written(row.get(name))]) or rows
        # The sentences of a message each bring their codes.
        joined = columns.options.unit == "message" and len(filled) > 1
        yield filled[0] | {name: [row.get(name) for row in filled]} if joined else filled[0], size


def _a_row_a_sentence(
    columns: Columns, name: str, beside: list[str], parts: Sequence[tuple[Row, int]]
) -> Iterator[Row]:
    several = columns.options.multi_label
    # Semicolons then stand between one sentence's codes.
    marks = "|>\n" if several else _SEPARATORS
    lists = [[row.get(name)] if several and size == 1 else _items(row.get(name), size, marks) for row, size in parts]
    shapes = [(len(items), size) for items, (_, size) in zip(lists, parts, strict=True) if any(map(as_written, items))]
    whole = sum(given != size > 1 if several else given == 1 < size for given, size in shapes)
    of_texts = whole > sum(given == size > 1 for given, size in shapes)
    if of_texts and 2 * (sum(size > 1 for _, size in shapes) if several else whole) > len(shapes):
        raise InputError(
            f"{columns.table.name}: {name!r} gives one label to a whole text, and most texts have several sentences",
            "if each text is to be labelled and counted whole, give 'message'",
            "unit",
            ["message"],
        )
    for (row, size), given in zip(parts, lists, strict=True):
        if of_texts and (several or len(given) == 1):
            items: list[Any] = [given] * size
        else:
            items = given if len(given) == size else [MISFIT if given else None] * size
        numbers = {column: own for column in beside if len(own := _items(row.get(column), size, "|;")) == size}
        for place, item in enumerate(items):
            yield row | {name: item} | {column: own[place] for column, own in numbers.items()}


def _items(cell: Any, sentences: int, separators: str = _SEPARATORS) -> list[Any]:
    if isinstance(cell, str) and sentences == 1 and not cell.lstrip().startswith("["):
        return [cell] if cell.strip() else []
    try:
        return parse_list(cell, separators) or []
    except ValueError:
        return [cell]


def _answer(cell: Any) -> tuple[tuple[str, ...], Any]:
    """One sentence's labels, and their score. `analyze` and the pipeline give a sentence as an object."""
    items = list(_flat(cell))
    score = items[0].get("score") if items and isinstance(items[0], dict) else None
    return tuple(code for item in items for code in _codes(item)), score


def _flat(cell: Any) -> Iterator[Any]:
    for item in _items(cell, 1):
        yield from [item] if item is cell or isinstance(item, dict) else _flat(item)


def _codes(item: Any) -> list[str]:
    """A multi-label model's empty list is an answer, unlike an empty cell."""
    if isinstance(item, dict) and isinstance(item.get("labels"), list):
        return list(map(as_written, item["labels"])) or [NO_CODE]
    code = as_written(item.get("label") if isinstance(item, dict) else item)
    return [code] if code else []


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
