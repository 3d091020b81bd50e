import itertools
import math

import datasets
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from support import LABELS, TEXTS, close_to
from transformers import pipeline

from hf_persuasion import PersuasionPipeline

any_text = st.text(st.characters(), max_size=40) | st.sampled_from(TEXTS) | st.just("\ud83d alone. \u200b")


@settings(max_examples=25)
@given(st.lists(any_text, max_size=5))
def test_batching_changes_nothing_and_results_are_sound(tiny, texts):
    results = tiny(texts)
    assert results == close_to([tiny(text) for text in texts])
    assert results == close_to(tiny(texts, batch_size=2))
    for text, result in zip(texts, results, strict=True):
        assert (result["score"] is None) == (result["note"] is not None)
        assert result["score"] is not None or text not in TEXTS[:2]
        assert 0 <= (result["score"] or 0) <= 1
        for sentence in result["sentences"]:
            assert text[sentence["start"] : sentence["end"]] == sentence["text"]
            assert math.isfinite(sentence["score"] + sentence["attention"])


def test_a_large_batch_changes_nothing(tiny):
    assert tiny(TEXTS * 120) == close_to(tiny(TEXTS) * 120)


def test_the_request_level_sees_order(make_model, tokenizer):
    for kind in ("hier", "paper", "vae"):
        pipe = PersuasionPipeline(model=make_model(kind, pair_buckets=0), tokenizer=tokenizer)
        for weight in pipe.model.parameters():
            weight.data *= 3
        first, second = pipe(["I need rent. Thank you kindly.", "Thank you kindly. I need rent."])
        assert abs(logit(first["score"]) - logit(second["score"])) > 1e-4


def test_every_sentence_is_tagged_and_a_long_one_is_read_to_its_end(tiny):
    assert len(tiny("I need rent. " * 300)["sentences"]) == 300
    ends = [tiny("rent " * 600 + ending * 40)["sentences"] for ending in ("thanks ", "friday ")]
    assert [len(sentences) for sentences in ends] == [1, 1]
    assert ends[0][0]["score"] != ends[1][0]["score"]


def test_containers_give_results_in_order(bundled):
    expected = close_to(bundled(TEXTS))
    for container in (tuple(TEXTS), datasets.Dataset.from_dict({"text": TEXTS})["text"], pd.Series(TEXTS)):
        assert bundled(container) == expected
    assert bundled([{"text": text, "context": {"unused": 1}} for text in TEXTS]) == expected
    assert list(bundled(iter(TEXTS))) == expected
    assert bundled([]) == []


def test_a_generator_is_streamed(bundled):
    assert len(list(itertools.islice(bundled(itertools.repeat("Thanks!"), batch_size=4), 9))) == 9


def test_given_sentences_are_kept_as_they_are(tiny):
    sentences = tiny({"sentences": ["One. Two.", "", "three"]})["sentences"]
    assert [(s["text"], s["start"], s["end"]) for s in sentences] == [
        ("One. Two.", 0, 9),
        ("", 9, 9),
        ("three", 11, 16),
    ]
    assert tiny({"sentences": []}) == tiny(" \n") == {"score": None, "note": "The request is blank.", "sentences": []}


def test_top_k(tiny):
    [sentence] = tiny("Thanks!", top_k=None)["sentences"]
    assert set(sentence["probabilities"]) == set(LABELS)
    assert sum(sentence["probabilities"].values()) == pytest.approx(1)
    assert tiny("Thanks!", top_k=1)["sentences"][0]["probabilities"] == {sentence["label"]: sentence["score"]}
    assert "probabilities" not in tiny("Thanks!")["sentences"][0]


@pytest.mark.parametrize(
    "bad", [None, 3, b"bytes", {"body": "x"}, {"sentences": "x"}, ["fine", 2.5], [["nested"]], pd.DataFrame()]
)
def test_a_non_string_is_refused(bundled, bad):
    with pytest.raises(TypeError, match=r"string|text column"):
        bundled(bad)


def test_the_length_limit_is_named(bundled):
    assert len(bundled("a" * 100_000)["sentences"]) == 1
    for request in ("a" * 100_001, {"sentences": ["a" * 60_000] * 2}):
        with pytest.raises(ValueError, match=r"index 1: .* limit is 100,000"):
            bundled(["fine", request])


def test_context_and_amounts(make_model, tokenizer):
    field = {"name": "size", "kind": "number", "mean": 5, "scale": 2, "low": 0, "high": 10, "has_missing": False}
    model = make_model(outcome="amount", outcome_mean=3.0, context=[field])
    pipe = PersuasionPipeline(model=model, tokenizer=tokenizer)
    small, typical, large = (pipe({"text": "Thanks", "context": {"size": size}})["score"] for size in (1, 5, 9))
    assert 1 < small < typical < large
    assert pipe("Thanks")["score"] == pytest.approx(typical)
    for context, message in (({"sise": 1}, "this model reads"), ({"size": "big"}, "give a number")):
        with pytest.raises(ValueError, match=message):
            pipe({"text": "Thanks", "context": context})
    assert PersuasionPipeline(model=make_model(outcome=None), tokenizer=tokenizer)("Thanks")["score"] is None


def test_the_default_pipeline_tags_plain_cases():
    result = pipeline("persuasion")("I have repaid three loans here on time. I will pay back $90 on Friday. Thank you!")
    assert [sentence["label"] for sentence in result["sentences"]] == ["credibility", "reciprocity", "politeness"]
