"""Scores a model on labelled requests."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Reader, ReadOptions
from ...data.request import Request, ordered_strategies, with_outcomes
from ...models.pipeline_persuasion import PersuasionPipeline
from ..tagging import context_kinds, predicted_tags
from ..training_rows import was_seen
from . import outcome_metrics, sentence_metrics


def evaluate(data: Any, model: Model = DEFAULT_MODEL, read: ReadOptions | None = None) -> dict[str, Any]:
    """Give sentence and outcome metrics with intervals. Data with a test split is scored on that split."""
    pipe, read = as_pipeline(model), read or ReadOptions()
    config = pipe.model.config
    reader = Reader(data, replace(read, positive=read.positive or config.positive))
    corpus = reader.corpus(config.outcome, context_kinds(config))
    test = [request for request in corpus.requests if request.split == "test"]
    requests = [request for request in test or corpus.requests if request.text.strip()]
    known = with_outcomes(requests) if config.outcome else []
    labels = ordered_strategies(requests)
    if not known and not labels:
        raise ValueError(
            f"{corpus.name} has no sentence labels, and no outcomes that this model predicts; "
            "name a column with --label-column or --outcome-column"
        )
    if labels and not set(labels) & set(config.strategies):
        raise ValueError(
            f"{corpus.name} has the labels {', '.join(labels)} but the model has {', '.join(config.strategies)}; "
            "pass a model trained on this codebook"
        )
    outcome = None
    if known:
        truth = [request.outcome for request in known]
        outcome = outcome_metrics(truth, score_requests(pipe, known), config.outcome, config.outcome_mean)
    return {
        "split": read.split or ("test" if test else None),
        "requests": len(requests),
        "seen_in_training": int(was_seen(pipe, requests, "outcome").sum()),
        "sentences": score_tags(pipe, requests),
        "outcome": outcome,
    }


def score_tags(pipe: PersuasionPipeline, requests: list[Request]) -> dict[str, Any] | None:
    labelled = [request for request in requests if request.labelled]
    return sentence_metrics([r.tags for r in labelled], predicted_tags(pipe, labelled)) if labelled else None


def score_requests(pipe: PersuasionPipeline, requests: list[Request]) -> np.ndarray:
    scores = pipe.predictions(request.pipeline_input() for request in requests).scores
    if scores is None:
        raise ValueError("this model was trained without outcomes; pass one that has them")
    return scores
