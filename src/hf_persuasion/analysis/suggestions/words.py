"""Finds any of a list of phrases."""

import re
from functools import reduce
from operator import or_
from typing import Any

from .glance import PHRASES, Glanced, fold

_FIRST_CHOICE = re.compile(r"(?<!\S)\(\?:([^()\s]+)\)(?![?*+{])(\S*)")


def alternatives(words: str) -> str:
    """`words` are patterns between spaces; `_` stands for a space inside one."""
    return f"(?:{'|'.join(_phrases(words))})"


def _phrases(words: str) -> list[str]:
    # `re` skips a pattern at a glance only if it starts with a letter, so "(?:a|b)c" becomes "ac bc".
    words = _FIRST_CHOICE.sub(lambda found: " ".join(own + found[2] for own in found[1].split("|")), words)
    return [phrase.replace("_", " ") for phrase in words.split()]


class Words:
    """Finds any of some lower-case words or phrases. `signs` is a pattern that needs no word boundary."""

    def __init__(self, words: str, signs: str = "") -> None:
        self.words, self.signs = words, signs
        # IGNORECASE, or a leading \b, would make `re` try every word at every character.
        self._words = re.compile(rf"[^a-z0-9]{alternatives(words)}\b")
        self._signs = re.compile(signs) if signs else None
        self._phrases = reduce(or_, map(PHRASES.bit, _phrases(words)))

    def __or__(self, other: "Words") -> "Words":
        return Words(f"{self.words} {other.words}", "|".join(filter(None, (self.signs, other.signs))))

    def __call__(self, text: str) -> re.Match[str] | None:
        folded, may_hold = self._glance(text)
        return (self._signs and self._signs.search(folded)) or (self._words.search(folded) if may_hold else None)

    def each(self, text: str) -> list[re.Match[str]]:
        folded, may_hold = self._glance(text)
        return list(self._words.finditer(folded)) if may_hold else []

    def _glance(self, text: str) -> tuple[str, Any]:
        if not isinstance(text, Glanced):
            return fold(text), True
        return text.folded, (possible := text.possible & self._phrases) and PHRASES.any_in(text.folded, possible)
