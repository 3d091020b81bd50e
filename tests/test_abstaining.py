"""What the bundled models decline to score, and what cannot move a score."""

import random
import re
import string

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_persuasion import load_pipeline
from hf_persuasion.checkpoints import BUNDLED_MODELS
from hf_persuasion.data.corpora import load_corpus

DRAFT = "I need $150 for rent. My hours were cut at the shop."
ELSEWHERE = [
    "Necesito ciento cincuenta dólares para el alquiler de este mes.",
    "Pouvez-vous me prêter de l'argent jusqu'à vendredi ?",
    "私は家賃のためにお金が必要です。",
    "Glaciers carve deep valleys as they retreat across the northern plateau.",
    "qwop zxcv",
]
TOO_SHORT = ["!", "[deleted]", "Thanks! " * 10, "[ ]", "😢😢", "150 200 250", "loan loan loan"]


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_junk_and_text_from_elsewhere_get_tags_a_true_note_and_no_score(name):
    pipe, rng = load_pipeline(name), random.Random(0)
    noise = [" ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(n)) for n in range(2, 30)]
    for texts, words in (
        (ELSEWHERE + noise, "unlike|English"),
        (TOO_SHORT, "too few words"),
        (["EDIT: paid back, thanks"], "edit"),
    ):
        for result in pipe(texts):
            assert result["score"] is None
            assert re.search(words, result["note"])
            assert result["sentences"][0]["label"] in pipe.model.config.strategies
    result = pipe("I am hungry and would love a pizza." if name.endswith("raop") else DRAFT)
    assert 0 < result["score"] < 1
    assert result["note"] is None


@given(
    st.lists(
        st.sampled_from(["I need $150 for rent.", "I NEED 150 for rent!", "Thanks!", "[ ]", "!!!", "...", "-"]),
        max_size=12,
    )
)
def test_repeats_and_marks_change_no_score(bundled, padding):
    sentences = ["I need $150 for rent.", "My hours were cut at the shop."]
    assert bundled({"sentences": sentences + padding})["score"] == pytest.approx(bundled(DRAFT)["score"], abs=1e-6)


@pytest.mark.parametrize(
    "filler", [" Thanks!" * 10, " please" * 30, "!" * 30, " [ ]", " Thank you!", " Anyway. So, yes. That is that."]
)
def test_padding_real_requests_gains_at_most_two_points(bundled, corpora, filler):
    texts = [row["text"] for row in load_corpus("borrow") if row["split"] == "validation"]
    before, after = (bundled.predictions(batch).scores for batch in (texts, [text + filler for text in texts]))
    assert (after - before).mean() < 0.02


@pytest.mark.parametrize(
    ("table", "least", "most"),
    [("borrow_2026", 0, 0.05), ("tydip", 0.98, 1), ("kickstarter", 0.7, 1), ("upworthy", 0.7, 1)],
)
def test_the_share_of_each_table_that_gets_no_score(bundled, corpora, table, least, most):
    texts = pd.read_parquet(corpora / "tables" / f"{table}.parquet")["text"]
    assert least <= np.mean([result["score"] is None for result in bundled(texts)]) <= most
