"""The column for each code on a multi-label sheet, and what a row's ticks come to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..data.formats import Table, column_key
from ..data.reader.codes import folded
from ..data.reader.ticks import read_tick
from ..data.request import NO_CODE
from ..errors import InputError
from .sheets import is_own_column

# Stands for the column `none` on a sheet of disagreements, where the agreed codes hold whatever is ticked.
NONE_DISPUTED = "none of the disputed"


def title_of(code: str) -> str:
    """The heading of a code's column. Sheets store it, so it must never change."""
    name = folded(code)
    taken = is_own_column(column_key(name)) or name == NONE_DISPUTED or name.startswith("code:")
    return f"code: {code}" if taken else code


def tick_in(cell: str) -> bool | None:
    """None for an empty cell, and for what is neither a tick nor a no."""
    try:
        return read_tick(cell) if cell else None
    except ValueError:
        return None


class Answer(NamedTuple):
    """The codes that a row gives, among those that it was `asked` about."""

    given: set[str]
    asked: frozenset[str]


class TickColumns:
    """Finds the `known` codes' columns. The `offered` ones were on the sheet when it was drawn."""

    def __init__(self, table: Table, offered: Iterable[str], known: Iterable[str]) -> None:
        headings: dict[str, list[str]] = {}
        for name in table.columns:
            headings.setdefault(folded(table.headings.get(name, name)), []).append(name)

        def column(title: str) -> str | None:
            found = headings.get(folded(title), [])
            if len(found) > 1:
                raise InputError(f"{table.name} has two columns named {title!r}", "keep one")
            return column_key(found[0]) if found else None

        spellings = {folded(code): code for code in known}
        self.columns = {code: key for code in spellings.values() if (key := column(title_of(code)))}
        self.asked = frozenset(self.columns)
        self.none = column(NONE_DISPUTED) or column(NO_CODE) or NO_CODE
        keys = list(map(column_key, table.columns))
        lost = [title_of(code) for code in offered if not column(title_of(code))] + [NO_CODE] * (self.none not in keys)
        if lost:
            raise InputError(f"{table.name} has lost its column {lost[0]!r}", "put it back under that name")
        # A column among the codes, or beside them, is meant as one.
        places = [keys.index(key) for key in (*self.columns.values(), self.none)]
        near = keys[max(min(places) - 1, 0) : max(places) + 2]
        self._unknown = [key for key in near if not (key in self.keys or is_own_column(key))]
        self._next = near[-1] if near[-1] in ("whole_request", "comment") else ""
        self._names = dict(zip(keys, table.columns, strict=True))

    @property
    def keys(self) -> list[str]:
        return [*self.columns.values(), self.none]

    def refuse_slipped(self, cells: Mapping[str, str]) -> None:
        """Ticks that were typed or pasted one column too far right give themselves away where none was meant."""
        cell = cells.get(self._next, "")
        if tick_in(cell) and cell != cells["sentence"] and not any(tick_in(cells.get(key, "")) for key in self.keys):
            raise ValueError(
                f"the only tick is under {self._names[self._next]!r}; check that the ticks have not slipped to the "
                "right, and clear it"
            )

    def of_coder(self, cells: Mapping[str, str]) -> Answer | None:
        """None if the row is not done. Raises `ValueError` with the cause and the fix, as `of_settler` does."""
        ticks, none = self._read(cells)
        given = {code for code, tick in ticks.items() if tick}
        if none and given:
            raise ValueError(self._contradiction(given))
        if none is None and set(ticks.values()) == {False}:
            raise ValueError(
                f"every code has a no, and {NO_CODE!r} is empty; tick it if the row is done, or clear the row"
            )
        return Answer(given, self.asked) if given or none else None

    def of_settler(self, cells: Mapping[str, str], agreed: Collection[str], disputed: Sequence[str]) -> Answer | None:
        """Only the disputed codes are asked about, though a tick may add another."""
        ticks, none = self._read(cells)
        given = {code for code, tick in ticks.items() if tick}
        if none and (both := given.intersection(disputed)):
            raise ValueError(self._contradiction(both))
        refused = none is None and disputed and all(ticks.get(code) is False for code in disputed)
        if not (given or none or refused):
            return None
        if undone := [code for code in agreed if ticks.get(code) is False]:
            raise ValueError(f"all coders gave {undone[0]!r}; clear that cell, or change their own sheets")
        return Answer(given, frozenset({*disputed, *given}))

    def _read(self, cells: Mapping[str, str]) -> tuple[dict[str, bool | None], bool | None]:
        for key in self.keys:
            if (cell := cells.get(key)) and tick_in(cell) is None:
                raise ValueError(
                    f"{cell[:40]!r} under {self._names[key]!r} is no tick; type x, or leave the cell empty"
                )
        for key in self._unknown:
            if tick_in(cells.get(key, "")):
                raise ValueError(
                    f"the ticked column {self._names[key]!r} is no code; add it to the codebook, or move it to the far "
                    "right"
                )
        ticks = {code: tick_in(cells.get(key, "")) for code, key in self.columns.items()}
        return ticks, tick_in(cells.get(self.none, ""))

    def _contradiction(self, given: Collection[str]) -> str:
        return f"both {min(given)!r} and {self._names[self.none]!r} are ticked; clear one of them"
