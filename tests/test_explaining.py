"""A score is exactly the sum of its parts."""

import json

import numpy as np
import pytest
from conftest import TINY_BERT
from scipy.special import logit
from support import ROOT, TEXTS, close_to, made_up_rows, read_jsonl

from hf_persuasion import PersuasionPipeline, ReadOptions, analyze, load_pipeline, train
from hf_persuasion.checkpoints import BUNDLED_MODELS
from hf_persuasion.models.explanation import AFTERWORD, REPEAT, SAYS_LITTLE
from hf_persuasion.models.reasons import IGNORES_WORDING

DRAFT = "I need $150 for rent. I will repay $180 on Friday. Thanks! I need $150 for rent. EDIT: funded. It was Ana."
SIZE = {"name": "size", "kind": "number", "mean": 5, "scale": 2, "low": 0, "high": 10, "has_missing": False}


def assert_adds_up(pipe, requests):
    results = pipe(requests, explain=True)
    assert [result["score"] for result in results] == [result["score"] for result in pipe(requests)]
    assert any(result["parts"] for result in results)
    for request, result in zip(requests, results, strict=True):
        assert result == close_to(pipe(request, explain=True))
        assert (result["parts"] is None) == (result["score"] is None)
        if parts := result["parts"]:
            link = logit if pipe.model.config.outcome == "binary" else np.log1p
            assert sum(map(np.sum, parts.values())) == pytest.approx(link(result["score"]), abs=1e-4)
            for part, sentence in zip(parts["words"], result["sentences"], strict=True):
                assert part == 0 or sentence["left_out"] is None


@pytest.mark.parametrize("kind", ["hier", "gru", "paper", "bert", "vae"])
@pytest.mark.parametrize("extra", ["nothing", "amount", "encoder"])
def test_the_parts_add_up_in_every_architecture(make_model, tokenizer, kind, extra):
    changes = {
        "nothing": {},
        "amount": {"outcome": "amount", "outcome_mean": 3.0, "outcome_scale": 0.7, "counts_repeats": True},
        "encoder": {"outcome_encoder": {"model_type": "bert", "vocab_size": len(tokenizer), **TINY_BERT}},
    }[extra]
    pipe = PersuasionPipeline(model=make_model(kind, context=[SIZE], **changes), tokenizer=tokenizer)
    assert_adds_up(pipe, [{"text": text, "context": {"size": n}} for n, text in enumerate([*TEXTS, DRAFT])])


@pytest.mark.parametrize("name", [*BUNDLED_MODELS, *sorted((ROOT / "tests").glob("format_*/*"))], ids=str)
def test_the_parts_add_up_in_every_stored_model(name):
    assert_adds_up(load_pipeline(name), [*TEXTS, DRAFT, "I am hungry. I would love a pizza, and will pay it forward."])


def test_a_words_weight_goes_to_the_sentences_that_hold_it(make_model, tokenizer):
    model = make_model()
    model.linear.term_weight.zero_()[tokenizer.convert_tokens_to_ids("rent")] = 1
    result = PersuasionPipeline(model=model, tokenizer=tokenizer)("I need rent. Work was slow. My rent.", explain=True)
    first, second, third = result["parts"]["words"]
    assert first == pytest.approx(third)
    assert first > second == 0


def test_what_is_left_out_is_said(bundled, cli):
    assert bundled(DRAFT)["note"] == "The score leaves out sentences 5 to 6, marked as a later edit or update."
    reasons = [sentence["left_out"] for sentence in bundled(DRAFT, explain=True)["sentences"]]
    assert reasons == [None, None, SAYS_LITTLE, REPEAT, AFTERWORD, AFTERWORD]
    assert [result["note"] for result in bundled(["", TEXTS[0], DRAFT])][1:] == [None, bundled(DRAFT)["note"]]
    assert "leaves out sentences 5 to 6" in cli("analyze", "--text", DRAFT)
    printed = cli("analyze", "--text", DRAFT, "--explain")
    assert f"left out  “It was Ana.” ({AFTERWORD})" in printed
    assert f"{logit(bundled(DRAFT)['score']):+.2f}  in all" in printed
    assert "not a grade" in printed


def test_files_get_the_parts(bundled, tmp_path):
    parts = bundled(DRAFT, explain=True)["parts"]
    for rows in ("requests", "sentences"):
        analyze([DRAFT], bundled, output=tmp_path / f"{rows}.jsonl", rows=rows, explain=True)
    assert json.loads(read_jsonl(tmp_path / "requests.jsonl")[0]["persuasion_parts"]) == close_to(parts)
    assert [row["words_part"] for row in read_jsonl(tmp_path / "sentences.jsonl")] == close_to(parts["words"])


def test_a_model_that_ignores_the_wording_says_so(tmp_path, cli, bundled):
    rows = [
        {"text": " ".join(row["sentences"]), "size": n % 10, "outcome": int(n % 10 > 4 or n % 7 == 0)}
        for n, row in enumerate(made_up_rows(200))
    ]
    train(rows, tmp_path, read=ReadOptions(context=["size"]))
    result = load_pipeline(tmp_path)({"text": TEXTS[0], "context": {"size": 9}}, explain=True)
    assert result["note"] == IGNORES_WORDING
    assert not any(result["parts"]["words"])
    assert IGNORES_WORDING in cli("analyze", "--model", tmp_path, "--text", TEXTS[0], "--set", "size=9")
    assert IGNORES_WORDING not in cli("analyze", "--text", TEXTS[0])
    # A cross-validated score is not the sum of this model's parts.
    assert next(analyze(rows[:1], tmp_path, explain=True))["parts"] is None
