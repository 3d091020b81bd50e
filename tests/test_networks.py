import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import TEXTS
from torch import nn
from torch.nn import functional

from hf_persuasion.models import encoders
from hf_persuasion.models.ragged import Batch, Segments
from hf_persuasion.models.recurrent import GRU, LSTM

lengths = st.lists(st.integers(0, 9), min_size=1, max_size=6).map(np.array)


@pytest.mark.parametrize(("ours", "theirs"), [(GRU, nn.GRU), (LSTM, nn.LSTM)])
@given(lengths=lengths.filter(np.any), bidirectional=st.booleans())
def test_recurrent_layers_match_torch(ours, theirs, lengths, bidirectional):
    torch.manual_seed(0)
    layer, reference = ours(3, 4, bidirectional), theirs(3, 4, bidirectional=bidirectional)
    weights = reference.all_weights
    layer.load_state_dict(
        {
            "input_weight": torch.cat([w[0] for w in weights]),
            "state_weight": torch.stack([w[1].T for w in weights]),
            "input_bias": torch.cat([w[2] for w in weights]),
            "state_bias": torch.stack([w[3][None] for w in weights]),
        }
    )
    inputs = torch.randn(int(lengths.sum()), 3, requires_grad=True)
    expected = torch.cat([reference(part)[0] for part in inputs.split(lengths.tolist()) if len(part)])
    states = layer(inputs, Segments(lengths))
    torch.testing.assert_close(states, expected)
    torch.testing.assert_close(*(torch.autograd.grad(s.square().sum(), inputs)[0] for s in (states, expected)))


@given(lengths.filter(np.all))
def test_the_convolution_matches_torch_and_never_crosses_sentences(lengths):
    torch.manual_seed(0)
    layer, table, rows = encoders.Convolution(3, 4), torch.randn(5, 3), np.arange(lengths.sum()) * 3 % 5
    kernel, bias = layer.projection.weight.view(3, 4, 3).permute(1, 2, 0), layer.projection.bias.view(3, 4).sum(0)
    expected = [
        functional.conv1d(table[[0, *part, 0]].T, kernel, bias).T.relu()
        for part in np.split(rows, lengths.cumsum()[:-1])
    ]
    batch = Batch(rows, Segments(lengths), Segments(np.array([len(lengths)])))
    states = layer(nn.Embedding.from_pretrained(table), nn.Identity(), batch, border=0)
    torch.testing.assert_close(states, torch.cat(expected))


@given(lengths)
def test_totals_allow_empty_segments(lengths):
    values = np.arange(lengths.sum())
    assert Segments(lengths).total(values).tolist() == [part.sum() for part in np.split(values, lengths.cumsum()[:-1])]


@given(lengths, st.integers(1, 5))
def test_windows_cover_segments_and_never_cross_them(lengths, size):
    segments = Segments(lengths)
    windows = segments.windows(size)
    assert windows.lengths.max(initial=0) <= size
    assert windows.lengths.sum() == lengths.sum()
    assert set(segments.ends[lengths > 0]) <= set(windows.ends)


@pytest.mark.parametrize("side", ["left", "right"])
def test_forward_agrees_with_the_pipeline_and_padding_gets_no_attention(tiny, side):
    inputs = tiny.tokenizer(TEXTS, padding=True, padding_side=side, return_tensors="pt")
    output = tiny.model(**inputs)
    for row, result in enumerate(tiny(TEXTS)):
        count = len(result["sentences"])
        assert output.sentence_mask[row].sum() == count
        assert output.word_attention[row].sum().item() == pytest.approx(count, abs=1e-5)
        if count:
            assert output.logits[row].softmax(0)[1].item() == pytest.approx(result["score"], abs=1e-5)
            assert output.sentence_attention[row, :count].sum().item() == pytest.approx(1)
    assert not output.word_attention[inputs["attention_mask"] == 0].any()


@pytest.mark.parametrize("kind", ["binary", "amount"])
def test_the_loss_is_the_papers(make_model, tokenizer, kind):
    model = make_model("paper", outcome=kind, labelled_weight=0.7, sentence_weight=3.0)
    inputs = tokenizer(["I need rent. Thank you.", "Thanks.", "I need food."], padding=True, return_tensors="pt")
    strategies = torch.tensor([[0, 3], [-100, -100], [-100, -100]])
    outcomes = torch.tensor([1.0, 0.0 if kind == "binary" else 9.0, torch.nan])
    output = model(**inputs, labels=outcomes, strategies=strategies)
    if kind == "binary":
        errors = functional.cross_entropy(output.logits[:2], outcomes[:2].long(), reduction="none")
    else:
        errors = (output.logits[:2, 0] - outcomes[:2].log1p()).square()
    tags = functional.cross_entropy(output.sentence_logits[0], strategies[0], reduction="sum")
    torch.testing.assert_close(output.loss, (0.7 * (errors[0] + 3 * tags) + 0.3 * errors[1]) / 3)


def test_an_outcome_alone_trains_the_tagger(make_model, tokenizer):
    model = make_model("paper")
    model(**tokenizer([TEXTS[0]], return_tensors="pt"), labels=torch.tensor([1])).loss.backward()
    assert model.tagger.weight.grad.abs().sum() > 0


def test_the_vae_exposes_its_latents_and_its_elbo_reaches_all_three_networks(make_model, tokenizer):
    model = make_model("vae")
    output = model(**tokenizer([TEXTS[0]], return_tensors="pt"))
    assert output.content.shape == (1, 3, 4)
    assert ((output.strategy_attention > 0) & (output.strategy_attention < 1)).all()

    batch = tokenizer.encode_requests([["I need rent.", "Thank you."]])
    terms = model.elbo_losses(batch, model.classify(batch).logits, torch.tensor([-100, 3]))
    assert terms["strategy_kl"] >= model.config.strategy_kl_floor
    terms["reconstruction"].backward()
    for layer in (model.discriminator, model.inference, model.decoder.lstm):
        assert layer.state_weight.grad.abs().sum() > 0
    with pytest.raises(ValueError, match="no strategy 'flattery'"):
        model.decode(output.content[0, 0], "flattery")
