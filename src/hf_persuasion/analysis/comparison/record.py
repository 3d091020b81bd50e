"""How often a model's higher score picked the better of two held-out versions, by the size of the gap."""

from collections import defaultdict
from itertools import compress
from typing import Any

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...judging.outcomes import neighbour_pairs
from ...models.outcome_kinds import OutcomeKind
from ...stats.regression import critical_t

_PARTNERS = 20
# Where bands start, as quantiles of the gaps. Below the first nothing is called: a band's record is its middle's.
_BAND_STARTS = (0.1, 0.25, 0.5, 0.75)
_MIN_CLUSTERS = 10


def measure(scores: Any, requests: list[Request], kind: OutcomeKind, seed: int) -> dict[str, Any]:
    scores = np.asarray(scores, dtype=float)
    usable = np.isfinite(scores) & np.array([request.outcome is not None for request in requests], dtype=bool)
    requests, predictions = list(compress(requests, usable)), kind.targets(scores[usable])
    within = any(request.within is not None for request in requests)
    record: dict[str, Any] = {"within": within, "bands": []}
    if not within or len(requests) < _MIN_CLUSTERS:
        return record
    first, second = _pairs(requests, np.random.default_rng(seed))
    outcomes, clusters = np.array([request.outcome for request in requests]), cluster_numbers(requests)
    gaps = predictions[first] - predictions[second]
    if not gaps.any():
        return record
    starts = np.unique(np.quantile(abs(gaps[gaps != 0]), _BAND_STARTS))
    bands = np.searchsorted(starts, abs(gaps), side="right") - 1
    first_won = outcomes[first] > outcomes[second]
    winners, losers = clusters[np.where(first_won, first, second)], clusters[np.where(first_won, second, first)]
    for band, start in enumerate(starts):
        rows = (bands == band) & (outcomes[first] != outcomes[second])
        right = share_of_pairs((first_won == (gaps > 0))[rows], winners[rows], losers[rows])
        record["bands"].append({"gap": float(f"{start:.4g}"), "pairs": int(rows.sum()), **right})
    return record


def share_of_pairs(hits: np.ndarray, winners: np.ndarray, losers: np.ndarray) -> dict[str, float | None]:
    """A share with its 95% interval, where pairs that have a cluster in common are not independent."""
    clusters = min(len(np.unique(winners)), len(np.unique(losers)))
    if clusters < _MIN_CLUSTERS:
        return {"value": None, "low": None, "high": None}
    share, apart = hits.mean(), winners != losers
    errors = (hits - share) / len(hits)
    sums = np.bincount(np.concatenate((winners, losers[apart])), np.concatenate((errors, errors[apart])))
    # One cluster's worth of doubt is added, or a perfect record would have none.
    margin = critical_t(clusters - 1) * np.sqrt(np.square(sums).sum() + clusters**-2.0)
    figures = np.clip((share, share - margin, share + margin), 0, 1).round(4).tolist()
    return dict(zip(("value", "low", "high"), figures, strict=True))


def _pairs(requests: list[Request], rng: np.random.Generator) -> np.ndarray:
    """Pair each request with its next few neighbours in its experiment."""
    experiments = defaultdict(list)
    for index in rng.permutation(len(requests)):
        if requests[index].within is not None:
            experiments[requests[index].within].append(index)
    order = np.concatenate(list(experiments.values()))
    pools = np.repeat(np.arange(len(experiments)), [len(rows) for rows in experiments.values()])
    return neighbour_pairs(order, pools, _PARTNERS)
