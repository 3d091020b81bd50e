"""Taggers of several codes a sentence, and of whole messages."""

import random
from dataclasses import replace

import hypothesis
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sheets import fill
from sklearn.metrics import f1_score
from support import LABELS, close_to, made_up_rows
from test_few_labels import CODES
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hf_persuasion import InputError, ReadOptions, Settings, load_pipeline, sample, train
from hf_persuasion.analysis.metrics import sentence_metrics
from hf_persuasion.data.request import Request, several
from hf_persuasion.judging.evaluation import evaluate
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.tags import predicted_tags
from hf_persuasion.judging.training_rows import fold_taggers
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.training import recipes, teacher
from hf_persuasion.training.accelerating import own_accelerator
from hf_persuasion.training.examples import Examples
from hf_persuasion.training.loop import Schedule, Workspace
from hf_persuasion.training.teacher.features import sentence_features
from hf_persuasion.training.teacher.learning import LabelSet, Pool
from hf_persuasion.training.teacher.probe import Probe, Weighted
from hf_persuasion.training.thresholds import Platt, best_thresholds

SEVERAL, MESSAGES = ReadOptions(multi_label=True), ReadOptions(unit="message")
# "story" is no code here, so some sentences have none.
THREE = ["ask", "offer", "thanks"]


def rows_of_several(count, labelled=None, seed=0, outcomes=False):
    """Each made-up request's first two sentences become one."""
    rows = []
    for index, row in enumerate(made_up_rows(count, seed=seed)):
        texts, labels = row["sentences"], row["strategies"]
        codes = [list(several(set(own) - {"story"})) for own in (labels[:2], *zip(labels[2:]))]
        rows.append(
            {
                "sentences": [f"{texts[0][:-1]} and {texts[1]}", *texts[2:]],
                "strategies": codes if labelled is None or index < labelled else None,
                "outcome": row["outcome"] if outcomes else None,
            }
        )
    return rows


NEW = rows_of_several(60, seed=9)


def macro_f1(pipe, rows=NEW):
    tags = predicted_tags(pipe, [Request(row["sentences"]) for row in rows])
    return sentence_metrics([row["strategies"] for row in rows], tags)["macro_f1"]["value"]


@pytest.fixture(scope="module")
def quick(tiny_encoder):
    encoders = {"teacher": tiny_encoder, "base_model": tiny_encoder, "outcome_model": "fast"}
    return Settings(**encoders, teacher_sentences=400, epochs=3, config={"hidden_size": 12, "pair_buckets": 101})


@pytest.fixture(scope="module", params=["encoder", "fast"])
def trained(request, quick, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("several"), rows_of_several(160, 80, outcomes=True)
    return folder, train(rows, folder, replace(quick, tag_model=request.param), SEVERAL), rows


def test_a_model_of_several_codes_is_learned_reported_and_evaluated_without_a_flag(trained):
    folder, report, rows = trained
    pipe = load_pipeline(folder)
    assert sorted(pipe.model.config.strategies) == THREE
    assert len(set(pipe.model.config.thresholds)) > 1
    assert macro_f1(pipe) > 0.9
    assert report["outcome"]["auc"]["value"] > 0.7
    assert (
        report["labelled_sentences"] == report["sentences"]["sentences"] == sum(len(r["sentences"]) for r in rows[:80])
    )
    assert "micro-F1" in summarise(report)[0]
    assert "A label applies from this probability" in (folder / "README.md").read_text()
    new = [row for row in NEW if row["sentences"] not in [own["sentences"] for own in rows]]
    assert evaluate(new, folder)["sentences"]["macro_f1"]["value"] == pytest.approx(macro_f1(pipe, new))


def test_the_verdict_is_that_of_the_stored_fold_taggers_with_their_own_thresholds(trained):
    folder, report, rows = trained
    pipe, requests = load_pipeline(folder), [Request(row["sentences"]) for row in rows[:80]]
    folds, taggers = fold_taggers(pipe, requests)
    assert len({tuple(each.model.config.thresholds) for each in (pipe, *taggers)}) == 5
    tags = [predicted_tags(taggers[fold], [request])[0] for fold, request in zip(folds, requests, strict=True)]
    again = sentence_metrics([row["strategies"] for row in rows[:80]], tags)
    assert again["micro_f1"]["value"] == pytest.approx(report["sentences"]["micro_f1"]["value"], abs=0.01)


def test_no_fold_of_a_kept_encoder_learns_or_cuts_by_its_own_labels(quick, tmp_path):
    rows, settings = rows_of_several(120, 60), replace(quick, tag_model="encoder")
    train(rows, tmp_path / "first", settings, SEVERAL)
    folds, before = fold_taggers(load_pipeline(tmp_path / "first"), [Request(row["sentences"]) for row in rows[:60]])
    for index in np.flatnonzero(folds == 0):
        rows[index]["strategies"] = [["ask"]] * len(rows[index]["sentences"])
    train(rows, tmp_path / "changed", settings, SEVERAL)
    after = fold_taggers(load_pipeline(tmp_path / "changed"), [])[1]
    same = [
        a.model.tagger.bias.allclose(b.model.tagger.bias, atol=1e-3)
        and a.model.config.thresholds == pytest.approx(b.model.config.thresholds, abs=1e-3)
        for a, b in zip(before, after, strict=True)
    ]
    assert same == [True, False, False, False]


def test_the_recurrent_joint_model_learns_several_codes_without_a_teacher(quick, tmp_path):
    settings = replace(quick, encoder="gru", joint=True, teacher=None, epochs=4)
    train(rows_of_several(150, outcomes=True), tmp_path, settings, SEVERAL)
    assert macro_f1(load_pipeline(tmp_path)) > 0.8


def test_a_machines_several_codes_teach_and_its_none_is_a_lesson_too(quick, tmp_path):
    rows = [{"sentences": row["sentences"], "guess": row["strategies"]} for row in rows_of_several(150)]
    train(rows, tmp_path, replace(quick, tag_model="encoder"), replace(SEVERAL, prediction_column="guess"))
    pipe = load_pipeline(tmp_path)
    assert macro_f1(pipe) > 0.9
    assert pipe("Work was slow and food ate my wage.")["sentences"][0]["labels"] == []
    judged = [row | {"guess": row["strategies"]} for row in NEW]
    [machine] = evaluate(judged, read=replace(SEVERAL, prediction_column="guess"))["predictors"]
    assert machine["sentences"]["micro_f1"]["value"] == 1


def test_a_model_of_one_side_of_dialogues_judges_that_side_alone(quick, tmp_path):
    turns = [
        {"id": row["id"], "who": who, "sentence": text, "strategy": label if who == "Asker" else "reply"}
        for row in made_up_rows(80)
        for text, label, who in zip(row["sentences"], row["strategies"], ["Asker", "Lender"] * 2, strict=False)
    ]
    read = ReadOptions(speaker_column="who")
    train(turns, tmp_path, replace(quick, tag_model="encoder", teacher_sentences=100), replace(read, speaker="asker"))
    config = load_pipeline(tmp_path).model.config
    assert (config.speaker, sorted(config.strategies)) == ("Asker", sorted(LABELS))
    new = [turn | {"sentence": f"So {turn['sentence']}"} for turn in turns]
    assert sorted(evaluate(new, tmp_path)["sentences"]["f1"]) == sorted(LABELS)
    with pytest.raises(InputError, match="learned what 'Asker' says"):
        evaluate(new, tmp_path, replace(read, speaker="Lender"))
    bare, known = [turn | {"strategy": None} for turn in new], {(t["who"], t["sentence"]): t["strategy"] for t in new}
    sample(bare, 40, tmp_path / "sheet.xlsx", read, codebook=Codebook(dict.fromkeys([*LABELS, "reply"], "")))
    sheet = fill(tmp_path / "sheet.xlsx", tmp_path / "both.xlsx", lambda row: known[row["speaker"], row["sentence"]])
    assert "reply" not in evaluate(bare, tmp_path, labels=sheet)["sentences"]["f1"]


def test_a_fine_tuned_teacher_teaches_several_codes(quick, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "SCARCE_SENTENCES", 50)
    # The tiny encoder has not been pretrained, so at the usual rate it would learn nothing.
    monkeypatch.setattr(recipes, "_ENCODER", recipes.Recipe(Schedule(6, 8, 1e-2, patience=6)))
    settings = replace(quick, tag_model="fast", cache=tmp_path)
    train(rows_of_several(100, 60), tmp_path / "model", settings, SEVERAL)
    assert len(list(tmp_path.glob("logits-*"))) == 1
    assert macro_f1(load_pipeline(tmp_path / "model")) > 0.8


@pytest.mark.parametrize("tag_model", ["fast", "encoder"])
def test_several_codes_from_a_codebook_alone(quick, tag_model, tmp_path):
    book = [code for code in CODES if code["strategy"] in THREE]
    report = train(rows_of_several(150, 0), tmp_path, replace(quick, tag_model=tag_model), SEVERAL, codebook=book)
    assert macro_f1(load_pipeline(tmp_path)) > 0.6
    assert all(report["surest"].values())
    assert "--multi-label --codebook" in report["sample_command"]


def test_continuing_keeps_several_codes_without_the_flag(quick, tmp_path):
    train(rows_of_several(80), tmp_path / "first", replace(quick, tag_model="fast"), SEVERAL)
    report = train(
        rows_of_several(80, 40, seed=3), tmp_path / "next", Settings(start_from=str(tmp_path / "first"), epochs=1)
    )
    assert report["teacher"] is None
    assert macro_f1(load_pipeline(tmp_path / "next")) > 0.9


def test_what_cannot_learn_or_judge_several_codes_says_why(quick, tiny, tmp_path):
    with pytest.raises(InputError, match="VAE draws one strategy"):
        train(NEW, tmp_path, replace(quick, arch="vae", config={}), SEVERAL)
    with pytest.raises(InputError, match="but the model gives one"):
        evaluate(NEW, tiny, SEVERAL, unseen=True)


def test_a_setting_that_no_model_has_is_refused():
    with pytest.raises(ValueError, match="'neighbours', which is no setting"):
        Settings(config={"neighbours": True}).checked()


def test_held_out_scores_are_those_of_a_fit_without_the_cluster():
    rng = np.random.default_rng(0)
    probe, clusters = Probe(rng.normal(size=(40, 2, 9)).astype(np.float16), []), np.arange(40) // 4
    # Every cluster has the same mean, which the regression takes for known.
    values, weights = np.tile([[1, 0], [0, 0], [1, 1], [0, 1]], (10, 1)), np.tile([1, 1, 4, 4], 10)
    sets = [Weighted(values, weights), Weighted(values, weights * (clusters != 3))]
    whole, without = probe.regress(sets, 0, clusters)
    assert whole.held_out[clusters == 3] == pytest.approx(without.scores[clusters == 3], abs=1e-4)
    assert whole.scores[clusters == 3] != pytest.approx(without.scores[clusters == 3], abs=1e-2)


def test_labels_that_mean_nothing_give_their_shares_as_probabilities_and_do_not_flood_the_tags():
    rng, rows = np.random.default_rng(0), np.arange(1200)
    probe, known = Probe(rng.normal(size=(1200, 2, 300)).astype(np.float16), []), rows < 600
    values = (rng.random((1200, 2)) < [0.05, 0.3]) * known[:, None].astype(np.float32)
    pool, labels = Pool(0 * values, rows >= 0, clusters=rows), LabelSet(values, known.astype(np.float32), ~known)
    [learned] = teacher.learn(probe, pool, [labels], spelling=0, again=True)
    chances = expit(learned.logits[~known])
    assert chances.mean(0) == pytest.approx(values[known].mean(0), abs=0.02)
    assert (chances.std(0) < 0.06).all()
    assert ((chances >= learned.thresholds).mean(0) < [0.15, 0.7]).all()


def test_a_stored_code_of_one_source_does_not_point_at_that_sentence():
    rng, rows = np.random.default_rng(0), np.arange(200)
    probe, values = Probe(rng.normal(size=(200, 2, 400)).astype(np.float16), []), np.zeros((200, 2), np.float32)
    values[0, 0], values[1:20, 1] = 1, 1
    pool, labels = Pool(0 * values, rows >= 0, rows, rows), LabelSet(values, (rows < 40).astype(np.float32), rows >= 40)
    [learned] = teacher.learn(probe, pool, [labels], spelling=0, again=True)
    likeness = np.sort(probe.features.reshape(200, -1) @ learned.weights[:, 0])
    assert likeness[-5] > 0.6 * likeness[-1]


def test_overconfident_logits_are_calibrated_and_cut_near_the_best_f1():
    rng = np.random.default_rng(0)
    real = rng.normal([-4, -1], 2, (20_000, 2))
    truth = rng.random(real.shape) < expit(real)
    chances = expit(Platt.of(3 * real + 2, truth)(3 * real + 2))
    assert np.abs(chances - expit(real)).max() < 0.04
    best = np.max([f1_score(truth, chances >= cut, average=None) for cut in np.arange(0.1, 0.6, 0.05)], 0)
    assert f1_score(truth, chances >= best_thresholds(chances), average=None) == pytest.approx(best, abs=0.01)


@hypothesis.settings(max_examples=10)
@given(st.lists(st.tuples(*[st.lists(st.booleans(), min_size=3, max_size=3)] * 2), max_size=6))
def test_figures_for_several_codes_are_scikit_learns(more):
    truth, guesses = np.array([([1, 1, 0], [1, 0, 1]), ([0, 0, 1], [0, 0, 1]), ([0, 0, 0], [0, 0, 0]), *more]).swapaxes(
        0, 1
    )
    figures = sentence_metrics(*([[[THREE[c] for c in row.nonzero()[0]] for row in own]] for own in (truth, guesses)))
    for average in ("macro", "micro"):
        assert figures[f"{average}_f1"]["value"] == pytest.approx(f1_score(truth, guesses, average=average), abs=1e-5)
    assert figures["accuracy"]["value"] == pytest.approx((truth == guesses).all(1).mean(), abs=1e-5)


def test_forward_takes_a_multi_hot_row_for_each_sentence(make_model, tokenizer):
    model = make_model(thresholds=[0.5] * 4, outcome=None)
    inputs = tokenizer(["I need rent. Thank you kindly.", "Thanks!"], padding=True, return_tensors="pt")
    strategies = torch.tensor([[[1.0, 0, 0, 1], [-100] * 4], [[0, 0, 0, 0], [-100] * 4]])
    output = model(**inputs, strategies=strategies)
    summed = functional.binary_cross_entropy_with_logits(
        output.sentence_logits[:, 0], strategies[:, 0], reduction="sum"
    )
    assert output.loss.item() == pytest.approx(model.config.classification_weight * summed.item() / 2)
    assert output.strategy_probabilities[0].allclose(output.sentence_logits[0].sigmoid())
    with pytest.raises(ValueError, match="0s and 1s"):
        model(**inputs, strategies=torch.tensor([[0, 1], [2, -100]]))


def long_messages(count):
    """A thousand words that the tokenizer lacks, and then the few that tell them apart."""
    rng, endings = random.Random(0), {"thanks": "Thank you kindly.", "ask": "Could someone lend"}
    words = ["".join(rng.choices("qxzjv", k=6)) for _ in range(5000)]
    labels = [*endings] * (count // 2)
    return [{"text": f"{' '.join(rng.choices(words, k=1000))}. {endings[label]}", "label": label} for label in labels]


def test_only_a_student_of_long_messages_goes_without_hints(make_model, tokenizer):
    def hint_weight(unit, words):
        config = make_model(unit=unit).config
        examples = Examples.encode([Request(["rent " * words])], tokenizer, config)
        return recipes.recipe_for(config, examples, Settings()).hint_weight

    assert hint_weight("message", 300) == 0 < hint_weight("message", 30) == hint_weight("sentence", 300)


def test_the_teacher_reads_the_last_words_of_a_long_message(tiny_encoder, tmp_path):
    body, cpu = "I need rent money " * 250, torch.device("cpu")
    with own_accelerator(Settings(), cpu, tmp_path) as accelerator:
        workspace = Workspace(accelerator, cpu, tmp_path, tmp_path, 0)
        one, other = sentence_features(tiny_encoder, [f"{body} Thanks", f"{body} Friday"], workspace)
    assert np.abs(one - other).max() > 0.1


@pytest.mark.parametrize("changes", [{"tag_model": "encoder"}, {"tag_model": "fast", "batch_size": 2, "epochs": 6}])
def test_a_long_message_is_learned_whole_and_read_to_its_end(quick, changes, tmp_path):
    rows = [row | {"split": "train" if index < 30 else "test"} for index, row in enumerate(long_messages(40))]
    report = train(rows, tmp_path / "model", replace(quick, **changes), replace(MESSAGES, label_column="label"))
    results = load_pipeline(tmp_path / "model")([row["text"] for row in rows[30:]])
    assert [[own["label"] for own in result["sentences"]] for result in results] == [[r["label"]] for r in rows[30:]]
    assert "on 10 messages" in summarise(report)[0]
    assert evaluate(rows[30:], tmp_path / "model", ReadOptions(label_column="label"))["sentences"]["sentences"] == 10
    with pytest.raises(InputError, match="never splits"):
        evaluate(rows[30:], tmp_path / "model", ReadOptions(unit="sentence"))


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_tagger_of_messages_is_a_stock_text_classifier(quick, multi_label, tmp_path):
    rows = [
        {"text": " ".join(row["sentences"]), "label": "; ".join(set(row["strategies"][: 4 if multi_label else 1]))}
        for row in made_up_rows(60)
    ]
    read = replace(MESSAGES, label_column="label", multi_label=multi_label)
    train(rows, tmp_path, replace(quick, tag_model="encoder"), read)
    texts = [row["text"] for row in rows[:3]]
    stock = pipeline("text-classification", model=str(tmp_path), top_k=None)(texts, batch_size=3)
    ours = [result["sentences"][0]["probabilities"] for result in load_pipeline(tmp_path)(texts, top_k=None)]
    assert [{each["label"]: each["score"] for each in result} for result in stock] == close_to(ours)

    model, tokenizer = (auto.from_pretrained(tmp_path) for auto in (AutoModelForSequenceClassification, AutoTokenizer))
    assert model.config.problem_type == f"{'multi' if multi_label else 'single'}_label_classification"
    assert sorted(model.config.id2label.values()) == sorted(LABELS)
    labels = torch.eye(4)[:3] if multi_label else torch.arange(3)
    output = model(**tokenizer(texts, padding=True, return_tensors="pt"), labels=labels)
    loss = functional.binary_cross_entropy_with_logits if multi_label else functional.cross_entropy
    assert output.loss.item() == pytest.approx(loss(output.logits, labels).item())
    tokenizer.save_pretrained(tmp_path / "again")
    assert AutoTokenizer.from_pretrained(tmp_path / "again").split(texts[0]) == [(0, len(texts[0]))]
