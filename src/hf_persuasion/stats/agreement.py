"""Agreement between coders on nominal codes: Krippendorff's alpha and Cohen's kappa, with 95% intervals.

Each gives the figure for all codes together, then one for each code against the rest.
"""

from collections.abc import Callable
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
