"""Recognises the tags that `analyze` wrote, which are never to be taken for people's labels."""

from collections.abc import Sequence

from ...errors import InputError
from ..formats import column_key
from ..request import Row
from ..values import cell_key, parse_numbers
from .columns import Columns

_PROBABILITY, _ADDED = "p_", "persuasion_"


def is_own_column(columns: Columns, name: str) -> bool:
    return column_key(name).startswith(_ADDED) or (column_key(name) == "strategy" and columns.is_sentence_output)


def holds_own_tags(columns: Columns, name: str, rows: Sequence[Row]) -> bool:
    """Whether the label column is to be left unread. One that was named as labels, or was edited, stops the run."""
    options, place = columns.options, f"{columns.table.name}: {name!r}"
    if options.trust_labels or not is_own_column(columns, name):
        return False
    if column_key(name) == "strategy":
        probabilities = [own for own in columns.table.columns if column_key(own).startswith(_PROBABILITY)]
        cells = ([row.get(own) for row in rows] for own in probabilities)
        chances = zip(*(parse_numbers(column, columns.table.semicolons) for column in cells), strict=True)
        codes = [column_key(own).removeprefix(_PROBABILITY) for own in probabilities]
        labels = (column_key(cell_key(row.get(name))) for row in rows)
        changed = sum(
            bool(label) and dict(zip(codes, own, strict=True)).get(label) != max(own, key=lambda chance: chance or 0)
            for label, own in zip(labels, chances, strict=True)
        )
        if changed:
            cause = f"{place} holds a model's tags, {changed:,} of them changed. Nothing shows which a person has read"
            fix = "put people's labels in a column of their own; or if a person has checked every row, say so"
            raise InputError(cause, fix, "trust_labels")
        if not options.label_column:
            return True
    raise InputError(f"{place} holds a model's tags, not people's labels", "give the model instead", "model")
