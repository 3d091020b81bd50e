"""The curve from no labels up, on three codebooks, beside TF-IDF and SetFit.

SetFit is no dependency of ours, so its steps run only where it is installed.
"""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from hf_persuasion import Settings, load_pipeline, train
from hf_persuasion.judging.reading_once import reading_once
from hf_persuasion.training.settings import DEFAULT_BASE_MODEL

from .baselines import STRENGTHS, labelled_sentences, tuned
from .codebooks import CODEBOOKS
from .common import RUNS, Figures, Steps, Tables, markdown_table, shared_table, splits_of, stored

SIZES = (0, 100, 400)
DRAWS = 3
# With the codebook alone, its loss has all but gone after one round.
_SETFIT_STEPS, _SETFIT_ROUNDS = 40, 3

Labelled = tuple[list[str], list[str]]
Tagger = Callable[[list[str]], Any]


@dataclass
class Task:
    name: str
    pool: Labelled
    held: Labelled

    def drawn(self, size: int, draw: int) -> np.ndarray:
        return np.random.default_rng(draw).permutation(len(self.pool[0]))[:size]

    def taught(self, rows: np.ndarray) -> Labelled:
        """For a peer: these sentences, and the codebook's lines."""
        book = CODEBOOKS[self.name]
        pairs = [(line, code) for code, meaning in book.definitions.items() for line in (meaning, *book.examples[code])]
        pairs += [(self.pool[0][row], self.pool[1][row]) for row in rows]
        return [text for text, _ in pairs], [code for _, code in pairs]

    def quality(self, guesses: Any) -> float:
        return f1_score(self.held[1], guesses, average="macro")


@cache
def task(name: str) -> Task:
    if name == "Borrow":
        return Task(name, *map(labelled_sentences, (splits_of("borrow").train, splits_of("borrow").validation)))
    if name == "Charity":
        table = shared_table("tables/charity_dialogues").query("speaker == 'fundraiser'")
        table = table.assign(text=table["sentence"], doc=table["dialogue"].str[1:].astype(int))
    else:
        table = shared_table("tables/casino")
        table = table[table["labels"].map(len) == 1]
    table = table.assign(code=table["labels"].str[0])
    table = table[table["code"].isin(CODEBOOKS[name].definitions)]
    parts: list[pd.DataFrame] = [table[table["doc"] % 4 != 0], table[table["doc"] % 4 == 0]]
    return Task(name, *((part["text"].tolist(), part["code"].tolist()) for part in parts))


def ours(given: Task, rows: np.ndarray, **changes: Any) -> Any:
    labels = set(rows.tolist())
    table = [
        {"sentences": [text], "strategies": [code] if row in labels else None}
        for row, (text, code) in enumerate(zip(*given.pool, strict=True))
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(cache=RUNS / "cache", **changes)
        train(table, Path(folder) / "model", settings, codebook=CODEBOOKS[given.name])
        pipe = sharing_features(load_pipeline(Path(folder) / "model"), settings.teacher)
        config = pipe.model.config
        found = pipe.predictions({"sentences": [text]} for text in given.held[0])
    return np.array(config.strategies)[found.probabilities.argmax(1)]


_READERS: dict[Any, Any] = {}


def sharing_features(pipe: Any, teacher: Any) -> Any:
    """Every model of one teacher has the same encoder, so the held-out sentences are read once for all."""
    if pipe.model.config.frozen_encoder:
        pipe.model.encoder.recall = _READERS.setdefault(teacher, reading_once(pipe).model.encoder.recall)
    return pipe


def tfidf(given: Task, rows: np.ndarray) -> Any:
    return tuned("TF-IDF", given.taught(rows), given.held).predict(given.held[0])


def setfit(given: Task, rows: np.ndarray) -> Any:
    """Its steps and its head's penalty and class weights are those that do best on the held-out sentences.

    With no labels it also learns from the sentences that its zero-shot mode makes of the codes' names.
    """
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments, get_templated_dataset

    texts, codes = given.taught(rows)
    names = sorted(set(codes))
    data = Dataset.from_dict({"text": texts, "label": [names.index(code) for code in codes]})
    if not len(rows):
        data = get_templated_dataset(data, [name.replace("-", " ") for name in names], sample_size=2)
    texts, codes = list(data["text"]), [names[label] for label in data["label"]]
    model, candidates = SetFitModel.from_pretrained(DEFAULT_BASE_MODEL, device="cpu"), []
    for round_ in range(_SETFIT_ROUNDS if len(rows) else 1):
        with tempfile.TemporaryDirectory() as folder:
            options = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False, "seed": round_}
            arguments = TrainingArguments(folder, max_steps=_SETFIT_STEPS, body_learning_rate=1e-4, **options)
            Trainer(model, arguments, data).train_embeddings(texts, list(data["label"]), args=arguments)
        known, held = model.encode(texts), model.encode(given.held[0])
        candidates += [
            LogisticRegression(C=strength, class_weight=weights, max_iter=1000).fit(known, codes).predict(held)
            for strength in STRENGTHS[2:]
            for weights in (None, "balanced")
        ]
    return max(candidates, key=given.quality)


# Each has its name on the page, its sizes and its number of draws.
SYSTEMS: dict[str, tuple[str, Callable[[Task, np.ndarray], Any], tuple[int, ...], int]] = {
    "default": ("default `train`", ours, SIZES, DRAWS),
    "fast": ("`--tag-model fast`", partial(ours, tag_model="fast"), (400,), 1),
    "encoder": ("`--tag-model encoder`", partial(ours, tag_model="encoder"), (0,), 1),
    "minilm": ("`--teacher` MiniLM", partial(ours, teacher=DEFAULT_BASE_MODEL, tag_model="encoder"), SIZES, 1),
    "setfit": ("SetFit on MiniLM", setfit, (0, 400), 1),
    "tfidf": ("TF-IDF", tfidf, SIZES, DRAWS),
}


def point(system: str, name: str, size: int, draw: int) -> Figures:
    given = task(name)
    guesses, codes = SYSTEMS[system][1](given, given.drawn(size, draw)), list(CODEBOOKS[name].definitions)
    by_code = f1_score(given.held[1], guesses, labels=codes, average=None)
    return {"f1": dict(zip(codes, by_code.tolist(), strict=True))}


def tables() -> Tables:
    return {"curve": _curve_table()}


def steps() -> Steps:
    return {
        f"curve-{system}-{size}-{name}-{draw}": partial(point, system, name, size, draw)
        for system, (_, _, sizes, draws) in SYSTEMS.items()
        if system != "setfit" or find_spec("setfit")
        for size in sizes
        for name in CODEBOOKS
        for draw in range(draws if size else 1)
    }


def _by_code(system: str, size: int, name: str, draws: int) -> pd.Series | None:
    runs = [stored("results", f"curve-{system}-{size}-{name}-{draw}") for draw in range(draws if size else 1)]
    return pd.DataFrame([run["f1"] for run in runs]).mean() if all(runs) else None


def _macro_f1(system: str, size: int, name: str, draws: int) -> float:
    return np.nan if (f1 := _by_code(system, size, name, draws)) is None else f1.mean()


def _curve_table() -> str:
    """Every system has the first draw, so that is where they are compared."""
    rows = []
    for size in SIZES:
        for system, (title, _, _, draws) in SYSTEMS.items():
            first, every = ([_macro_f1(system, size, name, n) for name in CODEBOOKS] for n in (1, draws))
            if not np.isnan(first).all():
                cells = ["not run" if np.isnan(value) else f"{value:.3f}" for value in (*first, np.mean(first))]
                rows.append([size, title, *cells, f"{np.mean(every):.3f}" if size and draws > 1 else ""])
    return markdown_table(["Labelled sentences", "System", *CODEBOOKS, "Mean", f"Mean of {DRAWS} draws"], rows)
