"""What several coders' answers come to."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from .codes import folded, majority

# The vote of a coder who said only that a label does not apply.
REJECTED = "(rejected)"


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
