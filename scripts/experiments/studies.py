"""Experiments on our own models, each giving figures for the results page."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from hf_persuasion import checkpoint, load_pipeline
from hf_persuasion.checkpoints import BUNDLED_MODELS
from hf_persuasion.data.request import ordered_strategies, with_outcomes
from hf_persuasion.judging.evaluation import score_tags
from hf_persuasion.judging.tags import predicted_tags
from hf_persuasion.judging.verdict import judge_model
from hf_persuasion.training import Settings, train

from .appeals_figures import tag_figures
from .common import HALVES, RUNS, Figures, as_row, splits_of
from .recipes import RECIPES, build

ABLATIONS = {
    "labels only": {"teacher": None},
    "labels, and every outcome (`--joint`)": {"teacher": None, "joint": True},
    "labels and a teacher (`--tag-model fast`)": {},
}


def model_figures(folder: Path, corpus: str) -> Figures:
    """A request that gets no score counts at the base rate."""
    pipe, figures = load_pipeline(folder), {}
    config, codes = pipe.model.config, ordered_strategies(splits_of(corpus).train)
    for half in HALVES:
        requests = getattr(splits_of(corpus), half)
        outcome = config.outcome and judge_model(pipe, with_outcomes(requests), config.evidence["baselines"])
        figures[half] = {"sentences": score_tags(pipe, requests, codes), "outcome": outcome}
    return figures


def recipe(name: str) -> Figures:
    """A bundled model is measured as it ships. `headline` shows what running its recipe again gives."""
    return model_figures(Path(checkpoint(name)) if name in BUNDLED_MODELS else build(name), RECIPES[name][0])


def headline(name: str, seed: int) -> Figures:
    """The figures that the README shows, from a recipe's run with this seed."""
    folder = build(name, seed)
    tags = tag_figures(partial(predicted_tags, load_pipeline(folder)))
    figures = {test: own["macro_f1"] for test, own in tags.items()}
    return figures | {"AUC": model_figures(folder, "borrow")["test"]["outcome"]["auc"]}


def kiva() -> Figures:
    pipe = load_pipeline(build("persuasion-hier-kiva"))
    weights = pipe.model.config.evidence["baselines"]
    return {half: judge_model(pipe, with_outcomes(getattr(splits_of("kiva"), half)), weights) for half in HALVES}


def _budget_rows(budget: int) -> list[dict[str, Any]]:
    """Borrow's training requests, with labels on the first `budget` alone."""
    return [as_row(r, strategies=r.strategies if i < budget else None) for i, r in enumerate(splits_of("borrow").train)]


def few_labels(budget: int) -> Figures:
    """Default `train`, from nothing but the rows: no cache, and no other labels."""
    with tempfile.TemporaryDirectory() as folder:
        train(_budget_rows(budget), Path(folder) / "model")
        return model_figures(Path(folder) / "model", "borrow")


def ablation(budget: int, condition: str, seed: int) -> Figures:
    """Held-out splits without labels keep every label in training, and leave none to choose an epoch by."""
    held = [as_row(request, strategies=None, split="validation") for request in splits_of("borrow").validation]
    rows, changes = [*_budget_rows(budget), *held[1:], held[0] | {"split": "test"}], ABLATIONS[condition]
    if "joint" not in changes:
        rows = [row | {"outcome": None} for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        train(rows, Path(folder) / "model", Settings(tag_model="fast", seed=seed, cache=RUNS / "cache", **changes))
        return model_figures(Path(folder) / "model", "borrow")
