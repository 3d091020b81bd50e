"""How often `estimate`'s intervals hold the value that all the labels give, when all but a random sample are hidden."""

import argparse
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress

import numpy as np
import pandas as pd
import statsmodels.api as sm

from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.tables import ALL, Outcomes, Tagged, share_tables
from hf_persuasion.analysis.estimates.tags import tag, word_probabilities
from hf_persuasion.analysis.estimates.words import WordTagger
from hf_persuasion.analysis.preparation import covariates, written_before
from hf_persuasion.bundled import load_pipeline
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.request import Request, ordered_strategies
from hf_persuasion.models.outcome_kinds import YES_NO

from .common import fill_page, markdown_table, run_once, shared_table, speak_plainly, stored

_GROUPS = {"large": 0.6, "medium": 0.32, "small": 0.08}


@dataclass(frozen=True)
class Trial:
    """`size` counts requests, or whole groups. `gaps` is the share of the sample that is labelled only halfway."""

    corpus: str
    size: int
    tagger: str = "fixed"
    whole_groups: bool = False
    gaps: float = 0.0


TRIALS = {
    "Borrow held out, 100, bundled tagger": Trial("borrow", 100, "bundled"),
    "Borrow, 100, fixed tagger": Trial("borrow", 100),
    "Borrow, 100, word tagger": Trial("borrow", 100, "words"),
    "Borrow, 100, useless tagger": Trial("borrow", 100, "useless"),
    "Borrow, 30, fixed tagger": Trial("borrow", 30),
    "Borrow, 100 with a third half labelled, fixed tagger": Trial("borrow", 100, gaps=1 / 3),
    "RAOP, 100, fixed tagger": Trial("raop", 100),
    "CaSiNo, 200 turns, word tagger": Trial("casino", 200, "words"),
    "CaSiNo, 25 dialogues, fixed tagger": Trial("casino", 25, whole_groups=True),
}


@cache
def labelled_requests(corpus: str) -> list[Request]:
    """CaSiNo has no outcomes, so its turns get made-up ones that depend on the strategy."""
    if corpus != "casino":
        return [request for request in Reader(corpus).corpus().requests if all(request.tags) and request.text.strip()]
    turns = shared_table("tables/casino")
    rng = np.random.default_rng(0)
    chance = {name: rng.uniform(0.25, 0.75) for name in sorted(set(turns["labels"].explode()))}
    return [
        Request([turn.text], list(turn.labels), float(rng.random() < chance[turn.labels[0]]), group=str(turn.doc))
        for turn in turns.itertuples()
        if len(turn.labels) == 1
    ]


def draws(requests: list[Request], trial: Trial, count: int) -> pd.DataFrame:
    """A row for each figure of each draw."""
    full = Labels(requests, ordered_strategies(requests), [])
    # Groups go by length, so that they differ in their strategies and in the tagger's errors.
    ranks = pd.Series([len(request.text) for request in requests]).rank(pct=True)
    groups = np.searchsorted(np.cumsum(list(_GROUPS.values()))[:-1], ranks)
    kept = written_before(requests, [])
    usable = np.array([r.outcome is not None and mask.any() for r, mask in zip(requests, kept, strict=True)])
    outcomes = Outcomes(full, kept, usable, YES_NO)
    tagger = WordTagger([text for request in requests for text in request.sentences], full.sentences)
    fixed = word_probabilities(full, 0, tagger) if trial.tagger == "fixed" else None
    if trial.tagger == "bundled":
        fixed = tag(full, load_pipeline(), 0)[1]

    def figures(labels: Labels, probabilities: np.ndarray) -> pd.DataFrame:
        tagged = Tagged(labels, np.eye(len(full.strategies))[probabilities.argmax(1)], probabilities, True)
        shares, differences = share_tables(tagged, groups, list(_GROUPS))
        parts = {
            "share": shares[shares["group"] == ALL].rename(columns={"share": "value"}),
            "group share": shares[shares["group"] != ALL].rename(columns={"share": "value"}),
            "difference": differences.rename(columns={"difference": "value"}),
            "effect": outcomes.effect_table(tagged).rename(columns={"effect": "value"}),
        }
        return pd.concat([part.assign(figure=name) for name, part in parts.items()], ignore_index=True)

    truth, results = figures(full, full.values)["value"], []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        labels = _hide(full, trial, rng)
        if trial.tagger == "useless":
            probabilities = rng.dirichlet(np.ones(len(full.strategies)), len(full.known))
        else:
            probabilities = word_probabilities(labels, seed, tagger) if fixed is None else fixed
        found = figures(labels, probabilities).assign(truth=truth)
        if labels.unlike_the_rest(probabilities, {"group": groups}):
            # A random sample that is taken for none gets no interval, which counts as a miss.
            found[["ci_low", "ci_high"]] = np.nan
        for name, widths in _labels_alone(labels, outcomes).items():
            found.loc[found["figure"] == name, "alone"] = widths
        results.append(found)
    return pd.concat(results).eval("held = ci_low - 1e-9 <= truth <= ci_high + 1e-9").eval("width = ci_high - ci_low")


def _hide(full: Labels, trial: Trial, rng: np.random.Generator) -> Labels:
    units = pd.factorize(np.array([request.group or str(row) for row, request in enumerate(full.requests)]))[0]
    chosen = np.isin(units, rng.choice(units.max() + 1, trial.size, replace=False))
    lengths = full.sentences.lengths
    shown = chosen * np.where(rng.random(len(lengths)) < trial.gaps, (lengths + 1) // 2, lengths)
    labels = replace(full)
    labels.clusters = full.clusters
    labels.values = full.values * (full.sentences.position < shown[full.sentences.owner])[:, None]
    return labels


def _labels_alone(labels: Labels, outcomes: Outcomes) -> dict[str, list[float]]:
    """The widths of statsmodels' cluster-robust intervals on the sample by itself."""

    def width(y: np.ndarray, x: np.ndarray, clusters: np.ndarray) -> float:
        with warnings.catch_warnings(action="ignore"):
            fit = sm.OLS(y, x).fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
        return np.ptp(fit.conf_int()[0]) if x[:, 0].any() and y.any() else np.nan

    known, rows = labels.known, labels.whole[outcomes.rows]
    # Our shares are those of a finite table, so the labels alone get the same credit.
    unsampled = np.sqrt(1 - known.mean())
    clusters, given = (
        labels.clusters[labels.sentences.owner][known],
        sm.add_constant(covariates(list(compress(outcomes.requests, rows)))[0]),
    )
    return {
        "share": [width(column, np.ones((known.sum(), 1)), clusters) * unsampled for column in labels.values[known].T],
        "effect": [
            width(outcomes.targets[rows], np.column_stack((column, given)), outcomes.clusters[rows])
            for column in outcomes.presence(labels.values)[rows].T
        ],
    }


def run(trial: Trial, count: int = 200) -> dict[str, dict[str, float]]:
    """By figure: coverage overall and for the worst strategy, and how many times the labels alone it is worth."""
    requests = labelled_requests(trial.corpus)
    if trial.tagger == "bundled":
        requests = [request for request in requests if request.split != "train"]
    found = draws(requests if trial.whole_groups else [replace(r, group=None) for r in requests], trial, count)
    strategies = found.groupby(["figure", "strategy"]).agg({"held": "mean", "width": "median", "alone": "median"})
    figures = strategies.eval("worth = (alone / width) ** 2").groupby("figure")
    return figures.agg(held=("held", "mean"), worst=("held", "min"), worth=("worth", "median")).to_dict("index")


def _cells(figures: dict[str, dict[str, float]]) -> list[str]:
    held = [
        "{held:.1%} ({worst:.1%})".format(**figures[name]) for name in ("share", "group share", "difference", "effect")
    ]
    return [*held, *(f"{figures[name]['worth']:.2f}" for name in ("share", "effect"))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help="run only the trials whose names start so")
    speak_plainly()
    complete = run_once("coverage", {name: partial(run, t) for name, t in TRIALS.items()}, parser.parse_args().trials)
    header = ["Corpus, labelled requests, tagger", "Shares", "By group", "Differences", "Effects"]
    rows = [[name, *_cells(result)] for name in TRIALS if (result := stored("coverage", name))]
    fill_page("analysis.md", {"coverage": markdown_table([*header, "Worth: shares", "Worth: effects"], rows)}, complete)
