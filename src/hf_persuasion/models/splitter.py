"""Sentence boundaries as character offsets, in time linear in the text."""

import re
from collections.abc import Sequence

Span = tuple[int, int]

MAX_CHARACTERS = 100_000

# One leading character class lets the regex engine skip ordinary text; every repeat is bounded or possessive.
_CANDIDATE = re.compile(
    r"""[.!?…。！？\n] (?: (?<=\n) | (?<=[。！？]) [」』”）]? (?![。！？]) | ["'”’)\]*]{0,3}+ (?=\s) )""", re.VERBOSE
)
_NEXT_CHARACTER = re.compile(r"\s{0,20}+(.?)")
_NEW_BLOCK = re.compile(r"[ \t\r]*+(?:\n|(?:[-*+•–]|\d{1,2}[.)])[ \t])")
_LIST_NUMBER = re.compile(r"\s{0,20}+\d{1,2}\.")

_BEFORE_A_NAME = frozenset("mr mrs ms dr prof st mt rev sgt vs e.g i.e p.s".split())
_SHORTENED = frozenset(
    "jan feb apr aug sep sept oct nov dec jun jul mon tue tues thu thur thurs fri "
    "etc approx appt apt ave dept inc ltd jr sr a.m p.m u.s u.k u.s.a d.c lbs oz hrs".split()
)
_BEFORE_A_NUMBER = frozenset(("no", "mar"))
_ABBREVIATIONS = _BEFORE_A_NAME | _SHORTENED | _BEFORE_A_NUMBER
_CONNECTIVES = frozenset("a an and as at because but by for from if in is my of on or so that the to with".split())


def split_sentences(text: str) -> list[Span]:
    """Give the (start, end) of each sentence. Only white space lies outside the spans."""
    check_length(len(text))
    spans: list[Span] = []
    start = 0
    for candidate in _CANDIDATE.finditer(text):
        mark, end = candidate.span()
        character = text[mark]
        if character == ".":
            if not _full_stop_ends_sentence(text, start, mark, end):
                continue
        elif character == "\n" and not _line_break_ends_sentence(text, mark):
            continue
        _add_trimmed(spans, text, start, end)
        start = end
    _add_trimmed(spans, text, start, len(text))
    return spans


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


def _full_stop_ends_sentence(text: str, start: int, mark: int, end: int) -> bool:
    if end - start < 24 and _LIST_NUMBER.fullmatch(text, start, end):
        return False
    word = text[mark - 6 if mark > 6 else 0 : mark].replace("\n", " ").rpartition(" ")[2].lstrip('("').lower()
    if word in _ABBREVIATIONS:
        if word in _BEFORE_A_NUMBER:
            return not _next_character(text, end).isdigit()
        return word in _SHORTENED and _next_character(text, end).isupper()
    return not (word.endswith(".") and _next_character(text, end).islower())


def _line_break_ends_sentence(text: str, mark: int) -> bool:
    """Tell a new line that the writer meant from one that only wraps a sentence."""
    if _NEW_BLOCK.match(text, mark + 1):
        return True
    last_word = text[max(mark - 12, 0) : mark].rstrip().rpartition(" ")[2].lower()
    return _next_character(text, mark).isupper() and last_word not in _CONNECTIVES and not last_word.endswith(",")


def _next_character(text: str, position: int) -> str:
    found = _NEXT_CHARACTER.match(text, position)
    return found[1] if found else ""


def _add_trimmed(spans: list[Span], text: str, start: int, end: int) -> None:
    piece = text[start:end].lstrip()
    if piece:
        start = end - len(piece)
        spans.append((start, start + len(piece.rstrip())))
