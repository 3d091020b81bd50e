"""Ridge regression at several penalties, on the differences within groups."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.linear_model import Ridge

from ...judging.baselines import Centring


def ridge_path(matrix: Any, targets: np.ndarray, centre: Centring, penalties: np.ndarray) -> np.ndarray:
    """Give a column of weights for each of the falling `penalties`."""
    targets = centre(targets).astype(np.float32)
    if not sparse.issparse(matrix):
        ridge = Ridge(penalties, fit_intercept=False, solver="cholesky", copy_X=False)
        return ridge.fit(centre(matrix), np.tile(targets[:, None], len(penalties))).coef_.T
    # Centring would fill a sparse matrix, so it is applied to each product instead.
    size, transposed = matrix.shape[1], matrix.T
    weights, right = [np.zeros(size, np.float32)], transposed @ targets
    for penalty in penalties.astype(np.float32):
        normal = LinearOperator(
            (size, size), lambda w, a=penalty: transposed @ centre(matrix @ w) + a * w, dtype=np.float32
        )
        weights.append(cg(normal, right, weights[-1], rtol=0.01)[0] if size else weights[-1])
    return np.column_stack(weights[1:])
