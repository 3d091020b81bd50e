"""The screen for two versions, side by side."""

from dataclasses import dataclass

from fastapi import APIRouter

from ..analysis.comparison import compare
from ..analysis.comparison.differences import describe_differences
from ..errors import InputError
from .rendering import in_plain_words, render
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
        result = compare(versions.texts, pipe, read_context(versions.context, config))
    first, second = sorted(result["versions"], key=lambda version: version["index"])
    marks: tuple[dict[int, str], ...] = ({}, {})
    for change in second["changes"]:
        marks[change["change"] != "removed"][change["position"]] = change["change"]
    shown = {"first": first, "second": second, "marks": marks, "offered": shop.shelf.offered}
    html = render("versions/result.html", config=config, **shown, **result)
    return {
        "html": html,
        "announcement": in_plain_words(f"{describe_differences(second)} {result['note']}", shop.shelf.offered),
    }
