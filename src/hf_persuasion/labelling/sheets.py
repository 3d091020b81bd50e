"""The rows of a sheet. Each row holds all that is needed to join it back, since only rows survive a CSV."""

import re
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ..data.request import Request, Row
from ..models.markup import strip_markup
from ..printable import printable
from .keys import Identity, Key, write_key

KEY_COLUMN = "sentence_key"
CODEBOOK_TAB = "Codebook"
# In the `drawn` column of a sheet of disagreements.
TO_SETTLE = "to settle"
# There and in the cells for answers, on the rows of the side of a dialogue that is not studied.
CONTEXT, NOT_TO_CODE = "context", "n/a"
# A sheet has one of these, after what gets a label.
TEXT_COLUMNS = ("sentence", "message", "turn")
# Takes the place of `whole_request` in a dialogue.
TALK_COLUMN = "talk_so_far"
# The names that a code's column cannot take: ours, and those that mean something when a sheet is read.
OWN_COLUMNS = {
    *TEXT_COLUMNS,
    KEY_COLUMN,
    TALK_COLUMN,
    "whole_request",
    "request",
    "dialogue",
    "number",
    "id",
    "position",
}
OWN_COLUMNS |= {
    "speaker",
    "strategy",
    "agreed",
    "disputed",
    "comment",
    "drawn",
    "codes",
    "study",
    "coder",
    "prediction",
}

_DRAW = re.compile(r"random pick (\d+) of (\d+) from (\d+) of (\d+) requests, seed (-?\d+)")
_LONGEST_SENTENCE, _AROUND, _TURNS_SHOWN = 20_000, 1_000, 3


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


def is_own_column(key: str) -> bool:
    """Also those that show a coder's votes, and the rest of a long text."""
    return key in OWN_COLUMNS or key.startswith(("by_", "continued_"))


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


def coder_cells(request: Request, position: int, key: Key, unit: str) -> Row:
    """As `sentence_cells`, with who spoke. Nothing is cut, and a message keeps its paragraphs."""
    text = request.sentences[position]
    shown = _paragraphs(text) if unit == "message" else _one_line(text)
    cells = sentence_cells(request, position, key) | {"sentence": shown, KEY_COLUMN: write_key(key, shown)}
    if request.speakers:
        cells |= {"speaker": request.speakers[position], "whole_request": _talk_so_far(request, position)}
    return cells


def _talk_so_far(request: Request, position: int) -> str:
    """The last few turns, so that a row can be judged apart from the others."""
    start = max(position - _AROUND, 0)
    said = zip((request.speakers or [])[start : position + 1], request.sentences[start : position + 1], strict=True)
    turns = [f"{who}: {' '.join(text for _, text in own)}" for who, own in groupby(said, itemgetter(0))]
    text = " ¶ ".join(map(_one_line, turns[-_TURNS_SHOWN:]))
    return "…" * (len(text) > _AROUND) + text[-_AROUND:]


def shown_sentence(sentence: str) -> str:
    line = _one_line(sentence)
    return line if len(line) <= _LONGEST_SENTENCE else f"{line[:_LONGEST_SENTENCE]}…"


def _surroundings(sentences: list[str], position: int) -> str:
    """The request, or as much of it around this sentence as a row can show."""
    before = _one_line(" ".join(sentences[max(position - _AROUND, 0) : position]))
    rest = _one_line(" ".join(sentences[position : position + _AROUND]))
    text = f"{before} {rest}".lstrip()
    start = max(min(len(before) - _AROUND // 2, len(text) - _AROUND), 0)
    return "…" * (start > 0) + text[start : start + _AROUND] + "…" * (start + _AROUND < len(text))


def _paragraphs(text: str) -> str:
    # Programs that read Excel's files often leave this in place of a carriage return.
    lines = strip_markup(text.replace("_x000D_", "\r")).splitlines()
    return printable("\n".join(" ".join(words) for line in lines if (words := line.split())))


def _one_line(text: str) -> str:
    return _paragraphs(text).replace("\n", " ")
