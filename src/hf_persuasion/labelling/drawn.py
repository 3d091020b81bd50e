"""How the labelled requests were chosen, as far as the sheets record it."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ..data.request import Request
from .keys import Identity, Key, identities
from .marks import Mark
from .sheets import Draw

# Less than this cannot move a share by as much as a few hundred labels leave open.
_TOLERATED = 0.05


@dataclass
class Drawn:
    """Requests are given by their index in the corpus."""

    draws: list[Draw] = field(default_factory=list)
    # Drawn at random, whether filled in or not.
    requests: list[int] = field(default_factory=list)
    # Those of them that a coder got to, and so labelled or skipped.
    reached: list[int] = field(default_factory=list)
    # Labelled, with no record of how they were chosen, such as the table's own labels.
    others: list[int] = field(default_factory=list)
    # The drawn sentences, those that nobody labelled, and those that a tie between coders left unlabelled.
    sentences: int = 0
    unfilled: int = 0
    tied: int = 0
    # Why the drawn requests' labels are plainly no random sample of this table, a sentence each.
    doubts: list[str] = field(default_factory=list)


def describe_draws(
    requests: Sequence[Request], sides: Sequence[Request], marks: Sequence[Mark], index_of: Mapping[Identity, int]
) -> Drawn:
    """`sides` has what is studied of each request, which is all of it unless one speaker is."""
    picked = [mark for mark in marks if mark.pick and mark.key.request in index_of]
    lengths = {mark.key.request: mark.key.sentences for mark in picked}
    for identity, index in index_of.items():
        if sides[index] is not requests[index]:
            lengths[identity] = sum(bool(sentence.strip()) for sentence in sides[index].sentences)
    indices = {index_of[mark.key.request] for mark in picked}
    drawn = Drawn(
        draws=list(dict.fromkeys(mark.pick.draw for mark in picked if mark.pick)),
        requests=sorted(indices),
        others=[index for index, request in enumerate(sides) if request.labelled and index not in indices],
    )
    for request in (sides[index] for index in indices):
        votes = zip(request.tags, *(request.coders or {}).values(), strict=True)
        open_ones = [any(labels) for tag, *labels in votes if tag is None]
        drawn.sentences += len(request.sentences)
        drawn.tied += sum(open_ones)
        drawn.unfilled += len(open_ones) - sum(open_ones)
    reached: set[int] = set()
    for draw in drawn.draws:
        if len(requests) > draw.total * (1 + _TOLERATED):
            drawn.doubts.append(
                f"The sample was drawn from {draw.total:,} requests, and the table now has {len(requests):,}."
            )
        own = [mark for mark in picked if mark.pick and mark.pick.draw == draw]
        labelled, skipped = _labelled_and_skipped(own, lengths)
        # Coders may fill each other's gaps, or each take a stretch of their own.
        coders = [[mark for mark in own if mark.coder == name] for name in {mark.coder for mark in own}]
        skipped = min(skipped, sum(_labelled_and_skipped(marks, lengths)[1] for marks in coders))
        for marks in coders:
            reached |= _reached(marks, draw, requests, sides, index_of)
        if skipped > _TOLERATED * (labelled + skipped):
            files = " and ".join(dict.fromkeys(Path(mark.file).name for mark in own))
            drawn.doubts.append(
                f"In {files}, about {skipped:,} rows were skipped or deleted among the {labelled:,} with labels, "
                "and what coders skip is seldom random. Sort by request, and fill the gaps."
            )
    drawn.reached, drawn.requests = sorted(reached), sorted(indices | reached)
    return drawn


def _reached(
    marks: Sequence[Mark],
    draw: Draw,
    requests: Sequence[Request],
    sides: Sequence[Request],
    index_of: Mapping[Identity, int],
) -> set[int]:
    """The requests from a coder's first label to the last. Those whose rows were deleted are found by the lottery."""
    filled = [mark.pick.number for mark in marks if mark.pick and mark.label]
    first, last = min(filled, default=0), max(filled, default=0)
    picks = sorted({m.pick.number: m.key.request for m in marks if m.pick and first <= m.pick.number <= last}.items())
    reached = {index_of[identity] for _, identity in picks}
    if gaps := [(before, after - at - 1) for (at, before), (after, _) in pairwise(picks) if after > at + 1]:
        taken = set(index_of.values())
        tickets = sorted(
            (draw.lottery_number(identity), index)
            for index, identity in enumerate(identities(requests))
            if index not in taken and sides[index].text.strip() and not sides[index].labelled
        )
        for before, missing in gaps:
            start = bisect_right(tickets, draw.lottery_number(before), key=lambda ticket: ticket[0])
            reached |= {index for _, index in tickets[start : start + missing]}
    return reached


def _labelled_and_skipped(marks: Sequence[Mark], to_label: Mapping[Identity, int]) -> tuple[int, int]:
    """A sheet is in random order, so any one unbroken stretch of it is a random sample. Count the gaps in it."""
    filled: dict[int, set[Key]] = {}
    lengths = {}
    for mark in marks:
        assert mark.pick
        lengths[mark.pick.number] = to_label[mark.key.request]
        if mark.label:
            filled.setdefault(mark.pick.number, set()).add(mark.key)
    if not filled:
        return 0, 0
    usual = sum(lengths.values()) / len(lengths)
    # The coder may have stopped in the middle of the last request.
    stretch = range(min(filled), max(filled))
    skipped = sum(max(lengths.get(number, usual) - len(filled.get(number, ())), 0) for number in stretch)
    return sum(map(len, filled.values())), round(skipped)
