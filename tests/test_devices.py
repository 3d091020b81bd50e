"""Which device is chosen, and what a CPU can show of a whole training on a GPU."""

import os
from dataclasses import replace

import pytest
import torch
from experiments import gpu
from support import made_up_rows
from test_accelerators import REFUSED, Operations

from hf_persuasion import PersuasionPipeline, Settings, bundled, train
from hf_persuasion.training import loop, run
from hf_persuasion.training.accelerating import repeatable

SMALL = {"embedding_size": 16, "hidden_size": 12, "attention_size": 8, "request_size": 8, "pair_buckets": 101}


@pytest.fixture
def quick(tiny_encoder):
    return Settings(teacher=tiny_encoder, base_model=tiny_encoder, teacher_sentences=200, batch_size=4, config=SMALL)


@pytest.mark.parametrize(("kind", "expected"), [("hier", "cpu"), ("bert", "meta"), ("gru", "meta"), ("vae", "meta")])
def test_only_a_model_that_gains_from_the_gpu_goes_there_unasked(
    make_model, tokenizer, tmp_path, monkeypatch, kind, expected
):
    PersuasionPipeline(model=make_model(kind), tokenizer=tokenizer, device="cpu").save_pretrained(tmp_path)
    monkeypatch.setattr(bundled, "choose_device", lambda name: torch.device(name or "meta"))
    assert bundled.load_pipeline(tmp_path).model.device.type == expected
    assert bundled.load_pipeline(tmp_path, "meta").model.device.type == "meta"


@pytest.mark.parametrize("command", [["analyze"], ["suggest"], ["compare", "--text", "Please help."]])
def test_one_text_stays_on_the_cpu_unless_a_device_is_named(cli, monkeypatch, command):
    asked, load = [], bundled.load_pipeline
    monkeypatch.setattr(bundled, "load_pipeline", lambda name, device: asked.append(device) or load(name, "cpu"))
    cli(*command, "--text", "Thank you.")
    cli(*command, "--text", "Thank you.", "--device", "cuda")
    assert asked == ["cpu", "cuda"]


@pytest.mark.parametrize("changes", [{}, {"arch": "vae"}, {"joint": True}])
def test_a_whole_training_in_bf16_is_deterministic_on_a_gpu(quick, tmp_path, monkeypatch, changes):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(run, "repeatable", lambda _: repeatable(torch.device("cuda")))
    modes, optimizer = set(), loop._optimizer
    monkeypatch.setattr(
        loop, "_optimizer", lambda *given: modes.add(torch.are_deterministic_algorithms_enabled()) or optimizer(*given)
    )
    settings = replace(quick, epochs=1, tag_model="fast", mixed_precision="bf16", **changes)
    with Operations() as operations:
        train(made_up_rows(40), tmp_path / "model", settings, device="cpu")
    assert modes == {True}
    assert not torch.are_deterministic_algorithms_enabled()
    assert not {name for name, dtype in operations.seen if dtype and dtype.is_floating_point} & REFUSED
    assert ("embedding_bag_per_sample_weights_backward", torch.bfloat16) not in operations.seen


def test_the_gpu_benchmark_tells_a_repeatable_training_from_one_that_is_not(quick, tmp_path, monkeypatch):
    bench = gpu.Bench(tmp_path, "cpu", quick, 6)
    assert bench.repeats({})
    monkeypatch.setattr(torch, "manual_seed", lambda _: None)
    assert not bench.repeats({})
