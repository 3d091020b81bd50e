"""Streams the rows of a sheet's XML, so that cells can be added and every other byte kept."""

import re
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

# Text in XML never holds a bare "<", so tags can be told by pattern. Some programs give every tag a prefix.
_DATA_START = re.compile(rb"<(?:\w+:)?sheetData\b[^>]*>")
_ROW_START = re.compile(rb"\s*<((?:\w+:)?row)\b([^>]*?)(/?)>")
_CELL = re.compile(rb"<((?:\w+:)?c)\b([^>]*?)(?:/>|>(.*?)</\1>)", re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d+)""")
_COLUMN = re.compile(rb"""\sr=["']([A-Z]+)""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_TEXT = re.compile(rb"""\st=["'](?:s|inlineStr)["']""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_BLOCK = 2**20


class SheetRow(NamedTuple):
    number: int
    attributes: bytes
    content: bytes

    @property
    def style(self) -> str:
        """The style attribute of the last cell that holds something."""
        styles = [_STYLE.search(cell[2]) for cell in _CELL.finditer(self.content) if cell[3]]
        return styles[-1][0].decode() if styles and styles[-1] else ""

    @property
    def computed(self) -> set[int]:
        """The columns that hold a formula, a number, or anything else but plain text."""
        return {column for column, cell in self._cells().items() if cell[3] and not _TEXT.search(cell[2])}

    def with_cells(self, changes: Mapping[int, str]) -> bytes:
        """The row's XML with these cells, by column number, in place of any that were there."""
        cells = {column: cell[0] for column, cell in self._cells().items()}
        cells |= {column: xml.encode() for column, xml in changes.items()}
        return b"<row%b>%b</row>" % (_SPANS.sub(b"", self.attributes), b"".join(cells[key] for key in sorted(cells)))

    def _cells(self) -> dict[int, re.Match[bytes]]:
        from openpyxl.utils import column_index_from_string

        cells, column = {}, 0
        for cell in _CELL.finditer(self.content):
            named = _COLUMN.search(cell[2])
            column = column_index_from_string(named[1].decode()) if named else column + 1
            cells[column] = cell
        return cells


class SheetRows:
    """Once the rows have been read, `frame` is the sheet's XML without them."""

    def __init__(self, xml: IO[bytes], name: str) -> None:
        self._xml, self._name, self.frame = xml, name, b""

    def __iter__(self) -> Iterator[SheetRow]:
        buffer = b""
        while not (start := _DATA_START.search(buffer)):
            buffer += self._more()
        head, position, number = buffer[: start.end()], start.end(), 0
        while True:
            row = _ROW_START.match(buffer, position)
            end = -1 if row is None else row.end() if row[3] else buffer.find(b"</%b>" % row[1], row.end())
            if row and end >= 0:
                named = _ROW_NUMBER.search(row[2])
                number = int(named[1]) if named else number + 1
                yield SheetRow(number, row[2], buffer[row.end() : end])
                position = end if row[3] else end + len(row[1]) + len(b"</>")
            elif re.match(rb"\s*</", rest := buffer[position:]):
                self.frame = head + rest + self._xml.read()
                return
            else:
                buffer, position = rest + self._more(), 0

    def _more(self) -> bytes:
        if block := self._xml.read(_BLOCK):
            return block
        raise ValueError(f"{self._name}: cannot add columns to this workbook; save it again, or write .csv")
