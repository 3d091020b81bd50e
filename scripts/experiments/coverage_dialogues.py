"""How often intervals hold the values from all the labels, with several codes and 30 labelled dialogues."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.tables import ALL, Outcomes, Tagged, share_tables
from hf_persuasion.analysis.estimates.tags import word_tags
from hf_persuasion.analysis.estimates.together import together_table
from hf_persuasion.analysis.estimates.words import WordTagger
from hf_persuasion.analysis.scale import BINARY, Scale
from hf_persuasion.data.request import Request, ordered_strategies, several

from .common import Figures, markdown_table, shared_table, stored

_LABELLED = 30
_FIGURES = ("share", "side's share", "difference", "pair", "effect")
_KEYS = ["figure", "group", "strategy", "other_strategy"]


@dataclass(frozen=True)
class Trial:
    """The "words" tagger is fitted to each draw. The "fixed" one is cross-fitted once, on all the labels."""

    title: str
    corpus: str
    tagger: str
    draws: int = 200
    shuffled: bool = False


TRIALS = {
    "casino-words": Trial("CaSiNo, word tagger", "casino", "words"),
    "casino-fixed": Trial("CaSiNo, fixed tagger", "casino", "fixed"),
    "casino-useless": Trial("CaSiNo, useless tagger", "casino", "useless"),
    "turns-fixed": Trial("CaSiNo, a turn a message, grouped by dialogue", "turns", "fixed"),
    "fundraiser-words": Trial("Charity's fundraiser, word tagger", "fundraiser", "words", 100),
    "fundraiser-fixed": Trial("Charity's fundraiser, fixed tagger", "fundraiser", "fixed"),
    "fundraiser-shuffled": Trial("... with shuffled outcomes", "fundraiser", "fixed", 100, shuffled=True),
    "charity-fixed": Trial("Charity by speaker, fixed tagger", "charity", "fixed", 100),
}


@cache
def labelled(corpus: str) -> Labels:
    if corpus == "turns":
        turns = shared_table("tables/casino").sort_values("doc", kind="stable").itertuples()
        requests = [Request([turn.text], [several(turn.labels)], group=str(turn.doc)) for turn in turns]
        return replace(labelled("casino"), requests=requests)
    if corpus == "casino":
        turns = shared_table("tables/casino").rename(columns={"doc": "dialogue", "text": "sentence"})
    else:
        turns = shared_table("tables/charity_dialogues")
        turns = turns if corpus == "charity" else turns[turns["speaker"] == corpus]
    requests = [
        Request(
            own["sentence"].tolist(),
            list(map(several, own["labels"])),
            float(own["gave"].iloc[0]) if corpus == "fundraiser" else None,
            speakers=own["speaker"].tolist() if corpus == "charity" else None,
        )
        for _, own in turns.groupby("dialogue")
    ]
    return Labels(requests, ordered_strategies(requests), [], multi_label=True)


@cache
def _word_tagger(corpus: str) -> WordTagger:
    full = labelled(corpus)
    return WordTagger([text for request in full.requests for text in request.sentences], full.sentences)


@cache
def fixed_tags(corpus: str) -> np.ndarray:
    return word_tags(labelled(corpus), 0, _word_tagger(corpus)).values


def _figures(labels: Labels, probabilities: np.ndarray, outcomes: Outcomes | None) -> pd.DataFrame:
    tagged = Tagged(labels, 1.0 * (probabilities > 0.5), probabilities, True)
    sides, names = pd.factorize(pd.Series([name for r in labels.requests for name in r.speakers or ()]))
    shares, differences = share_tables(tagged, sides if len(names) else None, list(names))
    parts = {
        "share": shares[shares["group"] == ALL].rename(columns={"share": "value"}),
        "side's share": shares[shares["group"] != ALL].rename(columns={"share": "value"}),
        "difference": differences.rename(columns={"difference": "value"}),
    }
    if outcomes:
        parts["effect"] = outcomes.effect_table(tagged)[0].rename(columns={"effect": "value"}).dropna(subset="q_value")
    elif not len(names):
        pairs = together_table(tagged)
        parts["pair"] = pairs.assign(value=pairs["excess"], ci_low=pairs["excess_low"], ci_high=pairs["excess_high"])
    table = pd.concat([part.assign(figure=name) for name, part in parts.items()])
    return table.reindex(columns=[*_KEYS, "value", "ci_low", "ci_high", "confirmed"]).fillna(dict.fromkeys(_KEYS, ""))


def draws(trial: Trial) -> pd.DataFrame:
    """A row for each figure that a draw gives."""
    full, results, truth, outcomes = labelled(trial.corpus), [], None, None
    dialogues = labelled("casino" if trial.corpus == "turns" else trial.corpus).sentences
    for seed in range(trial.draws):
        rng = np.random.default_rng(seed)
        if truth is None or trial.shuffled:
            outcomes = _outcomes(full, rng if trial.shuffled else None) if trial.corpus == "fundraiser" else None
            truth = _figures(full, full.values, outcomes)[[*_KEYS, "value"]].rename(columns={"value": "truth"})
        labels = replace(full)
        judged = np.isin(dialogues.owner, rng.choice(len(dialogues), _LABELLED, replace=False))
        labels.clusters = full.clusters
        labels.matrix = replace(full.matrix, values=full.values * judged[:, None], judged=judged)
        if trial.tagger == "words":
            probabilities = word_tags(labels, seed, _word_tagger(trial.corpus)).values
        else:
            probabilities = fixed_tags(trial.corpus) if trial.tagger == "fixed" else rng.random(full.values.shape)
        found = _figures(labels, probabilities, outcomes).merge(truth)
        if labels.unlike_the_rest(probabilities, {}):
            # A random sample that is taken for none gets no interval, which counts as a miss.
            found[["ci_low", "ci_high"]] = np.nan
        results.append(found.assign(draw=seed))
    return pd.concat(results).eval("held = ci_low - 1e-9 <= truth <= ci_high + 1e-9").eval("width = ci_high - ci_low")


def _outcomes(full: Labels, shuffler: np.random.Generator | None) -> Outcomes:
    given = [request.outcome for request in full.requests]
    given = shuffler.permutation(given) if shuffler else given
    requests = [replace(request, outcome=own) for request, own in zip(full.requests, given, strict=True)]
    kept = [np.ones(len(request.sentences), bool) for request in requests]
    return Outcomes(replace(full, requests=requests), kept, np.ones(len(kept), bool), Scale(BINARY, "gave", 0))


def run(trial: Trial) -> Figures:
    """`worst` is of the figures that at least half the draws give, and `confirming` counts draws that confirm any."""
    result = {}
    for name, rows in draws(trial).groupby("figure"):
        own = rows.groupby(_KEYS)["held"].agg(["mean", "size"])
        result[name] = {
            "held": rows["held"].mean(),
            "worst": own["mean"][2 * own["size"] >= trial.draws].min(),
            "given": len(rows) / trial.draws,
            "width": rows["width"].median(),
            "confirming": rows["draw"][rows["confirmed"].eq(True)].nunique(),
        }
    return result


def steps() -> dict[str, Callable[[], Figures]]:
    return {f"dialogues-{name}": partial(run, trial) for name, trial in TRIALS.items()}


def tables() -> dict[str, str | None]:
    def cells(found: Figures) -> list[str]:
        return ["{held:.1%} ({worst:.1%})".format(**found[name]) if name in found else "" for name in _FIGURES]

    results = {trial: stored("results", f"dialogues-{name}") for name, trial in TRIALS.items()}
    rows = [[trial.title, trial.draws, *cells(found)] for trial, found in results.items() if found]
    header = ["Corpus and tagger", "Draws", "Shares", "By speaker", "Differences", "Pairs", "Effects"]
    return {"coverage-dialogues": markdown_table(header, rows) if rows else None}
