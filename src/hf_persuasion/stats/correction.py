"""Shares of a label that is predicted for every row and known for a random sample.

Each estimate is the predictions' figure plus the sample's mean error, so it is unbiased whatever the tagger is worth
(Angelopoulos et al. 2023). With every row labelled, it is the plain share.
"""

from dataclasses import astuple, dataclass
from functools import partial
from itertools import combinations

import numpy as np
from scipy import sparse

from .regression import critical_t, indicators, two_sided_p

# A sample that shows few errors may have missed some, so no variance falls below that of this many.
UNSEEN_ERRORS = 2.0
_FEWEST_DEGREES = 5
_Z = critical_t(np.inf)


@dataclass
class Measured:
    """A row a sentence or a request, and a column a strategy. `labels` count only where `weights` is above zero.

    Weights are relative: how many rows each sampled row stands for. Clusters are numbered from zero. `skipped` marks
    the rows that were sampled and yet have no label, which may be for the very label that they would have had.
    """

    labels: np.ndarray
    predictions: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray
    skipped: np.ndarray | bool = False

    @property
    def known(self) -> np.ndarray:
        return (self.weights > 0) & np.logical_not(self.skipped)

    @classmethod
    def in_full(cls, labels: np.ndarray, clusters: np.ndarray) -> "Measured":
        return cls(labels.astype(float), np.zeros(labels.shape), np.ones(len(labels)), clusters)


@dataclass
class Intervals:
    """Estimates with 95% intervals and, for those that may be zero, a test of that."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


class Shares:
    """Each strategy's share of the rows of each group. Results have a row a group and a column a strategy.

    Strategies are `exclusive` where a row has just one.
    """

    def __init__(self, sample: Measured, exclusive: bool = True) -> None:
        self.sample, self.exclusive = sample, exclusive
        guesses = calibrated(sample, np.ones((len(sample.weights), 1))) + 1e-12
        # With guesses that sum to one, so do the shares.
        self.guesses = guesses / guesses.sum(1, keepdims=True) if exclusive else guesses
        self.errors = (sample.labels - self.guesses) * sample.known[:, None]

    def in_table(self, groups: np.ndarray, draws: np.ndarray) -> Intervals:
        """Intervals for what labelling every row would give. Rows with one `draws` value were sampled together."""
        weights = self.sample.weights
        unsampled = 1 - weights.mean() / np.maximum(weights, weights.mean()) * (weights > 0)
        found = self._intervals(groups, draws, unsampled, in_general=False)[0]
        if groups.any():
            low, high = self._from_labels_alone(groups, draws)
            low, high = np.minimum(low, found.value), np.maximum(high, found.value)
            narrower = high - low < found.high - found.low
            found.low, found.high = np.where(narrower, low, found.low), np.where(narrower, high, found.high)
        found.low, found.high = (bound.clip(*self._proven(groups)) for bound in (found.low, found.high))
        return found

    def in_general(self, groups: np.ndarray) -> tuple[Intervals, Intervals]:
        """Intervals that take the table as a sample too; and the differences, in `itertools.combinations` order."""
        shares, correlations, degrees = self._intervals(
            groups, self.sample.clusters, np.ones(len(groups)), in_general=True
        )
        return shares, _differences(shares, correlations, degrees)

    def _from_labels_alone(self, groups: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Agresti and Coull's interval, with each draw as one observation, which no clustering can flatter.

        In a group with few labels it is narrower than the allowance for a tagger's unseen errors.
        """
        sample, members = self.sample, indicators(groups)
        portions = sample.weights / np.maximum(members @ sample.weights, 1e-12)[groups]
        squares = sparse.csr_array((portions, (draws, groups))).power(2).sum(0)[:, None]
        size = 1 / np.maximum(squares, 1e-12)
        least = members @ (sample.labels * (portions * sample.known)[:, None])
        most = least + (members @ (portions * sample.skipped))[:, None]
        centres = (size * np.stack((least, most)) + _Z**2 / 2) / (size + _Z**2)
        margins = _Z * np.sqrt(centres * (1 - centres).clip(0) / (size + _Z**2))
        # One draw, or none, shows nothing.
        margins = np.where((squares > 0) & (size > 1.5), margins, 1)
        return (centres[0] - margins[0]).clip(0, 1), (centres[1] + margins[1]).clip(0, 1)

    def _proven(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shares if no other row had the label, and if every other did."""
        members, known = indicators(groups), self.sample.known[:, None]
        sizes = members.sum(1)[:, None]
        least = members @ (self.sample.labels * known) / sizes
        return least, least + members @ (1.0 - known) / sizes

    def _intervals(
        self, groups: np.ndarray, clusters: np.ndarray, unsampled: np.ndarray, in_general: bool
    ) -> tuple[Intervals, np.ndarray, np.ndarray]:
        """A skipped row counts as predicted, and the interval runs from none of them having the label to all."""
        given = partial(self._given, groups, clusters, unsampled, in_general)
        found, correlations, degrees = given(self.errors)
        found.value = found.value.clip(*self._proven(groups))
        if np.any(skipped := np.reshape(self.sample.skipped, (-1, 1))):
            none, every = (given(np.where(skipped, label - self.guesses, self.errors))[0] for label in (0, 1))
            found.low, found.high = none.low, every.high
        found.low, found.high = np.minimum(found.low, found.value), np.maximum(found.high, found.value)
        return found, correlations, degrees

    def _given(
        self, groups: np.ndarray, clusters: np.ndarray, unsampled: np.ndarray, in_general: bool, seen: np.ndarray
    ) -> tuple[Intervals, np.ndarray, np.ndarray]:
        weights, members = self.sample.weights, indicators(groups)
        sizes, totals = members.sum(1), members @ weights
        portions = weights / np.maximum(totals, 1e-12)[groups]

        def by_cluster(values: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((values, (clusters, groups)))

        leverage = by_cluster(portions)
        degrees = 1 / np.maximum(leverage.power(2).sum(0), 1e-12) - 1
        degrees = np.where((totals > 0) & (degrees > 0.5), np.maximum(degrees, 1), np.nan)
        critical = critical_t(degrees)
        scale = portions * np.sqrt(unsampled / np.maximum(1 - leverage[clusters, groups], 0.01))
        # The size of an unseen error. Where the seen ones come in bunches, so would it.
        bunched = np.square(indicators(clusters) @ self.errors).sum() / (np.square(self.errors).sum() + 1e-9)
        unit = max(bunched, 1) * np.sqrt((members @ portions**2) * (members @ (portions**2 * unsampled)))

        value, below, above = np.zeros((3, len(sizes), self.errors.shape[1]))
        correlations = np.zeros((len(sizes), *value.shape))
        for k, (guesses, errors) in enumerate(zip(self.guesses.T, seen.T, strict=True)):
            guess, error = members @ guesses / sizes, members @ (portions * errors)
            value[:, k] = (guess + error).clip(0, 1)
            influence = by_cluster(
                scale * (errors - error[groups]) + in_general * (guesses - guess[groups]) / sizes[groups]
            )
            covariance = (influence.T @ influence).toarray()
            variance = np.hypot(covariance.diagonal(), UNSEEN_ERRORS * unit**2) + 1e-30
            correlations[:, :, k] = covariance / np.sqrt(np.outer(variance, variance))
            if not self.exclusive:
                # A code that is free of the others comes in runs, so that a few clusters may make most of its variance.
                carrying = np.maximum(variance**2 / (influence.power(4).sum(0) + 1e-60), _FEWEST_DEGREES)
                critical = critical_t(np.minimum(degrees, carrying))
            # As in Wilson's interval, the variance is that at the bound: it grows on the side of the skew.
            skew, unseen = influence.power(3).sum(0), UNSEEN_ERRORS * unit**3 / 2
            for margin, side in ((below, -1), (above, 1)):
                shift = critical**2 * (side * skew + unseen) / variance / 2
                margin[:, k] = np.where(np.isnan(degrees), 1, shift + np.sqrt(shift**2 + critical**2 * variance))
        if not unsampled.any():
            below[:] = above[:] = 0
        low, high = (value - below).clip(0, 1), (value + above).clip(0, 1)
        return Intervals(value, low, high, np.full(value.shape, np.nan)), correlations, degrees


def _differences(shares: Intervals, correlations: np.ndarray, degrees: np.ndarray) -> Intervals:
    first, second = np.array(list(combinations(range(len(degrees)), 2)), dtype=int).reshape(-1, 2).T
    one, other = (Intervals(*(part[rows] for part in astuple(shares))) for rows in (first, second))
    return gap_between(one, other, correlations[first, second], np.minimum(degrees[first], degrees[second])[:, None])


def gap_between(one: Intervals, other: Intervals, correlation: np.ndarray | float, degrees: np.ndarray) -> Intervals:
    """Newcombe's interval, which keeps the skew of the two that it is made from."""
    down, up = (
        np.where(np.isnan(degrees), a + b, np.sqrt(a**2 + b**2 - 2 * correlation * a * b))
        for a, b in ((one.value - one.low, other.high - other.value), (one.high - one.value, other.value - other.low))
    )
    value = one.value - other.value
    score = critical_t(degrees) * np.abs(value) / (np.where(value > 0, down, up) + 1e-12)
    return Intervals(value, value - down, value + up, two_sided_p(score, degrees))


def calibrated(sample: Measured, terms: np.ndarray, most: np.ndarray | float = 1.0) -> np.ndarray:
    """Regress each label on its prediction and `terms`, so that a useless tagger gets no weight.

    A labelled cluster's guesses come from the fit without it, or its errors would look too small.
    """
    known = sample.known
    members = indicators(sample.clusters[known])
    own = np.unique(sample.clusters[known], return_inverse=True)[1]
    guesses = np.empty(sample.predictions.shape)
    for k, predictions in enumerate(sample.predictions.T):
        design = np.column_stack((terms, predictions - predictions[known].mean()))
        width, rows = design.shape[1], design[known]
        weighted = rows * (sample.weights[known] / sample.weights[known].mean())[:, None]
        squares = (members @ (weighted[:, :, None] * rows[:, None]).reshape(len(rows), -1)).reshape(-1, width, width)
        products = members @ (weighted * sample.labels[known, k, None])
        # A slight ridge keeps a prediction that hardly varies from getting a wild slope.
        total = squares.sum(0) + np.diag([1e-6] * (width - 1) + [0.05])
        guesses[:, k] = design @ np.linalg.solve(total, products.sum(0))
        without = np.linalg.solve(total - squares, (products.sum(0) - products)[:, :, None])[:, :, 0]
        guesses[known, k] = (rows * without[own]).sum(1)
    return guesses.clip(0, most)
