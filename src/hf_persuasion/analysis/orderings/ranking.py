"""Ranks every strategy, pair and triplet by its adjusted effect."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ...data.request import Label
from ...stats.confirmation import confirm
from ..adjustment import Adjustment
from .steps import END, START, Steps, framed, steps_of

MIN_REQUESTS = 20
COLUMNS = ("pattern", "requests", "rate", "effect", "ci_low", "ci_high", "q_value", "confirmed", "kind")

_MIN_SHARED, _MOST_SHARED = 5, 60


def pattern_name(labels: Sequence[str]) -> str:
    return " ".join("_".join(label.split()) for label in labels)


def rank_patterns(
    sequences: Sequence[Sequence[Label]], outcomes: np.ndarray, adjustment: Adjustment, seed: int = 0
) -> tuple[pd.DataFrame, str | None]:
    """Give a row for each pattern in at least MIN_REQUESTS requests whose effect can be estimated.

    A pair or triplet is compared with other orders of the same strategies. A single strategy is compared with its
    absence, or else with the strategy that is given beside the table. Strategies that share a sentence are in no
    order, and which do is held equal.
    """
    if len(outcomes) < MIN_REQUESTS:
        return pd.DataFrame(columns=COLUMNS).astype({"confirmed": bool}), None
    named = cache(lambda step: tuple(pattern_name([name]) for name in step))
    steps = [list(map(named, steps_of(labels))) for labels in sequences]
    vectorizer = CountVectorizer(analyzer=_patterns)
    counts = sparse.csc_array(vectorizer.fit_transform(steps))
    names = vectorizer.get_feature_names_out()
    sizes = np.array([name.count(" ") + 1 for name in names])
    present = (counts > 0).astype(float)
    requests = present.sum(0)
    common = requests >= MIN_REQUESTS
    single = np.flatnonzero((sizes == 1) & ~np.isin(names, (START, END)))
    ordered = np.flatnonzero(common & (sizes > 1))
    mix = counts[:, single].toarray()

    def table(columns: np.ndarray, *figures: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "pattern": names[columns],
                "requests": requests[columns].astype(int),
                "rate": present[:, columns].T @ outcomes / requests[columns],
                "kind": np.array(["strategy", "pair", "triplet"])[sizes[columns] - 1],
            }
            | dict(zip(("effect", "ci_low", "ci_high", "p_value", "q_value", "confirmed"), figures, strict=True))
        )

    found, *verdict = adjustment.search_orders(
        present[:, ordered], *adjustment.holding_mix(np.column_stack((mix, *_shared(steps)))), seed
    )
    bounds = found.effect - found.margin, found.effect + found.margin
    alone = adjustment.strategy_effects(mix)
    p_values = np.where(common[single], alone.p_value, np.nan)
    ranked = pd.concat(
        (
            table(ordered, found.effect, *bounds, found.p_value, *verdict),
            table(single, alone.value, alone.low, alone.high, p_values, *confirm(p_values)),
        )
    ).dropna(subset="p_value")
    ranked = ranked.sort_values(["confirmed", "p_value"], ascending=[False, True], ignore_index=True)
    return ranked[list(COLUMNS)], None if alone.reference is None else names[single[alone.reference]]


def _patterns(steps: Steps) -> list[str]:
    """Every way to take one strategy from each of one, two or three steps in a row."""
    steps = framed(steps)
    pairs = [[f"{a} {b}" for a in first for b in second] for first, second in pairwise(steps)]
    triplets = [f"{pair} {c}" for own, third in zip(pairs, steps[2:], strict=False) for pair in own for c in third]
    return [name for own in (*steps, *pairs, triplets) for name in own]


def _shared(steps: list[Steps]) -> list[np.ndarray]:
    """For each common pair of strategies, how many of each request's sentences have both."""
    found = [[pair for step in own if len(step) > 1 for pair in combinations(sorted(step), 2)] for own in steps]
    common = Counter(pair for own in found for pair in dict.fromkeys(own)).most_common(_MOST_SHARED)
    return [np.array([own.count(pair) for own in found]) for pair, requests in common if requests >= _MIN_SHARED]
