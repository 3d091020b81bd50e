"""Checks `compare` against Upworthy's randomised headline tests.

A model is trained with `--within group` on the tests
that are not held out. A pair is decided if its two click rates differ at p < 0.05.
"""

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportions_ztest

import hf_persuasion
from hf_persuasion.analysis.comparison.record import share_of_pairs

from .common import RUNS, Steps, Tables, markdown_table, shared_table, stored

_HELD_OUT_SHARE = 0.3


def split_tests() -> tuple[pd.DataFrame, pd.DataFrame]:
    table = shared_table("tables/upworthy")
    held_out = (np.random.default_rng(0).random(table["test"].max() + 1) < _HELD_OUT_SHARE)[table["test"]]
    # A headline may be tried in several tests.
    return table[~held_out & ~table["text"].isin(table["text"][held_out])], table[held_out]


def judged_pairs(held_out: pd.DataFrame, pipe: hf_persuasion.PersuasionPipeline) -> pd.DataFrame:
    """A row for each pair of headlines in a group. One that `compare` could not score is not called."""
    rows = []
    for _, group in held_out.groupby("group"):
        if len(group) < 2:
            continue
        pairs = {(own["higher"], own["lower"]): own for own in hf_persuasion.compare(group["text"], pipe)["pairs"]}
        clicks, views = group["clicks"].to_numpy(), group["impressions"].to_numpy()
        for winner, loser in np.argwhere(np.subtract.outer(clicks / views, clicks / views) > 0):
            pair = pairs.get((winner, loser)) or pairs.get((loser, winner)) or {"called": False}
            rows.append(
                {
                    "test": group["test"].iloc[0],
                    "decided": proportions_ztest(clicks[[winner, loser]], views[[winner, loser]])[1] < 0.05,
                    "scored": "higher" in pair,
                    "called": pair["called"],
                    "right": (winner, loser) in pairs,
                    "promised": pair["record"]["value"] if pair["called"] else np.nan,
                }
            )
    return pd.DataFrame(rows)


def share(pairs: pd.DataFrame, column: str) -> str:
    tests = pairs["test"].to_numpy()
    figure = share_of_pairs(pairs[column].to_numpy(), tests, tests)
    return "n/a" if figure["value"] is None else "{value:.1%} [{low:.1%}, {high:.1%}]".format(**figure)


def _rows() -> list[list[str]]:
    (training, held_out), model = split_tests(), RUNS / "comparing"
    read = hf_persuasion.ReadOptions(within="group", group="test")
    hf_persuasion.train(training[["text", "outcome", "group", "test"]], model, read=read, resume=True, overwrite=True)
    pairs, rows = judged_pairs(held_out, hf_persuasion.load_pipeline(model)), []
    for name, own in (("Decided", pairs[pairs["decided"]]), ("All unequal", pairs)):
        called, close = own[own["called"]], own[own["scored"] & ~own["called"]]
        shares = share(own, "called"), share(called, "right"), share(close, "right")
        rows.append([f"{name}: {len(own):,}", *shares, f"{called['promised'].mean():.1%}"])
    return rows


def steps() -> Steps:
    return {"comparing": _rows}


def tables() -> Tables:
    header = ["Pairs", "Called", "Called right", "Higher score right where too close", "The record said"]
    return {"comparing": markdown_table(header, stored("results", "comparing"))}
