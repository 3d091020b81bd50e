"""What a sheet remembers of the study that it is for, so that later commands need no flags."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..data.reader import ReadOptions
from ..data.reader.codes import folded
from ..errors import InputError

STUDY_COLUMN = "study"


class Study(NamedTuple):
    """Each field is one of `ReadOptions`. A sheet that records none of them has these defaults."""

    multi_label: bool = False
    unit: str = "sentence"
    speaker_column: str | None = None
    speaker: str | None = None

    @classmethod
    def of(cls, read: ReadOptions) -> "Study":
        return cls(read.multi_label, read.unit or "sentence", read.speaker_column, read.speaker)

    @classmethod
    def from_cell(cls, cell: str) -> "Study | None":
        """None if the cell is damaged."""
        try:
            study = cls(**json.loads(cell or "{}"))
        except (ValueError, TypeError):
            return None
        names = all(isinstance(name, str | None) for name in (study.speaker_column, study.speaker))
        return study if names and study.unit in ("sentence", "message") else None

    @property
    def cell(self) -> str:
        """In ASCII, which a CSV file of any encoding keeps."""
        chosen = {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}
        return json.dumps(chosen) if chosen else ""

    @property
    def noun(self) -> str:
        """What gets a label."""
        return "turn" if self.unit == "message" and self.speaker_column else self.unit

    @property
    def whole(self) -> str:
        """What is drawn."""
        return "dialogue" if self.speaker_column else "message" if self.unit == "message" else "request"


def with_studies(read: ReadOptions, sheets: Mapping[str, Study]) -> ReadOptions:
    """Add what the sheets, by name, remember to what the user said. A sheet of both sides serves for either."""
    said: dict[str, Any] = {"multi_label": read.multi_label or None, "unit": read.unit, "speaker": read.speaker}
    for option in said:
        value, source = said[option], "this run"
        for name, study in sheets.items():
            if (own := getattr(study, option)) is None:
                continue
            if value is None:
                value, source = own, name
            elif folded(str(own)) != folded(str(value)):
                raise InputError(
                    f"{name} is for {_in_words(option, own)}, and {source} is for {_in_words(option, value)}",
                    f"give sheets of one kind, and leave out --{option.replace('_', '-')}: the sheets remember it",
                )
        if value and value != Study._field_defaults[option]:
            read = replace(read, **{option: value})
    columns = (study.speaker_column for study in sheets.values())
    return replace(read, speaker_column=read.speaker_column or next(filter(None, columns), None))


def _in_words(option: str, value: object) -> str:
    if option == "multi_label":
        return "several codes at a time" if value else "one code at a time"
    return f"the speaker {value!r}" if option == "speaker" else "whole messages" if value == "message" else "sentences"
