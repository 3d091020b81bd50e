"""A table of strategies, their definitions and optional examples."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from typing import Any

from ..data.formats import Table, column_key, quoted
from ..data.reader.codes import MAX_LABELS, folded
from ..data.request import NO_CODE, Label, several
from ..data.tables import open_table
from ..data.values import cell_key
from ..errors import InputError
from ..progress import log
from .strategies import DEFINITIONS

# Joins the codes in one cell of a sheet.
CODE_SEPARATOR = "|"

_CODE_COLUMNS = ("strategy", "strategies", "code", "codes", "label", "category", "name")
_DEFINITION_COLUMNS = ("definition", "definitions", "description", "meaning")
_EXAMPLE_COLUMN = re.compile(r"examples?_?\d*")
_LONGEST_CODE, _PROBLEMS_SHOWN = 80, 8


@dataclass
class Codebook:
    """`definitions` has every code, in the table's order. `examples` has the codes that came with some."""

    definitions: dict[str, str]
    examples: dict[str, list[str]] = field(default_factory=dict)

    def of_codes(self, codes: Iterable[str]) -> "Codebook":
        definitions = {code: self.definitions.get(code, "") for code in codes}
        return Codebook(definitions, {code: own for code, own in self.examples.items() if code in definitions})

    def for_multi_label(self) -> "Codebook":
        """Without what stands for no code: "none", and the built-in "other". A user's "other" may be a code."""
        pairs = self.definitions.items()
        return self.of_codes(code for code, text in pairs if folded(code) != NO_CODE and text != DEFINITIONS["other"])


def read_codebook(path: Any) -> Codebook:
    return path if isinstance(path, Codebook) else codebook_in(open_table(path, _DEFINITION_COLUMNS))


def codebook_in(table: Table) -> Codebook:
    columns = {column_key(name): name for name in table.columns}
    code_column = next((columns[name] for name in _CODE_COLUMNS if name in columns), None)
    definition_column = next((columns[name] for name in _DEFINITION_COLUMNS if name in columns), None)
    if not (code_column and definition_column):
        raise InputError(
            f"{table.name} is no codebook (its columns are {quoted(table.columns)})",
            "give it the columns 'strategy' and 'definition', and 'example' if you like",
        )
    example_columns = [name for key, name in columns.items() if _EXAMPLE_COLUMN.fullmatch(key)]
    if unused := [name for name in table.columns if name not in (code_column, definition_column, *example_columns)]:
        slips = [] if example_columns else get_close_matches("example", list(map(column_key, unused)), 1, 0.8)
        if slips:
            raise InputError(
                f"{table.name} has a column {columns[slips[0]]!r}", "if it holds examples, name it 'example'"
            )
        log.info("%s: not used: %s", table.name, quoted(unused))

    codebook, code = Codebook({}), ""
    spellings: dict[str, str] = {}
    for number, row in table.rows():
        place = f"{table.name}, row {number}"
        written, definition = _one_line(row.get(code_column)), _one_line(row.get(definition_column))
        if not written and (definition or not code):
            raise InputError(f"{place}: the strategy has no name", "name it, or delete the row")
        if len(written) > _LONGEST_CODE or CODE_SEPARATOR in written:
            raise InputError(
                f"{place}: {written[:40]!r} cannot be a code",
                f"use at most {_LONGEST_CODE} characters, and no {CODE_SEPARATOR!r}",
            )
        # A row with only an example continues the one above, as merged cells do.
        code = spellings.setdefault(folded(written), written) if written else code
        known = codebook.definitions.get(code)
        if known and definition and definition != known:
            raise InputError(f"{place}: {written!r} is defined a second time", "keep one definition")
        codebook.definitions[code] = known or definition
        for name in example_columns:
            for example in _examples(row.get(name)):
                codebook.examples.setdefault(code, []).append(example)
        if len(spellings) > MAX_LABELS:
            raise InputError(f"{table.name} has over {MAX_LABELS} strategies", "give a codebook, a strategy a row")
    if len(spellings) < 2:
        raise InputError(f"{table.name} has fewer than two strategies", "add 'other' for the sentences that use none")
    return codebook


def _one_line(cell: Any) -> str:
    return " ".join(cell_key(cell).split())


class Speller:
    """Gives labels the codebook's spelling, and gathers those outside it so that one error names them all."""

    def __init__(self, codes: Collection[str]) -> None:
        self.codes = {folded(code): code for code in codes}
        self.strays: list[tuple[str, str]] = []

    def spell(self, label: str, place: str) -> str:
        key = folded(label)
        if key not in self.codes:
            self.strays.append((place, label))
        return self.codes.get(key, label)

    def spell_label(self, label: Label, place: str) -> Label:
        if isinstance(label, str):
            return self.spell(label, place)
        return several(self.spell(code, place) for code in label if folded(code) != NO_CODE)

    def refuse_strays(self) -> None:
        if self.strays:
            problems = (f"{place}: {self._explain(label)}" for place, label in self.strays)
            raise InputError(
                some_of(problems, len(self.strays)),
                "give one of the codes, or add the new code to the codebook",
            )

    def _explain(self, label: str) -> str:
        parts = [folded(part) for part in re.split(r"[,;|/+&]| and ", label[:200])]
        if sum(part in self.codes for part in parts) > 1:
            return f"{label[:40]!r} is more than one code (a study with --multi-label allows that)"
        [nearest] = get_close_matches(folded(label[:200]), self.codes, 1, 0)
        return f"{label[:40]!r} is not in the codebook (the nearest code is {self.codes[nearest]!r})"


def some_of(problems: Iterable[str], total: int) -> str:
    """The first few, for an error."""
    shown = list(islice(problems, _PROBLEMS_SHOWN))
    return "; ".join(shown) + (f"; and {total - len(shown):,} more" if total > len(shown) else "")


def _examples(cell: Any) -> list[str]:
    lines = cell.splitlines() if isinstance(cell, str) else cell if isinstance(cell, list) else [cell]
    return [text for line in lines if (text := _one_line(line))]
