"""A newly trained model scores text like its own, and says what other text is."""

import numpy as np
import pandas as pd
import pytest
from support import made_up_rows, write_jsonl

from hf_persuasion import load_pipeline, train
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.training.background import BACKGROUND_FILE, PIZZA, genres

DRAFT = "I need 80 dollars for rent. I will return 90 on Friday. Work was slow and food ate my wage. You get 80 back."
PIZZA_REQUEST = "I am a hungry student with no food left. I would love a pizza tonight, and will pay it forward."
STRAYS = [
    "I like cats",
    "thank you",
    "Whisk 3 eggs with 200 grams of sugar, then bake for 25 minutes.",
    "Our son was diagnosed with cancer in May. Every donation helps his family with the cost of treatment.",
    " ".join(f"This is sentence number {number}." for number in range(600)),
    "qwop zxcv",
]


def texts_of(rows):
    return [{"text": " ".join(row["sentences"]), "outcome": row["outcome"]} for row in rows]


def scored(pipe, texts):
    return np.mean([result["score"] is not None for result in pipe(texts)])


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret-folder")
    train(write_jsonl(folder / "asks.jsonl", texts_of(made_up_rows(300))), folder / "model")
    return load_pipeline(folder / "model")


def test_new_requests_of_the_training_kind_are_scored_and_strays_are_not(own):
    assert scored(own, texts_of(made_up_rows(200, seed=1))) >= 0.95
    assert scored(own, STRAYS) == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (STRAYS[2], "Scores were learned from the requests in asks.jsonl. This text is unlike those, so it gets tags"),
        (PIZZA_REQUEST, "persuasion-hier-raop"),
        ("Necesito dinero, por favor.", "English"),
        ("Ich brauche Geld für die Miete.", "English"),
        ("Мне нужны деньги на аренду.", "English"),
    ],
)
def test_the_note_says_whose_requests_and_what_fits_instead(own, text, words):
    note = own(text)["note"]
    assert words in note
    assert ("persuasion-" in note) == (text == PIZZA_REQUEST)
    assert "secret-folder" not in own.model.config.to_json_string()


@pytest.mark.parametrize("filler", [["Lorem ipsum dolor."] * 20, ["Thank you!"], ["Cats purr.", "So it is."]])
def test_filler_changes_no_score(own, filler):
    before, after = own.predictions([DRAFT, " ".join([DRAFT, *filler])]).scores
    assert after == pytest.approx(before, abs=1e-6)


def test_a_request_is_judged_alike_in_any_batch(own):
    texts = [DRAFT, "", *STRAYS, f"{DRAFT} Lorem ipsum dolor.", PIZZA_REQUEST, "!"]
    for together, alone in zip(own(texts), map(own, texts), strict=True):
        assert (together["score"], together["note"]) == (pytest.approx(alone["score"]), alone["note"])


def test_a_word_of_too_few_sources_leaves_no_mark(tmp_path):
    gaps = []
    for name in ("Zelda", "Ingrid"):
        rows = texts_of(made_up_rows(100))
        rows[:4] = [row | {"text": f"{row['text']} Ask {name} about rent."} for row in rows[:4]]
        train(rows, tmp_path / name)
        pipe = load_pipeline(tmp_path / name)
        zelda, ingrid = pipe.model.familiarity.fit[pipe.tokenizer.convert_tokens_to_ids(["zelda", "ingrid"])]
        gaps.append(zelda - ingrid)
    np.testing.assert_allclose(*gaps, atol=0.3)


def test_a_genre_like_the_models_own_is_not_held_against_its_requests(bundled, tmp_path):
    shares, rng = genres(bundled.tokenizer)[PIZZA], np.random.default_rng(0)
    texts = [bundled.tokenizer.decode(ids, True) for ids in rng.choice(len(shares), (500, 30), p=shares)]
    train([{"text": text, "outcome": int("pizza" in text)} for text in texts[:300]], tmp_path)
    pipe = load_pipeline(tmp_path)
    assert scored(pipe, texts[300:]) >= 0.93
    assert scored(pipe, ["I need a loan of $300 and will repay the lender $360 by PayPal on the 15th."]) == 0


def test_the_background_is_small_and_fits_any_vocabulary(tokenizer):
    assert BACKGROUND_FILE.stat().st_size < 250_000
    found = genres(tokenizer)
    assert all(shares.min() > 0 and shares.sum() == pytest.approx(1) for shares in found.values())
    food, dollars = tokenizer.convert_tokens_to_ids(["food", "dollars"])
    assert found[PIZZA][food] > 3 * found[PIZZA][dollars]


def test_a_loan_model_tells_real_loan_requests_from_other_appeals(corpora, tmp_path):
    loans, pizzas = load_corpus("borrow"), load_corpus("raop")
    train([{key: row[key] for key in ("text", "outcome", "split")} for row in loans], tmp_path)
    pipe = load_pipeline(tmp_path)
    assert scored(pipe, [row["text"] for row in loans if row["split"] == "validation"]) > 0.95
    assert scored(pipe, [row["text"] for row in pizzas]) < 0.1
    assert scored(pipe, pd.read_parquet(corpora / "tables" / "crowdfunding_stories.parquet")["text"][::2]) < 0.03
    assert scored(pipe, STRAYS) == 0
