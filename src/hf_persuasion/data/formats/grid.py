"""Makes a table of a grid of cells, from a delimited file or a sheet."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from ...errors import InputError
from .apostrophe import has_our_apostrophes, without_apostrophes
from .header import Cells, Header, check_header, column_names, filled_cells, header_cells, is_blank, last_heading_row
from .table import Hints, NumberedRows, Table, check_width


def grid_table(
    name: str,
    grid: Callable[[], Iterable[Cells]],
    top: Sequence[Cells],
    header: Header,
    hints: Hints,
    ours: bool = False,
    **source: Any,
) -> Table:
    """`ours` says that the file is a CSV just as we write them."""
    check_header(name, top, header, hints)
    written, start = header_cells(top, header), last_heading_row(top, header.row)
    check_width(name, len(written))
    restored = without_apostrophes if ours or has_our_apostrophes(written, "separator" in source) else list

    width = named = max(filled_cells(written), default=-1) + 1
    if len(written) > named:
        # A column without a heading is kept if anything is in it, even a formula whose result is empty.
        empty = (None, "") if "separator" in source else (None,)
        for cells in islice(grid(), start, None):
            unnamed = enumerate(cells[width : len(written)], width + 1)
            width = max((number for number, cell in unnamed if cell not in empty), default=width)
    names, headings = column_names(restored(written[:width]))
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
                yield number, dict(zip(names, restored(cells), strict=False))

    def fitted(number: int, cells: Cells) -> Cells:
        if not all(map(is_blank, cells[width:])) or (counts_blanks and len(cells) > len(written)):
            problem = f"more cells than the header's {named}" if header.row else "more cells than the first row"
            if "separator" not in source:
                raise table.error(number, f"{problem}; add a heading")
            fix = f"quote text that holds {source['separator']!r}, add a heading, or name another separator"
            raise InputError(f"{table.place(number)}: {problem}", fix, "separator")
        return [*cells[:width], *[None] * (width - len(cells))]

    more = [dict(zip(names, restored(cells), strict=False)) for cells in top[header.row : start]]
    source |= {"header_row": header.row, "more_headings": more, "passed_over": header.passed_over}
    table = Table(name, rows, names, headings=headings if header.row else {}, **source)
    return table
