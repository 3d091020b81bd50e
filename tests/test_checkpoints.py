import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import ROOT, TEXTS, close_to, python_without_package, run_python
from transformers import AutoModel, AutoModelForSequenceClassification, pipeline

from hf_persuasion import checkpoint, load_pipeline
from hf_persuasion.bundled import BUNDLED_MODELS
from hf_persuasion.judging.training_rows import honest_results

STORED = ROOT / "tests" / "format_1"


def test_saving_and_loading_changes_nothing(tiny, tmp_path):
    tiny.save_pretrained(tmp_path)
    for auto in (AutoModel, AutoModelForSequenceClassification):
        torch.testing.assert_close(auto.from_pretrained(tmp_path).state_dict(), tiny.model.state_dict(), rtol=0, atol=0)
    assert pipeline("persuasion", model=str(tmp_path))(TEXTS) == close_to(tiny(TEXTS))
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".py", ".safetensors"}
    assert not any(str(ROOT) in path.read_text() for path in tmp_path.glob("*.json"))


def test_the_stock_classification_pipeline_works(bundled):
    classify = pipeline("text-classification", model=checkpoint(), top_k=None)
    texts = [TEXTS[0], "I need rent money. EDIT: paid back", "Can anyone lend me 50 until Friday?"]
    chances = [next(c["score"] for c in r if c["label"] == "success") for r in classify(texts, batch_size=3)]
    assert chances == close_to([result["score"] for result in bundled(texts)])


def test_without_the_package_a_folder_loads_saves_and_loads_again(make_model, tokenizer, tmp_path):
    kinds = ("hier", "bert", "vae")
    for kind in kinds:
        make_model(kind).save_pretrained(tmp_path / kind)
        tokenizer.save_pretrained(tmp_path / kind)
    code = """
import importlib.util, json, sys
from transformers import AutoModelForSequenceClassification as Model, AutoTokenizer, pipeline
# An editable install leaves a folder of that name, with no code in it.
assert getattr(importlib.util.find_spec("hf_persuasion"), "origin", None) is None
results = []
for folder in sys.argv[2:]:
    pipeline("persuasion", model=folder, trust_remote_code=True).save_pretrained(folder + "2")
    for auto in (Model, AutoTokenizer):
        auto.from_pretrained(folder + "2", trust_remote_code=True).save_pretrained(folder + "3")
    results.append(pipeline("persuasion", model=folder + "3", trust_remote_code=True)(json.loads(sys.argv[1])))
print(json.dumps(results))
"""
    results = run_python(code, json.dumps(TEXTS), *kinds, cwd=tmp_path, python=python_without_package(tmp_path / "env"))
    assert results == close_to([load_pipeline(tmp_path / kind)(TEXTS) for kind in kinds])


@pytest.mark.parametrize("name", ["format_1/hier", "format_1/vae", "format_2/hier", "format_3/hier", "format_4/hier"])
def test_every_released_format_gives_its_stored_results_and_saves_again(name, tmp_path):
    stored = json.loads((ROOT / "tests" / name / "expected.json").read_text())
    pipe = load_pipeline(ROOT / "tests" / name)
    # A note's wording may change from one release to the next.
    results = [result | {"note": None} for result in honest_results(pipe, stored["inputs"], top_k=None)]
    assert results == close_to([result | {"note": None} for result in stored["results"]])
    pipe.save_pretrained(tmp_path)
    assert load_pipeline(tmp_path)(stored["inputs"]) == pipe(stored["inputs"])


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_bundled_models_are_small_hold_no_code_and_run_in_full_precision(name):
    files = list(Path(checkpoint(name)).iterdir())
    assert sum(file.stat().st_size for file in files) < 10_000_000
    assert {file.suffix for file in files} == {".json", ".md", ".safetensors", ".private"}
    assert AutoModel.from_pretrained(checkpoint(name)).dtype == torch.float32


def test_damaged_and_newer_checkpoints_get_clear_errors(tmp_path, cli):
    folder = shutil.copytree(STORED / "hier", tmp_path / "model")
    weights, config = folder / "model.safetensors", folder / "config.json"
    save_file({key: value for key, value in load_file(weights).items() if key != "tagger.bias"}, weights)
    assert "lack tagger.bias" in cli("analyze", "--text", "Hi", "--model", folder, status=1)
    weights.write_bytes(weights.read_bytes()[:-100])
    assert "weights are damaged" in cli("analyze", "--text", "Hi", "--model", folder, status=1)
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": 99}))
    assert "upgrade hf-persuasion" in cli("analyze", "--text", "Hi", "--model", folder, status=1)
    assert "persuasion-vae" in cli("analyze", "--text", "Hi", "--model", "persuasion-typo", status=1)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout_without_network(route, tmp_path, bundled):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("src", "hub_cards", "spaces"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, source)
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-index", "--no-build-isolation"]
    if route == "git":
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
            subprocess.run([*git, *step], check=True)
        target = f"git+{source.as_uri()}"
    else:
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, source], check=True)
        [target] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, "--target", site, target], check=True)
    shutil.rmtree(source)
    code = """
import socket, sys
def refuse(*_): raise AssertionError("the network was used")
socket.socket.connect = socket.getaddrinfo = refuse
from hf_persuasion.cli import main
assert main(["publish", "space", "--namespace", "x", "--dry-run"]) == 0
assert main(["analyze", "--text", sys.argv[1], "--output", "out.jsonl"]) == 0
print(open("out.jsonl").read().strip())
"""
    python = python_without_package(tmp_path / "env")
    row = run_python(code, TEXTS[0], cwd=tmp_path, python=python, PYTHONPATH=str(site), HF_HUB_OFFLINE="0")
    assert row["persuasion_score"] == close_to(bundled(TEXTS[0])["score"])
