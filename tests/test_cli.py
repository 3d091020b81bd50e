import csv
import errno
import json
import subprocess
import sys

import openpyxl
import pytest
from support import ROOT, TEXTS, close_to, read_jsonl, write_jsonl

from hf_persuasion import extras
from hf_persuasion.data import writers
from hf_persuasion.data.reader import Reader
from hf_persuasion.files import atomic_folder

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


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
def test_every_row_and_column_is_written_in_order(cli, bundled, tmp_path, ending):
    rows = [{"id": f"00{index}", "text": text} for index, text in enumerate(TEXTS)]
    rows[-1]["late"] = "value"
    cli("analyze", write_jsonl(tmp_path / "in.jsonl", rows), "--output", tmp_path / f"out.{ending}")
    table = Reader(tmp_path / f"out.{ending}").table
    assert set(table.columns) == {"id", "text", "late", "persuasion_score", "persuasion_sentences"}
    for (_, row), given, result in zip(table.rows(), rows, bundled(TEXTS), strict=True):
        assert {key: row[key] or "" for key in given} == given
        score, sentences = row["persuasion_score"], row["persuasion_sentences"]
        sentences = json.loads(sentences) if isinstance(sentences, str) else sentences
        assert {"score": float(score) if score else None, "sentences": sentences} == close_to(result)


def test_sentence_rows_come_back_in_their_own_order(cli, tmp_path):
    rows = [{"id": 1, "sentence": "I need $5."}, {"id": 2, "sentence": "Hello."}, {"id": 1, "sentence": "Thanks!"}]
    cli("analyze", write_jsonl(tmp_path / "in.jsonl", rows), "--output", tmp_path / "out.jsonl")
    written = read_jsonl(tmp_path / "out.jsonl")
    assert [row["persuasion_sentences"][0]["text"] for row in written] == [row["sentence"] for row in rows]
    assert written[0]["persuasion_score"] == written[2]["persuasion_score"] != written[1]["persuasion_score"]


def test_json_output_is_valid_whatever_the_input_held(tmp_path):
    rows = [{"text": "half \ud83d", "id": 2**70}, {"text": float("nan")}]
    writers.write_rows(tmp_path / "a.jsonl", [], rows)
    assert read_jsonl(tmp_path / "a.jsonl") == [rows[0], {"text": None}]


def test_formulas_stay_text_in_spreadsheets(tmp_path):
    rows = [{"text": HOSTILE, "@n": "-5"}]
    for ending in ("csv", "xlsx"):
        writers.write_rows(tmp_path / f"a.{ending}", ["text", "@n"], rows)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["text", "'@n"], [f"'{HOSTILE}", "-5"]]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].data_type == "s"
    assert [row for _, row in Reader(tmp_path / "a.xlsx").table.rows()] == rows
    with pytest.raises(ValueError, match="32,767"):
        writers.write_rows(tmp_path / "a.xlsx", ["text"], [{"text": "x" * 40_000}])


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

    monkeypatch.setattr(writers, "to_json", failing)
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
    assert "this codebook" in cli("evaluate", table, status=1)
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert "hf-persuasion[demo]" in cli("demo", status=1)


@pytest.mark.parametrize(
    ("corpus", "model", "floor"),
    [("borrow", "persuasion-hier", 0.77), ("borrow", "persuasion-vae", 0.75), ("raop", "persuasion-hier-raop", 0.55)],
)
def test_bundled_models_keep_their_accuracy(cli, corpora, tmp_path, corpus, model, floor):
    cli("evaluate", corpus, "--model", model, "--output", tmp_path / "metrics.json")
    report = json.loads((tmp_path / "metrics.json").read_text())
    assert (report["split"], report["seen_in_training"]) == ("test", 0)
    assert report["sentences"]["macro_f1"]["value"] >= floor
