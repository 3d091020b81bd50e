"""Adjusted effects of many patterns at once, and their confirmation on held-back data."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, stats

ALPHA = 0.05

_F_TEST_LEVEL = 0.005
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
    strata, texts = _indicators(design.strata), _indicators(design.texts)
    sizes = strata.sum(1)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - strata.T @ (strata @ values / sizes[:, None])

    effect, error, degrees = np.full((3, present.shape[1]), np.nan)
    if len(design.outcomes) < _MIN_DEGREES_OF_FREEDOM:
        return Estimates(effect, error, degrees)
    covariates = centred(design.covariates)
    basis = linalg.orth(covariates * (np.abs(covariates).max(0) > 1e-9), rcond=1e-9)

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


def assess(present: sparse.csc_array, lean: Design, strict: Design, seed: int) -> tuple[Estimates, np.ndarray]:
    """Give each pattern's estimate, and whether it replicates between two random halves.

    `strict` adjusts for more than `lean` does, at the cost of up to half the information. So `lean` is used unless
    the extra terms explain the outcome (an F test) or move the pattern's estimate (a Hausman test).
    """

    def both(rows: np.ndarray) -> tuple[Estimates, Estimates]:
        light = estimate(present[rows], lean.select(rows))
        return light, light if strict is lean else estimate(present[rows], strict.select(rows))

    light, full = both(np.arange(len(lean.outcomes)))
    extra = max(light.freedom - full.freedom, 1)
    ratio = (light.unexplained - full.unexplained) / extra / (full.unexplained / max(full.freedom, 1) + 1e-12)
    shift = np.abs(light.effect - full.effect) / np.sqrt(np.maximum(full.error**2 - light.error**2, 1e-12))
    use_lean = (stats.f.sf(ratio, extra, full.freedom) > _F_TEST_LEVEL) & (2 * stats.norm.sf(shift) > ALPHA)

    def chosen(light: Estimates, full: Estimates) -> Estimates:
        parts = ("effect", "error", "degrees")
        return Estimates(*(np.where(use_lean, getattr(light, part), getattr(full, part)) for part in parts))

    first = (np.random.default_rng(seed).permutation(lean.texts.max() + 1) % 2 == 0)[lean.texts]
    halves = [chosen(*both(rows)) for rows in (first, ~first)]
    return chosen(light, full), _cross_screen(halves) & (full.p_value < ALPHA)


def _cross_screen(halves: list[Estimates]) -> np.ndarray:
    """Which patterns one half of the data finds and the other half confirms.

    Each half screens for the other at ALPHA / 2 (cross-screening), sharing that among its finds in proportion to
    1 / rank. So the chance of confirming any pattern without an effect is at most ALPHA.
    """
    confirmed = np.zeros(len(halves[0].effect), dtype=bool)
    for finder, judge in (halves, halves[::-1]):
        found = np.flatnonzero(finder.p_value < ALPHA)
        found = found[np.argsort(finder.p_value[found])]
        shares = 1 / np.arange(1, len(found) + 1)
        same_way = finder.effect[found] * judge.effect[found] > 0
        confirmed[found] |= same_way & (judge.p_value[found] / 2 * shares.sum() < ALPHA / 2 * shares)
    return confirmed


def _indicators(groups: np.ndarray) -> sparse.csr_array:
    names, rows = np.unique(groups, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=(len(names), len(rows)))
