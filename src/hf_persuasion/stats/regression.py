"""Adjusted effects of many patterns at once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, sparse, special

ALPHA = 0.05

_PATTERNS_AT_ONCE = 64
_MIN_DEGREES_OF_FREEDOM = 20
_MIN_CLUSTERS = 3
# Below this, what is adjusted for all but decides who has the pattern, and there is nothing to compare.
_MIN_INFORMATION = 1.0


@dataclass
class Design:
    """A row a request. Requests are compared within a stratum, and those of one cluster are not independent."""

    outcomes: np.ndarray
    covariates: np.ndarray
    strata: np.ndarray
    clusters: np.ndarray

    def select(self, rows: np.ndarray) -> "Design":
        return Design(self.outcomes[rows], self.covariates[rows], self.strata[rows], self.clusters[rows])

    def holding(self, *columns: ArrayLike) -> "Design":
        return replace(self, covariates=np.column_stack((self.covariates, *columns)))

    def residual(self, values: np.ndarray) -> np.ndarray:
        """What the strata and covariates leave of each column."""
        values = self.centred(values)
        return values - self.basis @ (self.basis.T @ values)

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.members.T @ (self.members @ values / self.members.sum(1)[:, None])

    def contrast(self, rows: tuple[int, int], columns: slice | None) -> np.ndarray | None:
        """Weights on the outcomes that give the fitted gap between two rows in these covariates, or else in strata.

        None if the rest of the design cannot be told apart from that gap.
        """
        weights, gap = np.zeros(len(self.outcomes)), np.zeros(self.covariates.shape[1])
        if columns is None:
            first, second = (self.strata == self.strata[row] for row in rows)
            weights = first / first.sum() - second / second.sum()
        else:
            gap[columns] = self.covariates[rows[0], columns] - self.covariates[rows[1], columns]
        gap -= weights @ self.covariates
        parts = linalg.lstsq(self._loadings, gap)[0] if self._loadings.size else np.zeros(0)
        return weights + self.basis @ parts if np.allclose(self._loadings @ parts, gap, atol=1e-6) else None

    @cached_property
    def _loadings(self) -> np.ndarray:
        return self.covariates.T @ self.basis

    @cached_property
    def members(self) -> sparse.csr_array:
        return indicators(self.strata)

    @cached_property
    def basis(self) -> np.ndarray:
        """Orthonormal, and without the columns that hold only rounding errors."""
        columns = self.centred(self.covariates.astype(float))
        return linalg.orth(columns * (np.abs(columns).max(0) > 1e-9), rcond=1e-9)

    @property
    def leverage(self) -> np.ndarray:
        return self.members.T @ (1 / self.members.sum(1)) + np.square(self.basis).sum(1)

    @cached_property
    def alike(self) -> float:
        """How alike the outcomes of one cluster are, once the design is allowed for."""
        residuals = self.residual(self.outcomes[:, None])
        return likeness(residuals, indicators(self.clusters)) if residuals.any() else 0.0

    @cached_property
    def absorbed(self) -> np.ndarray:
        """The share of each row's error that the fit takes up. A row's copies pull on the fit along with it."""
        return (self.leverage * (1 + self.alike * (np.bincount(self.clusters)[self.clusters] - 1))).clip(max=0.99)

    @property
    def freedom(self) -> int:
        """What is left once one more column is fitted."""
        return len(self.outcomes) - self.members.shape[0] - self.basis.shape[1] - 1


@dataclass
class Slopes:
    """A value a pattern, NaN where it cannot be estimated."""

    effect: np.ndarray
    error: np.ndarray
    degrees: np.ndarray
    # Of the model without any pattern: its residual sum of squares and degrees of freedom.
    unexplained: float = np.nan
    freedom: int = 0

    @property
    def p_value(self) -> np.ndarray:
        return two_sided_p(self.effect / self.error, self.degrees)

    @property
    def margin(self) -> np.ndarray:
        return critical_t(self.degrees) * self.error


def slopes(present: sparse.csc_array, design: Design) -> Slopes:
    """Regress the outcome on each column of `present` in turn, with the covariates and a term for each stratum.

    This is statsmodels' OLS by way of Frisch-Waugh-Lovell, which projects the covariates out once for all patterns.
    The error is the larger of the classical and the cluster-robust one: each is too small in some rare-pattern case.
    The classical one allows for how alike a cluster's outcomes are at large.
    """
    effect, error, degrees = np.full((3, present.shape[1]), np.nan)
    if len(design.outcomes) < _MIN_DEGREES_OF_FREEDOM:
        return Slopes(effect, error, degrees)
    outcomes, freedom = design.residual(design.outcomes[:, None]), design.freedom
    if freedom < _MIN_DEGREES_OF_FREEDOM or np.abs(outcomes).max() < 1e-9:
        return Slopes(effect, error, degrees)
    clusters, inflation = indicators(design.clusters), 1 / np.sqrt(1 - design.absorbed)[:, None]
    degrees = np.minimum(freedom, ((clusters @ present) > 0).sum(0) - 1.0)
    variance = np.square(outcomes).sum() / max((1 - design.absorbed).sum() - 1, 1)

    for start in range(0, present.shape[1], _PATTERNS_AT_ONCE):
        columns = slice(start, start + _PATTERNS_AT_ONCE)
        patterns = design.residual(present[:, columns].toarray())
        information = np.einsum("ij,ij->j", patterns, patterns)
        information[(information < _MIN_INFORMATION) | (degrees[columns] < _MIN_CLUSTERS - 1)] = np.nan
        effect[columns] = (outcomes.T @ patterns)[0] / information
        scores = clusters @ (patterns * (outcomes - effect[columns] * patterns) * inflation)
        robust = np.einsum("ij,ij->j", scores, scores) / information**2
        spread = (1 - design.alike) * information + design.alike * np.square(clusters @ patterns).sum(0)
        classical = variance * np.maximum(spread, information) / information**2
        error[columns] = np.sqrt(np.maximum(robust, classical))
    return Slopes(effect, error, degrees, np.square(outcomes).sum(), freedom)


def critical_t(degrees: Any) -> Any:
    """For a 95% interval. scipy.stats calls the same function, but takes half a second to load."""
    return -special.stdtrit(degrees, ALPHA / 2)


def two_sided_p(score: Any, degrees: Any = np.inf) -> Any:
    return 2 * special.stdtr(degrees, -np.abs(score))


def ranks(values: ArrayLike) -> np.ndarray:
    return pd.Series(values).rank().to_numpy()


def likeness(values: np.ndarray, members: sparse.csr_array) -> float:
    """The correlation of centred values within the clusters whose `members` are given, from 0 to 1."""
    sizes, squares = members.sum(1), np.square(values)
    pairs = np.square(members @ values).sum() - squares.sum()
    return float(np.clip(pairs / squares.mean() / max((sizes * (sizes - 1)).sum(), 1), 0, 1))


def indicators(groups: np.ndarray) -> sparse.csr_array:
    """A row for each distinct value, in order, that marks its members."""
    names, rows = np.unique(groups, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(names), len(rows)))
