"""`estimate` and `evaluate` on any machine's labels."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sheets import fill, save_csv
from support import run_python

from hf_persuasion import InputError, ReadOptions, estimate, evaluate, sample
from hf_persuasion.analysis.estimates.methods import methods

CODES = ["no", "yes"]
CODEBOOK = [{"strategy": code, "definition": f"It says {code}."} for code in CODES]
SIZE, LABELLED = 1500, 200
RNG = np.random.default_rng(0)
TRUTH = (RNG.random(SIZE) < 0.4).astype(int)
# The words give a weak hint.
TEXTS = [f"Message {row:04} is {('cold', 'warm')[own]}" for row, own in enumerate(TRUTH ^ (RNG.random(SIZE) < 0.3))]
READ = ReadOptions(sentence_column="text")


def erring(rate, seed=1):
    """It says yes too often."""
    return TRUTH | (np.random.default_rng(seed).random(SIZE) < rate)


def named(values, shown=True):
    return [CODES[value] if show else None for value, show in zip(values, np.broadcast_to(shown, SIZE), strict=True)]


def table(**columns):
    return [{"text": text} | {name: own[row] for name, own in columns.items()} for row, text in enumerate(TEXTS)]


def run(*predictors, labelled=LABELLED, files=(), by=None, **columns):
    rows = table(strategy=named(TRUTH, np.arange(SIZE) < labelled), **columns)
    return estimate(rows, read=replace(READ, prediction_column=predictors), predictions=files, by=by)


def share(result):
    return next(result.shares.query("strategy == 'yes'").eval("width = ci_high - ci_low").itertuples())


def holds(result):
    return share(result).corrected and share(result).ci_low < TRUTH.mean() < share(result).ci_high


def test_the_better_predictor_counts_and_a_confidence_helps():
    good, poor, noise = erring(0.1), erring(0.6), named(np.random.default_rng(2).integers(2, size=SIZE))
    alone, both = run("good", good=named(good)), run("noise", "good", good=named(good), noise=noise)
    useless, unsure = run("noise", noise=noise), run("poor", poor=named(poor))
    sure = run("poor", poor=named(poor), poor_confidence=np.where(good == poor, 0.9, 0.6))
    assert all(map(holds, (alone, both, useless, unsure, sure)))
    assert share(both).width < 1.05 * share(alone).width < 0.7 * share(useless).width
    assert share(sure).width < 0.7 * share(unsure).width
    assert share(both).uncorrected == pytest.approx(good.mean())
    assert both.accuracy == pytest.approx((good == TRUTH)[:LABELLED].mean())
    assert all(name in methods(both) for name in ("the column “noise”", "the column “good”", "ridge"))


def test_gaps_and_strays_that_follow_the_truth_drop_no_row_and_bias_nothing():
    shown = (TRUTH == 1) | (np.arange(SIZE) % 3 == 0)
    given = [label or ("I refuse" if row % 2 else None) for row, label in enumerate(named(erring(0.2), shown))]
    result = run("gpt", gpt=given)
    assert holds(result) and result.sentences == SIZE and result.shares["strategy"].tolist() == CODES
    assert share(result).uncorrected == pytest.approx(erring(0.2)[shown].mean())
    assert f"{given.count('I refuse')} have a label outside the codes ('I refuse')" in " ".join(result.notes)


@pytest.mark.parametrize("others", [False, TRUTH == 1, np.arange(SIZE) % 4 == 0], ids=["none", "the yeses", "a part"])
def test_predictions_that_favour_the_labelled_rows_do_not_narrow_the_interval(others):
    rows = table(prediction=named(erring(0.05)))
    result = run(files=[[rows[row] for row in np.flatnonzero((np.arange(SIZE) < LABELLED) | others)]])
    assert holds(result) and share(result).width > 0.11
    assert "not used directly" in methods(result)


def test_a_predictor_that_learned_from_a_recorded_sample_is_replaced(tmp_path):
    drawn = sample(table(), LABELLED, tmp_path / "sheet.xlsx", READ, codebook=CODEBOOK)
    sheet = fill(tmp_path / "sheet.xlsx", tmp_path / "a.xlsx", lambda row: named(TRUTH)[TEXTS.index(row["sentence"])])
    seen = np.isin(TEXTS, [row["sentence"] for row in drawn.rows])
    rows = table(gpt=named(np.where(seen, erring(0.03), erring(0.6))))
    result = estimate(rows, read=replace(READ, prediction_column="gpt"), labels=sheet)
    assert holds(result) and "learned from the labels" in result.predictors[0].unfit


def test_a_sample_picked_by_confidence_or_copied_from_the_predictions_corrects_nothing():
    result = run("gpt", gpt=named(erring(0.3)), gpt_confidence=np.linspace(0.5, 1, SIZE))
    assert "no random sample" in result.doubt
    with pytest.raises(InputError, match="copied"):
        run("gpt", gpt=named(np.where(np.arange(SIZE) < LABELLED, TRUTH, erring(0.5))))


def test_without_labels_the_predicted_sentences_are_counted_and_called_uncorrected(tmp_path):
    group = np.arange(SIZE) % 3
    shown = (group < 2) & (np.arange(SIZE) < 90)
    rows = table(gpt=named(TRUTH, shown), group=group.astype(str), outcome=np.arange(SIZE) % 2)
    result = estimate(rows, read=replace(READ, prediction_column="gpt"), by="group", output=tmp_path)
    expected = [TRUTH[shown].mean(), *(TRUTH[shown & (group == own)].mean() for own in (0, 1)), np.nan]
    assert result.shares.query("strategy == 'yes'")["share"].tolist() == pytest.approx(expected, nan_ok=True)
    assert not result.shares["corrected"].any() and not result.differences["confirmed"].any()
    assert len(result.outcomes) == shown.sum()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Not corrected" in page and "nan%" not in page and "Of 60 sentences with a prediction" in page


def test_the_methods_quote_the_language_models_record():
    answers = dict(zip(TEXTS, named(erring(0.2)), strict=True))
    rows = [
        row | {"prediction": answers[row["sentence"]], "llm": "org/model", "coded_on": f"2026-03-0{1 + number % 2}"}
        for number, row in enumerate(sample(table(), SIZE, read=READ).rows)
    ]
    result = run(files=[[row | {"prompt": "Is it a <yes>?" * (row is rows[0])} for row in rows]])
    assert holds(result)
    assert "org/model gave them from 2026-03-01 to 2026-03-02" in methods(result)
    assert "“Is it a <yes>?”" in methods(result)


def test_evaluate_measures_each_predictor_beside_the_coders(cli, tmp_path):
    good, shown = erring(0.1), np.arange(SIZE) % 5 > 0
    data = save_csv(tmp_path / "data.csv", table(good=named(good, shown)))
    poor = save_csv(tmp_path / "poor.csv", table(label=named(erring(0.7))))
    drawn = sample(data, LABELLED, tmp_path / "sheet.xlsx", READ, codebook=CODEBOOK)
    rows = np.isin(TEXTS, [row["sentence"] for row in drawn.rows]) & (erring(0.1, 5) == TRUTH)
    flags = ["--sentence-column", "text", "--prediction-column", "good", "--predictions", poor]
    for name, own in (("a", named(TRUTH)), ("b", named(erring(0.1, 5)))):
        label = dict(zip(TEXTS, own, strict=True))
        sheet = fill(tmp_path / "sheet.xlsx", tmp_path / f"{name}.xlsx", lambda row, of=label: of[row["sentence"]])
        flags += ["--labels", sheet]
    printed = cli("evaluate", data, *flags, "--output", tmp_path / "metrics.json")
    first, second = json.loads((tmp_path / "metrics.json").read_text())["predictors"]
    assert first["sentences"]["accuracy"]["value"] == pytest.approx((good == TRUTH)[rows & shown].mean())
    assert (first["unpredicted"], second["unpredicted"]) == ((rows & ~shown).sum(), 0)
    assert first["sentences"]["f1"]["no"]["low"] > second["sentences"]["f1"]["no"]["high"]
    assert printed.count("α with the labels") == printed.count("coders' α") == 6
    with pytest.raises(InputError, match="no labels by people"):
        evaluate(data, read=READ, predictions=poor)


def test_evaluate_measures_a_model_on_sheets(bundled, tmp_path):
    rows = [{"text": f"I need {number} dollars. Thank you."} for number in range(12)]
    sample(rows, 10, tmp_path / "sheet.xlsx")
    sheet = fill(tmp_path / "sheet.xlsx", tmp_path / "a.xlsx", lambda row: ("other", "politeness")[row["position"] - 1])
    assert evaluate(rows, bundled, labels=sheet)["sentences"]["f1"]["politeness"]["sentences"] == 10


def test_a_model_beside_predictions_is_not_silently_ignored():
    with pytest.raises(InputError, match="either"):
        estimate(table(), "persuasion-hier", predictions=[table(label=named(TRUTH))])


def test_work_that_needs_no_model_loads_no_torch(tmp_path):
    labels = named(TRUTH, np.arange(SIZE) < LABELLED)
    save_csv(tmp_path / "a.csv", table(strategy=labels, gpt=named(erring(0.2)), outcome=erring(0.5), n=range(SIZE)))
    save_csv(tmp_path / "b.csv", table(strategy=named(erring(0.1))))
    code = """
import contextlib, json, sys
from hf_persuasion.cli import main
with contextlib.redirect_stdout(sys.stderr):
    commands = ("sample a.csv --size 5 --output s.xlsx", "agreement a.csv b.csv")
    commands += ("estimate a.csv --prediction-column gpt --context n --output report",)
    statuses = [main(command.split()) for command in commands]
print(json.dumps([statuses, sorted({"torch", "transformers"} & set(sys.modules))]))
"""
    assert run_python(code, cwd=tmp_path) == [[0, 0, 0], []]
