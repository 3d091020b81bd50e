"""Cells as people type them. A column is read as a whole, since one cell can settle how the others are spelled."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Real
from typing import Any

from dateutil import parser as date_parser

SHEET_ERRORS = frozenset(("#n/a", "#name?", "#ref!", "#value!", "#div/0!", "#num!", "#null!", "#spill!"))

_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "?", "."))
_DECORATION = re.compile(r"[\s'’$€£¥₹%]|USD|EUR|GBP")
_POINT = re.compile(r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_COMMA = re.compile(r"[-+]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?(?:[eE][-+]?\d+)?")
_SPELLED_OUT = re.compile(r"-?\d{1,15}[.,]00?|-?\d(?:\.\d{1,15})?[eE][-+]0\d")
_NUMERIC_DATE = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b")
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|None"""
_ARRAY = re.compile(rf"\[(?:(?:{_ITEM})\s++)++(?:{_ITEM})\]")
_DATE_LIKE = re.compile(r"\d{1,4}[./-]\d{1,2}[./-]\d{1,4}|\d.*[A-Za-z]{3}.*\d|[A-Za-z]{3}.*\d.*\d{4}")


class CellError(ValueError):
    """A problem with the value at `index` of a column. `option` and `choices` are as in `InputError`."""

    def __init__(self, index: int, problem: str, option: str | None = None, choices: Sequence[str] = ()) -> None:
        super().__init__(problem)
        self.index, self.option, self.choices = index, option, choices


class AmbiguousCellError(CellError):
    """The value can be read in two ways."""


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().casefold() in _MISSING
    return value is None or (isinstance(value, float) and math.isnan(value))


def cell_key(value: Any) -> str:
    """A cell as a name. A column with gaps holds its whole numbers as floats, so 3.0 is 3."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    text = "" if value is None else str(value).strip()
    if text.isascii() and text.isalnum():
        return text
    if _SPELLED_OUT.fullmatch(plain := text if text.isascii() else unicodedata.normalize("NFKC", text)):
        number = Decimal(plain.replace(",", "."))
        return str(int(number)) if number == int(number) else text
    return plain if plain.isdecimal() else text


def parse_numbers(values: Sequence[Any], semicolons: bool = False) -> list[float | None]:
    texts = {index: _bare_number(v) for index, v in enumerate(values) if isinstance(v, str) and not is_missing(v)}
    not_point = [index for index, text in texts.items() if not _POINT.fullmatch(text)]
    not_comma = [index for index, text in texts.items() if not _COMMA.fullmatch(text)]
    if not_point and not_comma:
        index = min(set(not_point) & set(not_comma), default=max(not_point[0], not_comma[0]))
        raise CellError(index, f"{values[index]!r} is not a number spelled like the others; write it as in 1234.5")
    if semicolons and not not_point and not not_comma:
        for index, text in texts.items():
            if "." in text or "," in text:
                raise AmbiguousCellError(
                    index, f"{values[index]!r} may hold thousands or decimals; drop the thousands mark"
                )
    spelling = str.maketrans(",", ".", ".") if not_point else str.maketrans("", "", ",")
    numbers: list[float | None] = []
    for index, value in enumerate(values):
        if is_missing(value):
            numbers.append(None)
            continue
        number = float(texts[index].translate(spelling)) if index in texts else value
        if not isinstance(number, Real | Decimal) or not math.isfinite(number):
            raise CellError(index, f"{value!r} is not a finite number; mend it or leave it empty")
        numbers.append(float(number))
    return numbers


def _bare_number(text: str) -> str:
    bare = _DECORATION.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
    if bare.startswith("(") and bare.endswith(")"):
        return f"-{bare[1:-1]}"
    return f"-{bare[:-1]}" if bare.endswith("-") else bare


def parse_dates(values: Sequence[Any]) -> list[datetime | None]:
    numeric = {i: m for i, v in enumerate(values) if isinstance(v, str) and (m := _NUMERIC_DATE.match(v.strip()))}
    day_first = any(int(match[1]) > 12 for match in numeric.values())
    month_first = [index for index, match in numeric.items() if int(match[2]) > 12]
    unclear = [index for index, match in numeric.items() if int(match[1]) != int(match[2])]
    if unclear and day_first == bool(month_first):
        index = (month_first or unclear)[0]
        raise AmbiguousCellError(index, f"{values[index]!r} may be day or month first; write dates as in 2024-01-31")
    moments = []
    for index, value in enumerate(values):
        try:
            moments.append(None if is_missing(value) else _as_moment(value, day_first and index in numeric))
        except (ValueError, OverflowError):
            raise CellError(index, f"{value!r} is not a date; write it as in 2024-01-31") from None
    return moments


def _as_moment(value: Any, day_first: bool) -> datetime:
    if isinstance(value, date):
        moment = datetime.fromisoformat(value.isoformat())
    elif isinstance(value, str) and len(value) < 80 and _DATE_LIKE.search(value):
        moment = date_parser.parse(value, dayfirst=day_first)
    else:
        raise ValueError(value)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def parse_context(values: Sequence[Any], kind: str | None = None, semicolons: bool = False) -> list[Any]:
    """Give floats, datetimes or category names. Without a `kind`, the values decide."""
    present = [value for value in values if not is_missing(value)]
    if kind is None:
        kind = "category"
        if _most(present, looks_like_number):
            kind = "number"
        elif _most(present, looks_like_date):
            kind = "date"
    if kind == "number":
        return parse_numbers(values, semicolons)
    if kind == "date":
        return parse_dates(values)
    # NA is Namibia and "none" is an answer, so only an empty cell is a missing category.
    names = ("" if value is None else str(value).strip() for value in values)
    # An accent can be stored in two ways. The first stands for both.
    spellings: dict[str, str] = {}
    return [spellings.setdefault(unicodedata.normalize("NFC", name), name) or None for name in names]


def _most(values: Sequence[Any], test: Any) -> bool:
    sample = values[:: len(values) // 500 + 1]
    return sum(map(test, sample)) > len(sample) / 2


def looks_like_number(value: Any) -> bool:
    if isinstance(value, str):
        bare = _bare_number(value[:80])
        return bool(_POINT.fullmatch(bare) or _COMMA.fullmatch(bare))
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)


def looks_like_date(value: Any) -> bool:
    try:
        return bool(_as_moment(value, day_first=False))
    except (ValueError, OverflowError):
        return False


def parse_list(value: Any, separators: str = "") -> list[Any] | None:
    """Read a list, or a cell that spells one as JSON, as Python or NumPy does, or between `separators`."""
    if not isinstance(value, str):
        if is_missing(value):
            return None
        return list(value) if hasattr(value, "__len__") and not isinstance(value, dict) else [value]
    text = value.strip()
    if not text:
        return None
    if text.startswith("[") and text.endswith("]"):
        if _ARRAY.fullmatch(text):
            # NumPy prints no commas, and Python would join the strings.
            text = f"[{','.join(re.findall(_ITEM, text))}]"
        for load in (json.loads, ast.literal_eval):
            try:
                return list(load(text))
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                continue
    if not separators or text.startswith("["):
        raise ValueError(f'{text[:30]!r} is not a list; write it as ["first", "second"]')
    separator = next((mark for mark in separators if mark in text), separators[0])
    return text.split(separator)
