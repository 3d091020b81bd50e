"""The screen for two versions, side by side."""

from dataclasses import dataclass

from fastapi import APIRouter

from ..analysis.comparison import compare
from ..errors import InputError
from .rendering import render
from .settings import read_context
from .workshop import Shop

routes = APIRouter()


@dataclass
class Versions:
    texts: tuple[str, str]
    setting: str
    context: dict[str, str | None]


@routes.post("/versions")
def read(versions: Versions, shop: Shop) -> dict[str, str]:
    for number, text in enumerate(versions.texts, 1):
        if not text.strip():
            raise InputError(f"version {number} is empty", "type or paste it first")
    with shop.shelf.using(versions.setting) as pipe:
        config = pipe.model.config
        context = read_context(versions.context, config)
        tagged = [pipe({"text": text, "context": context})["sentences"] for text in versions.texts]
        result = compare(versions.texts, pipe, context)
    html = render("versions/result.html", tagged=tagged, config=config, **result)
    return {"html": html, "announcement": result["note"]}
