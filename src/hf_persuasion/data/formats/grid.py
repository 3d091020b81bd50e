"""Finds the header in a grid of cells, from a delimited file or a sheet, and names the cells below it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from typing import Any

from .table import NumberedRows, Table, column_key

_ROWS_ABOVE_HEADER = 50


def find_header(grid: Iterable[Sequence[Any]], header_names: Collection[str]) -> tuple[int, list[str]] | None:
    for number, cells in enumerate(islice(grid, _ROWS_ABOVE_HEADER), 1):
        if any(isinstance(cell, str) and len(cell) < 200 and column_key(cell) in header_names for cell in cells):
            width = max(index for index, cell in enumerate(cells, 1) if not _is_blank(cell))
            names = [f"column_{i}" if _is_blank(c) else str(c).strip() for i, c in enumerate(cells[:width], 1)]
            return number, names
    return None


def no_header(name: str, header_names: Collection[str], top_row: Sequence[Any]) -> ValueError:
    seen = ", ".join(repr(str(cell)[:30]) for cell in top_row[:12] if not _is_blank(cell)) or "nothing"
    wanted = "text" if "text" in header_names else min(header_names)
    return ValueError(f"{name}, row 1: no column is named {wanted!r} (found {seen}); name yours with --text-column")


def grid_table(
    name: str, grid: Callable[[], Iterable[Sequence[Any]]], header_row: int, names: list[str], **source: Any
) -> Table:
    if repeated := [column for column in names if names.count(column) > 1]:
        raise ValueError(f"{name}, row {header_row}: two columns are named {repeated[0]!r}; rename one")

    def rows() -> NumberedRows:
        width = len(names)
        for number, cells in enumerate(islice(grid(), header_row, None), header_row + 1):
            if all(map(_is_blank, cells)):
                continue
            if len(cells) > width and not all(map(_is_blank, cells[width:])):
                raise table.error(
                    number,
                    f"more cells than the header's {width}; quote text that holds the separator, or add a header",
                )
            yield number, dict(zip(names, [*cells, *[None] * (width - len(cells))], strict=False))

    table = Table(name, rows, names, header_row=header_row, **source)
    return table


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
