"""Seeded simulations of the orderings ranking: how often it confirms a false ordering, and a planted one."""

import numpy as np
import pandas as pd

from hf_persuasion.analysis.adjustment import Adjustment
from hf_persuasion.analysis.orderings.ranking import rank_patterns
from hf_persuasion.data.request import Request

NAMES = np.array(["concreteness", "reciprocity", "impact", "credibility", "politeness", "other"])
PLANTED = ("credibility", "impact", "reciprocity")
SCENARIOS = ("shuffled", "length", "mix", "planted")


def simulate(scenario: str, seed: int, requests: int = 6000) -> tuple[list[list[str]], np.ndarray]:
    """Orders are far from random, as in real requests: politeness comes late and concreteness early."""
    rng = np.random.default_rng(seed)
    sequences = []
    for length in 1 + rng.binomial(9, rng.uniform(0.1, 0.55, requests)):
        labels = rng.choice(6, length, p=[0.39, 0.18, 0.12, 0.08, 0.16, 0.07])
        lateness = np.array([0, 0.6, 0.2, 0.3, 1.2, 0.4])[labels] + rng.normal(0, 0.6, length)
        sequences.append(NAMES[labels[lateness.argsort()]].tolist())
    chance = np.full(requests, 0.45)
    if scenario == "length":
        chance = np.array([0.8 if len(labels) < 3 else 0.25 + 0.2 * (len(labels) % 2) for labels in sequences])
    elif scenario == "mix":
        count = {name: np.array([labels.count(name) for labels in sequences]) for name in NAMES}
        odds = np.exp(
            1.2 * (count["politeness"] > 0) * count["reciprocity"]
            - 0.25 * count["concreteness"] ** 2
            + count["credibility"]
        )
        chance = odds / (1 + odds)
    elif scenario == "planted":
        pattern = " ".join(PLANTED)
        lacking = [index for index, labels in enumerate(sequences) if pattern not in " ".join(labels)]
        for index in rng.choice(lacking, len(lacking) - int(0.95 * requests), replace=False):
            place = rng.integers(len(sequences[index]))
            sequences[index][place : place + 2] = PLANTED
        chance = 0.4 + 0.2 * np.array([pattern in " ".join(labels) for labels in sequences])
    return sequences, rng.random(requests) < chance


def ranked(
    sequences: list[list[str]], outcomes: np.ndarray, seed: int = 0, clusters: np.ndarray | None = None
) -> pd.DataFrame:
    requests, outcomes = [Request(["A sentence."] * len(labels)) for labels in sequences], outcomes.astype(float)
    adjustment = Adjustment.of(requests, outcomes, np.arange(len(requests)) if clusters is None else clusters)
    return rank_patterns(sequences, outcomes, adjustment, seed)[0]


def confirmed_orderings(scenario: str, seed: int) -> list[str]:
    patterns = ranked(*simulate(scenario, seed), seed)
    return patterns.query("confirmed and kind != 'strategy'")["pattern"].tolist()


def confirmation_rate(scenario: str, runs: int = 100) -> dict[str, int]:
    found = [confirmed_orderings(scenario, seed) for seed in range(runs)]
    return {
        "runs": runs,
        "confirmed": sum(" ".join(PLANTED) in names if scenario == "planted" else bool(names) for names in found),
    }
