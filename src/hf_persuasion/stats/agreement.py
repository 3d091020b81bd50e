"""Agreement between coders on nominal codes: Krippendorff's alpha and Cohen's kappa, with 95% intervals.

Each gives the figure for all codes together, then one for each code against the rest. For sets of codes there is one.
"""

from collections.abc import Callable, Sequence
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    # That module needs scipy, which is an extra.
    from .intervals import Figure

_DRAWS, _BATCH = 2000, 50


def krippendorff_alpha(counts: np.ndarray, clusters: np.ndarray) -> list["Figure"]:
    """`counts[unit, code]` is how many coders gave that code. Every unit has at least two."""

    def by_chance(used: np.ndarray) -> np.ndarray:
        total = used.sum(axis=-1, keepdims=True)
        return used * (total - used) / (total - 1)

    matched = counts * (counts - 1) / (counts.sum(axis=1, keepdims=True) - 1)
    return _beyond_chance(counts - matched, [counts], by_chance, clusters)


def cohen_kappa(first: np.ndarray, second: np.ndarray, codes: int, clusters: np.ndarray) -> list["Figure"]:
    """`first` and `second` are the two coders' code numbers for each unit."""

    def by_chance(one: np.ndarray, two: np.ndarray) -> np.ndarray:
        return one + two - 2 * one * two / one.sum(axis=-1, keepdims=True)

    ones, twos = np.eye(codes)[first], np.eye(codes)[second]
    return _beyond_chance(ones != twos, [ones, twos], by_chance, clusters)


def of_sets(
    votes: Sequence[Sequence[int]], sets: np.ndarray, clusters: np.ndarray, two_coders: bool
) -> tuple["Figure", "Figure | None"]:
    """Alpha and, for two coders, kappa, by the MASI distance. Each unit's `votes` are rows of the 0/1 matrix `sets`."""
    apart = _masi_distances(sets.astype(np.float32))
    pairs = [(*pair, unit) for unit, own in enumerate(votes) for pair in permutations(own, 2)]
    ones, twos, units = np.transpose(pairs)
    weights = 1 / (np.array(list(map(len, votes)))[units] - 1)

    # There may be thousands of different sets, so nothing is held for each unit and set.
    def by_cluster(values: np.ndarray) -> np.ndarray:
        totals = np.zeros((clusters.max() + 1, len(sets)))
        np.add.at(totals, (clusters[units], ones), values)
        return totals

    def against(one: np.ndarray, two: np.ndarray) -> np.ndarray:
        return one * (two.astype(np.float32) @ apart)

    def alpha_by_chance(used: np.ndarray) -> np.ndarray:
        return against(used, used) / (used.sum(axis=-1, keepdims=True) - 1)

    def kappa_by_chance(one: np.ndarray, two: np.ndarray) -> np.ndarray:
        return 2 * against(one, two) / one.sum(axis=-1, keepdims=True)

    unmatched, each = by_cluster(weights * apart[ones, twos]), np.arange(clusters.max() + 1)
    alpha = _beyond_chance(unmatched, [by_cluster(weights)], alpha_by_chance, each)[0]
    if not two_coders:
        return alpha, None
    # A unit's two pairs begin with the first coder, and then with the second.
    coders = [by_cluster(np.arange(len(pairs)) % 2 == coder) for coder in (0, 1)]
    return alpha, _beyond_chance(unmatched, coders, kappa_by_chance, each)[0]


def exact_match(unanimous: np.ndarray, clusters: np.ndarray) -> "Figure":
    """The share of the units on which all coders agree, with no allowance for chance."""
    uses = np.full((len(unanimous), 1), 2.0)
    return _beyond_chance(uses * ~unanimous[:, None], [uses], lambda used: used, clusters)[0]


def _masi_distances(sets: np.ndarray) -> np.ndarray:
    """One minus Jaccard's overlap, which counts 2/3 where one set holds the other and 1/3 where neither does.

    From Passonneau (2006). No set may be empty.
    """
    shared, sizes = sets @ sets.T, sets.sum(axis=1)
    thirds = np.float32(1) + (shared == sizes) + (shared == sizes[:, None])
    return 1 - shared / (sizes + sizes[:, None] - shared) * thirds / 3


def _beyond_chance(
    unmatched: np.ndarray, uses: list[np.ndarray], by_chance: Callable[..., np.ndarray], clusters: np.ndarray
) -> list["Figure"]:
    """One minus the share of a code's uses that went unmatched, over the share that chance would leave unmatched.

    The interval is a Bayesian bootstrap of the clusters, with a Jeffreys prior of half an agreement and half a
    disagreement. Without it, a rare code on which the coders happen to agree would get the interval 1 to 1.
    """
    totals = np.zeros((1 + len(uses), clusters.max() + 1, unmatched.shape[1]))
    np.add.at(totals.swapaxes(0, 1), clusters, np.stack([unmatched, *uses], axis=1))

    def coefficients(weights: np.ndarray, agreements: np.ndarray, disagreements: np.ndarray) -> np.ndarray:
        missed, *margins = weights @ totals
        missed, used, chance = (np.c_[x.sum(axis=1), x] for x in (missed, np.sum(margins, 0), by_chance(*margins)))
        # A disagreement is one unmatched use of a code, and two among all codes.
        added = disagreements * np.r_[2, np.ones(totals.shape[2])]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(
                chance > 1e-9, 1 - (missed + added) / (used + added + 2 * agreements) * used / chance, np.nan
            )

    [values] = coefficients(np.ones((1, totals.shape[1])), np.zeros(1), np.zeros(1))
    rng = np.random.default_rng(0)
    draws = []
    for _ in range(_DRAWS // _BATCH):
        weights = rng.standard_exponential((_BATCH, totals.shape[1]))
        draws.append(coefficients(weights / weights.mean(axis=1, keepdims=True), *rng.gamma(0.5, size=(2, _BATCH, 1))))
    lows, highs = np.percentile(np.concatenate(draws), (2.5, 97.5), axis=0)
    figures = zip(values, np.clip(lows, -1, values), np.maximum(highs, values), strict=True)
    return [
        {name: None if np.isnan(x) else round(float(x), 6) for name, x in zip(("value", "low", "high"), f, strict=True)}
        for f in figures
    ]
