"""JSON and JSON Lines."""

import json
import re
from typing import Any

from ...errors import InputError
from .table import Hints, NumberedRows, Table, as_row, column_key, is_labelling_task
from .text import TextFile

MAX_DEPTH = 100

_SPACE = re.compile(r"\s*")
# NaN is how pandas writes a missing value.
_JSON = json.JSONDecoder(parse_constant=lambda _: None)


def open_json_lines(source: TextFile) -> Table:
    def rows() -> NumberedRows:
        for number, line in enumerate(source.lines(), 1):
            if not line.isspace():
                try:
                    value = _JSON.decode(line)
                    if line.count("[") + line.count("{") > MAX_DEPTH:
                        _check_depth(value)
                except (ValueError, RecursionError) as error:
                    raise _unreadable(f"{source.name}, row {number}", error, "write one object a line") from None
                yield number, as_row(source.name, number, value)

    return Table(source.name, rows, path=source.path, encoding=source.encoding)


def open_json(source: TextFile, hints: Hints) -> Table:
    """An array, an object that wraps one, or objects one after another."""
    text, values, end = "".join(source.lines()), [], 0
    try:
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = _JSON.raw_decode(text, start)
            _check_depth(value)
            values.append(value)
    except (ValueError, RecursionError) as error:
        place = f"{source.name}, row {error.lineno}" if isinstance(error, json.JSONDecodeError) else source.name
        raise _unreadable(place, error, "mend or export it again") from None
    only = values[0] if len(values) == 1 else None
    if isinstance(only, dict) and not (is_labelling_task(only) or any(column_key(key) in hints.names for key in only)):
        inner = [item for item in only.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
        only = inner[0] if len(inner) == 1 else only
    records = only if isinstance(only, list) else values
    return Table.from_rows(source.name, records, path=source.path, encoding=source.encoding)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        holders = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, list | dict)]
        if not holders:
            return
        level = [item for holder in holders for item in holder]
    raise RecursionError


def _unreadable(place: str, error: Exception, fix: str) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{place}: nested deeper than the limit of {MAX_DEPTH} levels", "give a flat list of objects")
    return InputError(f"{place}: not JSON ({getattr(error, 'msg', 'a number has too many digits')})", fix)
