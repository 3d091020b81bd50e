import evaluate
import numpy as np
import pytest
from sklearn import metrics

from hf_persuasion import HierarchicalConfig
from hf_persuasion.analysis.metrics import advantage, outcome_metrics, sentence_metrics
from hf_persuasion.data.request import Request
from hf_persuasion.hub import metric_path
from hf_persuasion.judging.outcomes import Dependence
from hf_persuasion.judging.tags import TagTally
from hf_persuasion.judging.verdict import judge_scores


@pytest.mark.parametrize("seed", range(3))
def test_values_match_scikit_learn_and_lie_in_their_intervals(seed):
    rng = np.random.default_rng(seed)
    truth, guesses = rng.choice(list("abc"), (40, 3)), rng.choice(list("abcd"), (40, 3))
    figures = sentence_metrics(truth.tolist(), guesses.tolist())
    outcomes, scores = rng.integers(2, size=80), rng.integers(10, size=80) / 10
    binary = outcome_metrics(outcomes, scores)
    for figure, expected in [
        (figures["macro_f1"], metrics.f1_score(truth.ravel(), guesses.ravel(), labels=list("abc"), average="macro")),
        (figures["f1"]["b"], metrics.f1_score(truth.ravel() == "b", guesses.ravel() == "b")),
        (figures["accuracy"], metrics.accuracy_score(truth.ravel(), guesses.ravel())),
        (binary["auc"], metrics.roc_auc_score(outcomes, scores)),
        (binary["brier"], metrics.brier_score_loss(outcomes, scores)),
        (binary["macro_f1"], metrics.f1_score(outcomes, scores >= 0.5, average="macro")),
        (
            outcome_metrics(9 * outcomes, scores, "amount")["log_rmse"],
            metrics.root_mean_squared_log_error(9 * outcomes, scores),
        ),
        (advantage(outcomes, scores, np.zeros(80)), metrics.roc_auc_score(outcomes, scores) - 0.5),
    ]:
        assert figure["value"] == pytest.approx(expected, abs=1e-6)
        assert figure["low"] < figure["value"] < figure["high"]


def test_folds_and_experiments_compare_only_their_own_requests():
    truth, scores, parts = [0, 1, 1, 0, 1, 0], [0.1, 0.2, 0.05, 0.7, 0.9, 0.9], np.array([0, 0, 0, 1, 1, 1])
    assert outcome_metrics(truth, scores, design=Dependence(folds=parts))["auc"]["value"] == 2.5 / 4
    assert outcome_metrics(truth, scores, design=Dependence(parts, parts))["pairs"]["value"] == 2.5 / 4
    assert advantage([1, 9], [1, 9], [0, 0], "amount")["value"] > 0


def test_copies_in_one_cluster_leave_an_interval_as_wide():
    rng = np.random.default_rng(0)
    truth, guesses = rng.choice(list("ab"), (2, 30, 2)).tolist()
    once = sentence_metrics(truth, guesses)["macro_f1"]
    assert sentence_metrics(truth * 5, guesses * 5, np.tile(np.arange(30), 5))["macro_f1"] == pytest.approx(once)
    assert TagTally(truth, truth).lead_over(TagTally(truth, guesses))["value"] == pytest.approx(
        1 - once["value"], abs=1e-6
    )


def test_a_verdict_counts_the_unscored_at_the_base_rate_and_keeps_its_margin():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    requests, scores = (
        [Request([f"Text {n}"], outcome=y) for n, y in enumerate(truth)],
        rng.random(400) / 2 + 0.04 * truth,
    )
    baselines, config = {"base rate": np.full(400, 0.3)}, HierarchicalConfig()
    lead = judge_scores(requests, scores, baselines, config)["leads"]["base rate"]
    needed = lead["value"] / (lead["value"] - lead["low"])
    for margin, not_beaten in ((0.99 * needed, []), (1.01 * needed, ["base rate"])):
        assert judge_scores(requests, scores, baselines, config, margin=margin)["not_beaten"] == not_beaten
    judged = judge_scores(requests, np.where(scores < 0.2, np.nan, scores), baselines, config)
    assert judged["unscored"] == (scores < 0.2).sum()
    assert judged["auc"] == outcome_metrics(truth, np.where(scores < 0.2, 0.3, scores))["auc"]


def test_what_cannot_be_measured_is_none():
    assert outcome_metrics([1, 1], [0.2, 0.9])["auc"] == {"value": None, "low": None, "high": None}


def test_the_evaluate_modules_load_offline():
    tags = {"references": [["a", None], ["b"]], "predictions": [["a", "b"], ["a"]]}
    assert evaluate.load(metric_path("persuasion_sentences")).compute(**tags) == sentence_metrics(*tags.values())
    sets = {"references": [[["a"], [], None, ["a", "b"]]], "predictions": [[["b", "a"], [], ["a"], ["b", "a"]]]}
    figures = evaluate.load(metric_path("persuasion_sentences"), "multilabel").compute(**sets)
    assert (figures["sentences"], figures["micro_f1"]["value"]) == (3, pytest.approx(6 / 7))
    amounts = {"references": [3, 0, 8], "predictions": [2.5, 1, 7], "kind": "amount"}
    assert evaluate.load(metric_path("persuasion_outcome")).compute(**amounts) == outcome_metrics(*amounts.values())
