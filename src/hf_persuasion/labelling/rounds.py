"""Which labels were given with the whole codebook at hand.

A code that is added later takes its sentences from codes that nobody recorded, so the labels from before it cannot be
counted beside those from after it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from math import comb
from pathlib import Path

from ..data.request import Corpus, codes_of
from ..errors import InputError
from .keys import Identity
from .marks import Mark, Marks
from .sheets import CODEBOOK_TAB

# The chance that a code which was on offer goes unused for so long by luck.
_LUCK = 0.0005
_FIX = (
    f"go over those sentences with the new codes, and list the codes on that sheet's tab {CODEBOOK_TAB} (in a CSV "
    "file, in its column 'codes')"
)
_FIX_TICKS = (
    f"give that sheet a column for each new code, go over its rows again, and list the codes on its tab {CODEBOOK_TAB} "
    "(in a CSV file, in its column 'codes')"
)


@dataclass
class _Round:
    """One coder's labels from one draw. `listed` codes were on the sheet as drawn, and `added` may have come later."""

    file: str
    listed: set[str]
    added: set[str]
    requests: dict[Identity, list[Mark]] = field(default_factory=dict)

    @cached_property
    def codes_used(self) -> list[set[str]]:
        return [{code for mark in marks for code in codes_of(mark.label)} for marks in self.requests.values()]

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(code for used in self.codes_used for code in used)

    def offered_from(self, code: str, rounds: Sequence["_Round"]) -> int:
        """How many requests were labelled before the code was on offer."""
        if code in self.listed:
            return 0
        before = len(list(takewhile(lambda used: code not in used, self.codes_used)))
        if before == len(self.requests) and code not in self.added:
            return before
        return before if _missed(code, before, [own for own in rounds if own is self or own.uses[code]]) else 0


def comparable(found: Marks) -> tuple[Marks, list[str]]:
    """Keep the labels that were chosen among all the codes in use, and say which were not."""
    rounds = _rounds(found)
    codes = found.codes or sorted(_used(found))
    starts = {code: [own.offered_from(code, rounds) for own in rounds] for code in codes}
    offered = [c for c in codes if any(at < len(own.requests) for at, own in zip(starts[c], rounds, strict=True))]
    if not rounds:
        return found, []
    notes, outdated, fix = [], set(), _FIX_TICKS if found.study.multi_label else _FIX
    if unknown := [code for code in codes if code not in offered]:
        notes.append(f"No sheet offered {_quoted(unknown)}, so the labels say nothing of it. To count it, {fix}.")
    for index, own in enumerate(rounds):
        if late := [code for code in offered if starts[code][index]]:
            early = list(own.requests.values())[: max(starts[code][index] for code in late)]
            outdated |= {id(mark) for marks in early for mark in marks}
            why = f"were labelled without {_quoted(late)}. To use them, {fix}"
            if own.added.issuperset(late):
                why = f"never use {_quoted(late)}, though later ones often do. To use them, label them again"
            notes.append(f"Set aside: {len(early):,} {found.study.whole}s in {Path(own.file).name}, which {why}.")
    current = {mark.key.request for mark in found.marks if mark.label and not (mark.settles or id(mark) in outdated)}
    if not current:
        raise InputError(f"no sheet was labelled with all of {_quoted(offered)} on offer", fix)
    dropped = {mark.key.request for mark in found.marks if id(mark) in outdated} - current
    marks = [replace(m, label=None) if id(m) in outdated or m.key.request in dropped else m for m in found.marks]
    return replace(found, marks=marks, codes=offered if found.codes else []), list(dict.fromkeys(notes))


def refuse_older_own_labels(corpus: Corpus, found: Marks) -> None:
    """A table's own labels cannot be set aside as a round can, since the sheets were drawn from its other rows."""
    rounds, own = _rounds(found), [request for request in corpus.requests if request.labelled]
    used = {code for request in own for tag in request.tags for code in codes_of(tag)}
    for code in found.codes if own else ():
        if code not in used and _missed(code, 0, [other for other in rounds if other.uses[code]], len(own)):
            raise InputError(
                f"the sheets often use {code!r}, and the {len(own):,} labelled requests of {corpus.name} never do",
                "go over them with that code, or remove those labels and draw another sample",
            )


def _missed(code: str, before: int, rounds: Sequence[_Round], beside: int = 0) -> bool:
    """Whether it is past chance that `before` of the rounds' requests, and `beside` others, all lack the code."""
    uses, total = sum(own.uses[code] for own in rounds), beside + sum(len(own.requests) for own in rounds)
    # The hypergeometric chance of none. scipy.stats would take half a second to load.
    return comb(total - before - beside, uses) / comb(total, uses) < _LUCK


def _rounds(found: Marks) -> list[_Round]:
    rounds: dict[object, _Round] = {}
    labelled = (mark for mark in found.marks if mark.label and not mark.settles)
    for mark in sorted(labelled, key=lambda mark: mark.pick.number if mark.pick else mark.row):
        key = mark.file, mark.coder, mark.pick and mark.pick.draw, mark.offered
        if key not in rounds:
            # An export records no codes, and so may have offered any.
            added = found.carried.get(mark.file, ()) if mark.offered else found.codes or _used(found)
            rounds[key] = _Round(mark.file, found.among_codes(mark.offered), found.among_codes(mark.asked or added))
        rounds[key].requests.setdefault(mark.key.request, []).append(mark)
    return list(rounds.values())


def _used(found: Marks) -> set[str]:
    return {code for mark in found.marks for code in codes_of(mark.label)}


def _quoted(codes: Sequence[str]) -> str:
    return " or ".join(f"“{code}”" for code in codes)
