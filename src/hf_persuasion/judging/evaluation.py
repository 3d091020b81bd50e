"""Scores a model, or any machine's labels, on labelled requests."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from ..bundled import DEFAULT_MODEL, Model, as_pipeline
from ..data.clusters import cluster_numbers
from ..data.context import context_kinds
from ..data.reader import ReadOptions
from ..data.request import Corpus, Request, codes_in_use, ordered_strategies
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
from .remembered import as_labelled, refuse_other_labelling
from .tags import Tags, TagTally, as_matrix, predicted_tags, refuse_own_tags, tags_by_request
from .training_rows import PRIVATE_FILE, TrainingRows, fingerprints
from .verdict import judge_given, shown_scores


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
    read_table = partial(
        read_labelled, data, labels=labels, codebook=codebook, predictions=predictions, comparable=True
    )
    report: dict[str, Any]
    if model is None and (read.prediction_column or as_list(predictions)):
        labelled = read_table(replace(read, outcome_column="none"))
        report = {"split": read.split, "requests": len(labelled.corpus.requests), "sentences": None, "outcome": None}
    else:
        pipe = as_pipeline(DEFAULT_MODEL if model is None else model, device)
        config = pipe.model.config
        options = {"outcome_kind": config.outcome, "context_kinds": context_kinds(config)}
        labelled = read_table(_as_trained(read, config), **options)
        report = _judge(pipe, labelled.corpus, labelled.codes, read, unseen)
    corpus = labelled.corpus
    report["unit"] = corpus.unit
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
    read = as_labelled(keeping(read, config.strategies), config)
    return replace(read, within=read.within or config.evidence.get("within"))


def _judge(
    pipe: PersuasionPipeline, corpus: Corpus, codes: list[str], read: ReadOptions, unseen: bool
) -> dict[str, Any]:
    config = pipe.model.config
    test = [request for request in corpus.requests if request.split == "test"]
    requests = [request for request in test or corpus.requests if request.text.strip()]
    scored = bool(config.outcome) and (corpus.dialogues or not config.dialogues)
    known = np.array([scored and request.outcome is not None for request in requests], bool)
    labelled, labels = np.array([request.labelled for request in requests], bool), ordered_strategies(requests)
    if not (known | labelled).any() and not (requests and "profile" in config.evidence):
        raise ValueError(
            f"{corpus.name} has no sentence labels, and no outcomes that this model predicts; "
            "name a column with --label-column or --outcome-column"
        )
    if labelled.any():
        refuse_other_labelling(corpus, config)
    if labels and not set(labels) & set(config.strategies):
        raise ValueError(
            f"{corpus.name} has the labels {', '.join(labels)} but the model has {', '.join(config.strategies)}; "
            "pass a model trained on this codebook"
        )
    rows = TrainingRows.of(pipe)
    if (known | labelled).any() and not (rows.known or test or unseen):
        raise InputError(
            f"the model has no {PRIVATE_FILE}, so rows that it trained on would be scored as new and flatter it",
            "copy that file from the folder that `train` wrote, or if the model never saw these rows, say so",
            "unseen",
        )
    codes = codes or ordered_strategies(corpus.requests)
    new_outcomes, new_labels = known & _new(rows, requests, "outcome"), labelled & _new(rows, requests, "labels")
    predictions = pipe.predictions(request.pipeline_input() for request in requests)
    tagged, outcome, sentences = as_matrix(pipe, predictions), None, None
    if labels and not read.trust_labels:
        refuse_own_tags(LabelMatrix.of_coders(requests, codes_in_use(requests)), tagged, config)
    if new_outcomes.any():
        scores, weights = shown_scores(predictions)[new_outcomes], config.evidence.get("baselines")
        outcome = judge_given(list(compress(requests, new_outcomes)), scores, weights, config)
    if new_labels.any():
        tags = list(compress(tags_by_request(tagged, requests), new_labels))
        sentences = _tag_figures(list(compress(requests, new_labels)), tags, codes, config)
    return {
        "split": read.split or ("test" if test else None),
        "requests": len(requests),
        "seen_in_training": int(max((known & ~new_outcomes).sum(), (labelled & ~new_labels).sum())),
        "rows_known": rows.known,
        "sentences": sentences or (_own_record(pipe, "sentences") if labelled.any() else None),
        "outcome": outcome or (_own_record(pipe, "outcome") if known.any() else None),
        "drift": drift(requests, predictions, outcome, config),
    }


def score_tags(pipe: PersuasionPipeline, requests: list[Request], codes: Sequence[str] = ()) -> dict[str, Any] | None:
    labelled = [request for request in requests if request.labelled]
    return _tag_figures(labelled, predicted_tags(pipe, labelled), codes, pipe.model.config) if labelled else None


def _tag_figures(labelled: list[Request], tags: Tags, codes: Sequence[str], config: PersuasionConfig) -> dict[str, Any]:
    """Where the labels' `codes` are some of the model's, its further tags count as their catch-all."""
    folded = {} if config.multi_label else folded_into(codes, config.strategies)
    tags = [[folded.get(tag, tag) for tag in own] for own in tags]
    figures = TagTally([request.tags for request in labelled], tags, cluster_numbers(labelled)).metrics()
    return figures | ({"counted_as": folded} if folded else {})


def score_requests(pipe: PersuasionPipeline, requests: list[Request]) -> np.ndarray:
    """Every request's score, even those that the pipeline would withhold."""
    scores = pipe.predictions(request.pipeline_input() for request in requests).scores
    if scores is None:
        raise ValueError("this model was trained without outcomes; pass one that has them")
    return scores


def _new(rows: TrainingRows, requests: list[Request], level: str) -> np.ndarray:
    seen = np.union1d(rows.fingerprints(level), rows.fingerprints("validation"))
    return ~np.isin(fingerprints(requests), seen)


def _own_record(pipe: PersuasionPipeline, level: str) -> dict[str, Any] | None:
    record = pipe.model.config.evidence.get(level)
    return record and record | {"from_training": True}
