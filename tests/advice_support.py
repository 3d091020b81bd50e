"""Advice on drafts whose tags are given, so that no test depends on a model's numbers."""

from hf_persuasion import HierarchicalConfig
from hf_persuasion.analysis.suggestions.advisor import Advisor
from hf_persuasion.data.request import Request
from hf_persuasion.labelling.strategies import DEFINITIONS

PAPERS = ("other", "credibility", "reciprocity", "concreteness", "impact", "politeness")
APPEALS = tuple(DEFINITIONS)
LOANS = {
    "requests": 900,
    "strategies": {"concreteness": 0.97, "reciprocity": 0.56, "politeness": 0.48, "other": 0.5, "emotion": 0.1},
    "details": {"repayment date": 0.62, "amount": 0.5},
    "own_voice": True,
    "tested": 800,
    "findings": [],
}


def finding(shape, *strategies, effect=0.08):
    interval = {"low": effect - 0.03, "high": effect + 0.04}
    return {"shape": shape, "strategies": strategies, "effect": effect, "requests": 1234} | interval


def tagged(text, labels=None):
    """A label may be a dict of probabilities, the likeliest first."""
    sentences = Request.from_text(text).sentences
    chances = [own if isinstance(own, dict) else {own: 1.0} for own in labels or ["concreteness"] * len(sentences)]
    return [
        {"text": sentence, "label": next(iter(own)), "probabilities": own}
        for sentence, own in zip(sentences, chances, strict=True)
    ]


def review(text, labels=None, familiar=True, strategies=APPEALS, definitions=None, **evidence):
    config = HierarchicalConfig(
        strategies=list(strategies), definitions=definitions or {}, evidence={"advice": LOANS | evidence}
    )
    return Advisor(config).advise(text, tagged(text, labels), familiar)


def advise(*arguments, **options):
    return review(*arguments, **options).suggestions


def added(*arguments, **options):
    return [offer["edit"]["sentence"] for offer in advise(*arguments, **options)]
