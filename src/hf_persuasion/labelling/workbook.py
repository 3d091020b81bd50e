"""Dresses a sheet as a workbook, with the codebook and advice on tabs of their own."""

from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from operator import itemgetter
from textwrap import shorten
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.dimensions import RowDimension

from ..data.request import NO_CODE, Row
from ..data.writers import text_cell
from ..errors import InputError
from ..outputs import OutputFile
from ..printable import printable
from .built_in import BORDERS, TIES
from .filled import listed_codes
from .layout import FOR_JOINING, Layout, text_width, wrapped
from .sheets import CODEBOOK_TAB, CONTEXT, NOT_TO_CODE, TALK_COLUMN, TEXT_COLUMNS
from .strategies import DEFINITIONS
from .ticks import NONE_DISPUTED, title_of

_WIDTHS = {"request": 10, "dialogue": 11, "number": 10, "id": 9, "position": 10, "speaker": 13, "strategy": 20}
_WIDTHS |= {"whole_request": 75, "comment": 25}
_MOST_ROWS, _TALLEST_ROW = 1_048_576, 409
# Past this width in all, the codes' headings are turned upright, so that the codes stay on the screen with the text.
_ROOM_FOR_CODES, _UPRIGHT_LETTERS = 70, 18
_TO_FILL, _SHUT, _FAINT = "FFF8D6", "E4E6EA", "8B929C"
_NO_CODE_MEANS = "Done, and none of the codes applies."
_BORDER_RULES = (TIES, *(f"{codes.capitalize()}? {rule}" for codes, rule in BORDERS.items()))


def write_workbook(path: OutputFile, layout: Layout) -> None:
    if len(layout.rows) >= _MOST_ROWS:
        raise InputError(f"{len(layout.rows):,} rows are more than a workbook holds", "write a .csv", "output")
    book, codebook = Workbook(write_only=True), layout.codebook
    with path.writing() as staged:
        try:
            _add_rows(book, layout)
            tab = _Tab(book, CODEBOOK_TAB, {"strategy": 22, "definition": 70, "example": 70})
            definitions = codebook.definitions | ({NO_CODE: _NO_CODE_MEANS} if layout.study.multi_label else {})
            for code, definition in definitions.items():
                tab.append([code, definition, "\n".join(codebook.examples.get(code, ()))], [_Look()] * 3)
            tab = _Tab(book, "How to fill", {"How to fill the sheet": 120})
            for line in _advice(layout):
                tab.append([line], [_Look()])
        finally:
            # Saving is also what removes openpyxl's temporary copy of the rows.
            book.save(staged)


def _advice(layout: Layout) -> Iterator[str]:
    study = layout.study
    noun, several = study.noun, study.multi_label
    if several and layout.settles:
        yield (
            "Only the yellow cells are in dispute. Type x under each of those codes that applies, or else under "
            f"'{NONE_DISPUTED}'. The agreed codes hold either way. An empty row is not settled yet."
        )
    elif several:
        yield (
            f"Type x under each code that applies to the {noun}, or else under '{NO_CODE}'. An empty row means not "
            "done yet. Tab moves right, and Enter goes to the next row."
        )
    else:
        yield f"Give each {noun} the one strategy that fits it best. An empty cell means not done yet."
    if study.speaker and not layout.settles:
        yield f"Code only what {study.speaker} says. The rows marked {NOT_TO_CODE} are there to be read."
    if layout.texts[1:]:
        yield f"A {noun} that ends in → goes on to the right, in the columns named 'continued'. Read it to its end."
    if not layout.settles:
        yield (
            f"Work from the top and skip nothing: the {study.whole}s are in random order, so you may stop after any of "
            "them."
        )
    yield f"You may sort and filter whole rows, add columns and save as CSV. Do not edit the {noun}s or grey columns."
    yield (
        f"To add a strategy, insert a row for it above the last one on the tab {CODEBOOK_TAB}, "
        + "insert a column of that name among the codes, " * several
        + f"and go back over the {noun}s that you have done. Earlier sheets count only once the same is done for them."
    )
    if not several and layout.codebook.definitions == DEFINITIONS:
        yield from _BORDER_RULES


def _add_rows(book: Workbook, layout: Layout) -> None:
    study, columns = layout.study, layout.columns
    widths = {name: _WIDTHS.get(name, 18) for name in columns} | dict.fromkeys(layout.texts, text_width(study))
    if layout.settles and TALK_COLUMN in widths:
        widths[TALK_COLUMN] = _WIDTHS["whole_request"]
    upright: list[str] = []
    if study.multi_label:
        widths |= {name: len(name) + 4 for name in layout.answers}
        if sum(widths[name] for name in layout.answers) > _ROOM_FOR_CODES:
            upright = layout.answers
            widths |= {name: 2 + 3 * len(wrapped(name, _UPRIGHT_LETTERS)) for name in upright}
    tab = _Tab(book, f"{study.noun.capitalize()}s", widths, upright)
    tab.sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(layout.rows) + 1}"
    for validation in _validations(layout):
        tab.sheet.data_validations.append(validation)
    for shade, (_, rows) in zip(cycle(("EDF2F8", "FFFFFF")), groupby(layout.rows, itemgetter(columns[0]))):
        for row in rows:
            tab.append(list(row.values()), _looks(layout, row, shade))


def _validations(layout: Layout) -> Iterator[DataValidation]:
    def cells(column: str) -> str:
        letter = get_column_letter(layout.columns.index(column) + 1)
        return f"{letter}2:{letter}{len(layout.rows) + 1}"

    definitions = layout.codebook.definitions
    if not layout.study.multi_label:
        yield DataValidation(
            "list",
            f"{CODEBOOK_TAB}!$A$2:$A${len(definitions) + 1}",
            sqref=cells("strategy"),
            allow_blank=True,
            showErrorMessage=True,
            errorTitle="Not in the codebook",
            error=f"Choose a strategy from the list. The tab {CODEBOOK_TAB} defines them.",
        )
        return
    # These forbid nothing. They name and define the code under the cursor, within Excel's 255 characters.
    for code, definition in definitions.items():
        prompt = shorten(printable(f"{code}: {definition}" if definition else code), 200, placeholder="…")
        yield DataValidation(sqref=cells(title_of(code)), showInputMessage=True, prompt=prompt)


def _looks(layout: Layout, row: Row, shade: str) -> list["_Look"]:
    context, several = row["drawn"] == CONTEXT, layout.study.multi_label
    # As text, or else a code such as 1.10 or 3-1 would become a number or a date as it is typed.
    to_fill = _Look(_TO_FILL, wrap=not several, number_format="@", box=several)
    shut = to_fill._replace(fill=_SHUT, colour=_FAINT, size=9)
    special = dict.fromkeys(layout.answers, shut if context or (several and layout.settles) else to_fill)
    if several and layout.settles:
        special |= dict.fromkeys((*map(title_of, listed_codes(row["disputed"])), NONE_DISPUTED), to_fill)
    special |= dict.fromkeys((*FOR_JOINING, TALK_COLUMN), _Look(shade, _FAINT, 9, wrap=False))
    special[TALK_COLUMN if layout.settles and layout.study.speaker_column else "whole_request"] = _Look(
        shade, "555B63", 9
    )
    plain = _Look(shade, "555B63", italic=True) if context else _Look(shade)
    return [special.get(name, plain) for name in layout.columns]


class _Look(NamedTuple):
    fill: str = "FFFFFF"
    colour: str = "000000"
    size: int = 11
    wrap: bool = True
    number_format: str = "General"
    italic: bool = False
    # A box to tick, and the heading that stands upright over it.
    box: bool = False
    upright: bool = False


class _FittedRow(RowDimension):
    """LibreOffice shows one line of a row that has no height. Ours is a guess, which a spreadsheet may refit."""

    customHeight = False


class _Tab:
    def __init__(self, book: Workbook, title: str, widths: dict[str, int], upright: Sequence[str] = ()) -> None:
        self.sheet, self.widths, self.rows = book.create_sheet(title), list(widths.values()), 0
        self.styles: dict[_Look, Any] = {}
        # Where even upright headings run off the screen, the text stays while the codes scroll.
        scrolls = sum(widths[name] for name in upright) > _ROOM_FOR_CODES
        text = next((number for number, name in enumerate(widths, 1) if name in TEXT_COLUMNS), 0)
        self.sheet.freeze_panes = f"{get_column_letter(1 + text * scrolls)}2"
        for number, width in enumerate(self.widths, 1):
            self.sheet.column_dimensions[get_column_letter(number)].width = width
        heading = _Look("33475F", "FFFFFF", wrap=False)
        turned = heading._replace(wrap=True, box=True, upright=True)
        self.append(list(widths), [turned if name in upright else heading for name in widths])

    def append(self, values: Sequence[Any], looks: Sequence[_Look]) -> None:
        cells, height = [], 18.0
        for value, look, width in zip(values, looks, self.widths, strict=True):
            cell = (text_cell if isinstance(value, str) else WriteOnlyCell)(self.sheet, value)
            # Shared, since looking a style up for each cell is most of the time to write.
            cell._style = self.styles.get(look) or self._add_style(look)
            cells.append(cell)
            if look.upright:
                # With room for the filter's button.
                height = max(height, 24 + 6 * min(len(value), _UPRIGHT_LETTERS))
            elif look.wrap and isinstance(value, str):
                height = max(height, 4 + 1.3 * look.size * len(wrapped(value, 11 * width // look.size)))
        self.rows += 1
        self.sheet.row_dimensions[self.rows] = _FittedRow(self.sheet, self.rows, ht=min(round(height), _TALLEST_ROW))
        self.sheet.append(cells)

    def _add_style(self, look: _Look) -> Any:
        cell = WriteOnlyCell(self.sheet)
        cell.fill = PatternFill("solid", fgColor=look.fill)
        cell.font = Font("Calibri", look.size, i=look.italic, color=look.colour)
        cell.alignment = Alignment("center" if look.box else "left", "top", 90 * look.upright, wrap_text=look.wrap)
        line = Side("thin", "D5DAE0")
        cell.border, cell.number_format = Border(right=line if look.box else Side(), bottom=line), look.number_format
        return self.styles.setdefault(look, cell._style)
