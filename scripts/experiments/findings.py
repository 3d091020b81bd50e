"""The tables of docs/findings.md: the 2020 paper's claims beside what the public corpora show."""

from typing import Any

import numpy as np
from scipy import stats

from hf_persuasion.analysis.edit_experiment import edit_experiment
from hf_persuasion.analysis.orderings import Orderings, orderings
from hf_persuasion.analysis.orderings.ranking import pattern_name
from hf_persuasion.analysis.orderings.steps import END, START
from hf_persuasion.data.reader import ReadOptions

from .common import Steps, Tables, markdown_table, stored

# Shaikh et al. 2020, tables 3 and 4.
_PUBLISHED_RATES = {
    "politeness politeness EOS": 0.82,
    "reciprocity politeness EOS": 0.76,
    "concreteness politeness EOS": 0.71,
    "concreteness impact concreteness": 0.34,
    "concreteness concreteness concreteness": 0.31,
    "concreteness concreteness impact": 0.27,
}
_PUBLISHED_CHANGES = {"insert": 0.0, "delete": 0.32, "swap": 0.31}


def steps() -> Steps:
    return {"findings": _measured}


def tables() -> Tables:
    return stored("results", "findings")


def _measured() -> Tables:
    results = {"Borrow": orderings("borrow", "persuasion-hier"), "RAOP": orderings("raop", "persuasion-hier-raop")}
    borrow = results["Borrow"]
    # Validation requests stopped and calibrated the model, so only the test split is unseen.
    test = ReadOptions(split="test")
    summary = orderings("borrow", read=test).paper.summary
    attention = [
        ["Attention that the triplet holds", "0.98 (sd 0.07)", "{attention_held:.2f} (sd {attention_held_sd:.2f})"],
        [
            "Correlation of strategy attention with success",
            "-0.90",
            "{correlation:.2f} [{correlation_low:.2f}, {correlation_high:.2f}]",
        ],
    ]
    edits = [
        [
            row.edit,
            f"{_PUBLISHED_CHANGES[row.edit]:+.2f}",
            f"{row.prediction_change:+z.2f} (sd {row.sd_over_runs:.2f})",
            row.requests,
        ]
        for row in edit_experiment("borrow", read=test).itertuples()
    ]
    return {
        "overview": markdown_table(
            [
                "Corpus",
                "Requests",
                "Model-labelled",
                "Success rate",
                "Orderings tested",
                "Confirmed",
                "Median margin, points",
                "Confirmed strategies",
            ],
            [[name, *_overview(result)] for name, result in results.items()],
        ),
        "triplets": markdown_table(
            ["Triplet", "Published rate", "Requests", "Our rate", "Adjusted effect, points"],
            [[pattern, rate, *_triplet(borrow, pattern)] for pattern, rate in _PUBLISHED_RATES.items()],
        ),
        "attention": markdown_table(
            ["", "Published", f"Ours, on {summary['requests']} test requests"],
            [[name, published, ours.format(**summary)] for name, published, ours in attention],
        ),
        "edits": markdown_table(["Edit", "Published change in prediction", "Ours, over 30 runs", "Requests"], edits),
    }


def _effect(row: Any) -> str:
    return f"{100 * row.effect:+z.0f} [{100 * row.ci_low:+z.0f}, {100 * row.ci_high:+z.0f}]"


def _overview(result: Orderings) -> list[Any]:
    ordered = result.patterns.query("kind != 'strategy'")
    single = [
        f"{row.pattern} {_effect(row)}"
        for row in result.patterns.query("kind == 'strategy' and confirmed").itertuples()
    ]
    margin = 50 * (ordered["ci_high"] - ordered["ci_low"]).median()
    return [
        f"{len(result.requests):,}",
        f"{result.model_labelled:,}",
        f"{np.mean([request.outcome for request in result.requests]):.2f}",
        len(ordered),
        ordered["confirmed"].sum(),
        f"±{margin:.0f}",
        ", ".join(single) or "none",
    ]


def _triplet(result: Orderings, pattern: str) -> list[Any]:
    outcomes = [r.outcome for r in result.requests if pattern in pattern_name([START, *r.strategies, END])]
    test = stats.binomtest(int(sum(outcomes)), len(outcomes))
    low, high = test.proportion_ci(method="wilson")
    effects = [_effect(row) for row in result.patterns.itertuples() if row.pattern == pattern]
    return [len(outcomes), f"{test.statistic:.2f} [{low:.2f}, {high:.2f}]", effects[0] if effects else "too rare"]
