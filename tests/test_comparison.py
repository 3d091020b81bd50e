import json

import numpy as np
import pytest
from advice_support import APPEALS, finding, tagged

from hf_persuasion import compare, load_pipeline
from hf_persuasion.analysis import suggestions
from hf_persuasion.analysis.comparison import pair_record, record_at
from hf_persuasion.analysis.comparison.record import share_of_pairs
from hf_persuasion.data.request import Request
from hf_persuasion.judging.training_rows import CROSS_VALIDATED
from hf_persuasion.models.outcome_kinds import AMOUNT, YES_NO


def band(gap, low):
    return {"gap": gap, "pairs": 1200, "value": low + 0.05, "low": low, "high": low + 0.1}


BANDS = (band(0.02, 0.48), band(0.1, 0.6))
NEED, SAD, MEMBER, REPAY = "I need a van.", "I am sad.", "I am a member.", "I will repay it."
SENTENCES = {
    NEED: "concreteness",
    SAD: "emotion",
    MEMBER: "credibility",
    REPAY: "reciprocity",
    "I will not repay.": "reciprocity",
    "It hurts.": {"concreteness": 0.55, "emotion": 0.45},
    "Thanks!": "politeness",
    "Thank you!": "other",
    "Hello.": "other",
}


def requests_with(outcomes, **fields):
    fields = {"within": [str(index // 4) for index in range(len(outcomes))]} | fields
    return [
        Request([f"request {index}"], outcome=float(outcome), **{name: own[index] for name, own in fields.items()})
        for index, outcome in enumerate(outcomes)
    ]


def calls(record):
    return [record_at(own["gap"], record["bands"])[1] for own in record["bands"]]


@pytest.fixture
def ranked(bundled, monkeypatch):
    """Compares texts that are their own scores, so that no test depends on a model's numbers."""

    def results(pipe, inputs, **options):
        for request in inputs:
            score, _, note = request["text"].partition(" ")
            yield {"score": None if score == "-" else float(score), "note": note or None, "sentences": []}

    def run(*texts, within=True, bands=BANDS):
        monkeypatch.setattr(bundled.model.config, "evidence", {"pairs": {"within": within, "bands": list(bands)}})
        return compare(texts, bundled)

    monkeypatch.setattr(suggestions, "honest_results", results)
    return run


@pytest.fixture
def compared(bundled, monkeypatch):
    """Compares versions made of `SENTENCES`, each of which scores less than the one before."""

    def results(pipe, inputs, **options):
        for index, request in enumerate(inputs):
            labels = [SENTENCES[sentence] for sentence in Request.from_text(request["text"]).sentences]
            yield {"score": 0.8 - 0.2 * index, "note": None, "sentences": tagged(request["text"], labels)}

    def run(*texts, findings=()):
        monkeypatch.setattr(bundled.model.config, "strategies", list(APPEALS))
        monkeypatch.setattr(bundled.model.config, "evidence", {"advice": {"findings": findings}})
        return compare(texts, bundled)

    monkeypatch.setattr(suggestions, "honest_results", results)
    return run


def test_what_differs_is_shown_without_a_winner(compared):
    result = compared(f"{NEED} {SAD} {MEMBER} Thanks! Hello.", f"Thanks! {NEED}\n{MEMBER} {REPAY}")
    first, second = result["versions"]
    assert (result["best"], result["verdict"], first["changes"]) == (None, "no evidence", [])
    assert [(own["change"], own["text"], own["position"]) for own in second["changes"]] == [
        ("moved", "Thanks!", 0),
        ("removed", SAD, 1),
        ("removed", "Hello.", 4),
        ("added", REPAY, 3),
    ]
    assert (second["gained"], second["lost"]) == (["reciprocity"], ["emotion"])


@pytest.mark.parametrize(
    ("texts", "findings", "best"),
    [
        ((NEED, f"{NEED} {REPAY}"), [finding("has", "reciprocity")], 1),
        ((f"{NEED} {SAD}", NEED), [finding("has", "emotion", effect=-0.1)], 1),
        ((f"{NEED} {MEMBER}", f"{MEMBER} {NEED}"), [finding("first", "credibility")], 1),
        ((NEED, f"{NEED} {SAD}", f"{NEED} {REPAY}"), [finding("has", "reciprocity")], 2),
        ((NEED, f"{NEED} I will not repay."), [finding("has", "reciprocity")], None),
        ((f"{NEED} Thanks!", f"{NEED} Thank you!"), [finding("has", "politeness")], None),
        ((f"{NEED} It hurts.", f"{NEED} {SAD}"), [finding("has", "emotion")], None),
        ((f"{NEED} {SAD}", f"{NEED} {REPAY}"), [finding("has", "reciprocity"), finding("has", "emotion")], None),
        ((f"{NEED} {MEMBER}", f"{MEMBER} {SAD}"), [finding("first", "credibility")], None),
    ],
)
def test_a_finding_names_a_winner_only_where_the_versions_clearly_differ_in_it(compared, texts, findings, best):
    result = compared(*texts, findings=findings)
    assert result["best"] == best
    if best is not None:
        assert (result["versions"][0]["index"], result["versions"][0]["rank"]) == (best, 1)
        assert "1,234 requests" in result["note"]


def test_a_clear_gap_is_called_with_its_record_and_close_versions_share_a_rank(ranked):
    result = ranked("0.30", "0.60", "0.35", "- Junk.")
    assert result["best"] == 1
    assert [(own["index"], own["rank"]) for own in result["versions"]] == [(1, 1), (2, 2), (0, 2), (3, None)]
    assert "65% of 1,200 held-out pairs (95% interval 60% to 70%)" in result["note"]
    assert result["note"].endswith("Not comparable with these: version 4 has no score.")


def test_a_record_of_different_requests_names_no_winner(ranked):
    result = ranked("0.1", "0.9", within=False)
    assert (result["best"], result["verdict"], result["pairs"][0]["called"]) == (None, "no evidence", False)
    assert [own["rank"] for own in result["versions"]] == [1, 1]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"0.8 {CROSS_VALIDATED}", "trained on only one"),
        ("- Junk.", "2 has no score"),
        ("0.8 by [date]", "2 has no score"),
    ],
)
def test_not_comparable(ranked, text, why):
    result = ranked("0.2", text)
    assert (result["best"], result["verdict"]) == (None, "not comparable")
    assert result["note"].startswith("Not comparable")
    assert why in result["note"]


def test_a_model_without_outcomes_still_shows_what_differs(cli, make_model, tokenizer, tmp_path):
    make_model(outcome=None).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    shown = cli("compare", "--model", tmp_path, "--text", f"{NEED} {SAD}", "--text", f"{NEED} {REPAY}")
    assert shown.startswith("Not comparable: versions 1 and 2 have no score")
    assert f"- {SAD}" in shown
    assert f"+ {REPAY}" in shown


def test_the_best_version_beats_every_other(ranked):
    assert ranked("0.9", "0.5", f"0.2 {CROSS_VALIDATED}")["best"] is None


@pytest.mark.parametrize(
    ("texts", "options", "why"),
    [
        (("0.50", "0.55", "0.2"), {}, "versions 2 and 1: at this gap the higher score won 53%"),
        (("0.50", "0.50"), {}, "no record of doing better"),
        (("0.50", "0.55"), {"bands": (band(0.02, 0.6), band(0.1, 0.45))}, "coin"),
    ],
)
def test_too_close_to_call(ranked, texts, options, why):
    result = ranked(*texts, **options)
    assert result["best"] is None
    assert result["note"].startswith("Too close to call")
    assert why in result["note"]


def test_a_record_grows_with_the_gap_and_noise_has_none():
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.2, 0.8, 3000)
    record = pair_record(scores, requests_with(rng.random(3000) < scores), YES_NO, 0)
    rights = [own["value"] for own in record["bands"]]
    assert rights == sorted(rights)
    assert rights[-1] == pytest.approx(0.84, abs=0.03)
    assert all(calls(record))
    assert record_at(0.001, record["bands"]) == (None, False)
    noise = [pair_record(scores[:300], requests_with(rng.random(300) < 0.5), YES_NO, seed) for seed in range(60)]
    assert sum(any(calls(record)) for record in noise) <= 3


def test_requests_in_no_experiment_give_no_record():
    scores = np.linspace(0, 1, 200)
    assert pair_record(scores, requests_with(scores > 0.5, within=[None] * 200), YES_NO, 0)["bands"] == []


@pytest.mark.parametrize("knows_versions", [True, False])
def test_click_rates_are_paired_within_their_experiment(knows_versions):
    rng = np.random.default_rng(0)
    levels, (effects, noise) = np.repeat(rng.uniform(0.005, 0.03, 300), 4), rng.normal(0, 0.0001, (2, 1200))
    requests = requests_with(levels + effects)
    record = json.loads(json.dumps(pair_record(levels + (effects if knows_versions else noise), requests, AMOUNT, 0)))
    assert record["within"]
    assert sum(own["pairs"] for own in record["bands"]) == pytest.approx(0.9 * 300 * 6, abs=2)
    assert calls(record) == [knows_versions] * 4


def test_copies_and_rare_successes_do_not_pass_for_many_pairs():
    rng = np.random.default_rng(0)
    scores = rng.random(400)
    requests = requests_with(rng.random(400) < scores)
    once, copied = (pair_record(np.tile(scores, n), requests * n, YES_NO, 0)["bands"][-1] for n in (1, 8))
    assert copied["high"] - copied["low"] > 0.7 * (once["high"] - once["low"])
    assert not any(calls(pair_record(scores, requests_with(scores > 0.99), YES_NO, 0)))
    assert share_of_pairs(np.ones(12), np.arange(12), 12 + np.arange(12))["low"] < 0.85


def test_requests_without_a_score_or_an_outcome_are_left_out():
    scores, requests = np.linspace(0, 1, 200), requests_with(np.arange(200) % 3 == 0)
    padded = pair_record([*scores, np.nan, 0.5], [*requests, requests[0], Request(["x"])], YES_NO, 0)
    assert padded == pair_record(scores, requests, YES_NO, 0)
    assert pair_record([], [], YES_NO, 0)["bands"] == pair_record(scores * 0, requests, YES_NO, 0)["bands"] == []


def test_the_commands_take_context(cli, make_model, tokenizer, tmp_path):
    field = {
        "name": "amount",
        "kind": "number",
        "mean": 0.0,
        "scale": 900.0,
        "low": 0,
        "high": 9e3,
        "has_missing": False,
    }
    make_model(context=[field]).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["I need 80 dollars for rent. Thank you kindly.", "I need 80 dollars for food. You get 90 back by Friday."]
    pipe = load_pipeline(tmp_path)
    plain, given = (compare(texts, pipe, context)["versions"][0]["score"] for context in (None, {"amount": 1200}))
    assert f"{plain:.0%}" != f"{given:.0%}"
    flags = ("--model", tmp_path, "--text", texts[0], "--set", "amount=$1,200")
    assert f"success {given:.0%}" in cli("compare", *flags, "--text", texts[1])
    assert f"success {pipe({'text': texts[0], 'context': {'amount': 1200}})['score']:.0%}" in cli("suggest", *flags)
    assert "one version" in cli("compare", *flags, status=1)
    assert "\x1b" not in cli("compare", *flags, "--text", "I need rent \x1b[2J")
