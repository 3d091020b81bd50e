"""Checks `compare` against Upworthy's randomised headline tests.

Run as `python -m experiments.comparing [MODEL]`. Without a model, one is trained with `--within group` on the tests
that are not held out. A pair is decided if its two click rates differ at p < 0.05.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportions_ztest

import hf_persuasion
from hf_persuasion.analysis.comparison.record import share_of_pairs
from hf_persuasion.data.request import Request
from hf_persuasion.judging.training_rows import was_seen

from .common import RUNS, shared_table, speak_plainly

_HELD_OUT_SHARE = 0.3


def split_tests() -> tuple[pd.DataFrame, pd.DataFrame]:
    table = shared_table("tables/upworthy")
    held_out = (np.random.default_rng(0).random(table["test"].max() + 1) < _HELD_OUT_SHARE)[table["test"]]
    # A headline may be tried in several tests.
    return table[~held_out & ~table["text"].isin(table["text"][held_out])], table[held_out]


def judged_pairs(held_out: pd.DataFrame, pipe: hf_persuasion.PersuasionPipeline) -> pd.DataFrame:
    """A row for each pair of headlines in a group. One that `compare` could not score is not called."""
    if was_seen(pipe, [Request.from_text(text) for text in held_out["text"]], "outcome").mean() > 0.01:
        raise SystemExit("this model was trained on the held-out tests; leave MODEL out to train one that was not")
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


def main(model: str | Path | None = None) -> None:
    speak_plainly()
    training, held_out = split_tests()
    if model is None:
        model = RUNS / "comparing"
        read = hf_persuasion.ReadOptions(within="group", group="test")
        hf_persuasion.train(training[["text", "outcome", "group", "test"]], model, read=read, resume=True)
    pairs = judged_pairs(held_out, hf_persuasion.load_pipeline(model))
    print(f"{training['test'].nunique()} tests for training, {held_out['test'].nunique()} held out")
    for name, own in (("Decided", pairs[pairs["decided"]]), ("All unequal", pairs)):
        called, close = own[own["called"]], own[own["scored"] & ~own["called"]]
        print(
            f"{name}: {len(own):,} pairs, {share(own, 'called')} called, {share(called, 'right')} of those right "
            f"(the record said {called['promised'].mean():.1%}); the higher score won {share(close, 'right')} of the "
            f"close ones; {1 - own['scored'].mean():.1%} had no score"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
