"""Makes a table of a grid of cells, from a delimited file or a sheet."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from .header import Cells, Header, check_header, column_names, filled_cells, heading_rows, is_blank
from .table import Hints, NumberedRows, Table, check_width


def grid_table(
    name: str, grid: Callable[[], Iterable[Cells]], top: Sequence[Cells], header: Header, hints: Hints, **source: Any
) -> Table:
    check_header(name, top, header, hints)
    written = list(top[header.row - 1]) if top else []
    check_width(name, len(written))
    skipped = heading_rows(top, header.row)
    start = max(skipped, default=header.row)

    width = named = max(filled_cells(written), default=-1) + 1
    if len(written) > named:
        # A column without a heading is kept if anything is in it.
        for cells in islice(grid(), start, None):
            if any(cell is not None and cell != "" for cell in cells[width : len(written)]):
                width = max(width, max(filled_cells(cells[: len(written)]), default=-1) + 1)
    names, headings = column_names(written[:width])
    # Below a header that ends in a separator, so does every row, and a surplus cell is empty.
    counts_blanks = len(written) > named and "separator" in source
    repeated_header = written[:width] if width > 1 else None

    def rows() -> NumberedRows:
        for number, found in enumerate(islice(grid(), start, None), start + 1):
            if all(map(is_blank, found)):
                continue
            cells = found if len(found) == width else fitted(number, found)
            # Exports that were pasted together repeat their header.
            if cells != repeated_header:
                yield number, dict(zip(names, cells, strict=False))

    def fitted(number: int, cells: Cells) -> Cells:
        if not all(map(is_blank, cells[width:])) or (counts_blanks and len(cells) > len(written)):
            fix = "quote text that holds the separator, or add" if "separator" in source else "add"
            raise table.error(number, f"more cells than the header's {named}; {fix} a heading")
        return [*cells[:width], *[None] * (width - len(cells))]

    source |= {"header_row": header.row, "heading_rows": skipped, "passed_over": header.passed_over}
    table = Table(name, rows, names, headings=headings, **source)
    return table
