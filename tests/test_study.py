"""Runs the commands of docs/study.md, with a tiny encoder in place of the pretrained ones."""

import csv
import re
import shlex
import shutil
from pathlib import Path

from sheets import read_sheet
from support import ROOT

from hf_persuasion.labelling.codebook import read_codebook

PAGE = (ROOT / "docs" / "study.md").read_text()


def test_the_page_leads_from_a_codebook_to_its_findings(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = shutil.copytree(ROOT / "examples" / "study", Path("examples/study"))
    offline = ["--teacher", tiny_encoder, "--base-model", tiny_encoder, "--outcome-model", "fast", "--epochs", 2]
    shown = {}
    for block in re.findall(r"^```sh\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        _, command, *arguments = shlex.split(block.replace("\\\n", ""))
        shown[command] = cli(command, *arguments, *(offline if command == "train" else ()))
    assert list(shown) == ["sample", "agreement", "train", "estimate"]
    assert re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1] in shown["agreement"]

    # The example's sheets are the ones that the commands write, filled in.
    for written, filled in (("sheet.xlsx", "sheet-a.xlsx"), ("settle.xlsx", "settled.xlsx")):
        assert read_sheet(written) == [row | {"strategy": None} for row in read_sheet(example / filled)]
    assert not {row["id"] for row in read_sheet("round-2.xlsx")} & {row["id"] for row in read_sheet("sheet.xlsx")}

    assert read_codebook(example / "codes.csv").definitions["urgency"] in Path("study/report.html").read_text()
    with Path("study/shares.csv").open(encoding="utf-8-sig") as file:
        urgency = {row["group"]: float(row["share"]) for row in csv.DictReader(file) if row["strategy"] == "urgency"}
    assert urgency["north"] > urgency["all"] > urgency["south"]
