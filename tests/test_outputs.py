"""The rule for users' files."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pandas as pd
import pytest
from sheets import fill as fill_sheet
from sheets import read_sheet, save_csv
from support import TEXTS, write_jsonl

from hf_persuasion import InputError, analyze, outputs, sample
from hf_persuasion.analysis.report import write_report
from hf_persuasion.analysis.report.page import Page, Table
from hf_persuasion.outputs import OutputFile, OutputFolder

NAMES = ("report.html", "data/train.txt", "data/test.txt")


def write(path, text, **options):
    with OutputFile(path, **options).writing() as staged:
        staged.write_text(text)


def fill(path, files, **options):
    with OutputFolder(path, NAMES, **options).writing() as staged:
        for name, text in files.items():
            (staged / name).parent.mkdir(exist_ok=True)
            (staged / name).write_text(text)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_only_an_empty_file_or_an_unchanged_output_is_replaced_unasked(tmp_path):
    (path := tmp_path / "a.csv").touch()
    write(path, "first")
    write(path, "second")
    path.write_text("second, with the user's remark")
    with pytest.raises(InputError, match="--overwrite"):
        OutputFile(path)
    write(path, "third", overwrite=True)
    assert contents(tmp_path) == {"a.csv": "third"}


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_replaced_even_if_we_wrote_it(tmp_path, link):
    write(source := tmp_path / "report.html", "ours")
    if link:
        link(source, source := tmp_path / "alias")
    with pytest.raises(InputError, match="is the input file"):
        OutputFile(tmp_path / "report.html", inputs=[None, ["a text"], source], overwrite=True)
    with pytest.raises(InputError, match="is the input file"):
        OutputFolder(tmp_path, NAMES, inputs=[str(source)], overwrite=True)


def test_an_input_folder_and_redirected_standard_input_count_as_inputs(tmp_path, monkeypatch):
    fill(tmp_path, {"data/train.txt": "rows"})
    with pytest.raises(InputError, match="input folder"):
        OutputFile(tmp_path / "data/train.txt", inputs=[tmp_path], overwrite=True)
    with pytest.raises(InputError, match="input folder"):
        OutputFolder(tmp_path, NAMES, inputs=[tmp_path], overwrite=True)
    with (tmp_path / "data/train.txt").open() as redirected, pytest.raises(InputError, match="is the input file"):
        monkeypatch.setattr("sys.stdin", redirected)
        OutputFile(tmp_path / "data/train.txt", inputs=["-"], overwrite=True)


def test_a_file_saved_while_we_work_is_not_replaced(tmp_path):
    for output, name in ((OutputFile(tmp_path / "a"), "a"), (OutputFolder(tmp_path, NAMES), "undeclared")):
        with pytest.raises(InputError, match="--overwrite"), output.writing() as staged:
            (tmp_path / name).write_text("the user's")
            (staged / name if staged.is_dir() else staged).write_text("result")
        assert (tmp_path / name).read_text() == "the user's"


def test_a_folder_loses_our_stale_files_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(".", {"report.html": "old page", "data/train.txt": "old", "data/test.txt": "old"})
    (notes := tmp_path / "data" / "notes.txt").write_text("mine")
    inode = notes.stat().st_ino
    fill(".", {"report.html": "new page", "data/train.txt": "new"})
    assert contents(Path.cwd()) == {"report.html": "new page", "data/train.txt": "new", "data/notes.txt": "mine"}
    assert notes.stat().st_ino == inode
    (tmp_path / "data/test.txt").write_text("also mine")
    with pytest.raises(InputError, match=r"test\.txt exists"):
        OutputFolder(".", NAMES)


@pytest.mark.parametrize("step", range(4))
def test_an_interrupted_folder_is_the_old_one(tmp_path, monkeypatch, step):
    old = {"report.html": "old page", "data/test.txt": "old"}
    fill(tmp_path, old)
    replace, calls = Path.replace, iter(range(99))

    def interrupted(source, target):
        replace(source, target)
        if next(calls) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fill(tmp_path, {"report.html": "new page", "data/train.txt": "new"})
    assert contents(tmp_path) == old


def test_places_that_cannot_be_written_are_refused_at_once(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="not a plain file"):
        OutputFile(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="not a folder"):
        OutputFile(tmp_path / "file" / "deeper" / "a.csv")
    with pytest.raises(InputError, match="not a folder"):
        OutputFolder(tmp_path / "file", NAMES, overwrite=True)


def test_a_locked_file_or_folder_is_refused_at_once(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError

    (tmp_path / "a.xlsx").touch()
    with monkeypatch.context() as patch, pytest.raises(InputError, match="open in another program"):
        patch.setattr(Path, "open", locked)
        OutputFile(tmp_path / "a.xlsx")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="not writable"):
        OutputFile(tmp_path / "b.xlsx")


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "a.csv").touch(0o600)
    write(path, "result")
    assert path.stat().st_mode & 0o777 == 0o600


def test_without_a_cache_the_output_is_still_written(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "cached_assets_path", lambda *_: tmp_path / "absent")
    write(tmp_path / "a.csv", "result")
    assert contents(tmp_path) == {"a.csv": "result"}


def test_only_the_first_process_writes_or_runs_a_command_that_is_not_shared(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("RANK", "1")
    write(tmp_path / "alone", "a rank without a launcher")
    monkeypatch.setenv("WORLD_SIZE", "2")
    write(tmp_path / "second", "result")
    fill(tmp_path, {"report.html": "page"})
    assert list(contents(tmp_path)) == ["alone"]
    assert cli("suggest", "--text", TEXTS[0]) == ""


@pytest.mark.parametrize(
    ("command", "flags", "output", "file"),
    [
        *((command, [], "mine.csv", "mine.csv") for command in ("analyze", "suggest", "edits")),
        ("evaluate", [], "mine.json", "mine.json"),
        ("sample", ["--size", 5], "mine.csv", "mine.csv"),
        ("agreement", [], "mine.csv", "mine.csv"),
        ("orderings", [], ".", "patterns.csv"),
        ("estimate", [], ".", "shares.csv"),
        ("train", [], ".", "config.json"),
    ],
)
def test_every_command_keeps_the_rule_before_it_reads_anything(
    cli, tmp_path, monkeypatch, command, flags, output, file
):
    monkeypatch.chdir(tmp_path)
    Path(file).write_text("the user's")
    assert "--overwrite" in cli(command, "absent.csv", *flags, "--output", output, status=1)
    assert "absent.csv" in cli(command, "absent.csv", *flags, "--output", output, "--overwrite", status=1)
    assert "is the input file" in cli(command, file, *flags, "--output", output, "--overwrite", status=1)
    assert contents(tmp_path) == {file: "the user's"}


def test_the_function_refuses_before_it_loads_a_model(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": TEXTS[0]}])
    with pytest.raises(InputError, match="is the input file"):
        analyze(source, "no-such-model", output=source, overwrite=True)


HALF_WAY = """
import io, sys
from hf_persuasion.data.tables import open_table
from hf_persuasion.files import atomic_file, atomic_folder

stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(b"the user's rows"))
open_table("-", ())
with atomic_file("a.csv") as file, atomic_folder("report") as folder:
    for staged in (file, folder / "a.csv"):
        staged.write_text("the user's rows")
    print(flush=True)
    stdin.read()
"""


def test_a_later_run_removes_what_a_killed_one_left_but_not_what_a_live_one_holds(tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HALF_WAY], cwd=tmp_path, **pipes) as run:
        run.stdout.readline()
        write(tmp_path / "b.csv", "result")
        assert list(contents(tmp_path).values()).count("the user's rows") == 3
        run.kill()
    write(tmp_path / "b.csv", "result")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["b.csv", "tmp"]


@pytest.mark.parametrize("command", ["analyze", "suggest", "edits"])
def test_no_command_replaces_a_filled_sheet(cli, tmp_path, command):
    sample([{"text": TEXTS[0]}], 1, sheet := tmp_path / "sheet.xlsx")
    fill_sheet(sheet, sheet, lambda _: "other")
    for filled in (sheet, save_csv(tmp_path / "sheet.csv", read_sheet(sheet))):
        assert "filled sheet" in cli(command, "absent.csv", "--output", filled, "--overwrite", status=1)


def test_a_report_takes_away_the_tables_of_the_report_that_it_replaces(tmp_path):
    def report(*names):
        tables = [Table(name, name, "", pd.DataFrame({"share": [0.5]}), {}) for name in names]
        page = Page("", MagicMock(files=[]), [""], [], "", [], tables, "")
        write_report(type("Kind", (), {"FILES": names, "page": lambda _: page})(), tmp_path)

    report("shares.csv", "effects.csv")
    (tmp_path / "effects.csv").write_text("with the user's remark")
    write(tmp_path / "scored.csv", "another command's")
    report("patterns.csv")
    assert set(contents(tmp_path)) == {"report.html", "patterns.csv", "effects.csv", "scored.csv"}
