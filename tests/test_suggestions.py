import json
import re
from unittest.mock import ANY

import pytest
from advice_support import LOANS, added, advise, finding, review
from hypothesis import given
from hypothesis import strategies as st
from support import LABELS, ROOT, TEXTS, close_to, made_up_rows, read_jsonl

from hf_persuasion import HierarchicalConfig, load_pipeline
from hf_persuasion.analysis.suggestions import apply_edit, diff, suggest, suggest_for_table
from hf_persuasion.analysis.suggestions.advisor import Advisor
from hf_persuasion.analysis.suggestions.edits import new_edit
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.request import Request
from hf_persuasion.models.reasons import ALL_AFTERWORDS, FAMILIAR, NO_SIGNAL, TOO_SHORT, UNFAMILIAR, notes
from hf_persuasion.models.splitter import MAX_CHARACTERS

RENT = "I need $150 for rent. My hours were cut at the shop."
REPAY = "I will repay [amount] by [date]."
OFFER = "In return I can [what you can offer]."
ADD = new_edit("add", "reciprocity", OFFER)
PROOF = "I can show [your record or proof]."


@pytest.fixture(scope="module")
def pipe():
    pipe = load_pipeline("persuasion-hier")
    pipe.model.config.evidence = pipe.model.config.evidence | {"advice": LOANS}
    return pipe


def test_without_a_finding_it_asks_for_what_is_usual_and_claims_nothing():
    repay, thanks, proof = offers = advise(RENT)
    assert repay["text"] == f"{RENT} {REPAY}"
    assert re.search(r"6 in 10 requests .* say when they will repay", repay["reason"])
    assert "5 in 10" in thanks["reason"]
    assert "in 10" not in proof["reason"]
    assert [(offer["score_change"], offer["finding"]) for offer in offers] == [(None, None)] * 3
    assert "no edit was confirmed" in review(RENT).note


def test_a_complete_draft_gets_no_edit_even_where_one_sentence_does_several_things():
    assert advise("I need $150 for rent, can send proof and will pay it back on Friday, thanks.") == []
    assert added("I need $150 for rent. I will pay you back. Thanks.") == [REPAY, PROOF]


def test_it_does_not_ask_for_what_a_sentence_may_already_do():
    config = HierarchicalConfig(evidence={"advice": LOANS | {"strategies": {"impact": 0.9}}})

    def asks(text, chance):
        sentences = [{"text": text, "label": "other", "probabilities": {"impact": chance}}]
        return bool(Advisor(config).advise(text, sentences).suggestions)

    assert asks("I need a van.", 0.1)
    assert not asks("I need a van.", 0.4)
    assert not asks("I need a van so that I can work.", 0.1)


def test_a_gain_is_the_findings_estimate_and_comes_first():
    findings = [finding("has", "emotion"), finding("has", "identity", effect=0.12)]
    identity, emotion, usual = advise(RENT, findings=findings)
    assert [offer["score_change"] for offer in (identity, emotion, usual)] == [0.12, 0.08, None]
    assert re.search(r"1,234 requests.*\+8.0 points.*\+5.0 points to \+12.0 points", emotion["reason"])
    assert "no gain" not in review(RENT, findings=findings).note
    for options in ({"labels": ["identity", "emotion"]}, {"familiar": False}):
        assert {offer["score_change"] for offer in advise(RENT, findings=findings, **options)} == {None}


def test_what_goes_with_failure_is_neither_added_nor_deleted():
    findings = [finding("has", "politeness", effect=-0.1), finding("has", "concreteness", effect=-0.1)]
    assert added(RENT, findings=findings) == [REPAY, PROOF]


@pytest.mark.parametrize(
    "text",
    [
        "Could I borrow your ladder this weekend? The gutters are full.",
        "A new ladder costs $90, which I cannot spare. Could I borrow yours?",
        "I can't afford to rent a van. Can anyone lend me one for 2 days?",
        "My dog needs surgery. The vet wants $2,400.",
        "I need $2,400 for my dog's surgery, and any donation helps.",
    ],
)
@pytest.mark.parametrize("findings", [[], [finding("has", "reciprocity")]])
def test_only_a_loan_of_money_is_asked_about_repayment(text, findings):
    assert not any("repay" in offer["text"] + offer["reason"] for offer in advise(text, findings=findings))


def test_a_sentence_suits_the_writer_and_the_setting():
    assert added("We need cash for our rent.")[:2] == [
        "We will repay [amount] by [date].",
        "We are asking for [amount].",
    ]
    assert OFFER in added(RENT, details={"repayment date": 0.05})
    assert added("Marie sells rice in a market.", own_voice=False)[0].startswith("[Your own sentence: offer")


def test_a_users_codebook_is_advised_in_its_own_words():
    names = ["ask", "social proof", "politeness", "Non-strategic", "no need"]
    definitions = {"social proof": "Says who else helped. [Names] count.", "politeness": "Uses a title."}
    options = {"strategies": names, "definitions": definitions, "details": {}}
    evidence = dict.fromkeys(names, 0.7)
    sentences = [{"text": "Lend a hand.", "label": "ask"}]
    config = HierarchicalConfig(evidence={"advice": LOANS | {"strategies": evidence}}, **options)
    proof, title = Advisor(config).advise("Lend a hand.", sentences).suggestions
    assert "7 in 10" in proof["reason"]
    assert "Says who else helped" in proof["reason"]
    assert "Uses a title" in title["reason"]
    assert Request.from_text(proof["text"]).sentences == ["Lend a hand.", "[Your own sentence: social proof]."]


@pytest.mark.parametrize(
    "marked",
    [
        "Hi Pat,\n\nCould I borrow a ladder?\n\nMy gutters are full.| \n\nLove,\nSam\n",
        "Could I borrow a ladder?| Love, Sam",
        "Could I borrow a ladder?| Thanks! Sam",
        "Could I borrow a ladder?|\nlove, sam",
        "Could I borrow a ladder?|\n\n- Sam",
        "Could I borrow a ladder?|\n\nSam Reyes\n555-010-0199\nSent from my phone",
        "Could I borrow a ladder?|\r\n\r\nThank you so much.\r\n\r\nKind regards,\r\nDr. Sam Reyes\r\nFlat 4, Elm St",
        "Could I borrow a ladder?|\n\nUn abrazo,\nÁlvaro",
        "Could I borrow a ladder?|\n\nYours sincerely\nSam\n\nP.S. Say hello to Tom. I miss him.",
        "Could I borrow a ladder?| Any help is appreciated. Have a good day!",
        "Could I borrow a ladder?|\n\nEDIT: found one. It is red.",
        "Hello! Could I borrow a ladder, thanks.|",
        "<p>Could I borrow a ladder?|</p><p>Love,<br>Sam</p>",
        "I love ladders. Love is what I have for ladders.|",
        "I need these:\n- Ladder\n- Rope¶",
        "I need these:\n1. A ladder.\n2. A rope.¶\n\nCheers,\nSam",
        "could i borrow a ladder¶",
    ],
)
def test_an_addition_ends_the_body(marked):
    text = marked.replace("|", "").replace("¶", "")
    assert apply_edit(text, ADD) == marked.replace("|", f" {OFFER}").replace("¶", f"\n\n{OFFER}")


def test_an_edit_follows_a_changed_text_until_it_no_longer_applies():
    edit = json.loads(json.dumps(advise(RENT)[0]["edit"]))
    assert apply_edit("I need $90.\n\nLove, Sam", edit) == f"I need $90. {REPAY}\n\nLove, Sam"
    for changed in (
        f"{RENT} {REPAY}",
        f"{RENT} I will repay all by then.",
        "I can pay it back on Friday.",
        " ",
        "<br>",
    ):
        assert apply_edit(changed, edit) is None
    assert apply_edit("a " * (MAX_CHARACTERS // 2), edit) is None


ORDERED = "I need a van. I am a member.\n\nWork is slow.\n\nLove,\nSam"


@pytest.mark.parametrize(
    "found",
    [
        finding("first", "credibility"),
        finding("before", "credibility", "impact"),
        finding("before", "impact", "credibility", effect=-0.08),
        finding("first", "impact", effect=-0.08),
    ],
)
def test_a_move_needs_a_finding_and_keeps_the_paragraphs(found):
    labels = ["impact", "credibility", *["other"] * (len(Request.from_text(ORDERED).sentences) - 2)]
    assert {offer["kind"] for offer in advise(ORDERED, labels)} == {"add"}
    move = advise(ORDERED, labels, findings=[found])[0]
    assert move["text"] == "I am a member. I need a van.\n\nWork is slow.\n\nLove,\nSam"
    assert move["finding"]["low"] < move["score_change"] == 0.08 < move["finding"]["high"]
    assert apply_edit(move["text"], move["edit"]) is None
    assert apply_edit("I need a van.", move["edit"]) is None


def test_a_move_does_not_undo_another_finding():
    findings = [finding("first", "credibility", effect=0.2), finding("last", "credibility")]
    assert advise("I need a van. I am a member.", ["impact", "credibility"], findings=findings)[0]["kind"] == "add"


@pytest.mark.parametrize(
    "text",
    [
        "My car broke. The garage wants $90.",
        "My car broke. It is old.",
        "I owe a garage. I must pay the garage.",
        "Hello all. I am a member.",
        "I need a van.\n\nLove, Sam",
        "I need a van. EDIT: got one.",
    ],
)
def test_a_move_breaks_no_reference_greeting_or_sign_off(text):
    first, second = Request.from_text(text).sentences
    assert apply_edit(text, new_edit("reorder", "a", second, before=first)) is None
    assert apply_edit(text, new_edit("reorder", "a", first, after=second)) is None


@pytest.mark.parametrize(
    "text",
    ["I need a van. Work is slow.\n\nI am a member.", "- I need a van.\n- Work is slow.\n- I am a member."],
)
def test_a_move_splits_no_paragraph_or_list(text):
    _, second, third = Request.from_text(text).sentences
    assert apply_edit(text, new_edit("reorder", "a", third, before=second)) is None


def test_a_move_does_not_run_two_sentences_together():
    assert apply_edit("I need a van. Work is slow", new_edit("reorder", "a", "Work is slow", "I need a van.")) is None


PARTS = ["I need $150.", "I am behind on payments.", "Work is slow", "It is urgent!", "Thanks.", "Love, Sam", "Hi,"]


@given(
    st.lists(
        st.tuples(st.sampled_from(PARTS), st.sampled_from([" ", "\n", "\n\n", "\r\n\r\n"])),
        min_size=1,
        unique_by=lambda part: part[0],
    ),
    st.randoms(use_true_random=False),
)
def test_no_edit_deletes_invents_or_merges_paragraphs(parts, rng):
    text = "".join(sentence + gap for sentence, gap in parts)
    before = Request.from_text(text).sentences
    labels = rng.choices(["impact", "credibility", "other"], k=len(before))
    findings = [finding(rng.choice(["first", "last"]), "impact"), finding("has", "scarcity")]
    for offer in advise(text, labels, findings=findings):
        sentence, edited = offer["edit"]["sentence"], offer["text"]
        if offer["kind"] == "add":
            assert re.sub(rf"( |\n\n|\r\n\r\n){re.escape(sentence)}", "", edited) == text
            assert "[" in sentence or sentence == "Thank you for reading."
            assert not re.search(r"\d", sentence)
        else:
            assert sorted(edited) == sorted(text)
            assert sorted(Request.from_text(edited).sentences) == sorted(before)
            assert len(re.split(r"\n\s*\n", edited)) == len(re.split(r"\n\s*\n", text))


def test_the_note_says_that_a_score_is_no_grade_to_raise(pipe):
    result = suggest(RENT, pipe)
    assert result["score_note"] is None
    assert "not a grade" in result["note"] == result["advice_note"]


def test_a_blank_is_never_scored_or_offered_twice(pipe):
    first = suggest(RENT, pipe)
    assert first["score"] == pytest.approx(pipe(RENT)["score"])
    again = suggest(first["suggestions"][0]["text"], pipe)
    assert again["score"] is None
    assert "fill in [amount], [date]" in again["note"]
    assert all(offer["text"].count(REPAY) == 1 for offer in again["suggestions"])


@pytest.mark.parametrize(
    "text",
    [
        "Necesito 200 euros para pagar el alquiler. Los devuelvo el viernes. Muchas gracias.",
        "我需要两百元付房租。",
        "Mitochondria generate adenosine triphosphate through oxidative phosphorylation.",
        "12345 !!!",
        "",
        "I need rent. " * 101,
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_request_gets_a_note_and_no_advice(pipe, text):
    result = suggest(text, pipe)
    assert result["suggestions"] == []
    assert result["checklist"] == []
    assert result["note"]


@pytest.mark.parametrize(
    ("reason", "text", "changes"),
    [
        (FAMILIAR, RENT, {0.08, None}),
        (NO_SIGNAL, RENT, {0.08, None}),
        (UNFAMILIAR, "Could I borrow your ladder?", {None}),
        (UNFAMILIAR, "Ich bin im Minus und brauche Geld.", set()),
        (TOO_SHORT, "!", set()),
        (ALL_AFTERWORDS, "EDIT: I have the money.", set()),
    ],
)
def test_why_there_is_no_score_decides_what_advice_is_left(monkeypatch, reason, text, changes):
    def results(pipe, inputs, **options):
        for result in pipe(inputs):
            sentences = [sentence | {"label": "other"} for sentence in result["sentences"]]
            yield {"score": None, "note": note, "sentences": sentences}

    monkeypatch.setattr("hf_persuasion.analysis.suggestions.honest_results", results)
    pipe = load_pipeline("persuasion-hier")
    note = notes(pipe.model.config)[reason]
    pipe.model.config.evidence["advice"] = LOANS | {"findings": [finding("has", "credibility")]}
    result = suggest(text, pipe)
    assert {offer["score_change"] for offer in result["suggestions"]} == changes
    assert (result["note"] or "").startswith(note or "")
    assert changes or result["note"] == note


def test_a_model_without_evidence_says_so():
    config = HierarchicalConfig(strategies=list(LABELS))
    *_, offers, note = Advisor(config).advise("Lend a hand.", [{"text": "Lend a hand.", "label": "ask"}])
    assert [(offer["edit"]["about"], offer["score_change"]) for offer in offers] == [(n, None) for n in LABELS[1:]]
    assert not any(" in 10" in offer["reason"] for offer in offers)
    assert "carries no findings" in note


def test_a_table_gets_what_each_draft_gets_alone(pipe):
    drafts = [*TEXTS, "12345 !!!", *(" ".join(row["sentences"]) for row in made_up_rows(20))]
    together = [result for _, result in suggest_for_table(Reader(drafts), pipe)]
    assert together == close_to([suggest(draft, pipe) | {"sentences": ANY} for draft in drafts])
    assert {bool(result["suggestions"]) for result in together} == {True, False}


def test_diff():
    assert diff("One. Two.", "Two. Three.") == [("-", "One."), (" ", "Two."), ("+", "Three.")]


def test_a_file_gains_suggestions_and_plain_advice(cli, tmp_path):
    cli("suggest", ROOT / "examples" / "requests.csv", "--output", tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["id"] for row in rows] == ["001", "002", "003"]
    offers = [(offer, row["persuasion_advice"]) for row in rows for offer in row["persuasion_suggestions"]]
    assert offers
    for row in rows:
        lacking = [own["point"] for own in row["persuasion_checklist"] if not own["found"]]
        assert (row["persuasion_not_found"] or "") == "; ".join(lacking)
    assert all(offer["edit"]["sentence"] in cell and offer["reason"] in cell for offer, cell in offers)


def test_a_users_file_is_not_replaced(pipe, tmp_path):
    (tmp_path / "mine.csv").write_text("budget\n5\n")
    with pytest.raises(ValueError, match="overwrite"):
        suggest([RENT], pipe, output=tmp_path / "mine.csv")
    suggest([RENT], pipe, output=tmp_path / "mine.csv", overwrite=True)
    assert REPAY in (tmp_path / "mine.csv").read_text()
