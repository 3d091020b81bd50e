"""The slopes of an outcome on all strategies together, whose labels are known for a random sample or for every row.

The regression's sums of products are the predictions' plus the sample's mean error (Egami et al. 2023), so they are
unbiased whatever the tagger is worth. With every row labelled, the slopes are those of OLS.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from .correction import UNSEEN_ERRORS, Intervals, Measured, calibrated
from .regression import ALPHA, Design, critical_t, indicators, two_sided_p

# A strategy can be held equal if this many labelled requests have it, and as many lack it.
_MIN_USES = 3
# Requests of one length that vary less than this in how many strategies they use, beside how they vary in using any
# one, cannot show what adding a strategy does. They show only what swapping one for another does.
_MIN_VARIETY = 0.5
# With fewer labelled requests than this to a strategy, the strategies cannot be told apart in one regression.
MIN_LABELLED_EACH = 4
_REFERENCES, _MOST_REPEATED = 5, 12


@dataclass
class Effects(Intervals):
    """With a `reference`, each effect is that of using a strategy in place of that one, which has none itself.

    `error` is the cluster-robust standard error. Given a `Design.contrast`, `beside` gives its value, standard error
    and bounds in the same regression. Effects that were fitted `singly` do not hold the other strategies equal.
    """

    error: np.ndarray
    beside: Callable[[np.ndarray | None], tuple[float, float, float, float]]
    reference: int | None
    singly: bool


def effects(
    presence: Measured,
    design: Design,
    lengths: np.ndarray,
    repeats: Measured | None = None,
    like: Effects | None = None,
    or_singly: bool = False,
) -> Effects:
    """The slope on each strategy's presence, given the others'. `lengths` counts each request's sentences.

    At a fixed length, a strategy also displaces the `repeats` of another: its uses after the first. So wherever those
    go with the outcome, a p-value is the larger of the ones with and without them held equal.
    Effects that are `like` others have the same reference. With `or_singly`, too few labels fit one at a time.
    """
    labels = presence.labels[presence.known]
    strategies = np.arange(labels.shape[1])
    uses = (labels > 0.5).sum(0)
    held = strategies[np.minimum(uses, len(labels) - uses) >= _MIN_USES]
    fit = _Fit(_side_by_side(presence, repeats), design, lengths, len(strategies))

    reference = like.reference if like else None
    if not like and len(held) > 1 and _exclusive(labels, lengths[presence.known]):
        # The middle one, so that a strategy which stands out does not make all the others seem to.
        first, *common = held[np.argsort(-uses[held], kind="stable")[:_REFERENCES]]
        against = [0, *(fit.slope(own, held[held != first])[0] for own in common)]
        reference = int([first, *common][np.argsort(np.nan_to_num(against), kind="stable")[len(common) // 2]])
    singly = like.singly if like else or_singly and reference is None and len(labels) < MIN_LABELLED_EACH * len(held)
    held = held[:0] if singly else held[held != reference]
    values, lows, highs, p_values = np.transpose([fit.slope(own, held) for own in strategies])
    errors = np.array([np.nan if np.isnan(p_values[own]) else fit.error(own, held) for own in strategies])
    found = Effects(values, lows, highs, p_values, errors, partial(fit.contrast, held), reference, singly)
    if reference is not None:
        values[reference] = lows[reference] = highs[reference] = p_values[reference] = errors[reference] = np.nan

    suspects = np.flatnonzero(found.p_value < ALPHA)
    for column, repeated in enumerate(_repeated(repeats) if len(suspects) and not singly else (), len(strategies)):
        if fit.slope(column, held)[-1] < ALPHA:
            for own in suspects[suspects != repeated]:
                value, *_, p_value = fit.slope(own, np.append(held, column))
                upheld = value * found.value[own] > 0 and not np.isnan(p_value)
                found.p_value[own] = max(found.p_value[own], p_value) if upheld else 1
    return found


def _repeated(repeats: Measured | None) -> np.ndarray:
    """The strategies that are most often used twice."""
    if repeats is None:
        return np.zeros(0, int)
    times = (repeats.labels[repeats.known] > 0.5).sum(0)
    return np.argsort(-times, kind="stable")[: min((times >= _MIN_USES).sum(), _MOST_REPEATED)]


def _side_by_side(presence: Measured, repeats: Measured | None) -> Measured:
    if repeats is None:
        return presence
    columns = _repeated(repeats)
    return replace(
        presence,
        labels=np.column_stack((presence.labels, repeats.labels[:, columns])),
        predictions=np.column_stack((presence.predictions, repeats.predictions[:, columns])),
    )


def _exclusive(labels: np.ndarray, lengths: np.ndarray) -> bool:
    apart = Design(lengths, labels, lengths, lengths).centred(labels)
    spreads = np.square(apart).sum(0)
    return bool(np.square(apart.sum(1)).sum() < _MIN_VARIETY * np.square(spreads).sum() / (spreads.sum() + 1e-12))


class _Fit:
    """The first `binary` columns are 0 or 1, and the rest are counts."""

    def __init__(self, sample: Measured, design: Design, lengths: np.ndarray, binary: int) -> None:
        rows, known = len(lengths), sample.known
        self.known, self.labels, self.limit = known, sample.labels * known[:, None], np.ptp(design.outcomes)
        self.is_binary = np.arange(sample.labels.shape[1]) < binary
        most = np.where(self.is_binary, 1, lengths[:, None])
        self.guesses = calibrated(sample, np.column_stack((np.ones(rows), np.log(lengths))), most)
        self.errors = (self.labels - self.guesses) * known[:, None]
        self.weights = sample.weights * rows / sample.weights.sum()
        self.clusters = indicators(sample.clusters)
        self.outcomes = design.residual(design.outcomes[:, None])[:, 0]

        weights, leverage = self.weights[:, None], design.leverage[:, None]
        corrected = self.guesses + weights * self.errors
        expected = corrected - design.residual(corrected)
        # What the covariates predict of a label, less each row's own sampling noise, which would inflate its square.
        noise = leverage * (weights - 1) * self.errors
        self.fitted, self.corrected, self.design = expected - noise, corrected, design
        self.usual = self.fitted.clip(0, most)
        squares = (self.labels * weights).T @ self.labels + (self.guesses * (1 - weights)).T @ self.guesses
        # A label of 0 or 1 is its own square.
        squares[np.diag_indices(binary)] = corrected.sum(0)[:binary]
        self.squares = squares - expected.T @ expected + (noise * weights).T @ self.errors
        self.products = corrected.T @ self.outcomes

        sizes = indicators(sample.clusters[known]) @ self.weights[known]
        self.degrees = max(sizes.sum() ** 2 / np.square(sizes).sum() - 1, 1)
        self.freedom = design.freedom

    def slope(self, own: int, held: np.ndarray) -> tuple[float, float, float, float]:
        """Give the value, bounds and p-value of one column's slope, with the columns in `held` fitted beside it.

        A slope is a ratio whose denominator is uncertain too, so the interval is Fieller's. Where the labels cannot
        bound it, it spans every possible difference.
        """
        others, limit = held[held != own], self.limit
        inverse = self._inverse(others)
        # The parts of the label and of the outcome that the others leave, as weights on the columns.
        alone, explained = np.zeros((2, len(self.products)))
        alone[own], alone[others] = 1, -inverse @ self.squares[others, own]
        explained[others] = inverse @ self.products[others]
        top, bottom = alone @ self.products, alone @ self.squares[own]
        if bottom < 1e-6 or not np.ptp(self.labels[self.known, own]) or np.abs(self.outcomes).max() < 1e-9:
            return np.nan, -limit, limit, np.nan

        a = self._influence(alone, -explained, self.outcomes, self.usual)
        b = self._influence(alone, alone, 0, self.usual)
        squares, sampling = np.square(self.outcomes), self.weights * (self.weights - 1)
        unexplained = max(squares.sum() - explained @ self.products, 0) / len(squares)
        own_part = (self.guesses - self.usual) @ alone + self.errors @ alone
        bunched = max(np.square(self.clusters @ own_part).sum() - own_part @ own_part, 0) * self.design.alike
        classical = unexplained * (sampling @ np.square(self.errors @ alone) + bottom + bunched)
        aa, ab, bb = np.hypot(max(a @ a, classical), self._unseen), a @ b, b @ b

        # What is held equal uses up degrees of freedom, which matters in a small table.
        spare = max((1 - self.design.absorbed).sum() - len(others), 1) / len(squares)
        critical = critical_t(self.degrees) ** 2 / spare
        square, half, constant = bottom**2 - critical * bb, top * bottom - critical * ab, top**2 - critical * aa
        value = float(np.clip(top / bottom, -limit, limit))
        if square <= 0:
            return value, -limit, limit, np.nan
        low, high = ((half + np.array([-1, 1]) * np.sqrt(half**2 - square * constant)) / square).clip(-limit, limit)
        return value, low, high, two_sided_p(top * np.sqrt(spare / aa), self.degrees)

    def error(self, own: int, held: np.ndarray) -> float:
        """With every row labelled, this is statsmodels' cluster-robust error."""
        columns = np.union1d(held, [own])
        inverse, slopes = self._solved(columns)
        influence = self._influence(inverse[own], -slopes, self.outcomes, self.fitted)
        return np.sqrt(np.hypot(self._variance(influence, columns), self._unseen * inverse[own, own] ** 2))

    def contrast(self, held: np.ndarray, weights: np.ndarray | None) -> tuple[float, float, float, float]:
        """The interval uses the classical error where that is larger, and counts the clusters that carry weight."""
        if weights is None or self.freedom <= len(held):
            return np.nan, np.nan, np.nan, np.nan
        inverse, slopes = self._solved(held)
        explained = self.corrected @ slopes
        residuals = self.outcomes - self.design.residual(explained[:, None])[:, 0]
        through_slopes = self._influence(weights @ self.corrected @ inverse, -slopes, self.outcomes, self.fitted)
        robust = self._variance(self.clusters @ (weights * residuals) - through_slopes, held)
        classical = weights @ weights * (residuals @ residuals) / (self.freedom + 1 - len(held))
        parts = self.clusters @ weights**2
        degrees = np.clip(parts.sum() ** 2 / (parts @ parts) - 1, 1, self.degrees)
        value = weights @ (self.design.outcomes - explained)
        margin = critical_t(degrees) * np.sqrt(max(robust, classical))
        return value, np.sqrt(robust), value - margin, value + margin

    @property
    def _unseen(self) -> float:
        """A sample can miss the rare outcomes that carry most of the variance, and with them the errors that matter."""
        squares, weights = np.square(self.outcomes), self.weights[self.known]
        return UNSEEN_ERRORS * np.square(squares).sum() / squares.sum() * (weights * (weights - 1)).mean()

    def _inverse(self, columns: np.ndarray) -> np.ndarray:
        return linalg.pinvh(self.squares[np.ix_(columns, columns)], atol=1e-6) if len(columns) else np.zeros((0, 0))

    def _solved(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of the sums of products, and the slopes, with zeros for what is not among `columns`."""
        inverse = np.zeros(self.squares.shape)
        inverse[np.ix_(columns, columns)] = self._inverse(columns)
        return inverse, inverse @ self.products

    def _variance(self, influence: np.ndarray, columns: np.ndarray) -> float:
        clusters, rows = self.clusters.shape
        spare = max(self.freedom + 1 - len(columns), 1)
        return influence @ influence * clusters / max(clusters - 1, 1) * (rows - 1) / spare

    def _influence(self, first: np.ndarray, second: np.ndarray, offset: Any, usual: np.ndarray) -> np.ndarray:
        """Each cluster's part in the sum over rows of (first · labels)(second · labels + offset), given the design."""

        def product(labels: np.ndarray) -> np.ndarray:
            spread = (labels * (1 - labels)) @ (first * second * self.is_binary)
            return (labels @ first - usual @ first) * (labels @ second - usual @ second + offset) + spread

        guessed = product(self.guesses)
        errors = (product(self.labels) - guessed) * self.known
        terms = guessed + self.weights * (errors - (self.weights * errors).mean())
        return self.clusters @ (terms - terms.mean())
