"""Seeded worlds with a known truth: how often `estimate` confirms an effect that is not there, and one that is."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import pandas as pd

from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.estimates.tables import Outcomes, Tagged
from hf_persuasion.data.request import Request
from hf_persuasion.models.outcome_kinds import YES_NO

from .advising import NAMES, SENTENCES
from .common import Steps, Tables, markdown_table, stored

DRIVER = "impact"
WORLDS = {
    "presence": "Whether one strategy is used",
    "count": "How many times one strategy is used",
    "headlines": "Whether one strategy is used, in requests of one sentence",
    "group": "A group, which also drives a strategy",
    "period": "The month, which also drives a strategy",
    "experiment": "The experiment, which also drives a strategy",
}
_SETTINGS = {"group": 6, "period": 24, "experiment": 400}
_SIZE, _LABELLED = 2000, 200


def simulate(world: str, seed: int, size: int = _SIZE) -> list[Request]:
    rng = np.random.default_rng(seed)
    settings = rng.integers(_SETTINGS.get(world, 1), size=size)
    leaning = rng.uniform(-1, 1, settings.max() + 1)[settings] * (world in _SETTINGS)
    requests = []
    for number, (setting, lean) in enumerate(zip(settings.tolist(), leaning, strict=True)):
        odds = np.array([0.3, 0.2 * 4**lean, 0.2, 0.15, 0.15])
        tags = rng.choice(NAMES, 1 if world == "headlines" else rng.integers(2, 6), p=odds / odds.sum()).tolist()
        gain = 0.35 * lean + 0.15 if world in _SETTINGS else 0.25 * (DRIVER in tags)
        chance = 0.2 + 0.2 * tags.count(DRIVER) if world == "count" else 0.35 + gain
        request = Request([SENTENCES[tag].format(n=number) + " ah" * rng.integers(12) for tag in tags], tags)
        request.outcome = float(rng.random() < chance)
        if world == "group":
            request.context = {"region": f"region {setting}"}
        elif world == "period":
            request.time = datetime(2020 + setting // 12, 1 + setting % 12, 1) + timedelta(int(rng.integers(28)))
        elif world == "experiment":
            request.within = str(setting)
        requests.append(request)
    return requests


def effects(requests: list[Request], labelled: int, seed: int) -> pd.DataFrame:
    """The first `labelled` keep their labels, and the tagger gets about one tag in six wrong."""
    rng, truth = np.random.default_rng(seed), Labels(requests, NAMES.tolist(), []).values
    tags = np.where(rng.random((len(truth), 1)) < 0.8, truth, rng.permutation(truth))
    shown = [request if row < labelled else replace(request, strategies=None) for row, request in enumerate(requests)]
    labels, kept = Labels(shown, NAMES.tolist(), []), [np.ones(len(request.sentences), bool) for request in requests]
    outcomes = Outcomes(labels, kept, np.ones(len(requests), bool), YES_NO)
    return outcomes.effect_table(Tagged(labels, tags, 0.8 * tags + 0.04, True))[0]


def rates(world: str, runs: int = 100, size: int = _SIZE) -> dict[str, list[int]]:
    """In how many worlds something false, and the true effect, is confirmed: with a sample labelled, and with all."""
    false, true = np.zeros((2, 2), int)
    for seed in range(runs):
        requests = simulate(world, seed, size)
        for column, labelled in enumerate((_LABELLED, size)):
            confirmed = set(effects(requests, labelled, seed).query("confirmed")["strategy"])
            false[column] += bool(confirmed if world in _SETTINGS else confirmed - {DRIVER})
            true[column] += DRIVER in confirmed
    return {"false": false.tolist(), "true": true.tolist()}


def steps() -> Steps:
    return {f"confirming-{world}": partial(rates, world) for world in WORLDS}


def tables() -> Tables:
    rows = [
        [described, *found["false"], *(["", ""] if world in _SETTINGS else found["true"])]
        for world, described in WORLDS.items()
        for found in [stored("results", f"confirming-{world}")]
    ]
    header = ["The outcome depends on", "False, 200 labelled", "False, all labelled", "Found, 200 labelled"]
    return {"confirming": markdown_table([*header, "Found, all"], rows)}
