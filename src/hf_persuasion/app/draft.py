"""The screen for one draft. Nothing of it stays on the server."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter

from ..analysis.suggestions import GENRES, advised, apply_edit
from ..errors import InputError
from ..phrasing import joined
from .rendering import in_plain_words, render
from .settings import read_context
from .workshop import Shop

EXAMPLES = {
    "A food bank": (
        "Dear neighbour,\n\nMore families came to our food bank this month than ever before. Every $25 provides 75 "
        "meals.\n\nWill you give $25 today?\n\nThank you for standing with us.",
        "Any appeal",
    ),
    "An animal shelter": (
        "Biscuit was found tied to our gate in January, too weak to stand. It broke our hearts.\n\nWe have cared for "
        "this town's strays since 1987. A gift of $40 pays for a week of food and medicine.\n\nUntil Friday, a local "
        "vet will match every dollar. Please give today at example.org/biscuit.",
        "Any appeal",
    ),
    "A school library": (
        "Dear parents,\n\nOur library is the only one that many of our pupils use, and a leak in March ruined two "
        "shelves. We need $3,000 to restock it.\n\nForty families have already given. Every donor's name will go "
        "on a bookplate.\n\nWith thanks,\nThe library committee",
        "Any appeal",
    ),
    "Car repair": (
        "My van failed its inspection and I drive it for work. I need $240 for new brakes.\n\n"
        "I have repaid two loans here, both early. I will pay back $275 on the 15th.\n\nThank you for reading!",
        "Loan request",
    ),
    "A pizza": (
        "Hi everyone! My first wage comes on Friday and the cupboard is down to rice. A pizza would make my week.",
        "Pizza request",
    ),
}

routes = APIRouter()


@dataclass
class Draft:
    text: str
    setting: str
    context: dict[str, str | None]
    genre: str | None = None


@dataclass
class Edit:
    kind: Literal["add", "reorder"]
    about: str
    sentence: str
    before: str | None
    after: str | None


@dataclass
class Acceptance:
    text: str
    edit: Edit


@routes.post("/draft")
def read(draft: Draft, shop: Shop) -> dict[str, str]:
    if not draft.text.strip():
        raise InputError("the draft is empty", "type or paste an appeal first")
    with shop.shelf.using(draft.setting) as pipe:
        config = pipe.model.config
        request = {"text": draft.text, "context": read_context(draft.context, config)}
        [result] = advised(pipe, [request], genre=draft.genre, explain=True)
    said = [f"I did not find {point['point']}." for point in result["checklist"] if not point["found"]]
    score, kind = result["score"], config.kind
    said.append("Tagged." if score is None else f"{kind.meaning.capitalize()} {kind.format(score)}.")
    said += [result["score_note"], result["advice_note"], f"Edits to try: {len(result['suggestions'])}."]
    shown = {"text": draft.text, "chosen": draft.genre, "explained": result, "offered": shop.shelf.offered}
    html = render("draft/result.html", config=config, GENRES=GENRES, **shown, **result)
    return {"html": html, "announcement": in_plain_words(joined(*said), shop.shelf.offered)}


@routes.post("/edit")
def accept(accepted: Acceptance) -> str | None:
    """Give the text as it is now with the edit made, or None."""
    return apply_edit(accepted.text, vars(accepted.edit))
