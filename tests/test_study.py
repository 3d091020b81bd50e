"""Runs the example study, with a tiny encoder in place of the pretrained ones."""

import csv
import shutil
from pathlib import Path

from sheets import read_sheet
from support import ROOT

from hf_persuasion.labelling.codebook import read_codebook

DATA, CODES = "examples/study/messages.csv", "examples/study/codes.csv"
SHEETS = [f"examples/study/{name}.xlsx" for name in ("sheet-a", "sheet-b", "settled")]


def test_the_example_leads_from_a_codebook_to_its_findings(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = shutil.copytree(ROOT / "examples" / "study", Path("examples/study"))
    offline = ["--teacher", tiny_encoder, "--base-model", tiny_encoder, "--outcome-model", "fast", "--epochs", 2]
    labels = [f"--labels={sheet}" for sheet in SHEETS]
    cli("sample", DATA, "--size", 100, "--codebook", CODES, "--output", "sheet.xlsx")
    cli("sample", DATA, "--size", 50, labels[0], "--output", "round-2.xlsx")
    assert "85% of 321 sentences, in 100 requests" in cli("agreement", *SHEETS[:2], "--output", "settle.xlsx")
    cli("train", DATA, "--output", "model", *labels, *offline)
    cli("estimate", DATA, "--model", "model", "--by", "region", "--output", "study", *labels)

    # The example's sheets are the ones that the commands write, filled in.
    for written, filled in (("sheet.xlsx", "sheet-a.xlsx"), ("settle.xlsx", "settled.xlsx")):
        assert read_sheet(written) == [row | {"strategy": None} for row in read_sheet(example / filled)]
    assert not {row["id"] for row in read_sheet("round-2.xlsx")} & {row["id"] for row in read_sheet("sheet.xlsx")}

    assert read_codebook(example / "codes.csv").definitions["urgency"] in Path("study/report.html").read_text()
    with Path("study/shares.csv").open(encoding="utf-8-sig") as file:
        urgency = {row["group"]: float(row["share"]) for row in csv.DictReader(file) if row["strategy"] == "urgency"}
    assert urgency["north"] > urgency["all"] > urgency["south"]
