import copy
import random

import numpy as np
import pandas as pd
import pytest
import torch
from sheets import fill
from support import LABELS, made_up_rows, write_jsonl

import hf_persuasion
from hf_persuasion import ReadOptions, estimate, load_pipeline
from hf_persuasion.analysis.estimates import model_tags, tags
from hf_persuasion.analysis.estimates.labels import Labels
from hf_persuasion.analysis.report import summary
from hf_persuasion.data.request import Request
from hf_persuasion.errors import InputError
from hf_persuasion.judging.training_rows import TrainingRows, fingerprints


@pytest.fixture(scope="module")
def pipe(make_model, tokenizer):
    return hf_persuasion.PersuasionPipeline(model=make_model(), tokenizer=tokenizer, task="persuasion", device="cpu")


def distinct_rows(count=600, seed=0):
    rows = made_up_rows(count, seed=seed)
    for index, row in enumerate(rows):
        row["sentences"][0] = f"No {index}: {row['sentences'][0]}"
    return rows


def hide(rows, shown):
    return [row if index in shown else row | {"strategies": None} for index, row in enumerate(rows)]


def some(count, among=600):
    return set(random.Random(0).sample(range(among), count))


def true_shares(rows):
    return pd.Series([label for row in rows for label in row["strategies"]]).value_counts(normalize=True)


def holds_the_truth(shares, rows):
    truth = true_shares(rows)[shares["strategy"]].to_numpy()
    return shares["corrected"].all() and shares["ci_low"].le(truth).all() and shares["ci_high"].ge(truth).all()


def test_the_command_corrects_shares_finds_a_difference_and_an_effect(cli, tmp_path, pipe):
    rows = distinct_rows()
    for index, row in enumerate(rows):
        row["region"] = "north" if "story" in row["strategies"] and index % 4 else ["South", "south "][index % 5 == 0]
    pipe.save_pretrained(tmp_path / "model")
    table = write_jsonl(tmp_path / "a.jsonl", hide(rows, some(120)))
    printed = cli("estimate", table, "--model", tmp_path / "model", "--by", "region", "--output", tmp_path / "study")
    shares, effects = (pd.read_csv(tmp_path / "study" / f"{name}.csv") for name in ("shares", "effects"))
    assert list(shares)[:5] == ["group", "strategy", "share", "ci_low", "ci_high"]
    assert shares["group"].unique().tolist() == ["all", "north", "South"]
    assert holds_the_truth(shares[shares["group"] == "all"], rows)
    assert holds_the_truth(shares[shares["group"] == "north"], [row for row in rows if row["region"] == "north"])
    assert (shares["uncorrected"] - shares["share"]).abs().max() > 0.1
    offer = effects.set_index("strategy").loc["offer"]
    assert offer["ci_low"] < 0.7 < offer["ci_high"]
    assert "more “story” where region is north than where it is South" in printed
    assert "Requests that use “offer” succeed" in printed
    assert "“Likely” gives" in printed
    assert "holds equal the length, region and other strategies" in (tmp_path / "study" / "report.html").read_text()


def test_without_labels_or_outcomes_tags_are_counted_and_no_correction_is_claimed(pipe, tmp_path):
    rows = [{"sentences": row["sentences"]} for row in distinct_rows(60)]
    result = estimate([*rows, {"sentences": []}], pipe, output=tmp_path)
    counted = pd.Series([s["label"] for found in pipe(rows) for s in found["sentences"]]).value_counts(normalize=True)
    shares = result.shares.set_index("strategy")
    assert shares["share"].to_numpy() == pytest.approx(counted.reindex(shares.index, fill_value=0).to_numpy())
    assert shares["ci_low"].isna().all()
    assert not shares["corrected"].any()
    assert "Not corrected for the tagger's errors. No request is labelled." in " ".join(summary(result))
    assert "Used: 60 of 61 requests" in summary(result)[0]
    assert pd.read_csv(tmp_path / "effects.csv").empty


def test_a_report_explains_only_the_terms_that_it_uses(pipe):
    rows = [{"sentences": row["sentences"], "half": "ab"[i % 2]} for i, row in enumerate(distinct_rows(60))]
    plain, grouped = (" ".join(summary(estimate(rows, pipe, by=by))) for by in (None, "half"))
    assert "likely" not in plain.lower()
    assert "confirmed" not in plain
    assert "A confirmed finding is" in grouped
    assert ("“Likely”" in grouped) == ("(likely " in grouped)


@pytest.mark.parametrize(
    ("picked", "reason"),
    [
        (lambda row: row["outcome"], "outcome"),
        (lambda row: len(row["sentences"]) == 4, "length"),
        (lambda row: row["region"] == "north", "region"),
        (lambda row: row["strategies"].count("thanks") > 1, "the strategies that the tagger sees"),
        (lambda row: row["amount"] > 300, "context"),
    ],
)
def test_picked_labels_correct_nothing(pipe, picked, reason):
    rows = [row | {"region": ["north", "south"][i % 2], "amount": i} for i, row in enumerate(distinct_rows())]
    shown = [index for index, row in enumerate(rows) if picked(row)][:100]
    result = estimate(hide(rows, shown), pipe, ReadOptions(context=["amount"]), by="region")
    assert reason in result.doubt
    assert not any(table["corrected"].any() for table in (result.shares, result.differences, result.effects))
    assert "prediction-powered" not in result.page().methods


def test_labels_on_most_rows_are_counted_even_if_the_rest_are_no_accident(pipe):
    rows = distinct_rows()
    result = estimate(hide(rows, [i for i, row in enumerate(rows) if row["outcome"] or i % 4]), pipe)
    assert result.doubt
    assert result.shares["share"].to_numpy() == pytest.approx(true_shares(rows)[list(LABELS)].to_numpy(), abs=0.11)


def test_a_handful_of_labels_corrects_nothing_and_runs_of_rows_are_questioned(pipe):
    assert "a correction needs 10" in estimate(hide(distinct_rows(100), range(6)), pipe).doubt
    assert "runs of rows" in " ".join(estimate(hide(distinct_rows(), range(80)), pipe).notes)
    assert "runs of rows" not in " ".join(estimate(hide(distinct_rows(), some(80)), pipe).notes)


def test_requests_labelled_halfway_do_not_skew_the_shares(pipe):
    rows = distinct_rows()
    for row in rows:
        row["sentences"].append("Thank you kindly.")
        row["strategies"].append("thanks")
    seen = hide(copy.deepcopy(rows), some(200))
    for row in [row for row in seen if row["strategies"]][::3]:
        row["strategies"][2:] = [None] * (len(row["sentences"]) - 2)
    result = estimate(seen, pipe)
    assert holds_the_truth(result.shares, rows)
    assert "allow for them to be of any strategy" in " ".join(result.notes)


def test_whole_requests_stand_in_for_unfinished_ones_of_their_length():
    short, long, unfinished = ["a"] * 2, ["a"] * 8, ["a"] + [None] * 7
    requests = [Request([f"{i}"] * len(own), own) for i, own in enumerate([short] * 100 + [long, unfinished] * 50)]
    weights = Labels(requests, ["a"], []).whole_weights
    assert weights[[0, 100, 101]] == pytest.approx([1, 2, 0], abs=0.1)


@pytest.mark.parametrize("first_only", [False, True])
def test_single_sentences_correct_shares_if_they_are_random(pipe, first_only):
    rows, rng = distinct_rows(), random.Random(0)
    seen = [
        row | {"strategies": [t if rng.random() < 0.3 and not (first_only and i) else None for i, t in enumerate(own)]}
        for row in rows
        for own in [row["strategies"]]
    ]
    result = estimate(seen, pipe)
    assert "place in the request" in result.doubt if first_only else holds_the_truth(result.shares, rows)
    assert not result.effects["corrected"].any()


def test_a_tie_between_coders_is_split():
    request = Request(["One.", "Two."], ["a", None], coders={"x": ["a", "a"], "y": ["b", "b"]})
    labels = Labels([request], ["a", "b"], [])
    assert labels.values.tolist() == [[1, 0], [0.5, 0.5]]
    assert labels.whole.all()


def test_a_random_sheet_corrects_a_table_whose_own_labels_were_picked(pipe, tmp_path):
    rows = distinct_rows()
    truth = {text: label for row in rows for text, label in zip(row["sentences"], row["strategies"], strict=True)}
    table = write_jsonl(tmp_path / "a.jsonl", hide(rows, [i for i, row in enumerate(rows) if row["outcome"]][:200]))
    codebook = tmp_path / "codes.csv"
    codebook.write_text("strategy,definition\n" + "".join(f"{name},Means {name}.\n" for name in (*LABELS, "threat")))
    hf_persuasion.sample(table, 80, tmp_path / "sheet.xlsx", codebook=codebook)
    fill(tmp_path / "sheet.xlsx", tmp_path / "filled.xlsx", lambda row: truth[row["sentence"]])
    assert estimate(table, pipe).doubt
    result = estimate(table, pipe, labels=[tmp_path / "filled.xlsx"], codebook=codebook, output=tmp_path / "study")
    assert holds_the_truth(result.shares[:-1], rows)
    never_seen = result.shares.iloc[-1]
    assert never_seen["share"] == pytest.approx(0, abs=1e-6)
    assert 0.005 < never_seen["ci_high"] < 0.05
    assert "Means threat." in (tmp_path / "study" / "report.html").read_text()


def test_a_sheet_from_before_the_table_grew_corrects_nothing(pipe, tmp_path):
    rows = hide(distinct_rows(200), ())
    hf_persuasion.sample(write_jsonl(tmp_path / "a.jsonl", rows[:100]), 30, tmp_path / "sheet.xlsx")
    fill(tmp_path / "sheet.xlsx", tmp_path / "filled.xlsx", lambda row: "other")
    assert "the table now has 200" in estimate(rows, pipe, labels=tmp_path / "filled.xlsx").doubt


def test_uncorrected_effects_leave_out_the_outcomes_that_the_tagger_learned(pipe, tmp_path):
    rows = hide(distinct_rows(200), ())
    pipe.save_pretrained(tmp_path)
    seen = fingerprints(Request(row["sentences"]) for row in rows[:120])
    TrainingRows({"tagger": seen, "outcome": seen}).save(tmp_path)
    result = estimate(rows, tmp_path)
    assert (result.requests, len(result.outcomes)) == (200, 80)


def test_labels_that_come_by_the_group_count_by_the_group(pipe):
    rng = random.Random(0)
    rows = [
        {"sentences": [f"Note {author} {index}."], "strategies": [habit], "author": author}
        for author, habit in enumerate(rng.choices(LABELS, k=60))
        for index in range(10)
    ]
    seen = hide(rows, [index for index in range(600) if index // 10 % 3 == 0])
    plain, grouped = (
        estimate(seen, pipe, ReadOptions(group=group, trust_labels=True)).shares for group in (None, "author")
    )
    assert ((grouped["ci_high"] - grouped["ci_low"]) > 2 * (plain["ci_high"] - plain["ci_low"])).all()


def test_the_word_tagger_never_tags_a_cluster_that_it_learned_from():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=8)) for _ in range(150)]
    labels = Labels([Request([word], [name]) for word in words for name in [rng.choice("ab")] * 2], ["a", "b"], [])
    assert (tags.word_tags(labels, 0).values.argmax(1) == labels.values.argmax(1)).mean() < 0.65


@pytest.mark.parametrize(
    ("learned", "folds", "unfit"),
    [
        (None, False, "has no record"),
        (range(40), False, "not cross-validated"),
        (range(40), True, None),
        (range(0, 200, 2), False, None),
        ((), False, None),
    ],
)
def test_a_model_is_not_trusted_on_the_labels_that_it_learned_from(pipe, tmp_path, learned, folds, unfit):
    requests = [Request(row["sentences"], row["strategies"]) for row in hide(distinct_rows(200), range(40))]
    pipe.save_pretrained(tmp_path)
    arrays = {} if learned is None else {"labels": fingerprints(requests[index] for index in learned)}
    if folds:
        arrays["label_folds"] = np.arange(40) % 2
        # Each fold's tagger always gives the strategy of the fold's number.
        biases = [name for name, value in pipe.model.state_dict().items() if value.shape == (len(LABELS),)]
        arrays |= {f"fold.{k}.{name}": 99 * torch.eye(len(LABELS))[k].numpy() for k in (0, 1) for name in biases}
    if arrays:
        TrainingRows(arrays | {"outcome": fingerprints([])}).save(tmp_path)
    labels = Labels(requests, list(LABELS), [])
    found = model_tags.tag(labels, requests, load_pipeline(tmp_path), 0)
    counted, probabilities, why = found.counted.values, found.crossfitted.values, found.unfit
    assert unfit in why if unfit else why is None
    guesses = probabilities.argmax(1)
    assert (guesses == counted.argmax(1)).all() == (not unfit and not folds)
    if folds:
        assert (guesses[labels.sentences.starts[:40]] == np.arange(40) % 2).all()
        assert 0.35 < guesses[~labels.known].mean() < 0.65


def test_text_written_after_the_outcome_makes_no_effect_and_no_phrase(pipe):
    rows, rng = distinct_rows(), random.Random(0)
    for row in rows:
        row["outcome"] = rng.randrange(2)
        row["sentences"] += ["EDIT: funded, thanks!"] * row["outcome"]
        row["strategies"] += ["thanks"] * row["outcome"]
    result = estimate(rows, pipe)
    assert not result.effects["confirmed"].any()
    assert not result.phrases["confirmed"].any()
    assert f"{sum(row['outcome'] for row in rows)} sentences in" in " ".join(result.notes)
    assert result.shares["share"].to_numpy() == pytest.approx(true_shares(rows)[list(LABELS)].to_numpy())


def test_a_topic_is_found_on_held_back_rows_unless_the_context_explains_it(pipe):
    rows, rng = distinct_rows(1000), random.Random(0)
    for row in rows:
        row["shop"] = "books" in " ".join(row["sentences"])
        row["outcome"] = rng.lognormvariate(3 + row["shop"] + ("offer" in row["strategies"]), 0.5)
    found = estimate(rows, pipe).phrases.query("confirmed")
    assert found["phrase"].tolist()[0] == "books"
    assert found["ci_low"][0] < 1 < found["ci_high"][0] + 0.1
    assert "books" in found["example"][0]
    assert found["requests"][0] < 0.65 * sum(row["shop"] for row in rows)
    assert not found["phrase"].isin(["return", "back", "get", "for books"]).any()
    assert not estimate(rows, pipe, ReadOptions(context=["shop"])).phrases["confirmed"].any()


def test_shuffled_outcomes_and_groups_seldom_confirm_anything(pipe):
    rows, false_alarms = hide(distinct_rows(300), some(80, 300)), 0
    for index, row in enumerate(rows):
        row["sentences"][0] += f" topic{index % 13} place{index % 11}"
    for seed in range(5):
        rng = random.Random(seed)
        copies = [row | {"outcome": rng.randrange(2), "region": rng.choice("abcde")} for row in rows] * 3
        result = estimate(copies, pipe, seed=seed, by="region")
        false_alarms += sum(table["confirmed"].any() for table in (result.differences, result.effects, result.phrases))
        # Copies stay in one half.
        assert (result.phrases["requests"] % 3 == 0).all()
    assert false_alarms <= 1


def test_too_many_groups_are_refused_and_a_group_without_labels_is_not_estimated(pipe):
    rows = hide(distinct_rows(), some(100))
    with pytest.raises(InputError, match="600 values"):
        estimate(rows, pipe, by="id")
    lone = next(index for index, row in enumerate(rows) if not row["strategies"])
    result = estimate([row | {"shop": "all" if i == lone else None} for i, row in enumerate(rows)], pipe, by="shop")
    assert result.shares["group"].unique().tolist() == ["all", "(empty)", "all (shop)"]
    assert result.shares[-4:][["ci_low", "ci_high"]].to_numpy().tolist() == [[0, 1]] * 4
    assert "too few labelled requests to be compared" in " ".join(summary(result))


def test_unsettled_ties_lead_the_findings(tmp_path, pipe):
    rows = distinct_rows(60)
    truth = {
        sentence: label for row in rows for sentence, label in zip(row["sentences"], row["strategies"], strict=True)
    }
    table = write_jsonl(tmp_path / "a.jsonl", hide(rows, ()))
    hf_persuasion.sample(
        table,
        55,
        sheet := tmp_path / "sheet.xlsx",
        codebook=[{"strategy": code, "definition": code} for code in LABELS],
    )
    ada = fill(sheet, tmp_path / "ada.xlsx", lambda row: truth[row["sentence"]])
    other = dict(zip(LABELS, [*LABELS[1:], LABELS[0]], strict=True))
    bo = fill(
        sheet,
        tmp_path / "bo.xlsx",
        lambda row: (other[own] if row["request"] <= 5 else own) if (own := truth[row["sentence"]]) else None,
    )
    findings = estimate(table, pipe, labels=[ada, bo], width=0.5).page().findings
    assert findings[0].startswith("Settle the coders' ties")
    assert "`agreement`" in findings[0]
    assert findings[-1].startswith("More labels: once the ties are settled")
    assert "ties" not in " ".join(estimate(table, pipe, labels=[ada], width=0.5).page().findings).split()
