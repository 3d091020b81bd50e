"""The one rule for calling a finding confirmed, so that testing many things does not find some by chance."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from .regression import ALPHA, Design, Slopes, slopes, two_sided_p

# A report sets two kinds of thing against the outcome: strategies, and either phrases or orderings.
HALF = 0.5

_F_TEST_LEVEL = 0.005


def confirm(p_values: np.ndarray, halves: Sequence[Slopes] = (), share: float = HALF) -> tuple[np.ndarray, np.ndarray]:
    """Give Holm's adjusted p-values, and which findings are confirmed. NaN marks a test that could not be made.

    These tests get a `share` of the 5% chance that anything false is confirmed. What was searched for among many
    candidates must also replicate: one of the `halves` finds it, and the other upholds it.
    """
    flat, adjusted = p_values.ravel(), np.full(p_values.size, np.nan)
    order = np.argsort(flat)[: (~np.isnan(flat)).sum()]
    adjusted[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1) / share).clip(max=1)
    confirmed = adjusted < ALPHA
    if halves:
        first, second = halves
        finds, upholds = np.sort((first.p_value, second.p_value), axis=0)
        confirmed &= (first.effect * second.effect > 0) & (finds < ALPHA) & (upholds / 2 < ALPHA)
    return adjusted.reshape(p_values.shape), confirmed.reshape(p_values.shape)


def deal(clusters: np.ndarray, hands: int, seed: int) -> np.ndarray:
    """Give each row one of `hands` numbers at random, the same for a whole cluster."""
    return (np.random.default_rng(abs(seed)).permutation(clusters.max() + 1) % hands)[clusters]


def search(
    present: sparse.csc_array, lean: Design, strict: Design, seed: int, share: float = HALF
) -> tuple[Slopes, np.ndarray, np.ndarray]:
    """Give each pattern's slope, its adjusted p-value and whether it is confirmed.

    `strict` adjusts for more than `lean` does, at the cost of up to half the information. So `lean` is used unless
    the extra terms explain the outcome (an F test) or move the pattern's estimate (a Hausman test).
    """
    light, full = slopes(present, lean), slopes(present, strict)
    extra = max(light.freedom - full.freedom, 1)
    ratio = (light.unexplained - full.unexplained) / extra / (full.unexplained / max(full.freedom, 1) + 1e-12)
    shift = np.abs(light.effect - full.effect) / np.sqrt(np.maximum(full.error**2 - light.error**2, 1e-12))
    use_lean = (special.fdtrc(extra, full.freedom, max(ratio, 0)) > _F_TEST_LEVEL) & (two_sided_p(shift) > ALPHA)

    def chosen(light: Slopes, full: Slopes) -> Slopes:
        parts = ("effect", "error", "degrees")
        return Slopes(*(np.where(use_lean, getattr(light, part), getattr(full, part)) for part in parts))

    found, first = chosen(light, full), deal(lean.clusters, 2, seed) == 0
    adjusted, confirmed = confirm(found.p_value, share=share)
    if confirmed.any():
        halves = [
            chosen(*(slopes(present[rows], design.select(rows)) for design in (lean, strict)))
            for rows in (first, ~first)
        ]
        confirmed = confirm(found.p_value, halves, share)[1] & (full.p_value < ALPHA)
    return found, adjusted, confirmed
