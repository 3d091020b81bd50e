"""Codes that look like "unlabelled", rejections, and what annotation tools mean by their offsets and columns."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sheets import read_sheet
from small_tables import read, refusal, saved
from test_reading_labels import annotation, labels_of, sentence_rows, task

from hf_persuasion import agreement, sample
from hf_persuasion.data.reader import ReadOptions
from hf_persuasion.errors import InputError
from hf_persuasion.labelling.joining import read_labelled


def coded_by(**coders):
    return [
        {"id": number, "sentence": f"Sentence {number}.", "coder": coder, "strategy": label}
        for coder, labels in coders.items()
        for number, label in enumerate(labels)
    ]


def codebook(*codes):
    return [{"strategy": code, "definition": "Some words."} for code in codes]


def as_lines(folder, rows):
    return saved(folder, "\n".join(map(json.dumps, rows)), "export.jsonl")


@pytest.mark.parametrize("codes", [["-1", "0", "1"], ["-1", "1"], ["-1", "-2", "0", "1", "2"], ["-", "+"]])
def test_the_end_of_a_scale_is_a_question_that_a_flag_or_a_codebook_answers(codes):
    rows = sentence_rows(codes * 2)
    error = refusal(rows, f"row 1: .*'{codes[0]}' may be a code")
    assert labels_of(rows, **{error.option: error.choices}) == codes * 2
    for listed, first in ((codes, codes[0]), ([*codes[1:], "other"], None)):
        requests = read_labelled(rows, codebook=codebook(*listed)).corpus.requests
        assert [request.tags[0] for request in requests] == [first, *codes[1:]] * 2


def test_a_coders_minus_one_is_not_dropped_from_agreement(tmp_path):
    path = as_lines(tmp_path, coded_by(ann=[-1, 0, 1, 2], bo=[1, 0, 1, 2]))
    with pytest.raises(InputError, match="'-1' may be a code"):
        agreement(path)
    assert agreement(path, read=ReadOptions(keep_label="-1")).summary["unanimous"] == 0.75


def test_minus_one_is_unlabelled_where_it_fills_whole_requests_or_ends_no_scale():
    rows = [{"text": "One. Two.", "strategies": labels} for labels in ([0, 1], [-1, -1])]
    assert labels_of(rows) == ["0", "1", None, None]
    assert labels_of(sentence_rows([0, 1, 2, -1, "-"])) == ["0", "1", "2", None, None]


def test_a_table_and_a_codebook_spell_codes_alike():
    rows = sentence_rows(["Social proof", "social_proof.", 1, "−1"])
    assert len(set(labels_of(rows))) == 3
    requests = read_labelled(rows, codebook=codebook("social_proof", "+1", "-1")).corpus.requests
    assert [request.tags[0] for request in requests] == ["social_proof", "social_proof", "+1", "-1"]


def test_a_coder_keeps_one_name_where_the_other_left_a_gap(tmp_path):
    rows = coded_by(ann=["need", "plea", "need"], bo=["need", "plea", ""])
    rows[1]["coder"] = "Ann"
    result = agreement(as_lines(tmp_path, rows))
    assert (result.coders, result.notes) == (["ann", "bo"], ["Left out 1 sentences that only one coder labelled."])


def test_a_rejection_is_a_vote(tmp_path):
    answers = {"a": "accept", "r": "reject", "i": "ignore"}
    path = as_lines(
        tmp_path,
        [
            {"text": f"Case {votes}.", "label": "need", "answer": answers[vote], "_annotator_id": coder}
            for votes in ("aaa", "aar", "arr", "rrr", "ari", "aii")
            for coder, vote in zip("xyz", votes, strict=True)
        ],
    )
    labelled = read_labelled(path)
    requests = labelled.corpus.requests
    assert [request.tags[0] for request in requests] == ["need", "need", None, None, None, "need"]
    assert not any(any(tags) for request in requests[2:5] for tags in (request.coders or {}).values())
    result = agreement(path, tmp_path / "settle.xlsx")
    assert (result.summary["unanimous"], labelled.agreement["unanimous"]) == (0.4, 0.4)
    assert [row["by z"] for row in result.disagreements] == ["(rejected)", "(rejected)", None]
    assert agreement([path, tmp_path / "settle.xlsx"]).disagreements == result.disagreements


def test_to_reject_another_label_is_no_disagreement():
    verdicts = [("x", "need", "accept"), ("y", "thanks", "reject"), ("z", "thanks", "reject")]
    [request] = read([{"text": "Help.", "label": b, "answer": c, "_annotator_id": a} for a, b, c in verdicts])
    assert (request.strategies, request.ballots) == (["need"], None)


def test_a_span_has_its_own_verdict():
    spans = [
        {"start": start, "end": start + 4, "label": "need", "answer": answer}
        for start, answer in ((0, "accept"), (5, "reject"), (10, "ignore"))
    ]
    assert labels_of([{"text": "One. Two. Six.", "spans": spans, "answer": "accept"}]) == ["need", None, None]


@pytest.mark.parametrize("moods", [["sad", "glad"], ["old"]], ids=["they differ", "it was corrected"])
def test_a_column_that_was_imported_into_label_studio_is_not_taken_for_the_coders(moods):
    rows = [
        {"id": 1, "annotation_id": n, "annotator": n, "text": "Help.", "label": "old", "mood": mood, "lead_time": n}
        for n, mood in enumerate(moods)
    ]
    assert refusal(rows, "may be in any of").choices == ("label", "mood")
    assert labels_of([row | {"mood": "calm"} for row in rows]) == ["old"]


def test_imported_labels_do_not_hide_label_studios_annotations():
    rows = [task(annotation(1, [{"choices": ["need"]}], "move"), text="Hi.")]
    rows[0]["data"]["strategy"] = ""
    assert labels_of(rows) == ["need"]
    rows[0]["data"]["strategy"] = "old"
    refusal(rows, "may be in any of 'strategy', 'move'")


@pytest.mark.parametrize("words", [{"text": "Give & go."}, {}])
def test_offsets_into_html_count_what_the_page_shows(words):
    text = '<p class="opening">Give &amp; go.</p>\n<p class="x">It is cold.</p>\n<p><b>Give</b> &amp; go.</p>'
    value = {"start": "/p[3]", "globalOffsets": {"start": 23, "end": 33}, "hypertextlabels": ["plea"], **words}
    assert labels_of([task(annotation(1, [value]), text=text)]) == [None, None, "plea"]


def test_a_span_whose_words_are_gone_is_refused():
    value = {"start": 0, "end": 4, "text": "Gone", "labels": ["need"]}
    refusal([task(annotation(1, [value]))], "0 to 4 is not in the text")


@given(st.lists(st.integers(0, 12), min_size=1, max_size=5))
def test_doccano_counts_an_emoji_twice(emoji):
    text, spans = "", []
    for number, count in enumerate(emoji):
        start = len(text.encode("utf-16-le")) // 2
        text += f"We need {'🥫' * count} now. "
        spans.append([start, len(text.encode("utf-16-le")) // 2 - 1, f"code {number}"])
    assert labels_of([{"text": text.strip(), "label": spans, "Comments": []}]) == [span[2] for span in spans]


def test_offsets_that_may_count_either_way_are_refused():
    refusal([{"text": f"No {'🥫' * 8} left. Help now. Thank you all.", "label": [[26, 35, "plea"]]}], "counts as two")


def test_argilla_has_a_response_for_each_coder_and_only_those_submitted_count():
    row = {
        "text": "Help. Now.",
        "move.responses": ["need", "plea", "plea", "need"],
        "move.responses.users": ["a", "b", "c", "d"],
        "move.responses.status": ["submitted", "draft", "discarded", "submitted"],
    }
    refusal([row], "for a whole text of 2 sentences", label_column="move.responses")
    [request] = read([row], label_column="move.responses", sentence_column="text")
    assert request.coders == {"a": ["need"], "d": ["need"]}


@pytest.mark.parametrize("form", ["full", "flat", "Prodigy"])
def test_our_sheet_labelled_in_a_tool_is_still_a_sheet(tmp_path, form):
    table = [{"text": f"I need {number} coats. Can you help?"} for number in range(20)]
    sample(table, 4, tmp_path / "sheet.xlsx", codebook=codebook("need", "plea"))
    records = []
    for number, row in enumerate(read_sheet(tmp_path / "sheet.xlsx")):
        answers = {1: "need", 2: "need" if number else "plea"}
        if form == "full":
            done = [annotation(coder, [{"choices": [label]}], "strategy") for coder, label in answers.items()]
            records.append({"id": number, "data": row, "annotations": done})
        elif form == "flat":
            records += [row | {"annotation_id": 1, "annotator": c, "strategy": label} for c, label in answers.items()]
        else:
            records += [row | {"answer": "accept", "_annotator_id": c, "accept": [a]} for c, a in answers.items()]
    path = as_lines(tmp_path, records)
    result = agreement(path)
    assert (result.coders, len(result.disagreements)) == (["1", "2"], 1)
    assert len(read_labelled(table, labels=path).drawn.requests) == 4
