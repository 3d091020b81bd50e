"""Reads what coders wrote: filled sheets, or any table with labels, such as an annotation tool's export."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..data.formats import column_key
from ..data.reader import Reader, ReadOptions
from ..data.reader.codes import folded
from ..data.reader.columns import DIALOGUE_IDS, LABEL_NAMES, TEXT_NAMES, Columns, open_columns
from ..data.reader.options import as_values, is_off
from ..data.request import NO_CODE, Corpus, Label, Request, Row, codes_of, several
from ..data.tables import open_table
from ..errors import InputError
from .codebook import CODE_SEPARATOR, Codebook, Speller, read_codebook, some_of
from .filled import FilledSheet, carried_codebook, listed_codes, open_sheets
from .keys import Key, identities, read_key, sentence_keys
from .sheets import CONTEXT, KEY_COLUMN, NOT_TO_CODE, TO_SETTLE, Pick, coder_cells, read_pick
from .study import Study, with_studies
from .ticks import TickColumns, tick_in

_SHOWN = ("id", "position", "speaker", "sentence", "whole_request", KEY_COLUMN)
_UNDO = "undo the edit or the sort of only some columns (the same seed draws a clean sheet), or clear those labels"


@dataclass(slots=True)
class Mark:
    """One coder's label for one sentence, or the empty cell that waits for it."""

    key: Key
    label: Label | None
    coder: str
    file: str
    row: int
    # The sentence as a sheet shows it.
    cells: Callable[[], Row]
    # A rejection, or a label that rejections outvoted. It counts only towards agreement.
    ballot: Label | None = field(default=None, kw_only=True)
    pick: Pick | None = None
    settles: bool = False
    # The codes on the sheet when it was drawn, and whether the file names its coder.
    offered: tuple[str, ...] = ()
    named: bool = False
    # On a multi-label sheet, the codes that the label says yes or no to. It says nothing of the rest.
    asked: frozenset[str] | None = None

    @property
    def place(self) -> str:
        return f"{self.file}, row {self.row}"


@dataclass
class Marks:
    """`codes` are those on offer. A sheet saved as CSV still lists them, though it has lost its codebook."""

    marks: list[Mark] = field(default_factory=list)
    codebook: Codebook | None = None
    codes: list[str] = field(default_factory=list)
    # The sheets without a single label.
    unfilled: list[str] = field(default_factory=list)
    # The codes in each workbook's own codebook, to which its coder may have added.
    carried: dict[str, list[str]] = field(default_factory=dict)
    # What the user said of the study, and what the sheets remember.
    study: Study = field(default_factory=Study)
    # The one side that each sheet is for, or None.
    sides: dict[str, str | None] = field(default_factory=dict)

    def among_codes(self, written: Iterable[str]) -> set[str]:
        speller = Speller(self.codes)
        return {speller.spell(code, "") for code in written}


def read_marks(
    sources: Any, codebook: Any = None, read: ReadOptions | None = None, others: dict[str, Study] | None = None
) -> Marks:
    """A file is one coder, unless it names its coders. `read` is for the files that are no sheets.

    `others` are the studies that the run's other files remember.
    """
    sources, read = as_list(sources), read or ReadOptions()
    coders = _coder_names(sources)
    tabs = [list(map(FilledSheet, open_sheets(source, read))) for source in sources]
    read = with_studies(read, {sheet.table.name: sheet.study for sheets in tabs for sheet in sheets} | (others or {}))
    found = _codes_on_offer(sources, tabs, codebook, Study.of(read))
    known = [*(code for sheets in tabs for sheet in sheets for code in sheet.codes), *found.codes]
    for source, coder, sheets in zip(sources, coders, tabs, strict=True):
        if not sheets:
            found.marks += _table_marks(source, coder, keeping(read, found.codes))
        for sheet in sheets:
            name = sheet.table.name
            found.sides[Path(name).name] = sheet.study.speaker
            reader = _SheetReader(sheet, [*found.carried.get(name, ()), *known], read.speaker)
            marks = reader.marks(f"{coder} {sheet.table.sheet}" if len(sheets) > 1 else coder)
            found.marks += marks
            if not any(mark.label for mark in marks):
                found.unfilled.append(name)

    names: dict[str, str] = {}
    for mark in found.marks:
        mark.coder = names.setdefault(folded(mark.coder), mark.coder)
    labelled = [mark for mark in found.marks if mark.label]
    speller = Speller(found.codes or [code for mark in reversed(labelled) for code in codes_of(mark.label)])
    for mark in labelled:
        mark.label = speller.spell_label(mark.label or "", mark.place)
    speller.refuse_strays()
    _refuse_second_thoughts(labelled)
    return found


def written(label: Label | None) -> str | None:
    """As one cell shows it."""
    return f" {CODE_SEPARATOR} ".join(label) if isinstance(label, tuple) else label


def as_list(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [] if sources is None else [sources]


def keeping(read: ReadOptions | None, codes: Iterable[str]) -> ReadOptions:
    """A codebook's codes are no slips, however much one looks like another."""
    read = read or ReadOptions()
    return replace(read, keep_label=[*as_values(read.keep_label), *codes])


def read_requests(data: Any, read: ReadOptions) -> Corpus:
    """Text and labels alone, so that an outcome which nobody will use cannot stop the work."""
    reader = Reader(data, read)
    return reader.as_corpus(reader.requests())


def in_its_own_columns(read: ReadOptions, file: Columns) -> ReadOptions:
    """A file of labels need not repeat the table's ids and speakers. Keys do not depend on who spoke."""
    id_column, speaker = (
        name if is_off(name) else name and file.first(column_key(name))
        for name in (read.id_column, read.speaker_column)
    )
    if read.speaker_column and (not speaker or is_off(speaker)):
        id_column = id_column or file.first(*DIALOGUE_IDS)
        return replace(read, id_column=id_column, speaker_column=id_column and "none", speaker=None)
    return replace(read, id_column=id_column)


def labels_by_coder(request: Request, name: str) -> dict[str, list[Label | None]]:
    """A table's own labels. They go by `name` unless the table names its coders."""
    return request.coders or ({name: request.tags} if request.labelled else {})


def _codes_on_offer(sources: Sequence[Any], tabs: Sequence[list[FilledSheet]], codebook: Any, study: Study) -> Marks:
    found = Marks(study=study)
    definitions: dict[str, str] = {}
    examples: dict[str, list[str]] = {}
    codes: list[str] = []
    for source, sheets in zip(sources, tabs, strict=True):
        codes += [code for sheet in sheets for code in sheet.codes]
        if sheets and (carried := carried_codebook(source)):
            carried = carried.for_multi_label() if study.multi_label else carried
            found.carried |= {sheet.table.name: list(carried.definitions) for sheet in sheets}
            codes += carried.definitions
            # Rounds may differ in their codes. A later sheet's definition stands.
            definitions |= {code: text for code, text in carried.definitions.items() if text}
            examples |= carried.examples
    if codebook is not None:
        given = read_codebook(codebook)
        found.codebook = given.for_multi_label() if study.multi_label else given
    elif definitions:
        found.codebook = Codebook(definitions, examples).of_codes(codes)
    found.codes = list(found.codebook.definitions if found.codebook else dict.fromkeys(codes))
    return found


class _SheetReader:
    """Of two spellings of a `known` code, the later stands."""

    def __init__(self, sheet: FilledSheet, known: Sequence[str], speaker: str | None) -> None:
        self.sheet, self.speller = sheet, Speller(known)
        self.ticks = TickColumns(sheet.table, sheet.codes, known) if sheet.study.multi_label else None
        # Where a sheet of both sides is read for one, the other's labels are left unread.
        self.side = None if sheet.study.speaker else speaker
        self.answers = ["strategy", *(self.ticks.keys if self.ticks else ())]

    def marks(self, coder: str) -> list[Mark]:
        marks, file = [], self.sheet.table.name
        problems: dict[str, list[str]] = {}
        for number, cells in self.sheet.rows:
            try:
                mark = self._mark(number, cells, coder)
            except ValueError as error:
                cause, _, fix = str(error).rpartition("; ")
                problems.setdefault(fix, []).append(f"row {number}: {cause}")
            else:
                marks += [mark] if mark else []
        if problems:
            # A shift of cells causes the others.
            *others, last = [_UNDO] if _UNDO in problems else problems
            causes = {fix: some_of(own, len(own)) for fix, own in problems.items()}
            before = "".join(f"{causes[fix]}; {fix}. Also " for fix in others)
            raise InputError(f"{file}, {before}{causes[last]}", last)
        return marks

    def _mark(self, number: int, cells: dict[str, str], coder: str) -> Mark | None:
        drawn, noun = cells.get("drawn", ""), self.sheet.study.noun
        blanks = ("", NOT_TO_CODE) if drawn == CONTEXT else ("",)
        typed = [name for name in self.answers if cells.get(name, "").casefold() not in blanks]
        key, fits = read_key(cells.get(KEY_COLUMN, ""), cells["sentence"])
        if not (key and fits):
            if typed:
                problem = f"the {noun} or its key has changed" if key else f"{KEY_COLUMN!r} is empty or damaged"
                raise ValueError(f"{problem}; {_UNDO}")
            return None
        if drawn == CONTEXT and any(name == "strategy" or tick_in(cells[name]) is not False for name in typed):
            raise ValueError(
                f"the {noun} has a label, and {self.sheet.study.speaker!r} did not say it; check that the labels have "
                "not slipped by a row, and clear those of the other side"
            )
        if self.ticks:
            self.ticks.refuse_slipped(cells)
        shown, name = {name: cells.get(name) for name in _SHOWN}, cells.get("coder")
        place = self.sheet.table.name, number
        mark = Mark(key, None, name or coder, *place, shown.copy, read_pick(drawn), drawn == TO_SETTLE)
        mark.offered, mark.named = self.sheet.offers[cells.get("codes", "")], bool(name)
        other_side = self.side and folded(cells.get("speaker") or self.side) != folded(self.side)
        if typed and drawn != CONTEXT and not other_side:
            mark.label, mark.asked = self._answer(cells, mark.settles)
        return mark

    def _answer(self, cells: dict[str, str], settles: bool) -> tuple[Label | None, frozenset[str] | None]:
        if not self.ticks:
            return cells["strategy"], None
        # Answers from an annotation tool come as names.
        if named := self._codes(cells.get("strategy", "")):
            if strays := [code for code in named if code not in self.ticks.columns and folded(code) != NO_CODE]:
                raise ValueError(f"{strays[0][:40]!r} has no column; give one of the sheet's codes")
            cells = cells | {self.ticks.columns.get(code, self.ticks.none): "x" for code in named}
        if settles:
            answer = self.ticks.of_settler(
                cells, *(self._codes(cells.get(name, "")) for name in ("agreed", "disputed"))
            )
        else:
            answer = self.ticks.of_coder(cells)
        return (several(answer.given), answer.asked) if answer else (None, None)

    def _codes(self, cell: str) -> list[str]:
        return [self.speller.spell(code, "") for code in listed_codes(cell)]


def _table_marks(source: Any, coder: str, read: ReadOptions) -> Iterator[Mark]:
    if read.speaker_column and isinstance(source, str | os.PathLike):
        names = {*TEXT_NAMES, column_key(read.speaker_column)}
        table = open_table(source, names, read.format, read.sheet, encoding=read.encoding, separator=read.separator)
        read = in_its_own_columns(read, Columns(table, read))
    if isinstance(source, str | os.PathLike):
        columns = open_columns(source, read)
        if columns.first("prediction") and not (read.label_column or columns.first(*LABEL_NAMES, "label", "labels")):
            cause = f"{columns.table.name} holds a machine's predictions, and no person's labels"
            raise InputError(cause, "give it as a machine's labels, and not as a filled sheet")
    corpus = read_requests(source, read)
    if not any(request.labelled or request.coders for request in corpus.requests):
        raise InputError(f"{corpus.name} is no sheet and holds no labels", "give a filled sheet or a labelled table")
    for request, identity in zip(corpus.requests, identities(corpus.requests), strict=True):
        if not ((coders := labels_by_coder(request, coder)) or request.ballots):
            continue
        for position, key in sentence_keys(request, identity).items():
            cells = partial(coder_cells, request, position, key, corpus.unit)
            for name, votes in (request.ballots or {}).items():
                yield Mark(key, None, name, corpus.name, request.row or 0, cells, ballot=votes[position])
            for name, tags in coders.items():
                yield Mark(key, tags[position], name, corpus.name, request.row or 0, cells, named=name != coder)


def _coder_names(sources: Sequence[Any]) -> list[str]:
    paths = [Path(s if isinstance(s, str | os.PathLike) else f"table {i}") for i, s in enumerate(sources, 1)]
    for path, times in Counter(path.resolve() for path in paths).items():
        if times > 1:
            raise InputError(f"{path.name} is given twice", "give each coder's sheet once")
    stems = [path.stem for path in paths]
    return [path.stem if stems.count(path.stem) == 1 else str(path) for path in paths]


def _contradict(one: Mark, two: Mark) -> bool:
    """Each code of a sentence may be settled on a sheet of its own."""
    if one.settles and one.asked and two.asked:
        return bool((set(codes_of(one.label)) ^ set(codes_of(two.label))) & one.asked & two.asked)
    return one.label != two.label


def _refuse_second_thoughts(labelled: Sequence[Mark]) -> None:
    """A coder gives a sentence one label, and a disagreement is settled once."""
    given: dict[tuple[Key, str | None], list[Mark]] = {}
    problems = []
    for mark in labelled:
        own = given.setdefault((mark.key, None if mark.settles else mark.coder), [])
        if earlier := next((other for other in own if _contradict(other, mark)), None):
            now, then = (written(each.label) for each in (mark, earlier))
            problems.append(f"{mark.place} says {now!r} where {earlier.place} says {then!r}")
        elif mark.settles or not own:
            own.append(mark)
    if problems:
        raise InputError(
            some_of(problems, len(problems)), "keep one label, or tell coders in one file apart with a 'coder' column"
        )
