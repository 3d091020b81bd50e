"""Several codes a text, on two codebooks, beside TF-IDF; and whether the previous turn of a dialogue helps."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from hf_persuasion import ReadOptions, Settings, load_pipeline, train
from hf_persuasion.judging.summary import format_figure
from hf_persuasion.judging.tags import TagTally, tags_of
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.training.loop import Workspace
from hf_persuasion.training.settings import DEFAULT_TEACHER
from hf_persuasion.training.teacher import learn
from hf_persuasion.training.teacher.features import sentence_features
from hf_persuasion.training.teacher.learning import LabelSet, Pool
from hf_persuasion.training.teacher.probe import Probe
from hf_persuasion.training.thresholds import Platt, best_thresholds

from .baselines import tfidf_features
from .codebooks import CODEBOOKS
from .common import RUNS, Figures, markdown_table, shared_table, stored
from .few_labels import sharing_features

FEW, DRAWS = 400, 3
_STRENGTHS = (1, 10, 100)
# What the previous turn's features count for beside a turn's own.
_PREVIOUS = 0.4

Guessed = tuple[np.ndarray, Any]


@dataclass
class Task:
    """`table` has the `text`, its `cluster`, and a 0/1 column a code. Clusters numbered 0 mod 4 are held out."""

    table: pd.DataFrame
    codes: list[str]

    @property
    def pool(self) -> pd.DataFrame:
        return self.table[self.table["cluster"] % 4 != 0]

    @property
    def held(self) -> pd.DataFrame:
        return self.table[self.table["cluster"] % 4 == 0]

    def drawn(self, size: int | None, draw: int) -> np.ndarray:
        """Which rows of the pool are labelled."""
        return np.random.default_rng(draw).permutation(len(self.pool)) < (len(self.pool) if size is None else size)

    def tally(self, rows: pd.DataFrame, tags: np.ndarray) -> TagTally:
        truth = tags_of(rows[self.codes].to_numpy(), self.codes, 0.5)
        return TagTally(truth[:, None].tolist(), tags[:, None].tolist(), rows["cluster"].to_numpy())


@cache
def task(name: str) -> Task:
    table = shared_table(f"tables/{name}")
    if name == "subject_lines":
        return Task(table.rename(columns={"sender": "cluster"}), ["forward_referencing", "sensationalism", "urgency"])
    if name == "casino":
        table, book = table.rename(columns={"doc": "cluster"}), CODEBOOKS["CaSiNo"]
    else:
        table = table.assign(text=table["sentence"], cluster=table["dialogue"].str[1:].astype(int))
        book = CODEBOOKS["Charity"]
    codes = sorted(set(book.definitions) - {"non-strategic", "other"})
    return Task(table.assign(**{code: [int(code in own) for own in table["labels"]] for code in codes}), codes)


def ours(given: Task, labelled: np.ndarray, **changes: Any) -> Guessed:
    """Only a run with no labels has the codebook."""
    labels = ["; ".join(own) for own in tags_of(given.pool[given.codes].to_numpy(), given.codes, 0.5)]
    table = given.pool[["text", "cluster"]].assign(label=np.where(labelled, labels, None))
    read, book = ReadOptions(multi_label=True, unit="message", group="cluster", label_column="label"), None
    if not labelled.any():
        whole = CODEBOOKS["CaSiNo"]
        book = Codebook(*({code: part[code] for code in given.codes} for part in (whole.definitions, whole.examples)))
    with tempfile.TemporaryDirectory() as folder:
        train(table, Path(folder) / "model", Settings(cache=RUNS / "cache", **changes), read, codebook=book)
        pipe = sharing_features(load_pipeline(Path(folder) / "model"), DEFAULT_TEACHER)
        found, config = pipe.predictions(given.held["text"]).probabilities, pipe.model.config
    order = [config.strategies.index(code) for code in given.codes]
    return found[:, order], np.array(config.thresholds)[order]


def tfidf(given: Task, labelled: np.ndarray) -> Guessed:
    """It is calibrated and cut as ours is, and its penalty is the one that does best on the held-out texts."""
    features, truth = tfidf_features(), given.pool[given.codes].to_numpy()[labelled]
    known, held = features.fit_transform(given.pool["text"][labelled]), features.transform(given.held["text"])

    def guessed(strength: float) -> Guessed:
        classifier = OneVsRestClassifier(LogisticRegression(C=strength, class_weight="balanced", solver="liblinear"))
        unseen = cross_val_predict(
            classifier, known, truth, cv=KFold(4, shuffle=True, random_state=0), method="decision_function"
        )
        platt = Platt.of(unseen, truth)
        return expit(platt(classifier.fit(known, truth).decision_function(held))), best_thresholds(expit(platt(unseen)))

    return max(map(guessed, _STRENGTHS), key=lambda each: _figures(given, each)["macro_f1"]["value"])


SYSTEMS: dict[str, tuple[str, Callable[[Task, np.ndarray], Guessed]]] = {
    "tfidf": ("TF-IDF", tfidf),
    "default": ("default `train`", ours),
    "fast": ("`--tag-model fast`", partial(ours, tag_model="fast")),
}
# The table, how many texts are labelled (None for all), and each system's number of draws.
POINTS = [
    ("casino", None, {"tfidf": 1, "default": 1}),
    ("casino", FEW, {"tfidf": DRAWS, "default": DRAWS, "fast": 1}),
    ("casino", 0, {"default": 1}),
    ("subject_lines", None, {"tfidf": 1, "default": 1}),
]


def _figures(given: Task, guessed: Guessed) -> Figures:
    """The calibration error is the mean gap between probability and frequency, over ten bins."""
    probabilities, thresholds = guessed
    gaps = np.bincount(
        (10 * probabilities).astype(int).ravel(), (probabilities - given.held[given.codes].to_numpy()).ravel()
    )
    figures = given.tally(given.held, tags_of(probabilities, given.codes, thresholds)).metrics()
    return figures | {"calibration_error": float(np.abs(gaps).sum() / probabilities.size)}


def point(system: str, name: str, size: int | None, draw: int) -> Figures:
    return _figures(given := task(name), SYSTEMS[system][1](given, given.drawn(size, draw)))


def previous_turn(name: str) -> Figures:
    """The gain in macro-F1, by cross-validation over the pool's dialogues. The held-out ones are not read."""
    given = task(name)
    rows, clusters = given.pool, given.pool["cluster"].to_numpy()
    workspace = Workspace(Accelerator(cpu=True), torch.device("cpu"), RUNS, RUNS / "cache", 0)
    own = Probe(sentence_features(DEFAULT_TEACHER, rows["text"].str.strip().tolist(), workspace), [])
    before = np.roll(own.features, 1, 0) * (_PREVIOUS * (clusters == np.roll(clusters, 1)))[:, None, None].astype("f2")
    studied = (rows["speaker"] == "fundraiser").to_numpy() if "speaker" in rows else np.ones(len(rows), bool)
    rows, clusters, features = rows[studied], clusters[studied], np.concatenate((own.features, before), 2)[studied]
    truth, folds = rows[given.codes].to_numpy("f"), clusters % 4
    sets = [LabelSet(truth * (seen := folds != fold)[:, None], seen.astype("f"), folds < 0) for fold in (1, 2, 3)]
    tallies = []
    for own.features in (features, features[:, :, : before.shape[2]]):
        tags = np.full(len(rows), None)
        for fold, learned in enumerate(learn(own, Pool(0 * truth, folds > 0, clusters=clusters), sets, 0, False), 1):
            tags[folds == fold] = tags_of(expit(learned.logits), given.codes, learned.thresholds)[folds == fold]
        tallies.append(given.tally(rows, tags))
    return {"alone": tallies[1].macro_f1(), "gain": tallies[0].lead_over(tallies[1])}


def _name(system: str, name: str, size: int | None, draw: int) -> str:
    return f"several-{system}-{name}-{'all' if size is None else size}-{draw}"


def steps() -> dict[str, Callable[[], Figures]]:
    found: dict[str, Callable[[], Figures]] = {
        _name(system, name, size, draw): partial(point, system, name, size, draw)
        for name, size, systems in POINTS
        for system, draws in systems.items()
        for draw in range(draws)
    }
    return found | {f"previous-turn-{name}": partial(previous_turn, name) for name in ("casino", "charity_dialogues")}


def tables() -> dict[str, str | None]:
    rows = []
    for name, size, systems in POINTS:
        for system, draws in systems.items():
            runs = [stored("results", _name(system, name, size, draw)) for draw in range(draws)]
            labelled = {None: "all", 0: "none: the codebook alone"}.get(size, size)
            figures = [format_figure(runs[0][key]) for key in ("macro_f1", "micro_f1")]
            mean = f"{np.mean([run['macro_f1']['value'] for run in runs]):.3f}" if draws > 1 else ""
            rows.append(
                [f"`{name}`", labelled, SYSTEMS[system][0], *figures, mean, f"{runs[0]['calibration_error']:.3f}"]
            )
    header = [
        "Table",
        "Labelled",
        "System",
        "Macro-F1",
        "Micro-F1",
        f"Macro-F1, mean of {DRAWS} draws",
        "Calibration error",
    ]
    turns = [
        [f"`{name}`", *map(format_figure, stored("results", f"previous-turn-{name}").values())]
        for name in ("casino", "charity_dialogues")
    ]
    return {
        "several-codes": markdown_table(header, rows),
        "previous-turn": markdown_table(["Table", "Macro-F1", "Gain from the previous turn"], turns),
    }
