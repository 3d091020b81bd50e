"""Tables with a turn or a sentence a row, and the dialogue as the id."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_tables import read, refusal

from hf_persuasion import ReadOptions
from hf_persuasion.data.dialogues import one_side
from hf_persuasion.data.reader import Reader

TURNS = [
    {"dialogue": "a", "who": "Asker", "text": "Hello there. Will you give?", "strategy": "greet|ask", "gave": None},
    {"dialogue": "b", "who": "giver", "text": "Who is this?", "strategy": "query", "gave": "no"},
    {"dialogue": "a", "who": "giver", "text": "Yes I will.", "strategy": "agree", "gave": "yes"},
    {"dialogue": "a", "who": "asker ", "text": "Thank you.", "strategy": "thank", "gave": None},
]
LINES = ["Hello there.", "Will you give?", "Yes I will.", "Thank you."]
SPEAKERS = ["Asker", "Asker", "giver", "Asker"]


def corpus(rows, **options):
    return Reader(rows, ReadOptions(speaker_column="who", **options)).corpus()


def with_column(name, *cells):
    return [row | {name: cell} for row, cell in zip(TURNS, cells, strict=True)]


def test_turns_are_split_and_joined_into_dialogues():
    first, second = corpus(TURNS, outcome_column="gave").requests
    assert (first.id, first.sentences, first.speakers, first.outcome) == ("a", LINES, SPEAKERS, 1)
    assert (first.strategies, second.strategies, second.outcome) == (["greet", "ask", "agree", "thank"], ["query"], 0)


def test_every_shape_of_a_dialogue_reads_alike():
    labels = ["greet", "ask", "agree", "thank"]
    by_sentence = [
        {"chat_id": 1, "who": who, "sentence": line, "strategy": label}
        for who, line, label in zip(["Asker", "", "giver", "asker"], LINES, labels, strict=True)
    ]
    in_one_row = [{"sentences": LINES, "who": SPEAKERS, "strategies": labels}]
    for options in ({}, {"speaker": "giver"}, {"multi_label": True}):
        expected = corpus(TURNS, **options).requests[:1]
        assert corpus(by_sentence, **options).requests == corpus(in_one_row, **options).requests == expected
    whole = corpus(by_sentence, unit="message", multi_label=True)
    assert whole.requests == corpus(TURNS, unit="message", multi_label=True).requests[:1]
    assert (whole.noun, whole.requests[0].speakers) == ("turn", ["Asker", "giver", "Asker"])
    assert whole.requests[0].strategies == [("ask", "greet"), ("agree",), ("thank",)]


def test_turns_need_no_speakers():
    first, _ = read(TURNS, speaker_column="none")
    assert (first.sentences, first.speakers, first.tags[1]) == (LINES, None, "ask")
    assert len(read(TURNS, speaker_column="none", unit="message", label_column="none")[0].sentences) == 3


def test_ids_that_repeat_only_name_the_requests(caplog):
    rows = [{"sender": number % 2, "text": f"Request {number}."} for number in range(10)]
    with caplog.at_level("INFO", "hf_persuasion"):
        assert [request.id for request in read(rows, id_column="sender")] == ["0", "1"] * 5
    assert "--speaker-column" in caplog.text


def test_none_turns_a_column_off_beside_the_ticks_for_no_code():
    rows = [{"id": 1, "text": f"Turn {n}.", "need": n % 2, "none": 1 - n % 2} for n in range(4)]
    off = dict.fromkeys(("speaker_column", "coder_column", "outcome_column"), "none")
    [talk] = read(rows, label_column=["none", "need"], multi_label=True, **off)
    assert (talk.tags, talk.speakers, talk.coders, talk.outcome) == ([("none",), ("need",)] * 2, None, None, None)


def test_spans_count_from_the_start_of_their_turn():
    rows = with_column("strategy", None, None, None, None)
    rows[3] |= {"text": "Thank you. Give more?", "strategy": [[11, 21, "ask"]]}
    assert corpus(rows).requests[0].tags == [None, None, None, None, "ask"]


def test_one_side_keeps_its_own_labels_and_each_dialogues_place():
    rows = with_column("strategy", "greet|ask", "two; codes", {"not": "a label"}, "thank")
    whole = corpus(rows, speaker="ASKER", outcome_column="gave")
    assert (whole.speaker, whole.requests[0].tags) == ("Asker", ["greet", "ask", None, "thank"])
    cut = one_side(whole)
    first, second = cut.requests
    assert (first.text, first.strategies) == ("Hello there. Will you give? Thank you.", ["greet", "ask", "thank"])
    assert (first.outcome, first.speakers, second.sentences, second.outcome) == (1, ["Asker"] * 3, [], None)
    assert one_side(cut).whole is whole


def test_the_cut_keeps_coders_aligned():
    rows = [row | {"coder": "ann"} for row in TURNS] + [TURNS[3] | {"coder": "bo", "strategy": "greet"}]
    first = one_side(corpus(rows, speaker="asker")).requests[0]
    assert first.coders == {"ann": ["greet", "ask", "thank"], "bo": [None, None, "greet"]}
    assert first.strategies == ["greet", "ask", None]


def test_both_sides_may_say_the_same():
    rows = [{"id": 1, "who": who, "sentence": "Hello.", "coder": "ann", "strategy": who} for who in ("asker", "giver")]
    assert corpus(rows).requests[0].strategies == ["asker", "giver"]


def test_an_outcome_that_differs_by_side_needs_a_side():
    rows = with_column("outcome", "no", "no", "yes", "no")
    assert refusal(rows, "row 3: 'outcome' is 'yes' but 'no' in row 1", speaker_column="who").option == "speaker"
    assert [corpus(rows, speaker=side).requests[0].outcome for side in ("asker", "giver")] == [0, 1]
    rows[3]["outcome"] = "yes"
    refusal(rows, "row 4: 'outcome' is 'yes' but 'no'", speaker_column="who", speaker="asker")


def test_a_dialogue_is_dated_by_its_start_and_its_speakers_are_no_context():
    rows = with_column("sent", "2024-01-31 10:00", "2024-03-01 09:00", "2024-01-31 10:02", "2024-02-01 08:00")
    first = corpus(rows, time="sent", context=["who"]).requests[0]
    assert (first.time.isoformat(), first.context) == ("2024-01-31T10:00:00+00:00", {})


@pytest.mark.parametrize(
    "rows, options, problem",
    [
        (TURNS, {"speaker": "donor"}, r"no speaker is named 'donor' \(found 'Asker', 'giver'\).*--speaker$"),
        (TURNS, {"speaker": "giver", "speaker_column": None}, "no column is named 'speaker'.*--speaker-column"),
        (TURNS, {"speaker": "giver", "speaker_column": "none"}, "which rows are by 'giver'.*--speaker-column"),
        (with_column("who", "", "giver", "giver", "asker"), {}, "row 1: the dialogue starts without a speaker"),
        ([{"pair": 1, "who": "asker", "text": line} for line in LINES], {}, "which rows form a dialogue.*--id-column"),
        ([{"sentences": LINES, "who": ["asker"]}], {}, "row 1: 1 speakers for 4 sentences"),
        (
            with_column("text", *(f"Row {n} here. Two here." for n in range(4)))[1:],
            {},
            "whole text of 2 sentences.*--unit",
        ),
    ],
)
def test_a_mistake_names_its_fix(rows, options, problem):
    refusal(rows, problem, **{"speaker_column": "who"} | options)


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["asker", "giver"]), st.integers(0, 3)), min_size=1),
    st.sampled_from(["sentence", "message"]),
)
def test_every_row_finds_its_own_sentences_again(turns, unit):
    rows = [
        {"pair": pair, "who": who, "text": " ".join(f"Row {number} says this." for _ in range(size))}
        for number, (pair, who, size) in enumerate(turns)
    ]
    reader = Reader(rows, ReadOptions(id_column="pair", speaker_column="who", unit=unit))
    written = (
        (number, (" ".join(entry.sentences[entry.of_row(index)]), set(entry.speakers[entry.of_row(index)])))
        for entry in reader.entries()
        for index, (number, _) in enumerate(entry.rows)
    )
    assert [own for _, own in reader.in_row_order(written)] == [(row["text"], {row["who"]}) for row in rows]


def test_a_rare_near_spelling_of_a_speaker_is_a_slip_and_turns_are_counted(caplog):
    rows = [{"id": 1, "who": who, "text": "So it is."} for who in ["Asker", "giver", "", "asker"] * 3 + ["Askr"]]
    for speaker in (None, "Asker", "askr"):
        problem = r"row 13: the speaker 'Askr' may be a slip for 'Asker' \(found .*'giver': 6.*--keep-label"
        refusal(rows, problem, speaker_column="who", speaker=speaker)
    with caplog.at_level("INFO", "hf_persuasion"):
        assert corpus(rows, keep_label="askr").requests[0].speakers[-1] == "Askr"
    assert "turns by 'Asker': 6, 'giver': 6, 'Askr': 1" in caplog.text
