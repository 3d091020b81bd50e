"""Starts a job on a table, tells how far it is, and hands over what it made."""

import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

from ..data.reader import ReadOptions
from ..errors import InputError
from ..phrasing import listed
from . import trained
from .choices import Choices, Form, labelling_options
from .jobs import Job
from .problems import ExplainedError
from .tasks import Order
from .uploads import ExpiredError, safe_name
from .workshop import Allowed, Login, Shop, Workshop

routes = APIRouter()


@dataclass
class Run:
    """The files go by their tokens. Coders' sheets can be compared without a table."""

    task: Literal["score", "estimate", "orderings", "sample", "agreement", "train"]
    setting: str
    table: str | None
    labels: list[str]
    codebook: str | None
    form: Form
    predictions: list[str] = field(default_factory=list)


@routes.post("/runs")
def start(run: Run, shop: Shop, limits: Allowed, login: Login) -> str:
    if run.task in ("sample", "agreement", "train") and not limits.may_train:
        raise InputError("labelling and training are for your own machine", "install the package and run the app there")
    if run.task == "agreement" and (run.labels or not run.table):
        run.table, read, options = None, _for_sheets(run), {}
    elif not run.table:
        raise InputError("there is no table yet", "choose one at the top", "table")
    else:
        choices = shop.choices(run.table, run.form, limits)
        if choices.problem:
            raise ExplainedError(choices.problem)
        read = choices.with_outcomes() if run.task in ("estimate", "orderings", "train") else choices.read
        options = _options(run, choices, shop, login)
    tokens = filter(None, (run.table, run.codebook, *run.labels, *run.predictions))
    uploads, source = {token: shop.uploads.get(token).path for token in tokens}, shop.shelf.source(run.setting)
    shop.jobs.check_room()
    # The job has its own copies, since the user may choose other files while it runs.
    folders = [shop.uploads.new_folder() for _ in range(1 + len(uploads))]
    copies: dict = {t: Path(shutil.copy(uploads[t], folder)) for t, folder in zip(uploads, folders[1:], strict=True)}
    order = Order(
        task=run.task,
        table=copies.get(run.table),
        read=read,
        labels=[copies[token] for token in run.labels],
        codebook=copies.get(run.codebook),
        predictions=[copies[token] for token in run.predictions],
        model=source,
        setting=shop.shelf.name(run.setting),
        offered=shop.shelf.offered,
        device=shop.shelf.device,
        output=folders[0],
        options=options,
    )
    return shop.jobs.start(Job(order, folders, partial(trained.keep, owner=login)))


def _for_sheets(run: Run) -> ReadOptions:
    if not run.labels:
        raise InputError("there are no sheets to compare yet", "add each coder's copy", "labels")
    return ReadOptions(**labelling_options(run.form))


def _options(run: Run, choices: Choices, shop: Workshop, login: str | None) -> dict[str, Any]:
    match run.task:
        case "score":
            return {"columns": _context_columns(run.setting, choices, shop), "outcomes": _outcomes(choices)}
        case "estimate":
            return {"by": choices.by, "scale": choices.given("scale")}
        case "orderings":
            return {"scale": choices.given("scale")}
        case "sample":
            return {"size": choices.number("size") or 0}
        case "train":
            name = shop.shelf.free_name(safe_name(choices.given("name") or choices.upload.path.stem), login)
            return {"name": name, "quick": "quick" in run.form, "cache": shop.caches.of(login)}
    return {}


def _context_columns(setting: str, choices: Choices, shop: Workshop) -> dict[str, str | None]:
    columns = {own["name"]: choices.column_for(own["name"]) for own in shop.shelf.config(setting).context}
    if missing := [f"“{name}”" for name, column in columns.items() if column is None]:
        cause = f"this setting also takes {listed(missing)} into account, and {choices.upload.path} has no such column"
        raise InputError(cause, "choose the column, or say that there is none", "model_columns")
    return {name: None if column == "none" else column for name, column in columns.items()}


def _outcomes(choices: Choices) -> ReadOptions | InputError | None:
    """How to read the outcomes that scores are checked against, or why they cannot be."""
    try:
        return choices.with_outcomes() if choices.outcome else None
    except InputError as error:
        return error


@routes.get("/runs/{token}")
def state(token: str, shop: Shop) -> dict[str, Any]:
    return shop.jobs.get(token).state


@routes.get("/runs/{token}/{index}")
def download(token: str, index: int, shop: Shop) -> FileResponse:
    job = shop.jobs.get(token)
    if index not in range(len(files := job.state.get("files", ()))):
        raise ExpiredError
    return FileResponse(job.order.output / files[index], media_type="application/octet-stream")


@routes.delete("/runs/{token}")
def stop(token: str, shop: Shop) -> None:
    shop.jobs.remove(token)
