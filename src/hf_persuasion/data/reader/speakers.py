"""Who said what in a table of dialogues."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ...errors import InputError
from ..formats import Formula, Table, quoted
from .codes import as_written, folded, meant_by
from .options import ReadOptions, as_values

# More speakers than this are people, whose names may well be alike.
_MOST_SIDES = 10


class Speakers:
    """Gives each speaker one spelling, the table's first. `studied` is the side that the user asked for, if any."""

    def __init__(self, table: Table, cells: Iterable[tuple[int, Any]], options: ReadOptions) -> None:
        """`cells` come with their rows' numbers."""
        self._spellings, self._counts, name = {"": ""}, Counter[str](), ""
        first_rows: dict[str, int] = {}
        for number, cell in cells:
            written = as_written(cell)
            if name := self._spellings.setdefault(folded(written), written) or name:
                self._counts[name] += 1
                first_rows.setdefault(name, number)
        names, wanted, kept = list(self._counts), options.speaker, set(map(folded, as_values(options.keep_label)))
        self.studied = self._spellings.get(folded(wanted)) if wanted else None
        if wanted is not None and names and not self.studied:
            cause = f"{table.name}: no speaker is named {wanted!r} (found {quoted(names)})"
            raise InputError(cause, "name one of those", "speaker", names)
        for name in names if len(names) <= _MOST_SIDES else ():
            if folded(name) not in kept and (meant := meant_by(name, self._counts)):
                problem = (
                    f"the speaker {name!r} may be a slip for {meant!r} (found {self._tally}); "
                    "mend it, or if it is someone else say so"
                )
                raise table.error(first_rows[name], problem, "keep_label")

    def remarks(self, noun: str) -> list[str]:
        """For the line on what was read."""
        return [f"{noun} by {self._tally}"] if self._counts else []

    @property
    def _tally(self) -> str:
        shown = ", ".join(f"{quoted([name])}: {count:,}" for name, count in self._counts.most_common(_MOST_SIDES))
        more = len(self._counts) - _MOST_SIDES
        return shown + f" and {more:,} more speakers" * (more > 0)

    def name(self, cell: Any, text: str, above: Sequence[str]) -> str:
        """An empty cell continues the speaker above, as merged cells do."""
        if isinstance(cell, Formula):
            raise ValueError(cell.problem)
        name = self._spellings[folded(as_written(cell))] or (above[-1] if above else "")
        if text and not name:
            raise ValueError("the dialogue starts without a speaker; fill in who said this")
        return name
