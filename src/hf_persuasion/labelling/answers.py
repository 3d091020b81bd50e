"""Turns a sheet that was labelled in an annotation tool back into the rows that its coders would have filled in."""

from dataclasses import replace

from ..data.formats import Table, column_key
from ..data.reader import ReadOptions
from ..data.reader.annotations import Coding, LabelColumn, is_export
from ..data.reader.columns import Columns
from ..data.request import Row
from ..data.values import cell_key
from .codebook import CODE_SEPARATOR
from .sheets import TEXT_COLUMNS


def as_filled_in(sheet: Table, read: ReadOptions) -> Table:
    """A row for each answer, with `strategy` and, if there are several, `coder`. Any other sheet stays as it is."""
    text = next((name for name in TEXT_COLUMNS if name in map(column_key, sheet.columns)), "sentence")
    plain = replace(read, multi_label=False, unit=None, speaker_column=None, speaker=None)
    columns = Columns(sheet, replace(plain, sentence_column=text, id_column="none"))
    if not (columns.first(text) and is_export(columns)):
        return sheet
    columns.settle()
    numbered = list(sheet.rows())
    labels = LabelColumn(columns, [row for _, row in numbered])
    answers: list[tuple[int, Row, Coding]] = []
    for number, row in numbered:
        try:
            codings = [coding for coding in labels.read(row) if not coding.rejects]
        except ValueError as error:
            raise sheet.error(number, error) from None
        answers += [(number, row, coding) for coding in codings or [Coding("")]]

    several = len({coding.coder for _, _, coding in answers} - {""}) > 1
    kept = [name for name in sheet.columns if column_key(name) not in ("strategy", "coder", column_key(labels.name))]
    rows = [
        (number, {name: row.get(name) for name in kept} | _cells(coding, several)) for number, row, coding in answers
    ]
    return Table(sheet.name, lambda: iter(rows), [*kept, "strategy", "coder"], sheet.path)


def _cells(coding: Coding, named: bool) -> Row:
    given = (*coding.classes, *(label for mark in coding.marks for label in mark.labels))
    return {"strategy": CODE_SEPARATOR.join(dict.fromkeys(map(cell_key, given))), "coder": coding.coder * named}
