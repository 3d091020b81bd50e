"""Tiny models and made-up requests. No test reaches the network or the user's caches."""

import os
import tempfile

_HOME = tempfile.TemporaryDirectory(prefix="hf-persuasion-tests-")
os.environ.update(
    HF_HOME=_HOME.name,
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    GRADIO_TEMP_DIR=f"{_HOME.name}/gradio",
    # Tiny models run faster on one thread, and so do the processes that tests start.
    OMP_NUM_THREADS="1",
)
for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_ENDPOINT"):
    os.environ.pop(name, None)

from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from support import LABELS, made_up_rows, write_jsonl
from tokenizers import Tokenizer, processors
from transformers import AutoModel, BertConfig, BertModel, PreTrainedTokenizerFast

import hf_persuasion
from hf_persuasion.cli import main
from hf_persuasion.training.vocabulary import corpus_tokenizer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

TINY_BERT = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture(scope="session")
def tokenizer():
    return corpus_tokenizer([row["sentences"] for row in made_up_rows(60)], np.arange(60), fewest=2)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, tokenizer):
    """A folder that stands in for a pretrained encoder."""
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(tokenizer), **TINY_BERT)).save_pretrained(folder)
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.post_processor = processors.TemplateProcessing("$A [SEP]", None, [("[SEP]", tokenizer.sep_token_id)])
    PreTrainedTokenizerFast(tokenizer_object=backend, **tokenizer.special_tokens_map).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def make_model(tokenizer):
    def make(kind="hier", **changes):
        options = {"strategies": list(LABELS), "vocab_size": len(tokenizer), "pair_buckets": 53, "window": 8}
        options |= {"sep_token_id": 2, "unk_token_id": 1, "cls_token_id": None}
        options |= dict.fromkeys(("embedding_size", "hidden_size", "attention_size", "request_size"), 6)
        if kind == "vae":
            config = hf_persuasion.VaeConfig(
                **options | {"latent_size": 4, "decoder_size": 6, "decoder_vocab_size": 20} | changes
            )
        elif kind == "paper":
            config = hf_persuasion.HierarchicalConfig.paper(**options | {"pair_buckets": 0} | changes)
        else:
            encoder = {"model_type": "bert", "vocab_size": len(tokenizer), **TINY_BERT} if kind == "bert" else None
            layers = {"word_layer": "gru", "request_layer": "gru"} if kind == "gru" else {}
            config = hf_persuasion.HierarchicalConfig(**options | {"sentence_encoder": encoder} | layers | changes)
        torch.manual_seed(0)
        model = AutoModel.from_config(config).eval()
        if model.linear is not None:
            for buffer in (*model.linear.buffers(), model.calibration.coefficients):
                buffer.uniform_(0.2, 0.6)
        return model

    return make


@pytest.fixture(scope="session", params=["hier", "paper", "bert", "vae"])
def tiny(request, make_model, tokenizer):
    return hf_persuasion.PersuasionPipeline(
        model=make_model(request.param), tokenizer=tokenizer, task="persuasion", device="cpu"
    )


@pytest.fixture(scope="session")
def bundled():
    return hf_persuasion.load_pipeline()


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("HF_PERSUASION_DATA"):
        pytest.skip("set HF_PERSUASION_DATA to the folder with the corpora")
    return Path(os.environ["HF_PERSUASION_DATA"])


@pytest.fixture
def table(tmp_path):
    return write_jsonl(tmp_path / "requests.jsonl", made_up_rows(200, labelled=80))


@pytest.fixture
def cli(capsys):
    """Run a command in this process, check its exit status, and give what it printed."""

    def run(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status, capsys.readouterr().err
        captured = capsys.readouterr()
        return captured.err.splitlines()[-1] if status else captured.out + captured.err

    return run
