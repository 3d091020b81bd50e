"""Experiments on our own models, each giving figures for the results page."""

import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold

from hf_persuasion import load_pipeline
from hf_persuasion.analysis.metrics import advantage, outcome_metrics
from hf_persuasion.analysis.metrics.evaluation import score_requests, score_tags
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.reader import Reader, ReadOptions
from hf_persuasion.data.request import with_outcomes
from hf_persuasion.training import Settings, train
from hf_persuasion.training.verdict import baseline_scores

from .baselines import texts_and_outcomes, tfidf
from .common import HALVES, RUNS, Figures, as_row, splits_of
from .recipes import RECIPES, build

ABLATIONS = ("labels only", "+ their outcomes", "+ unlabelled requests' outcomes", "+ teacher")


def model_figures(folder: Path, corpus: str) -> Figures:
    pipe, figures = load_pipeline(folder), {}
    config = pipe.model.config
    for half in HALVES:
        requests = getattr(splits_of(corpus), half)
        known, outcome = with_outcomes(requests), None
        # The encoder recipes are here for their tags.
        if config.outcome and not getattr(config, "sentence_encoder", None):
            scores = score_requests(pipe, known)
            outcome = outcome_metrics([r.outcome for r in known], scores, config.outcome, config.outcome_mean)
        figures[half] = {"sentences": score_tags(pipe, requests), "outcome": outcome}
    return figures


def recipe(name: str, seed: int) -> Figures:
    return model_figures(build(name, seed), RECIPES[name][0])


def kiva() -> Figures:
    pipe, splits = load_pipeline(build("persuasion-hier-kiva")), splits_of("kiva")
    known, figures = with_outcomes(splits.train), {}
    for half in HALVES:
        requests = getattr(splits, half)
        truth = [request.outcome for request in requests]
        scores = baseline_scores(known, requests, "amount", pipe.model.config.context)
        scores["context and text"] = score_requests(pipe, requests)
        figures[half] = {
            name: outcome_metrics(truth, guesses, "amount")["log_rmse"] for name, guesses in scores.items()
        }
        figures[half]["gain from text"] = advantage(truth, scores["context and text"], scores["context only"], "amount")
    return figures


def _budget_rows(budget: int) -> list[dict[str, Any]]:
    """Borrow's training requests, with labels on the first `budget` alone."""
    return [as_row(r, strategies=r.strategies if i < budget else None) for i, r in enumerate(splits_of("borrow").train)]


def few_labels(budget: int) -> Figures:
    """Default `train`, from nothing but the rows: no cache, and no other labels."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        train(_budget_rows(budget), Path(folder) / "model")
        timing = {"minutes": (time.perf_counter() - start) / 60, "threads": torch.get_num_threads()}
        return model_figures(Path(folder) / "model", "borrow") | timing


def ablation(budget: int, condition: int, seed: int) -> Figures:
    """Every condition trains for the same epochs, with no validation labels to choose by."""
    rows = _budget_rows(budget)
    if condition < 2:
        rows = [row | {"outcome": row["outcome"] if condition else None} for row in rows if row["strategies"]]
    rows += [as_row(request, strategies=None, split="validation") for request in splits_of("borrow").validation]
    # A test split of its own keeps the trainer from holding out any of the labels.
    rows[-1]["split"] = "test"
    if not condition:
        rows = [row | {"outcome": None} for row in rows]
    settings = Settings(seed=seed, epochs=6, teacher_sentences=5200, cache=RUNS / "cache", config={"pair_buckets": 0})
    with tempfile.TemporaryDirectory() as folder:
        train(rows, Path(folder) / "model", settings if condition == 3 else replace(settings, teacher=None))
        return model_figures(Path(folder) / "model", "borrow")


@cache
def _raop_tagger() -> str:
    """The RAOP recipe without outcomes, so that no fold's outcomes reach its tags."""
    rows = [row | {"outcome": None} for row in load_corpus("raop")]
    folder = RUNS / "models" / "raop-tagger"
    train(rows, folder, replace(RECIPES["persuasion-hier-raop"][1], cache=RUNS / "cache"), resume=True, overwrite=True)
    return str(folder)


def raop_cross_validation(folds: int = 5) -> Figures:
    """Out-of-fold AUC on the Kaggle requests that are in none of the labelled splits."""
    rows = [
        row
        for row in load_corpus("raop")
        if row["split"] == "unlabeled" and row.get("timestamp") and row["text"].strip()
    ]
    context = [name for name in rows[0] if name.endswith("_at_request") or name == "timestamp"]
    requests = Reader(rows, ReadOptions(context=context)).corpus().requests
    truth = np.array([request.outcome for request in requests])
    scores = {name: np.zeros(len(rows)) for name in ("length only", "TF-IDF", "ours, text", "ours, text and context")}
    for known, held in StratifiedKFold(folds, shuffle=True, random_state=0).split(truth, truth):
        fitting, testing = [requests[i] for i in known], [requests[i] for i in held]
        scores["length only"][held] = baseline_scores(fitting, testing, "binary", [])["length only"]
        scores["TF-IDF"][held] = (
            tfidf(1).fit(*texts_and_outcomes(fitting)).predict_proba([r.text for r in testing])[:, 1]
        )
        fold = [rows[i] for i in known] + [rows[i] | {"split": "test"} for i in held]
        for name, columns in (("ours, text", []), ("ours, text and context", context)):
            with tempfile.TemporaryDirectory() as folder:
                train(fold, Path(folder) / "model", Settings(start_from=_raop_tagger()), ReadOptions(context=columns))
                scores[name][held] = score_requests(load_pipeline(Path(folder) / "model"), testing)
    return {
        "requests": len(rows),
        "auc": {name: outcome_metrics(truth, guesses)["auc"] for name, guesses in scores.items()},
        "lead": {name: advantage(truth, scores["ours, text"], scores[name]) for name in ("length only", "TF-IDF")},
    }
