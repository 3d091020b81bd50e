"""Outputs, advice and comparisons with several codes, whole messages and dialogues."""

import numpy as np
import pytest
from advice_support import APPEALS, LOANS, finding
from support import LABELS, TEXTS, made_up_rows, read_jsonl, write_jsonl

from hf_persuasion import (
    HierarchicalConfig,
    InputError,
    PersuasionPipeline,
    ReadOptions,
    analyze,
    compare,
    edits,
    suggest,
)
from hf_persuasion.analysis.suggestions.advisor import Advisor
from hf_persuasion.analysis.suggestions.evidence import advice_evidence
from hf_persuasion.analysis.tagging import describe_coverage
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.request import Request, several
from hf_persuasion.models.outcome_kinds import YES_NO

# Two codes always apply, and two never.
BOTH = [0, 2, 0, 2]
TALK = [
    {"id": "a", "who": "Ann", "text": "Thank you kindly. I need 80 dollars for rent."},
    {"id": "b", "who": "Bo", "text": "Work was slow."},
    {"id": "a", "who": "Bo", "text": "My phone bill went up."},
    {"id": "a", "who": "Ann", "text": "I will return 90 on Friday."},
]
SPEAKERS = {"speaker_column": "who"}


@pytest.fixture
def pipe_of(make_model, tokenizer):
    return lambda **changes: PersuasionPipeline(
        model=make_model(**changes), tokenizer=tokenizer, task="persuasion", device="cpu"
    )


def saved(pipe, folder):
    pipe.save_pretrained(folder / "model")
    return folder / "model"


@pytest.mark.parametrize(
    ("thresholds", "tag", "ticks"), [(BOTH, "ask; story", [1, 0, 1, 0]), ([2] * 4, "none", [0] * 4)]
)
def test_several_codes_are_counted_ticked_and_shown(cli, pipe_of, tmp_path, thresholds, tag, ticks):
    pipe = pipe_of(thresholds=thresholds)
    [row] = analyze(TEXTS[:1], pipe, as_frame=True).to_dict("records")
    assert [row[f"persuasion_count_{code}"] for code in LABELS] == [3 * tick for tick in ticks]
    assert row["persuasion_order"] == " > ".join([tag] * 3)
    chances = [pipe("Thanks!", top_k=None)["sentences"][0]["probabilities"][code] for code in LABELS]
    [made] = analyze(["Thanks!"], pipe, rows="sentences")
    [own] = analyze([{"sentence": "Thanks!"}], pipe, as_frame=True).to_dict("records")
    for row, start in ((made, ""), (own, "persuasion_")):
        assert (row["persuasion_strategy"], [row[f"persuasion_has_{code}"] for code in LABELS]) == (tag, ticks)
        assert [row[f"{start}p_{code}"] for code in LABELS] == chances
    assert f"{tag:<6}  Thanks!" in cli("analyze", "--text", "Thanks!", "--model", saved(pipe, tmp_path))


@pytest.mark.parametrize("codes", [LABELS, LABELS[:1]])
@pytest.mark.parametrize("rows", ["requests", "sentences"])
def test_our_ticks_are_never_peoples_labels(pipe_of, tmp_path, rows, codes):
    pipe = pipe_of(strategies=list(codes), thresholds=BOTH[: len(codes)])
    analyze([{"sentence": text} for text in TEXTS[:2]], pipe, output=(path := tmp_path / "out.csv"), rows=rows)
    assert not any(request.labelled for request in Reader(path, ReadOptions(multi_label=True)).requests())
    ticks = [f"persuasion_has_{code}" for code in codes]
    for named in (ticks, "persuasion_strategy"):
        with pytest.raises(InputError, match="a model's tags, not"):
            Reader(path, ReadOptions(multi_label=True, label_column=named)).requests()


def test_a_message_model_never_splits_and_another_unit_is_refused(pipe_of):
    whole = pipe_of(unit="message")
    pieces = Request.from_text(TEXTS[0]).sentences
    for data in ([TEXTS[0]], [{"sentences": pieces}], [{"id": 1, "sentence": piece} for piece in pieces]):
        assert [row["text"] for row in analyze(data, whole, rows="sentences")] == [TEXTS[0]]
    for pipe, unit in ((whole, "sentence"), (pipe_of(), "message")):
        with pytest.raises(InputError, match="whole messages"):
            analyze(TEXTS, pipe, ReadOptions(unit=unit))


def test_the_side_that_a_model_did_not_learn_is_refused(pipe_of):
    with pytest.raises(InputError, match="only what 'Ann' says"):
        analyze(TALK, pipe_of(speaker="Ann"), ReadOptions(**SPEAKERS, speaker="Bo"))


@pytest.mark.parametrize("unit", ["sentence", "message"])
def test_a_dialogues_rows_come_back_in_order_each_with_its_own_tags(pipe_of, unit):
    frame = analyze(TALK, pipe_of(unit=unit), ReadOptions(**SPEAKERS), as_frame=True)
    assert frame[["id", "who", "text"]].to_dict("records") == TALK
    for turn, own, tags in zip(TALK, frame["persuasion_sentences"], frame["persuasion_strategy"], strict=True):
        assert " ".join(sentence["text"] for sentence in own) == turn["text"]
        assert {sentence["speaker"] for sentence in own} == {turn["who"]}
        assert tags == " > ".join(sentence["label"] for sentence in own)
    assert len(frame["persuasion_sentences"][0]) == (2 if unit == "sentence" else 1)


@pytest.mark.parametrize("remembered", [False, True])
def test_the_other_side_stays_untagged_and_moves_no_score(cli, pipe_of, tmp_path, remembered):
    pipe = pipe_of(speaker="Ann" if remembered else None, thresholds=BOTH)
    read = ReadOptions(**SPEAKERS, speaker=None if remembered else "ann")
    analyze(TALK, pipe, read, output=tmp_path / "out.jsonl", explain=True)
    rows = read_jsonl(tmp_path / "out.jsonl")
    assert [row["persuasion_count_ask"] for row in rows] == [2, None, None, 1]
    assert [row["persuasion_has_ask"] for row in rows] == [1, None, None, 1]
    assert [row["persuasion_note"] for row in rows[1:3]] == ["Not tagged: only what Ann says is studied."] * 2
    assert rows[0]["persuasion_score"] == pytest.approx(pipe(f"{TALK[0]['text']} {TALK[3]['text']}")["score"])
    found = [
        (row["speaker"], row["persuasion_strategy"])
        for row in analyze(TALK, pipe, read, rows="sentences", explain=True)
    ]
    assert found == [("Ann", "ask; story")] * 2 + [("Bo", None), ("Ann", "ask; story"), ("Bo", None)]
    flags = ["--speaker-column", "who", *([] if remembered else ["--speaker", "ann"])]
    shown = cli("analyze", write_jsonl(tmp_path / "in.jsonl", TALK), "--model", saved(pipe, tmp_path), *flags)
    assert f"  {'':10}  Bo: My phone bill went up.\n  ask; story  Ann: I will" in shown


def test_what_cannot_be_advised_on_is_refused(pipe_of, tmp_path):
    whole = pipe_of(unit="message")
    result = suggest(TEXTS[0], whole)
    assert (result["suggestions"], result["checklist"]) == ([], [])
    assert "whole messages" in result["advice_note"]
    with pytest.raises(InputError, match="whole messages"):
        suggest(TEXTS, whole, as_frame=True)
    with pytest.raises(InputError, match="dialogues"):
        suggest(TALK, pipe_of(), ReadOptions(**SPEAKERS), output=tmp_path / "out.csv")
    for pipe in (whole, pipe_of(thresholds=BOTH)):
        with pytest.raises(InputError, match="one strategy each"):
            edits(made_up_rows(20), pipe)


@pytest.mark.parametrize(("labels", "asked"), [([], True), (["concreteness", "emotion"], False)])
def test_advice_goes_by_the_codes_that_apply_and_not_by_the_likeliest(labels, asked):
    evidence = LOANS | {"findings": [finding("has", "emotion"), finding("last", "concreteness", effect=0.5)]}
    config = HierarchicalConfig(strategies=list(APPEALS), thresholds=[0.5] * 11, evidence={"advice": evidence})
    text = "I need $80 for rent."
    sentence = {"text": text, "label": "concreteness" if labels else "emotion", "labels": labels}
    advisor = Advisor(config)
    offers = advisor.advise(text, [sentence | {"probabilities": {sentence["label"]: 0.3}}]).suggestions
    assert any(offer["finding"] for offer in offers) == asked
    assert [gain.pattern.shape for gain in advisor.gains] == ["has"]


def test_a_second_code_can_be_a_finding():
    rows = made_up_rows(600)
    requests = [Request(row["sentences"], outcome=row["outcome"]) for row in rows]
    labels = [[several(["ask", tag] if tag != "story" else []) for tag in row["strategies"]] for row in rows]
    evidence = advice_evidence(requests, labels, YES_NO)
    assert evidence["strategies"]["offer"] == round(np.mean(["offer" in row["strategies"] for row in rows]), 3)
    assert "none" not in evidence["strategies"]
    assert {own["shape"] for own in evidence["findings"]} == {"has"}
    assert ["offer"] in [own["strategies"] for own in evidence["findings"] if own["effect"] > 0]


def test_versions_gain_and_lose_every_code(cli, pipe_of, tmp_path):
    pipe, texts = pipe_of(thresholds=BOTH), ["", "Thank you kindly."]
    _, longer = sorted(compare(texts, pipe)["versions"], key=lambda version: version["index"])
    assert (longer["gained"], longer["lost"]) == (["ask", "story"], [])
    shown = cli("compare", "--text", texts[0], "--text", texts[1], "--model", saved(pipe, tmp_path))
    assert "+ Thank you kindly. (ask; story)" in shown


LEARNED = {"speaker": "Ann", "speaker_column": "who", "id_column": "pair"}
PAIRS = [{"pair": turn["id"], "who": turn["who"], "text": turn["text"]} for turn in TALK]


@pytest.mark.parametrize("unit", ["sentence", "message"])
def test_a_model_of_dialogues_needs_no_flags(pipe_of, tmp_path, unit):
    said = analyze(PAIRS, pipe_of(unit=unit), ReadOptions(**LEARNED), as_frame=True)
    assert analyze(PAIRS, pipe_of(unit=unit, **LEARNED), as_frame=True).equals(said)
    counts = analyze(PAIRS, pipe_of(**LEARNED), output=tmp_path / "a.csv")
    assert describe_coverage(counts).startswith("Tagged 1 dialogue,")
    assert said["persuasion_score"].notna().tolist() == [True, False, False, True]


def test_a_model_of_dialogues_tags_a_plain_list_and_scores_none_of_it(pipe_of, caplog):
    pipe = pipe_of(**LEARNED)
    for result in (*analyze(TEXTS[:2], pipe, explain=True), suggest(TEXTS[0], pipe)):
        assert result["score"] is None and "whole dialogues" in result["note"]
    frame = analyze(TEXTS[:2], pipe, as_frame=True)
    assert frame["persuasion_score"].isna().all() and frame["persuasion_order"].all()
    assert "on its own as what 'Ann' says" in caplog.text


@pytest.mark.parametrize("kept", ["pair", "who"])
def test_a_model_of_one_side_asks_who_spoke(pipe_of, kept):
    rows = [{kept.replace("who", "role"): turn[kept], "text": turn["text"]} for turn in PAIRS]
    with pytest.raises(InputError, match=r"no column says who spoke.*--speaker-column"):
        analyze(rows, pipe_of(**LEARNED))


def test_a_model_of_both_sides_joins_turns_without_their_speakers(pipe_of):
    rows = [{"pair": turn["pair"], "text": turn["text"]} for turn in PAIRS]
    assert [len(own["sentences"]) for own in analyze(rows, pipe_of(**LEARNED | {"speaker": None}))] == [4, 1]
