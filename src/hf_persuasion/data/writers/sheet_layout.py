"""Fits what surrounds a sheet's rows to added columns: its size, widths, frozen header, filter and Excel table."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from xml.dom.minidom import parseString
from zipfile import ZipFile

from .cells import escaped

# The children of a worksheet that come before its rows, in the order that Excel demands.
_ORDER = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData")
_AREA = re.compile(r"(\$?[A-Z]+\$?\d+:\$?)([A-Z]+)(\$?\d+)$")


class Layout:
    """minidom is used because it keeps namespace prefixes, which Excel's files refer to by name."""

    def __init__(self, archive: ZipFile, title: str) -> None:
        from openpyxl.reader.workbook import WorkbookParser

        self._archive = archive
        self._book = next(link.Target for link in self._links("") if link.Type.endswith("/officeDocument"))
        book = WorkbookParser(archive, self._book, keep_links=False)
        book.parse()
        self._index = [sheet.name for sheet in book.sheets].index(title)
        self.part: str = book.rels[book.sheets[self._index].id].Target
        # Other parts of the workbook that had to change, by name.
        self.changed: dict[str, bytes] = {}

    def widen(
        self, frame: bytes, header_row: int, widths: Sequence[int], added: Mapping[int, str]
    ) -> tuple[bytes, bytes]:
        """Give the XML before and after the rows. `added` has each new column's name by its number."""
        sheet = parseString(frame).documentElement
        assert sheet is not None
        # Our own tags have no prefix.
        sheet.setAttribute("xmlns", sheet.namespaceURI or "")
        _freeze(sheet, header_row)
        _set_widths(sheet, widths, added)
        if added:
            for size in _all(sheet, "dimension"):
                size.setAttribute("ref", _stretched(size.getAttribute("ref"), max(added)))
            # A filter or table that left our columns out would part them from their rows when it sorts.
            if _all(sheet, "autoFilter"):
                self._widen_filter(sheet, max(added))
            for link in self._links(self.part):
                if link.Type.endswith("/table"):
                    self._widen_table(link.Target, header_row, added)
        [rows] = _all(sheet, "sheetData")
        rows.appendChild(sheet.ownerDocument.createComment("rows"))  # type: ignore[union-attr]
        head, _, tail = _xml(sheet).partition(b"<!--rows-->")
        return head, tail

    def _widen_filter(self, sheet: Any, last: int) -> None:
        _stretch_filters(sheet, last)
        book = parseString(self._archive.read(self._book)).documentElement
        for name in _all(book, "definedName"):
            if (name.getAttribute("name"), name.getAttribute("localSheetId")) == (
                "_xlnm._FilterDatabase",
                str(self._index),
            ):
                name.firstChild.data = _stretched(name.firstChild.data, last)
        self.changed[self._book] = _xml(book)

    def _widen_table(self, part: str, header_row: int, added: Mapping[int, str]) -> None:
        from openpyxl.utils import range_boundaries

        table: Any = parseString(self._archive.read(part)).documentElement
        _, top, right, _ = range_boundaries(table.getAttribute("ref"))
        if (top, right) != (header_row, min(added) - 1):
            return
        table.setAttribute("xmlns", table.namespaceURI)
        table.setAttribute("ref", _stretched(table.getAttribute("ref"), max(added)))
        _stretch_filters(table, max(added))
        [columns] = _all(table, "tableColumns")
        last = max(int(column.getAttribute("id")) for column in _all(columns, "tableColumn"))
        for number, name in enumerate(added.values(), last + 1):
            columns.appendChild(_element(table, "tableColumn", id=number, name=escaped(name)))
        columns.setAttribute("count", str(len(_all(columns, "tableColumn"))))
        self.changed[part] = _xml(table)

    def _links(self, part: str) -> list[Any]:
        from openpyxl.packaging.relationship import get_dependents, get_rels_path

        path = get_rels_path(part)
        return list(get_dependents(self._archive, path)) if path in self._archive.namelist() else []


def _freeze(sheet: Any, header_row: int) -> None:
    """Panes that the user has set stay."""
    views = _child(sheet, "sheetViews")
    if not _all(views, "sheetView"):
        views.appendChild(_element(sheet, "sheetView", workbookViewId=0))
    for view in _all(views, "sheetView"):
        if not _all(view, "pane"):
            view.setAttribute("topLeftCell", "A1")
            frozen = {"ySplit": header_row, "topLeftCell": f"A{header_row + 1}", "activePane": "bottomLeft"}
            view.insertBefore(_element(sheet, "pane", **frozen, state="frozen"), view.firstChild)


def _set_widths(sheet: Any, widths: Sequence[int], added: Mapping[int, object]) -> None:
    """The user's widths stay, and are cut short of our columns, which they might otherwise hide."""
    columns, spans = _child(sheet, "cols"), {}
    for span in _all(columns, "col"):
        first, last = int(span.getAttribute("min")), int(span.getAttribute("max"))
        columns.removeChild(span)
        before, after = (min(added) - 1, max(added) + 1) if added else (last, last + 1)
        for low, high in ((first, min(last, before)), (max(first, after), last)):
            if low <= high:
                spans[low, high] = piece = span.cloneNode(False)
                piece.setAttribute("min", str(low))
                piece.setAttribute("max", str(high))
    taken = {number for low, high in spans for number in range(low, high + 1)}
    for number, width in enumerate(widths, 1):
        if number not in taken:
            spans[number, number] = _element(sheet, "col", min=number, max=number, width=width, customWidth=1)
    for key in sorted(spans):
        columns.appendChild(spans[key])


def _stretch_filters(root: Any, last: int) -> None:
    for area in (*_all(root, "autoFilter"), *_all(root, "sortState")):
        area.setAttribute("ref", _stretched(area.getAttribute("ref"), last))


def _stretched(area: str, last: int) -> str:
    """An area such as A1:C9 or Sheet!$A$1:$C$9, reaching at least to this column."""
    from openpyxl.utils import column_index_from_string, get_column_letter

    return _AREA.sub(lambda m: m[1] + get_column_letter(max(last, column_index_from_string(m[2]))) + m[3], area)


def _child(sheet: Any, name: str) -> Any:
    """Find one of `_ORDER`, or put it in its place."""
    found = next(child for child in sheet.childNodes if child.localName in _ORDER[_ORDER.index(name) :])
    return found if found.localName == name else sheet.insertBefore(_element(sheet, name), found)


def _all(root: Any, name: str) -> list[Any]:
    return root.getElementsByTagNameNS(root.namespaceURI, name)


def _element(root: Any, tag: str, **attributes: object) -> Any:
    element = root.ownerDocument.createElementNS(root.namespaceURI, tag)
    for name, value in attributes.items():
        element.setAttribute(name, str(value))
    return element


def _xml(root: Any) -> bytes:
    return root.ownerDocument.toxml("UTF-8", standalone=True)
