"""How often `estimate`'s intervals hold the value that all the labels give, when all but a random sample are hidden."""

import warnings
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress

import numpy as np
import pandas as pd
import statsmodels.api as sm

from hf_persuasion.analysis.adjustment import Adjustment
from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.tables import ALL, Outcomes, Tagged, share_tables
from hf_persuasion.analysis.estimates.tags import word_tags
from hf_persuasion.analysis.estimates.words import WordTagger
from hf_persuasion.analysis.preparation import written_before
from hf_persuasion.analysis.scale import BINARY, Scale
from hf_persuasion.bundled import load_pipeline
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.request import Request, ordered_strategies
from hf_persuasion.judging.tags import predict

from .common import Steps, Tables, markdown_table, shared_table, stored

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
    outcomes = Outcomes(full, kept, usable, Scale(BINARY, "outcome", 0))
    tagger = WordTagger([text for request in requests for text in request.sentences], full.sentences)
    fixed = word_tags(full, 0, tagger).values if trial.tagger == "fixed" else None
    if trial.tagger == "bundled":
        fixed = predict(load_pipeline("persuasion-hier"), requests).in_codes(full.strategies).values

    def figures(labels: Labels, probabilities: np.ndarray) -> tuple[pd.DataFrame, int | None]:
        tagged = Tagged(labels, np.eye(len(full.strategies))[probabilities.argmax(1)], probabilities, True)
        shares, differences = share_tables(tagged, groups[full.sentences.owner], list(_GROUPS))
        effects, found = outcomes.effect_table(tagged)
        parts = {
            "share": shares[shares["group"] == ALL].rename(columns={"share": "value"}),
            "group share": shares[shares["group"] != ALL].rename(columns={"share": "value"}),
            "difference": differences.rename(columns={"difference": "value"}),
            "effect": effects.rename(columns={"effect": "value"}),
        }
        table = pd.concat([part.assign(figure=name) for name, part in parts.items()], ignore_index=True)
        return table, found.reference

    (truth, reference), results = figures(full, full.values), []
    for seed in range(count):
        rng = np.random.default_rng(seed)
        labels = _hide(full, trial, rng)
        if trial.tagger == "useless":
            probabilities = rng.dirichlet(np.ones(len(full.strategies)), len(full.known))
        else:
            probabilities = word_tags(labels, seed, tagger).values if fixed is None else fixed
        found, own_reference = figures(labels, probabilities)
        found["truth"], effects = truth["value"], found.index[found["figure"] == "effect"]
        if reference is not None:
            # Where a turn has one strategy, an effect is a difference from the reference that this sample chose.
            found.loc[effects[reference], "truth"] = 0
            found.loc[effects, "truth"] -= found.loc[effects[own_reference], "truth"]
        if labels.unlike_the_rest(probabilities, {"group": groups}):
            # A random sample that is taken for none gets no interval, which counts as a miss.
            found[["ci_low", "ci_high"]] = np.nan
        for name, widths in _labels_alone(labels, outcomes, own_reference).items():
            found.loc[found["figure"] == name, "alone"] = widths
        results.append(found if reference is None else found.drop(effects[own_reference]))
    return pd.concat(results).eval("held = ci_low - 1e-9 <= truth <= ci_high + 1e-9").eval("width = ci_high - ci_low")


def _hide(full: Labels, trial: Trial, rng: np.random.Generator) -> Labels:
    units = pd.factorize(np.array([request.group or str(row) for row, request in enumerate(full.requests)]))[0]
    chosen = np.isin(units, rng.choice(units.max() + 1, trial.size, replace=False))
    lengths = full.sentences.lengths
    shown = chosen * np.where(rng.random(len(lengths)) < trial.gaps, (lengths + 1) // 2, lengths)
    labels = replace(full)
    labels.clusters = full.clusters
    judged = full.sentences.position < shown[full.sentences.owner]
    labels.matrix = replace(full.matrix, values=full.values * judged[:, None], judged=judged)
    return labels


def _labels_alone(labels: Labels, outcomes: Outcomes, reference: int | None) -> dict[str, np.ndarray]:
    """The widths of statsmodels' cluster-robust intervals on the sample by itself."""

    def widths(y: np.ndarray, x: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            fit = sm.OLS(y, x).fit(cov_type="cluster", cov_kwds={"groups": clusters}, use_t=True)
            return np.where(x.any(0) & y.any(), np.ptp(fit.conf_int(), axis=1), np.nan)

    known, rows = labels.known, labels.whole[outcomes.rows]
    clusters, design = labels.clusters[labels.sentences.owner][known], outcomes.adjustment.design.select(rows)
    shares = np.concatenate([widths(column, np.ones((known.sum(), 1)), clusters) for column in labels.values[known].T])
    given = Adjustment.of(list(compress(outcomes.requests, rows)), design.outcomes, design.clusters).design.basis
    present = outcomes.presence(labels.values)[rows] * (np.arange(len(shares)) != reference)
    effects = widths(design.outcomes, np.column_stack((present, np.ones(len(given)), given)), design.clusters)
    # Our shares are those of a finite table, so the labels alone get the same credit.
    return {"share": shares * np.sqrt(1 - known.mean()), "effect": effects[: len(shares)]}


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


def steps() -> Steps:
    return {f"coverage-{name}": partial(run, trial) for name, trial in TRIALS.items()}


def tables() -> Tables:
    header = ["Corpus, labelled requests, tagger", "Shares", "By group", "Differences", "Effects"]
    rows = [[name, *_cells(stored("results", f"coverage-{name}"))] for name in TRIALS]
    return {"coverage": markdown_table([*header, "Worth: shares", "Worth: effects"], rows)}
