"""Held-out figures beside the baselines that a model has to beat. `train` and `evaluate` both end here."""

from typing import Any

import numpy as np

from ..data.request import Request
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline, Predictions
from ..models.reasons import FAMILIAR, NO_SIGNAL
from .baselines import BASE_RATE, Baselines, Weights
from .outcomes import Dependence, compare_scores

_BINS = 5


def judge_model(pipe: PersuasionPipeline, requests: list[Request], weights: Weights | None) -> dict[str, Any]:
    """Judge on requests with outcomes."""
    predictions = pipe.predictions(request.pipeline_input() for request in requests)
    return judge_given(requests, shown_scores(predictions), weights, pipe.model.config)


def shown_scores(predictions: Predictions) -> np.ndarray:
    """NaN where the pipeline declines the request."""
    assert predictions.scores is not None
    return np.where(np.isin(predictions.reasons, (FAMILIAR, NO_SIGNAL)), predictions.scores, np.nan)


def judge_given(
    requests: list[Request], scores: np.ndarray, weights: Weights | None, config: PersuasionConfig
) -> dict[str, Any]:
    """Without the training run's `weights`, the baselines are fitted to these requests."""
    baselines = Baselines(requests, config)
    return judge_scores(requests, scores, baselines.scores(weights or baselines.fit()), config)


def judge_scores(
    requests: list[Request],
    scores: np.ndarray,
    baselines: dict[str, np.ndarray],
    config: PersuasionConfig,
    folds: np.ndarray | None = None,
    margin: float = 1.0,
) -> dict[str, Any]:
    """A request whose score is NaN counts at the base rate, so that declining the hard ones improves nothing.

    A baseline is beaten if the lead's interval, `margin` times as wide, lies above zero.
    """
    truth, unscored = np.array([request.outcome for request in requests]), np.isnan(scores)
    scores = np.where(unscored, baselines[BASE_RATE], scores)
    design = Dependence.of(requests, folds)
    metrics, leads = compare_scores(truth, {"": scores} | baselines, config.kind.name, config.outcome_mean, design)
    return metrics.pop("") | {
        "unscored": int(unscored.sum()),
        "baselines": metrics,
        "leads": leads,
        "not_beaten": [
            name
            for name, lead in leads.items()
            if lead["low"] is None or lead["value"] <= max(margin * (lead["value"] - lead["low"]), 0) or _few(design)
        ],
        "calibration": [] if design.within is not None else _calibration(truth[~unscored], scores[~unscored], config),
    }


def _few(design: Dependence) -> bool:
    """With a handful of requests or clusters, every resample can agree by chance."""
    return design.clusters is not None and (design.clusters.max() < 5 or len(design.clusters) < 20)


def _calibration(truth: np.ndarray, scores: np.ndarray, config: PersuasionConfig) -> list[dict[str, float]]:
    """The typical score and outcome in equal bins, from the lowest scores to the highest."""
    kind, bins = config.kind, min(_BINS, len(truth) // 20)

    def typical(values: np.ndarray) -> float:
        return round(float(kind.from_targets(kind.targets(values).mean())), 6)

    shuffled = np.random.default_rng(0).permutation(len(truth))
    return [
        {"requests": len(rows), "predicted": typical(scores[rows]), "observed": typical(truth[rows])}
        for rows in (np.array_split(shuffled[scores[shuffled].argsort(kind="stable")], bins) if bins else ())
    ]
