"""Which orderings of strategies go with success: the adjusted ranking, and the papers' own views beside it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.context import encoded_columns
from ...data.corpora.reddit import PRE_ARRANGED
from ...data.reader import Reader, ReadOptions, with_corpus_context
from ...data.request import Corpus, Request, duplicate_key, ordered_strategies
from ...models.afterwords import EDIT_MARK
from ...models.pipeline_persuasion import PersuasionPipeline
from ..tagging import predicted_tags
from ..training_rows import was_seen
from . import paper_views
from .ranking import rank_patterns

# The 2020 paper's method needs its model's attention to strategy against content.
PAPER_MODEL = "persuasion-vae"

_MARKS = {"pre-arranged loans": PRE_ARRANGED, "edit marks": EDIT_MARK}
_MIN_MARKED = 5


@dataclass
class PaperViews:
    triplets: pd.DataFrame
    summary: dict[str, float | None]
    usage: pd.DataFrame
    words: pd.DataFrame


@dataclass
class Orderings:
    """`requests` are those behind `patterns`, with every sentence tagged. `notes` say what was left out and why."""

    name: str
    binary: bool
    requests: list[Request]
    patterns: pd.DataFrame
    transitions: pd.DataFrame
    adjusted_for: list[str]
    paper: PaperViews | None
    notes: list[str] = field(default_factory=list)


def orderings(data: Any, model: Model | None = None, read: ReadOptions | None = None, seed: int = 0) -> Orderings:
    """Without a `model`, persuasion-hier gives missing tags and persuasion-vae the papers' views."""
    read = with_corpus_context(data, read or ReadOptions())
    corpus, notes = read_with_outcomes(data, read)
    pipe = as_pipeline(model or DEFAULT_MODEL)
    same_codebook = set(ordered_strategies(corpus.requests)) <= set(pipe.model.config.strategies)
    requests, model_tagged = _fully_tagged(corpus.requests, pipe, same_codebook, notes)
    if not requests:
        raise ValueError(f"{corpus.name}: no request is left to analyse. {' '.join(notes)}")

    covariates, adjusted_for = _covariates(requests)
    sequences: list[Any] = [request.strategies for request in requests]
    patterns = rank_patterns(
        sequences,
        np.array([request.outcome for request in requests]),
        corpus.outcome == "binary",
        np.column_stack((covariates, model_tagged)),
        [request.group or duplicate_key(request.text) for request in requests],
        seed,
    )
    paper = None
    if same_codebook:
        paper = _paper_views(corpus.requests, pipe if model else as_pipeline(PAPER_MODEL), notes)
    else:
        notes.append("The papers' views need a model trained on these labels: pass one with --model.")
    moves = paper_views.transitions(sequences)
    return Orderings(corpus.name, corpus.outcome == "binary", requests, patterns, moves, adjusted_for, paper, notes)


def read_with_outcomes(
    data: Any, read: ReadOptions | None, context_kinds: dict[str, str] | None = None
) -> tuple[Corpus, list[str]]:
    corpus = Reader(data, read).corpus(context_kinds=context_kinds)
    usable = [request for request in corpus.requests if request.outcome is not None and request.text.strip()]
    if len({request.outcome for request in usable}) < 2:
        found = (
            "no outcomes; name their column with --outcome-column"
            if not usable
            else "one outcome; add rows with another"
        )
        raise ValueError(f"{corpus.name} has {found}")
    unusable = len(corpus.requests) - len(usable)
    notes = [f"{unusable:,} requests are left out because they are blank or have no outcome."] if unusable else []
    return replace(corpus, requests=usable), notes


def unseen(requests: list[Request], pipe: PersuasionPipeline, level: str) -> list[Request]:
    return [request for request, seen in zip(requests, was_seen(pipe, requests, level), strict=True) if not seen]


def _fully_tagged(
    requests: list[Request], pipe: PersuasionPipeline, same_codebook: bool, notes: list[str]
) -> tuple[list[Request], np.ndarray]:
    """Fill in missing tags, and say which requests needed it."""
    own = [request for request in requests if all(request.tags)]
    lacking = [request for request in requests if not all(request.tags)]
    usable = unseen(lacking, pipe, "tagger") if same_codebook else []
    if left_out := len(lacking) - len(usable):
        why = (
            "the model's tagger learned from their outcomes, which could inflate a finding"
            if same_codebook
            else "they lack labels and the model has another codebook; pass one trained on yours with --model"
        )
        notes.append(f"{left_out:,} requests are left out because {why}.")
    filled = [
        replace(request, strategies=[tag or guess for tag, guess in zip(request.tags, guesses, strict=True)])
        for request, guesses in zip(usable, predicted_tags(pipe, usable), strict=True)
    ]
    notes.append(f"{len(own):,} requests have the table's own labels and {len(filled):,} are model-labelled.")
    return own + filled, np.arange(len(own) + len(filled)) >= len(own)


def _covariates(requests: list[Request]) -> tuple[np.ndarray, list[str]]:
    texts = [request.text for request in requests]
    columns, names = _curve(np.log1p([len(text) for text in texts])), ["length"]
    for name, mark in _MARKS.items():
        if (marked := np.array([mark.search(text) is not None for text in texts])).sum() >= _MIN_MARKED:
            columns.append(marked)
            names.append(name)
    for context, values in encoded_columns(requests):
        columns += [values] if context["kind"] == "category" else [*_curve(values[:, 0]), values[:, 1]]
        names.append(context["name"])
    return np.column_stack(columns), names


def _curve(values: np.ndarray) -> list[np.ndarray]:
    """A piecewise-linear basis, since neither length nor context need act in a straight line."""
    return [values, *(np.maximum(values - knot, 0) for knot in np.quantile(values, (0.1, 0.3, 0.5, 0.7, 0.9)))]


def _paper_views(requests: list[Request], pipe: PersuasionPipeline, notes: list[str]) -> PaperViews | None:
    if pipe.model.config.outcome is None:
        notes.append("The papers' views need a model trained with outcomes.")
        return None
    held_out = unseen(requests, pipe, "outcome")
    if trained_on := len(requests) - len(held_out):
        notes.append(f"The papers' views leave out {trained_on:,} requests that their model was trained on.")
    if not held_out:
        return None
    reading = paper_views.Reading.of(held_out, pipe)
    triplets = paper_views.attended_triplets(reading)
    table = paper_views.triplet_table(reading, triplets)
    summary = paper_views.triplet_summary(triplets, table)
    return PaperViews(table, summary, paper_views.strategy_usage(reading), paper_views.attended_words(reading, pipe))
