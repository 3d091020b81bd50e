"""Finds which of a table's columns hold what."""

from itertools import islice

from ..formats import Table, column_key
from ..values import is_missing, looks_like_number
from .options import ReadOptions

_CELLS_TO_TELL = 20


class Columns:
    def __init__(self, table: Table, options: ReadOptions) -> None:
        self.table, self.options = table, options
        self.text = self.find(options.text_column, "text")
        self.sentences = self._usual_text_column("sentences")
        self.sentence = self.find(options.sentence_column) or self._usual_text_column("sentence")
        if not (self.text or self.sentences or self.sentence):
            raise self._no_column("text", "name yours with --text-column")
        self.id = self.find(options.id_column, "id")

    def find(self, given: str | None, *usual: str) -> str | None:
        """Find a column, whatever its case. One that the user named must exist."""
        for name in usual if given is None else (given,):
            if name in self.table.columns:
                return name
            matches = [column for column in self.table.columns if column_key(column) == column_key(name)]
            if len(matches) > 1:
                raise ValueError(f"{self.table.name}: the columns {matches} differ only in spelling; rename one")
            if matches:
                return matches[0]
        if given is not None:
            raise self._no_column(given, "name one of those")
        return None

    def _usual_text_column(self, name: str) -> str | None:
        """Beside a text column, one of this name may only count or number the sentences."""
        column = None if self.options.text_column else self.find(None, name)
        if not (column and self.text):
            return column
        cells = (row[column] for _, row in self.table.rows() if not is_missing(row.get(column)))
        return None if all(map(looks_like_number, islice(cells, _CELLS_TO_TELL))) else column

    def _no_column(self, name: str, fix: str) -> ValueError:
        found = ", ".join(repr(column) for column in self.table.columns[:20])
        return ValueError(f"{self.table.name}: no column is named {name!r} (found {found}); {fix}")
