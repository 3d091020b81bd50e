import json
from dataclasses import replace

import numpy as np
import pytest
from experiments.advising import EFFECT, NULL_WORLDS, claimed_gains, is_planted, simulate
from support import made_up_rows

from hf_persuasion import Settings, compare, load_pipeline, suggest, train
from hf_persuasion.analysis.suggestions.evidence import advice_evidence
from hf_persuasion.data.clusters import cluster_numbers
from hf_persuasion.data.request import Request
from hf_persuasion.models.outcome_kinds import AMOUNT, YES_NO
from hf_persuasion.stats.confirmation import confirm, deal


def world(outcome, size=800, **fields):
    """`outcome` and each field are functions of a request's number, its tags and a standard normal draw."""
    requests, tags = simulate("shuffled", 0, size)
    draws = np.random.default_rng(2).normal(size=size)
    fields = {"outcome": outcome, **fields}
    return [
        replace(request, **{name: make(index, own, draw) for name, make in fields.items()})
        for index, (request, own, draw) in enumerate(zip(requests, tags, draws, strict=True))
    ], tags


def found(requests, tags, kind=AMOUNT):
    return [(own["shape"], *own["strategies"]) for own in advice_evidence(requests, tags, kind, 0)["findings"]]


@pytest.mark.parametrize("name", NULL_WORLDS)
def test_no_gain_is_claimed_where_there_is_none(name):
    assert [claimed_gains(name, seed, 1200) for seed in range(2)] == [[], []]


@pytest.mark.parametrize(("name", "size"), [("addition", 4000), ("order", 6000)])
def test_the_planted_edit_and_no_other_is_offered(name, size):
    offers = claimed_gains(name, 0, size)
    assert offers
    assert all(is_planted(name, offer) for offer in offers)
    assert offers[0]["score_change"] == pytest.approx(EFFECT, abs=0.07)


def test_an_effect_is_in_the_outcomes_own_units_however_small():
    for scale, effect in ((0.01, 0.002), (100, 20)):
        requests, tags = world(lambda _, own, draw, s=scale: s * (1 + 0.2 * ("impact" in own) + 0.05 * draw))
        [finding] = advice_evidence(requests, tags, AMOUNT, 0)["findings"]
        assert finding["low"] < finding["effect"] == pytest.approx(effect, rel=0.15)
        assert finding["effect"] < finding["high"] < 1.2 * finding["effect"]
        assert finding["requests"] == sum(len(own) > 1 for own in tags)


@pytest.mark.parametrize(
    "fields",
    [
        {"context": lambda _, own, draw: {"region": "north" if "impact" in own else "south", "unused": None}},
        {"within": lambda index, own, draw: f"{'impact' in own} {index % 40}"},
        {"time": lambda index, own, draw: index + 1000 * ("impact" in own)},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_what_the_setting_explains_is_no_finding(fields):
    def outcome(_, own, draw):
        return 10 + ("impact" in own) + draw

    assert found(*world(outcome)) == [("has", "impact")]
    assert found(*world(outcome, **fields)) == []


def test_an_effect_within_experiments_is_found_under_large_differences_between_them():
    def outcome(index, own, draw):
        return np.exp(5 + index // 4 % 7 + 0.1 * ("impact" in own) + 0.1 * draw)

    assert found(*world(outcome, within=lambda index, *_: str(index // 4))) == [("has", "impact")]


def test_a_loan_that_was_agreed_beforehand_is_no_finding():
    requests, tags = world(lambda _, own, draw: 10 + ("impact" in own) + draw)
    for request, own in zip(requests, tags, strict=True):
        request.sentences[0] += " Prearranged." if "impact" in own else " Preoccupied."
    assert found(requests, tags) == []


def test_words_written_after_the_outcome_teach_nothing():
    requests, tags = simulate("shuffled", 0, 600)
    before = advice_evidence(requests, tags, YES_NO, 0)
    for request, own in zip(requests, tags, strict=True):
        if request.outcome:
            request.sentences.append("EDIT: funded, I will repay $5 on Friday.")
            own.append("politeness")
    assert advice_evidence(requests, tags, YES_NO, 0) == before


@pytest.mark.parametrize("effect", [3, -3])
def test_an_order_that_tells_in_one_half_alone_is_not_confirmed(effect):
    first = deal(cluster_numbers(world(lambda *_: 0.0)[0]), 2, 0) == 0

    def outcome(rows):
        return lambda index, own, draw: 20 + draw + effect * (rows[index] - 0.1) * (own[0] == "impact")

    assert found(*world(outcome(first | True))) == [("first", "impact")]
    assert ("first", "impact") not in found(*world(outcome(first)))


def test_what_seems_to_go_with_failure_is_not_listed_as_usual_even_unconfirmed(monkeypatch):
    requests, tags = world(lambda _, own, draw: 10 + draw - ("impact" in own))
    monkeypatch.setattr("hf_persuasion.analysis.suggestions.evidence.confirm", lambda p, share: confirm(p * 0 + 1))
    evidence = advice_evidence(requests, tags, AMOUNT, 0)
    assert evidence["findings"] == []
    assert "impact" not in evidence["strategies"]
    assert "impact" in advice_evidence(requests, tags, None, 0)["strategies"]


def test_without_outcomes_it_holds_shares_and_none_of_the_text():
    texts = ["Zebulon needs $5. I will repay on Friday."] * 30 + ["Zebulon needs a hand. I will repay."] * 20 + [""]
    requests = [Request.from_text(text) for text in texts]
    evidence = advice_evidence(requests, [["ask", "offer"]] * 10 + [["ask", "ask"]] * 40 + [[]], YES_NO, 0)
    assert evidence["strategies"] == {"ask": 1, "offer": 0.2}
    assert evidence["details"] == {"repayment date": 0.6, "amount": 0.6}
    assert (evidence["requests"], evidence["tested"], evidence["own_voice"]) == (50, 0, True)
    assert "Zebulon" not in json.dumps(evidence, allow_nan=False)
    assert advice_evidence(requests[:5], [["ask", "ask"]] * 5, None, 0)["strategies"] == {}


def test_a_trained_model_quotes_its_finding_and_calls_a_clear_pair(tiny_encoder, tmp_path):
    settings = Settings(teacher=None, base_model=tiny_encoder, outcome_model="fast", epochs=3, learning_rate=0.02)
    train(made_up_rows(400), tmp_path / "model", settings)
    pipe = load_pipeline(tmp_path / "model")
    draft = "I need 85 dollars for rent. Thank you kindly."
    [offer] = [own for own in suggest(draft, pipe)["suggestions"] if own["score_change"] is not None]
    assert offer["edit"]["about"] == "offer"
    assert offer["score_change"] == pytest.approx(0.7, abs=0.1)
    assert compare([draft, f"{draft} I will return 90 on Friday."], pipe)["best"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_an_opening_that_only_shares_a_tag_with_what_works_is_no_finding_about_order(seed):
    rng, requests, tags = np.random.default_rng(seed), [], []
    for number in range(3000):
        opening = [("We are raising money for a roof.", "impact"), ("Our neighbour told us of a roof.", "concreteness")]
        parts = [opening[rng.integers(2)], (f"Will you give {number}?", "ask")]
        parts[1:1] = [("Every gift feeds a family here.", "impact")] * (works := rng.integers(2))
        parts += [("The hall is a century old now.", "concreteness")] * rng.integers(2)
        sentences, labels = zip(*parts, strict=True)
        requests.append(Request(list(sentences), outcome=float(rng.random() < (0.3, 0.6)[works])))
        tags.append(labels)
    assert {own["shape"] for own in advice_evidence(requests, tags, YES_NO, seed)["findings"]} <= {"has"}
