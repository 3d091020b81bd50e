"""Sentence and outcome metrics. Each figure is {"value", "low", "high"}: a 95% bootstrap interval over requests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse, stats

from ...models.context import signed_log
from ...stats.intervals import Figure, bootstrap

Values = Sequence[Any] | np.ndarray


def sentence_metrics(truth: Sequence[Sequence[Any]], predicted: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Compare one list of labels a request, None being unlabelled. Macro-F1 is over the classes of `truth`."""
    pairs = [
        (request, true, guess)
        for request, lists in enumerate(zip(truth, predicted, strict=True))
        for true, guess in zip(*lists, strict=True)
        if true is not None
    ]
    if not pairs:
        raise ValueError("there are no labelled sentences to score")
    names = sorted({true for _, true, _ in pairs})
    column = {name: index for index, name in enumerate(names)}
    requests = np.unique([request for request, _, _ in pairs], return_inverse=True)[1]
    true = np.array([column[true] for _, true, _ in pairs])
    guess = np.array([column.get(guess, len(names)) for _, _, guess in pairs])

    def tally(classes: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((weights, (classes, requests)), shape=(len(names) + 1, requests.max() + 1))[:-1]

    ones = np.ones(len(pairs))
    hits, actual, claimed = tally(true, ones * (true == guess)), tally(true, ones), tally(guess, ones)

    # scikit-learn's f1_score gives the same values, but takes seconds over a thousand resamples.
    def statistic(rows: np.ndarray) -> np.ndarray:
        drawn = np.bincount(rows, minlength=hits.shape[1])
        right, present = hits @ drawn, actual @ drawn
        f1 = 2 * right / np.maximum(present + claimed @ drawn, 1)
        return np.array([f1[present > 0].mean(), right.sum() / present.sum(), *np.where(present > 0, f1, np.nan)])

    macro_f1, accuracy, *per_class = bootstrap(statistic, hits.shape[1])
    support = np.bincount(true).tolist()
    return {
        "requests": hits.shape[1],
        "sentences": len(pairs),
        "macro_f1": macro_f1,
        "accuracy": accuracy,
        "f1": {name: f1 | {"sentences": n} for name, f1, n in zip(names, per_class, support, strict=True)},
    }


def outcome_metrics(truth: Values, scores: Values, kind: str = "binary", threshold: float = 0.5) -> dict[str, Any]:
    """For yes/no: AUC, Brier score, and macro-F1 at `threshold`. For an amount: RMSE and MAE of log(1 + amount)."""
    actual, guesses = _checked(truth, scores, kind)

    def statistic(rows: np.ndarray) -> np.ndarray:
        true, guess = actual[rows], guesses[rows]
        if kind != "binary":
            return np.array([_rmse(true, guess), np.abs(true - guess).mean()])
        said = guess >= threshold
        f1 = [2 * ((true == c) & (said == c)).sum() / max((true == c).sum() + (said == c).sum(), 1) for c in (0, 1)]
        return np.array([_auc(true, guess), np.square(true - guess).mean(), np.mean(f1)])

    names = ("auc", "brier", "macro_f1") if kind == "binary" else ("log_rmse", "log_mae")
    return {"kind": kind, "requests": len(actual), **dict(zip(names, bootstrap(statistic, len(actual)), strict=True))}


def advantage(truth: Values, scores: Values, rival: Values, kind: str = "binary") -> Figure:
    """How much higher the AUC is than a rival's on the same requests, or how much lower the RMSE."""
    (actual, ours), (_, theirs) = _checked(truth, scores, kind), _checked(truth, rival, kind)
    measure, sign = (_auc, 1) if kind == "binary" else (_rmse, -1)

    def statistic(rows: np.ndarray) -> np.ndarray:
        return np.array([sign * (measure(actual[rows], ours[rows]) - measure(actual[rows], theirs[rows]))])

    return bootstrap(statistic, len(actual))[0]


def _checked(truth: Values, scores: Values, kind: str) -> tuple[np.ndarray, np.ndarray]:
    actual, guesses = np.asarray(truth, dtype=float), np.asarray(scores, dtype=float)
    if actual.shape != guesses.shape or not actual.size:
        raise ValueError(f"there are {guesses.size} scores for {actual.size} outcomes; give one for each")
    if kind != "binary":
        return signed_log(actual), signed_log(guesses)
    if not np.isin(actual, (0, 1)).all():
        raise ValueError("a yes/no outcome must be 0 or 1; for counts and amounts pass kind='amount'")
    return actual, guesses


def _auc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The Mann-Whitney form of the AUC."""
    positives = truth.sum()
    pairs = positives * (len(truth) - positives)
    return (stats.rankdata(scores) @ truth - positives * (positives + 1) / 2) / pairs if pairs else np.nan


def _rmse(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.sqrt(np.square(truth - scores).mean())
