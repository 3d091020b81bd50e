"""Finds where sentences end within a block of text: at full stops, other end marks and emoji."""

import re
from collections.abc import Iterable
from itertools import groupby

from .lexicon import (
    ABBREVIATIONS,
    AFTER_AN_ORDINAL,
    BEFORE_A_NAME,
    BEFORE_A_NUMBER,
    BEFORE_AN_ORDINAL,
    CALENDAR,
    CARRY_ON,
    CONNECTIVES,
    CONTINUATIONS,
    EMOJI,
    EMOJI_PART,
    EMOTICON,
    FEELINGS,
    LETTERED,
    MEASURES,
    NUMBERED,
    OPENERS,
    SHORTENED,
    SHORTENED_NAMES,
    SUBJECTS,
    SUFFIXES,
    TITLES,
)


def _one_of(words: Iterable[str]) -> str:
    """Grouped by first letter, so that the engine's work does not grow with the list."""
    groups = groupby(sorted(words), lambda word: word[0])
    return "|".join(f"[{first}{first.upper()}](?i:{'|'.join(word[1:] for word in group)})" for first, group in groups)


# The end marks of Chinese, Japanese, Hindi, Arabic, Urdu, Armenian, Amharic and Burmese, which have no other use.
_CERTAIN = "。！？｡।॥؟۔։።။"
_CLOSERS = r"""["'”’»›)\]*」』）】》]"""
# German closes a quotation with the marks that open one elsewhere, and French sets its marks off by a space.
_SPACED_CLOSERS = rf"""(?: \s[»›](?!\w) | \s\) | [“‘«‹](?![^\s,]) | {_CLOSERS}(?!(?<=[a-z].')\w) )"""
_TRAILING_EMOJI = rf"(?:[ \t]*+(?:[{EMOJI_PART}]++|{EMOTICON}))*+"
_IN_LINK = rf"[^\s，{_CERTAIN}]"
_HAN = "\u3040-\u30ff\u3400-\u9fff"
_PARTS = {part for word in ABBREVIATIONS for part in word.split(".") if len(part) > 1 and part.isalpha()}
_NO_ORDINAL = r"(?<!^\d\d\.) (?<![\s*(]\d\d\.) (?<![mnrs]\ \d\d\d\.) (?<![\s0-3]\d\.[01]\d\.)"
# "Hauptstr." stands for any German street.
_NO_ABBREVIATION = r"(?<!str\.)" + "".join(
    rf"(?<!\b(?:{_one_of(words)})\.)" for _, words in groupby(sorted(_PARTS, key=len), len)
)

# One leading character class lets the engine skip ordinary text, and most sentences end in the `plain` way, which
# needs no further look. Every repeat is bounded or is never tried twice. A match takes in the white space after it.
CANDIDATE = re.compile(
    rf"""[.!?…:"“„«»¡《〈「『（【{_CERTAIN}|{EMOJI}] (?:
        (?<=[\w$/][\w)%$][.!?]) (?:(?<!\.)[!?]++)?+ (?P<plain> \Z
          | (?=\s++[A-Za-z\d(])
            (?: (?<!\.) | (?<=\d\.) {_NO_ORDINAL} | (?<!\d\.) {_NO_ABBREVIATION} ) \s++ )
      # Passed over whole: a link, a quotation or cry that the sentence outlasts, and a Chinese title.
      | (?: (?<=:)/ | (?<=\.)[a-z]{{2,4}} ) (?=/) {_IN_LINK}*[\w/] | (?<=www\.) {_IN_LINK}{{0,200}}\w
      | (?<=["“„«»]) (?<![\w.!?].) (?!(?<=["»])\s) [^"“”„«»]{{1,200}}+ ["”“»«] (?<!\s[“«"]) (?=,|\ [a-z]) (?!\ i\b)
      | (?<=\w\ ¡) [^.!?]{{1,40}}+ !++ (?=\ [a-zà-ÿ])
      | (?<=[《〈]) [^《〈》〉]{{1,100}}+ [》〉]
      | (?<=[{_HAN}][“「『（【]) [^“”「」『』（）【】。]{{1,40}}+ [”」』）】]
      | (?: (?P<stop> (?<=[.!?…]) (?!(?<=\d\.)\d) [.!?…]*+ (?:\ [.!?]++(?!\w))*+ )
                (?P<closers> {_SPACED_CLOSERS}{{0,4}}+ ) (?P<trail> {_TRAILING_EMOJI} )
          | (?P<certain> (?:(?<=[{_CERTAIN}]) | (?<=[\u0900-\u0963]\|) | (?<=[\u0900-\u0963]\ \|))
                [{_CERTAIN}!?|]*+ {_CLOSERS}{{0,4}}+ {_TRAILING_EMOJI} )
          | (?P<emoji> (?<=[{EMOJI}]) {_TRAILING_EMOJI} )
          | (?P<edit> (?<=\ E(?:DIT|dit):) | (?<=\ UPDATE:) )
        ) (?P<gap> \s*+ )
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W\d_]{0,20}")
_LAST_WORD = re.compile(r"d-à-\.c|[\w.\u0900-\u0963]*+")
# An abbreviation with spaces inside: "z. B.", "i. d. R.", "p. ej.", "e. V.", "EE. UU.".
_SPACED = re.compile(r"(?<![\w'’./])(?:(?:[a-z]\.\s){1,2}(?:[^\W\d]|e[jx])|EE\.\sUU|P\.\s[DS])\.")
_ORDINAL = re.compile(
    rf"(?:\(|\b(?<!I\ )(?i:{BEFORE_AN_ORDINAL})\s)"
    r"(?:\d\d?\.\s?(?:und|oder|bis|[-–/,])\s?)?\d{1,3}(?:\.\d\d?)?\Z"
)
_DAY = re.compile(r"(?<![\w$£€,.:])[0-3]?\d(?:\.\d\d?)?\Z")
_OPENING_MARKS = re.compile(r'(?:[¿¡„“"\[]|«\s?)?')
# A letter that ends "AT&T" or "type-A" is no initial, but that of "J.-P." is.
_JOINED = re.compile(r"(?<=[&/'’$°-])(?<!\.-)")
_DOTTED = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")
_LIST_NUMBER = re.compile(r"[*(]{0,2}\d{1,2}")
_OPENING_TIME = re.compile(r"(?:at|by|around|after|before|until|from) [\d:]{1,5} ?[ap]\.m", re.IGNORECASE)
_SPEAKER = re.compile(r"(?:I|[A-Z][a-z]{1,20}) (?:asked|said|replied|shouted|yelled|wrote)[.,]")
_ADDRESS = re.compile(r"[\w.+-]{0,64}@|[\w-]{1,40}+(?:\.[a-z]{2,4}\b|[_=(])")
# What carries a sentence on past a Chinese or Japanese quotation: a comma, a particle, or who said it.
_AFTER_QUOTATION = re.compile(rf"[，、；,的と]|って|[{_HAN}]{{1,12}}[说說问問道喊答][。，]")
_HAN_LETTER = re.compile(f"[{_HAN}]")
_FEELING = re.compile(f"[{FEELINGS}]")
_SHORT_ASIDE, _LONG_ASIDE = 16, 80
_HAS_WORD = re.compile(r"\w")


def boundary(text: str, start: int, found: re.Match[str]) -> tuple[int, int] | None:
    """If a candidate ends the sentence that began at `start`, give its end and the next one's start."""
    if found.lastgroup != "gap":
        return None
    mark, (end, following) = found.start(), found.span("gap")
    if end == len(text):
        return None
    if found["edit"] is not None:
        # "need a pizza EDIT: got one", but not "My second EDIT: ...".
        cut = text.rfind(" ", start, mark)
        words = text[max(start, cut - 60) : max(start, cut)].split()
        if len(words) < 3 or words[-1].lower() in CONNECTIVES:
            return None
        return start + len(text[start:cut].rstrip()), cut + 1
    if found["certain"] is not None:
        ends = not _carries_on(text, found)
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
    if marks != "." and first in "—–" and text[following + 1 : following + 2].islower():
        # Spanish dialogue: "¿Vienes? —preguntó ella".
        return False
    if closers and (closers != ")" or _ends_aside(text, start, mark, following)):
        # A quotation or an aside, and the sentence goes on: 'He asked "why?" and left', "a (nice!) flat".
        goes_on = first.islower() and _word_at(text, following) not in SUBJECTS
        if goes_on or (marks != "." and _SPEAKER.match(text, following)):
            return False
    return marks != "." or _is_final(text, start, found)


def _carries_on(text: str, found: re.Match[str]) -> bool:
    return text[found.start("gap") - 1] in '"”’」』）】' and _AFTER_QUOTATION.match(text, found.end()) is not None


def _ends_aside(text: str, start: int, mark: int, following: int) -> bool:
    """Whether a bracket opened in mid-sentence. After a long one it takes a word such as "by" to carry on."""
    reach = _LONG_ASIDE if _word_at(text, following) in CONTINUATIONS else _SHORT_ASIDE
    return "(" in text[max(start + 1, mark - reach) : mark]


def _is_final(text: str, start: int, found: re.Match[str]) -> bool:
    """Whether a lone full stop is more than the dot of a list number, an ordinal, an initial or an abbreviation."""
    mark, following = found.span()
    if _LIST_NUMBER.fullmatch(text, start, mark):
        return False
    if text[mark - 1 : mark].isdigit():
        return not _is_ordinal(text, start, mark, following)
    written = _word_before(text, start, mark)
    following = _OPENING_MARKS.match(text, following).end()  # type: ignore[union-attr]
    word, first, next_word = written.lower(), text[following : following + 1], _word_at(text, following)
    is_initial = len(next_word) == 1 and text.startswith(".", following + 1)
    opens = next_word in OPENERS and not is_initial
    if len(word) < 3 and (spaced := _SPACED.search(text, max(start, mark - 7), mark + 8)):
        if spaced.start() < mark < spaced.end() - 1:
            return False
        if spaced.end() - 1 == mark:
            written = "".join(spaced[0][:-1].split())
            word = written.lower()
    if word in TITLES:
        return False
    if len(written) == 1 and written.isupper() and not _JOINED.match(text, mark - 1):
        before = _word_before(text, start, mark - 2)
        if word == "i":
            return opens or not (before.istitle() or is_initial)
        return mark - 1 > start and (opens or (before.lower() in LETTERED and not is_initial))
    if word in BEFORE_A_NAME:
        return opens and first.isupper()
    if word in MEASURES and written != "CA":
        return not (first.isdigit() or (first.islower() and next_word not in SUBJECTS))
    if word in BEFORE_A_NUMBER:
        numbered = word == "no" and _word_before(text, start, mark - 3).lower().rstrip(".") in NUMBERED
        return not (first.isdigit() or (numbered and not first.isupper()))
    shortened = word in SHORTENED or (word in SHORTENED_NAMES and written.istitle()) or word.endswith("str")
    if shortened or _DOTTED.fullmatch(word):
        if not first.isupper() or _OPENING_TIME.fullmatch(text, start, mark):
            return False
        if written.isupper() and "." in word and word not in ("a.m", "p.m"):
            return opens
        return word == "etc" or next_word not in CARRY_ON
    return True


def _is_ordinal(text: str, start: int, mark: int, following: int) -> bool:
    """As German writes them: "am 3. Oktober", "zum 80. Geburtstag", "bis 31.12. spenden"."""
    next_word = _word_at(text, following)
    if next_word in SUBJECTS:
        return False
    if next_word in AFTER_AN_ORDINAL:
        return _DAY.search(text, max(start, mark - 5), mark) is not None
    opens = next_word in OPENERS and text[following].isupper()
    return not opens and _ORDINAL.search(text, max(start, mark - 24), mark) is not None


def _unspaced_stop_ends(text: str, start: int, found: re.Match[str]) -> bool:
    """Tell "It broke.I need help" from a decimal, an address or a file's name."""
    mark, following = found.span()
    first, marks = text[following : following + 1], text[mark : found.end("stop")]
    if not (first.isalpha() or first in "¿¡") or mark == start or marks.endswith(("..", "…", ". .")):
        return False
    if _HAN_LETTER.match(first):
        return _HAN_LETTER.match(text, mark - 1) is not None if marks == "." else not _carries_on(text, found)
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
