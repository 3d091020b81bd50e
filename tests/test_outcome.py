"""The outcome, trained over a bundled tagger with no network."""

import json
import random
from datetime import date, timedelta

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize
from support import close_to, made_up_rows, write_jsonl

from hf_persuasion import ReadOptions, Settings, analyze, evaluate, load_pipeline, train
from hf_persuasion.data.splits import assign_folds
from hf_persuasion.judging.baselines import Centring
from hf_persuasion.judging.summary import describe_certainty, summarise
from hf_persuasion.judging.training_rows import CROSS_VALIDATED, PRIVATE_FILE
from hf_persuasion.training.material import read_material
from hf_persuasion.training.outcome.ridge import ridge_path

NOUNS = "van bus dog cat roof desk lamp coat shoe oven sink door bike book fence phone chair stove truck glass".split()


def rows_of(count, outcome, seed=0):
    """Distinct requests. `outcome(rng, row)` may add columns and words."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        row = {
            "text": "I need help with my {}, my {} and the {}. It costs {}.".format(
                *rng.sample(NOUNS, 3), rng.randrange(999)
            )
        }
        rows.append(row | {"outcome": outcome(rng, row)})
    return rows


def by_promise(rng, row):
    promised = rng.random() < 0.5
    row["text"] += " I will repay you soon." if promised else " Have a good day, folks."
    return int(rng.random() < (0.8 if promised else 0.2))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("outcome"), rows_of(400, by_promise)
    return rows, folder, train(rows, folder)


def test_every_row_is_judged_and_then_learned_from(trained):
    rows, folder, report = trained
    assert report["requests"] == {"train": 400, "validation": 0, "test": 0}
    assert report["outcome"]["requests"] == 400
    assert report["outcome"]["not_beaten"] == []
    pipe = load_pipeline(folder)
    assert pipe.model.config.outcome_mean == pytest.approx(np.mean([row["outcome"] for row in rows]))
    assert f"{report['outcome']['auc']['value']:.0%} of the time" in describe_certainty(pipe.model.config)
    new = rows_of(400, by_promise, seed=1)
    scores = np.array([result["score"] for result in pipe([row["text"] for row in new])], float)
    promised = np.array(["repay" in row["text"] for row in new])
    assert np.nanmean(scores[promised]) == pytest.approx(0.8, abs=0.08)
    assert np.nanmean(scores[~promised]) == pytest.approx(0.2, abs=0.08)


def test_training_rows_get_their_cross_validated_scores_from_a_file_that_is_not_the_model(trained):
    rows, folder, report = trained
    results = list(analyze([*rows, {"text": "I need help with my van and my dog. I will repay you soon."}], folder))
    assert [result["note"] for result in results] == [CROSS_VALIDATED] * len(rows) + [None]
    auc = roc_auc_score([row["outcome"] for row in rows], [result["score"] for result in results[:-1]])
    assert auc == pytest.approx(report["outcome"]["auc"]["value"], abs=0.03)
    assert not any(values.size for key, values in load_file(folder / "model.safetensors").items() if "seen" in key)
    assert PRIVATE_FILE in (folder / ".gitignore").read_text()


def test_a_folds_outcomes_have_no_say_in_its_scores(trained, tmp_path):
    rows, folder, _ = trained
    held = assign_folds(read_material(rows, ReadOptions()).splits.train, 5, seed=0) == 0
    train(
        [row | {"outcome": 1 - row["outcome"]} if out else row for row, out in zip(rows, held, strict=True)], tmp_path
    )
    before, after = (load_file(place / PRIVATE_FILE)["scores"] for place in (folder, tmp_path))
    np.testing.assert_array_equal(before[held], after[held])
    assert np.abs(before - after)[~held].mean() > 0.02


def test_evaluate_repeats_the_verdict_and_notices_drift(trained, tmp_path):
    rows, folder, _ = trained
    split = [row | {"split": "test" if index % 4 == 0 else "train"} for index, row in enumerate(rows)]
    judged = train(split, tmp_path)["outcome"]
    again = evaluate(split, tmp_path)
    assert again["outcome"] | {"method": "test", "gives_scores": True} == close_to(judged)
    assert again["drift"]["reasons"] == []

    assert evaluate(rows, folder)["outcome"]["from_training"]
    new = rows_of(300, by_promise, seed=2)
    foreign = [row | {"text": f"Necesito ayuda para pagar el alquiler número {n}."} for n, row in enumerate(new[:150])]
    report = evaluate(foreign + new[150:], folder)
    assert (report["outcome"]["requests"], report["outcome"]["unscored"]) == (300, 150)
    assert report["outcome"]["auc"]["value"] < evaluate(new, folder)["outcome"]["auc"]["value"] - 0.05
    assert "50% of the requests get no score" in " ".join(summarise(report))
    assert "scores run above" in " ".join(summarise(evaluate([row | {"outcome": 0} for row in new], folder)))


def test_a_model_without_its_record_is_not_judged_on_rows_that_may_be_its_own(trained, cli, tmp_path):
    rows, folder, _ = trained
    load_pipeline(folder).save_pretrained(tmp_path / "again")
    table, model = write_jsonl(tmp_path / "rows.jsonl", rows), ("--model", tmp_path / "again")
    assert cli("evaluate", table, *model, status=1).endswith("say so with --unseen")
    assert "too sure a score" in cli("analyze", table, *model)
    new = rows_of(100, by_promise, seed=2)
    assert "no record of its training rows" in cli("evaluate", write_jsonl(table, new), *model, "--unseen")
    split = [row | {"split": "test"} for row in new]
    assert evaluate(split, tmp_path / "again")["outcome"] == evaluate(new, folder)["outcome"]


def test_rows_that_helped_to_choose_do_not_judge(trained, tmp_path):
    rows = trained[0]
    train([row | {"split": "validation" if index < 100 else "train"} for index, row in enumerate(rows)], tmp_path)
    report = evaluate(rows[:100] + rows_of(60, by_promise, seed=2), tmp_path)
    assert (report["seen_in_training"], report["outcome"]["requests"]) == (100, 60)


def test_a_lead_that_folds_share_by_chance_gives_no_scores(tmp_path):
    def faintly(rng, row):
        by_promise(rng, row)
        return int(rng.random() < (0.6 if "repay" in row["text"] else 0.4))

    verdict = train(rows_of(400, faintly, seed=2), tmp_path, Settings(score_reads_tags=False))["outcome"]
    lead = verdict["leads"]["base rate"]
    assert 0 < lead["low"] < 0.29 * lead["value"], "the table should pass a plain interval, but only just"
    assert not verdict["gives_scores"]


def test_a_word_of_four_requests_has_no_weight_and_a_word_of_five_has(tmp_path):
    rng, words = random.Random(0), {1: "lupus", 4: "zelda", 5: "bicycle"}
    # Only the order of these words tells, so the model needs its weights for words and pairs.
    rows = rows_of(400, by_promise)
    for row in rows:
        row["text"] = row["text"].replace("Have a good day, folks.", "You will repay soon I.")
    for count, word in words.items():
        for _ in range(count):
            rows.append({"text": f"{' '.join(rng.sample(NOUNS, 8))} {word} today.", "outcome": 1})
    assert "words" in train(rows, tmp_path)["outcome_model"]["parts"]
    pipe = load_pipeline(tmp_path)
    linear, ids = pipe.model.linear, pipe.tokenizer.convert_tokens_to_ids(["giant", *words.values()])
    assert (linear.idf[ids] == linear.idf[ids[0]]).tolist() == [True, True, True, False]
    # Word meanings give every word a weight along one direction, which the words of no request show.
    vectors = normalize(pipe.model.get_input_embeddings().weight.detach().numpy())
    along = vectors[ids] @ np.linalg.lstsq(vectors[-2000:], linear.term_weight[: len(vectors)][-2000:].numpy())[0]
    assert (np.abs(linear.term_weight[ids].numpy() - along) > 1e-4).tolist() == [False, False, False, True]


def test_copies_are_no_evidence(trained):
    _, folder, _ = trained
    new = rows_of(60, by_promise, seed=3)
    once, often = (evaluate(rows, folder)["outcome"]["auc"] for rows in (new, new * 8))
    assert often == close_to(once)


def test_text_written_afterwards_is_tagged_but_neither_learned_nor_scored(tmp_path):
    def with_edit(rng, row):
        outcome = by_promise(rng, row)
        row["text"] += " EDIT: funded, thanks all!" * outcome
        return outcome

    rows = rows_of(300, with_edit)
    report = train(rows, tmp_path)
    assert report["outcome"]["auc"]["value"] < 0.9
    assert report["afterwords"]["requests"] == sum(row["outcome"] for row in rows)
    pipe, text = load_pipeline(tmp_path), "I need help with my van. I will repay you soon."
    plain, edited = pipe([text, text + " EDIT: funded, thanks all!"])
    assert edited["score"] == pytest.approx(plain["score"])
    assert [sentence["attention"] > 0 for sentence in edited["sentences"]] == [True, True, False]
    logits = pipe.model(**pipe.tokenizer(text + " EDIT: funded, thanks all!", return_tensors="pt")).logits
    assert logits.softmax(1)[0, 1].item() == pytest.approx(plain["score"], abs=1e-5)


def test_context_is_fitted_as_a_curve_and_useless_text_is_left_out(tmp_path):
    def humped(rng, row):
        row["size"] = rng.uniform(0, 100)
        return int(rng.random() < (0.85 if 30 < row["size"] < 70 else 0.15))

    report = train(rows_of(600, humped, seed=1), tmp_path, read=ReadOptions(context=["size"]))
    assert report["outcome_model"]["parts"] == ["context"]
    assert report["outcome"]["not_beaten"] == ["context only"]
    low, middle, high = load_pipeline(tmp_path)(
        [{"text": rows_of(1, humped)[0]["text"], "context": {"size": n}} for n in (10, 50, 90)]
    )
    assert max(low["score"], high["score"]) < 0.3 < 0.7 < middle["score"]


def test_what_was_common_in_a_good_season_is_not_taken_for_its_cause(tmp_path):
    days = iter(range(1800))

    def seasonal(rng, row):
        day = next(days)
        # Larger requests do worse, but were in fashion while money was easy.
        good = day < 600
        row |= {"size": rng.uniform(0, 60) + 50 * good, "day": str(date(2020, 1, 1) + timedelta(day))}
        row["text"] += " The sun is out." if good or (day >= 1500 and day % 2) else " The rain is here."
        return int(rng.random() < 0.5 + 0.85 * good - 0.008 * row["size"])

    rows = rows_of(1800, seasonal)
    report = train(rows[:1500], tmp_path, read=ReadOptions(context=["size"], time="day"))
    assert report["outcome"]["method"] == "time"
    alone = roc_auc_score([row["outcome"] for row in rows[1500:]], [-row["size"] for row in rows[1500:]])
    assert evaluate(rows[1500:], tmp_path)["outcome"]["auc"]["value"] > alone - 0.02 > 0.6
    assert all(result["note"] == CROSS_VALIDATED for result in analyze(rows[:50], tmp_path))


def test_within_learns_what_differs_among_versions_and_not_among_experiments(tmp_path):
    rng, rows = random.Random(0), []
    for experiment in range(150):
        # Strong stories mostly got the plain wording, though the eager one does better on every story.
        strong = experiment % 2
        for eager in (0, 1, 1 - strong, 1 - strong):
            text = f"Story {experiment} of the {rng.choice(NOUNS)}, take {len(rows)}. " + (
                "Look here now." if eager else "Read at leisure."
            )
            rows.append(
                {
                    "text": text,
                    "story": experiment,
                    "outcome": 0.01 + 0.05 * strong + 0.004 * eager + rng.uniform(0, 0.002),
                }
            )
    report = train(rows, tmp_path, read=ReadOptions(within="story"))
    assert report["outcome"]["pairs"]["low"] > 0.65
    assert "auc" not in report["outcome"]
    assert "pairs" in evaluate([row | {"text": f"New. {row['text']}"} for row in rows], tmp_path)["outcome"]
    eager, plain = load_pipeline(tmp_path)(["Story of the dog. Look here now.", "Story of the dog. Read at leisure."])
    assert eager["score"] - plain["score"] == pytest.approx(0.004, abs=0.0015)


@pytest.mark.parametrize("choice", ["encoder", "auto"])
def test_an_encoder_is_carried_if_asked_for_but_not_for_nothing(tiny_encoder, tmp_path, choice):
    settings = Settings(
        teacher=None, base_model=tiny_encoder, outcome_model=choice, epochs=1, config={"hidden_size": 8}
    )
    rows = made_up_rows(300, labelled=30)
    report = train(rows, tmp_path, settings)
    pipe = load_pipeline(tmp_path)
    assert (pipe.model.outcome_encoder is not None) == (choice == "encoder")
    assert "times as long" in " ".join(summarise(report))
    assert str(tmp_path.parent) not in json.dumps(report) + (tmp_path / "config.json").read_text()
    new = made_up_rows(200, seed=1)
    assert roc_auc_score([row["outcome"] for row in new], pipe.predictions(new).scores) > 0.75
    assert pipe(new[:5]) == close_to([pipe(row) for row in new[:5]])


def test_another_language_never_gets_the_english_model_in_silence(cli, tmp_path):
    rng = random.Random(0)
    endings = ("Devolveré todo el viernes próximo.", "Espero que tengan una buena semana.")
    rows = [
        {
            "text": f"Necesito {n} euros para pagar el alquiler. {endings[n % 2]}",
            "outcome": int(rng.random() < (0.2 if n % 2 else 0.8)),
        }
        for n in range(200)
    ]
    with pytest.raises(ValueError, match=r"multilingual.*cannot be downloaded.*none with --base-model"):
        train(rows, tmp_path / "model")
    with pytest.raises(ValueError, match="reads only English"):
        train(rows, tmp_path / "model", Settings(start_from="persuasion-hier"))
    report = train(rows, tmp_path / "model", Settings(base_model=None))
    assert (report["language"], report["outcome"]["not_beaten"][:1]) in (("other", []), ("other", ["length only"]))
    assert load_pipeline(tmp_path / "model")(rows[0]["text"])["sentences"][0]["label"] == "untagged"


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_the_ridge_path_is_ridge_regression_on_differences_within_groups(form):
    rng = np.random.default_rng(0)
    inputs, targets, groups = rng.random((60, 8), np.float32), rng.random(60), np.arange(60) // 4
    centred = [values - values.reshape(15, 4, -1).mean(1).repeat(4, 0) for values in (inputs, targets[:, None])]
    path = ridge_path(form(inputs), targets, Centring(groups), np.array([3.0, 0.3]))
    for weights, penalty in zip(path.T, (3.0, 0.3), strict=True):
        np.testing.assert_allclose(weights, Ridge(penalty).fit(*centred).coef_.ravel(), atol=0.005)
