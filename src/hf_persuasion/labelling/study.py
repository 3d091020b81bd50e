"""What a sheet, or a file from `code`, remembers of the study that it is for, so that later commands need no flags."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..data.reader import ReadOptions
from ..data.reader.codes import folded
from ..data.request import Corpus, nouns_for
from ..errors import InputError
from ..models.splitter import UNITS

STUDY_COLUMN = "study"


class Study(NamedTuple):
    """Each field is one of `ReadOptions`. A sheet that records none of them has these defaults."""

    multi_label: bool = False
    unit: str = "sentence"
    speaker_column: str | None = None
    speaker: str | None = None
    # Of dialogues alone.
    id_column: str | None = None

    @classmethod
    def of(cls, read: ReadOptions, corpus: Corpus | None = None) -> "Study":
        """Once the table is read, it shows whether it holds dialogues, and how it spells the speaker."""
        column, speaker = read.speaker_column or (read.speaker and "speaker"), read.speaker
        if corpus and corpus.dialogues:
            column, speaker = corpus.speaker_column or "none", corpus.speaker
        return cls(read.multi_label, read.unit or "sentence", column, speaker, column and read.id_column)

    @classmethod
    def from_cell(cls, cell: str) -> "Study | None":
        """None if the cell is damaged."""
        try:
            study = cls(**json.loads(cell or "{}"))
        except (ValueError, TypeError):
            return None
        names = all(isinstance(name, str | None) for name in (study.speaker_column, study.speaker, study.id_column))
        return study if names and study.unit in tuple(UNITS) else None

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != self._field_defaults[name]}

    @property
    def cell(self) -> str:
        """In ASCII, which a CSV file of any encoding keeps."""
        return json.dumps(self.chosen) if self.chosen else ""

    @property
    def noun(self) -> str:
        return nouns_for(self.unit, bool(self.speaker_column))[0]

    @property
    def whole(self) -> str:
        return nouns_for(self.unit, bool(self.speaker_column))[1]


def with_studies(read: ReadOptions, files: Mapping[str, Study]) -> ReadOptions:
    """Add what the files, by name, remember to what the user said. A file of both sides serves for either."""
    said: dict[str, Any] = {"multi_label": read.multi_label or None, "unit": read.unit, "speaker": read.speaker}
    for option in said:
        value, source = said[option], "this run"
        for name, study in files.items():
            if (own := getattr(study, option)) is None:
                continue
            if value is None:
                value, source = own, name
            elif folded(str(own)) != folded(str(value)):
                raise InputError(
                    f"{name} is for {_in_words(option, own)}, and {source} is for {_in_words(option, value)}",
                    f"give files of one kind, and leave out --{option.replace('_', '-')}: the files remember it",
                )
        if value and value != Study._field_defaults[option]:
            read = replace(read, **{option: value})
    for option in ("speaker_column", "id_column"):
        named: list[Any] = [getattr(source, option) for source in (read, *files.values())]
        read = replace(read, **{option: next(filter(None, named), named[0])})
    return read


def _in_words(option: str, value: object) -> str:
    if option == "multi_label":
        return "several codes at a time" if value else "one code at a time"
    return f"the speaker {value!r}" if option == "speaker" else "whole messages" if value == "message" else "sentences"
