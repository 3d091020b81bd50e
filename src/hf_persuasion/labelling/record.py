"""Which model gave a file's labels, on what prompt, when, and for what kind of study."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from ..data.formats import column_key
from ..data.reader import ReadOptions
from ..data.reader.columns import TEXT_NAMES, Columns
from ..data.request import Row
from ..data.tables import open_table
from ..data.values import CellError, cell_key, parse_dates
from ..errors import InputError
from .sheets import KEY_COLUMN
from .study import STUDY_COLUMN, Study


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


def open_columns_of(source: Any, read: ReadOptions) -> Columns:
    """Of a file of predictions. Its text may be in a column named like the table's own."""
    return Columns(open_table(source, {*TEXT_NAMES, text_key(read)}), ReadOptions())


def text_key(read: ReadOptions) -> str:
    return column_key(read.sentence_column or read.text_column or "text")


def recorded_studies(sources: Iterable[Any], read: ReadOptions) -> dict[str, Study]:
    """By name, for those files that `code` wrote."""
    studies = {}
    for file in (open_columns_of(source, read) for source in sources):
        if file.first(KEY_COLUMN) and file.first("llm"):
            cells = file.filled(file.first(STUDY_COLUMN) or "")
            if not (study := Study.from_cell(cell_key(cells[0]) if cells else "")):
                raise InputError(f"{file.table.name}: {STUDY_COLUMN!r} is damaged", "use the file as it was written")
            studies[file.table.name] = study
    return studies
