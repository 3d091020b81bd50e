"""Reads what coders wrote: filled sheets, or any table with labels, such as an annotation tool's export."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..data.formats import Table, column_key, file_format
from ..data.reader import Reader, ReadOptions
from ..data.reader.codes import folded
from ..data.reader.options import as_values
from ..data.request import Corpus, Request, Row
from ..data.tables import open_table
from ..data.values import cell_key
from ..errors import InputError
from .answers import as_filled_in
from .codebook import CODE_SEPARATOR, Codebook, Speller, codebook_in, read_codebook, some_of
from .keys import Key, identities, read_key, sentence_keys
from .sheets import CODEBOOK_TAB, KEY_COLUMN, TO_SETTLE, Pick, read_pick, sentence_cells

_SIGNS = {KEY_COLUMN, "whole_request"}
_SHOWN = ("id", "position", "sentence", "whole_request", KEY_COLUMN)


@dataclass(slots=True)
class Mark:
    """One coder's label for one sentence, or the empty cell that waits for it."""

    key: Key
    label: str | None
    coder: str
    file: str
    row: int
    # The sentence as a sheet shows it.
    cells: Callable[[], Row]
    # A rejection, or a label that rejections outvoted. It counts only towards agreement.
    ballot: str | None = field(default=None, kw_only=True)
    pick: Pick | None = None
    settles: bool = False
    # The codes on the sheet when it was drawn, and whether the file names its coder.
    offered: tuple[str, ...] = ()
    named: bool = False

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

    def among_codes(self, written: Iterable[str]) -> set[str]:
        speller = Speller(self.codes)
        return {speller.spell(code, "") for code in written}


def read_marks(sources: Any, codebook: Any = None, read: ReadOptions | None = None) -> Marks:
    """A file is one coder, unless it names its coders. `read` is for the files that are no sheets."""
    sources = as_list(sources)
    found = Marks(codebook=None if codebook is None else read_codebook(codebook))
    definitions: dict[str, str] = {}
    examples: dict[str, list[str]] = {}
    for source, coder in zip(sources, _coder_names(sources), strict=True):
        if not (tables := open_sheets(source, read)):
            found.marks += _table_marks(
                source, coder, keeping(read, found.codebook.definitions if found.codebook else found.codes)
            )
            continue
        for table in tables:
            marks = _sheet_marks(table, f"{coder} {table.sheet}" if len(tables) > 1 else coder, found.codes)
            found.marks += marks
            if not any(mark.label for mark in marks):
                found.unfilled.append(table.name)
        if carried := _carried_codebook(source):
            found.carried |= {table.name: list(carried.definitions) for table in tables}
            found.codes += [code for code in carried.definitions if code not in found.codes]
            definitions |= {code: text for code, text in carried.definitions.items() if text}
            examples |= carried.examples
    if found.codebook:
        found.codes = list(found.codebook.definitions)
    elif definitions:
        # Rounds may differ in their codes. A later sheet's definition stands.
        found.codebook = Codebook({code: definitions.get(code, "") for code in found.codes}, examples)

    names: dict[str, str] = {}
    for mark in found.marks:
        mark.coder = names.setdefault(folded(mark.coder), mark.coder)
    labelled = [mark for mark in found.marks if mark.label]
    speller = Speller(found.codes or [mark.label or "" for mark in reversed(labelled)])
    for mark in labelled:
        mark.label = speller.spell(mark.label or "", mark.place)
    speller.refuse_strays()
    _refuse_second_thoughts(labelled)
    return found


def as_list(sources: Any) -> list[Any]:
    return list(sources) if isinstance(sources, list | tuple) else [] if sources is None else [sources]


def keeping(read: ReadOptions | None, codes: Iterable[str]) -> ReadOptions:
    """A codebook's codes are no slips, however much one looks like another."""
    read = read or ReadOptions()
    return replace(read, keep_label=[*as_values(read.keep_label), *codes])


def open_sheets(source: Any, read: ReadOptions | None = None) -> list[Table]:
    """The tabs of a file that `sample` or `agreement` wrote. There are several if coders each took a copy."""
    if not (isinstance(source, str | os.PathLike) and Path(source).is_file()):
        return []
    read = read or ReadOptions()
    open_tab = partial(open_table, source, _SIGNS, read.format, encoding=read.encoding, separator=read.separator)
    try:
        tables = [open_tab(read.sheet)]
    except InputError as error:
        if error.option != "sheet" or read.sheet:
            raise
        tables = [replace(open_tab(tab), name=f"{source}, tab {tab}") for tab in error.choices]
    for columns in (set(map(column_key, table.columns)) for table in tables):
        if {KEY_COLUMN, "prediction"} <= columns and not columns & {"strategy", "whole_request"}:
            raise InputError(f"{source} holds a model's labels, which go with --predictions", "give people's here")
    return [as_filled_in(table, read) for table in tables if _SIGNS & set(map(column_key, table.columns))]


def sheet_rows(table: Table) -> Iterator[tuple[int, dict[str, str]]]:
    names = {name: column_key(name) for name in table.columns}
    for number, row in table.rows():
        yield number, {names[name]: cell_key(cell) for name, cell in row.items()}


def read_requests(data: Any, read: ReadOptions) -> Corpus:
    """Text and labels alone, so that an outcome which nobody will use cannot stop the work."""
    reader = Reader(data, read)
    return Corpus(reader.table.name, reader.requests(), predicted=reader.predicted)


def labels_by_coder(request: Request, name: str) -> dict[str, list[str | None]]:
    """A table's own labels. They go by `name` unless the table names its coders."""
    return request.coders or ({name: request.tags} if request.labelled else {})


def _sheet_marks(table: Table, coder: str, codes: list[str]) -> list[Mark]:
    if lost := {KEY_COLUMN, "sentence", "strategy"} - set(map(column_key, table.columns)):
        raise InputError(f"{table.name} has lost its column {min(lost)!r}", "put it back under that name")
    marks, problems = [], []
    offers: dict[str, tuple[str, ...]] = {}
    for number, cells in sheet_rows(table):
        label = cells.get("strategy") or None
        key, fits = read_key(cells.get(KEY_COLUMN, ""), cells.get("sentence", ""))
        if label and not (key and fits):
            problem = "the sentence or its key has changed" if key else f"{KEY_COLUMN!r} is empty or damaged"
            problems.append(f"row {number}: {problem}")
        elif key and fits:
            drawn, shown = cells.get("drawn", ""), {name: cells.get(name) for name in _SHOWN}
            name, offer = cells.get("coder"), cells.get("codes", "")
            if offer not in offers:
                offers[offer] = tuple(filter(None, map(str.strip, offer.split(CODE_SEPARATOR))))
            mark = Mark(key, label, name or coder, table.name, number, shown.copy, read_pick(drawn), drawn == TO_SETTLE)
            mark.offered, mark.named = offers[offer], bool(name)
            marks.append(mark)
    if problems:
        raise InputError(
            f"{table.name}, {some_of(problems, len(problems))}",
            "undo the edit or the sort of only some columns (the same seed draws a clean sheet), or clear those labels",
        )
    codes += [code for code in dict.fromkeys(chain(*offers.values())) if code not in codes]
    return marks


def _table_marks(source: Any, coder: str, read: ReadOptions) -> Iterator[Mark]:
    corpus = read_requests(source, read)
    if not any(request.labelled or request.coders for request in corpus.requests):
        raise InputError(f"{corpus.name} is no sheet and holds no labels", "give a filled sheet or a labelled table")
    for request, identity in zip(corpus.requests, identities(corpus.requests), strict=True):
        if not ((coders := labels_by_coder(request, coder)) or request.ballots):
            continue
        for position, key in sentence_keys(request, identity).items():
            cells = partial(sentence_cells, request, position, key)
            for name, votes in (request.ballots or {}).items():
                yield Mark(key, None, name, corpus.name, request.row or 0, cells, ballot=votes[position])
            for name, tags in coders.items():
                yield Mark(key, tags[position], name, corpus.name, request.row or 0, cells, named=name != coder)


def _carried_codebook(sheet: Any) -> Codebook | None:
    if file_format(Path(sheet)) != "xlsx":
        return None
    try:
        table = open_table(sheet, {"definition"}, sheet=CODEBOOK_TAB)
    except InputError:
        # The coder kept only the tab with the sentences.
        return None
    return codebook_in(replace(table, name=f"{table.name}, tab {CODEBOOK_TAB}"))


def _coder_names(sources: Sequence[Any]) -> list[str]:
    paths = [Path(s if isinstance(s, str | os.PathLike) else f"table {i}") for i, s in enumerate(sources, 1)]
    for path, times in Counter(path.resolve() for path in paths).items():
        if times > 1:
            raise InputError(f"{path.name} is given twice", "give each coder's sheet once")
    stems = [path.stem for path in paths]
    return [path.stem if stems.count(path.stem) == 1 else str(path) for path in paths]


def _refuse_second_thoughts(labelled: Sequence[Mark]) -> None:
    """A coder gives a sentence one label, and a disagreement is settled once."""
    first: dict[tuple[Key, str | None], Mark] = {}
    problems = []
    for mark in labelled:
        earlier = first.setdefault((mark.key, None if mark.settles else mark.coder), mark)
        if earlier.label != mark.label:
            problems.append(f"{mark.place} says {mark.label!r} where {earlier.place} says {earlier.label!r}")
    if problems:
        raise InputError(
            some_of(problems, len(problems)), "keep one label, or tell coders in one file apart with a 'coder' column"
        )
