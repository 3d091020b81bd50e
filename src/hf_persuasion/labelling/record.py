"""Which model gave a file's labels, on what prompt, and when."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from ..data.request import Row
from ..data.values import CellError, cell_key, parse_dates
from ..errors import InputError


class Record(NamedTuple):
    """`prompt` is None if its row was deleted, and the days are if their column was."""

    llm: str
    prompt: str | None
    first_day: date | None
    last_day: date | None


def read_record(rows: Iterable[Row]) -> Record | None:
    """From the rows that `code` wrote, in any order. None if they name no model."""
    cells: dict[str, dict[str, None]] = {"llm": {}, "prompt": {}, "coded_on": {}}
    for row in rows:
        for column, seen in cells.items():
            if cell := cell_key(row.get(column)):
                seen[cell.replace("\r\n", "\n")] = None
    models, prompts, written = map(list, cells.values())
    if not models:
        return None
    if len(models) > 1 or len(prompts) > 1:
        raise InputError("the predictions come from more than one model or prompt", "keep each run in its own file")
    try:
        days = [moment.date() for moment in parse_dates(written) if moment]
    except CellError as error:
        raise InputError(f"in the predictions' column 'coded_on', {error}", "or use the file as written") from None
    return Record(models[0], prompts[0] if prompts else None, min(days, default=None), max(days, default=None))
