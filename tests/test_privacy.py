"""Tries to read one writer's message out of what would be published."""

import random
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file
from support import ROOT, made_up_rows

from hf_persuasion import ReadOptions, Settings, load_pipeline, train
from hf_persuasion.data.request import Request
from hf_persuasion.hub.staging import stage_model
from hf_persuasion.models.privacy import row_values
from hf_persuasion.training.building import new_model
from hf_persuasion.training.privacy import shareable_context, source_numbers

MONTHS = "January February March April May June July August".split()
ENDINGS = [row["sentences"][0] for row in made_up_rows(8, seed=5)]


def posts(name="Zelda", illness="leukemia"):
    """One message, posted twice as it is and six times with an amount, a date and a sentence changed."""
    texts = [
        f"My name is {name} and doctors found {illness} in {month}. Treatment costs {700 + n} more than we have. {end}"
        for n, (month, end) in enumerate(zip(MONTHS[:7], ENDINGS, strict=False))
    ]
    return [{"text": text, "outcome": 1, "clinic": name, "size": 5.0} for text in (texts[0], *texts)]


def table(planted):
    rows = [
        {"text": " ".join(row["sentences"]), "outcome": row["outcome"], "clinic": "ab"[n % 2], "size": n % 10}
        for n, row in enumerate(made_up_rows(300))
    ]
    return rows[:100] + planted[:3] + rows[100:] + planted[3:]


def test_no_word_or_pair_of_a_reposted_message_stands_out_in_the_weights(tmp_path):
    for name, planted in (("with", posts()), ("without", [])):
        train(table(planted), tmp_path / name)
    pipe = load_pipeline(tmp_path / "with")
    secret = pipe.tokenizer.encode_requests([["Zelda and doctors found leukemia in"]])
    terms = pipe.model.linear.terms(pipe.model.scored_text(secret).words)[0]
    everyones = pipe.tokenizer.convert_tokens_to_ids(["and", "in", "[SEP]"])
    terms = np.setdiff1d(terms, everyones)
    first, second = (load_file(tmp_path / name / "model.safetensors") for name in ("with", "without"))
    assert (first["linear.idf"][terms] == first["linear.idf"].max()).all()
    assert not first["linear.term_weight"][terms[terms >= len(pipe.tokenizer)]].any()
    moved = np.abs(first["linear.term_weight"] - second["linear.term_weight"])[: len(pipe.tokenizer)]
    words = pipe.tokenizer.convert_tokens_to_ids(["zelda", "leukemia"])
    assert not set(words) & set(np.argsort(-moved)[:100])
    assert row_values(pipe.model.config, pipe.tokenizer) == []


def test_another_name_and_illness_give_the_same_word_weights(tmp_path):
    for name, planted in (("one", posts()), ("other", posts("Ingrid", "malaria"))):
        train(table(planted), tmp_path / name, read=ReadOptions(context=["size", "clinic"]))
        stage_model(str(tmp_path / name), "org/model", tmp_path / f"{name}-staged", share_values=True)
    one, other = (load_file(tmp_path / f"{name}-staged" / "model.safetensors") for name in ("one", "other"))
    assert one["linear.term_weight"].any()
    np.testing.assert_array_equal(one["linear.idf"], other["linear.idf"])
    # The tags of the two messages differ a little, and with them the blend.
    assert np.corrcoef(one["linear.term_weight"], other["linear.term_weight"])[0, 1] > 0.9999
    for name in ("config.json", "training.json", "README.md"):
        assert "zelda" not in (tmp_path / "one-staged" / name).read_text().lower()


@pytest.mark.parametrize("pretrained", [False, True])
def test_neither_a_learned_vocabulary_nor_a_decoder_can_spell_it(tiny_encoder, pretrained):
    # The small encoder knows only the usual words, so one of those is the secret.
    rows = [row for row in table([]) if "fuel" not in row["text"]] + posts(illness="fuel")
    settings = Settings(arch="vae", base_model=tiny_encoder if pretrained else None, config={"embedding_size": 8})
    model, tokenizer = new_model(settings, [Request.from_text(row["text"]) for row in rows], {})
    spelled = set(tokenizer.convert_ids_to_tokens(model.decoder.tokens.tolist()))
    assert {"rent", "fuel"} & (spelled if pretrained else spelled | set(tokenizer.get_vocab())) == {"rent"}


def test_one_writers_context_values_leave_no_mark():
    def described(clinic, size):
        rows = table([row | {"clinic": clinic, "size": size} for row in posts()])
        requests = [Request([row["text"]], context={key: row[key] for key in ("clinic", "size")}) for row in rows]
        return shareable_context(requests, source_numbers(requests))

    assert described("Oncology", 250_000) == described("Dialysis", 40)
    assert described("Oncology", 40)[0]["categories"] == ["a", "b"]
    lone = [Request([f"Text {n}"], context={"salary": 81_250.0 if n == 0 else None}) for n in range(50)]
    with pytest.raises(ValueError, match="under 10 requests have a 'salary'"):
        shareable_context(lone, np.arange(50))


@pytest.mark.parametrize("seed", range(5))
def test_near_copies_are_one_source_in_any_order_and_stock_sentences_do_not_chain(seed):
    texts = [row["text"] for row in table(posts())] + [
        f"我叫王小明，得了白血病，{n}月需要治疗费。" for n in "一二三四五六"
    ]
    random.Random(seed).shuffle(texts)
    sources = source_numbers([Request([text]) for text in texts])
    for name in ("Zelda", "王小明"):
        assert len(set(sources[[name in text for text in texts]])) == 1
    assert len(set(sources)) > 50


def test_among_unlike_texts_one_sentence_of_two_makes_a_near_copy():
    rng = random.Random(0)
    sentences = [" ".join("".join(rng.choices("abcdef", k=3)) for _ in range(12)) for _ in range(106)]
    texts = sentences[:100] + [f"I am Zelda and I have leukemia. {other}" for other in sentences[100:]]
    assert source_numbers([Request([text]) for text in texts]).tolist() == [*range(100), *[100] * 6]


def test_form_letters_are_learned_from_but_not_published_unasked(tmp_path):
    endings = ("Have a good day, folks.", "I will repay you soon.")
    letters = [
        {"text": f"I need {n} for rent. {endings[n % 2]}", "outcome": int(n % 2 or n % 5 == 0)} for n in range(200)
    ]
    assert train(letters + posts(), tmp_path / "model")["outcome"]["gives_scores"]
    pipe = load_pipeline(tmp_path / "model")
    assert pipe.model.linear.idf[pipe.tokenizer.convert_tokens_to_ids("zelda")] == pipe.model.linear.idf.max()
    with pytest.raises(ValueError, match=r"form letters.*--share-values"):
        stage_model(str(tmp_path / "model"), "org/model", tmp_path / "staged", share_values=False)


def test_the_rows_of_a_group_are_one_source():
    requests = [Request([text], group="ann") for text in ("My van broke down.", "The roof leaks again.")]
    assert source_numbers([*requests, replace(requests[0], sentences=["Rent is due."], group="bo")]).tolist() == [
        0,
        0,
        1,
    ]


def test_weights_from_before_the_rule_or_from_another_trainer_need_the_users_say(tmp_path):
    earlier = load_pipeline(ROOT / "tests" / "format_2" / "hier")
    earlier.model.config.context = []
    with pytest.raises(ValueError, match=r"one writer's words.*share_values"):
        earlier.model.config.push_to_hub("org/model")
    train(table([]), tmp_path)
    pipe = load_pipeline(tmp_path)
    assert not row_values(pipe.model.config)
    inputs = pipe.tokenizer("Thank you kindly.", return_tensors="pt")
    pipe.model.train()(**inputs, labels=inputs["input_ids"].new_ones(1))
    assert row_values(pipe.model.config)
