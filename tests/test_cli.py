import errno
import io
import json
import pkgutil
import subprocess
import sys

import pytest
import torch
from support import ROOT, TEXTS, read_jsonl, run_python, write_jsonl

import hf_persuasion
from hf_persuasion import extras
from hf_persuasion.analysis import tagging
from hf_persuasion.cli import commands
from hf_persuasion.cli.arguments import CORPUS_NAMES
from hf_persuasion.cli.table_flags import FORMAT_NAMES
from hf_persuasion.data.context import context_field
from hf_persuasion.data.corpora import CORPORA
from hf_persuasion.data.formats import FORMATS
from hf_persuasion.devices import choose_device
from hf_persuasion.errors import InputError
from hf_persuasion.files import atomic_folder
from hf_persuasion.judging.summary import describe_certainty
from hf_persuasion.judging.training_rows import CROSS_VALIDATED

HOSTILE = "=HYPERLINK(1) [bold]hi[/bold] \x1b[2J\x07 _x0041_"


def test_analyze_prints_tags_and_the_score_with_text_as_text(cli):
    printed = cli("analyze", ROOT / "examples" / "requests.csv")
    assert printed.count("chance of success") == 3
    assert "politeness    Thank you for reading!" in printed
    for command in ("analyze", "suggest"):
        assert "\x1b" not in cli(
            command, "--text", f"I need money for rent and food this week. Please help me {HOSTILE}"
        )
    assert r"[bold]hi[/bold] \x1b[2J\x07" in cli("analyze", "--text", HOSTILE)


def test_analyze_says_how_far_to_trust_a_score_and_why_one_is_missing(cli, bundled, tmp_path):
    texts = [(ROOT / "examples" / "requests.csv").read_text().splitlines()[1].partition(",")[2], " "]
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in texts])
    printed, logged = cli("analyze", path), cli("analyze", path, "--output", tmp_path / "out.csv")
    assert f"Request 2\n  {bundled(' ')['note']}" in printed
    for said in (printed, logged):
        assert "Tagged 1 request, and scored 1." in said
        assert "base rate" in said
        assert describe_certainty(bundled.model.config) in said
    assert "1 of 2 requests had no sentence" in cli(
        "analyze", path, "--rows", "sentences", "--output", tmp_path / "out.csv"
    )


def test_cross_validated_scores_are_marked_and_counted(cli, tmp_path, monkeypatch):
    results = [{"score": 0.25, "note": note, "sentences": []} for note in (CROSS_VALIDATED, None)]
    monkeypatch.setattr(tagging, "honest_results", lambda *_, **__: iter(results))
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS[:2]])
    assert cli("analyze", path).count(CROSS_VALIDATED) == 1
    assert "trained on 1 of 2 requests" in cli("analyze", path, "--output", tmp_path / "out.jsonl")
    assert [row["persuasion_note"] for row in read_jsonl(tmp_path / "out.jsonl")] == [CROSS_VALIDATED, None]


def test_set_gives_a_text_its_context(cli, make_model, tokenizer, tmp_path, monkeypatch):
    context = [context_field(name, [1.0, 2.0]) for name in ("amount", "age")]
    make_model(context=context).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    seen = []
    monkeypatch.setattr(tagging, "honest_results", lambda pipe, inputs, **_: seen.extend(inputs) or pipe([""]))
    command = ("analyze", "--model", tmp_path, "--text", TEXTS[0], "--set")
    cli(*command, "amount=$1,200.50")
    assert seen[0]["context"] == {"amount": 1200.5, "age": None}
    assert "give amount or age" in cli(*command, "amuont=5", status=1)
    assert "set twice" in cli(*command, "age=5", "--set", "age=6", status=1)
    assert "'lots', which is not plainly a number" in cli(*command, "amount=lots", status=1)
    assert "is for --text" in cli("analyze", "table.csv", "--set", "amount=5", status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_piped_draft_is_read_whatever_the_consoles_encoding(cli, monkeypatch, encoding):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("I need €80.".encode(encoding)), "cp1252"))
    assert "  I need €80.\n" in cli("analyze", "--text", "-")


def test_the_help_and_a_mistyped_flag_load_no_heavy_library_and_registration_waits_for_transformers():
    code = """
import contextlib, json, runpy, sys
for arguments in (["--help"], ["--version"], ["train", "--help"], ["analyze", "--txet", "Hi"]):
    sys.argv[1:] = arguments
    with contextlib.suppress(SystemExit):
        runpy.run_module("hf_persuasion")
loaded = sorted({"torch", "transformers", "numpy"} & set(sys.modules))
import hf_persuasion.models.configuration_persuasion
from transformers import pipeline
print(json.dumps([loaded, type(pipeline("persuasion")).__name__]))
"""
    assert run_python(code) == [[], "PersuasionPipeline"]


def test_each_command_is_an_exported_function_and_the_help_names_what_exists():
    for command in pkgutil.iter_modules(commands.__path__):
        assert callable(getattr(hf_persuasion, command.name))
    assert all(getattr(hf_persuasion, name) for name in hf_persuasion.__all__)
    assert (tuple(CORPORA), FORMATS) == (CORPUS_NAMES, FORMAT_NAMES)


def test_each_process_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    monkeypatch.setenv("LOCAL_RANK", "1")
    asked = (None, "cuda", "cpu", -1, "1", torch.device("cuda:0"))
    assert [str(choose_device(name)) for name in asked] == ["cuda:0", "cuda:0", "cpu", "cpu", "cuda:1", "cuda:0"]
    monkeypatch.setenv("WORLD_SIZE", "2")
    assert [str(choose_device(name)) for name in asked[:3]] == ["cuda:1", "cuda:1", "cpu"]
    with pytest.raises(InputError, match="choose cpu or cuda:0 or cuda:1"):
        choose_device("cuda:2")


def test_among_several_processes_the_model_still_moves_to_its_device(monkeypatch):
    monkeypatch.setattr("transformers.pipelines.base._is_torch_distributed_initialized", lambda: True)
    monkeypatch.setattr("hf_persuasion.bundled.choose_device", torch.device)
    pipe = hf_persuasion.load_pipeline(device="meta")
    assert pipe.device.type == pipe.model.device.type == "meta"


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [(OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"), (KeyboardInterrupt(), 130, "interrupted")],
)
def test_a_failure_while_writing_leaves_the_old_file(cli, table, tmp_path, monkeypatch, failure, status, message):
    (output := tmp_path / "out.jsonl").write_text("old")
    calls = iter(range(50))

    def failing(row):
        if next(calls, None) is None:
            raise failure
        return "{}"

    monkeypatch.setattr("hf_persuasion.data.writers.text.to_json", failing)
    assert message in cli("analyze", table, "--output", output, "--overwrite", status=status)
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {table, output}


def test_replacing_a_folder_keeps_it_private_and_keeps_the_users_other_files(tmp_path):
    tmp_path.chmod(0o700)
    for name in ("ours", "notes"):
        (tmp_path / name).write_text("old")
    with atomic_folder(tmp_path) as staged:
        (staged / "ours").write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"ours": "new", "notes": "old"}
    assert [path.stat().st_mode & 0o777 for path in (tmp_path, tmp_path / "ours")] == [0o700, 0o600]


def test_a_closed_pipe_ends_without_a_traceback(tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", [{"text": TEXTS[0]}] * 3000)
    command = [sys.executable, "-m", "hf_persuasion", "analyze", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("Request 1")
        process.stdout.close()
        assert process.stderr.read() == "hf-persuasion: the output pipe was closed\n"
    assert process.returncode == 141


def test_ctrl_c_while_the_libraries_load_gets_one_line():
    code = """
import signal, sys
from hf_persuasion.cli import main
sys.addaudithook(lambda event, about: event == "import" and about[0] == "torch" and signal.raise_signal(signal.SIGINT))
main(["analyze", "--text", "Hi"])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "hf-persuasion: interrupted before it began\n")


def test_mistakes_get_one_line(cli, table, tmp_path, monkeypatch):
    assert "no such file" in cli("analyze", tmp_path / "absent.csv", status=1)
    assert "is the input file" in cli("analyze", table, "--output", table, status=1)
    assert "cannot write this kind" in cli("analyze", table, "--output", tmp_path / "a.doc", status=1)
    assert "no device 'gpu:9'" in cli("analyze", table, "--device", "gpu:9", status=1)
    assert "this codebook" in cli("evaluate", table, "--model", "persuasion-hier", status=1)
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "hf-persuasion[demo]" in cli("demo", status=1)


@pytest.mark.parametrize(
    ("corpus", "model", "floor"),
    [
        ("borrow", "persuasion-appeals", 0.76),
        ("borrow", "persuasion-hier", 0.77),
        ("borrow", "persuasion-vae", 0.75),
        ("raop", "persuasion-hier-raop", 0.55),
    ],
)
def test_bundled_models_keep_their_accuracy(cli, corpora, tmp_path, corpus, model, floor):
    cli("evaluate", corpus, "--model", model, "--output", tmp_path / "metrics.json")
    report = json.loads((tmp_path / "metrics.json").read_text())
    assert (report["split"], report["seen_in_training"]) == ("test", 0)
    assert report["sentences"]["macro_f1"]["value"] >= floor
