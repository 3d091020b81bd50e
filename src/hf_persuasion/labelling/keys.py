"""What ties a row of a sheet to a sentence of the table. Sheets store these keys, so they must never change.

A key names a request by its text and a sentence by its offsets, both without white space. So it holds whatever the
order of the rows, and however the text is split into sentences.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from itertools import chain
from typing import NamedTuple

from ..data.request import Request
from ..models.splitter import Span

_KEY = re.compile(r"k([0-9a-f]{16})-(\d{1,9})-(\d{1,9})-(\d{1,9})-(\d{1,9})-[0-9a-f]{8}")
_NOT_A_WORD = re.compile(r"[\W_]+")


class Identity(NamedTuple):
    """A request: the digest of its text, and which of that text's copies it is."""

    digest: str
    copy: int


class Key(NamedTuple):
    request: Identity
    span: Span
    # How many sentences the request was split into.
    sentences: int


def identities(requests: Sequence[Request]) -> list[Identity]:
    """Copies are counted in the order of their ids, which a sort of the table does not change."""
    found: dict[int, Identity] = {}
    copies: Counter[str] = Counter()
    for index in sorted(range(len(requests)), key=lambda index: requests[index].id or ""):
        digest = blake2b(_squeezed(_written(requests[index])).encode(errors="replace"), digest_size=8).hexdigest()
        found[index] = Identity(digest, copies[digest])
        copies[digest] += 1
    return [found[index] for index in range(len(requests))]


def spans_of(request: Request) -> list[Span]:
    text, spans, end = _squeezed(_written(request)), [], 0
    for sentence in map(_squeezed, request.sentences):
        start = text.index(sentence, end)
        end = start + len(sentence)
        spans.append((start, end))
    return spans


def sentence_keys(request: Request, identity: Identity) -> dict[int, Key]:
    """By position. A table of sentences may hold blank ones, which have none."""
    spans = {position: span for position, span in enumerate(spans_of(request)) if span[0] < span[1]}
    return {position: Key(identity, span, len(spans)) for position, span in spans.items()}


def sentences_at(request: Request, spans: Sequence[Span]) -> list[str]:
    text = _written(request)
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    return [text[offsets[start] : offsets[end - 1] + 1] for start, end in spans]


def write_key(key: Key, shown: str) -> str:
    """The leading letter keeps a spreadsheet from reading a number or a date."""
    fields = "k" + "-".join(map(str, (*key.request, *key.span, key.sentences)))
    return f"{fields}-{zlib.crc32(fields.encode() + _gist(shown)):08x}"


def read_key(cell: str, shown: str) -> tuple[Key | None, bool]:
    """Give the key, if it is one, and whether it was written just so, beside this sentence."""
    if not (found := _KEY.fullmatch(cell)):
        return None, False
    copy, start, end, sentences = map(int, found.groups()[1:])
    key = Key(Identity(found[1], copy), (start, end), sentences)
    # Saving may also store accents the other way.
    forms = chain([shown, ""], (unicodedata.normalize(form, shown) for form in ("NFC", "NFD")))
    return key, any(cell == write_key(key, form) for form in forms)


def _gist(sentence: str) -> bytes:
    """What saving leaves of a cell. It may change quotes, lose emoji and accents, and make a bare number a date."""
    if not any(map(str.isalpha, sentence)):
        return b""
    letters = _NOT_A_WORD.sub("", sentence.lower())
    plain = letters.encode("ascii", errors="ignore")
    return plain if 2 * len(plain) > len(letters) else letters.encode()


def _written(request: Request) -> str:
    return request.written or request.text


def _squeezed(text: str) -> str:
    return "".join(text.split())
