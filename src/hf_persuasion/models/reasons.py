"""Why a request has no score, as a number and in words, and what to know of a score that it has."""

from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .configuration_persuasion import PersuasionConfig

FAMILIAR, TOO_SHORT, UNFAMILIAR, BLANK, ALL_AFTERWORDS, NO_OUTCOME, NO_SIGNAL = range(7)
# Unfamiliar text of a kind that we can name. Checkpoints hold a column for each, in this order.
RECOGNISED = NOT_ENGLISH, LIKE_LOANS, LIKE_PIZZA = (7, 8, 9)
UNLIKE = (UNFAMILIAR, *RECOGNISED)

NO_DIALOGUE = "Scores were learned from whole dialogues. This text stands on its own, so it gets tags only."
IGNORES_WORDING = "This model's score ignores the wording: in training, only length or context helped."


def notes(config: "PersuasionConfig") -> dict[int, str | None]:
    unlike = f"Scores were learned from {config.learned_from}. This text is unlike those, so it gets tags only."
    return {
        FAMILIAR: None,
        TOO_SHORT: "The request has too few words that the model can read to be judged.",
        UNFAMILIAR: unlike,
        NOT_ENGLISH: "This does not read as English, the model's only language, so it has no score and unsure tags.",
        LIKE_LOANS: f"{unlike} It reads like a loan request, which the bundled persuasion-hier is made for.",
        LIKE_PIZZA: f"{unlike} It reads like a request for pizza, which the bundled persuasion-hier-raop is made for.",
        BLANK: "The request is blank.",
        ALL_AFTERWORDS: "All of the request is marked as an edit or update, which a score leaves out.",
        NO_OUTCOME: "The model was trained without outcomes.",
        NO_SIGNAL: "The model did not reliably beat its base rate on held-out requests.",
    }


@lru_cache(maxsize=64)
def afterword_note(afterword: tuple[bool, ...]) -> str:
    """Name the sentences, counted from one."""
    runs = [list(run) for late, run in groupby(range(1, len(afterword) + 1), lambda n: afterword[n - 1]) if late]
    named = " and ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"The score leaves out sentence{'s' * (sum(afterword) > 1)} {named}, marked as a later edit or update."
