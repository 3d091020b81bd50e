"""Finds the header among the top rows of a grid, and names its columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import median_high
from typing import Any, NamedTuple

from ...errors import InputError
from ..values import looks_like_date, looks_like_number
from .table import MAX_COLUMNS, Hints, column_key, quoted

Cells = Sequence[Any]
# A row's filled cells, by their index.
_Filled = dict[int, Any]

_TOP_ROWS = 50
_LONGEST_HEADING = 1000
_WORDS_IN_A_NAME = 8


class Header(NamedTuple):
    # 0 where the table has none.
    row: int
    # Whether it holds one of the names that were looked for.
    named: bool
    # Another row that may be the header. The user must say which.
    rival: int | None = None
    passed_over: int | None = None


def top_rows(grid: Iterable[Cells], hints: Hints) -> list[Cells]:
    return [cells[: MAX_COLUMNS + 1] for cells in islice(grid, max(_TOP_ROWS, (hints.header_row or 0) + 2))]


def find_header(top: Sequence[Cells], hints: Hints) -> Header:
    """The header is the first row with one of the names, if what lies above it is only a title."""
    rows = {number: filled for number, cells in enumerate(top, 1) if (filled := filled_cells(cells))}

    def named(number: int) -> bool:
        cells = (cell for cell in rows.get(number, {}).values() if len(str(cell)) < _LONGEST_HEADING)
        return any(column_key(cell) in hints.names for cell in cells)

    if hints.header_row is not None:
        return Header(hints.header_row, named(hints.header_row))
    first = next(filter(named, rows), None)
    if first is None:
        return Header(_likeliest(rows), False)
    cells = rows[first]
    least = max(len(cells) - 1, min(len(cells), 2))
    above = [number for number in rows if number < first and len(rows[number]) >= least]
    if above and not holds_names(cells.values()):
        return Header(above[0], False, passed_over=first)
    rivals = [number for number in above if not _is_title(rows, number, first)]
    wider = (number for number in rows if number > first and len(rows[number]) > len(cells))
    rivals += [number for number in wider if named(number) and holds_names(rows[number].values())]
    return Header(first, True, min(rivals, default=None))


def check_header(name: str, top: Sequence[Cells], header: Header, hints: Hints) -> None:
    if hints.header_row and not (0 < header.row <= len(top) and filled_cells(top[header.row - 1])):
        raise InputError(f"{name} has nothing in row {header.row}", "give the row of the column names", "header_row")
    if header.rival is None:
        return
    upper, lower = sorted((header.row, header.rival))
    above, below = (filled_cells(top[number - 1]).values() for number in (upper, lower))
    doubt = f"the header may be row {upper} ({quoted(above)}) or row {lower} ({quoted(below)})"
    if upper == header.rival:
        wanted = next(cell for cell in below if column_key(cell) in hints.names)
        doubt += f", and in row {upper} no column is named {str(wanted).strip()!r}"
    raise InputError(f"{name}: {doubt}", "say which", "header_row", (str(upper), str(lower)))


def header_cells(top: Sequence[Cells], header: Header) -> list[Any]:
    """Where there is no header, a blank for each cell of the first row."""
    if header.row:
        return list(top[header.row - 1]) if 0 < header.row <= len(top) else []
    return [None] * len(next(filter(filled_cells, top), ()))


def last_heading_row(top: Sequence[Cells], header_row: int) -> int:
    """Qualtrics and SurveyMonkey put the questions, and ids for them, between the header and the answers."""
    last = header_row
    for number, cells in enumerate(top[header_row : header_row + 2] if header_row else (), header_row + 1):
        for heading, cell in zip(top[header_row - 1], cells, strict=False):
            if isinstance(cell, str) and (
                cell.startswith('{"ImportId":')
                or cell == "Open-Ended Response"
                or (heading, cell) in (("StartDate", "Start Date"), ("ResponseId", "Response ID"))
            ):
                last = number
    return last


def column_names(cells: Cells) -> tuple[list[str], dict[str, str]]:
    """Give each column a name of its own, and the headings that were replaced to that end."""
    written = ["" if is_blank(cell) else str(cell).strip() for cell in cells]
    counts, seen, taken = Counter(written), Counter[str](), set(written)
    names, headings = [], {}
    for position, heading in enumerate(written, 1):
        name = heading
        if not heading or counts[heading] > 1:
            seen[heading] += 1
            name = f"{heading} ({seen[heading]})" if heading else f"column_{position}"
            while name in taken:
                name += "_"
            headings[name] = heading
        names.append(name)
    return names, headings


def filled_cells(cells: Cells) -> _Filled:
    return {index: cell for index, cell in enumerate(cells) if not is_blank(cell)}


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def holds_names(cells: Iterable[Any]) -> bool:
    return not any(
        not isinstance(cell, str) or _ends_a_sentence(cell) or looks_like_number(cell) or looks_like_date(cell)
        for cell in cells
    )


def _is_title(rows: dict[int, _Filled], upper: int, lower: int) -> bool:
    """A title ends short of the table, or an empty row sets it apart."""
    return max(rows[upper]) < max(rows[lower]) or lower - 1 not in rows


def _likeliest(rows: dict[int, _Filled]) -> int:
    """The first row that is as wide as the table and no title, or 0 if that holds data where the next row does."""
    width = median_high(map(len, rows.values())) if rows else 0
    top = list(islice((number for number, cells in rows.items() if len(cells) >= max(width - 1, min(width, 2))), 10))
    if not top:
        return 1
    data = {number: {index for index, cell in rows[number].items() if _is_data(cell)} for number in top}
    for index, number in enumerate(top[1:], 1):
        if any(map(_is_sentence, rows[number].values())):
            break
        if not data[number] and all(_is_title(rows, above, number) for above in top[:index]):
            return number
    return 0 if data[top[0]] and all(data[top[0]] >= data[number] for number in top[1:2]) else top[0]


def _is_data(cell: Any) -> bool:
    return _is_sentence(cell) or not holds_names([cell])


def _is_sentence(cell: Any) -> bool:
    return isinstance(cell, str) and (len(cell.split()) > _WORDS_IN_A_NAME or _ends_a_sentence(cell))


def _ends_a_sentence(text: str) -> bool:
    return text.rstrip().endswith((".", "!")) and len(text) > 5
