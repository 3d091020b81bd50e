"""Ranks every strategy, pair and triplet by its adjusted effect."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ...stats.confirmation import confirm, search
from ..adjustment import Adjustment

START, END = "SOS", "EOS"
MIN_REQUESTS = 20
COLUMNS = ("pattern", "requests", "rate", "effect", "ci_low", "ci_high", "q_value", "confirmed", "kind")


def pattern_name(labels: Sequence[str]) -> str:
    return " ".join("_".join(label.split()) for label in labels)


def rank_patterns(
    sequences: Sequence[Sequence[str]], outcomes: np.ndarray, adjustment: Adjustment, seed: int = 0
) -> tuple[pd.DataFrame, str | None]:
    """Give a row for each pattern in at least MIN_REQUESTS requests whose effect can be estimated.

    A pair or triplet is compared with other orders of the same strategies. A single strategy is compared with its
    absence, or else with the strategy that is given beside the table.
    """
    if len(outcomes) < MIN_REQUESTS:
        return pd.DataFrame(columns=COLUMNS).astype({"confirmed": bool}), None
    vectorizer = CountVectorizer(ngram_range=(1, 3), tokenizer=str.split, token_pattern=None, lowercase=False)
    counts = sparse.csc_array(vectorizer.fit_transform(pattern_name([START, *labels, END]) for labels in sequences))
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

    found, *verdict = search(present[:, ordered], *adjustment.holding_mix(mix), seed)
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
