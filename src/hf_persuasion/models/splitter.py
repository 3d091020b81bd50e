"""Sentence boundaries as character offsets, in time linear in the text."""

from collections.abc import Sequence

from .lines import find_blocks
from .markup import DECORATION, Rendering, has_markup
from .markup import Span as Span
from .stops import CANDIDATE, boundary

MAX_CHARACTERS = 100_000
_PLAIN = CANDIDATE.groupindex["plain"]


def split_sentences(text: str) -> list[Span]:
    """Give the (start, end) of each sentence. Only white space and markup lie outside the spans."""
    check_length(len(text))
    if has_markup(text):
        rendering = Rendering(text)
        return [rendering.source_span(span) for span in _split_blocks(rendering.text)]
    return _split_blocks(text) if "\n" in text else _split_block(text, 0)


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
            f"the request has {characters:,} characters and the limit is {MAX_CHARACTERS:,}; "
            "split it into shorter requests"
        )


def _split_blocks(text: str) -> list[Span]:
    return [span for start, end in find_blocks(text) for span in _split_block(text[start:end], start)]


def _split_block(block: str, offset: int) -> list[Span]:
    block = block.rstrip()
    start = len(block) - len(block.lstrip())
    spans = []
    for found in CANDIDATE.finditer(block):
        if found.lastindex == _PLAIN:
            end, following = found.span(_PLAIN)
        elif cut := boundary(block, start, found):
            end, following = cut
        else:
            continue
        spans.append((offset + start, offset + end))
        start = following
    if start < len(block) and block[start:].strip(DECORATION):
        spans.append((offset + start, offset + len(block)))
    return spans
