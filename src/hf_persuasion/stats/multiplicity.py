"""Confirms patterns on held-back data, so that testing many does not find some by chance."""

import numpy as np
from scipy import sparse, stats

from .regression import ALPHA, Design, Estimates, estimate

_F_TEST_LEVEL = 0.005


def deal(clusters: np.ndarray, hands: int, seed: int) -> np.ndarray:
    """Give each row one of `hands` numbers at random, the same for a whole cluster."""
    return (np.random.default_rng(abs(seed)).permutation(clusters.max() + 1) % hands)[clusters]


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg, over the tests that could be made."""
    adjusted, tested = np.full(p_values.shape, np.nan), ~np.isnan(p_values)
    adjusted[tested] = stats.false_discovery_control(p_values[tested])
    return adjusted


def assess(present: sparse.csc_array, lean: Design, strict: Design, seed: int) -> tuple[Estimates, np.ndarray]:
    """Give each pattern's estimate, and whether it replicates between two random halves.

    `strict` adjusts for more than `lean` does, at the cost of up to half the information. So `lean` is used unless
    the extra terms explain the outcome (an F test) or move the pattern's estimate (a Hausman test).
    """

    def both(rows: np.ndarray) -> tuple[Estimates, Estimates]:
        light = estimate(present[rows], lean.select(rows))
        return light, light if strict is lean else estimate(present[rows], strict.select(rows))

    light, full = both(np.arange(len(lean.outcomes)))
    extra = max(light.freedom - full.freedom, 1)
    ratio = (light.unexplained - full.unexplained) / extra / (full.unexplained / max(full.freedom, 1) + 1e-12)
    shift = np.abs(light.effect - full.effect) / np.sqrt(np.maximum(full.error**2 - light.error**2, 1e-12))
    use_lean = (stats.f.sf(ratio, extra, full.freedom) > _F_TEST_LEVEL) & (2 * stats.norm.sf(shift) > ALPHA)

    def chosen(light: Estimates, full: Estimates) -> Estimates:
        parts = ("effect", "error", "degrees")
        return Estimates(*(np.where(use_lean, getattr(light, part), getattr(full, part)) for part in parts))

    first = deal(lean.texts, 2, seed) == 0
    halves = [chosen(*both(rows)) for rows in (first, ~first)]
    return chosen(light, full), _cross_screen(halves) & (full.p_value < ALPHA)


def _cross_screen(halves: list[Estimates]) -> np.ndarray:
    """Which patterns one half of the data finds and the other half confirms.

    Each half screens for the other at ALPHA / 2 (cross-screening), sharing that among its finds in proportion to
    1 / rank. So the chance of confirming any pattern without an effect is at most ALPHA.
    """
    confirmed = np.zeros(len(halves[0].effect), dtype=bool)
    for finder, judge in (halves, halves[::-1]):
        found = np.flatnonzero(finder.p_value < ALPHA)
        found = found[np.argsort(finder.p_value[found])]
        shares = 1 / np.arange(1, len(found) + 1)
        same_way = finder.effect[found] * judge.effect[found] > 0
        confirmed[found] |= same_way & (judge.p_value[found] / 2 * shares.sum() < ALPHA / 2 * shares)
    return confirmed
