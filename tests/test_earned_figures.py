"""Ordinary steps of a study that must not end in a confident, wrong figure."""

import random
import shutil
import unicodedata
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from experiments.confirming import DRIVER, WORLDS, rates, simulate
from sheets import fill, read_sheet, save_csv
from support import LABELS, made_up_rows

from hf_persuasion import (
    InputError,
    ReadOptions,
    agreement,
    analyze,
    estimate,
    evaluate,
    load_pipeline,
    orderings,
    sample,
)
from hf_persuasion.analysis.report import summary
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.labelling.joining import read_labelled

THREAT = "Pay up or else, number {}."


def world(threats, size=500):
    rows, rng = made_up_rows(size), random.Random(1)
    for index, row in enumerate(rows):
        row["sentences"][0] = f"Case {index}: {row['sentences'][0]}"
        for place in range(len(row["sentences"])):
            if rng.random() < threats:
                row["sentences"][place], row["strategies"][place] = THREAT.format(index * 5 + place), "threat"
    return rows


class Study:
    def __init__(self, threats=0.16):
        self.rows = world(threats)
        self.table = [{"id": r["id"], "text": " ".join(r["sentences"]), "outcome": r["outcome"]} for r in self.rows]
        self.truth = {s: label for r in self.rows for s, label in zip(r["sentences"], r["strategies"], strict=True)}
        self.shares = pd.Series([label for row in self.rows for label in row["strategies"]]).value_counts(
            normalize=True
        )

    def sheet(self, name, size=100, codes=(*LABELS, "threat"), instead=None, **options):
        """Coders give `instead` for a code that is not on offer."""
        sample(self.table, size, f"blank-{name}", codebook=Codebook(dict.fromkeys(codes, "Defined.")), **options)
        return fill(f"blank-{name}", name, lambda row: label if (label := self.label(row)) in codes else instead)

    def label(self, row):
        return self.truth[row["sentence"]]

    def is_held_by(self, result):
        shares = result.shares.set_index("strategy").loc[self.shares.index]
        return (
            shares["corrected"].all() and self.shares.between(shares["ci_low"] - 1e-9, shares["ci_high"] + 1e-9).all()
        )


@pytest.fixture(scope="module")
def pipe():
    return load_pipeline("persuasion-hier")


@pytest.fixture(scope="module")
def study():
    return Study()


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add_code(sheet, code):
    book = openpyxl.load_workbook(sheet)
    book["Codebook"].append([code, "Added later."])
    book.save(sheet)


@pytest.mark.parametrize("saved_as", ["xlsx", "csv", "stacked", "export"])
def test_a_round_from_before_a_code_was_added_is_set_aside(study, pipe, saved_as):
    first = study.sheet("one.xlsx", 150, LABELS, "story")
    sheets = [first, study.sheet("two.xlsx", 80, labels=first)]
    if saved_as == "csv":
        sheets = [save_csv(Path(f"{name}.csv"), read_sheet(name)) for name in sheets]
    elif saved_as == "stacked":
        sheets = [save_csv(Path("both.csv"), read_sheet(sheets[0]) + read_sheet(sheets[1]))]
    elif saved_as == "export":
        rows = [{name: row[name] for name in ("id", "sentence", "strategy")} for row in read_sheet(first)]
        sheets[0] = save_csv(Path("export.csv"), rows)
    result = estimate(study.table, pipe, labels=sheets)
    assert study.is_held_by(result)
    assert result.labelled_requests == 80
    assert "Set aside: 150 requests" in " ".join(result.notes)
    assert "The labels of 150 requests predate a code" in result.page().methods
    assert len(orderings(study.table, pipe, labels=sheets).requests) == 80


def test_a_code_added_to_a_sheet_counts_from_where_the_coder_began_to_use_it(study, pipe):
    study.sheet("one.xlsx", 150, LABELS)

    def label(start):
        return lambda row: "story" if study.label(row) == "threat" and row["request"] < start else study.label(row)

    for start, used in ((0, range(150, 151)), (70, range(70, 82))):
        add_code(fill("blank-one.xlsx", "one.xlsx", label(start)), "threat")
        result = estimate(study.table, pipe, labels="one.xlsx")
        assert study.is_held_by(result)
        assert result.labelled_requests in used


def test_a_code_that_no_sheet_offered_gets_no_share_and_rounds_that_share_no_codebook_stop(study, pipe):
    first = study.sheet("one.xlsx", 50, LABELS, "story")
    wider = Codebook(dict.fromkeys((*LABELS, "threat"), "Defined."))
    assert estimate(study.table, pipe, labels=first, codebook=wider).shares["strategy"].tolist() == list(LABELS)
    second = study.sheet("two.xlsx", 50, ("ask", "story", "threat"), "story", seed=1)
    with pytest.raises(InputError, match="no sheet was labelled with all of"):
        estimate(study.table, pipe, labels=[first, second])


def test_a_tables_own_labels_from_before_a_code_stop_the_run(study, pipe):
    older = [[name.replace("threat", "story") for name in row["strategies"]] for row in study.rows[:150]]
    table = [row | {"strategies": older[index] if index < 150 else None} for index, row in enumerate(study.rows)]
    sample(table, 60, "blank.xlsx", codebook=Codebook(dict.fromkeys((*LABELS, "threat"), "Defined.")))
    with pytest.raises(InputError, match="often use 'threat'"):
        estimate(table, pipe, labels=fill("blank.xlsx", "sheet.xlsx", study.label))


def test_our_own_tags_are_never_taken_for_labels(study, pipe):
    analyze(study.table, pipe, output="tags.csv", rows="sentences")
    result = estimate("tags.csv", pipe)
    assert (result.requests, result.labelled_sentences, result.doubt) == (500, 0, "No request is labelled.")
    assert evaluate("tags.csv", pipe)["sentences"] is None
    assert study.is_held_by(estimate("tags.csv", pipe, labels=study.sheet("a.xlsx")))

    tags = pd.read_csv("tags.csv", dtype={"id": str})
    analyze(tags[["id", "text"]].rename(columns={"text": "sentence"}), pipe, output="scored.csv")
    edited = tags.assign(strategy=["other", "impact", *tags["strategy"][2:]])
    for command in (estimate, evaluate):
        for data, options, message in (
            ("tags.csv", {"label_column": "strategy"}, "a model's tags, not people's"),
            ("scored.csv", {"label_column": "persuasion_strategy"}, "a model's tags, not people's"),
            (edited, {}, "of them changed"),
            (tags[["id", "text", "strategy"]], {"sentence_column": "text"}, "no person gave them"),
        ):
            with pytest.raises(InputError, match=message):
                command(data, pipe, ReadOptions(**options))
    assert estimate(edited, pipe, ReadOptions(trust_labels=True)).exact


def test_our_own_tags_as_predictions_are_not_trusted_on_labels_that_the_model_may_have_learned(study, pipe):
    sheet, tags = study.sheet("a.xlsx"), [" > ".join(row["strategies"]) for row in study.rows]
    # As from a model that learned the sample by heart.
    table = [row | {"persuasion_order": own} for row, own in zip(study.table, tags, strict=True)]
    read = ReadOptions(prediction_column="persuasion_order", trust_labels=True)
    result = estimate(table, read=read, labels=sheet)
    assert study.is_held_by(result) and result.accuracy is None
    assert "A word tagger that learned from them stands in" in " ".join(result.notes)
    assert "100%" not in result.page().methods
    with pytest.raises(InputError, match="may have learned from these labels"):
        evaluate(table, read=read, labels=sheet)
    assert evaluate(table, read=read, labels=sheet, unseen=True)["predictors"]
    with pytest.raises(InputError, match="not in a column of predictions"):
        orderings(table, read=read)


def test_a_table_whose_labels_a_sheet_disputes_is_asked_about(study, pipe):
    table = [row | {"strategies": ["threat", *row["strategies"][1:]]} for row in study.rows]
    sheet = study.sheet("a.xlsx")
    for command in (estimate, orderings):
        with pytest.raises(InputError, match="Whose are the table's labels"):
            command(table, pipe, labels=sheet)
    assert study.is_held_by(estimate(table, pipe, ReadOptions(label_column="none"), labels=sheet))
    assert estimate(table, pipe, ReadOptions(trust_labels=True), labels=sheet).exact
    assert estimate(study.rows, pipe, labels=sheet).exact


@pytest.mark.parametrize("where", ["sheet", "deleted", "table", "whole table"])
def test_intervals_allow_for_the_sentences_that_coders_skipped(pipe, where, tmp_path):
    study, book = Study(0.035), Codebook(dict.fromkeys((*LABELS, "threat"), "Defined."))
    rows = read_sheet(study.sheet("a.xlsx", 150))
    kept = [row for row in rows if row["strategy"] != "threat"]
    if where in ("sheet", "deleted"):
        blanks = [row | {"strategy": None} for row in rows if row not in kept and where == "sheet"]
        result = estimate(study.table, pipe, labels=save_csv(tmp_path / "a.csv", kept + blanks))
    else:
        shown = {row["id"] for row in (rows if where == "table" else study.rows)}
        hidden = [
            [None if name == "threat" or r["id"] not in shown else name for name in r["strategies"]] for r in study.rows
        ]
        table = [row | {"strategies": own} for row, own in zip(study.rows, hidden, strict=True)]
        result = estimate(table, pipe, codebook=book)
    assert study.is_held_by(result)
    assert "skipped sentences be of any strategy" in result.page().methods


def test_requests_whose_rows_were_deleted_count_as_skipped(study, tmp_path):
    rows = read_sheet(study.sheet("a.xlsx"))
    kept = save_csv(
        tmp_path / "a.csv", [row for row in rows if row["request"] not in (7, 8, 30) and row["request"] < 90]
    )
    reached = read_labelled(study.table, None, kept).drawn.reached
    assert reached == sorted({int(row["id"]) for row in rows if row["request"] < 90})


@pytest.mark.parametrize("size", [20, 100])
def test_a_column_sorted_by_itself_is_refused_and_whole_rows_may_be_sorted(study, pipe, size, tmp_path):
    rows = read_sheet(study.sheet("a.xlsx", size))
    labels = sorted(row["strategy"] for row in rows)
    apart = save_csv(tmp_path / "apart.csv", [row | {"strategy": own} for row, own in zip(rows, labels, strict=True)])
    for run in (lambda: estimate(study.table, pipe, labels=apart), lambda: agreement(["a.xlsx", apart])):
        with pytest.raises(InputError, match="sorted by itself"):
            run()
    whole = save_csv(tmp_path / "whole.csv", sorted(rows, key=lambda row: row["strategy"]))
    assert estimate(study.table, pipe, labels=whole).doubt is None


def test_labels_that_bear_no_relation_to_their_text_correct_nothing(study, pipe, tmp_path):
    rows = read_sheet(study.sheet("a.xlsx"))
    labels = random.Random(0).sample([row["strategy"] for row in rows], len(rows))
    mixed = save_csv(tmp_path / "a.csv", [row | {"strategy": own} for row, own in zip(rows, labels, strict=True)])
    result = estimate(study.table, pipe, labels=mixed)
    assert "no relation to their sentences" in result.doubt
    assert not result.shares["corrected"].any()
    assert estimate(study.table, pipe, ReadOptions(trust_labels=True), labels=mixed).doubt is None


def test_the_sheet_of_disagreements_alone_is_refused(study, pipe):
    first = study.sheet("a.xlsx")
    second = fill("a.xlsx", "b.xlsx", lambda row: "story" if row["position"] == 1 else row["strategy"])
    agreement([first, second], "settle.xlsx")
    settled = fill("settle.xlsx", "settled.xlsx", study.label)
    with pytest.raises(InputError, match="between sheets that are not given"):
        estimate(study.table, pipe, labels=settled)
    result = estimate(study.table, pipe, labels=[first, second, settled])
    assert study.is_held_by(result)
    assert result.agreement == agreement([first, second]).summary
    assert f"its settled label ({len(read_sheet(settled))} sentences)" in result.page().methods


@pytest.mark.parametrize(
    ("size", "copy"), [(5, shutil.copy), (40, lambda *names: fill(*names, lambda row: row["strategy"]))]
)
def test_one_coders_sheet_twice_is_refused(study, pipe, size, copy):
    sheets = [study.sheet("a.xlsx", size), copy("a.xlsx", "a (1).xlsx")]
    for run in (lambda: agreement(sheets), lambda: estimate(study.table, pipe, labels=sheets)):
        with pytest.raises(InputError, match="copy of the other"):
            run()


def test_the_report_gives_the_accuracy_and_name_of_what_really_tagged(pipe):
    study = Study(0.03)
    result = estimate(study.table, pipe, labels=study.sheet("a.xlsx", 150, ("other", "threat"), "other"))
    assert "tagged by a logistic regression on words" in result.page().methods
    assert "persuasion-hier" not in result.page().methods

    names = {"ask": "impact", "offer": "reciprocity", "thanks": "politeness", "story": "impact", "threat": "threat"}
    study.truth = {sentence: names[label] for sentence, label in study.truth.items()}
    sheet = study.sheet("b.xlsx", 150, tuple(dict.fromkeys(names.values())))
    result, rows = estimate(study.table, pipe, labels=sheet), read_sheet(sheet)
    tags = [own["sentences"][0]["label"] for own in pipe([{"sentences": [row["sentence"]]} for row in rows])]
    assert result.accuracy == pytest.approx(
        np.mean([row["strategy"] == tag for row, tag in zip(rows, tags, strict=True)])
    )
    assert "The tagger cannot give “threat”" in " ".join(summary(result))


def test_a_tag_that_the_coders_were_not_offered_is_not_estimated_at_zero(study, pipe):
    names = {"offer": "reciprocity", "thanks": "politeness"}
    rows = [r | {"strategies": [names.get(name, "other") for name in r["strategies"]]} for r in study.rows]
    table = [row | {"strategies": None} if index % 4 else row for index, row in enumerate(rows)]
    assert "concreteness" not in estimate(table, pipe).shares["strategy"].tolist()


def test_a_sheet_joins_to_the_sentences_of_a_table_with_markup(study, pipe):
    table = [{"id": row["id"], "text": "<p>" + "<br />".join(row["sentences"]) + "</p>"} for row in study.rows[:60]]
    sample(table, 20, "blank.xlsx", codebook=Codebook(dict.fromkeys((*LABELS, "threat"), "Defined.")))
    sheet = fill("blank.xlsx", "a.xlsx", study.label)
    analyze(table, pipe, output="tags.csv", rows="sentences")
    whole, split = (read_labelled(data, None, sheet).corpus.requests for data in (table, "tags.csv"))
    assert [request.strategies for request in split] == [request.strategies for request in whole]
    assert sum(request.labelled for request in split) == 20


def test_one_name_in_two_unicode_forms_is_one_group_and_one_outcome(study, pipe):
    forms = [unicodedata.normalize(form, "Café") for form in ("NFC", "NFD")]
    table = [row | {"shop": forms[i % 2], "outcome": [*forms, "no"][i % 3]} for i, row in enumerate(study.rows[:90])]
    result = estimate(table, pipe, ReadOptions(positive="café"), by="shop")
    assert result.shares["group"].nunique() == 2
    assert sum(result.outcomes) == 60


@pytest.mark.parametrize("name", WORLDS)
def test_harmless_strategies_are_seldom_confirmed(name):
    found = rates(name, runs=4, size=1500)
    assert max(found["false"]) <= 1
    if name in ("presence", "count", "headlines"):
        assert found["true"][1] >= 3


@pytest.mark.parametrize(
    ("name", "options", "held"),
    [
        ("group", {"by": "setting"}, "setting"),
        ("group", {"read": ReadOptions(context=["setting"])}, "setting"),
        ("period", {"read": ReadOptions(time="setting")}, "period"),
        ("experiment", {"read": ReadOptions(within="setting")}, "experiment"),
    ],
)
def test_what_drives_both_is_held_equal_and_every_part_of_the_report_says_so(pipe, name, options, held):
    table = [
        {"sentences": r.sentences, "strategies": r.strategies, "Status": ["lapsed", "Funded"][int(r.outcome)]}
        | {"setting": r.context.get("region") or r.within or date.isoformat(r.time)}
        for r in simulate(name, 0)
    ]
    plain = ReadOptions(outcome_column="Status", positive="funded")
    read = ReadOptions(**vars(options.get("read", plain)) | {"outcome_column": "Status", "positive": "funded"})
    assert estimate(table, pipe, plain).effects.query("confirmed")["strategy"].tolist().count(DRIVER)
    results = [estimate(table, pipe, read, by=options.get("by"))]
    assert not results[0].effects["confirmed"].any()
    if "read" in options:
        results.append(orderings(table, pipe, read))
        assert not results[1].patterns["confirmed"].any()
    for result in results:
        for text in (" ".join(summary(result)), result.page().methods):
            assert f"length, {held} and other strategies" in text
            assert "the column “Status”, where success is “Funded”" in text
