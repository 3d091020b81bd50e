"""A workbook's cells. Rows are written as XML here, because openpyxl's cells take several times the model's time."""

import math
import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from .content import to_json

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767
# What XML cannot hold, and an underscore that Excel would take for the start of such an escape.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# Excel keeps 15 digits, and would round a long id.
_EXACT_BELOW = 10**15
_WIDTHS = (8, 60)


def text_cell(sheet: Any, value: str) -> Any:
    """An openpyxl cell whose text stays text, even if it looks like a formula."""
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet)
    # Setting `value` would cut the text at a limit that counts its escapes.
    cell._value, cell.data_type = escaped(value), "s"
    return cell


def is_too_long(text: str) -> bool:
    """Excel counts an emoji as two characters, and an escape as one."""
    return 2 * len(text) > MAX_CHARACTERS and len(text.encode("utf-16-le", "surrogatepass")) > 2 * MAX_CHARACTERS


def escaped(text: str) -> str:
    if is_too_long(text):
        raise ValueError(f"a cell passes Excel's {MAX_CHARACTERS:,} characters; write .csv or .jsonl")
    if "_x" in text or not text.isprintable():
        return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return text


def cell_xml(place: str, value: Any, styles: Mapping[type, str]) -> str:
    """`styles` holds the ` s="n"` attribute that shows a kind of value, where it needs one."""
    if value is None:
        return ""
    if isinstance(value, str):
        text = escaped(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return f'<c r="{place}"{styles.get(str, "")} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    if (isinstance(value, float) and math.isfinite(value)) or (isinstance(value, int) and abs(value) < _EXACT_BELOW):
        return f'<c r="{place}"><v>{value}</v></c>'
    if isinstance(value, list | dict):
        return cell_xml(place, to_json(value), styles)
    if value != value:  # noqa: PLR0124 - NaN and NaT are empty cells
        return ""
    if isinstance(value, date | time | timedelta):
        return _time_xml(place, value, styles)
    if hasattr(value, "tolist"):
        return cell_xml(place, value.tolist(), styles)
    fits = isinstance(value, Decimal) and abs(value) < _EXACT_BELOW and value == Decimal(repr(float(value)))
    return cell_xml(place, float(value) if fits else str(value), styles)


def _time_xml(place: str, value: Any, styles: Mapping[type, str]) -> str:
    from openpyxl.utils.datetime import to_excel

    # Excel has no time zones, nothing before 1900, and no nanoseconds.
    if getattr(value, "nanosecond", 0) or getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return cell_xml(place, value.isoformat(), styles)
    style = next(style for kind, style in styles.items() if isinstance(value, kind))
    return f'<c r="{place}"{style}><v>{to_excel(value)}</v></c>'


def readable_width(heading: str, values: list[Any]) -> int:
    """In characters, with room for the filter's button. JSON is for programs, and gets none."""
    shown = (
        12 if isinstance(value, float) else len(str(value)) + 1
        for value in values
        if not (value is None or isinstance(value, list | dict))
    )
    return min(max(_WIDTHS[0], len(heading) + 4, *shown), _WIDTHS[1])
