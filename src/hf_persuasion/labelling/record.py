"""Which model gave a file's labels, on what prompt, when, and for what kind of study."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from ..data.reader import ReadOptions
from ..data.reader.codes import folded
from ..data.reader.columns import Columns
from ..data.request import Corpus, Row
from ..data.tables import open_table
from ..data.values import CellError, cell_key, parse_dates
from ..errors import InputError
from ..files import PathLike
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


def with_recorded_study(read: ReadOptions, files: Iterable[PathLike]) -> ReadOptions:
    """Add what `code` was told when it wrote these files, where the user has said nothing."""
    for file in filter(Path.is_file, map(Path, files)):
        study = _recorded_study(Columns(open_table(file, {KEY_COLUMN, "text", "sentence"}), ReadOptions()))
        if study and study != Study():
            read = replace(read, **{name: getattr(read, name) or own for name, own in study._asdict().items()})
    return read


def refuse_other_study(file: Columns, corpus: Corpus) -> None:
    """Labels for both sides of a dialogue serve for either."""
    if not (study := _recorded_study(file)):
        return
    cause, fix = f"{file.table.name} was coded with", "have the table coded again, or read it the same way"
    if study.multi_label and not corpus.multi_label:
        raise InputError(f"{cause} several codes at a time", fix, "multi_label")
    if corpus.multi_label and not study.multi_label:
        raise InputError(f"{cause} one code at a time", "have the table coded again", "multi_label")
    if study.unit != corpus.unit:
        raise InputError(f"{cause} the unit {study.unit!r}", fix, "unit", [study.unit])
    if study.speaker and folded(study.speaker) != folded(corpus.speaker or ""):
        raise InputError(f"{cause} the speaker {study.speaker!r} alone", fix, "speaker", [study.speaker])


def _recorded_study(file: Columns) -> Study | None:
    """None unless `code` wrote the file."""
    if not (file.first(KEY_COLUMN) and file.first("llm")):
        return None
    cells = file.filled(file.first(STUDY_COLUMN) or "")
    if not (study := Study.from_cell(cell_key(cells[0]) if cells else "")):
        raise InputError(f"{file.table.name}: {STUDY_COLUMN!r} is damaged", "use the file as it was written")
    return study
