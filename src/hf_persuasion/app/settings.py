"""The choice of model, which every screen shares."""

from typing import Annotated

from fastapi import APIRouter, Body

from ..data.context import context_kinds
from ..data.request import Row
from ..data.values import parse_context
from ..models.configuration_persuasion import PersuasionConfig
from .rendering import render
from .workshop import Allowed, Shop

routes = APIRouter()


@routes.post("/settings")
def settings(trained: Annotated[list[str], Body()], shop: Shop, limits: Allowed) -> list[dict[str, str]]:
    """The offered models, and those of the browser's `trained` that are still here."""
    own = [token for token in trained if limits.may_train and shop.shelf.trained(token)]
    found = []
    for setting in (*shop.shelf.offered, *own):
        with shop.shelf.using(setting) as pipe:
            values = {"setting": setting, "name": shop.shelf.name(setting), "config": pipe.model.config}
        parts = {part: render(f"setting/{part}.html", **values) for part in ("choice", "context", "legend")}
        if setting in own:
            parts["entry"] = render("setting/entry.html", folder=shop.shelf.source(setting), **values)
        found.append({"setting": setting, **parts})
    return found


def read_context(typed: dict[str, str | None], config: PersuasionConfig) -> Row:
    """Typed values are read as a table's cells are, so "$1,200" is a number."""
    context = {}
    for name, kind in context_kinds(config).items():
        try:
            [context[name]] = parse_context([typed.get(name)], kind=kind)
        except ValueError as error:
            raise ValueError(f"in “{name}”, {error}") from None
    return context


@routes.delete("/settings/{token}")
def remove(token: str, shop: Shop) -> None:
    shop.shelf.remove(token)
