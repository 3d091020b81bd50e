"""The choice of model, which every screen shares."""

from typing import Annotated

from fastapi import APIRouter, Body

from ..data.context import context_kinds
from ..data.request import Row
from ..data.values import parse_context
from ..models.configuration_persuasion import PersuasionConfig
from . import trained
from .rendering import render
from .workshop import Allowed, Login, Shop

routes = APIRouter()


@routes.post("/settings")
def settings(tokens: Annotated[list[str], Body()], shop: Shop, limits: Allowed, login: Login) -> list[dict[str, str]]:
    """The offered models, and the user's own. `tokens` are of those that an earlier release listed by browser."""
    for token in tokens:
        trained.claim(token, login)
    own = [model.token for model in trained.owned_by(login) if model.config] if limits.may_train else []
    found = []
    for setting in (*shop.shelf.offered, *own):
        values = {"setting": setting, "name": shop.shelf.name(setting), "config": shop.shelf.config(setting)}
        parts = {part: render(f"setting/{part}.html", **values) for part in ("choice", "context", "legend")}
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
