"""Fits the linear outcome model on the training requests."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.preprocessing import normalize

from ..models.modeling_persuasion import PersuasionModel
from ..models.outcome import LinearOutcome
from .calibration import scaled_outcomes
from .examples import Examples
from .vocabulary import input_vectors

_STRENGTHS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_MAX_VECTOR_SIZE = 128


def fit_linear(model: PersuasionModel, train: Examples) -> None:
    """Cross-validation chooses the penalty, and whether length and word similarity help: that differs by corpus."""
    linear, batch = model.linear, train.batch
    if linear is None:
        return
    assert batch.context is not None
    frequencies = _term_frequencies(linear, train)
    used = np.flatnonzero(frequencies.getnnz(axis=0) >= 2)
    tfidf = TfidfTransformer(sublinear_tf=True)
    words = tfidf.fit_transform(frequencies[:, used])

    # A weight on a direction among the word vectors is shared by similar words, and folds into their own weights.
    tokens = used[used < linear.vocab_size]
    vectors = normalize(input_vectors(model)[tokens, :_MAX_VECTOR_SIZE])
    topics = words[:, : len(tokens)] @ vectors
    scale = 0.5 / (np.sqrt(topics.var(0).sum()) + 1e-6)
    dense = linear.dense_features(batch, batch.context)
    blocks = {"similarity": scale * topics, "length": dense[:, 1:2], "context": dense[:, 2:]}

    binary, targets = model.config.outcome == "binary", scaled_outcomes(model.config, train)

    def features(names: list[str]) -> sparse.csr_matrix:
        return sparse.hstack([words, *(sparse.csr_matrix(blocks[n] - blocks[n].mean(0)) for n in names)], format="csr")

    chosen, base = ["context"], features(["context"])
    best, strength = max((_cross_validate(base, targets, binary, strength), strength) for strength in _STRENGTHS)
    for name in ("length", "similarity"):
        if (score := _cross_validate(features([*chosen, name]), targets, binary, strength)) > best:
            best, chosen = score, [*chosen, name]

    fitted = _estimator(binary, strength).fit(features(chosen), targets)
    term_weight, *parts = np.split(
        fitted.coef_.ravel(), np.cumsum([len(used), *(blocks[n].shape[1] for n in chosen)])[:-1]
    )
    weights = {name: np.zeros(block.shape[1]) for name, block in blocks.items()} | dict(zip(chosen, parts, strict=True))
    term_weight[: len(tokens)] += scale * vectors @ weights["similarity"]
    intercept = np.ravel(fitted.intercept_) - sum(block.mean(0) @ weights[name] for name, block in blocks.items())
    linear.idf[used] = torch.as_tensor(tfidf.idf_).to(linear.idf)
    linear.term_weight[used] = torch.as_tensor(term_weight).to(linear.idf)
    linear.dense_weight.copy_(torch.as_tensor(np.concatenate((intercept, weights["length"], weights["context"]))))


def _term_frequencies(linear: LinearOutcome, train: Examples) -> sparse.csr_matrix:
    parts = []
    for part in train.in_parts():
        terms, counts, requests = linear.terms(part.batch)
        pointers = np.concatenate(([0], requests.ends)).astype(np.int32)
        shape = (len(part), len(linear.idf))
        parts.append(sparse.csr_matrix((counts.astype(np.float32), terms.astype(np.int32), pointers), shape))
    return sparse.vstack(parts, format="csr")


def _estimator(binary: bool, strength: float) -> Any:
    if binary:
        return LogisticRegression(C=strength, solver="liblinear", intercept_scaling=10, random_state=0)
    return Ridge(alpha=1 / strength)


def _cross_validate(features: sparse.csr_matrix, targets: np.ndarray, binary: bool, strength: float) -> float:
    most = int(np.bincount(targets.astype(int)).min()) if binary else len(targets)
    folds = (StratifiedKFold if binary else KFold)(
        min(most, 10 if len(targets) < 5000 else 3), shuffle=True, random_state=0
    )
    scoring = "neg_log_loss" if binary else "neg_mean_squared_error"
    return cross_val_score(_estimator(binary, strength), features, targets, cv=folds, scoring=scoring).mean()
