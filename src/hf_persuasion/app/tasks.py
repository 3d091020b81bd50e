"""The jobs that a table can be given. Each calls the command's own function, and sums up what it did."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import hf_persuasion

from ..analysis.report import render_report, summary, write_report
from ..analysis.report.page import Page
from ..analysis.scoring import options_for
from ..analysis.tagging import analyze_to_file, describe_coverage
from ..bundled import load_pipeline
from ..checkpoints import BUNDLED_MODELS
from ..data.context import context_kinds
from ..data.dialogues import one_side
from ..data.formats import file_format
from ..data.formats.apostrophe import needs_apostrophe
from ..data.reader import Reader, ReadOptions
from ..data.reader.preview import distinct_values
from ..errors import InputError
from ..judging.summary import describe_shortfall
from ..models.pipeline_persuasion import PersuasionPipeline
from ..models.reasons import notes
from ..phrasing import counted
from . import verdicts
from .problems import ExplainedError, explain, plain
from .rendering import in_plain_words, render
from .uploads import safe_name

_NOTE = "persuasion_note"

# Each line of the package's log, and whether it is a warning.
Log = dict[str, bool]


@dataclass
class Order:
    """`model` is where the setting's model loads from, and `options` are the task's own."""

    task: str
    table: Any
    read: ReadOptions
    labels: list[Path]
    codebook: Path | None
    predictions: list[Path]
    model: str
    setting: str
    offered: dict[str, str]
    device: Any
    output: Path
    options: dict[str, Any]

    def count_requests(self) -> int:
        return sum(1 for _ in Reader(self.table, self.read).entries())

    @property
    def labelling(self) -> dict[str, Any]:
        return {"labels": self.labels, "codebook": self.codebook}

    def reworded(self, line: str) -> str:
        return in_plain_words(plain(line), self.offered)

    def file(self, ending: str) -> Path:
        return self.output / f"{self.table.stem}-{ending}"


def carry_out(order: Order, log: Log) -> dict[str, Any]:
    """`log` fills as the work goes on."""
    task = TASKS[order.task]
    try:
        found = task.run(order)
    except ValueError as error:
        problem = explain(error)
        raise ExplainedError(problem | {"field": problem["field"] or _field_of_file(order, str(error))}) from None
    files = sorted((p.name for p in order.output.iterdir() if p.is_file()), key=lambda n: (not n.endswith(".zip"), n))
    lines = {order.reworded(line): warns for line, warns in log.items()}
    html = render(f"results/{task.template}.html", order=order, files=files, log=lines, **found)
    state = {"html": html, "files": files, "announcement": found["announcement"]}
    if "model" in found:
        note = {"warnings": [line for line, warns in lines.items() if warns], "surest": found["surest"]}
        state["model"] = (found["model"], note)
    return state


def _field_of_file(order: Order, message: str) -> str | None:
    """A problem in one of the user's other files is mended by choosing that file again."""
    files = {"labels": order.labels, "codebook": filter(None, [order.codebook]), "predictions": order.predictions}
    return next((field for field, paths in files.items() if any(path.name in message for path in paths)), None)


def _score(order: Order) -> dict[str, Any]:
    pipe, kind = load_pipeline(order.model, order.device), file_format(order.table)
    config, columns = pipe.model.config, order.options["columns"]
    # A model asks for its context by name. Under no name, a value is missing in every row.
    config.context = [field | {"name": columns[field["name"]]} for field in config.context]
    output = order.file(f"scored-by-{safe_name(order.setting)}.{'csv' if kind in ('txt', 'zip') else kind}")
    reworded = {note: in_plain_words(note, order.offered) for note in notes(config).values() if note}
    counts = analyze_to_file(order.table, output, pipe, order.read, reworded=reworded)
    scored, reasons = counts["requests"] - counts["unscored"], {}
    if counts["unscored"] or counts["cross_validated"]:
        sheet = order.read.sheet if kind == "xlsx" else None
        reasons = distinct_values(output, _NOTE, ReadOptions(text_column=_NOTE, sheet=sheet))
    record = config.evidence.get("outcome")
    return {
        "announcement": describe_coverage(counts),
        "scored": scored,
        "reasons": {order.reworded(reason): rows for reason, rows in reasons.items()},
        "config": config,
        "record": verdicts.track_record(record) if record else "",
        "shortfall": describe_shortfall(record or {}),
        "check": _check(order, pipe) if scored and order.options["outcomes"] else None,
        "absent": [name for name, column in columns.items() if column is None],
        "guarded": _guarded_columns(order) if output.suffix in (".csv", ".tsv") else [],
    }


def _check(order: Order, pipe: PersuasionPipeline) -> verdicts.Verdict:
    """Scoring needs no outcome, so one that cannot be read stops nothing."""
    outcomes = order.options["outcomes"]
    try:
        if isinstance(outcomes, InputError):
            raise outcomes
        alone = {"label_column": "none", "prediction_column": None, "context": (), "time": None}
        reader = Reader(order.table, options_for(pipe, replace(outcomes, **alone)))
        return verdicts.on_table(pipe, one_side(reader.corpus(context_kinds=context_kinds(pipe.model.config))))
    except ValueError as error:
        return verdicts.Verdict("care", "Not checked against your outcomes", str(explain(error)["message"]), False)


def _guarded_columns(order: Order) -> list[str]:
    rows = (row for _, row in Reader(order.table, order.read).table.rows())
    return list({name: 0 for row in rows for name, cell in row.items() if type(cell) is str and needs_apostrophe(cell)})


class _OwnReport:
    """A report that speaks as the page does: of its setting and its fields, not of checkpoints and flags."""

    FILES = ()

    def __init__(self, result: Any, order: Order, by_model: bool) -> None:
        model = result.source.model
        result.source.model = order.setting if by_model else model

        def own(line: str) -> str:
            return plain(line.replace(model, order.setting) if model in BUNDLED_MODELS else line)

        page = result.page()
        used, findings = [own(order.reworded(line)) for line in page.used], list(map(own, page.findings))
        warning = page.warning and own(page.warning)
        self._page = replace(page, used=used, findings=findings, warning=warning, methods=own(page.methods))

    def page(self) -> Page:
        return self._page


def _estimate(order: Order) -> dict[str, Any]:
    by_model = not (order.predictions or order.read.prediction_column)
    pipe = load_pipeline(order.model, order.device) if by_model else None
    options = order.labelling | order.options | {"predictions": order.predictions}
    result = hf_persuasion.estimate(order.table, pipe, order.read, **options)
    return _report(order, result, by_model)


def _orderings(order: Order) -> dict[str, Any]:
    pipe = load_pipeline(order.model, order.device)
    result = hf_persuasion.orderings(order.table, pipe, order.read, **order.labelling, **order.options)
    return _report(order, result, by_model=True)


def _report(order: Order, result: Any, by_model: bool) -> dict[str, Any]:
    report: Any = _OwnReport(result, order, by_model)
    subject = "strategies" if order.task == "estimate" else "orderings"
    folder, page = (
        order.file(f"{subject}-by-{safe_name(order.setting) if by_model else 'machine'}"),
        render_report(report),
    )
    write_report(report, folder)
    shutil.make_archive(str(folder), "zip", order.output, folder.name)
    Path(f"{folder}.html").write_text(page, encoding="utf-8")
    return {"announcement": " ".join(["The report is ready.", *summary(report)]), "page": page, "by_model": by_model}


def _sample(order: Order) -> dict[str, Any]:
    # A later round's sheet must not come back under the first's name.
    output = order.file("more-to-label.xlsx" if order.labels else "to-label.xlsx")
    drawn = hf_persuasion.sample(order.table, order.options["size"], output, order.read, **order.labelling)
    announcement = f"Drew {drawn.draw.size:,} of {drawn.draw.eligible:,} {drawn.study.whole}s at random."
    return {"announcement": announcement, "drawn": drawn, "notes": map(plain, drawn.notes)}


def _agreement(order: Order) -> dict[str, Any]:
    sheets, output = order.labels or [order.table], order.output / "to-settle.xlsx"
    found = hf_persuasion.agreement(sheets, output, order.read, codebook=order.codebook)
    left = counted(len(found.disagreements), "disagreement") if found.disagreements else "nothing"
    shown = {"verdict": verdicts.on_coders(found), "with_range": verdicts.with_range, "found": found}
    return shown | {"announcement": f"The coders have {left} to settle.", "notes": map(plain, found.notes)}


def _train(order: Order) -> dict[str, Any]:
    name, quick = order.options["name"], order.options["quick"]
    folder, offline = order.output / name, {"teacher": None, "base_model": None} if quick else {}
    settings = hf_persuasion.Settings(cache=order.options["cache"], **offline)
    options = order.labelling | {"predictions": order.predictions, "device": order.device}
    try:
        report = hf_persuasion.train(order.table, folder, settings, order.read, **options)
    except InputError as error:
        if error.option not in ("teacher", "base_model"):
            raise
        if quick:
            cause, fix = "without labels, learning takes an encoder", "allow its download, or add filled sheets"
            raise InputError(cause, fix, "quick") from None
        raise InputError(error.cause, "check the network, or do without it", "quick") from None
    return {"announcement": f"“{name}” is trained.", "model": folder, "surest": report.get("surest", {})}


class Task(NamedTuple):
    run: Callable[[Order], dict[str, Any]]
    stage: str
    template: str


TASKS = {
    "score": Task(_score, "Scoring", "score"),
    "estimate": Task(_estimate, "Tagging and estimating", "report"),
    "orderings": Task(_orderings, "Tagging and testing orderings", "report"),
    "sample": Task(_sample, "Drawing the sheet", "sample"),
    "agreement": Task(_agreement, "Comparing the coders", "agreement"),
    "train": Task(_train, "Training", "train"),
}
