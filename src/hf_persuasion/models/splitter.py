"""Sentence boundaries as character offsets, in time linear in the text.

These are rules rather than a library, which every published model would then require.
"""

import re
from collections.abc import Sequence

from .lexicon import EMOTICON
from .lines import find_blocks
from .markup import DECORATION, Rendering, has_markup
from .markup import Span as Span
from .stops import CANDIDATE, boundary

MAX_CHARACTERS = 100_000
_PLAIN = CANDIDATE.groupindex["plain"]
_WORDLESS = re.compile(rf"(?: {EMOTICON} | [\W_] )++", re.VERBOSE)


def split_sentences(text: str) -> list[Span]:
    """Give the (start, end) of each sentence. Only white space and markup lie outside the spans."""
    check_length(len(text))
    rendering = Rendering(text) if has_markup(text) else None
    text = rendering.text if rendering else text
    spans: list[Span] = []
    if "\n" in text:
        for start, end in find_blocks(text):
            _split_block(text[start:end], start, spans)
    else:
        _split_block(text, 0, spans)
    if len(spans) > 1 and not text[0].isalpha() and _WORDLESS.fullmatch(text, *spans[0]):
        spans[:2] = [(spans[0][0], spans[1][1])]
    return list(map(rendering.source_span, spans)) if rendering else spans


def whole_message(text: str) -> list[Span]:
    """Give the one span of a text that is not to be split, or none if it is blank."""
    check_length(len(text))
    end = len(text.rstrip())
    return [(len(text) - len(text.lstrip()), end)] if end else []


# How a text is divided into what gets a label.
UNITS = {"sentence": split_sentences, "message": whole_message}


def locate_sentences(text: str, sentences: Sequence[str]) -> list[Span]:
    """Give the spans of sentences that the caller has already split."""
    check_length(len(text))
    spans = []
    end = 0
    for number, sentence in enumerate(sentences, 1):
        start = text.find(sentence, end)
        if start < 0:
            raise ValueError(f"sentence {number} is not in the text; give the text or the sentences, not both")
        end = start + len(sentence)
        spans.append((start, end))
    return spans if text.strip() else []


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise ValueError(
            f"the text has {characters:,} characters and the limit is {MAX_CHARACTERS:,}; "
            "shorten it or leave it out, or if it is several texts, give each by itself"
        )


def _split_block(block: str, offset: int, spans: list[Span]) -> None:
    block = block.rstrip()
    start = len(block) - len(block.lstrip())
    for found in CANDIDATE.finditer(block):
        end, following = found.span(_PLAIN)
        if end >= 0:
            spans.append((offset + start, offset + end))
            start = following
        elif cut := boundary(block, start, found):
            _add(block[start : cut[0]], offset + start, spans)
            start = cut[1]
    if start < len(block) and block[start:].strip(DECORATION):
        _add(block[start:], offset + start, spans)


def _add(piece: str, start: int, spans: list[Span]) -> None:
    """A face or a stray mark is no sentence, and belongs to the one before."""
    joins = spans and not piece[0].isalpha() and _WORDLESS.fullmatch(piece)
    spans.append((spans.pop()[0] if joins else start, start + len(piece)))
