"""Agreement between coders on nominal codes: Krippendorff's alpha and Cohen's kappa.

Each gives the figure for all codes together, then one for each code against the rest. Intervals resample clusters.
"""

import numpy as np

from .intervals import Figure, bootstrap


def krippendorff_alpha(counts: np.ndarray, clusters: np.ndarray) -> list[Figure]:
    """`counts[unit, code]` is how many coders gave that code. Every unit has at least two."""
    matches = counts * (counts - 1) / (counts.sum(axis=1, keepdims=True) - 1)
    totals = _cluster_totals(np.stack([counts, counts - matches]), clusters)

    def alpha(rows: np.ndarray) -> np.ndarray:
        used, mismatches = np.bincount(rows, minlength=totals.shape[1]) @ totals
        return _beyond_chance(mismatches, used * (used.sum() - used) / (used.sum() - 1))

    return bootstrap(alpha, totals.shape[1])


def cohen_kappa(first: np.ndarray, second: np.ndarray, codes: int, clusters: np.ndarray) -> list[Figure]:
    """`first` and `second` are the two coders' code numbers for each unit."""
    ones, twos = np.eye(codes)[first], np.eye(codes)[second]
    totals = _cluster_totals(np.stack([ones, twos, ones != twos]), clusters)

    def kappa(rows: np.ndarray) -> np.ndarray:
        one, two, mismatches = np.bincount(rows, minlength=totals.shape[1]) @ totals
        return _beyond_chance(mismatches, one + two - 2 * one * two / one.sum())

    return bootstrap(kappa, totals.shape[1])


def _cluster_totals(values: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(values), clusters.max() + 1, values.shape[2]))
    np.add.at(totals, (slice(None), clusters), values)
    return totals


def _beyond_chance(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """From each code's disagreements. Not a number where chance alone would give none."""
    observed, expected = np.append(observed.sum(), observed), np.append(expected.sum(), expected)
    return 1 - np.divide(observed, expected, out=np.full(len(expected), np.nan), where=expected > 0)
