"""The screen for two versions, side by side."""

from dataclasses import dataclass

from fastapi import APIRouter

from ..analysis.comparison import compare
from ..errors import InputError
from .rendering import render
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
        tagged = [pipe({"text": text, "context": versions.context})["sentences"] for text in versions.texts]
        config, result = pipe.model.config, compare(versions.texts, pipe, versions.context)
    html = render("versions/result.html", tagged=tagged, config=config, **result)
    return {"html": html, "announcement": result["note"]}
