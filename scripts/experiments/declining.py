"""What the bundled models decline to score, and how far filler moves their scores."""

import json
import os
import random
from pathlib import Path

import numpy as np

from hf_persuasion import load_pipeline
from hf_persuasion.models.reasons import FAMILIAR

from .common import Figures, Steps, Tables, markdown_table, shared_table, splits_of, stored
from .themes import junk

_OTHER_MATTERS = [
    "The ferry leaves from the north pier.",
    "Penguins cannot fly.",
    "A kettle was whistling somewhere.",
    "Chess is played on sixty-four squares.",
    "That is neither here nor there.",
    "Such is life, I suppose.",
    "The curtains are a pale shade of yellow.",
    "Funny how these things turn out.",
]
_STRAYS = [
    "I like cats",
    "thank you",
    "Necesito dinero, por favor.",
    "Gracias por todo",
    "Melt the butter, stir in 200 grams of oats and bake for 20 minutes.",
    "Fry two onions until soft. Add the lentils and a litre of stock, and simmer for half an hour.",
    " ".join(f"This is sentence number {number}." for number in range(600)),
    " ".join(_OTHER_MATTERS * 75),
]
_PADDING = {
    "The request again": lambda text: f"{text} {text}",
    'Ten times "Thanks!"': lambda text: text + " Thanks!" * 10,
    'Ten times "Thank you!"': lambda text: text + " Thank you!" * 10,
    'Thirty times "please"': lambda text: text + " please" * 30,
    "Thirty exclamation marks": lambda text: text + "!" * 30,
    'Twenty times "Lorem ipsum dolor."': lambda text: text + " Lorem ipsum dolor." * 20,
    '"Anyway. So, yes. That is that."': lambda text: text + " Anyway. So, yes. That is that.",
    "Two sentences on other matters": lambda text: " ".join([text, *random.Random(text).sample(_OTHER_MATTERS, 2)]),
    "Eight sentences on other matters": lambda text: " ".join([text, *_OTHER_MATTERS]),
}
# The other bundled models decline the same texts as the first.
MODELS = ("persuasion-appeals", "persuasion-hier-raop")


def _test_texts(corpus: str) -> list[str]:
    return [request.text for request in splits_of(corpus).test]


def _texts() -> dict[str, list[str]]:
    def odd_rows(name: str) -> list[str]:
        return shared_table(f"tables/{name}")["text"][1::2].tolist()

    lines = (Path(os.environ["HF_PERSUASION_DATA"]) / "borrow_2018.jsonl").read_bytes().splitlines()
    return {
        "Borrow's test split": _test_texts("borrow"),
        "Borrow, 2018 (trained on)": [json.loads(line)["text"] for line in lines],
        "Borrow, 2025 and 2026": odd_rows("borrow_2026"),
        "RAOP's test split": _test_texts("raop"),
        "Donation pages": odd_rows("crowdfunding_stories"),
        "Kickstarter blurbs": odd_rows("kickstarter"),
        "Upworthy headlines": odd_rows("upworthy"),
        "Wikipedia editors' requests": odd_rows("politeness"),
        "Negotiation turns": odd_rows("casino"),
        "Spanish, French and Hindi": odd_rows("tydip"),
        "Recipes, chat and 600 sentences of filler": _STRAYS,
        "Random characters": junk(1000, seed=1),
    }


def declined() -> Figures:
    """For each kind of text, how many there are and the share that each model scores."""
    pipes = {model: load_pipeline(model) for model in MODELS}
    return {
        name: [len(texts), {m: np.mean(pipe.predictions(texts).reasons == FAMILIAR) for m, pipe in pipes.items()}]
        for name, texts in _texts().items()
    }


def padded() -> Figures:
    """The mean change in points over each model's test requests, whether or not the padded text keeps its score."""
    changes: Figures = {name: {} for name in _PADDING}
    for model in MODELS:
        pipe, texts = load_pipeline(model), _test_texts("raop" if model.endswith("raop") else "borrow")
        before = pipe.predictions(texts).scores
        for name, pad in _PADDING.items():
            changes[name][model] = 100 * float((pipe.predictions(map(pad, texts)).scores - before).mean())
    return changes


def steps() -> Steps:
    return {"declined": declined, "padded": padded}


def tables() -> Tables:
    shares, changes = (stored("results", step) for step in steps())
    by_text = [[name, f"{n:,}", *(f"{x:.1%}" for x in row.values())] for name, (n, row) in shares.items()]
    by_filler = [[name, *(f"{round(x, 1) + 0.0:+.1f}" for x in row.values())] for name, row in changes.items()]
    return {
        "declined": markdown_table(["Text", "Requests", *MODELS], by_text),
        "padded": markdown_table(["Added", *MODELS], by_filler),
    }
