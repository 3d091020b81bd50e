"""Why a request has no score, as a number and in words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .configuration_persuasion import PersuasionConfig

FAMILIAR, TOO_SHORT, UNFAMILIAR, BLANK, ALL_AFTERWORDS, NO_OUTCOME, NO_SIGNAL = range(7)
# Unfamiliar text of a kind that we can name. Checkpoints hold a column for each, in this order.
RECOGNISED = NOT_ENGLISH, LIKE_LOANS, LIKE_PIZZA = (7, 8, 9)
UNLIKE = (UNFAMILIAR, *RECOGNISED)


def notes(config: "PersuasionConfig") -> dict[int, str | None]:
    unlike = f"This model scores only text like {config.learned_from}, and the wording here is unlike theirs."
    return {
        FAMILIAR: None,
        TOO_SHORT: "The request has too few words that the model can read to be judged.",
        UNFAMILIAR: unlike,
        NOT_ENGLISH: "This does not read as English, the model's only language, so its tags may be wrong too.",
        LIKE_LOANS: f"{unlike} It reads like a loan request, which the bundled persuasion-hier is made for.",
        LIKE_PIZZA: f"{unlike} It reads like a request for pizza, which the bundled persuasion-hier-raop is made for.",
        BLANK: "The request is blank.",
        ALL_AFTERWORDS: "All of the request is marked as an edit or update, which a score leaves out.",
        NO_OUTCOME: "The model was trained without outcomes.",
        NO_SIGNAL: "The model did not reliably beat its base rate on held-out requests.",
    }
