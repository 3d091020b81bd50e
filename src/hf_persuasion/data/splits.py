"""Divides requests into train, validation and test, keeping duplicates and groups on one side."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..progress import log
from .clusters import cluster_numbers
from .request import Corpus, Request, with_outcomes

TRAIN, VALIDATION, TEST = range(3)
# With fewer labelled sentences than this, none is spared for good.
SCARCE_SENTENCES = 1000

_HELD_OUT_SHARE = 0.15
_SCARCE_VALIDATION_SHARE = 0.25


@dataclass
class Splits:
    train: list[Request]
    validation: list[Request]
    test: list[Request]
    # Whether the validation labels join the training labels once they have measured a first model.
    refit: bool = False


def count_labels(requests: list[Request]) -> int:
    return sum(label is not None for request in requests for label in request.strategies or ())


def make_splits(corpus: Corpus, seed: int) -> Splits:
    requests = [request for request in corpus.requests if request.text.strip()]
    if not requests:
        raise ValueError(f"{corpus.name}: every request is blank; check the text column")
    if blank := len(corpus.requests) - len(requests):
        log.info("%d blank requests are left out", blank)
    clusters = cluster_numbers(requests)
    refit = False
    if requests[0].time is not None:
        sides = _by_time(requests)
        earliest = np.full(len(requests), TEST)
        np.minimum.at(earliest, clusters, sides)
        keep = sides == earliest[clusters]
    else:
        sides = np.array([{"validation": VALIDATION, "test": TEST}.get(r.split or "", TRAIN) for r in requests])
        keep = (sides != TRAIN) | ~np.isin(clusters, clusters[sides != TRAIN])
        refit = VALIDATION not in sides and 0 < count_labels(requests) < SCARCE_SENTENCES
        _hold_out(requests, clusters, sides, keep, corpus.outcome == "binary", refit, np.random.default_rng(seed))
    if dropped := int((~keep).sum()):
        log.info("%d requests are left out because their text or group is also in another split", dropped)
    parts = [[requests[i] for i in np.flatnonzero(keep & (sides == side))] for side in (TRAIN, VALIDATION, TEST)]
    return Splits(parts[TRAIN], parts[VALIDATION], parts[TEST], refit)


def _by_time(requests: list[Request]) -> np.ndarray:
    times = sorted(request.time for request in requests)
    ends = [times[int((len(times) - 1) * (1 - held * _HELD_OUT_SHARE))] for held in (2, 1)]
    return np.array([sum(request.time > end for end in ends) for request in requests])


def _hold_out(
    requests: list[Request],
    clusters: np.ndarray,
    sides: np.ndarray,
    keep: np.ndarray,
    binary: bool,
    scarce: bool,
    rng: np.random.Generator,
) -> None:
    """Fill whichever held-out sides are empty from the training side, evenly by label presence and outcome."""
    shares = {side: _HELD_OUT_SHARE for side in (VALIDATION, TEST) if side not in sides}
    labelled_shares = dict(shares)
    if scarce:
        labelled_shares[VALIDATION] = _SCARCE_VALIDATION_SHARE
        with_outcome = [request.labelled for request in with_outcomes(requests)]
        if sum(with_outcome) <= len(with_outcome) / 2:
            labelled_shares.pop(TEST, None)

    members = defaultdict(list)
    for index in np.flatnonzero(keep & (sides == TRAIN)):
        members[clusters[index]].append(index)
    strata = defaultdict(list)
    for rows in members.values():
        outcome = requests[rows[0]].outcome
        strata[any(requests[row].labelled for row in rows), outcome if binary else outcome is None].append(rows)
    for (labelled, _), groups in strata.items():
        size = sum(map(len, groups))
        room = {side: share * size for side, share in (labelled_shares if labelled else shares).items()}
        for choice in rng.permutation(len(groups)):
            rows = groups[choice]
            side = max(room, key=room.__getitem__, default=None)
            if side is not None and room[side] > len(rows) / 2:
                sides[rows] = side
                room[side] -= len(rows)
