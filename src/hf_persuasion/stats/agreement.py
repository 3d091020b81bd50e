"""Agreement between coders on nominal codes: Krippendorff's alpha and Cohen's kappa, with 95% intervals.

Each gives the figure for all codes together, then one for each code against the rest. With `distances`, the
codes are sets that may differ in part, and only the first figure has a meaning.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    # That module needs scipy, which is an extra.
    from .intervals import Figure

_DRAWS, _BATCH = 2000, 50


def krippendorff_alpha(counts: np.ndarray, clusters: np.ndarray, distances: np.ndarray | None = None) -> list["Figure"]:
    """`counts[unit, code]` is how many coders gave that code. Every unit has at least two."""
    apart = 1 - np.eye(counts.shape[1]) if distances is None else distances

    def unmatched(used: np.ndarray) -> np.ndarray:
        return used * (used @ apart) / (used.sum(axis=-1, keepdims=True) - 1)

    return _beyond_chance(unmatched(counts), [counts], unmatched, clusters)


def cohen_kappa(
    first: np.ndarray, second: np.ndarray, codes: int, clusters: np.ndarray, distances: np.ndarray | None = None
) -> list["Figure"]:
    """`first` and `second` are the two coders' code numbers for each unit."""
    apart = 1 - np.eye(codes) if distances is None else distances

    def unmatched(one: np.ndarray, two: np.ndarray) -> np.ndarray:
        return (one * (two @ apart) + two * (one @ apart)) / one.sum(axis=-1, keepdims=True)

    ones, twos = np.eye(codes)[first], np.eye(codes)[second]
    return _beyond_chance(unmatched(ones, twos), [ones, twos], unmatched, clusters)


def exact_match(unanimous: np.ndarray, clusters: np.ndarray) -> "Figure":
    """The share of the units on which all coders agree, with no allowance for chance."""
    uses = np.full((len(unanimous), 1), 2.0)
    return _beyond_chance(uses * ~unanimous[:, None], [uses], lambda used: used, clusters)[0]


def masi_distances(sets: np.ndarray) -> np.ndarray:
    """Between the rows of a 0/1 matrix, none of them empty (Passonneau 2006).

    It is one minus Jaccard's overlap, which counts 2/3 where one set holds the other and 1/3 where neither does.
    """
    shared, sizes = sets @ sets.T, sets.sum(axis=1)
    nested = 1.0 + (shared == sizes) + (shared == sizes[:, None])
    return 1 - shared / (sizes + sizes[:, None] - shared) * nested / 3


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
