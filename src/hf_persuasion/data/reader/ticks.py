"""Reads labels that stand in several columns: one for each code, ticked or 0/1, or one for each of a row's codes."""

from collections.abc import Sequence
from typing import Any

from ...errors import InputError
from ..formats import Formula, Table, quoted
from ..request import NO_CODE, Row
from .codes import as_written, folded, means_unlabelled

_TICKS = dict.fromkeys(("1", "x", "×", "yes", "y", "true", "t", "checked", "✓", "✔", "✔️", "☑", "☒", "✅"), True)
_TICKS |= dict.fromkeys(("0", "no", "n", "false", "f", "unchecked", "☐"), False)


def read_tick(cell: Any, code: str = "") -> bool | None:
    """None for an empty cell. Survey tools tick a column with its own name."""
    if isinstance(cell, Formula):
        raise ValueError(cell.problem)
    if means_unlabelled(written := as_written(cell)):
        return None
    if (word := folded(written)) not in _TICKS and word != folded(code):
        raise ValueError(f"{quoted([written])} is neither a tick nor empty; write 1 or x where the code applies, or 0")
    return _TICKS.get(word, True)


def holds_ticks(names: Sequence[str], rows: Sequence[Row]) -> bool:
    """Whether the columns are named for codes, and do not hold their names. One odd cell does not decide it."""
    cells = [(folded(cell), name) for row in rows for name in names if (cell := as_written(row.get(name)))]
    ticks = [word in _TICKS or word == folded(name) for word, name in cells if not means_unlabelled(word)]
    return 10 * sum(ticks) > 9 * len(ticks) or (sum(ticks) > 2 and ticks.count(False) == 1)


def ticked_codes(names: Sequence[str], row: Row) -> list[str]:
    """Nothing for a row that was not judged.

    That is an empty row, and a row of zeros has no code. But check boxes are all false until someone reads the row,
    so beside a column for no code a row of zeros was not judged either.
    """
    ticks = [read_tick(row.get(name), name) for name in names]
    ticked = [name for name, tick in zip(names, ticks, strict=True) if tick]
    return ticked or [NO_CODE] * (False in ticks and NO_CODE not in map(folded, names))


def check_ticks(table: Table, names: Sequence[str], rows: Sequence[tuple[int, Row]], multi_label: bool) -> None:
    """Refuse an empty cell that may mean either "no" or "not read"."""
    ticks = {number: _ticks(table, names, number, row) for number, row in rows}
    if not multi_label:
        return
    judged = {number: ticks[number] for number, row in rows if ticked_codes(names, row)}
    for index, name in enumerate(names):
        has_zeros = folded(name) != NO_CODE and any(own[index] is False and any(own) for own in judged.values())
        if has_zeros and (gaps := [number for number, own in judged.items() if own[index] is None]):
            problem = (
                f"{name!r} is empty in {len(gaps):,} of the labelled rows, and elsewhere has 0 where it does not "
                "apply; fill in 0 or 1, or empty the row's other codes"
            )
            raise table.error(gaps[0], problem)
    can_say_none = {NO_CODE, "other"} & set(map(folded, names)) or any(False in own for own in judged.values())
    if judged and not can_say_none and (empty := ticks.keys() - judged.keys()):
        cause = (
            f"{table.name}: {len(empty):,} rows have no tick, such as row {min(empty)}. "
            "Nothing shows whether they have no code or were not read"
        )
        fix = f"write 0 in those that were read, or tick them in a column {NO_CODE!r} and name that too"
        raise InputError(cause, fix, "label_column")


def _ticks(table: Table, names: Sequence[str], number: int, row: Row) -> list[bool | None]:
    ticks = []
    for name in names:
        try:
            ticks.append(read_tick(row.get(name), name))
        except ValueError as error:
            raise table.error(number, f"in {name!r}, {error}") from None
    return ticks
