"""How corrected shares change with a number that is known for every request, such as its date.

A slope is that of the predictions in the whole table plus that of their errors in the sample, so errors may drift.
Where the number is 1 for a group and 0 elsewhere, it is the difference between that group and the rest.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .correction import UNSEEN_ERRORS, Intervals, Shares
from .regression import critical_t, indicators, two_sided_p


class _Line(NamedTuple):
    """`influence` has a row a cluster. `classical` is the variance if requests vary alike wherever they lie."""

    slope: np.ndarray
    influence: np.ndarray
    classical: np.ndarray
    degrees: float
    # How far one more label would move the slope, squared.
    step: float


class ShareSlopes:
    """`owner` gives each sentence's request. Intervals take the table as a sample."""

    def __init__(self, shares: Shares, owner: np.ndarray) -> None:
        members, sample = indicators(owner), shares.sample
        self.sizes, self.guesses = members.sum(1), members @ shares.guesses
        self.clusters = sparse.csc_array(indicators(sample.clusters[np.unique(owner, return_index=True)[1]]))
        self.sampled = members @ sample.weights > 0
        members = members[self.sampled]
        self.drawn = members @ (sample.weights > 0)
        self.weights = members @ sample.weights / self.drawn
        skipped = np.broadcast_to(sample.skipped, len(owner))
        self.errors, self.skipped = members @ shares.errors, members @ skipped.astype(float)
        self.skipped_guesses = members @ (shares.guesses * skipped[:, None])

    def on(self, numbers: np.ndarray) -> Intervals:
        """`numbers` has one a request. A skipped sentence counts as predicted, and the bounds allow it any label."""
        known, unknown = numbers[self.sampled], np.full(self.errors.shape[1], np.nan)
        if not np.ptp(numbers):
            return Intervals(unknown, unknown, unknown, unknown)
        guessed = _line(numbers, self.guesses, self.sizes, np.ones(len(numbers)), self.clusters)
        if not np.ptp(known):
            return Intervals(guessed.slope, unknown, unknown, unknown)

        def given(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            seen = _line(known, errors, self.drawn, self.weights, self.clusters[:, self.sampled])
            robust = np.square(guessed.influence + seen.influence).sum(0)
            variance = np.hypot(np.maximum(robust, guessed.classical + seen.classical), UNSEEN_ERRORS * seen.step)
            degrees = max(seen.degrees, 1) if seen.degrees > 0.5 else np.nan
            return guessed.slope + seen.slope, critical_t(degrees) * np.sqrt(variance), degrees

        value, margin, degrees = given(self.errors)
        low, high = value - margin, value + margin
        if self.skipped.any():
            later = known > np.average(known, weights=self.weights * self.drawn)
            falling, rising = (
                given(self.errors - self.skipped_guesses + (self.skipped * side)[:, None]) for side in (~later, later)
            )
            low, high = np.minimum(low, falling[0] - falling[1]), np.maximum(high, rising[0] + rising[1])
        score = critical_t(degrees) * np.abs(value) / np.where(value > 0, value - low, high - value)
        return Intervals(value, low, high, two_sided_p(score, degrees))


def _line(
    numbers: np.ndarray, sums: np.ndarray, sizes: np.ndarray, weights: np.ndarray, clusters: sparse.csc_array
) -> _Line:
    """Weighted least squares over sentences, from each request's `sums` over its `sizes` sentences."""
    mass = weights * sizes
    centred = numbers - np.average(numbers, weights=mass)
    pull = weights * centred / (mass @ centred**2)
    slope = pull @ sums
    residuals = sums - sizes[:, None] * (weights @ sums / mass.sum() + np.outer(centred, slope))
    leverage, squares = clusters @ (pull * centred * sizes), pull**2 * sizes
    # A cluster draws the line towards itself, which hides part of its own error.
    influence = clusters @ (pull[:, None] * residuals) / np.sqrt(np.maximum(1 - leverage, 0.01))[:, None]
    classical = squares.sum() * np.square(residuals).sum(0) / sizes.sum()
    return _Line(slope, influence, classical, 1 / np.square(leverage).sum() - 1, squares @ pull**2 / squares.sum())
