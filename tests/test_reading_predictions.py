"""A machine's labels, in columns and files, become one matrix a predictor and never people's labels."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sheets import read_sheet, save_csv
from support import LABELS

from hf_persuasion import InputError, PersuasionPipeline, ReadOptions, analyze, sample
from hf_persuasion.data.dialogues import one_side
from hf_persuasion.data.reader import Reader
from hf_persuasion.labelling.joining import read_labelled
from hf_persuasion.labelling.predictions import read_predictors

CODES = ["need", "thanks"]
TEXTS = ["My van broke down. Thank you all.", "The rent is late again.", "We have no food. It is cold. Bless you."]
LISTS = [["need", "thanks"], ["need"], ["need", "need", "thanks"]]
FLAT = [label for labels in LISTS for label in labels]
PLAIN = [{"text": text} for text in TEXTS]


def predictors(rows, files=(), codes=CODES, **options):
    read = ReadOptions(**options)
    return read_predictors(read_labelled(rows, read).corpus, files, codes, read)


def labels(predictor):
    tags = predictor.tags
    return [tags.codes[row.argmax()] if judged else None for row, judged in zip(tags.values, tags.judged, strict=True)]


def table(**columns):
    return [{"text": text} | {name: cells[row] for name, cells in columns.items()} for row, text in enumerate(TEXTS)]


def sentence_rows(**columns):
    sentences = [(row, s.strip() + ".") for row, text in enumerate(TEXTS) for s in text.split(".")[:-1]]
    return [
        {"id": f"m{row}", "sentence": sentence} | {name: cells[index] for name, cells in columns.items()}
        for index, (row, sentence) in enumerate(sentences)
    ]


@pytest.mark.parametrize("spell", [list, json.dumps, "|".join, " > ".join, lambda own: ", ".join(own).upper()])
@pytest.mark.parametrize("name", ["gpt", "strategies", "strategy"])
def test_a_column_is_a_predictor_and_no_label_whatever_its_name(spell, name):
    rows = table(**{name: [spell(own) for own in LISTS]})
    assert labels(predictors(rows, prediction_column=name)[0]) == FLAT
    assert not any(r.labelled for r in read_labelled(rows, ReadOptions(prediction_column=name)).corpus.requests)


def test_peoples_column_is_still_found_and_one_column_cannot_be_both():
    rows = sentence_rows(strategies=FLAT, strategy=FLAT[::-1])
    corpus = read_labelled(rows, ReadOptions(prediction_column="strategies")).corpus
    assert [tag for request in corpus.requests for tag in request.tags] == FLAT[::-1]
    with pytest.raises(InputError, match="named both"):
        predictors(rows, prediction_column="strategy", label_column="strategy")


def test_gaps_strays_and_lists_of_the_wrong_length_are_counted():
    [found] = predictors(table(gpt=[["need", "Sorry, I can't"], "NA", ["need", "thanks"]]), prediction_column="gpt")
    assert labels(found) == ["need", None, None, None, None, None]
    assert "cover 1 of 6 sentences; 1 have none; 4 have a label outside" in found.account
    assert not found.matrix.values[1:].any()
    with pytest.raises(InputError, match="only labels such as '1'"):
        predictors(sentence_rows(gpt=[1] * 6), prediction_column="gpt")


def test_each_predictor_gets_its_own_confidence_or_probabilities():
    rows = sentence_rows(a=FLAT, a_confidence=["90%", 1, 50, None, 50, 50], b=FLAT, b_p_need=[0.7] * 6, c=FLAT)
    a, b, c = predictors([row | {"c_conf": "high"} for row in rows], prediction_column=["a", "b", "c"])
    assert (a.taken, b.taken, c.taken) == (["a_confidence"], ["b_p_need"], [])
    assert np.allclose(a.matrix.values[:2], [[0.95, 0.05], [0.495, 0.505]])
    assert np.allclose(b.matrix.values, [0.7, 0.3])
    assert "'c_conf' was not used" in c.account
    [listed] = predictors(table(a=LISTS, confidence=[[0.2, 0.4], 0.6, 0.8]), prediction_column="a")
    assert np.allclose(listed.matrix.values.max(1), [0.6, 0.7, 0.8, 0.9, 0.9, 0.9])


def test_a_total_does_not_turn_confidences_into_percentages():
    rows = [*sentence_rows(gpt=FLAT, confidence=[0.8] * 6), {"confidence": 4.8}]
    assert np.allclose(predictors(rows, prediction_column="gpt")[0].matrix.values[:6].max(1), 0.9)


def test_one_label_a_text_asks_for_the_unit_in_a_column_and_in_a_file():
    rows = table(gpt=["need", "thanks", "need"])
    for data, options in ((rows, {"prediction_column": "gpt"}), (PLAIN, {"files": [rows[::-1]]})):
        with pytest.raises(InputError, match=r"counted whole.*--unit"):
            predictors(data, **options)
        for whole in ({"unit": "message"}, {"sentence_column": "text"}):
            assert labels(predictors(data, **whole, **options)[0]) == ["need", "thanks", "need"]


@pytest.mark.parametrize("shape", ["requests", "sentences", "loose sentences", "sheet"])
def test_a_file_joins_by_text_in_any_order_and_reaches_copies(shape, tmp_path):
    rows = table(label=["|".join(own) for own in LISTS])[::-1] if shape == "requests" else sentence_rows(answer=FLAT)
    if shape == "loose sentences":
        rows = [{"text": row["sentence"], "gpt": row["answer"]} for row in rows[::-1]]
    if shape == "sheet":
        answers = {row["sentence"]: row["answer"] for row in rows}
        rows = [row | {"prediction": answers[row["sentence"]]} for row in sample(PLAIN, 3).rows[::-1]]
    data = [*PLAIN, {"text": "Nobody has read this."}, PLAIN[1]]
    [found] = predictors(data, save_csv(tmp_path / "machine.csv", rows))
    assert (labels(found), found.name) == ([*FLAT, None, "need"], "the file machine.csv")


@pytest.mark.parametrize("rows", ["requests", "sentences"])
def test_the_output_of_analyze_gives_the_models_probabilities(rows, bundled, cli, tmp_path):
    data = [*PLAIN, {"text": "<p>I <b>will</b> repay.</p><p>Thanks!</p>"}]
    source, output = save_csv(tmp_path / "in.csv", data), tmp_path / "out.csv"
    cli("analyze", source, "--rows", rows, "--output", output)
    codes, expected = bundled.model.config.strategies, bundled.predictions(row["text"] for row in data).probabilities
    column = "strategy" if rows == "sentences" else "persuasion_sentences"
    for found in (*predictors(source, output, codes), *predictors(output, (), codes, prediction_column=column)):
        assert (found.matrix.values.argmax(1) == expected.argmax(1)).all() and found.taken
        assert rows == "requests" or np.allclose(found.matrix.values, expected, atol=1e-3)


def test_a_file_that_lost_some_rows_keeps_the_rest():
    [found] = predictors(PLAIN, [sentence_rows(gpt=FLAT)[1:-1]])
    assert labels(found) == [None, *FLAT[1:-1], None]


def test_a_file_for_another_table_or_with_rival_columns_is_refused():
    other = [{"text": f"Message number {n}.", "prediction": "need"} for n in range(9)]
    with pytest.raises(InputError, match="for another table: 1 of its 10"):
        predictors(PLAIN, [[*other, {"text": TEXTS[1], "prediction": "need"}]])
    with pytest.raises(InputError, match="any of 'a', 'b'"):
        predictors(PLAIN, [sentence_rows(a=FLAT, b=FLAT)])


def test_sample_offers_the_predictors_codes_and_shows_no_prediction(tmp_path):
    drawn = sample(table(strategies=LISTS), 2, tmp_path / "sheet.xlsx", ReadOptions(prediction_column="strategies"))
    assert (list(drawn.codebook.definitions), drawn.draw.eligible) == (CODES, 3)
    assert not any("second opinion" in note for note in drawn.notes)
    assert not {cell for row in read_sheet(tmp_path / "sheet.xlsx") for cell in row.values()} & set(CODES)


def sets(predictor):
    tags = predictor.tags
    assert tags.multi_label
    given = ("+".join(code for code, value in zip(tags.codes, row, strict=True) if value) for row in tags.values)
    return [codes if judged else None for codes, judged in zip(given, tags.judged, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        sentence_rows(prediction=["need; thanks", "thanks", "none", "", "sorry", "need|joy"]),
        sentence_rows(prediction=['["need", "thanks"]', ["thanks"], {"labels": []}, [], ["sorry"], ["need", "joy"]]),
        table(prediction=[[["need", "thanks"], ["thanks"]], [["none"]], [[], ["sorry"], ["need", "joy"]]]),
        table(prediction=["need; thanks | thanks", "None", " | sorry | need; joy"]),
    ],
)
def test_several_codes_in_a_column_or_a_file(rows):
    for data, options in ((rows, {"prediction_column": "prediction"}), (PLAIN, {"files": [rows]})):
        [predictor] = predictors(data, multi_label=True, **options)
        assert sets(predictor) == ["need+thanks", "thanks", "", None, None, "need"]
        assert predictor.outside == {"sorry": 1, "joy": 1}
    [predictor] = predictors(rows, codes=(), multi_label=True, prediction_column="prediction")
    assert predictor.tags.codes == ["joy", "need", "sorry", "thanks"]


def test_probabilities_of_several_codes_need_not_sum_to_one():
    rows = table(gpt=["need; thanks", "none", "need"], p_need=[0.9, 0.1, None], p_thanks=[0.8, 0.2, 0.3])
    [predictor] = predictors(rows, multi_label=True, unit="message", prediction_column="gpt")
    assert np.allclose(predictor.matrix.values, [[0.9, 0.8], [0.1, 0.2], [1, 0.3]])
    assert "3 of 3 messages" in predictor.account


def test_a_column_a_code_is_one_predictor():
    rows = table(gpt_need=[1, 0, None], gpt_thanks=[1, 0, None])
    for data, options in ((rows, {"prediction_column": ["gpt_need", "gpt_thanks"]}), (PLAIN, {"files": [rows]})):
        [predictor] = predictors(data, multi_label=True, unit="message", **options)
        assert sets(predictor) == ["need+thanks", "", None]
    with pytest.raises(InputError, match="more than one column for a code"):
        predictors(PLAIN, [[row | {"need": 1} for row in rows]], multi_label=True, unit="message")


@pytest.mark.parametrize("cell", ["need; thanks", ["need", "thanks"]])
def test_a_machines_several_codes_need_the_flag_and_its_codes_for_whole_texts_the_unit(cell):
    with pytest.raises(InputError, match=r"several codes at once 3 times.*--multi-label"):
        predictors(sentence_rows(gpt=[cell, "need"] * 3), prediction_column="gpt")
    with pytest.raises(InputError, match="--unit"):
        predictors(table(gpt=["need", "need", cell]), prediction_column="gpt", multi_label=True)


@pytest.mark.parametrize("unit, expected", [("sentence", ["need", "need", "thanks"]), ("message", ["need", "thanks"])])
def test_one_side_gets_its_own_predictions_and_codes(unit, expected):
    turns = [
        ("asker", "Hello. We need it.", "need|need" if unit == "sentence" else "need"),
        ("giver", "Thank you.", "agree"),
        ("asker", "Thank you.", "thanks"),
    ]
    rows = [{"dialogue": 1, "who": who, "text": text, "prediction": label} for who, text, label in turns]
    read = ReadOptions(speaker_column="who", speaker="asker", unit=unit)
    for options, files in ((replace(read, prediction_column="prediction"), ()), (read, [rows])):
        [predictor] = read_predictors(one_side(Reader(rows, options).corpus()), files, (), options)
        assert (labels(predictor), predictor.tags.codes) == (expected, CODES)


@pytest.mark.parametrize("rows", ["requests", "sentences"])
@pytest.mark.parametrize("unit", ["sentence", "message"])
def test_a_multi_label_models_output_is_a_machines_labels(make_model, tokenizer, tmp_path, rows, unit):
    model = make_model(thresholds=[0, 2, 0, 2], unit=unit)
    pipe = PersuasionPipeline(model=model, tokenizer=tokenizer, task="persuasion", device="cpu")
    talk = [{"id": 1, "who": who, "text": text} for who, text in zip("aba", TEXTS, strict=True)]
    options, output = {"speaker_column": "who", "speaker": "a", "multi_label": True, "unit": unit}, tmp_path / "a.csv"
    analyze(talk, pipe, ReadOptions(**options), output=output, rows=rows)
    [predictor] = predictors(talk, output, LABELS, **options)
    assert predictor.ours
    assert sets(predictor) == [f"{LABELS[0]}+{LABELS[2]}"] * (5 if unit == "sentence" else 2)
    if rows == "sentences":
        assert predictor.taken == [f"p_{label}" for label in LABELS]
        assert not Reader(output, ReadOptions(multi_label=True)).requests()[0].labelled


@pytest.mark.parametrize("prefix", ["", "gpt_"])
def test_a_machines_tick_for_no_code_is_an_answer(tmp_path, prefix):
    ticks = {f"{prefix}need": [1, 0, 0], f"{prefix}thanks": [1, 1, 0], f"{prefix}none": [0, 0, 1]}
    [found] = predictors(PLAIN, save_csv(tmp_path / "ticks.csv", table(**ticks)), multi_label=True, unit="message")
    assert (found.tags.values.tolist(), found.tags.judged.all()) == ([[1, 1], [0, 1], [0, 0]], True)


@pytest.mark.parametrize("refs", [["A1", "A1", "A2", "A3", "A3", "A3"], ["B1", "B1", "B1", "B1", "B2", "B2"]])
def test_a_files_sentences_are_found_whatever_its_id_is_called_or_joins(tmp_path, refs):
    rows = [
        {name: cell for name, cell in row.items() if name != "id"} for row in sentence_rows(Ref=refs, prediction=FLAT)
    ]
    assert labels(predictors(PLAIN, [save_csv(tmp_path / "machine.csv", rows)])[0]) == FLAT
    with pytest.raises(InputError, match=r"holds a machine's predictions.*not as a filled sheet"):
        read_labelled(PLAIN, ReadOptions(), [tmp_path / "machine.csv"])
