from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from experiments.simulation import PLANTED, confirmation_rate, ranked, simulate
from scipy import sparse
from support import ROOT, made_up_rows, write_jsonl

from hf_persuasion import PersuasionPipeline
from hf_persuasion.analysis.edit_experiment import edit_experiment
from hf_persuasion.analysis.orderings import orderings, paper_views
from hf_persuasion.data.reader import Reader, ReadOptions
from hf_persuasion.data.request import Request
from hf_persuasion.judging.training_rows import TrainingRows, fingerprints
from hf_persuasion.models.ragged import Segments
from hf_persuasion.stats.regression import Design, slopes

PATTERN = " ".join(PLANTED)


def as_rows(sequences, outcomes, **columns):
    return [
        {"sentences": [f"Sentence {index}."] * len(labels), "strategies": labels, "outcome": float(outcome)}
        | {name: values[index] for name, values in columns.items()}
        for index, (labels, outcome) in enumerate(zip(sequences, outcomes, strict=True))
    ]


def test_estimates_match_statsmodels():
    rng = np.random.default_rng(0)
    covariates, strata = rng.normal(size=(600, 2)), rng.integers(4, size=600)
    present = (rng.random(600) < 0.3 + 0.1 * strata).astype(float)
    outcomes = 0.1 * present + covariates[:, 0] + strata + rng.normal(size=600) * (1 + present)
    ours = slopes(sparse.csc_array(present[:, None]), Design(outcomes, covariates, strata, np.arange(600)))
    model = sm.OLS(outcomes, np.column_stack((present, covariates, np.eye(4)[strata])))
    assert ours.effect[0] == pytest.approx(model.fit().params[0])
    assert ours.error[0] == pytest.approx(max(model.fit().bse[0], model.fit(cov_type="HC2").bse[0]), rel=0.01)


@pytest.mark.parametrize("scenario", ["shuffled", "length", "mix"])
def test_without_an_order_effect_runs_rarely_confirm_one(scenario):
    assert confirmation_rate(scenario, runs=8)["confirmed"] <= 1


def test_most_runs_confirm_a_planted_ordering():
    # Two misses are expected in 20 runs. scripts/reproduce measures the rate over 100.
    assert confirmation_rate("planted", runs=20)["confirmed"] >= 16


def test_copies_of_a_request_are_not_more_evidence():
    sequences, outcomes = simulate("shuffled", 0, 500)
    assert not ranked(sequences * 10, np.tile(outcomes, 10), clusters=np.arange(5000) % 500)["confirmed"].any()


def test_copies_under_different_authors_are_still_one_cluster(make_model, tokenizer):
    rows = as_rows(*simulate("shuffled", 0, 500))
    copies = [row | {"author": index} for index, row in enumerate(rows * 8)]
    result = orderings(copies, PersuasionPipeline(model=make_model(), tokenizer=tokenizer), ReadOptions(group="author"))
    assert result.clusters == 500
    assert not result.patterns["confirmed"].any()


def test_text_written_after_the_outcome_makes_no_ordering(make_model, tokenizer):
    rows = as_rows(*simulate("shuffled", 0, 1000))
    for row in rows[::2]:
        if row["outcome"]:
            row["sentences"] += ["EDIT: funded.", "Thanks!"]
            row["strategies"] += ["other", "politeness"]
    result = orderings(rows, PersuasionPipeline(model=make_model(), tokenizer=tokenizer))
    assert not result.patterns["confirmed"].any()
    later = int(sum(row["outcome"] for row in rows[::2]))
    assert f"{2 * later} sentences in {later} requests" in " ".join(result.notes)


def test_sheets_give_labels_and_definitions(cli, tmp_path):
    study = ROOT / "examples" / "study"
    sheets = ("--labels", study / "sheet-a.xlsx", "--codebook", study / "codes.csv")
    assert "Used: 100 of 400 requests" in cli("orderings", study / "messages.csv", *sheets, "--output", tmp_path)
    assert pd.read_csv(study / "codes.csv")["definition"][0] in (tmp_path / "report.html").read_text()


def test_context_explains_away_a_confounded_ordering_of_amounts(make_model, tokenizer):
    sequences, _ = simulate("planted", 1, 3000)
    rng = np.random.default_rng(0)
    veteran = [rng.random() < (0.9 if PATTERN in " ".join(labels) else 0.2) for labels in sequences]
    rows = as_rows(sequences, np.exp(3 + np.array(veteran) + rng.normal(0, 0.3, 3000)), veteran=veteran)
    pipe = PersuasionPipeline(model=make_model(), tokenizer=tokenizer)
    plain, adjusted = (
        orderings(rows, pipe, ReadOptions(context=context)).patterns.set_index("pattern")
        for context in ([], ["veteran"])
    )
    assert plain.loc[PATTERN, "confirmed"]
    assert not adjusted["confirmed"].any()


def test_requests_that_the_model_learned_from_are_left_out(make_model, tokenizer, tmp_path):
    rows = made_up_rows(300, labelled=50)
    pipe = PersuasionPipeline(model=make_model("vae"), tokenizer=tokenizer)
    requests = Reader(rows).corpus().requests
    pipe.save_pretrained(tmp_path)
    TrainingRows(dict.fromkeys(("tagger", "outcome"), fingerprints(requests[:200]))).save(tmp_path)
    fresh = sum(request.text not in {seen.text for seen in requests[:200]} for request in requests[200:])
    result = orderings(rows, tmp_path)
    assert len(result.requests) == 50 + fresh
    assert result.paper.summary["requests"] == fresh
    assert "could inflate" in " ".join(result.notes)
    TrainingRows({"tagger": fingerprints([]), "outcome": fingerprints(requests)}).save(tmp_path)
    assert len(orderings(rows, tmp_path).requests) == 300


def test_the_papers_triplets():
    tags = [["a", "b", "c", "d"], ["a", "b"], ["a", "b"], ["c"]]
    attention = np.array([0.1, 0.2, 0.6, 0.1, 0.9, 0.1, 0.2, 0.8, 1.0])
    shares = np.arange(9) / 10
    requests = [Request(labels, labels, outcome) for labels, outcome in zip(tags, (1, 1, 0, 0), strict=True)]
    predictions = SimpleNamespace(attention=attention, strategy_attention=shares)
    reading = paper_views.Reading(
        requests, predictions, Segments(np.array([4, 2, 2, 1])), np.concatenate(tags).astype(object)
    )
    triplets = paper_views.attended_triplets(reading)
    assert triplets["pattern"].tolist() == ["b c d", "SOS a b", "a b EOS", "SOS c EOS"]
    assert triplets["attention_held"].tolist() == pytest.approx([0.9, 1, 1, 1])
    assert triplets["strategy_attention"].tolist() == pytest.approx([0.2, 0.45, 0.65, 0.8])
    assert paper_views.transitions(tags).loc["a", "b"] == 3


def test_the_edit_experiment_is_seeded(make_model, tokenizer):
    pipe = PersuasionPipeline(model=make_model("vae"), tokenizer=tokenizer)
    rows = [row | {"sentences": row["sentences"] * 2, "strategies": row["strategies"] * 2} for row in made_up_rows(300)]
    first, again = (edit_experiment(rows, pipe, runs=3).set_index("edit") for _ in range(2))
    pd.testing.assert_frame_equal(first, again)
    assert first.loc["delete", "sd_over_runs"] == pytest.approx(0)
    assert first.loc["swap", "sd_over_runs"] > 0


def test_the_command_writes_a_report_in_which_text_stays_text(cli, tmp_path):
    sequences, _ = simulate("planted", 0, 2000)
    outcomes = np.random.default_rng(0).random(2000) < [0.9 if PATTERN in " ".join(s) else 0.3 for s in sequences]
    rows = as_rows([[label.replace("other", "=<b>$x^$") for label in labels] for labels in sequences], outcomes)
    for row in rows:
        row["sentences"][0] += " <script>alert(1)</script> \x1b"
    printed = cli("orderings", write_jsonl(tmp_path / "a.jsonl", rows), "--output", tmp_path / "report")
    assert "use credibility, then impact, then reciprocity succeed" in printed
    page = (tmp_path / "report" / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(raw in page for raw in ("<script", "<b>", "\x1b", "://", str(tmp_path)))
    patterns = pd.read_csv(tmp_path / "report" / "patterns.csv")
    assert list(patterns)[:8] == ["pattern", "requests", "rate", "effect", "ci_low", "ci_high", "q_value", "confirmed"]
    assert patterns.set_index("pattern").loc[PATTERN, "confirmed"]
    assert not patterns["pattern"].str.startswith("=").any()


@pytest.mark.parametrize("count", [6, 60])
def test_a_small_table_gets_an_honest_report(cli, tmp_path, count):
    path = write_jsonl(tmp_path / "a.jsonl", made_up_rows(count, labelled=0))
    assert "No reliable signal" in cli("orderings", path, "--output", tmp_path)
    assert "No reliable signal" in (tmp_path / "report.html").read_text()


def test_a_tagger_that_may_have_learned_outcomes_and_lost_its_record_tags_nothing(make_model, tokenizer):
    rows, trained = made_up_rows(200, labelled=50), {"outcome": {"gives_scores": True}}
    joint, apart = (
        orderings(rows, PersuasionPipeline(model=make_model(kind, evidence=trained), tokenizer=tokenizer))
        for kind in ("paper", "vae")
    )
    assert (len(joint.requests), len(apart.requests)) == (50, 200)
    assert "has no training_rows.private" in " ".join(joint.notes)
    assert "has no training_rows.private" in apart.paper.doubt
