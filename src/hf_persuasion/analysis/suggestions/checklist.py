"""Looks for each point that an appeal's readers want, and quotes the sentence that meets it.

One sentence can meet two points, and the tagger errs, so a tag's probability and the sentence's words both count.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from ...data.request import Row
from . import points, wording
from .draft import Draft
from .elements import BLANK, Test, is_denied
from .wording import OPENING
from .words import Words

# A tag this likely meets a point alone, and one this likely does so with a word that hints at it.
_LIKELY, _POSSIBLE = 0.7, 0.15

_WAY = wording.MEANS | Words(
    r"links? online website (?:this|our|the)_page below on_the_(?:right|left) enclosed forms? sheets? cheques? "
    r"checks \w*transfers? in_person drop(?:ped)?_(?:\w+_){0,3}(?:off|at|in) e-?mail reply message contact ring text "
    r"click tap scan button office desk counter box tin door reception"
)
_NEEDS = Words(
    r"(?:need|needing|looking_for|looking_to|asking|request|requesting|borrow|borrowing|lend|spot_me|loan_of|"
    r"req\W?)_(?:[a-z]+_){0,4}\W{0,2}\d+ (?:need|for|requesting)_an?_(?:\S+_){0,2}loan "
    r"(?:would|d)_(?:\w+ly_)?(?:love|appreciate) (?:need|use)_(?:a_little_|some_)?help if_(?:any|some)(?:one|body)"
)
_GIVES = wording.REQUEST | Words(
    rf"please {OPENING}(?:give|sign|help|support|sponsor|join|make_a|send|pledge|back|become|lend|contribute)"
)
_ASKS = _GIVES | Words(r"pls kindly donate sponsor chip sign(?:ing)? consider volunteers asking looking_for")
_ACHIEVES = Words(
    r"(?:gifts?|donations?|contributions?|money|funds|proceeds|pledges?|support|signatures?|help|dollar|pound|loan|\d+)_"
    r"(?:\w+_){0,3}(?:(?:will|would|can|could)_(?:\w+ly_)?(?:help|pay|buy|cover|fund|provide|feed|give|keep|let|mean|"
    r"allow|enable|make|go_(?:to_(?!the)|toward\w*|for)|be_used)|"
    r"buys|pays_for|provides|feeds|covers|helps|keeps|gives) "
    r"your_(?:gift|signature|help)_will (?:this|it|that)_(?:would|will)_(?:help|let|allow|cover|pay_for) "
    r"rais\w+_(?:\S+_){1,2}to_\w+ to_help_(?:cover|pay|with) so_that_\w+_can "
    r"(?:need\w*|want|borrow\w*|lend_\w+|loan)_(?:\S+_){0,4}(?:\W?\d\S*|it|money|cash|loan|help)_(?:for|to)_"
    r"(?!a_(?:week|month|few))\w+"
)
_RESULT = Words(
    r"will would ll could(?!_be) can(?!_be) means? so helps? lets? allows? enables? towards? (?:is|it's)_(?:for|to) "
    r"to_(?:cover|pay|buy|get|fix|make|keep|feed|afford|build|save|give|provide)"
)
_VOUCHES = wording.PROOF | Words(
    r"registered_(?:\S+_)?(?:charity|non-?profit) charity_(?:no|number) 501_?\(?c audited accredited according_to "
    r"(?:figures|records|report|study|survey|data|research)_(?:shows?|showed|found|counted) "
    r"(?:have|has)_(?:\w+_){1,6}since_(?:19|20[01])\d+ "
    r"(?:go|goes|going|paid|sent)_(?:directly|straight|right)_to "
    r"(?:repaid|paid_back)_(?:\w+_){0,4}(?:on_time|early|before)"
)
_RECORD = Words(
    r"years since_\d+ last_year stud(?:y|ies) survey report\w* records? invoices? receipts? accounts approved "
    r"permission directly straight independent\w* awards? licen[sc]ed history previous\w* repaid "
    r"beneficiary every_(?:cent|penny)"
)


class _Check(NamedTuple):
    """`sure` words meet a point whatever the tag. With no tag, nothing else does."""

    tag: str | None
    sure: Test
    hint: Test = bool


_CHECKS = {
    "ask": _Check("ask", wording.REQUEST, _ASKS),
    "how": _Check("ask", wording.MEANS, _WAY),
    "impact": _Check("impact", _ACHIEVES, _RESULT),
    "credibility": _Check("credibility", _VOUCHES, _RECORD),
    "repayment date": _Check(None, wording.says_when_repaid),
    "politeness": _Check(None, wording.THANKS),
}
# "I need $200" is the facts of the case to a tagger, and the ask to a lender.
_PERSONAL_CHECKS = _CHECKS | {"ask": _Check("ask", _NEEDS | wording.REQUEST, _ASKS)}


def checklist(draft: Draft, genre: str, trusted: Collection[str]) -> list[Row]:
    """Give {"about", "point", "found", "sentence"} for each point. Only `trusted` tags are read.

    A point that needs another tag is listed if its words are there, and is otherwise left unchecked.
    """
    checks, rows = _PERSONAL_CHECKS if genre in (points.LOAN, points.FAVOUR) else _CHECKS, []
    for about, point in points.POINTS[genre].items():
        check = checks[about]
        index = _by_tag(draft, about, check) if check.tag in trusted else None
        if index is None:
            index = _by_words(draft, about, check)
        if index is None and about == "politeness":
            index = _tagged_as_thanks(draft)
        if index is not None or check.tag is None or check.tag in trusted:
            sentence = None if index is None else draft.sentences[index]
            rows.append({"about": about, "point": point.title, "found": index is not None, "sentence": sentence})
    return rows


def _by_tag(draft: Draft, about: str, check: _Check) -> int | None:
    chances = [
        (-p, index) for index, own in enumerate(draft.chances) if (p := own.get(check.tag or "", 0)) >= _POSSIBLE
    ]
    for chance, index in sorted(chances):
        line = draft.lines[index]
        # The tag "ask" also covers saying how, which is a point of its own.
        if about == "ask" and _WAY(line) and not _GIVES(line):
            continue
        if ((-chance >= _LIKELY and about != "how") or check.hint(line)) and _counts(about, line):
            return index
    return None


def _by_words(draft: Draft, about: str, check: _Check) -> int | None:
    if not (found := check.sure(draft.words)):
        return None
    # The match is in the words' folded form, which has a line break before every sentence.
    first = found.string.count("\n", 0, found.end()) - 1
    for index, line in enumerate(draft.lines[first:], first):
        if (index == first or check.sure(line)) and _counts(about, line):
            return index
    return None


def _tagged_as_thanks(draft: Draft) -> int | None:
    """A codebook may have a code for thanks, and the list should not deny what the tags show."""
    return next((index for index, codes in enumerate(draft.codes) if any(map(_names_thanks, codes))), None)


@lru_cache(maxsize=1024)
def _names_thanks(code: str) -> bool:
    return bool(wording.THANKS(code.replace("_", " ")))


def _counts(about: str, line: str) -> bool:
    return not (("[" in line and BLANK.search(line)) or is_denied(about, line))
