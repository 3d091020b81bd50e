"""What advice may rest on. It is computed at training, travels in the config, and holds none of the rows' text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any

import numpy as np
from scipy import sparse, stats

from ...data.clusters import cluster_numbers
from ...data.corpora.reddit import PRE_ARRANGED
from ...data.request import Request
from ...models.outcome_kinds import OutcomeKind
from ...stats.regression import ALPHA, Design, Estimates, estimate
from ..adjustment import context_columns, curve
from ..preparation import cut_to, written_before
from . import wording
from .elements import DETAILS
from .patterns import Pattern

MIN_REQUESTS = 20

# Two-sided Bonferroni levels. Only a gain is offered from the first, so chance gives a gain in under 2% of tables.
_ADDING_LEVEL, _ORDER_LEVEL = 0.03, 0.005
_MOST_FINDINGS = 4
_MOST_ORDERED_STRATEGIES = 8
_LONGEST_OWN_TERM = 15
# Requests with exactly the same strategies are compared among themselves if there are this many.
_MIN_STRATUM = 4

Tags = Sequence[Sequence[str]]


def advice_evidence(requests: list[Request], tags: Tags, kind: OutcomeKind | None, seed: int = 0) -> dict[str, Any]:
    """Give the share of requests that have each strategy and detail, and the findings that held up.

    `tags` has a list a request, from a tagger that never saw an outcome. A finding's `effect`, `low` and `high` are
    differences in score, at the typical outcome. What seems to go with failure is not listed as usual.
    """
    requests, tags = _before_the_outcome(requests, tags)
    counts = Counter(name for own in tags for name in dict.fromkeys(own)) if len(tags) >= MIN_REQUESTS else Counter()
    names = [name for name, _ in counts.most_common()]
    texts = [request.text for request in requests]
    details = np.array([[bool(detail.said(text)) for text in texts] for detail in DETAILS.values()], dtype=bool).T
    evidence: dict[str, Any] = {
        "requests": len(requests),
        "strategies": {name: round(counts[name] / len(tags), 3) for name in names},
        "details": dict(zip(DETAILS, details.mean(0).round(3).tolist(), strict=True)) if names else {},
        # Whether writers ask for themselves in English, as our sentences with blanks do.
        "own_voice": 2 * sum(map(wording.is_own_request, texts)) >= len(texts),
        "tested": 0,
        "findings": [],
    }
    # Every edit leaves two sentences or more, so shorter requests say nothing about one.
    usable = np.array([request.outcome is not None and len(request.sentences) > 1 for request in requests], dtype=bool)
    if kind is None or usable.sum() < 2 * MIN_REQUESTS:
        return evidence

    clusters = cluster_numbers(requests)[usable]
    requests, tags = list(compress(requests, usable)), list(compress(tags, usable))
    design = _design(requests, kind, clusters)
    mix = np.array([[own.count(name) for name in names] for own in tags])
    found = _confirmed([Pattern("has", [name]) for name in names], tags, design, _ADDING_LEVEL, seed)
    known = [mix[:, names.index(pattern.strategies[0])] > 0 for pattern, _ in found]
    present = sparse.csc_array(np.column_stack((mix > 0, details[usable])).astype(float))
    rest = estimate(present, replace(design, covariates=np.column_stack((design.covariates, *known))))
    listed = [(part, name) for part in ("strategies", "details") for name in evidence[part]]
    for part, name in compress(listed, rest.effect + rest.margin < 0):
        del evidence[part][name]

    common = names[:_MOST_ORDERED_STRATEGIES]
    orders = [Pattern(end, [name]) for name in common for end in ("first", "last")]
    orders += [Pattern("before", list(pair)) for pair in combinations(common, 2)]
    by_mix = _holding_mix(design, mix[:, : len(common)], any(request.within is not None for request in requests))
    found += _confirmed(orders, tags, by_mix, _ORDER_LEVEL, seed)
    findings = [_finding(pattern, effect, tags, kind, design.outcomes.mean()) for pattern, effect in found]
    return evidence | {"tested": len(requests), "findings": findings}


def _before_the_outcome(requests: list[Request], tags: Tags) -> tuple[list[Request], Tags]:
    tagged = [replace(request, strategies=list(own)) for request, own in zip(requests, tags, strict=True)]
    kept = [request for request in map(cut_to, tagged, written_before(tagged, [])) if request.text.strip()]
    return kept, [list(map(str, request.tags)) for request in kept]


def _design(requests: list[Request], kind: OutcomeKind, clusters: np.ndarray) -> Design:
    """Hold equal the length (in sentences, words and characters), the context, the time and the experiment."""
    texts = [request.text for request in requests]
    sentences = np.array([len(request.sentences) for request in requests])
    strata = np.minimum(sentences, _LONGEST_OWN_TERM)
    columns = [
        np.log(sentences),
        curve(np.log([len(text) for text in texts])),
        curve(np.log([len(text.split()) for text in texts])),
        np.array([PRE_ARRANGED.search(text) is not None for text in texts]),
        *context_columns(requests),
    ]
    if all(request.time is not None for request in requests):
        times = np.unique(np.array([request.time for request in requests]), return_inverse=True)[1]
        columns.append(curve(stats.rankdata(times) / len(times)))
    if any(request.within is not None for request in requests):
        columns.append(strata[:, None] == np.unique(strata))
        strata = np.unique([repr(request.within) for request in requests], return_inverse=True)[1]
    return Design(kind.targets([request.outcome for request in requests]), np.column_stack(columns), strata, clusters)


def _holding_mix(design: Design, mix: np.ndarray, keep_strata: bool) -> Design:
    """An order is compared with other orders of the same strategies."""
    used, total = mix > 0, np.maximum(mix.sum(1, keepdims=True), 1)
    together = [used[:, a] & used[:, b] for a, b in combinations(range(mix.shape[1]), 2)]
    covariates = np.column_stack((design.covariates, mix, used, mix > 1, mix / total, mix == total, *together))
    if keep_strata:
        return replace(design, covariates=covariates)
    _, bags, sizes = np.unique(np.column_stack((mix, design.strata)), axis=0, return_inverse=True, return_counts=True)
    strata = np.where(sizes[bags] >= _MIN_STRATUM, _LONGEST_OWN_TERM + 1 + bags, design.strata)
    return replace(design, covariates=covariates, strata=strata)


def _confirmed(
    patterns: list[Pattern], tags: Tags, design: Design, level: float, seed: int
) -> list[tuple[Pattern, Estimates]]:
    """Take findings one at a time, each adjusted for the others: one real effect makes its neighbours look real."""
    sequences: dict[tuple[str, ...], int] = {}
    rows = [sequences.setdefault(tuple(own), len(sequences)) for own in tags]
    present = np.array([[pattern.holds(own) for pattern in patterns] for own in sequences], dtype=float)[rows]
    testable = np.minimum(present.sum(0), len(rows) - present.sum(0)) >= MIN_REQUESTS
    patterns, present = list(compress(patterns, testable)), present[:, testable]

    def given(columns: list[int]) -> Design:
        counts = [[own.count(patterns[column].strategies[0]) for own in tags] for column in columns]
        return replace(design, covariates=np.column_stack((design.covariates, present[:, columns], *counts)))

    chosen: list[int] = []
    while len(chosen) < min(_MOST_FINDINGS, len(patterns)):
        if (best := _next_finding(sparse.csc_array(present), given(chosen), level, seed)) is None:
            break
        chosen.append(best)
    final = [estimate(sparse.csc_array(present[:, [own]]), given([c for c in chosen if c != own])) for own in chosen]
    return [(patterns[own], found) for own, found in zip(chosen, final, strict=True) if found.p_value[0] < level]


def _next_finding(present: sparse.csc_array, design: Design, level: float, seed: int) -> int | None:
    """Each half of the clusters names its strongest pattern, and the other half, held out, must confirm it.

    It must also stand out in all the data, allowing for every pattern that was tried.
    """
    whole = estimate(present, design)
    stands_out = whole.p_value < level / present.shape[1]
    if not stands_out.any():
        return None
    first = (np.random.default_rng(seed).permutation(design.texts.max() + 1) % 2 == 0)[design.texts]
    halves = [estimate(present[rows], design.select(rows)) for rows in (first, ~first)]
    confirmed = []
    for finder, judge in (halves, halves[::-1]):
        best = int(_strength(finder).argmax())
        if stands_out[best] and finder.effect[best] * judge.effect[best] > 0 and judge.p_value[best] < ALPHA:
            confirmed.append(best)
    return max(confirmed, key=_strength(whole).__getitem__, default=None)


def _strength(found: Estimates) -> np.ndarray:
    return np.nan_to_num(np.abs(found.effect / found.error))


def _finding(pattern: Pattern, found: Estimates, tags: Tags, kind: OutcomeKind, typical: float) -> dict[str, Any]:
    targets = found.effect[0] + found.margin[0] * np.array([0, -1, 1])
    changes = kind.from_targets(typical + targets) - kind.from_targets(typical)
    return {
        **pattern._asdict(),
        **{name: float(f"{change:.4g}") for name, change in zip(("effect", "low", "high"), changes, strict=True)},
        "requests": sum(map(pattern.concerns, tags)),
    }
