"""Whether the English encoders can read a table."""

import re
from functools import cache

from ..checkpoints import checkpoint
from ..data.request import Request
from ..models.markup import strip_markup
from ..models.tokenization_persuasion import PersuasionTokenizer

_SAMPLE = 1000
# Of a request's letters, about 85% lie in words of the English vocabulary if it is English, and about 30% if not.
_ENGLISH_LETTERS = 0.55
_FOREIGN_REQUESTS, _TELLING_LETTERS = 0.15, 200
_WORD, _ADDRESS = re.compile(r"[^\W\d_]+"), re.compile(r"\S*[/@]\S*")


@cache
def english_vocabulary() -> dict[str, int]:
    return PersuasionTokenizer.from_pretrained(checkpoint()).get_vocab()


def is_english(requests: list[Request]) -> bool:
    """A request counts by its length, up to a point, since a few words of jargon tell nothing."""
    known, foreign, total = english_vocabulary(), 0, 0
    for request in requests[:: len(requests) // _SAMPLE + 1]:
        words = _WORD.findall(_ADDRESS.sub(" ", strip_markup(request.text[:1000])).lower())
        letters, english = sum(map(len, words)), sum(len(w) for w in words if w in known and w.isascii())
        total += min(letters, _TELLING_LETTERS)
        foreign += min(letters, _TELLING_LETTERS) * (english < _ENGLISH_LETTERS * letters)
    return foreign <= _FOREIGN_REQUESTS * total
