"""Held-out figures for a finished model, beside the baselines that it has to beat."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from ..analysis.metrics import advantage, outcome_metrics
from ..analysis.metrics.evaluation import score_requests, score_tags
from ..data.request import Request, with_outcomes
from ..data.splits import Splits
from ..models.context import encode_context, signed_exp, signed_log
from ..models.pipeline_persuasion import PersuasionPipeline


def judge_tags(pipe: PersuasionPipeline, requests: list[Request], before_refit: bool = False) -> dict[str, Any] | None:
    figures = score_tags(pipe, requests)
    return figures and figures | {"before_refit": before_refit}


def judge_outcome(pipe: PersuasionPipeline, splits: Splits) -> dict[str, Any] | None:
    config = pipe.model.config
    if config.outcome is None:
        return None
    train, test = with_outcomes(splits.train), with_outcomes(splits.test)
    truth = np.array([request.outcome for request in test])
    if len(set(truth)) < 2:
        return {"kind": config.outcome, "requests": len(test), "baselines": {}, "not_beaten": ["base rate"]}
    scores = score_requests(pipe, test)
    baselines = baseline_scores(train, test, config.outcome, config.context)
    return outcome_metrics(truth, scores, config.outcome, config.outcome_mean) | {
        "baselines": {
            name: outcome_metrics(truth, guesses, config.outcome, config.outcome_mean)
            for name, guesses in baselines.items()
        },
        "not_beaten": [
            name
            for name, guesses in baselines.items()
            if not advantage(truth, scores, guesses, config.outcome)["low"] > 0
        ],
    }


def baseline_scores(
    train: list[Request], test: list[Request], kind: str, fields: list[dict[str, Any]]
) -> dict[str, np.ndarray]:
    inputs: dict[str, Any] = {"base rate": lambda r: [0.0], "length only": lambda r: [np.log1p(len(r.text))]}
    if fields:
        inputs["context only"] = lambda request: [0.0, *encode_context(fields, request.context)]
    outcomes = np.array([request.outcome for request in train])
    scores = {}
    for name, features in inputs.items():
        known, unknown = (np.array([features(request) for request in part]) for part in (train, test))
        if kind == "binary":
            scores[name] = LogisticRegression(max_iter=1000).fit(known, outcomes).predict_proba(unknown)[:, 1]
        else:
            scores[name] = signed_exp(Ridge().fit(known, signed_log(outcomes)).predict(unknown))
    return scores
