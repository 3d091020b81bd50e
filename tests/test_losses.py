"""Each term of both papers' losses, against values worked out another way."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.distributions import Categorical, Normal, kl_divergence

from hf_persuasion import HierarchicalConfig, VaeConfig
from hf_persuasion.data.request import Request
from hf_persuasion.training.examples import Examples
from hf_persuasion.training.objectives import SentenceObjective, class_weights

REQUESTS = [Request(["I need rent.", "Thank you."], ["ask", None], 1.0), Request(["Work was slow."], None, 0.0)]
LOGITS = torch.tensor([[9.0, 0, 0, 0], [3.0, 0, -1, 0], [0.1, 0, 0, 0]])
TAGS = torch.tensor([0, -100, -100])


@pytest.fixture
def examples(make_model, tokenizer):
    return Examples.encode(REQUESTS, tokenizer, make_model().config)


@pytest.mark.parametrize(("progress", "weight"), [(0, 0.05), (0.2, 0.45), (1, 1)])
@pytest.mark.parametrize("floors", [(0, 0), (0.3, 0.5)])
def test_both_kl_terms(make_model, examples, monkeypatch, progress, weight, floors):
    model = make_model("vae", content_kl_floor=floors[0], strategy_kl_floor=floors[1])
    mean, log_variance = torch.linspace(-1, 2, 12).view(3, 4) * torch.tensor([0, 1, 1, 2]), torch.full((3, 4), -0.4)
    monkeypatch.setattr(model, "infer_content", lambda *_: (mean, log_variance))
    terms = model.elbo_losses(examples.batch, LOGITS, TAGS, progress)

    by_unit = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum(0).tolist()
    assert terms["content_kl"].item() == pytest.approx(weight * sum(max(kl, 3 * floors[0]) for kl in by_unit) / 2)
    by_sentence = kl_divergence(Categorical(logits=LOGITS), Categorical(logits=torch.zeros(4))).tolist()
    expected = weight * sum(max(kl, floors[1]) for kl in by_sentence[1:]) / 2
    assert terms["strategy_kl"].item() == pytest.approx(expected, rel=1e-4)


def test_reconstruction_is_the_likelihood_of_each_token_given_the_one_before(make_model, tokenizer, monkeypatch):
    model = make_model("vae", word_dropout=0.0, decoder_vocab_size=len(tokenizer))
    batch, z = tokenizer.encode_requests([["I need rent.", "Thank you."]]), torch.randn(2, 4)
    monkeypatch.setattr(model, "infer_content", lambda *_: (z, torch.full_like(z, -60)))
    ours = model.decoder.lstm
    lstm = nn.LSTM(ours.input_weight.shape[1], ours.hidden_size)
    lstm.load_state_dict(
        dict(
            zip(
                lstm.state_dict(),
                (ours.input_weight, ours.state_weight[0].T, ours.input_bias, ours.state_bias[0, 0]),
                strict=True,
            )
        )
    )
    expected = 0
    for ids, content, label in zip(
        torch.tensor(batch.ids).split(batch.sentences.lengths.tolist()), z, (0, 3), strict=True
    ):
        latents = torch.cat((content, torch.eye(4)[label])).expand(len(ids), -1)
        states, _ = lstm(torch.cat((model.embedding(ids.roll(1)), latents), 1))
        expected -= Categorical(logits=model.decoder.output(states)).log_prob(ids).sum()
    torch.testing.assert_close(model.elbo_losses(batch, LOGITS[:2], torch.tensor([0, 3]))["reconstruction"], expected)


def test_the_decoder_gets_dropped_words_a_draw_of_z_and_a_strategy_that_hardens(make_model, tokenizer, monkeypatch):
    model, given = make_model("vae", word_dropout=0.8), []
    batch = tokenizer.encode_requests([["rent " * 10] * 300])
    monkeypatch.setattr(model, "infer_content", lambda *_: (torch.ones(300, 4), torch.full((300, 4), math.log(9))))
    model.decoder.register_forward_pre_hook(lambda _, inputs: given.append(inputs))
    for progress in (0, 1):
        torch.manual_seed(0)
        model.elbo_losses(batch, torch.zeros(300, 4), torch.full((300,), -100), progress)
    (previous, early, _), (_, late, _) = given
    dropped = (previous == model.embedding.weight[tokenizer.unk_token_id]).all(1).float().mean()
    assert dropped.item() == pytest.approx(0.8 * 10 / 11, abs=0.03)
    assert (early[:, :4].mean().item(), early[:, :4].std().item()) == pytest.approx((1, 3), abs=0.3)
    torch.testing.assert_close(late[:, 4:], (early[:, 4:].log() / 0.4).softmax(1))


@pytest.mark.parametrize(("kind", "preset", "weight"), [("vae", VaeConfig, 5), ("paper", HierarchicalConfig, 0.5 * 10)])
def test_the_published_classification_weights(make_model, examples, kind, preset, weight):
    published = preset.paper()
    model = make_model(kind, sentence_weight=published.sentence_weight, labelled_weight=published.labelled_weight)
    loss = model.supervised_losses(examples.batch, torch.zeros(3, 4), TAGS, None, None)["sentence"]
    assert loss.item() == pytest.approx(weight * math.log(4) / 2)


def test_only_the_joint_objective_reads_outcomes(make_model, examples):
    model, weights = make_model("paper", labelled_weight=0.7), np.ones(4, np.float32)
    assert set(SentenceObjective(model, weights, 0)(examples, 1)) == {"sentence", "distillation"}
    terms = SentenceObjective(model, weights, 0, joint=True)(examples, 1)
    chances = model.assess(examples.batch, model.read_sentences(examples.batch)).predictions.sigmoid().tolist()
    assert terms["labelled_outcome"].item() == pytest.approx(-0.7 * math.log(chances[0]) / 2)
    assert terms["unlabelled_outcome"].item() == pytest.approx(-0.3 * math.log(1 - chances[1]) / 2)


def test_the_teachers_terms_count_only_the_sentences_that_it_read(make_model, examples):
    model = make_model()
    lessons, hints = np.zeros((3, 4), np.float32), np.zeros((3, 2), np.float32)
    lessons[1], hints[1] = [0.25, 0, 0, 0.75], [1, -1]
    objective = SentenceObjective(model, np.ones(4, np.float32), 0, hints=2, hint_weight=1.5)
    terms = objective(replace(examples, lessons=lessons, hints=hints), 1)
    states = model.read_sentences(examples.batch)
    chances, guess = states.logits[1].softmax(0).tolist(), objective.hint(states.content[1]).tolist()
    assert terms["distillation"].item() == pytest.approx(
        -2.5 * (0.25 * math.log(chances[0]) + 0.75 * math.log(chances[3]))
    )
    assert terms["hints"].item() == pytest.approx(2.5 * 1.5 * ((guess[0] - 1) ** 2 + (guess[1] + 1) ** 2) / 2)


def test_rare_classes_weigh_more_and_the_mean_weight_is_one():
    assert class_weights(np.array([0, 0, 0, 0, 1, -100]), 2).tolist() == pytest.approx([5 / 6, 10 / 6])
