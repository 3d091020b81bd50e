"""The jobs that a table can be given. Each calls the command's own function, and sums up what it did."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import hf_persuasion

from ..analysis.report import summary
from ..analysis.tagging import describe_coverage
from ..bundled import load_pipeline, model_name
from ..data.formats import file_format
from ..data.reader import Reader, ReadOptions
from ..data.reader.preview import distinct_values
from ..judging.summary import summarise
from .problems import plain
from .rendering import render
from .uploads import safe_name

_NOTE = "persuasion_note"


@dataclass
class Order:
    """`model` is where the setting's model loads from. The last four are each for one task."""

    task: str
    table: Path
    read: ReadOptions
    labels: list[Path]
    codebook: Path | None
    model: str
    setting: str
    device: Any
    output: Path
    by: str | None
    size: int
    name: str
    quick: bool

    def count_requests(self) -> int:
        return sum(1 for _ in Reader(self.table, self.read).entries())

    @property
    def labelling(self) -> dict[str, Any]:
        return {"labels": self.labels, "codebook": self.codebook}


def carry_out(order: Order, log: dict[str, bool]) -> dict[str, Any]:
    """`log` fills as the work goes on, with each line and whether it is a warning."""
    task = TASKS[order.task]
    found = task.run(order)
    files = sorted((p.name for p in order.output.iterdir() if p.is_file()), key=lambda n: (not n.endswith(".html"), n))
    lines = {plain(line): warns for line, warns in log.items()}
    html = render(f"results/{task.template}.html", order=order, files=files, log=lines, **found)
    state = {"html": html, "files": files, "announcement": found["announcement"]}
    return state | ({"model": found["model"]} if "model" in found else {})


def _score(order: Order) -> dict[str, Any]:
    pipe, kind = load_pipeline(order.model, order.device), file_format(order.table)
    name = safe_name(model_name(pipe))
    output = order.output / f"{order.table.stem}-scored-by-{name}.{'csv' if kind in ('txt', 'zip') else kind}"
    counts = hf_persuasion.analyze(order.table, pipe, order.read, output=output)
    scored, reasons = counts["requests"] - counts["unscored"], {}
    if counts["unscored"] or counts["cross_validated"]:
        sheet = order.read.sheet if kind == "xlsx" else None
        reasons = distinct_values(output, _NOTE, ReadOptions(text_column=_NOTE, sheet=sheet))
    announcement = describe_coverage(counts)
    return {"announcement": announcement, "scored": scored, "reasons": reasons, "config": pipe.model.config}


def _study(order: Order, command: str) -> dict[str, Any]:
    pipe, folder = load_pipeline(order.model, order.device), order.output / "report"
    options = order.labelling | ({"by": order.by} if command == "estimate" else {})
    result = getattr(hf_persuasion, command)(order.table, pipe, order.read, output=folder, **options)
    page = (folder / "report.html").read_text(encoding="utf-8")
    for file in list(folder.iterdir()):
        part = f"{command}-report" if file.stem == "report" else file.stem
        file.rename(order.output / f"{order.table.stem}-{part}-by-{safe_name(model_name(pipe))}{file.suffix}")
    return {"announcement": " ".join(["The report is ready.", *summary(result)]), "page": page}


def _sample(order: Order) -> dict[str, Any]:
    output = order.output / f"{order.table.stem}-to-label.xlsx"
    drawn = hf_persuasion.sample(order.table, order.size, output, order.read, **order.labelling)
    return {"announcement": f"Drew {drawn.draw.size:,} of {drawn.draw.eligible:,} requests at random.", "drawn": drawn}


def _train(order: Order) -> dict[str, Any]:
    folder = order.output / order.name
    settings = hf_persuasion.Settings(teacher=None, base_model=None) if order.quick else None
    report = hf_persuasion.train(order.table, folder, settings, order.read, device=order.device, **order.labelling)
    lines = [plain(line) for line in summarise(report | {"sample_command": "“Draw a sheet to label”, above"})]
    return {"announcement": f"“{order.name}” is trained, and is now your setting.", "lines": lines, "model": folder}


class Task(NamedTuple):
    run: Callable[[Order], dict[str, Any]]
    stage: str
    template: str


TASKS = {
    "score": Task(_score, "Scoring", "score"),
    "estimate": Task(partial(_study, command="estimate"), "Tagging and estimating", "report"),
    "orderings": Task(partial(_study, command="orderings"), "Tagging and testing orderings", "report"),
    "sample": Task(_sample, "Drawing the sheet", "sample"),
    "train": Task(_train, "Training", "train"),
}
