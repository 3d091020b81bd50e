"""How much more often two codes fall on one row than they would if each fell without regard to the other."""

from dataclasses import astuple, replace

import numpy as np

from .correction import Intervals, Measured, Shares, gap_between


def together(sample: Measured, first: int, others: np.ndarray) -> tuple[Intervals, np.ndarray, Intervals]:
    """For one column with each of `others`: the share of rows with both, chance's share, and the gap between them.

    The gap's interval takes those two as unrelated. They rise and fall together, so it errs on the wide side.
    """

    def with_products(values: np.ndarray) -> np.ndarray:
        return np.column_stack((values[:, [first]] * values[:, others], values[:, others], values[:, first]))

    joined = replace(sample, labels=with_products(sample.labels), predictions=with_products(sample.predictions))
    shares = Shares(joined, exclusive=False).in_general(np.zeros(len(sample.weights), int))[0]
    parts = np.split(np.stack(astuple(shares))[:, 0], [len(others), -1], axis=1)
    both, other, own = (Intervals(*part) for part in parts)
    chance = own.value * other.value
    down = np.hypot(chance - own.low * other.value, chance - own.value * other.low)
    up = np.hypot(own.high * other.value - chance, own.value * other.high - chance)
    expected = Intervals(chance, (chance - down).clip(0), chance + up, both.p_value)
    degrees = len(np.unique(sample.clusters[sample.weights > 0])) - 1.0
    return both, chance, gap_between(both, expected, 0, np.array(degrees or np.nan))
