"""What the bundled models decline to score, and how far padding moves their scores."""

import random
import string

import numpy as np

from hf_persuasion import load_pipeline
from hf_persuasion.checkpoints import BUNDLED_MODELS

from .common import Figures, shared_table, splits_of
from .recipes import RECIPES

# The method was chosen on each table's rows before this one.
_FIRST_UNSEEN_ROW = 1500
_PADDING = {
    "The request again": lambda text: f"{text} {text}",
    'Ten times "Thanks!"': lambda text: text + " Thanks!" * 10,
    'Ten times "Thank you!"': lambda text: text + " Thank you!" * 10,
    'Thirty times "please"': lambda text: text + " please" * 30,
    "Thirty exclamation marks": lambda text: text + "!" * 30,
    "A blank, `[ ]`": lambda text: text + " [ ]",
    '"Anyway. So, yes. That is that."': lambda text: text + " Anyway. So, yes. That is that.",
}


def declined() -> Figures:
    rng, pipe = random.Random(1), load_pipeline()

    def junk() -> str:
        symbols = rng.choice((string.ascii_lowercase, string.digits, string.punctuation, string.printable[:94]))
        return " ".join("".join(rng.choices(symbols, k=rng.randint(1, 8))) for _ in range(rng.randint(1, 20)))

    def rows(name: str) -> list[str]:
        return shared_table(f"tables/{name}")["text"][_FIRST_UNSEEN_ROW:].tolist()

    sets = {
        "Borrow's test split": [request.text for request in splits_of("borrow").test],
        "Borrow, 2025 and 2026": rows("borrow_2026"),
        "Spanish, French and Hindi": shared_table("tables/tydip")["text"].tolist(),
        "Random characters": [junk() for _ in range(1000)],
        "Kickstarter blurbs": rows("kickstarter"),
        "Upworthy headlines": rows("upworthy"),
        "Wikipedia editors' requests": rows("politeness"),
        "Negotiation turns": rows("casino"),
    }
    return {name: [len(texts), np.mean([r["score"] is None for r in pipe(texts)])] for name, texts in sets.items()}


def padded() -> Figures:
    """The mean change in points over each model's test requests."""
    changes: Figures = {name: {} for name in _PADDING}
    for model in BUNDLED_MODELS:
        pipe, texts = load_pipeline(model), [request.text for request in splits_of(RECIPES[model][0]).test]
        before = pipe.predictions(texts).scores
        for name, pad in _PADDING.items():
            changes[name][model] = 100 * float((pipe.predictions(map(pad, texts)).scores - before).mean())
    return changes
