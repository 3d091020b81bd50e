"""Tables in which a sentence or a whole message has any number of codes."""

import json

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import as_workbook, read, refusal, saved

from hf_persuasion import InputError, ReadOptions
from hf_persuasion.data.reader import Reader
from hf_persuasion.data.reader.codes import majority
from hf_persuasion.data.request import codes_of, several
from hf_persuasion.data.splits import label_counts

CODES = ["need", "thanks", "urgent"]
BOTH, NEED, NONE = ("need", "urgent"), ("need",), ("none",)
TEXT = "I need it today. Rent is due. It rained. Bye now."
LINES = ["I need it today.", "Rent is due.", "It rained.", "Bye now."]


def tags(data, **options):
    return [tag for request in read(data, multi_label=True, **options) for tag in request.tags]


def a_row_each(*cells, column="sentence"):
    return [{column: f"Line {number} is here.", "strategy": cell} for number, cell in enumerate(cells)]


def ticked(*rows, names=CODES):
    return [
        {"text": f"Line {number} is here.", **dict(zip(names, row, strict=True))} for number, row in enumerate(rows)
    ]


@pytest.mark.parametrize(
    "cell",
    [
        [["urgent", "need"], ["need"], ["none"], []],
        [["urgent", "need"], "need", "None", None],
        '[["urgent", "need"], ["need"], ["none"], []]',
        "urgent; need | need | none | ",
    ],
)
def test_a_request_lists_each_sentences_codes(cell):
    assert tags([{"text": TEXT, "strategies": cell}]) == [BOTH, NEED, NONE, None]


@pytest.mark.parametrize("column", ["sentence", "text"])
@pytest.mark.parametrize(
    "cell", ["need; urgent", "Urgent|need", "need#urgent", "need, urgent", "need\nurgent;", "['need' 'urgent']", BOTH]
)
def test_a_cell_holds_several_codes_only_with_the_flag(column, cell):
    rows = a_row_each("need", cell, "none", "", "urgent", "urgent", column=column)
    assert tags(rows)[:4] == [NEED, BOTH, NONE, None]
    if column == "sentence":
        assert refusal(rows, "row 2: .*several codes with --multi-label").option == "multi_label"


def test_a_name_may_hold_a_mark():
    assert tags(a_row_each("thanks, greetings", "need", "reason #1")) == [("thanks, greetings",), NEED, ("reason #1",)]
    assert tags(a_row_each("a; b|need", "a; b"), keep_label="a; b") == [("a; b", "need"), ("a; b",)]
    refusal(a_row_each("need", "need/urgent"), "row 2: .*semicolon", multi_label=True)


def test_a_slip_among_several_codes_is_named():
    refusal(a_row_each(*["need; urgent"] * 9, "need; urgnet"), "row 10: .*'urgnet'.*slip", multi_label=True)


@pytest.mark.parametrize("yes, no", [(1, 0), (1.0, 0.0), (True, False), ("Yes", "no"), ("✓", "0")])
def test_a_row_of_zeros_has_no_code_and_an_empty_row_is_unlabelled(yes, no, tmp_path):
    rows = ticked((yes, no, yes), (yes, no, no), (no, no, no), (None, None, None))
    grid = [list(rows[0]), *(list(row.values()) for row in rows)]
    for table in (rows, saved(tmp_path, grid), as_workbook(tmp_path / "a.xlsx", data=grid)):
        assert tags(table, label_column=CODES) == [BOTH, NEED, NONE, None]
    assert tags(rows, label_column="urgent") == [("urgent",), NONE, NONE, None]
    assert refusal(rows, "row 1: .*2 labels", label_column=CODES).option == "multi_label"
    assert [request.tags for request in read(rows[1:], label_column=CODES)] == [["need"], ["none"], [None]]


def test_ticks_alone_do_not_say_which_rows_were_read():
    rows = [("x", "", "X"), ("x", "", ""), ("", "", ""), ("", "", "")]
    refusal(ticked(*rows), "2 rows have no tick, such as row 3.*'none'", multi_label=True, label_column=CODES)
    assert tags(ticked(*rows[:2]), label_column=CODES) == [BOTH, NEED]
    assert tags(ticked(*rows[:2], ("0", "", ""), rows[3]), label_column=CODES) == [BOTH, NEED, NONE, None]


@pytest.mark.parametrize("no", ["", False])
def test_beside_a_column_for_no_code_a_row_without_ticks_is_unlabelled(no):
    names = ["need", "urgent", "None"]
    rows = ticked((True, True, no), (no, no, True), (no, no, no), names=names)
    assert tags(rows, label_column=names) == [BOTH, NONE, None]


@pytest.mark.parametrize("cell, problem", [(None, "'thanks' is empty in 1 of"), ("2", "'2' is neither a tick")])
def test_a_gap_or_a_stray_among_zeros_and_ones_is_named(cell, problem):
    refusal(ticked((1, 0, 1), (0, 1, 0), (1, cell, 0)), f"row 3: .*{problem}", multi_label=True, label_column=CODES)


def test_columns_may_hold_a_first_and_a_second_code():
    rows = ticked(("need", "urgent"), ("need", ""), ("none", ""), ("", ""), names=["code 1", "code 2"])
    assert tags(rows, label_column=["code 1", "code 2"]) == [BOTH, NEED, NONE, None]


@pytest.mark.parametrize("column", ["sentence", "text"])
def test_a_text_written_again_for_each_code_is_not_counted_twice(column):
    rows = [
        {"id": 1, column: LINES[line], "strategy": code} for line, code in ((0, "need"), (1, "need"), (0, "urgent"))
    ]
    refusal(rows, "row 3: .*row 1 has the same text with another code", multi_label=True)
    assert len(tags(rows, trust_labels=True)) == 3


def test_overlapping_spans_add_up_and_the_rest_of_a_marked_text_has_no_code():
    spans = [[0, 29, "need"], [0, 16, "urgent"]]
    rows = [{"id": 1, "text": TEXT, "label": spans}, {"id": 2, "text": "Not read yet.", "label": []}]
    assert tags(rows) == [BOTH, NEED, NONE, NONE, None]
    assert tags(rows, unit="message") == [BOTH, None]
    assert refusal(rows, "2 labels").option == "multi_label"


def studio(line, choices, **more):
    result = [{"from_name": "codes", "value": {"choices": choices}}] if choices else []
    return {"data": {"text": line}, "annotations": [{"completed_by": 1, "result": result, **more}]}


@pytest.mark.parametrize(
    "tool, skipped",
    [
        (studio, studio(LINES[3], ["need"], was_cancelled=True)),
        (lambda line, own: {"text": line, "accept": own, "answer": "accept"}, {"text": LINES[3], "answer": "ignore"}),
        (lambda line, own: {"text": line, "annotation_id": 7, "label": {"choices": own}}, {"text": LINES[3]}),
        (lambda line, own: {"text": line, "label.responses": [own]}, {"text": LINES[3], "label.responses": None}),
    ],
)
def test_an_item_that_a_tool_shows_as_done_may_have_no_code(tool, skipped):
    rows = [*map(tool, LINES, (["urgent", "need"], ["need"], [])), skipped]
    column = "label.responses" if "label.responses" in skipped else None
    assert tags(rows, label_column=column) == [BOTH, NEED, NONE, None]


def test_coders_vote_code_by_code():
    votes = {"ann": ["need; urgent", "need"], "bo": ["need; thanks", "need; urgent"], "cy": ["urgent", ""]}
    rows = [
        {"id": 1, "sentence": line, "coder": coder, "strategy": cell}
        for coder, cells in votes.items()
        for line, cell in zip(LINES, cells, strict=False)
    ]
    [request] = read(rows, multi_label=True)
    assert (request.strategies, request.coders["cy"]) == ([BOTH, None], [("urgent",), None])


def test_a_rejection_counts_against_its_own_code_alone():
    answers = [("ann", "need", "accept"), ("ann", "urgent", "accept"), ("bo", "urgent", "reject")]
    rows = [{"text": LINES[0], "_session_id": who, "label": code, "answer": answer} for who, code, answer in answers]
    [request] = read(rows, multi_label=True)
    assert (request.strategies, request.ballots) == ([NEED], {"ann": [BOTH], "bo": [NONE]})


@given(st.lists(st.none() | st.sets(st.sampled_from(CODES)).map(several), max_size=6))
def test_a_majority_of_sets_is_a_majority_on_each_code(votes):
    given = list(filter(None, votes))
    answers = {code: majority(["yes" if code in vote else "no" for vote in given]) for code in CODES}
    expected = None if None in answers.values() else several(code for code in CODES if answers[code] == "yes")
    assert majority(votes) == expected


def test_a_dataset_decodes_lists_of_class_numbers():
    features = datasets.Features(
        text=datasets.Value("string"), strategies=datasets.List(datasets.List(datasets.ClassLabel(names=CODES)))
    )
    dataset = datasets.Dataset.from_list([{"text": TEXT, "strategies": [[0, 2], [0], [], [1]]}], features)
    assert tags(dataset) == [BOTH, NEED, None, ("thanks",)]


def test_labels_are_counted_by_code():
    requests = read(a_row_each("need; urgent", "need", "none"), multi_label=True)
    assert label_counts(requests) == {"need": 2, "urgent": 1}
    assert codes_of(requests[2].tags[0]) == ()


@pytest.mark.parametrize("cell", [["need", "urgent"], "need; urgent", json.dumps(BOTH)])
def test_codes_for_whole_texts_ask_for_the_unit(cell):
    rows = [{"text": f" {TEXT}\n", "codes": cell}, {"text": "One. Two.", "codes": "need"}, {"text": "", "codes": ""}]
    error = refusal(rows, "whole text of 4 sentences.*--unit", multi_label=True, label_column="codes")
    assert error.choices == ("message",)
    corpus = Reader(rows, ReadOptions(multi_label=True, label_column="codes", unit="message")).corpus()
    assert (corpus.unit, corpus.multi_label, corpus.noun) == ("message", True, "message")
    found = [(request.sentences, request.strategies) for request in corpus.requests]
    assert found == [([TEXT], [BOTH]), (["One. Two."], [NEED]), ([], None)]


@pytest.mark.parametrize("cell", ["need; urgent", ["need", "urgent"]])
def test_two_codes_of_a_short_text_are_not_dealt_to_its_two_sentences(cell, caplog):
    rows = [{"text": text, "strategies": cell} for text in ("Rent is due.", "It rained.", "Help. Now.")]
    with caplog.at_level("INFO"):
        assert tags(rows) == [BOTH] * 4
    assert "label went to each of their sentences: 1; with no code: 0, with one: 0, with several: 4" in caplog.text


def test_a_message_is_whole_however_the_table_splits_it():
    codes = ["need", "urgent", "none", None]
    by_sentence = [{"id": 1, "sentence": line, "strategy": code} for line, code in zip(LINES, codes, strict=True)]
    for rows in (by_sentence, [{"sentences": LINES, "strategies": codes}]):
        [request] = read(rows, unit="message", multi_label=True)
        assert (request.sentences, request.strategies) == ([TEXT], [BOTH])
        assert refusal(rows, "labels", unit="message").option == "multi_label"


def test_an_unknown_unit_is_refused():
    with pytest.raises(InputError, match="'turn' is no unit; choose sentence or message with --unit"):
        ReadOptions(unit="turn")
