import copy
import gc

import pytest
import torch
from support import TEXTS, close_to

from hf_persuasion import PersuasionPipeline
from hf_persuasion.models import token_vectors

MANY = TEXTS * 120


def edit_one_word(model, word):
    model.embedding.weight.data[word] *= -1


def swap_two_words(model, word):
    vectors = model.embedding.weight.data
    vectors[[word, 2]] = vectors[[2, word]]


def edit_the_projection(model, _):
    model.encoder.projection.weight.data[:, 0] += 1


def load_other_weights(model, _):
    model.load_state_dict({name: values.flip(0) for name, values in model.state_dict().items()})


def widen(model, _):
    model.double()


@pytest.mark.parametrize("change", [edit_one_word, swap_two_words, edit_the_projection, load_other_weights, widen])
def test_a_large_batch_follows_any_change_of_weights(make_model, tokenizer, change):
    pipe = PersuasionPipeline(model=make_model(), tokenizer=tokenizer, device="cpu")
    pipe(MANY)
    table = token_vectors._TABLES[pipe.model.encoder.projection]
    pipe(MANY)
    assert token_vectors._TABLES[pipe.model.encoder.projection] is table
    change(pipe.model, tokenizer.convert_tokens_to_ids("need"))
    assert pipe(MANY)[: len(TEXTS)] == close_to(pipe(TEXTS))


def test_the_table_is_not_copied_and_goes_with_its_model(make_model, tokenizer):
    model = make_model()
    PersuasionPipeline(model=model, tokenizer=tokenizer, device="cpu")(MANY)
    gc.collect()
    tables = len(token_vectors._TABLES)
    assert copy.deepcopy(model).encoder.projection not in token_vectors._TABLES
    del model
    gc.collect()
    assert len(token_vectors._TABLES) == tables - 1


def test_a_model_still_learns_after_a_large_batch(make_model, tokenizer):
    model = make_model()
    PersuasionPipeline(model=model, tokenizer=tokenizer, device="cpu")(MANY)
    model(**tokenizer(MANY, padding=True, return_tensors="pt"), labels=torch.ones(len(MANY))).loss.backward()
    assert model.embedding.weight.grad.any() and model.encoder.projection.weight.grad.any()
