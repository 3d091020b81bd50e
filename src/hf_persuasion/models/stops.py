"""Finds where sentences end within a block of text: at full stops, other end marks and emoji."""

import re
from itertools import groupby

from .lexicon import (
    ABBREVIATIONS,
    BEFORE_A_NAME,
    BEFORE_A_NUMBER,
    CALENDAR,
    CARRY_ON,
    CONNECTIVES,
    EMOJI,
    EMOJI_PART,
    FEELINGS,
    LETTERED,
    OPENERS,
    SHORTENED,
    SHORTENED_NAMES,
    SUBJECTS,
    SUFFIXES,
    TITLES,
)

# The end marks of Chinese, Japanese, Hindi, Arabic, Urdu, Armenian, Amharic and Burmese, which have no other use.
_CERTAIN = "。！？｡।॥؟۔։።။"
_CLOSERS = r"""["'”’»)\]*」』）]"""
_TRAILING_EMOJI = rf"(?:[ \t]*+[{EMOJI_PART}]++)*+"
_NO_LIST_NUMBER = r"(?<!^\d\d\.) (?<![\s*(]\d\d\.)"
_NO_ABBREVIATION = "".join(
    rf"(?<!\b(?:{'|'.join(f'[{word[0]}{word[0].upper()}](?i:{word[1:]})' for word in words)})\.)"
    for _, words in groupby(sorted((word for word in ABBREVIATIONS if word.isalpha()), key=lambda w: (len(w), w)), len)
)

# One leading character class lets the engine skip ordinary text, and most sentences end in the `plain` way, which
# needs no further look. Every repeat is bounded or is never tried twice. A match takes in the white space after it.
CANDIDATE = re.compile(
    rf"""[.!?…:"“«|{_CERTAIN}{EMOJI}] (?:
        (?P<plain> (?<=[.!?]) \Z
          | (?<=[\w$/][\w)%$][.!?]) (?=\s++[A-Za-z\d(]) {_NO_LIST_NUMBER} {_NO_ABBREVIATION} \s++ )
      | (?P<decimal> (?<=\d\.) \d )
      | (?P<link> (?: (?<=:)/ | (?<=\.)[a-z]{{2,4}} ) (?=/) \S*[\w/] | (?<=www\.) \S{{0,200}}\w )
      | (?P<quotation> (?<=["“«]) (?<!\w.) (?!(?<=")\s) [^"“”«»]{{1,200}}+ ["”»] (?=,|\ [a-z]) (?!\ i\b) )
      | (?: (?P<stop> (?<=[.!?…]) [.!?…]*+ (?:\ [.!?]++(?!\w))*+ )
                (?P<closers> (?:\s[»)]|{_CLOSERS}(?!(?<=[a-z].')\w)){{0,4}}+ ) (?P<trail> {_TRAILING_EMOJI} )
          | (?P<certain> (?:(?<=[{_CERTAIN}]) | (?<=[\u0900-\u0963]\|) | (?<=[\u0900-\u0963]\ \|))
                [{_CERTAIN}!?|]*+ {_CLOSERS}{{0,4}}+ {_TRAILING_EMOJI} )
          | (?P<emoji> (?<=[{EMOJI}]) {_TRAILING_EMOJI} )
          | (?P<edit> (?<=\ E(?:DIT|dit):) | (?<=\ UPDATE:) )
        ) (?P<gap> \s*+ )
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]{0,20}")
_LAST_WORD = re.compile(r"[\w.\u0900-\u0963]*+")
_DOTTED = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")
_LIST_NUMBER = re.compile(r"[*(]{0,2}\d{1,2}")
_OPENING_TIME = re.compile(r"(?:at|by|around|after|before|until|from) [\d:]{1,5} ?[ap]\.m", re.IGNORECASE)
_SPEAKER = re.compile(r"(?:I|[A-Z][a-z]{1,20}) (?:asked|said|replied|shouted|yelled|wrote)[.,]")
_ADDRESS = re.compile(r"[\w.+-]{0,64}@|[\w-]{1,40}+(?:\.[a-z]{2,4}\b|[_=(])")
_FEELING = re.compile(f"[{FEELINGS}]")
_SHORT_ASIDE = 16
_HAS_WORD = re.compile(r"\w")


def boundary(text: str, start: int, found: re.Match[str]) -> tuple[int, int] | None:
    """If a candidate ends the sentence that began at `start`, give its end and the next one's start."""
    if found.lastgroup != "gap":
        return None
    mark, (end, following) = found.start(), found.span("gap")
    if found["edit"] is not None:
        # "need a pizza EDIT: got one", but not "My second EDIT: ...".
        cut = text.rfind(" ", start, mark)
        words = text[max(start, cut - 60) : max(start, cut)].split()
        if len(words) < 3 or words[-1].lower() in CONNECTIVES:
            return None
        return start + len(text[start:cut].rstrip()), cut + 1
    if found["certain"] is not None:
        ends = not (text[end - 1] in "」』" and text.startswith(("と", "って"), following))
    elif found["emoji"] is not None:
        ends = _emoji_ends(text, start, mark, following)
    elif end == following and not found["trail"]:
        ends = _unspaced_stop_ends(text, start, found)
    else:
        ends = bool(found["trail"]) or _stop_ends(text, start, found)
    return (end, following) if ends else None


def _stop_ends(text: str, start: int, found: re.Match[str]) -> bool:
    mark, following = found.span()
    marks, first = text[mark : found.end("stop")], text[following : following + 1]
    if marks.endswith(("..", "…", ". .")):
        return mark > start and not (first.islower() or first in "(:;" or (" " in marks and not first.isupper()))
    closers = found["closers"].strip("*")
    if closers and (closers != ")" or (marks != "." and "(" in text[max(start, mark - _SHORT_ASIDE) : mark])):
        # A quotation or a short aside, and the sentence goes on: 'He asked "why?" and left', "a (nice!) flat".
        goes_on = first.islower() and _word_at(text, following) not in SUBJECTS
        if goes_on or (marks != "." and _SPEAKER.match(text, following)):
            return False
    return marks != "." or _is_final(text, start, found)


def _is_final(text: str, start: int, found: re.Match[str]) -> bool:
    """Whether a lone full stop is more than the dot of a list number, an initial or an abbreviation."""
    mark, following = found.span()
    if _LIST_NUMBER.fullmatch(text, start, mark):
        return False
    written = _word_before(text, start, mark)
    word, first, next_word = written.lower(), text[following : following + 1], _word_at(text, following)
    is_initial = len(next_word) == 1 and text.startswith(".", following + 1)
    opens = next_word in OPENERS and not is_initial
    if word in TITLES:
        return False
    if len(written) == 1 and written.isupper() and text[mark - 2 : mark - 1] not in tuple("&/-'’$°"):
        before = _word_before(text, start, mark - 2)
        if word == "i":
            return opens or not (before.istitle() or is_initial)
        return mark - 1 > start and (opens or (before.lower() in LETTERED and not is_initial))
    if word in BEFORE_A_NAME:
        return opens and first.isupper()
    if word in BEFORE_A_NUMBER and first.isdigit():
        return False
    if word in SHORTENED or (word in SHORTENED_NAMES and written.istitle()) or _DOTTED.fullmatch(word):
        if not first.isupper() or _OPENING_TIME.fullmatch(text, start, mark):
            return False
        if written.isupper() and "." in word and word not in ("a.m", "p.m"):
            return opens
        return word == "etc" or next_word not in CARRY_ON
    return True


def _unspaced_stop_ends(text: str, start: int, found: re.Match[str]) -> bool:
    """Tell "It broke.I need help" from a decimal, an address or a file's name."""
    mark, following = found.span()
    first, marks = text[following : following + 1], text[mark : found.end("stop")]
    if not (first.isalpha() or first in "¿¡") or mark == start or marks.endswith(("..", "…", ". .")):
        return False
    written, next_word = _word_before(text, start, mark), _word_at(text, following)
    if _ADDRESS.match(text, following) and not text[following + len(next_word) :][:1].isspace():
        return False
    if marks != ".":
        return not first.islower() or (next_word in OPENERS and not found["closers"])
    if first.islower():
        return next_word == "i" and len(written) > 1 and text[following + 1 : following + 2] in (" ", "'", "’")
    if text[mark - 1].isspace() or next_word in SUFFIXES or (len(written) == 1 and written.isalpha()):
        return False
    is_word = text[following + 1 : following + 2].islower() or first in "¿¡"
    # "Ana.Lopez" is a user's name.
    is_name = written[:1].isupper() and written.lower() not in CALENDAR
    opens = next_word in OPENERS and not (len(next_word) == 1 and text[following + 1 : following + 2] not in " '’")
    return (opens or (is_word and not is_name)) and _is_final(text, start, found)


def _emoji_ends(text: str, start: int, mark: int, following: int) -> bool:
    before = text[max(start, mark - 30) : mark].split()
    if not before or not _HAS_WORD.search(before[-1]) or before[-1].endswith((",", ":")):
        return False
    if before[-1].lower() in CONNECTIVES or before[-1].lower() == "we":
        return False
    first, next_word = text[following : following + 1], _word_at(text, following)
    if not _FEELING.search(text, mark, following):
        return first.isupper() and next_word in OPENERS
    return first.isupper() or (next_word in SUBJECTS and next_word != "will")


def _word_at(text: str, position: int) -> str:
    return _WORD.match(text, position)[0].lower()  # type: ignore[index]


def _word_before(text: str, start: int, end: int) -> str:
    """With any dots inside it, and without a number in front: "p.m" of "5p.m"."""
    word = _LAST_WORD.match(text[max(start, end - 12) : max(start, end)][::-1])[0][::-1]  # type: ignore[index]
    return word.lstrip("0123456789") if word.lower().endswith(".m") else word.lstrip(".")
