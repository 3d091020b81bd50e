"""Reads sentence labels."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..request import STRATEGIES, Request
from ..values import is_missing, parse_list
from .columns import Columns
from .entries import Entry


def add_labels(columns: Columns, entries: Sequence[Entry], requests: Sequence[Request], column: str) -> None:
    spellings: Counter[str] = Counter()
    for entry, request in zip(entries, requests, strict=True):
        number, row = entry.rows[0]
        try:
            cells = (
                [cells.get(column) for _, cells in entry.rows]
                if columns.sentence
                else parse_list(row.get(column), "|;\n,")
            )
        except ValueError as error:
            raise columns.table.error(number, f"in {column!r}, {error}") from None
        labels = [_label(cell) for cell in cells or ()]
        if any(labels):
            if len(labels) != len(request.sentences):
                raise columns.table.error(
                    number,
                    f"{len(labels)} labels for {len(request.sentences)} sentences; give one label a sentence, or "
                    "fix the split with a 'sentences' column or one sentence a row (--sentence-column)",
                )
            request.strategies = labels
            spellings.update(label for label in labels if label)
    # Labels that differ only in case are one label, under its commonest spelling.
    usual = {label.casefold(): label for label, _ in reversed(spellings.most_common())} | {s: s for s in STRATEGIES}
    for request in requests:
        if request.strategies:
            request.strategies = [label and usual[label.casefold()] for label in request.strategies]


def _label(cell: Any) -> str | None:
    # "none" can be a code in a codebook, unlike the other spellings of a missing value.
    if cell is None or (is_missing(cell) and str(cell).strip().casefold() != "none"):
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
