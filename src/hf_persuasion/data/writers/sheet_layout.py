"""Fits what surrounds a sheet's rows to added columns: its size, widths, frozen header, filter and Excel table."""

import re
from collections.abc import Mapping
from typing import Any
from xml.dom.minidom import parseString
from zipfile import ZipFile

from ...progress import log
from ..formats import Table
from .cells import escaped
from .sheet_rows import SheetRows

# The children of a worksheet that come before its rows, in the order that Excel demands.
_ORDER = ("sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData")
_AREA = re.compile(r"(\$?[A-Z]+\$?\d+:\$?)([A-Z]+)(\$?\d+)$")


class Layout:
    """minidom is used because it keeps namespace prefixes, which Excel's files refer to by name."""

    def __init__(self, archive: ZipFile, source: Table) -> None:
        from openpyxl.reader.workbook import WorkbookParser
        from openpyxl.utils import range_boundaries

        self._archive, self._source = archive, source
        self._book = next(link.Target for link in self._links("") if link.Type.endswith("/officeDocument"))
        book = WorkbookParser(archive, self._book, keep_links=False)
        book.parse()
        self._index = [sheet.name for sheet in book.sheets].index(source.sheet)
        self.part: str = book.rels[book.sheets[self._index].id].Target
        # Other parts of the workbook that had to change, by name.
        self.changed: dict[str, bytes] = {}
        with archive.open(self.part) as xml:
            rows = SheetRows(xml, source.name)
            [self._header] = [row for row in rows if row.number == source.header_row]
        self._sheet: Any = parseString(rows.frame).documentElement
        areas = (range_boundaries(merged.getAttribute("ref")) for merged in _all(self._sheet, "mergeCell"))
        self._merged = [(top, right) for _, top, right, bottom in areas if bottom >= self._header.number]
        # A cell inside a merge would be hidden.
        self.last_column: int = max([len(source.columns), *(right for _, right in self._merged)])

    def grow_table(self, added: Mapping[int, str]) -> dict[int, str]:
        """Stretch the Excel table over our columns, or its sort would part them from their rows.

        Columns that stand between join it too. Give the headings that those need.
        """
        from openpyxl.utils import get_column_letter, range_boundaries

        parts = [link.Target for link in self._links(self.part) if link.Type.endswith("/table")]
        tables: dict[str, Any] = {part: parseString(self._archive.read(part)).documentElement for part in parts}
        areas = {part: range_boundaries(table.getAttribute("ref")) for part, table in tables.items()}
        own = [part for part in parts if areas[part][1] == self._header.number]
        if not (added and own):
            return {}
        part = min(own, key=areas.__getitem__)
        table, (left, _, right, bottom) = tables[part], areas[part]
        source = self._source
        written = {number: source.headings.get(name, name) for number, name in enumerate(source.columns, 1)}
        between = {number: written.get(number) or f"column_{number}" for number in range(right + 1, min(added))}
        names = [written.get(number, "") for number in range(left, right + 1)] + [*between.values(), *added.values()]
        # A table's headings are distinct texts, and it holds no merged cell or other table.
        others = [*self._merged, *((top, end) for _, top, end, _ in areas.values())]
        if (
            self._header.computed & between.keys()
            or len(set(map(str.casefold, names))) < len(names)
            or any(top <= bottom and end > right for top, end in others)
        ):
            advice = "Sorting it would part them from their rows: move those cells and run again"
            problem = "%s: the cells right of column %s keep the Excel table from taking in the results. %s"
            log.warning(problem, source.name, get_column_letter(right), advice)
            return {}
        table.setAttribute("xmlns", table.namespaceURI)
        table.setAttribute("ref", _stretched(table.getAttribute("ref"), max(added)))
        _stretch_filters(table, max(added))
        [columns] = _all(table, "tableColumns")
        last = max(int(column.getAttribute("id")) for column in _all(columns, "tableColumn"))
        for number, name in enumerate((*between.values(), *added.values()), last + 1):
            columns.appendChild(_element(table, "tableColumn", id=number, name=escaped(name)))
        columns.setAttribute("count", str(len(_all(columns, "tableColumn"))))
        self.changed[part] = _xml(table)
        return between

    def widen(self, widths: Mapping[int, int], added: Mapping[int, str]) -> tuple[bytes, bytes]:
        """Give the XML before and after the rows. `added` has each new column's name by its number."""
        sheet = self._sheet
        # Our own tags have no prefix.
        sheet.setAttribute("xmlns", sheet.namespaceURI or "")
        _freeze(sheet, self._header.number)
        _set_widths(sheet, widths, added)
        if added:
            for size in _all(sheet, "dimension"):
                size.setAttribute("ref", _stretched(size.getAttribute("ref"), max(added)))
            # A filter that left our columns out would part them from their rows when it sorts.
            if _all(sheet, "autoFilter"):
                self._widen_filter(sheet, max(added))
        [rows] = _all(sheet, "sheetData")
        rows.appendChild(sheet.ownerDocument.createComment("rows"))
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


def _set_widths(sheet: Any, widths: Mapping[int, int], added: Mapping[int, object]) -> None:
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
    for number, width in widths.items():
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
