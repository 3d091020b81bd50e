"""Who said what in a table of dialogues."""

from collections.abc import Iterable, Sequence
from typing import Any

from ...errors import InputError
from ..formats import Formula, Table, quoted
from .codes import as_written, folded


class Speakers:
    """Gives each speaker one spelling, the table's first. `studied` is the side that the user asked for, if any."""

    def __init__(self, table: Table, cells: Iterable[Any], wanted: str | None) -> None:
        self._spellings: dict[str, str] = {}
        for name in dict.fromkeys(map(as_written, cells)):
            self._spellings.setdefault(folded(name), name)
        names = list(filter(None, self._spellings.values()))
        self.studied = self._spellings.get(folded(wanted)) if wanted else None
        if wanted is not None and names and not self.studied:
            cause = f"{table.name}: no speaker is named {wanted!r} (found {quoted(names)})"
            raise InputError(cause, "name one of those", "speaker", names)

    def name(self, cell: Any, text: str, above: Sequence[str]) -> str:
        """An empty cell continues the speaker above, as merged cells do."""
        if isinstance(cell, Formula):
            raise ValueError(cell.problem)
        name = self._spellings[folded(as_written(cell))] or (above[-1] if above else "")
        if text and not name:
            raise ValueError("the dialogue starts without a speaker; fill in who said this")
        return name
