"""Groups a table's rows into requests."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...models.splitter import check_length, locate_sentences
from ..formats import column_key
from ..request import Row
from ..values import is_missing, parse_list
from .columns import Columns


class Entry(NamedTuple):
    """One request's rows with their numbers, and its text or sentences."""

    rows: list[tuple[int, Row]]
    text: str | None
    sentences: list[str] | None

    @property
    def blank(self) -> bool:
        return not (self.text or "".join(self.sentences or ())).strip()


def read_entries(columns: Columns) -> Iterator[Entry]:
    sentences: list[str] | None
    for rows in _rows_by_request(columns):
        number, row = rows[0]
        try:
            if columns.sentence:
                text, sentences = None, [cell_text(cells.get(columns.sentence)) for _, cells in rows]
            else:
                text = cell_text(row.get(columns.text)) if columns.text else None
                listed = parse_list(row.get(columns.sentences)) if columns.sentences else None
                sentences = [cell_text(item) for item in listed] if listed else None
                text = text or (None if sentences else "")
            check_length(len(text if text is not None else " ".join(sentences or ())))
            if text and sentences:
                locate_sentences(text, sentences)
        except ValueError as error:
            raise columns.table.error(number, error) from None
        yield Entry(rows, text, sentences)


def _rows_by_request(columns: Columns) -> Iterator[list[tuple[int, Row]]]:
    rows = columns.table.rows()
    if wanted := columns.options.split:
        column = columns.find("split") or ""
        rows = ((number, row) for number, row in rows if column_key(row.get(column)) == column_key(wanted))
    if not (columns.sentence and columns.id):
        return ([item] for item in rows)
    by_id: dict[str, list[tuple[int, Row]]] = {}
    key = ""
    for number, row in rows:
        # An empty id continues the request above, as merged cells do.
        key = cell_text(row.get(columns.id)).strip() or key
        by_id.setdefault(key, []).append((number, row))
    return iter(by_id.values())


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict | bytes):
        raise ValueError(f"expected text but found a {type(cell).__name__}; give a string")
    return "" if is_missing(cell) else str(cell)
