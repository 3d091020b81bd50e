"""Labels as people type them and as annotation tools export them."""

import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import read, refusal, saved

from hf_persuasion.data.reader import Reader
from hf_persuasion.data.reader.codes import majority

TEXT = "I need 80. I will repay it. Thank you!"
SPANS = [(0, 10, "need"), (28, 38, "thanks")]
TAGS = ["need", None, "thanks"]


def sentence_rows(labels):
    return [{"sentence": f"Sentence {number}.", "strategy": label} for number, label in enumerate(labels)]


def labels_of(data, **options):
    return [tag for request in read(data, **options) for tag in request.tags]


def studio_values(spans, text=TEXT):
    return [{"start": start, "end": end, "text": text[start:end], "labels": [name]} for start, end, name in spans]


def annotation(coder, values, control="label", **more):
    return {"completed_by": coder, "result": [{"from_name": control, "value": value} for value in values], **more}


def task(*annotations, text=TEXT):
    return {"id": 5, "data": {"text": text}, "annotations": list(annotations), "predictions": [annotation(0, [])]}


def test_cells_that_mean_one_label_or_none():
    cells = ["0.0", 0, 0.0, "0E+00", "-1", -1.0, -100, "[]", [], "NA", ["need"], "['Need']", "need.", "need", "none"]
    assert labels_of(sentence_rows(cells)) == ["0"] * 4 + [None] * 6 + ["need"] * 4 + ["none"]


@pytest.mark.parametrize("slip", ["thansk", "thank", "thankss", "thamks", "tha nks"])
def test_a_slip_is_a_question(slip):
    rows = sentence_rows([*["thanks", "need"] * 10, slip])
    error = refusal(rows, f"row 21: .*'{slip}' .*may be a slip for 'thanks'")
    assert labels_of(rows, **{error.option: error.choices})[-1] == slip


@pytest.mark.parametrize(
    ("common", "other", "times"),
    [
        ("moral", "morale", 8),
        ("code1", "code2", 1),
        ("type a", "type b", 1),
        ("ab", "ac", 1),
        ("offer", "order", 1),
        ("impacts", "impact", 1),
        ("need", "no need", 1),
        ("need", "plea/request", 1),
        ("need", "code #2", 1),
    ],
)
def test_other_rare_labels_are_classes(common, other, times):
    assert labels_of(sentence_rows([common] * 30 + [other] * times))[-1] == other


@pytest.mark.parametrize(
    "labels",
    [
        [f"note {n}" for n in range(30)],
        [f"c{n % 201}" for n in range(402)],
        ["a very long remark " * 5, "one more " * 10] * 3,
    ],
)
def test_what_cannot_be_a_codebook_is_refused(labels):
    assert refusal(sentence_rows(labels), "in 'strategy', .*does not look like a codebook").option == "label_column"


def test_a_slip_is_rare_beside_its_label():
    refusal(sentence_rows(["thanks"] * 100 + ["thansk"] * 8), "row 101: .*may be a slip")
    assert len(set(labels_of(sentence_rows(["moral"] * 4 + ["morale"] * 2)))) == 2


def test_a_codebook_may_have_many_rare_codes():
    assert len(set(labels_of(sentence_rows(["need"] * 40 + [f"code {n}" for n in range(15)])))) == 16


def test_a_forgotten_label_is_blamed_on_its_row():
    rows = [{"text": "One. Two.", "label": cell} for cell in ("a|b", "b|a", "a")]
    refusal(rows, "row 3: 1 labels for 2 sentences", label_column="label")


def test_rows_without_text_keep_their_place_and_lose_their_labels():
    rows = [{"text": "[deleted]", "strategies": "a|b", "coder": coder} for coder in "xy"]
    assert [request.strategies for request in read(rows)] == [None, None]


def test_an_error_cell_is_no_label():
    refusal(sentence_rows(["need", "#REF!"]), "row 2: .*spreadsheet's error")


@pytest.mark.parametrize("column", ["sentence", "text"])
@pytest.mark.parametrize(
    "cell",
    [
        *(f"need{mark}urgent" for mark in ("#", "|", ";", ",", ", ", "/", " + ", " & ", " and ", "\n")),
        "need thanks",
        ["need", "urgent"],
        '{"choices": ["need", "urgent"]}',
    ],
)
def test_two_labels_on_a_sentence_name_the_row(column, cell):
    rows = [{column: f"Sentence {n}.", "label": label} for n, label in enumerate(["need", "thanks", cell, "need"])]
    refusal(rows, "row 3: .*labels,? 'need', '", label_column="label")


def test_two_classes_are_not_taken_for_two_sentences_labels():
    rows = [{"id": n, "text": f"Sentence {n}.", "label": ["need"], "Comments": []} for n in range(3)]
    refusal([*rows, {"id": 3, "text": "One. Two.", "label": ["need", "thanks"], "Comments": []}], "row 4: .*2 labels")


def test_a_sheet_with_a_column_of_comments_is_no_export():
    rows = [{"id": 1, "text": "One. Two.", "label": "need|thanks", "Comments": "", "entities": [[0, 3, "NUMBER"]]}]
    assert (labels_of(rows), labels_of(rows, label_column="label")) == ([None, None], ["need", "thanks"])


def test_a_class_covers_a_text_that_we_split_unless_most_are_split():
    rows = [{"text": text, "label": "need"} for text in ("Help.", "Please help.", "Help. Now.")]
    assert labels_of(rows, label_column="label") == ["need"] * 4
    error = refusal(rows[2:], "for a whole text of 2 sentences", label_column="label")
    assert labels_of(rows[2:], label_column="label", **{error.option: error.choices[0]}) == ["need"]


@pytest.mark.parametrize(
    "record",
    [
        {"id": 5, "text": TEXT, "label": SPANS, "Comments": []},
        {
            "text": TEXT,
            "entities": [{"id": 1, "label": n, "start_offset": s, "end_offset": e} for s, e, n in SPANS],
            "Comments": [],
        },
        {"text": TEXT, "spans": [{"start": s, "end": e, "label": n} for s, e, n in SPANS], "answer": "accept"},
        {"text": TEXT, "moves": studio_values(SPANS), "annotator": 1, "annotation_id": 1},
        task(annotation(1, [*studio_values(SPANS), {"text": ["A remark"]}])),
    ],
    ids=["doccano", "doccano relations", "Prodigy", "Label Studio minimal", "Label Studio"],
)
def test_spans_give_their_sentences_labels(tmp_path, record):
    cells = {name: cell if isinstance(cell, str) else json.dumps(cell) for name, cell in record.items()}
    files = [saved(tmp_path, json.dumps(record), name) for name in ("a.jsonl", "a.json")]
    for path in (
        files if {"data", "entities"} & set(record) else [*files, saved(tmp_path, [cells.keys(), cells.values()])]
    ):
        [request] = read(path)
        assert (request.strategies, request.coders) == (TAGS, None)
        assert labels_of(path, label_column="none") == [None] * 3


@given(st.integers(-3, 3), st.integers(-3, 3))
def test_a_span_may_be_drawn_loosely(early, late):
    assert labels_of([{"text": TEXT, "label": [[11 + early, 27 + late, "repay"]]}]) == [None, "repay", None]


def test_spans_over_a_word_and_over_several_sentences():
    assert labels_of([{"text": TEXT, "label": [[2, 6, "need"], [11, 38, "x"]]}]) == ["need", "x", "x"]
    refusal([{"text": TEXT, "label": [[0, 6, "need"], [7, 9, "sum"]]}], "row 1: .*'I need 80.' 2 labels")
    refusal([{"text": TEXT, "label": [[30, 90, "need"]]}], "30 to 90 is not in the text")


def test_a_span_is_found_by_its_words_where_offsets_count_otherwise():
    text = "🙏" * 12 + " Help me. Now. Thank you very much!"
    value = {"start": 34, "end": 38, "text": "Now.", "labels": ["urgent"]}
    [request] = read([task(annotation(1, [value]), text=text)])
    assert [sentence for sentence, tag in zip(request.sentences, request.tags, strict=True) if tag] == ["Now."]


def test_a_span_may_end_where_a_browser_counts_the_text_to_end():
    assert labels_of([{"text": "Thank you 🙏🙏", "label": [[0, 14, "thanks"]]}]) == ["thanks"]


def test_a_models_own_tags_are_not_labels():
    tagged = [{"start": 0, "end": 10, "label": "need"}]
    assert labels_of([{"text": TEXT, "annotation_id": 1, "persuasion_sentences": tagged}]) == [None] * 3


def test_label_studio_keeps_each_coder_and_drops_cancelled_work():
    first = annotation({"id": 1, "email": "a@example.org"}, studio_values(SPANS))
    second = annotation(2, studio_values([(0, 27, "need"), (28, 38, "other")]))
    cancelled = annotation(3, studio_values(SPANS), was_cancelled=True)
    [request] = read([task(first, second, cancelled)])
    assert request.coders == {"a@example.org": TAGS, "2": ["need", "need", "other"]}
    assert (request.id, request.strategies) == ("5", ["need", "need", None])


def test_label_studio_controls_are_chosen_by_name():
    rows = [
        task(annotation(1, [{"choices": ["need"]}], "move"), annotation(1, [{"choices": ["sad"]}], "mood"), text="Hi.")
    ]
    choices = refusal(rows, "may be in any of 'move', 'mood'").choices
    assert [labels_of(rows, label_column=name) for name in choices] == [["need"], ["sad"]]


@pytest.mark.parametrize("column", ["sentence", "text"])
def test_coders_rows_become_one_sentence(column):
    cells = [(1, "a", "need"), (2, "a", "need"), (1, "b", "need"), (2, "b", "plea"), (1, "c", "plea")]
    rows = [{"id": n, column: "Help me.", "annotator": coder, "strategy": label} for n, coder, label in cells]
    first, second = read(rows)
    assert (first.sentences, first.strategies, second.strategies) == (["Help me."], ["need"], [None])
    assert first.coders == {"a": ["need"], "b": ["need"], "c": ["plea"]}
    assert len(labels_of(rows, coder_column="none")) == 5


def test_a_sentence_that_a_request_repeats_stays_twice():
    rows = [
        {"id": 1, "sentence": s, "coder": c, "strategy": "x"} for c in "ab" for s in ("Please.", "Help.", "Please.")
    ]
    [entry] = Reader(rows).entries()
    assert (entry.sentences, entry.places) == (["Please.", "Help.", "Please."], [0, 1, 2, 0, 1, 2])


@pytest.mark.parametrize("export", [{}, {"annotation_id": 1}])
def test_one_coder_cannot_label_a_sentence_twice_over_two_rows(export):
    rows = [{"id": 1, "sentence": "Help.", "coder": "a", "strategy": label, **export} for label in ("need", "plea")]
    refusal(rows, "row 2: .*2 labels, 'need', 'plea'")


def test_prodigy_teaches_only_what_was_accepted():
    verdicts = [("Help.", "thanks", "reject"), ("Help.", "need", "accept"), ("Hm.", "need", "ignore")]
    rows = [{"text": text, "label": label, "answer": answer} for text, label, answer in verdicts]
    assert labels_of(rows) == labels_of(rows, label_column="label") == ["need", None]


def test_prodigy_choices_and_sessions():
    options = [{"id": 0, "text": "need"}, {"id": 1, "text": "thanks"}]
    shared = {"text": "Help.", "options": options, "answer": "accept"}
    [request] = read(
        [shared | {"accept": [choice], "_annotator_id": who} for who, choice in zip("abc", (0, 0, 1), strict=True)]
    )
    assert (request.strategies, request.coders["c"]) == (["need"], ["thanks"])


def test_doccano_has_a_file_for_each_coder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for coder, spans in (("ann", SPANS), ("bob", SPANS[:1]), ("admin", [])):
            archive.writestr(f"{coder}.jsonl", json.dumps({"id": 1, "text": TEXT, "label": spans, "Comments": []}))
    [request] = read(tmp_path / "a.zip")
    assert (request.strategies, request.coders) == (TAGS, {"ann": TAGS, "bob": ["need", None, None]})


@given(st.lists(st.sampled_from(["a", "b", "c", None])))
def test_the_majority_has_more_votes_than_any_other(votes):
    ahead = [a for a in "abc" if all(votes.count(a) > votes.count(b) for b in "abc" if b != a)]
    assert [majority(votes)] == (ahead or [None])
