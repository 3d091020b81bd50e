"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from .grid import find_header, grid_table, no_header
from .table import Table


def open_workbook(path: Path, name: str, header_names: Collection[str], sheet: str | None) -> Table:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def value(cell: Any) -> Any:
        # Excel keeps an id typed as 007 as the number 7 with the format 000.
        if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
            return str(cell.value).zfill(len(cell.number_format))
        return unescape(cell.value) if isinstance(cell.value, str) else cell.value

    def read(title: str | None) -> Iterator[Any]:
        """A sheet's rows, or without a title the sheets' titles."""
        try:
            with path.open("rb") as file:
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                if title is None:
                    yield from (page.title for page in book.worksheets)
                else:
                    # Some programs record the wrong size, which would hide rows.
                    book[title].reset_dimensions()
                    yield from ([value(cell) for cell in row] for row in book[title].iter_rows())
        except (zipfile.BadZipFile, KeyError, SyntaxError, EOFError) as error:
            raise ValueError(f"{name} is not a readable workbook ({error}); save it again as .xlsx or CSV") from None

    titles = list(read(None))
    if sheet is not None and sheet not in titles:
        raise ValueError(f"{name} has no sheet {sheet!r}; choose from {', '.join(titles)}")
    titles = titles if sheet is None else [sheet]
    headers = {title: header for title in titles if (header := find_header(read(title), header_names))}
    if not headers:
        raise no_header(name, header_names, next(read(titles[0]), []))
    if len(headers) > 1:
        raise ValueError(f"{name} has requests on several sheets ({', '.join(headers)}); choose one with --sheet")
    [(title, (start, names))] = headers.items()
    return grid_table(name, lambda: read(title), start, names, path=path, sheet=title)
