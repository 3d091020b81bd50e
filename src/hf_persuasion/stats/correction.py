"""Shares and effects of a label that is predicted for every row and known for a random sample.

Each estimate is the predictions' figure plus the sample's mean error, so it is unbiased whatever the tagger is worth
(Angelopoulos et al. 2023; Egami et al. 2023). With every row labelled, it is the plain share or the OLS slope.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse, stats

from .regression import ALPHA, indicators, span

# A sample that shows few errors may have missed some, so no variance falls below that of this many.
_UNSEEN_ERRORS = 2.0


@dataclass
class Sample:
    """A row a sentence or a request, and a column a strategy. `labels` count only where `weights` is above zero.

    Weights are relative: how many rows each labelled row stands for. Clusters are numbered from zero.
    """

    labels: np.ndarray
    predictions: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray


@dataclass
class Intervals:
    """Estimates with 95% intervals and, for those that may be zero, a test of that."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


class Shares:
    """Each strategy's share of the rows of each group. Results have a row a group and a column a strategy."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        guesses = _calibrated(sample, np.ones((len(sample.weights), 1))) + 1e-12
        # With guesses that sum to one, so do the shares.
        self.guesses = guesses / guesses.sum(1, keepdims=True)
        self.errors = (sample.labels - self.guesses) * (sample.weights > 0)[:, None]

    def in_table(self, groups: np.ndarray, draws: np.ndarray) -> Intervals:
        """Intervals for what labelling every row would give. Rows with one `draws` value were sampled together."""
        weights = self.sample.weights
        unsampled = 1 - weights.mean() / np.maximum(weights, weights.mean()) * (weights > 0)
        return self._intervals(groups, draws, unsampled, in_general=False)[0]

    def in_general(self, groups: np.ndarray) -> tuple[Intervals, Intervals]:
        """Intervals that take the table as a sample too; and the differences, in `itertools.combinations` order."""
        shares, correlations, degrees = self._intervals(
            groups, self.sample.clusters, np.ones(len(groups)), in_general=True
        )
        return shares, _differences(shares, correlations, degrees)

    def _intervals(
        self, groups: np.ndarray, clusters: np.ndarray, unsampled: np.ndarray, in_general: bool
    ) -> tuple[Intervals, np.ndarray, np.ndarray]:
        weights, members = self.sample.weights, indicators(groups)
        sizes, totals = members.sum(1), members @ weights
        portions = weights / np.maximum(totals, 1e-12)[groups]

        def by_cluster(values: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((values, (clusters, groups)))

        leverage = by_cluster(portions)
        degrees = 1 / np.maximum(leverage.power(2).sum(0), 1e-12) - 1
        degrees = np.where((totals > 0) & (degrees > 0.5), np.maximum(degrees, 1), np.nan)
        critical = stats.t.isf(ALPHA / 2, degrees)
        scale = portions * np.sqrt(unsampled / np.maximum(1 - leverage[clusters, groups], 0.01))
        # The size of an unseen error. Where the seen ones come in bunches, so would it.
        bunched = np.square(indicators(clusters) @ self.errors).sum() / (np.square(self.errors).sum() + 1e-9)
        unit = max(bunched, 1) * np.sqrt((members @ portions**2) * (members @ (portions**2 * unsampled)))

        value, below, above = np.zeros((3, len(sizes), self.errors.shape[1]))
        correlations = np.zeros((len(sizes), *value.shape))
        for k, (guesses, errors) in enumerate(zip(self.guesses.T, self.errors.T, strict=True)):
            guess, error = members @ guesses / sizes, members @ (portions * errors)
            value[:, k] = (guess + error).clip(0, 1)
            influence = by_cluster(
                scale * (errors - error[groups]) + in_general * (guesses - guess[groups]) / sizes[groups]
            )
            covariance = (influence.T @ influence).toarray()
            variance = np.hypot(covariance.diagonal(), _UNSEEN_ERRORS * unit**2) + 1e-30
            correlations[:, :, k] = covariance / np.sqrt(np.outer(variance, variance))
            # As in Wilson's interval, the variance is that at the bound: it grows on the side of the skew.
            skew, unseen = influence.power(3).sum(0), _UNSEEN_ERRORS * unit**3 / 2
            for margin, side in ((below, -1), (above, 1)):
                shift = critical**2 * (side * skew + unseen) / variance / 2
                margin[:, k] = np.where(np.isnan(degrees), 1, shift + np.sqrt(shift**2 + critical**2 * variance))
        if not unsampled.any():
            below[:] = above[:] = 0
        low, high = (value - below).clip(0, 1), (value + above).clip(0, 1)
        return Intervals(value, low, high, np.full(value.shape, np.nan)), correlations, degrees


def _differences(shares: Intervals, correlations: np.ndarray, degrees: np.ndarray) -> Intervals:
    """Newcombe's interval, which keeps the skew of the two that it is made from."""
    first, second = np.array(list(combinations(range(len(degrees)), 2)), dtype=int).reshape(-1, 2).T
    below, above = shares.value - shares.low, shares.high - shares.value
    fewer = np.minimum(degrees[first], degrees[second])[:, None]
    down, up = (
        np.where(np.isnan(fewer), a + b, np.sqrt(a**2 + b**2 - 2 * correlations[first, second] * a * b))
        for a, b in ((below[first], above[second]), (above[first], below[second]))
    )
    value = shares.value[first] - shares.value[second]
    score = stats.t.isf(ALPHA / 2, fewer) * np.abs(value) / (np.where(value > 0, down, up) + 1e-12)
    return Intervals(value, value - down, value + up, 2 * stats.t.sf(score, fewer))


def effects(sample: Sample, outcomes: np.ndarray, covariates: np.ndarray) -> Intervals:
    """The slope of the outcome on each label in turn, given the covariates, of which the first should be length.

    A slope is a ratio whose denominator is uncertain too, so the interval is Fieller's. Where the labels cannot bound
    it, it spans every possible difference.
    """
    known, rows = sample.weights > 0, len(outcomes)
    basis = span(np.column_stack((np.ones(rows), covariates - covariates.mean(0))))
    residuals = (outcomes - basis @ (basis.T @ outcomes))[:, None]
    weights = (sample.weights * rows / sample.weights.sum())[:, None]
    guesses = _calibrated(sample, np.column_stack((np.ones(rows), covariates[:, 0])))
    errors = (sample.labels - guesses) * known[:, None]
    labels = guesses + weights * errors
    # What the covariates predict of a label, less each row's own sampling noise, which would inflate its square.
    leverage = np.square(basis).sum(1, keepdims=True)
    expected = basis @ (basis.T @ labels)
    noise = (leverage * (weights - 1) * weights * errors**2).sum(0)
    top = (labels * residuals).sum(0)
    # A label is 0 or 1, so it is its own square.
    bottom = labels.sum(0) - np.square(expected).sum(0) + noise

    def influence(factor: np.ndarray, rest: np.ndarray) -> np.ndarray:
        error = errors * factor
        terms = guesses * factor + rest + weights * (error - (weights * error).mean(0))
        return indicators(sample.clusters) @ (terms - terms.mean(0))

    usual = (expected - leverage * (weights - 1) * errors).clip(0, 1)
    a, b = influence(residuals, -usual * residuals), influence(1 - 2 * usual, usual**2)
    aa, ab, bb = (a * a).sum(0), (a * b).sum(0), (b * b).sum(0)
    # A sample can miss the rare outcomes that carry most of the variance, and with them the errors that matter most.
    squares, sampling = np.square(residuals), weights * (weights - 1)
    classical = squares.mean() * ((sampling * errors**2).sum(0) + bottom.clip(0))
    telling = np.square(squares).sum() / (squares.sum() + 1e-30)
    aa = np.hypot(np.maximum(aa, classical), _UNSEEN_ERRORS * telling * sampling[known].mean())

    sizes = indicators(sample.clusters[known]) @ weights[known]
    degrees = max(sizes.sum() ** 2 / np.square(sizes).sum() - 1, 1)
    # The covariates use up degrees of freedom too, which matters in a small table.
    spare = max(rows - basis.shape[1], 1) / rows
    critical = stats.t.isf(ALPHA / 2, degrees) ** 2 / spare
    square, half, constant = bottom**2 - critical * bb, top * bottom - critical * ab, top**2 - critical * aa
    varies = (bottom > 1e-6) & (np.ptp(sample.labels[known], axis=0) > 0) & (np.abs(residuals).max() > 1e-9)
    bounded, limit = varies & (square > 0), np.ptp(outcomes)
    with np.errstate(divide="ignore", invalid="ignore"):
        root = np.sqrt(half**2 - square * constant)
        value = np.where(varies, top / bottom, np.nan)
        low, high = np.where(bounded, (half - root) / square, -limit), np.where(bounded, (half + root) / square, limit)
        p_value = np.where(bounded, 2 * stats.t.sf(np.abs(top) * np.sqrt(spare / aa), degrees), np.nan)
    return Intervals(value.clip(-limit, limit), low.clip(-limit, limit), high.clip(-limit, limit), p_value)


def _calibrated(sample: Sample, terms: np.ndarray) -> np.ndarray:
    """Regress each label on its prediction and `terms`, so that a useless tagger gets no weight.

    A labelled cluster's guesses come from the fit without it, or its errors would look too small.
    """
    known = sample.weights > 0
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
    return guesses.clip(0, 1)
