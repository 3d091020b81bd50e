"""Ranks every strategy, pair and triplet by its adjusted effect."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ...models.context import signed_log
from ...stats.multiplicity import assess, q_values
from ...stats.regression import ALPHA, Design

START, END = "SOS", "EOS"
MIN_REQUESTS = 20
COLUMNS = ("pattern", "requests", "rate", "effect", "ci_low", "ci_high", "q_value", "confirmed", "kind")

# Requests with exactly the same strategies are compared among themselves if there are this many.
_MIN_STRATUM = 4
_LONGEST_OWN_TERM = 15
_MAX_INTERACTING_STRATEGIES = 12


def pattern_name(labels: Sequence[str]) -> str:
    return " ".join("_".join(label.split()) for label in labels)


def rank_patterns(
    sequences: Sequence[Sequence[str]],
    outcomes: Sequence[float] | np.ndarray,
    binary: bool = True,
    covariates: np.ndarray | None = None,
    texts: Sequence[object] | np.ndarray | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Give a row for each pattern in at least MIN_REQUESTS requests whose effect can be estimated.

    A pair or triplet is compared with other orders of the same strategies. A single strategy is compared with its
    absence, given the length and which others are present. Requests with equal `texts` count as one cluster.
    """
    values = np.asarray(outcomes, dtype=float)
    if len(values) < MIN_REQUESTS:
        return pd.DataFrame(columns=COLUMNS).astype({"confirmed": bool})
    vectorizer = CountVectorizer(ngram_range=(1, 3), tokenizer=str.split, token_pattern=None, lowercase=False)
    counts = sparse.csc_array(vectorizer.fit_transform(pattern_name([START, *labels, END]) for labels in sequences))
    names = vectorizer.get_feature_names_out()
    sizes = np.array([name.count(" ") + 1 for name in names])
    present = (counts > 0).astype(float)
    requests = present.sum(0)
    single = (sizes == 1) & ~np.isin(names, (START, END))
    mix = counts[:, single].toarray()

    length = np.minimum(mix.sum(1), _LONGEST_OWN_TERM)
    given = np.column_stack((np.log(mix.sum(1)), *(() if covariates is None else (covariates,))))
    clusters = np.arange(len(values)) if texts is None else pd.factorize(np.array(texts, dtype=object))[0]
    base = Design(values if binary else signed_log(values), given, length, clusters)

    def table(columns: np.ndarray, lean: Design, strict: Design) -> pd.DataFrame:
        found, replicated = assess(present[:, columns], lean, strict, seed)
        return pd.DataFrame(
            {
                "pattern": names[columns],
                "requests": requests[columns].astype(int),
                "rate": present[:, columns].T @ values / requests[columns],
                "effect": found.effect,
                "ci_low": found.effect - found.margin,
                "ci_high": found.effect + found.margin,
                "p_value": found.p_value,
                "confirmed": replicated,
                "kind": np.array(["strategy", "pair", "triplet"])[sizes[columns] - 1],
            }
        )

    common = requests >= MIN_REQUESTS
    lean = replace(base, covariates=np.column_stack((given, mix, mix > 0)))
    orderings = table(np.flatnonzero(common & (sizes > 1)), lean, _holding_mix(lean, mix))
    strategies = []
    for own, column in enumerate(np.flatnonzero(single)):
        if common[column]:
            others = replace(base, covariates=np.column_stack((given, np.delete(mix > 0, own, 1))))
            strategies.append(table(np.array([column]), others, others))
    families = [orderings, pd.concat(strategies)] if strategies else [orderings]
    ranked = pd.concat(map(_control_false_discoveries, families))
    return ranked.sort_values(["confirmed", "p_value"], ascending=[False, True], ignore_index=True)[list(COLUMNS)]


def _holding_mix(base: Design, mix: np.ndarray) -> Design:
    """Hold the mix fixed exactly where enough requests share it, and through a flexible model elsewhere."""
    _, bags, sizes = np.unique(mix, axis=0, return_inverse=True, return_counts=True)
    strata = np.where(sizes[bags] >= _MIN_STRATUM, _LONGEST_OWN_TERM + 1 + bags, base.strata)
    used = mix > 0
    commonest = np.argsort(-used.sum(0))[:_MAX_INTERACTING_STRATEGIES]
    together = [used[:, a] & used[:, b] for a, b in combinations(commonest, 2)]
    terms = (base.covariates, mix > 1, mix > 2, mix / mix.sum(1, keepdims=True), *together)
    return replace(base, covariates=np.column_stack(terms), strata=strata)


def _control_false_discoveries(family: pd.DataFrame) -> pd.DataFrame:
    """Add Benjamini-Hochberg q-values, which a confirmed pattern must also pass."""
    family = family.dropna(subset="effect")
    q = q_values(family["p_value"].to_numpy())
    return family.assign(q_value=q, confirmed=family["confirmed"] & (q < ALPHA))
