"""What a CPU can show of how the models behave on a GPU."""

from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import TEXTS
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from hf_persuasion import load_pipeline
from hf_persuasion.models import recurrent
from hf_persuasion.models.ragged import Segments

KINDS = ["hier", "gru", "paper", "bert", "vae"]
# By torch's list, these have no deterministic form on CUDA.
REFUSED = {"cumsum", "histc", "bincount", "median", "put", "nll_loss2d_forward"}
# These add in any order on CUDA, unless deterministic mode is on, which only training turns on.
UNORDERED = {"index_add", "scatter_add", "scatter_reduce"}


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.seen.add((function.overloadpacket.__name__.strip("_"), getattr(arguments[0], "dtype", None)))
        return function(*arguments, **options or {})

    @property
    def names(self):
        return {name for name, _ in self.seen}


class HostCopies(TorchFunctionMode):
    """The size of each tensor that is read as Python or numpy values, which on a GPU is a copy and a wait."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function.__name__ in ("numpy", "tolist", "item", "__bool__", "__int__", "__float__", "__array__"):
            self.sizes.append(arguments[0].numel())
        return function(*arguments, **options or {})


def fused():
    return patch.object(recurrent, "_FUSED_DEVICES", ("cpu",))


@pytest.fixture
def deterministic():
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(before)


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_in_bf16_uses_only_what_cuda_has_in_deterministic_mode(make_model, tokenizer, deterministic, kind):
    model, inputs = make_model(kind).train(), tokenizer(TEXTS, padding=True, return_tensors="pt")
    with fused(), Operations() as operations:
        with torch.autocast("cpu", torch.bfloat16):
            loss = model(**inputs, labels=torch.ones(len(TEXTS))).loss
        loss.backward()
    dtypes = {dtype for name, dtype in operations.seen if name == "embedding_bag_per_sample_weights_backward"}
    assert dtypes == {torch.float32}
    assert not operations.names & REFUSED
    assert model.tagger.weight.grad.isfinite().all() and model.tagger.weight.grad.any()


@pytest.mark.parametrize("kind", KINDS)
def test_inference_adds_in_a_fixed_order(make_model, tokenizer, kind):
    model, inputs = make_model(kind), tokenizer(TEXTS, padding=True, return_tensors="pt")
    with fused(), torch.no_grad(), Operations() as operations:
        model(**inputs)
    assert "embedding_bag" in " ".join(operations.names)
    assert not operations.names & UNORDERED


@pytest.mark.parametrize("name", ["persuasion-hier", "persuasion-vae"])
def test_a_batch_reads_back_a_few_arrays_of_its_own_size(name):
    pipe = load_pipeline(name)
    tokens = len(pipe.predictions(TEXTS).token_ids)
    with patch.object(torch.Tensor, "is_cpu", False), HostCopies() as copies:
        pipe(TEXTS)
    assert max(copies.sizes) <= 2 * tokens
    assert len(copies.sizes) <= 14


@pytest.mark.parametrize("kind", [recurrent.GRU, recurrent.LSTM])
@given(st.lists(st.integers(0, 9), min_size=1, max_size=6).filter(any), st.booleans())
def test_the_fused_kernels_give_the_states_and_gradients_of_the_steps(kind, lengths, bidirectional):
    torch.manual_seed(0)
    layer, inputs = kind(3, 4, bidirectional), torch.randn(5, 3, requires_grad=True)
    layer.reset_parameters()
    arguments = inputs, Segments(np.array(lengths)), np.arange(sum(lengths)) * 3 % 5
    stepped = layer(*arguments)
    with fused(), patch.object(kind, "_scan", None):
        states = layer(*arguments)
        with torch.inference_mode():
            torch.testing.assert_close(layer(*arguments), stepped)
    torch.testing.assert_close(states, stepped)
    sources = [inputs, *layer.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), sources) for each in (states, stepped)))
    assert len({weight.untyped_storage().data_ptr() for weight in layer.parameters()}) == 4
