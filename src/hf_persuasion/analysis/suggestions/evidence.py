"""What advice may rest on. It is computed at training, travels in the config, and holds none of the rows' text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any

import numpy as np
from scipy import sparse

from ...data.clusters import cluster_numbers
from ...data.request import Label, Request, codes_of
from ...models.outcome_kinds import OutcomeKind
from ...stats.confirmation import confirm
from ...stats.regression import slopes
from ..adjustment import Adjustment
from ..preparation import cut_to, written_before
from . import wording
from .elements import DETAILS
from .patterns import Pattern

MIN_REQUESTS = 20

# Of the chance of a false finding. Orders get less, since either direction of one is offered as a gain.
_STRATEGY_SHARE, _ORDER_SHARE = 0.8, 0.2
_MOST_ORDERS = 4
_MOST_ORDERED_STRATEGIES = 8

Tags = Sequence[Sequence[str]]


def advice_evidence(
    requests: list[Request], labels: Sequence[Sequence[Label]], kind: OutcomeKind | None, seed: int = 0
) -> dict[str, Any]:
    """Give the share of requests that have each strategy and detail, and the findings that held up.

    `labels` has a list a request, from a tagger that never saw an outcome. A finding's `effect`, `low` and `high` are
    differences in score, at the typical outcome. What seems to go with failure is not listed as usual.
    Where a sentence has several codes, no order is tested: moving it would move them all.
    """
    requests, tags = _before_the_outcome(requests, labels)
    several = any(isinstance(label, tuple) for own in labels for label in own)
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
    if kind is None or not names or usable.sum() < 2 * MIN_REQUESTS:
        return evidence

    clusters = cluster_numbers(requests)[usable]
    requests, tags = list(compress(requests, usable)), list(compress(tags, usable))
    adjustment = Adjustment.of(requests, kind.targets([request.outcome for request in requests]), clusters)
    mix = np.array([[own.count(name) for name in names] for own in tags])
    common = names[:_MOST_ORDERED_STRATEGIES]
    candidates = [Pattern(end, [name]) for name in common for end in ("first", "last")]
    candidates += [Pattern("before", list(pair)) for pair in combinations(common, 2)]
    orders = [] if several else _confirmed_orders(candidates, tags, adjustment, mix, seed)
    # Where opening with a strategy tells, so would having it, though adding it elsewhere gains nothing.
    adjustment.design = adjustment.design.holding(*([order.holds(own) for own in tags] for order, _ in orders))
    alone = adjustment.strategy_effects(mix)
    confirmed = np.flatnonzero(confirm(np.where(_testable(mix > 0), alone.p_value, np.nan), share=_STRATEGY_SHARE)[1])
    found = [(Pattern("has", [names[k]]), [alone.value[k], alone.low[k], alone.high[k]]) for k in confirmed]

    given = adjustment.design.holding(mix[:, confirmed] > 0)
    rest = slopes(sparse.csc_array(np.column_stack((mix > 0, details[usable])).astype(float)), given)
    harmful = rest.effect + rest.margin < 0
    harmful[confirmed] = alone.value[confirmed] < 0
    listed = [(part, name) for part in ("strategies", "details") for name in evidence[part]]
    for part, name in compress(listed, harmful):
        del evidence[part][name]

    findings = [_finding(pattern, figures, tags, kind, given.outcomes.mean()) for pattern, figures in found + orders]
    return evidence | {"tested": len(requests), "findings": findings}


def _before_the_outcome(requests: list[Request], tags: Sequence[Sequence[Label]]) -> tuple[list[Request], Tags]:
    tagged = [replace(request, strategies=list(own)) for request, own in zip(requests, tags, strict=True)]
    kept = [request for request in map(cut_to, tagged, written_before(tagged, [])) if request.text.strip()]
    return kept, [[str(code) for label in request.tags for code in codes_of(label)] for request in kept]


def _testable(present: np.ndarray) -> np.ndarray:
    return np.minimum(present.sum(0), len(present) - present.sum(0)) >= MIN_REQUESTS


def _confirmed_orders(
    patterns: list[Pattern], tags: Tags, adjustment: Adjustment, mix: np.ndarray, seed: int
) -> list[tuple[Pattern, list[float]]]:
    """Take them one at a time, each given those before it: one real effect makes its neighbours look real."""
    sequences: dict[tuple[str, ...], int] = {}
    rows = [sequences.setdefault(tuple(own), len(sequences)) for own in tags]
    present = np.array([[pattern.holds(own) for pattern in patterns] for own in sequences], dtype=float)[rows]
    patterns, present = list(compress(patterns, _testable(present))), present[:, _testable(present)]
    # "a before b" is false wherever either is missing, which is a matter of the mix and not of order.
    concerns = np.array([[pattern.concerns(own) for pattern in patterns] for own in sequences], dtype=float)[rows]
    lean, strict = adjustment.holding_mix(mix)
    lean = lean.holding(concerns)
    orders: list[tuple[Pattern, list[float]]] = []
    while len(orders) < min(_MOST_ORDERS, len(patterns)):
        found, _, confirmed = adjustment.search_orders(sparse.csc_array(present), lean, strict, seed, _ORDER_SHARE)
        if not confirmed.any():
            break
        best = int(np.where(confirmed, found.p_value, 1).argmin())
        orders.append((patterns[best], list(found.effect[best] + found.margin[best] * np.array([0, -1, 1]))))
        lean, strict = lean.holding(present[:, best]), strict.holding(present[:, best])
    return orders


def _finding(pattern: Pattern, figures: list[float], tags: Tags, kind: OutcomeKind, typical: float) -> dict[str, Any]:
    changes = kind.from_targets(typical + np.array(figures)) - kind.from_targets(typical)
    return {
        **pattern._asdict(),
        **{name: float(f"{change:.4g}") for name, change in zip(("effect", "low", "high"), changes, strict=True)},
        "requests": sum(map(pattern.concerns, tags)),
    }
