"""What several coders' answers come to."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..request import Label, Request, codes_of, several
from .codes import folded, majority

# The vote of a coder who said only that a label does not apply.
REJECTED = "(rejected)"

# Each coder's labels for a request's sentences.
Tags = dict[str, list[Any]]


def ballots(labels: Mapping[str, str | None], rejected: Mapping[str, Collection[str]]) -> dict[str, str | None]:
    """Each coder's vote on a sentence. A rejection is one only where another coder judged the same label.

    `rejected` has the folded labels that each coder turned down. To give and reject one label is to give none.
    """
    votes = {
        coder: None if label and folded(label) in rejected.get(coder, ()) else label for coder, label in labels.items()
    }
    times = Counter(label for own in rejected.values() for label in own)
    judged = set(map(folded, filter(None, votes.values()))) or {label for label in times if times[label] > 1}
    against = [coder for coder, own in rejected.items() if not labels.get(coder) and judged.intersection(own)]
    return votes | dict.fromkeys(against, REJECTED)


def is_vetoed(votes: Iterable[str | None]) -> bool:
    """Whether rejections leave the sentence without a label, by winning or by a tie."""
    cast = list(votes)
    return REJECTED in cast and majority(cast) in (None, REJECTED)


def count_rejected_codes(request: Request, coders: Tags, sentence: int, rejected: Mapping[str, set[str]]) -> None:
    """A rejection is a vote on its own code alone, which stands only if more coders gave it."""

    def without(label: Label | None, codes: Collection[str]) -> Label | None:
        left = [code for code in codes_of(label) if folded(code) not in codes]
        return several(left) if left else None if codes_of(label) else label

    votes = {coder: without(tags[sentence], rejected.get(coder, ())) for coder, tags in coders.items()}
    given = Counter(folded(code) for label in votes.values() for code in codes_of(label))
    against = Counter(code for own in rejected.values() for code in own if code in given)
    if against and request.ballots is None:
        request.ballots = {coder: list(tags) for coder, tags in coders.items()}
    if request.ballots is not None:
        objections = {coder: several(()) for coder in rejected if against.keys() & rejected[coder]}
        for coder in votes | objections:
            cast = request.ballots.setdefault(coder, [None] * len(request.sentences))
            cast[sentence] = votes.get(coder) or objections.get(coder)
    for coder, tags in coders.items():
        tags[sentence] = without(votes[coder], [code for code in against if against[code] >= given[code]])


def count_rejections(request: Request, coders: Tags, sentence: int, rejected: Mapping[str, set[str]]) -> None:
    """Outvoted labels are taken out of `coders`, so that nothing later counts them."""
    votes = ballots({coder: tags[sentence] for coder, tags in coders.items()}, rejected)
    if request.ballots is None and REJECTED in votes.values():
        request.ballots = {coder: list(tags) for coder, tags in coders.items()}
    if request.ballots is not None:
        for coder, vote in votes.items():
            request.ballots.setdefault(coder, [None] * len(request.sentences))[sentence] = vote
    vetoed = is_vetoed(votes.values())
    for coder, tags in coders.items():
        tags[sentence] = None if vetoed else votes[coder]
