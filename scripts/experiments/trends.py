"""Simulates `estimate`'s slopes, its comparisons with the rest, its regression and its advice on more labels."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.periods import Periods
from hf_persuasion.analysis.estimates.planning import more_to_label
from hf_persuasion.analysis.estimates.tables import Outcomes, Tagged, share_tables
from hf_persuasion.analysis.estimates.trends import Trends
from hf_persuasion.analysis.scale import BINARY, Scale
from hf_persuasion.data.request import Request
from hf_persuasion.labelling.matrix import LabelMatrix, Origin

from .common import Steps, Tables, markdown_table, stored

CODES = ["a", "b", "c", "d", "e"]
_SHARES, _RISE = np.array([0.4, 0.25, 0.2, 0.12, 0.03]), np.array([-0.1, 0.1, 0, 0, 0])
_YEARS, _GROUPS, _WIDTH = 12, 12, 0.05


@dataclass(frozen=True)
class World:
    """A tag is wrong with chance `wrong`. With `drift`, ever more of them become "c". `early` of the years are rare."""

    labelled: int = 200
    size: int = 3000
    wrong: float = 0.2
    drift: float = 0.0
    early: int = 0
    authors: int = 0
    skipped: float = 0.0


WORLDS = {
    "200 labelled": World(),
    "50 labelled": World(50),
    "All labelled": World(3000),
    "The tagger's errors drift": World(drift=0.4),
    "... and early years have few labels or none": World(100, drift=0.4, early=6),
    "A useless tagger": World(wrong=1),
    "60 authors, each of one time and group": World(authors=60),
    "One sampled sentence in 30 is skipped": World(skipped=1 / 30),
}


class Table:
    """One table of a world, whose shares change over the years and whose outcome follows a price and a shop."""

    def __init__(self, world: World, seed: int) -> None:
        self.world, self.rng = world, np.random.default_rng(seed)
        rng, count = self.rng, world.authors or world.size
        self.clusters = np.arange(world.size) % count
        often = np.where(np.arange(_YEARS) < world.early, 0.02, 1)
        self.years = rng.choice(_YEARS, count, p=often / often.sum())[self.clusters]
        often = 1 / np.arange(1, _GROUPS + 1)
        self.groups = np.unique(rng.choice(_GROUPS, count, p=often / often.sum()), return_inverse=True)[1][
            self.clusters
        ]
        lengths = rng.integers(1, 7, world.size)
        owner = np.arange(world.size).repeat(lengths)
        late = self.years[owner] / (_YEARS - 1)
        usual = _SHARES + np.outer(late, _RISE)
        # A writer has habits, so a cluster's sentences are alike.
        habits = rng.gamma(8 * usual[np.unique(owner, return_index=True)[1]][:count])[self.clusters[owner]]
        codes = (habits.cumsum(1) < rng.random((len(owner), 1)) * habits.sum(1, keepdims=True)).sum(1)
        tags = np.where(rng.random(len(owner)) < world.wrong, rng.integers(len(CODES), size=len(owner)), codes)
        tags = np.where(rng.random(len(owner)) < world.drift * late, 2, tags)
        self.truth, self.tags = np.eye(len(CODES))[codes], np.eye(len(CODES))[tags]
        self.probabilities = softmax(3 * self.tags + rng.normal(size=self.tags.shape), axis=1)

        uses = np.bincount(owner, codes == 1) > 0
        prices, shops = rng.normal(uses), np.where(rng.random(world.size) < 0.2 + 0.3 * uses, "x", "y")
        won = rng.random(world.size) < 0.3 + 0.2 * uses + 0.1 * np.tanh(prices) + 0.1 * (shops == "x")
        self.requests = [
            Request(["word"] * length, outcome=float(outcome), context={"price": price, "shop": str(shop)})
            for length, outcome, price, shop in zip(lengths, won, prices, shops, strict=True)
        ]
        self.order, self.owner = rng.permutation(world.size), owner

    def tagged(self, count: int) -> Tagged:
        """With labels on the first `count` requests of one random order."""
        drawn = np.sort(self.order[:count])
        judged = np.isin(self.owner, drawn)
        if count < self.world.size:
            judged &= self.rng.random(len(judged)) >= self.world.skipped
        labels = Labels(self.requests, CODES, drawn.tolist(), drawn.tolist())
        labels.clusters, labels.draws = self.clusters, np.arange(self.world.size)
        labels.matrix = LabelMatrix(CODES, self.truth * judged[:, None], judged, Origin.PEOPLE, "")
        return Tagged(labels, self.tags, self.probabilities, True)

    def regression(self, tagged: Tagged) -> pd.DataFrame:
        kept = [np.ones(len(request.sentences), bool) for request in self.requests]
        outcomes = Outcomes(tagged.labels, kept, np.ones(len(kept), bool), Scale(BINARY, "outcome", 0))
        return outcomes.regression_table(*outcomes.effect_table(tagged))


def _coefficient(row: Any) -> float:
    if row.term == "price":
        return 0.1 * (np.tanh(float(row.value)) - np.tanh(float(row.against)))
    return {"b": 0.2, "shop": 0.1 if row.value == "x" else -0.1}.get(row.term, 0)


def trial(world: World, seed: int) -> dict[str, float]:
    table = Table(world, seed)
    tagged, names = table.tagged(world.labelled), [str(group) for group in range(table.groups.max() + 1)]
    slopes = Trends.of("year", Periods.of(2010.0 + table.years), tagged).slopes
    moved = table.rng.permutation(table.years[: table.clusters.max() + 1])[table.clusters]
    shuffled = Trends.of("year", Periods.of(2010.0 + moved), tagged).slopes
    groups = table.groups[tagged.labels.sentences.owner]
    shares, gaps = share_tables(tagged, groups, names)
    true = _RISE / (_YEARS - 1)
    found = {
        "held": ((slopes["ci_low"] <= true) & (true <= slopes["ci_high"])).mean(),
        "false": slopes["confirmed"][true == 0].any(),
        "found": slopes["confirmed"][true != 0].mean(),
        "shuffled": shuffled["confirmed"].any(),
        "groups": gaps["confirmed"].any(),
    }
    fitted = table.regression(tagged).dropna(subset="std_error")
    true = np.array([_coefficient(row) for row in fitted.itertuples()])
    found["terms"] = ((fitted["ci_low"] <= true) & (true <= fitted["ci_high"]))[fitted["kind"] == "context"].mean()
    found["errors"] = ((fitted["estimate"] - true).abs() <= 1.96 * fitted["std_error"]).mean()
    if world.labelled < world.size:
        more = more_to_label(shares, tagged, groups, _WIDTH)[: len(CODES)].max()
        table.world = replace(world, skipped=0)
        after = share_tables(table.tagged(world.labelled + more), None, [])[0]
        found["width"] = (after["ci_high"] - after["ci_low"]).max()
        found["reached"] = found["width"] <= _WIDTH
    return found


def run(world: World, runs: int = 200) -> dict[str, float]:
    return pd.DataFrame([trial(world, seed) for seed in range(runs)]).astype(float).mean().to_dict()


def _cells(found: dict[str, float]) -> list[str]:
    cells = [f"{found[name]:.1%}" for name in ("held", "found", "false", "shuffled", "groups", "terms", "errors")]
    return [*cells, f"{100 * found['width']:.1f} ({found['reached']:.0%})" if "width" in found else ""]


def steps() -> Steps:
    return {f"trends-{name}": partial(run, world) for name, world in WORLDS.items()}


def tables() -> Tables:
    header = ["World", "Slope held", "Trend found", "False trend", "Shuffled dates", "False group", "Context held"]
    rows = [[name, *_cells(stored("results", f"trends-{name}"))] for name in WORLDS]
    return {"trends": markdown_table([*header, "Within 1.96 errors", "Width after more"], rows)}
