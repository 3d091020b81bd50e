"""Corrects GPT-4o's politeness labels with 300 of people's, beside ppi_py and the labels alone."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci
from scipy import stats

from hf_persuasion import ReadOptions
from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.predictor_tags import predictor_tags
from hf_persuasion.analysis.estimates.tables import Tagged, share_tables
from hf_persuasion.data.reader import Reader
from hf_persuasion.labelling.matrix import LabelMatrix
from hf_persuasion.labelling.predictions import Predictor, read_predictors

from .common import Steps, Tables, markdown_table, shared_table, stored

_CODES, _LABELLED, _PART = ["impolite", "polite"], 300, 2000
_WITH_PART = f"Labels for a random {_PART:,} that hold the sample"
# The columns, and the draws. A trial that fits a word tagger is slow.
TRIALS = {
    "Labels only": (["plain"], 1000),
    "Labels and confidence": (["gpt4o"], 1000),
    "The same, and a second predictor of noise": (["noise", "gpt4o"], 1000),
    "Labels, missing for half of the impolite": (["gaps"], 200),
    _WITH_PART: (["plain"], 200),
}


def run(trial: str) -> dict[str, list[float]]:
    """For each method, how often it held the share that all of people's labels give, and its mean width."""
    table, rng = shared_table("tables/llm_politeness").query("text != '#NAME?'"), np.random.default_rng(0)
    hidden = (table["people"] == "impolite") & (rng.random(len(table)) < 0.5)
    table = table.assign(plain=table["gpt4o"], noise=rng.choice(_CODES, len(table)), gaps=table["gpt4o"].mask(hidden))
    columns, count = TRIALS[trial]
    read = ReadOptions(sentence_column="text", label_column="people", prediction_column=columns)
    corpus = Reader(table, read).corpus()
    full, predictors = Labels(corpus.requests, _CODES, []), read_predictors(corpus, codes=_CODES)
    truth, rows = full.values[:, 1], []
    for seed in range(count):
        order = np.random.default_rng(seed).permutation(len(truth)).argsort()
        shown, labels = order < _LABELLED, replace(full, drawn=np.flatnonzero(order < _LABELLED).tolist())
        labels.clusters, labels.matrix = full.clusters, _only(full.matrix, shown)
        given = [_part(own, order < _PART) for own in predictors] if trial == _WITH_PART else predictors
        tags = predictor_tags(given, labels, seed, trust_labels=False)
        tagged = Tagged(labels, tags.counted.values, tags.crossfitted.values, True, ~tags.counted.judged)
        ours = share_tables(tagged, None, [])[0].iloc[1]
        # A random sample that is taken for none gets no interval, which counts as a miss.
        refused = labels.unlike_the_rest(np.column_stack((tagged.probabilities, *tags.signs)), {})
        # ppi_py takes one number a row, so it gets the best predictor, a half in its gaps, and only a random part.
        best = given[-1].matrix
        guesses, rest = np.where(best.judged, best.values[:, 1], 0.5), ~shown & (best.judged | (trial != _WITH_PART))
        found = {
            "ours": [np.nan] * 2 if refused else (ours.ci_low, ours.ci_high),
            "general": [np.nan] * 2 if refused else (ours.general_low, ours.general_high),
            "ppi_py": np.ravel(ppi_mean_ci(truth[shown], guesses[shown], guesses[rest], alpha=0.05)),
            "alone": stats.binomtest(int(truth[shown].sum()), _LABELLED).proportion_ci(method="wilson"),
        }
        rows += [(name, low <= truth.mean() <= high, high - low) for name, (low, high) in found.items()]
    return pd.DataFrame(rows).groupby(0, sort=False).mean().T.to_dict("list")


def _only(matrix: LabelMatrix, rows: np.ndarray) -> LabelMatrix:
    return replace(matrix, values=matrix.values * rows[:, None], judged=matrix.judged & rows)


def _part(predictor: Predictor, rows: np.ndarray) -> Predictor:
    return replace(predictor, tags=_only(predictor.tags, rows), matrix=_only(predictor.matrix, rows))


def steps() -> Steps:
    return {f"predictions-{name}": partial(run, name) for name in TRIALS}


def tables() -> Tables:
    lines = [
        [name, f"{TRIALS[name][1]:,}", *(f"{100 * width:.1f} ({held:.1%})" for held, width in result.values())]
        for name in TRIALS
        for result in [stored("results", f"predictions-{name}")]
    ]
    header = ["From GPT-4o", "Draws", "Ours, this table", "Ours, in general", "`ppi_py`", "People's labels alone"]
    return {"predictions": markdown_table(header, lines)}
