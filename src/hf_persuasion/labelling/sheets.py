"""The rows of a sheet. Each row holds all that is needed to join it back, since only rows survive a CSV."""

import re
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from ..data.request import Request, Row
from ..models.markup import strip_markup
from ..printable import printable
from .keys import Identity, Key, write_key

KEY_COLUMN = "sentence_key"
CODEBOOK_TAB = "Codebook"
# In the `drawn` column of a sheet of disagreements.
TO_SETTLE = "to settle"

_DRAW = re.compile(r"random pick (\d+) of (\d+) from (\d+) of (\d+) requests, seed (-?\d+)")
_LONGEST_SENTENCE, _CONTEXT = 20_000, 1_000


class Draw(NamedTuple):
    """`size` requests were drawn among `eligible`, in a table of `total`."""

    size: int
    eligible: int
    total: int
    seed: int

    def lottery_number(self, request: Identity) -> bytes:
        """The lowest are drawn. It depends on the text alone, so the order of rows or the libraries do not matter."""
        return blake2b("{} {} {}".format(self.seed, *request).encode(), digest_size=8).digest()


class Pick(NamedTuple):
    number: int
    draw: Draw

    def __str__(self) -> str:
        return "random pick {} of {} from {} of {} requests, seed {}".format(self.number, *self.draw)


@lru_cache
def read_pick(cell: str) -> Pick | None:
    if not (found := _DRAW.fullmatch(cell)):
        return None
    number, *draw = map(int, found.groups())
    return Pick(number, Draw(*draw))


def sentence_cells(request: Request, position: int, key: Key) -> Row:
    """The cells that show a sentence and tie it to the table."""
    shown = shown_sentence(request.sentences[position])
    return {
        "id": request.id,
        "position": position + 1,
        "sentence": shown,
        "whole_request": _surroundings(request.sentences, position),
        KEY_COLUMN: write_key(key, shown),
    }


def shown_sentence(sentence: str) -> str:
    line = _one_line(sentence)
    return line if len(line) <= _LONGEST_SENTENCE else f"{line[:_LONGEST_SENTENCE]}…"


def _surroundings(sentences: list[str], position: int) -> str:
    """The request, or as much of it around this sentence as a row can show."""
    before = _one_line(" ".join(sentences[max(position - _CONTEXT, 0) : position]))
    rest = _one_line(" ".join(sentences[position : position + _CONTEXT]))
    text = f"{before} {rest}".lstrip()
    start = max(min(len(before) - _CONTEXT // 2, len(text) - _CONTEXT), 0)
    return "…" * (start > 0) + text[start : start + _CONTEXT] + "…" * (start + _CONTEXT < len(text))


def _one_line(text: str) -> str:
    # Programs that read Excel's files often leave this in place of a carriage return.
    return printable(" ".join(strip_markup(text.replace("_x000D_", "\r")).split()))
