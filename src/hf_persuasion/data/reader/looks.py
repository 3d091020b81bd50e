"""Tells from a column's name and cells what kind of thing it holds."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

from ..formats import column_key
from ..values import looks_like_date, looks_like_number

_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid)$)|[a-z](?:Id|ID)$")
_ROW_NUMBER_NAMES = ("#", "no", "no.", "nr", "index", "row", "unnamed:_0")
_STRUCTURE = re.compile(r"""\s*(?:\[\s*["'\[{]|\{\s*["'])""")
_LONGEST_REQUEST = 60


def is_id_name(name: object) -> bool:
    return bool(_ID_NAME.search(str(name).strip())) or column_key(name) in _ROW_NUMBER_NAMES


def is_prose(cells: Sequence[Any]) -> bool:
    """Whether a good share of these filled cells read as sentences."""
    return 3 * sum(map(_is_sentence, cells)) > len(cells)


def is_codes(cells: Sequence[Any]) -> bool:
    """Whether these filled cells are plainly statuses, numbers, dates or ids."""
    if len(cells) < 3 or any(isinstance(cell, list | dict) for cell in cells) or is_prose(cells):
        return False
    return len(set(map(str, cells))) <= max(2, len(cells) / 2) or all(map(_is_figure, cells))


def counts_up(numbers: Sequence[float]) -> bool:
    """Whether these are the numbers of the rows, in any order."""
    ordered = sorted(numbers)
    return len(ordered) >= 10 and all(second - first == 1 for first, second in pairwise(ordered))


def comes_in_runs(keys: Sequence[str]) -> bool:
    """Whether each value fills one short run of rows, as a request's id does. An empty one continues the run."""
    runs = [key for key, _ in groupby(filter(None, keys))]
    # A column that is filled here and there holds notes.
    return bool(keys and keys[0]) and 1 < len(runs) == len(set(runs)) and 1.2 < len(keys) / len(runs) < _LONGEST_REQUEST


def _is_sentence(cell: Any) -> bool:
    if not isinstance(cell, str) or _STRUCTURE.match(cell):
        return False
    words = cell[:300].split()
    if len(words) == 1 and len(cell) > 10 and not cell[:10].isascii():
        # Chinese, Japanese and Thai put no space between words.
        return True
    spelled = sum(word[0].isalpha() for word in words)
    return spelled >= 3 or (spelled > 0 and cell.rstrip().endswith((".", "!", "?", "。", "！", "？")))


def _is_figure(cell: Any) -> bool:
    if not isinstance(cell, str) or looks_like_number(cell) or looks_like_date(cell):
        return True
    return len(cell.split()) == 1 and any(map(str.isdigit, cell))
