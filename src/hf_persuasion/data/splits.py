"""Divides requests into splits and folds, keeping each cluster on one side."""

import heapq
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..progress import log
from .clusters import cluster_numbers
from .request import Corpus, Request, codes_of

TRAIN, VALIDATION, TEST = range(3)
_HELD_OUT_SHARE, _HELD_OUT_FOLDS = 0.15, {VALIDATION: (3, 9), TEST: (4, 10)}
_TIME_BLOCKS = 6
_REQUESTS_A_PERIOD, _MAX_PERIODS = 120, 100


@dataclass
class Splits:
    """Where `test` is empty, cross-validation judges."""

    train: list[Request]
    validation: list[Request]
    test: list[Request]


def label_counts(requests: list[Request]) -> Counter[str]:
    return Counter(code for request in requests for label in request.strategies or () for code in codes_of(label))


def make_splits(corpus: Corpus) -> Splits:
    """The table's own splits. With none, every request is for training."""
    requests = [request for request in corpus.requests if request.text.strip()]
    if not requests:
        raise ValueError(f"{corpus.name}: every request is blank; check the text column")
    if blank := len(corpus.requests) - len(requests):
        log.info("%d blank requests are left out", blank)
    names = {"validation": VALIDATION, "test": TEST}
    return _parted(requests, np.array([names.get(request.split or "", TRAIN) for request in requests]), np.maximum)


def hold_out(splits: Splits, seed: int) -> Splits:
    """Fill whichever held-out sides are empty from the training side: the latest requests, or random ones."""
    requests = splits.train
    empty = [side for side, given in ((VALIDATION, splits.validation), (TEST, splits.test)) if not given]
    if requests[0].time is not None:
        blocks = _blocks_in_time(requests, 1 - _HELD_OUT_SHARE * np.arange(len(empty), 0, -1))
        sides = np.array([TRAIN, *empty])[blocks]
    else:
        folds, sides = assign_folds(requests, round(2 / _HELD_OUT_SHARE), seed), np.full(len(requests), TRAIN)
        for side in empty:
            sides[np.isin(folds, _HELD_OUT_FOLDS[side])] = side
    parts = _parted(requests, sides, np.minimum)
    return Splits(parts.train, splits.validation or parts.validation, splits.test or parts.test)


def assign_folds(requests: list[Request], count: int, seed: int, clusters: np.ndarray | None = None) -> np.ndarray:
    """Deal whole clusters into folds of like size, labelled ones first. No label's or outcome's value has a say."""
    clusters = cluster_numbers(requests) if clusters is None else clusters
    labelled = np.bincount(clusters, [request.labelled for request in requests])
    sizes = np.where(labelled, labelled, np.bincount(clusters))
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, labelled == 0))
    fold_of, filled = np.empty(len(sizes), int), [(0.0, fold) for fold in range(count)]
    for cluster in order:
        size, fold_of[cluster] = filled[0]
        heapq.heapreplace(filled, (size + sizes[cluster], filled[0][1]))
    return fold_of[clusters]


@dataclass
class Folds:
    """Each request's fold. In time, a fold is judged by a model of the earlier ones, and on `fresh` requests alone."""

    numbers: np.ndarray
    fresh: np.ndarray | None = None

    @classmethod
    def of(cls, requests: list[Request], count: int, seed: int, clusters: np.ndarray | None = None) -> "Folds":
        clusters = cluster_numbers(requests) if clusters is None else clusters
        if requests[0].time is None:
            return cls(assign_folds(requests, count, seed, clusters))
        blocks = _blocks_in_time(requests, np.arange(1, _TIME_BLOCKS) / _TIME_BLOCKS)
        return cls(blocks, blocks == _by_cluster(clusters, blocks, np.minimum))

    def checks(self, known: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Divide the `known` requests, once a fold, into masks of those to learn from and those to check on."""
        pairs = [
            (known & (self.numbers != fold), known & (self.numbers == fold))
            if self.fresh is None
            else (known & (self.numbers < fold), known & (self.numbers == fold) & self.fresh)
            for fold in np.unique(self.numbers[known])
        ]
        return [(learned, checked) for learned, checked in pairs if learned.any() and checked.any()]


def periods(requests: list[Request]) -> np.ndarray | None:
    """Number short stretches of time, if the requests have times."""
    if requests[0].time is None:
        return None
    count = min(len(requests) // _REQUESTS_A_PERIOD + 1, _MAX_PERIODS)
    return _blocks_in_time(requests, np.arange(1, count) / count)


def _blocks_in_time(requests: list[Request], shares: np.ndarray) -> np.ndarray:
    times = sorted(request.time for request in requests)
    ends = [times[int((len(times) - 1) * share)] for share in shares]
    return np.array([bisect_left(ends, request.time) for request in requests])


def _by_cluster(clusters: np.ndarray, values: np.ndarray, extreme: np.ufunc) -> np.ndarray:
    extremes = np.empty(clusters.max() + 1, values.dtype)
    extremes[clusters] = values
    extreme.at(extremes, clusters, values)
    return extremes[clusters]


def _parted(requests: list[Request], sides: np.ndarray, winner: np.ufunc) -> Splits:
    """A cluster that lies on several sides stays on the one that `winner` picks."""
    keep = sides == (_by_cluster(cluster_numbers(requests), sides, winner) if sides.any() else sides)
    if dropped := int((~keep).sum()):
        log.info("%d requests are left out because their text or group is also in another split", dropped)
    return Splits(*(list(compress(requests, keep & (sides == side))) for side in (TRAIN, VALIDATION, TEST)))
