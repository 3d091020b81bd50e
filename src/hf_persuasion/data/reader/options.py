"""What the user says about how to read a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...errors import InputError
from ...files import PathLike
from ...models.splitter import UNITS


class Learned(NamedTuple):
    """How the table that a model learned from held its dialogues."""

    speaker_column: str
    id_column: str | None
    speaker: str | None


@dataclass(frozen=True)
class ReadOptions:
    """How to read DATA. A column left as None goes by its usual name, if the table has it; "none" turns that off."""

    text_column: str | None = None
    sentence_column: str | None = None
    # Several columns hold a code each, as ticks or by name.
    label_column: str | Sequence[str] | None = None
    outcome_column: str | None = None
    id_column: str | None = None
    context: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    # The outcome values that mean success.
    positive: str | Sequence[str] | None = None
    split: str | None = None
    sheet: str | None = None
    format: str | None = None
    source: PathLike | None = None
    within: str | None = None
    # The values that mean failure. With both kinds named, any other value is set aside.
    negative: str | Sequence[str] | None = None
    # Whether the outcomes are counts or amounts, however much they look like codes.
    amounts: bool = False
    coder_column: str | None = None
    # Labels that are meant as they are, though they look like a slip or like two labels.
    keep_label: str | Sequence[str] | None = None
    # 0 for a table without a header.
    header_row: int | None = None
    encoding: str | None = None
    # One character, or comma, semicolon, tab or bar.
    separator: str | None = None
    # What is a request in plain text: each of its "lines", or the "whole".
    txt: str | None = None
    # Whether people gave the labels, each to its sentence, however much they look like a machine's or misplaced.
    trust_labels: bool = False
    # Columns of labels that a machine gave. They are never read as people's.
    prediction_column: str | Sequence[str] | None = None
    # Whether a sentence has any number of codes. Sheets and models remember this, the unit and the speaker.
    multi_label: bool = False
    # What gets a label: a "sentence", or a whole "message".
    unit: str | None = None
    # Who said each row, or "none" if that is not known. Either way, rows that share an id are then a dialogue.
    speaker_column: str | None = None
    # The one side to study.
    speaker: str | None = None
    # Set from a model, and not by the user.
    learned: Learned | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.unit not in UNITS:
            raise InputError(f"{self.unit!r} is no unit", f"choose {' or '.join(UNITS)}", "unit", list(UNITS))
        if self.speaker and is_off(self.speaker_column):
            raise InputError(f"no column says which rows are by {self.speaker!r}", "name it", "speaker_column")


def is_off(column: str | None) -> bool:
    return column is not None and column.casefold() == "none"


def as_values(given: str | Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    return [str(value) for value in given] if isinstance(given, list | tuple | set) else [str(given)]
