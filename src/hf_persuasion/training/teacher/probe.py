"""Kernel ridge regression on a frozen encoder's features and on character n-grams."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

from ...models.encoders import standardised

# The cost of one regression grows with the cube of its rows, so more than this are shared among several.
ROWS_A_REGRESSION = 4000
_ROWS_AT_ONCE = 2048
_HINTS = 64
# Where each code is a question of its own, this penalty did as well as any from 100 labels to 3,500.
_PENALTY = 1.0


class Weighted(NamedTuple):
    values: np.ndarray
    weights: np.ndarray


class Regression(NamedTuple):
    """Each feature's `weights` and each sentence's `scores`. `held_out` are those of a fit without its cluster."""

    weights: np.ndarray
    scores: np.ndarray
    held_out: np.ndarray


class Probe:
    def __init__(self, features: np.ndarray, sentences: list[str], typical: int | None = None) -> None:
        """`features` is [sentences, blocks, width], and is standardised in place by its first `typical` rows."""
        self.features, self.sentences = features, sentences
        self.centre, self.spread = torch.zeros(2, *features.shape[1:])
        for number, block in enumerate(torch.from_numpy(features).unbind(1)):
            values = block.float()
            self.centre[number] = values[:typical].mean(0)
            self.spread[number] = (values[:typical] - self.centre[number]).square_().mean(0).sqrt() + 1e-3
            block.copy_(standardised(values, self.centre[number], self.spread[number]))

    def fit(self, target_sets: list[np.ndarray], among: np.ndarray, spelling: float) -> tuple[np.ndarray, np.ndarray]:
        """Give each feature's weights and each sentence's scores, with the sets' columns side by side.

        A row of targets sums to its weight, and is zero outside the mask `among`. `spelling` is the n-grams' share.
        """
        duals = np.zeros((len(self.features), len(target_sets), target_sets[0].shape[1]), np.float32)
        for rows, kernel, shares in self._kernels(among, spelling):
            for index, targets in enumerate(targets[rows] for targets in target_sets):
                if len(own := np.flatnonzero(targets.any(1))):
                    duals[rows[own], index] = _balanced_ridge(kernel[own].take(own, 1), targets[own]) / shares
        return self._from_duals(duals.reshape(len(duals), -1), among, spelling)

    def regress(self, sets: list[Weighted], spelling: float, clusters: np.ndarray | None = None) -> list[Regression]:
        """As `fit`, but each column is a question of its own. Without `clusters`, nothing is held out."""
        among = np.any([each.weights for each in sets], 0)
        duals, flattery = np.zeros((2, len(self.features), len(sets), sets[0].values.shape[1]), np.float32)
        for rows, kernel, shares in self._kernels(among, spelling):
            for index, (values, weights) in enumerate(sets):
                if len(own := np.flatnonzero(weights[rows])):
                    known = rows[own]
                    groups = None if clusters is None else clusters[known]
                    found = _ridge(kernel[own].take(own, 1), values[known], weights[known], groups)
                    duals[known, index], flattery[known, index] = (part / shares for part in found)
        weights, scores = self._from_duals(duals.reshape(len(duals), -1), among, spelling)
        parts = (np.hsplit(each, len(sets)) for each in (weights, scores, scores - flattery.reshape(scores.shape)))
        return list(map(Regression, *parts))

    def _from_duals(self, duals: np.ndarray, among: np.ndarray, spelling: float) -> tuple[np.ndarray, np.ndarray]:
        scores = spelling * (self._grams @ (self._grams.T @ duals)) if spelling else np.zeros_like(duals)
        weights = np.zeros((self.features[0].size, duals.shape[1]), np.float32)
        if spelling < 1:
            for part in _parts(np.flatnonzero(among)):
                weights += (1 - spelling) / self.features.shape[1] * (self._rows(part).T @ duals[part])
            scores += np.concatenate([self._rows(part) @ weights for part in _parts(np.arange(len(duals)))])
        return weights, scores

    def hints(self) -> np.ndarray:
        """The main directions among the features. To reproduce them tells a student more than a label does."""
        values = self.features[:, : self.features.shape[1] // 2].mean(1, np.float32)
        reduced = PCA(min(_HINTS, *values.shape), svd_solver="covariance_eigh").fit_transform(values)
        return reduced / (reduced.std() + 1e-9)

    @cached_property
    def _grams(self) -> Any:
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32)
        return characters.fit_transform(self.sentences)

    def _kernels(self, among: np.ndarray, spelling: float) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        """Give each regression's rows and kernel, and how many regressions there are."""
        known = np.flatnonzero(among)
        shares = -(-len(known) // ROWS_A_REGRESSION)
        for rows in (known[share::shares] for share in range(shares)):
            yield rows, self._kernel(rows, spelling), shares

    def _kernel(self, rows: np.ndarray, spelling: float) -> np.ndarray:
        kernel: Any = spelling and spelling * (self._grams[rows] @ self._grams[rows].T).toarray()
        if spelling < 1:
            values = self._rows(rows)
            kernel += (1 - spelling) / self.features.shape[1] * (values @ values.T)
        return kernel

    def _rows(self, rows: np.ndarray) -> np.ndarray:
        # torch widens half precision many times faster than numpy.
        return torch.from_numpy(self.features[rows]).flatten(1).float().numpy()


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)


def _ridge(
    kernel: np.ndarray, values: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Give the duals, and what each row's score owes to its own cluster's labels. That takes no further fit."""
    penalties = (_PENALTY / weights).astype(np.float32)
    centred = (values - np.average(values, 0, weights)).astype(np.float32)
    kernel[np.diag_indices_from(kernel)] += penalties
    factor = torch.linalg.cholesky(torch.from_numpy(kernel))
    duals, flattery = torch.cholesky_solve(torch.from_numpy(centred), factor).numpy(), np.zeros_like(centred)
    if clusters is not None:
        inverse, order = torch.cholesky_inverse(factor).numpy(), np.argsort(clusters)
        for own in np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1):
            flattery[own] = np.linalg.solve(inverse[np.ix_(own, own)], duals[own]) - penalties[own, None] * duals[own]
    return duals, flattery


def _balanced_ridge(kernel: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Every code weighs alike."""
    weights = targets.sum(1)
    balanced = targets @ (1 / targets.sum(0).clip(1e-6))
    ridge = KernelRidge(alpha=1.3 * (max((weights > 0.5).sum(), 1) / 350) ** 0.3, kernel="precomputed")
    taught = targets.any(0).astype(np.float32)
    centred = targets / weights[:, None] - taught / taught.sum()
    return ridge.fit(kernel, centred, sample_weight=balanced * weights.sum() / balanced.sum()).dual_coef_
