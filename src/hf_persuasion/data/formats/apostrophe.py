"""The apostrophe that keeps a spreadsheet from running a CSV's cell as a formula."""

import re
from collections.abc import Sequence
from typing import Any

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]*(?:[eE][-+]?\d+)?")


def needs_apostrophe(text: str) -> bool:
    """One that has an apostrophe already gets another, so that reading can always take one off."""
    bare = text.lstrip("'")
    return bare.lstrip(" \n").startswith(_FORMULA_START) and not _PLAIN_NUMBER.fullmatch(bare.strip(" "))


def without_apostrophes(cells: Sequence[Any]) -> list[Any]:
    return [cell[1:] if type(cell) is str and cell[:1] == "'" and needs_apostrophe(cell) else cell for cell in cells]


def has_our_apostrophes(headings: Sequence[Any], delimited: bool) -> bool:
    """Whether this is a CSV of ours that a spreadsheet has saved again. In other tables they are the writer's own.

    Of workbooks only a label sheet counts, since we put none into the others.
    """
    names = set(map(str, headings))
    results = {"position", "confidence"} <= names or any(name.startswith("persuasion_") for name in names)
    return "sentence_key" in names or (delimited and results)
