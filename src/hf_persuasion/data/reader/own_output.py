"""Recognises the tags that `analyze` wrote, which are never to be taken for people's labels."""

from collections.abc import Sequence

from ...errors import InputError
from ..formats import column_key
from ..request import NO_CODE, Row
from ..values import cell_key, parse_numbers
from .columns import Columns

_PROBABILITY, _ADDED, _TICK = "p_", "persuasion_", "persuasion_has_"


def is_own_column(columns: Columns, name: str) -> bool:
    return column_key(name).startswith(_ADDED) or (column_key(name) == "strategy" and columns.is_sentence_output)


def holds_own_tags(columns: Columns, name: str, rows: Sequence[Row]) -> bool:
    """Whether the label column is to be left unread. One that was named as labels, or was edited, stops the run."""
    options, place = columns.options, f"{columns.table.name}: {name!r}"
    if options.trust_labels or not is_own_column(columns, name):
        return False
    if column_key(name) == "strategy":
        changed = _changed_ticks(columns, name, rows)
        changed = _changed_likeliest(columns, name, rows) if changed is None else changed
        if changed:
            cause = f"{place} holds a model's tags, {changed:,} of them changed. Nothing shows which a person has read"
            fix = "put people's labels in a column of their own; or if a person has checked every row, say so"
            raise InputError(cause, fix, "trust_labels")
        if not options.label_column:
            return True
    raise InputError(f"{place} holds a model's tags, not people's labels", "give the model instead", "model")


def _changed_likeliest(columns: Columns, name: str, rows: Sequence[Row]) -> int:
    probabilities = [own for own in columns.table.columns if column_key(own).startswith(_PROBABILITY)]
    cells = ([row.get(own) for row in rows] for own in probabilities)
    chances = zip(*(parse_numbers(column, columns.table.semicolons) for column in cells), strict=True)
    codes = [column_key(own).removeprefix(_PROBABILITY) for own in probabilities]
    labels = (column_key(cell_key(row.get(name))) for row in rows)
    return sum(
        bool(label) and dict(zip(codes, own, strict=True)).get(label) != max(own, key=lambda chance: chance or 0)
        for label, own in zip(labels, chances, strict=True)
    )


def _changed_ticks(columns: Columns, name: str, rows: Sequence[Row]) -> int | None:
    """A multi-label model's tags stand both in one cell and in a column a code. None for any other model."""
    ticks = {key.removeprefix(_TICK): own[0] for key, own in columns.by_key.items() if key.startswith(_TICK)}

    def is_changed(row: Row) -> bool:
        listed = {column_key(code) for code in cell_key(row.get(name)).split(";")} - {"", NO_CODE}
        return listed != {code for code, column in ticks.items() if cell_key(row.get(column)) == "1"}

    return sum(map(is_changed, rows)) if ticks else None
