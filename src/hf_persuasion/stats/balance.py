"""Tests whether a sample resembles the table that it is meant to stand for."""

import numpy as np

from .regression import indicators, likeness, ranks, two_sided_p


def imbalance(weights: np.ndarray, clusters: np.ndarray, features: np.ndarray) -> np.ndarray:
    """For each column of `features`, the p-value of its weighted sample's mean rank against the table's.

    Rows, or whole clusters, may have been drawn. The variance is the larger of the observed one, which is too small
    when the sample misses a rare value, and the one expected of a random draw, too small when it holds several.
    """
    drawn = weights - weights.mean()
    if not drawn.var():
        return np.ones(features.shape[1])
    members = indicators(clusters)
    together = likeness(drawn, members)
    scores = []
    for values in features.T:
        centred = ranks(values) - (len(values) + 1) / 2
        spread = (1 - together) * np.square(centred).sum() + together * np.square(members @ centred).sum()
        observed = np.square(members @ (drawn * centred)).sum()
        scores.append(drawn @ centred / np.sqrt(max(drawn.var() * spread, observed, 1e-12)))
    return two_sided_p(scores)
