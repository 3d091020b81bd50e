"""The screen for a table: its upload, and a look at it beside the choices of how to read it."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request

from ..data.formats import FORMATS, file_format
from ..errors import InputError
from .choices import Form
from .rendering import render
from .workshop import Allowed, Shop

_MOST_UPLOADS = 200
_PARTS = ("preview", "columns", "roles", "labels", "groups", "context")

routes = APIRouter()


@dataclass
class Look:
    table: str
    form: Form
    setting: str | None = None


@routes.post("/uploads")
async def upload(name: str, request: Request, shop: Shop, limits: Allowed) -> str:
    if len(shop.uploads.held) >= _MOST_UPLOADS:
        raise InputError("the server holds too many files", "try again in a few minutes")
    token, path = shop.uploads.add(name)
    try:
        if file_format(path) not in FORMATS:
            raise InputError(f"{path} is not a kind of file that we read", f"save it as one of {', '.join(FORMATS)}")
        with path.open("wb") as file:
            async for part in request.stream():
                file.write(part)
                if file.tell() > limits.megabytes * 1_000_000:
                    raise InputError(f"{path} is larger than {limits.megabytes:,} MB", "upload a part of it")
    except BaseException:
        shop.uploads.remove(token)
        raise
    # A worker takes seconds to start, which pass while the user checks the columns.
    shop.jobs.warm_up()
    return token


@routes.delete("/uploads/{token}")
def remove(token: str, shop: Shop) -> None:
    shop.uploads.remove(token)


@routes.post("/table")
def look(asked: Look, shop: Shop, limits: Allowed) -> dict[str, Any]:
    choices = shop.choices(asked.table, asked.form, limits)
    context = shop.shelf.config(asked.setting).context if asked.setting else []
    parts = {part: render(f"table/{part}.html", c=choices, context=context) for part in _PARTS}
    return {"parts": parts, "problem": choices.problem or None}
