"""Puts a sheet's rows under their headings, and writes them as a workbook or a plain table."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len

from ..data.formats import file_format
from ..data.request import NO_CODE, Row
from ..data.writers import write_rows
from ..outputs import OutputFile
from .codebook import CODE_SEPARATOR, Codebook
from .sheets import CONTEXT, KEY_COLUMN, NOT_TO_CODE, TALK_COLUMN, TO_SETTLE
from .study import STUDY_COLUMN, Study
from .ticks import NONE_DISPUTED, title_of

FOR_JOINING = (KEY_COLUMN, "drawn", "codes", STUDY_COLUMN)
# What the tallest row of a workbook is sure to show, and half of what a cell holds, as an emoji counts twice.
_LINES_IN_A_ROW, _LONGEST_CELL = 24, 16_000


@dataclass
class Layout:
    """`answers` are the columns to fill in. `texts` hold the text: the first, and those that a long one runs on in."""

    study: Study
    codebook: Codebook
    columns: list[str]
    rows: list[Row]
    answers: list[str]
    texts: list[str]
    settles: bool


def text_width(study: Study) -> int:
    return 90 if study.noun == "message" else 58


def write_sheet(
    path: OutputFile, rows: Sequence[Row], codebook: Codebook, study: Study, votes: Sequence[str] = ()
) -> None:
    """`votes` are the columns with the coders' labels, on a sheet of disagreements."""
    if file_format(Path(path)) == "xlsx":
        # Importing openpyxl takes longer than the rest of a small job.
        from .workbook import write_workbook

        write_workbook(path, _lay_out(rows, codebook, study, votes, text_width(study)))
    else:
        layout = _lay_out(rows, codebook, study, votes, None)
        write_rows(path, layout.columns, layout.rows)


def _lay_out(rows: Sequence[Row], codebook: Codebook, study: Study, votes: Sequence[str], width: int | None) -> Layout:
    settles = rows[0]["drawn"] == TO_SETTLE
    answers = ["strategy"]
    if study.multi_label:
        answers = [*map(title_of, codebook.definitions), NONE_DISPUTED if settles else NO_CODE]
    parts = [_parts(row["sentence"], width) for row in rows]
    texts = [study.noun, *(f"continued {number}" for number in range(2, 1 + max(map(len, parts))))]
    alone = study.noun == "message"
    first = "number" if alone else study.whole
    around = [] if alone else [TALK_COLUMN if study.speaker_column else "whole_request"]
    # On a coder's sheet, the rows above show the talk so far. It is kept for the sheet of disagreements.
    rest = ["comment", *around] if study.speaker_column and not settles else [*around, "comment"]
    known = [name for name in ("id", "position", "speaker") if any(row.get(name) for row in rows)]
    if alone and all(row["position"] == 1 for row in rows):
        known.remove("position")
    columns = [first, *known, texts[0], *votes, *answers, *texts[1:], *rest, *FOR_JOINING]
    if not study.cell:
        columns.remove(STUDY_COLUMN)

    shared = {"codes": f" {CODE_SEPARATOR} ".join(codebook.definitions), STUDY_COLUMN: study.cell}
    laid = []
    for row, own in zip(rows, parts, strict=True):
        talk = row["whole_request"] or ""
        cells = row | shared | {first: row["request"], TALK_COLUMN: talk.replace(" ¶ ", "\n") if settles else talk}
        cells |= dict(zip(texts, own, strict=False))
        cells |= dict.fromkeys(answers, NOT_TO_CODE if row["drawn"] == CONTEXT else None)
        laid.append({name: cells.get(name) for name in columns})
    return Layout(study, codebook, columns, laid, answers, texts, settles)


def wrapped(text: str, width: int) -> list[str]:
    """About the lines that a column of this width makes of a text. They join to give it back."""
    lines = []
    for paragraph in text.splitlines(keepends=True):
        columns = cell_len(paragraph)
        if columns <= width:
            lines.append(paragraph)
        else:
            fitting = max(width * len(paragraph) // columns, 1)
            lines += textwrap.wrap(paragraph, fitting, replace_whitespace=False, drop_whitespace=False)
    return lines


def _parts(text: str, width: int | None) -> list[str]:
    """A text that one cell cannot show runs on in others. Keys overlook the arrows, as they do all punctuation."""
    parts = [text]
    if width and len(lines := wrapped(text, width)) > _LINES_IN_A_ROW:
        parts = ["".join(lines[at : at + _LINES_IN_A_ROW]) for at in range(0, len(lines), _LINES_IN_A_ROW)]
    parts = [part[at : at + _LONGEST_CELL].strip() for part in parts for at in range(0, len(part), _LONGEST_CELL)] or [
        ""
    ]
    return [*(f"{part} →" for part in parts[:-1]), parts[-1]]
