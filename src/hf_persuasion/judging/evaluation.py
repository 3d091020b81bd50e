"""Scores a model, or any machine's labels, on labelled requests."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ..bundled import DEFAULT_MODEL, Model, as_pipeline
from ..data.clusters import cluster_numbers
from ..data.context import context_kinds
from ..data.reader import ReadOptions
from ..data.request import Corpus, Request, ordered_strategies, with_outcomes
from ..errors import InputError
from ..files import PathLike
from ..labelling.joining import read_labelled
from ..labelling.marks import as_list, keeping
from ..labelling.matrix import LabelMatrix
from ..labelling.predictions import read_predictors
from ..labelling.strategies import folded_into
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline
from ..outputs import OutputFile
from .drift import drift
from .predictors import judge_predictor
from .tags import TagTally, as_matrix, predicted_tags, refuse_own_tags
from .training_rows import PRIVATE_FILE, TrainingRows, fingerprints
from .verdict import judge_model


def evaluate(
    data: Any,
    model: Model | None = None,
    read: ReadOptions | None = None,
    *,
    labels: Any = (),
    codebook: Any = None,
    predictions: Any = (),
    unseen: bool = False,
    output: PathLike | None = None,
    overwrite: bool = False,
    device: Any = None,
) -> dict[str, Any]:
    """Give metrics with intervals, the verdict and the drift. Data with a test split is scored on that split.

    Requests that the model learned from or was chosen on are left out. Where that leaves none, its own held-out
    figures are given. A model with no record of its rows needs a test split, or `unseen` to vouch that these are new.
    `labels` are filled sheets. Each predictor is measured under "predictors", and a model then only if it is named.
    """
    if output is not None and not str(output).lower().endswith(".json"):
        raise ValueError(f"{output}: metrics are written as JSON; end the name in .json")
    inputs = [data, codebook, *as_list(labels), *as_list(predictions)]
    destination = None if output is None else OutputFile(output, inputs=inputs, overwrite=overwrite)
    read = read or ReadOptions()
    report: dict[str, Any]
    if model is None and (read.prediction_column or as_list(predictions)):
        labelled = read_labelled(data, replace(read, outcome_column="none"), labels, codebook, comparable=True)
        report = {"split": read.split, "requests": len(labelled.corpus.requests), "sentences": None, "outcome": None}
    else:
        pipe = as_pipeline(DEFAULT_MODEL if model is None else model, device)
        config = pipe.model.config
        options = {"outcome_kind": config.outcome, "context_kinds": context_kinds(config)}
        labelled = read_labelled(data, _as_trained(read, config), labels, codebook, comparable=True, **options)
        report = _judge(pipe, labelled.corpus, labelled.codes, read, unseen)
    corpus = labelled.corpus
    if predictors := read_predictors(corpus, predictions, labelled.codes, read):
        if not any(request.labelled for request in corpus.requests):
            cause = f"{corpus.name} has no labels by people to measure the predictions against"
            raise InputError(cause, "name their column with --label-column, or give filled sheets", "labels")
        if not unseen and (own := next((predictor for predictor in predictors if predictor.ours), None)):
            cause = (
                f"{own.name} has the tags of a model that may have learned from these labels, which would flatter it"
            )
            raise InputError(
                cause, "give that model with --model instead; or if it never saw these rows, say so", "unseen"
            )
        report["predictors"] = [judge_predictor(predictor, corpus.requests) for predictor in predictors]
    report |= {key: value for key, value in (("agreement", labelled.agreement), ("notes", labelled.notes)) if value}
    if destination is not None:
        with destination.writing() as staged:
            staged.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    return report


def _as_trained(read: ReadOptions, config: PersuasionConfig) -> ReadOptions:
    if read.positive is None and config.positive is not None:
        read = replace(read, positive=config.positive, negative=read.negative or config.negative)
    return replace(keeping(read, config.strategies), within=read.within or config.evidence.get("within"))


def _judge(
    pipe: PersuasionPipeline, corpus: Corpus, codes: list[str], read: ReadOptions, unseen: bool
) -> dict[str, Any]:
    config = pipe.model.config
    test = [request for request in corpus.requests if request.split == "test"]
    requests = [request for request in test or corpus.requests if request.text.strip()]
    known = with_outcomes(requests) if config.outcome else []
    labelled, labels = [request for request in requests if request.labelled], ordered_strategies(requests)
    if not known and not labels and not (requests and "profile" in config.evidence):
        raise ValueError(
            f"{corpus.name} has no sentence labels, and no outcomes that this model predicts; "
            "name a column with --label-column or --outcome-column"
        )
    if labels and not set(labels) & set(config.strategies):
        raise ValueError(
            f"{corpus.name} has the labels {', '.join(labels)} but the model has {', '.join(config.strategies)}; "
            "pass a model trained on this codebook"
        )
    rows = TrainingRows.of(pipe)
    if (known or labelled) and not (rows.known or test or unseen):
        raise InputError(
            f"the model has no {PRIVATE_FILE}, so rows that it trained on would be scored as new and flatter it",
            "copy that file from the folder that `train` wrote, or if the model never saw these rows, say so",
            "unseen",
        )
    codes = codes or ordered_strategies(corpus.requests)
    new_outcomes, new_labels = _new(rows, known, "outcome"), _new(rows, labelled, "labels")
    outcome = judge_model(pipe, new_outcomes, config.evidence.get("baselines")) if new_outcomes else None
    predictions = pipe.predictions(request.pipeline_input() for request in requests)
    if labels and not read.trust_labels:
        refuse_own_tags(LabelMatrix.of_coders(requests, labels), as_matrix(pipe, predictions), config)
    return {
        "split": read.split or ("test" if test else None),
        "requests": len(requests),
        "seen_in_training": max(len(known) - len(new_outcomes), len(labelled) - len(new_labels)),
        "rows_known": rows.known,
        "sentences": score_tags(pipe, new_labels, codes) or (_own_record(pipe, "sentences") if labelled else None),
        "outcome": outcome or (_own_record(pipe, "outcome") if known else None),
        "drift": drift(requests, predictions, outcome, config),
    }


def score_tags(pipe: PersuasionPipeline, requests: list[Request], codes: Sequence[str] = ()) -> dict[str, Any] | None:
    """Where the labels' `codes` are some of the model's, its further tags count as their catch-all."""
    if not (labelled := [request for request in requests if request.labelled]):
        return None
    folded = folded_into(codes, pipe.model.config.strategies)
    tags = [[folded.get(tag, tag) for tag in own] for own in predicted_tags(pipe, labelled)]
    figures = TagTally([r.tags for r in labelled], tags, cluster_numbers(labelled)).metrics()
    return figures | ({"counted_as": folded} if folded else {})


def score_requests(pipe: PersuasionPipeline, requests: list[Request]) -> np.ndarray:
    """Every request's score, even those that the pipeline would withhold."""
    scores = pipe.predictions(request.pipeline_input() for request in requests).scores
    if scores is None:
        raise ValueError("this model was trained without outcomes; pass one that has them")
    return scores


def _new(rows: TrainingRows, requests: list[Request], level: str) -> list[Request]:
    seen = np.union1d(rows.fingerprints(level), rows.fingerprints("validation"))
    return list(compress(requests, ~np.isin(fingerprints(requests), seen)))


def _own_record(pipe: PersuasionPipeline, level: str) -> dict[str, Any] | None:
    record = pipe.model.config.evidence.get(level)
    return record and record | {"from_training": True}
