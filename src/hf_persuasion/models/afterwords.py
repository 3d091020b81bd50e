"""Text that was added once the outcome was known, such as "EDIT: funded, thanks!"."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np

from .layout import Layout
from .markup import strip_markup

# A mark opens a sentence or a line, and something sets it off from what follows. Without that it is a verb or a
# noun: "I need to update: my licence", "Edit videos on your phone".
EDIT_MARK = re.compile(
    r"""(?: ^ | (?<=[.!?)\n]) (?!(?<=\n)[a-z]++\.) | (?=[(\[*]) ) [^\w\n]{0,8}
        (?: (?i:final|last|late|quick|small|important|another|double|stealth|ninja|second|third|\d[snrt][tdh])\ )?
        (?: (?i: edit(?:s|t?ed|o|ado)? | update[ds]? )
            (?i: \ ?\#?\d[\d/.]{0,9}(?<!\.) | \ (?:i{1,3}|two|three|edit|again|to\ add) | \ \([^()\n]{1,30}\) ){0,3}
            (?: \ ?[:;\]*)!–—] | \ ?-(?:(?<=\ -)|(?![a-z])) | [.,](?!\w) | \.\. | [ \t\r]*+(?:\n|\Z) )
          | (?: EDIT(?:ED)? | edit(?:ed)?(?<![\w ]edit)(?<![\w ]edited) ) (?=\ (?![A-Z]{2}))
          | (?i: edit(?:ed|ing) \ (?:to\ (?:add|say|fix|clarify|include)|for\ \w++\W*$) )
          | (?i: eta \**\ ?[:\-–] (?! [\s*]{0,9}+ (?:(?:by|in|on|about|around|approx\w*)\ )? (?:
                [\d~] | (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b | to(?:day|night|morrow)
              | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?\ \d | asap | tb[ad] | unknown | soon
              | (?:next|within|(?:the\ )?end|early|mid|late|one|two|three|a\ (?:few|week|month)|the\ \d\w*)\b
            )))
        )
      | (?<!\w) (?<!to\ ) (?<!TO\ ) (?<!an\ ) (?<!AN\ ) (?: EDIT | UPDATE ) \ ?\#?\d? :""",
    re.VERBOSE,
)
_HINT = re.compile(r"e(?:dit|ta\b)(?<![a-z]edit)(?<![a-z]eta)")
_OUTCOME = re.compile(
    r"\b(?:funded|ful+fil+ed|filled|rec[ei]{2}ved|no longer|not needed|closed|resolved|sorted|accomplished|"
    r"came through|helped|pizza.?d|thanks?|found (?:a lender|someone)|got (?:it|one|a pizza|the|help))\b",
    re.IGNORECASE,
)
_NEWS = re.compile(r"\W*(?:quick|small|important) update", re.IGNORECASE)
_WORD = re.compile(r"\w")
# Every mark has one of these, in some letter case.
_STEMS = (b"edit", b"upda", b"eta")
# With fewer requests, it is quicker to look at each.
_MANY_REQUESTS = 30


def afterword_flags(sentences: Sequence[str], requests: Layout) -> np.ndarray:
    """`afterword_mask` for all the requests of a batch."""
    flags, starts, ends = np.zeros(len(sentences), bool), requests.starts.tolist(), requests.ends.tolist()
    many = len(requests) >= _MANY_REQUESTS
    for request in set(requests.owner[_with_stems(sentences)].tolist()) if many else range(len(requests)):
        own = slice(starts[request], ends[request])
        flags[own] = afterword_mask(sentences[own])
    return flags


def _with_stems(sentences: Sequence[str]) -> np.ndarray:
    """Give the indices of the sentences in which a stem begins."""
    # A byte a character, so that offsets hold.
    text = "".join(sentences).encode("ascii", "replace").lower()
    codes, found = np.frombuffer(text + bytes(3), np.uint8), np.zeros(len(text), bool)
    for stem in _STEMS:
        found |= reduce(and_, (codes[shift : shift + len(text)] == code for shift, code in enumerate(stem)))
    return np.fromiter(map(len, sentences), np.int64, len(sentences)).cumsum().searchsorted(found.nonzero()[0], "right")


def afterword_mask(sentences: Sequence[str]) -> list[bool]:
    """Which sentences came afterwards: a note at the top, and everything from the first mark below it."""
    count = len(sentences)
    if not _may_be_marked(" ".join(sentences)):
        return [False] * count
    sentences = [strip_markup(sentence).strip() for sentence in sentences]
    marks = [EDIT_MARK.search(sentence) if _may_be_marked(sentence) else None for sentence in sentences]
    top = _top_note(sentences, marks)
    bottom = next((index for index in range(top, count) if marks[index] and not _brings_news(sentences, index)), count)
    # "Update: my car broke down" is the heading of a request that brings news, unless it tells how one ended.
    if top and "update" in marks[0][0].lower() and (top == count or not any(map(_OUTCOME.search, sentences[:top]))):  # type: ignore[index]
        top = 0
    return [index < top or index >= bottom for index in range(count)]


def _brings_news(sentences: list[str], index: int) -> bool:
    """A "Quick update:" is how a writer brings news into a first draft, unless it tells how the request ended."""
    if not (heading := _NEWS.match(sentences[index])):
        return False
    stands_alone = not _WORD.search(sentences[index], heading.end())
    return not any(map(_OUTCOME.search, sentences[index : index + 1 + stands_alone]))


def _may_be_marked(text: str) -> bool:
    folded = text.lower()
    return "update" in folded or (("edit" in folded or "eta" in folded) and _HINT.search(folded) is not None)


def _top_note(sentences: list[str], marks: list[re.Match[str] | None]) -> int:
    """How many sentences at the top are marked, follow a mark that stands alone, or go on about the outcome."""
    alone = False
    for index, (sentence, mark) in enumerate(zip(sentences, marks, strict=True)):
        if mark and _WORD.search(sentence, 0, mark.start()):
            return index
        if not (mark or alone or (index and _OUTCOME.search(sentence))):
            return index
        alone = mark is not None and not _WORD.search(sentence, mark.end())
    return len(sentences)
