"""Seeded worlds with a known truth: how often `suggest` claims a gain that is not there, and finds one that is.

A world's tags stand in for a tagger's, with one in ten wrong.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from hf_persuasion.analysis.suggestions.advisor import Advisor
from hf_persuasion.analysis.suggestions.evidence import advice_evidence
from hf_persuasion.data.request import Request, Row
from hf_persuasion.models.configuration_persuasion import HierarchicalConfig
from hf_persuasion.models.outcome_kinds import YES_NO

from .common import Steps, Tables, markdown_table, stored

# Strategies differ in length and in where they come, as real ones do.
SENTENCES = {
    "concreteness": "My hours at a shop in town were cut to {n} a month when a new owner took over.",
    "impact": "Help would keep my heating on for {n} days.",
    "credibility": "I have been a member for {n} weeks.",
    "reciprocity": "I can give {n} hours of gardening.",
    "politeness": "Much obliged, reader {n}.",
}
NAMES = np.array(list(SENTENCES))
DRAFTS = [["concreteness", "impact"], ["politeness", "reciprocity"], NAMES.tolist(), NAMES[::-1].tolist()]
NULL_WORLDS = ("shuffled", "sentences", "characters", "context", "copies")
EFFECT = 0.15

_DESCRIPTIONS = {
    "shuffled": "Nothing",
    "sentences": "The number of sentences",
    "characters": "The number of characters",
    "context": "Context that goes with a strategy",
    "copies": "Nothing, with each request copied 8 times",
    "addition": "Having one strategy, by 15 points",
    "order": "Opening with one strategy, by 15 points",
}
_SIZES = [*((world, 2000) for world in NULL_WORLDS), ("addition", 2000), ("addition", 3000), ("order", 6000)]


def simulate(world: str, seed: int, size: int = 2000) -> tuple[list[Request], list[list[str]]]:
    rng = np.random.default_rng(seed)
    requests, tags = [], []
    for _ in range(size // 8 if world == "copies" else size):
        labels = rng.choice(5, 1 + rng.binomial(7, rng.uniform(0.15, 0.6)), p=[0.3, 0.2, 0.2, 0.15, 0.15])
        labels = labels[(np.array([0, 0.2, 0.3, 0.6, 1.2])[labels] + rng.normal(0, 0.6, len(labels))).argsort()]
        own = NAMES[labels].tolist()
        request = Request([SENTENCES[name].format(n=rng.integers(2, 1000)) for name in own])
        if world == "context":
            request.context = {"amount": float(rng.lognormal(5 - ("reciprocity" in own)))}
        request.outcome = float(rng.random() < _chance(world, request, own))
        requests.append(request)
        tags.append(NAMES[np.where(rng.random(len(own)) < 0.1, (labels + rng.integers(1, 5)) % 5, labels)].tolist())
    if world == "copies":
        return [replace(request) for request in requests * 8], tags * 8
    return requests, tags


def _chance(world: str, request: Request, labels: list[str]) -> float:
    if world == "sentences":
        return 0.8 if len(labels) < 3 else 0.25 + 0.2 * (len(labels) % 2)
    if world == "characters":
        return 0.25 + 0.5 * (len(request.text) > 170)
    if world == "context":
        return 1 / (1 + request.context["amount"] / 100)
    if world == "addition":
        return 0.4 + EFFECT * ("reciprocity" in labels)
    if world == "order":
        return 0.4 + EFFECT * (labels[0] == "credibility")
    return 0.45


def claimed_gains(world: str, seed: int, size: int = 2000) -> list[Row]:
    """Every suggestion with a `score_change`, over drafts that between them lack each strategy and each order."""
    evidence = advice_evidence(*simulate(world, seed, size), YES_NO, seed)
    advisor = Advisor(HierarchicalConfig(strategies=NAMES.tolist(), evidence={"advice": evidence}))
    claims = []
    for labels in DRAFTS:
        sentences = [{"text": SENTENCES[name].format(n=12), "label": name} for name in labels]
        offers = advisor.advise(" ".join(sentence["text"] for sentence in sentences), sentences).suggestions
        claims += [offer for offer in offers if offer["score_change"] is not None]
    return claims


def is_planted(world: str, offer: Row) -> bool:
    if world == "order":
        return offer["text"].startswith(SENTENCES["credibility"].format(n=12))
    return world == "addition" and offer["kind"] == "add" and offer["edit"]["about"] == "reciprocity"


def _row(world: str, size: int, runs: int = 100) -> list[object]:
    found = [claimed_gains(world, seed, size) for seed in range(runs)]
    planted = [gains[0] for own in found if (gains := [o["score_change"] for o in own if is_planted(world, o)])]
    false = sum(not all(is_planted(world, offer) for offer in own) for own in found)
    claims = [len(planted), f"{100 * np.mean(planted):.1f}"] if planted else ["", ""]
    return [_DESCRIPTIONS[world], f"{size:,}", false, *claims]


def steps() -> Steps:
    return {f"advising-{world}-{size}": partial(_row, world, size) for world, size in _SIZES}


def tables() -> Tables:
    header = ["The outcome depends on", "Requests", "False gain", "Planted edit found", "Points claimed"]
    return {"advising": markdown_table(header, [stored("results", step) for step in steps()])}
