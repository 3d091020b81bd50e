"""Starts a job on a table, tells how far it is, and hands over what it made."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import FileResponse

from ..errors import InputError
from .choices import Form
from .jobs import Job
from .problems import ExplainedError
from .tasks import Order
from .uploads import ExpiredError, safe_name
from .workshop import Allowed, Shop

routes = APIRouter()


@dataclass
class Run:
    task: Literal["score", "estimate", "orderings", "sample", "train"]
    setting: str
    table: str
    labels: list[str]
    codebook: str | None
    form: Form


@routes.post("/runs")
def start(run: Run, shop: Shop, limits: Allowed) -> str:
    if run.task in ("sample", "train") and not limits.may_train:
        raise InputError("labelling and training are for your own machine", "install the package and run the app there")
    choices, source = shop.choices(run.table, run.form, limits), shop.shelf.source(run.setting)
    if choices.problem:
        raise ExplainedError(choices.problem)
    read = choices.read if run.task in ("score", "sample") else choices.with_outcomes()
    size = choices.number("size") if run.task == "sample" else None
    uploads = [shop.uploads.get(token).path for token in (run.table, *run.labels, *filter(None, [run.codebook]))]
    shop.jobs.check_room()
    # The job has its own copies, since the user may choose other files while it runs.
    folders = [shop.uploads.new_folder() for _ in range(1 + len(uploads))]
    files = [Path(shutil.copy(path, folder)) for path, folder in zip(uploads, folders[1:], strict=True)]
    order = Order(
        task=run.task,
        table=files[0],
        read=read,
        labels=files[1 : 1 + len(run.labels)],
        codebook=files[-1] if run.codebook else None,
        model=source,
        setting=shop.shelf.name(run.setting),
        device=shop.shelf.device,
        output=folders[0],
        by=choices.by,
        size=size or 0,
        name=shop.shelf.free_name(safe_name(choices.given("name") or files[0].stem)) if run.task == "train" else "",
        quick="quick" in run.form,
    )
    return shop.jobs.start(Job(order, folders, shop.shelf.keep))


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
