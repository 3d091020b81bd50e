"""Messages that are tagged by their passages."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import BertConfig, BertModel

from hf_persuasion import ReadOptions, Settings, load_pipeline, train
from hf_persuasion.data.request import Request
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.tags import predicted_tags
from hf_persuasion.judging.training_rows import fold_taggers
from hf_persuasion.models.passages import PassagePooling, cut_passages, longest_whole
from hf_persuasion.models.ragged import Batch, Segments

STOP, SEPARATOR = 1, 0
CUES = {"thanks": "Thank you kindly.", "ask": "Could someone lend?"}
FILLER = (
    "need dollars for rent food phone fuel books will return on get back by bill went up work was slow ate wage".split()
)


@pytest.fixture(scope="module")
def quick(tiny_encoder, tmp_path_factory):
    """The usual tiny encoder is too narrow to tell these words apart."""
    folder = str(shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("wide"), dirs_exist_ok=True))
    torch.manual_seed(0)
    encoder = BertModel(BertConfig.from_pretrained(folder, hidden_size=64))
    encoder.embeddings.position_embeddings.weight.data.zero_()
    encoder.save_pretrained(folder)
    return Settings(teacher=folder, base_model=folder, teacher_sentences=400, epochs=4, config={"hidden_size": 24})


def messages(count, sentences, multi_label, seed):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        codes = rng.sample(list(CUES), rng.randint(0, 1 + multi_label))
        parts = [" ".join(rng.choices(FILLER, k=4)) + "." for _ in range(sentences)]
        for code in codes:
            parts.insert(rng.randint(0, len(parts)), CUES[code])
        rows.append({"text": " ".join(parts), "label": "; ".join(sorted(codes)) or "none"})
    return rows


def share_right(pipe, rows):
    tags = predicted_tags(pipe, [Request([row["text"]]) for row in rows])
    found = [tag if isinstance(tag, str) else "; ".join(sorted(tag)) for [tag] in tags]
    return np.mean([own == row["label"] for own, row in zip(found, rows, strict=True)])


def learned(rows, settings, multi_label, folder):
    report = train(rows, folder, settings, ReadOptions(unit="message", label_column="label", multi_label=multi_label))
    return load_pipeline(folder), report


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("tag_model", ["encoder", "fast"])
def test_a_cue_learned_from_short_messages_is_found_in_a_long_one(quick, tag_model, multi_label, tmp_path):
    rows, long = messages(120, 2, multi_label, 0), messages(30, 100, multi_label, 1)
    pipe, report = learned(
        [*rows, {"text": long[0]["text"]}], replace(quick, tag_model=tag_model), multi_label, tmp_path
    )
    assert share_right(pipe, long) >= 0.9
    assert any("(1 in the table): too few were judged (0)" in line for line in summarise(report))


@pytest.mark.parametrize("tag_model", ["encoder", "fast"])
def test_long_messages_are_measured_apart_as_the_fold_taggers_read_them(quick, tag_model, tmp_path):
    long = messages(24, 60, True, 1)
    pipe, report = learned(messages(60, 2, True, 0) + long, replace(quick, tag_model=tag_model), True, tmp_path)
    folds, taggers = fold_taggers(pipe, [Request([row["text"]]) for row in long])
    assert np.mean([share_right(taggers[fold], [row]) for fold, row in zip(folds, long, strict=True)]) >= 0.85
    assert report["sentences"]["long"]["macro_f1"]["value"] >= 0.9
    assert any("(24 in the table): macro-F1" in line and "n=24" in line for line in summarise(report))


def test_several_codes_are_learned_from_long_messages_alone(quick, tmp_path):
    pipe, _ = learned(messages(60, 60, True, 0), replace(quick, tag_model="encoder"), True, tmp_path)
    assert share_right(pipe, messages(30, 200, True, 1)) >= 0.75


@given(st.lists(st.integers(0, 400), min_size=1, max_size=4), st.integers(12, 70), st.integers(2, 99))
def test_passages_hold_every_token_once_and_in_order(lengths, size, vocabulary):
    rng = np.random.default_rng(size)
    ids = np.concatenate([np.append(rng.integers(1, vocabulary, length), SEPARATOR) for length in lengths])
    whole = Segments(np.array(lengths) + 1)
    cut = cut_passages(Batch(ids, whole, Segments(np.array([len(whole)]))), size, [STOP], SEPARATOR)
    if cut is None:
        assert whole.lengths.max() <= longest_whole(size)
        return
    passages, counts = cut.batch.sentences, cut.batch.requests.lengths
    assert np.array_equal(np.delete(cut.batch.ids, cut.added), ids)
    assert np.array_equal(np.flatnonzero(cut.batch.ids == SEPARATOR) + 1, passages.ends)
    assert np.array_equal(counts > 1, whole.lengths > longest_whole(size))
    assert (passages.lengths[counts.repeat(counts) > 1] <= 3 * size).all()


def test_a_short_message_is_read_as_before_beside_a_long_one(make_model, tokenizer):
    model = make_model(unit="message", outcome=None, passage_tokens=12).eval()
    model.pooling.weight += 1
    batch = tokenizer.encode_requests([["I need rent money"], ["Thank you kindly " * 60]])
    both = model.read_sentences(batch)
    model.config.passage_tokens = 0
    whole = model.read_sentences(batch)
    assert both.logits[0].allclose(whole.logits[0], atol=1e-5)
    assert not both.logits[1].allclose(whole.logits[1], atol=1e-3)
    assert both.words.shape == whole.words.shape
    assert batch.sentences.sum(both.word_attention).tolist() == pytest.approx([1, 1])


def test_calibrating_the_passages_calibrates_the_message():
    rng, pooling, layout = np.random.default_rng(0), PassagePooling(2, True, None), Segments(np.array([3, 9]))
    logits, weight, slope = rng.normal(size=(12, 2)), rng.normal(size=(4, 2)), np.array([0.5, 3])

    def pooled(logits, weight):
        plain, terms = pooling.terms(torch.tensor(logits), layout)
        return plain.numpy() + (terms.numpy() * weight).sum(1)

    assert pooled(slope * logits + 2, pooling.rescaled(weight, slope, 2)) == pytest.approx(
        slope * pooled(logits, weight) + 2
    )
