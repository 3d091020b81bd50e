"""Kernel ridge regression on a frozen encoder's features and on character n-grams."""

import numpy as np
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

from ..objectives import class_weights

# The cost of one regression grows with the cube of its labels, so more than this are shared among several.
_LABELS_A_REGRESSION = 4000
_ROWS_AT_ONCE = 2048
_SPELLING_SHARE = 0.15
# Ridge scores lie between about 0 and 1; this makes probabilities of them.
_SHARPNESS = 9.0
_HINTS = 64


class Probe:
    def __init__(self, features: np.ndarray, sentences: list[str]) -> None:
        """`features` is [sentences, blocks, width], and is standardised in place."""
        for block in range(features.shape[1]):
            values = features[:, block].astype(np.float32)
            values = (values - values.mean(0)) / (values.std(0) + 1e-3)
            features[:, block] = values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-6)
        self.features = features
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32)
        self.spelling = characters.fit_transform(sentences)

    def probabilities(self, label_sets: list[np.ndarray], classes: int) -> list[np.ndarray]:
        """Give every sentence's probabilities as learned from each set of labels. The first set has them all."""
        scores = np.zeros((len(self.features), len(label_sets), classes), np.float32)
        known = np.flatnonzero(label_sets[0] >= 0)
        shares = -(-len(known) // _LABELS_A_REGRESSION)
        for rows in (known[share::shares] for share in range(shares)):
            kernel, duals = self._kernel(rows, rows), np.zeros((len(rows), *scores.shape[1:]), np.float32)
            for index, labels in enumerate(labels[rows] for labels in label_sets):
                if len(own := np.flatnonzero(labels >= 0)):
                    ridge = KernelRidge(alpha=1.3 * (len(own) / 350) ** 0.3, kernel="precomputed")
                    weights = class_weights(labels[own], classes, power=1.0)[labels[own]]
                    targets = np.eye(classes, dtype=np.float32)[labels[own]] - 1 / classes
                    duals[own, index] = ridge.fit(kernel[np.ix_(own, own)], targets, sample_weight=weights).dual_coef_
            for start in range(0, len(scores), _ROWS_AT_ONCE):
                part = slice(start, start + _ROWS_AT_ONCE)
                scores[part] += np.tensordot(self._kernel(part, rows), duals, 1) / shares
        return list(softmax(_SHARPNESS * scores, axis=2).swapaxes(0, 1))

    def hints(self) -> np.ndarray:
        """The main directions among the features. To reproduce them tells a student more than a label does."""
        values = self.features[:, : self.features.shape[1] // 2].mean(1, np.float32)
        reduced = PCA(min(_HINTS, *values.shape), svd_solver="covariance_eigh").fit_transform(values)
        return reduced / (reduced.std() + 1e-9)

    def _kernel(self, rows: np.ndarray | slice, columns: np.ndarray) -> np.ndarray:
        kernel = _SPELLING_SHARE * (self.spelling[rows] @ self.spelling[columns].T).toarray()
        for block in self.features.swapaxes(0, 1):
            share = (1 - _SPELLING_SHARE) / self.features.shape[1]
            kernel += (share * block[rows].astype(np.float32)) @ block[columns].astype(np.float32).T
        return kernel
