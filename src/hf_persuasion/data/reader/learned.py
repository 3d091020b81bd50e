"""Reads a table as dialogues because its model learned from dialogues."""

from dataclasses import replace

from ...errors import InputError
from ...progress import log
from ..formats import column_key
from ..values import cell_key
from .codes import as_written, folded
from .columns import DIALOGUE_IDS, Columns
from .options import ReadOptions, is_off


def as_learned(columns: Columns) -> ReadOptions:
    """Use the model's columns where the table has them. What the user or a sheet said stands."""
    read = columns.options
    if not (learned := read.learned):
        return read
    speakers, ids = (
        None if is_off(name) else columns.first(column_key(name), *usual)
        for name, usual in ((learned.speaker_column, ("speaker",)), (learned.id_column, DIALOGUE_IDS))
    )
    speakers, side = read.speaker_column or speakers, read.speaker or learned.speaker
    if not speakers and not read.speaker:
        joined = bool(read.id_column or ids) and _repeats(columns, read.id_column or ids)
        if side and (joined or _names(columns, side)):
            cause = f"{columns.table.name}: the model learned only what {side!r} says, and no column says who spoke"
            raise InputError(cause, "name that column, or none if every row is theirs,", "speaker_column")
        if not joined:
            whose = f" as what {side!r} says" if side else ""
            log.warning("The model learned from dialogues. Each text is taken on its own%s, and has no score.", whose)
            return read
        speakers = "none"
    side = None if is_off(speakers) else side
    return replace(read, speaker_column=speakers, speaker=side, id_column=read.id_column or ids)


def _repeats(columns: Columns, name: str | None) -> bool:
    column = columns.find(name, "id", option="id_column")
    keys = [cell_key(row.get(column)) for row in columns.sample] if column else []
    return 0 < len(set(filter(None, keys))) < len(keys)


def _names(columns: Columns, speaker: str) -> bool:
    return any(folded(as_written(cell)) == folded(speaker) for row in columns.sample for cell in row.values())
