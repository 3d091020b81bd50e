import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, TEXTS, close_to, made_up_rows, read_jsonl

from hf_persuasion import load_pipeline
from hf_persuasion.analysis.suggestions import diff, suggest, suggest_for_table
from hf_persuasion.analysis.suggestions.edit_rules import Draft
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.request import STRATEGIES, Request
from hf_persuasion.models.splitter import MAX_CHARACTERS

FACTS = ["I need $150 for rent.", "Payment comes on Friday.", "I can send back fifty extra.", "I still owe a friend."]
DEPENDENT = ["It is urgent.", "So I am stuck.", "They never told me."]
LOOSE = ["Life is hard.", "My cat sleeps a lot", "Thanks a lot!", "Pre-arranged with a lender."]


def edits(sentences, pipe):
    text = "\n\n".join(sentences)
    draft = Draft(text, pipe(text)["sentences"])
    return [*draft.additions(STRATEGIES), *draft.deletions(), *draft.moves()]


@given(st.lists(st.sampled_from(FACTS + DEPENDENT + LOOSE), min_size=1, max_size=6, unique=True))
def test_no_candidate_invents_drops_or_breaks_anything(bundled, sentences):
    for edit in edits(sentences, bundled):
        after = Request.from_text(edit.text).sentences
        assert set(FACTS) & set(sentences) <= set(after)
        assert max(Counter(after).values()) == 1
        for added in set(after) - set(sentences):
            assert edit.kind == "add"
            assert not re.search(r"\d|arranged", added)
            assert "[" in added or (added == "Thank you for reading." and "Thanks a lot!" not in sentences)
        for index, sentence in enumerate(sentences):
            if sentence in DEPENDENT and sentence in after and index:
                assert after[after.index(sentence) - 1] == sentences[index - 1]
                assert edit.kind == "delete" or set(sentences[:index]) <= set(after[: after.index(sentence)])


def test_all_three_kinds_are_offered_and_a_definite_reference_holds(bundled):
    found = edits(["Life is hard.", "I need a loan of $90 for rent."], bundled)
    assert {edit.kind for edit in found} == {"add", "delete", "reorder"}
    assert any("I will repay [amount] by [date]." in edit.text for edit in found)
    assert {edit.kind for edit in edits(["My car broke.", "The garage wants $90."], bundled)} == {"add"}


def test_a_deletion_does_not_gut_a_short_draft(bundled):
    found = edits(["My bike was stolen and I cannot get to work.", "Need about 300 till payday.", "Sorry."], bundled)
    assert [edit.subject for edit in found if edit.kind == "delete"] == [2]


def test_suggestions_are_ranked_and_their_changes_are_the_models(bundled):
    text = "Things have been rough lately. I need $150 for rent. My hours were cut at work."
    result = suggest(text, bundled)
    changes = [edit["score_change"] for edit in result["suggestions"]]
    assert 1 <= len(changes) <= 3
    assert changes == sorted(changes, reverse=True)
    assert changes == pytest.approx(
        [bundled(edit["text"])["score"] - result["score"] for edit in result["suggestions"]], abs=1e-5
    )


@pytest.mark.parametrize(
    "text",
    [
        "Necesito 200 euros para pagar el alquiler. Los devuelvo el viernes. Muchas gracias.",
        "Ich brauche Geld für die Miete und zahle es am Freitag zurück.",
        "我需要两百元付房租。",
        "Mitochondria generate adenosine triphosphate through oxidative phosphorylation.",
        "12345 !!!",
        "I need rent. " * 101,
    ],
    ids=lambda text: text[:12],
)
def test_text_far_from_the_model_is_declined(bundled, text):
    result = suggest(text, bundled)
    assert result["suggestions"] == []
    assert result["note"].startswith("Declined")


def test_it_says_when_no_edit_is_worth_making():
    indifferent = load_pipeline()
    indifferent.model.calibration.coefficients *= 1e-3
    assert suggest("I need $150 for rent.", indifferent)["note"].startswith("No edit is worth making")


def test_a_table_gets_what_each_draft_gets_alone(bundled):
    drafts = [*TEXTS, "12345 !!!", *(" ".join(row["sentences"]) for row in made_up_rows(40))]
    together = [result for _, result in suggest_for_table(Reader(drafts), bundled)]
    assert together == close_to([suggest(draft, bundled) for draft in drafts])
    assert {bool(result["suggestions"]) for result in together} == {True, False}


def test_no_edit_passes_the_length_limit(bundled):
    text = ("I need money for rent " * 5000)[:MAX_CHARACTERS]
    assert suggest(text, bundled)["suggestions"] == []


def test_diff():
    assert diff("One. Two.", "Two. Three.") == [("-", "One."), (" ", "Two."), ("+", "Three.")]


def test_a_file_gains_suggestions(cli, tmp_path):
    cli("suggest", ROOT / "examples" / "requests.csv", "--output", tmp_path / "out.jsonl")
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["id"] for row in rows] == ["001", "002", "003"]
    assert {tuple(edit) for row in rows for edit in row["persuasion_suggestions"]} == {
        ("kind", "text", "score_change", "reason")
    }
