"""Adjusted effects of many patterns at once."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, stats

ALPHA = 0.05

_PATTERNS_AT_ONCE = 64
_MIN_DEGREES_OF_FREEDOM = 20
_MIN_DISTINCT_TEXTS = 3
# Below this, what is adjusted for all but decides who has the pattern, and there is nothing to compare.
_MIN_INFORMATION = 1.0


@dataclass
class Design:
    """A row a request. Requests are compared within a stratum; those with one `texts` value are not independent."""

    outcomes: np.ndarray
    covariates: np.ndarray
    strata: np.ndarray
    texts: np.ndarray

    def select(self, rows: np.ndarray) -> "Design":
        return Design(self.outcomes[rows], self.covariates[rows], self.strata[rows], self.texts[rows])


@dataclass
class Estimates:
    """A value a pattern, NaN where it cannot be estimated."""

    effect: np.ndarray
    error: np.ndarray
    degrees: np.ndarray
    # Of the model without any pattern: its residual sum of squares and degrees of freedom.
    unexplained: float = np.nan
    freedom: int = 0

    @property
    def p_value(self) -> np.ndarray:
        return 2 * stats.t.sf(np.abs(self.effect / self.error), self.degrees)

    @property
    def margin(self) -> np.ndarray:
        return stats.t.isf(ALPHA / 2, self.degrees) * self.error


def estimate(present: sparse.csc_array, design: Design) -> Estimates:
    """Regress the outcome on each column of `present` in turn, with the covariates and a term for each stratum.

    This is statsmodels' OLS by way of Frisch-Waugh-Lovell, which projects the covariates out once for all patterns.
    The error is the larger of the classical and the cluster-robust one: each is too small in some rare-pattern case.
    """
    strata, texts = indicators(design.strata), indicators(design.texts)
    sizes = strata.sum(1)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - strata.T @ (strata @ values / sizes[:, None])

    effect, error, degrees = np.full((3, present.shape[1]), np.nan)
    if len(design.outcomes) < _MIN_DEGREES_OF_FREEDOM:
        return Estimates(effect, error, degrees)
    basis = span(centred(design.covariates))

    def residual(values: np.ndarray) -> np.ndarray:
        values = centred(values)
        return values - basis @ (basis.T @ values)

    outcomes = residual(design.outcomes[:, None])
    freedom = len(outcomes) - len(sizes) - basis.shape[1] - 1
    if freedom < _MIN_DEGREES_OF_FREEDOM or np.abs(outcomes).max() < 1e-9:
        return Estimates(effect, error, degrees)
    leverage = strata.T @ (1 / sizes) + np.square(basis).sum(1)
    inflation = 1 / np.sqrt(np.maximum(1 - leverage, 0.01))[:, None]
    degrees = np.minimum(freedom, ((texts @ present) > 0).sum(0) - 1.0)

    for start in range(0, present.shape[1], _PATTERNS_AT_ONCE):
        columns = slice(start, start + _PATTERNS_AT_ONCE)
        patterns = residual(present[:, columns].toarray())
        information = np.einsum("ij,ij->j", patterns, patterns)
        information[(information < _MIN_INFORMATION) | (degrees[columns] < _MIN_DISTINCT_TEXTS - 1)] = np.nan
        effect[columns] = slopes = (outcomes.T @ patterns)[0] / information
        scores = texts @ (patterns * (outcomes - slopes * patterns) * inflation)
        robust = np.einsum("ij,ij->j", scores, scores) / information**2
        error[columns] = np.sqrt(np.maximum(robust, np.square(outcomes).sum() / freedom / information))
    return Estimates(effect, error, degrees, np.square(outcomes).sum(), freedom)


def span(columns: np.ndarray) -> np.ndarray:
    """An orthonormal basis, without the columns that hold only rounding errors."""
    return linalg.orth(columns * (np.abs(columns).max(0) > 1e-9), rcond=1e-9)


def indicators(groups: np.ndarray) -> sparse.csr_array:
    """A row for each distinct value, in order, that marks its members."""
    names, rows = np.unique(groups, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(names), len(rows)))
