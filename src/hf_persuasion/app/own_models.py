"""The list of a user's own models, each with its verdict."""

import re

from fastapi import APIRouter

from ..judging.summary import summarise
from . import trained
from .problems import plain
from .rendering import render
from .verdicts import on_outcome, on_tags
from .workshop import Allowed, Login, Shop

_COMMAND = re.compile("as --labels:$|^ *hf-persuasion sample ")

routes = APIRouter()


@routes.post("/models")
def listing(limits: Allowed, login: Login) -> str:
    models = trained.owned_by(login) if limits.may_train else []
    return "".join(map(_entry, reversed(models)))


@routes.delete("/models/{token}")
def remove(token: str, shop: Shop, limits: Allowed, login: Login) -> None:
    own = {model.token: model for model in trained.owned_by(login) if limits.may_train}
    if token in own:
        shop.shelf.remove(own.pop(token))
        # With a user's last model goes all else that was made from their text.
        if not own:
            shop.caches.remove(login)


def _entry(model: trained.Trained) -> str:
    report = model.report
    verdicts = {"Tags": on_tags(report), "Outcome": on_outcome(report)} if report else {}
    # How to draw a sheet by a command is of no use here.
    figures = [plain(line) for line in summarise(report) if not _COMMAND.search(line)] if report else []
    return render("training/model.html", model=model, verdicts=verdicts, figures=figures)
