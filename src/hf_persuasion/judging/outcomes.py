"""How well scores foretell outcomes, with intervals that resample whole clusters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.clusters import cluster_numbers
from ..data.request import Request
from ..models.outcome_kinds import AMOUNT, YES_NO, OutcomeKind, outcome_kind
from ..stats.intervals import Figure, bootstrap

Values = Sequence[Any] | np.ndarray
# Gives its figures from each request's weight in a resample.
Measure = Callable[[np.ndarray], list[float]]

# In a larger experiment, a version is paired with this many others.
_MAX_PARTNERS = 30


@dataclass
class Dependence:
    """How requests depend on each other, as a number for each.

    Scores of different `folds` come from different models, so an AUC compares only those of one fold.
    """

    clusters: np.ndarray | None = None
    within: np.ndarray | None = None
    folds: np.ndarray | None = None

    @classmethod
    def of(cls, requests: list[Request], folds: np.ndarray | None = None) -> "Dependence":
        return cls(cluster_numbers(requests), experiment_numbers(requests), folds)


def experiment_numbers(requests: list[Request]) -> np.ndarray | None:
    """A request of no experiment is one of its own."""
    if all(request.within is None for request in requests):
        return None
    numbers: dict[str | int, int] = {}
    return np.array(
        [numbers.setdefault(i if r.within is None else r.within, len(numbers)) for i, r in enumerate(requests)]
    )


def compare_scores(
    truth: Values, systems: Mapping[str, Values], kind: str, threshold: float = 0.5, design: Dependence | None = None
) -> tuple[dict[str, dict[str, Any]], dict[str, Figure]]:
    """Give each system's metrics, and the first one's lead over each of the others."""
    design, outcome = design or Dependence(), outcome_kind(kind)
    if outcome is YES_NO and not np.isin(truth, (0, 1)).all():
        raise ValueError("a yes/no outcome must be 0 or 1; for counts and amounts pass kind='amount'")
    actual = outcome.targets(truth)
    names, sign, build = _MEASURES[outcome if design.within is None else None]
    measures = []
    for scores in systems.values():
        if len(scores) != len(actual) or not len(actual):
            raise ValueError(f"there are {len(scores)} scores for {len(actual)} outcomes; give one for each")
        measures.append(build(actual, outcome.targets(scores), threshold, design))
    clusters = np.arange(len(actual)) if design.clusters is None else design.clusters

    def statistic(drawn: np.ndarray) -> np.ndarray:
        weights = np.bincount(drawn, minlength=len(drawn)).astype(float)[clusters]
        values = np.array([measure(weights) for measure in measures])
        return np.concatenate((values.ravel(), sign * (values[0, 0] - values[1:, 0])))

    figures = iter(bootstrap(statistic, clusters.max() + 1))
    metrics = {
        system: {"kind": kind, "requests": len(actual)} | {n: next(figures) for n in names} for system in systems
    }
    return metrics, dict(zip(list(systems)[1:], figures, strict=True))


def _yes_no(truth: np.ndarray, scores: np.ndarray, threshold: float, design: Dependence) -> Measure:
    said = scores >= threshold
    rows = np.array([np.square(scores - truth), scores - truth, truth * said, (1 - truth) * ~said])
    folds = np.zeros(len(truth), int) if design.folds is None else design.folds
    levels, level = np.unique(np.column_stack((folds, scores)), axis=0, return_inverse=True)
    firsts = np.flatnonzero(np.diff(levels[:, 0], prepend=-1))
    cell = 2 * level.ravel() + truth.astype(int)

    # The Mann-Whitney form, sorted once: roc_auc_score gives the same, but takes minutes over a thousand resamples.
    def measure(weights: np.ndarray) -> list[float]:
        failures, successes = counts = np.bincount(cell, weights, 2 * len(levels)).reshape(-1, 2).T
        fold_failures, fold_successes = np.add.reduceat(counts, firsts, axis=1)
        right = successes @ (failures.cumsum() - failures / 2) - fold_successes @ (
            fold_failures.cumsum() - fold_failures
        )
        brier, bias, *hits = rows @ weights / weights.sum()
        f1 = np.mean([2 * hit / (2 * hit + 1 - sum(hits)) if hit else 0.0 for hit in hits])
        return [_share(right, fold_successes @ fold_failures), brier, float(f1), bias]

    return measure


def _amount(truth: np.ndarray, scores: np.ndarray, threshold: float, design: Dependence) -> Measure:
    rows = np.array([np.square(scores - truth), np.abs(scores - truth), scores - truth])

    def measure(weights: np.ndarray) -> list[float]:
        squared, absolute, bias = rows @ weights / weights.sum()
        return [squared**0.5, absolute, bias]

    return measure


def _pairs(truth: np.ndarray, scores: np.ndarray, threshold: float, design: Dependence) -> Measure:
    """Of the pairs of one experiment whose outcomes differ, the share that is in the right order. A tie counts half."""
    assert design.within is not None
    order = np.lexsort((np.random.default_rng(0).random(len(truth)), design.within))
    first, second = neighbour_pairs(order, design.within[order], _MAX_PARTNERS)
    direction = np.sign(truth[first] - truth[second])
    credit = (np.abs(direction) + direction * np.sign(scores[first] - scores[second])) / 2
    right, pairs = (np.bincount(first, each, len(truth)) for each in (credit, np.abs(direction)))
    return lambda weights: [_share(weights @ right, weights @ pairs)]


def neighbour_pairs(order: np.ndarray, pools: np.ndarray, partners: int) -> np.ndarray:
    """Pair each of `order` with the next few that are in its pool. Give a row of firsts and a row of seconds."""
    steps = range(1, partners + 1)
    return np.hstack([np.stack((order[:-step], order[step:]))[:, pools[:-step] == pools[step:]] for step in steps])


def _share(part: Any, whole: Any) -> float:
    return part / whole if whole else np.nan


# The figures, whether more of the first is better, and how to measure them.
_MEASURES: dict[OutcomeKind | None, tuple[tuple[str, ...], int, Callable[..., Measure]]] = {
    YES_NO: (("auc", "brier", "macro_f1", "bias"), 1, _yes_no),
    AMOUNT: (("log_rmse", "log_mae", "bias"), -1, _amount),
    None: (("pairs",), 1, _pairs),
}
