"""How well tags match labels, with intervals that resample whole clusters."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ..bundled import model_name
from ..data.request import Request
from ..errors import InputError
from ..labelling.matrix import LabelMatrix
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline, Predictions
from ..stats.intervals import Figure, bootstrap

Tags = Sequence[Sequence[Any]]

# A tagger that erred when it was measured does not match people throughout, this many near ties included.
_FLAWLESS, _NEAR_TIE, _MANY_TIES = 0.95, 0.2, 12


def refuse_own_tags(labels: LabelMatrix, predicted: LabelMatrix, config: PersuasionConfig) -> None:
    """Notices a model's tags that come back as labels without the columns that would give them away."""
    measured = config.evidence.get("sentences")
    if not measured or measured["accuracy"]["value"] > _FLAWLESS:
        return
    matches = (predicted.likeliest().in_codes(labels.codes).values * labels.values).sum(1)[labels.judged]
    second, first = np.sort(predicted.values[labels.judged])[:, -2:].T
    if matches.all() and len(np.unique(first[first - second < _NEAR_TIE])) >= _MANY_TIES:
        raise InputError(
            f"all {len(matches):,} labels are the tags of {predicted.name}, even where it was unsure, so no person "
            "gave them",
            "leave them out with --label-column none; or if people did give them, say so",
            "trust_labels",
        )


def predict(pipe: PersuasionPipeline, requests: list[Request]) -> LabelMatrix:
    return as_matrix(pipe, pipe.predictions({"sentences": request.sentences} for request in requests))


def as_matrix(pipe: PersuasionPipeline, found: Predictions) -> LabelMatrix:
    return LabelMatrix.of_machine(f"the model “{model_name(pipe)}”", pipe.model.config.strategies, found.probabilities)


def predicted_tags(pipe: PersuasionPipeline, requests: list[Request]) -> list[list[str]]:
    results = pipe({"sentences": request.sentences} for request in requests)
    return [[sentence["label"] for sentence in result["sentences"]] for result in results]


class TagTally:
    """Counts by class and cluster. f1_score gives the same values, but takes seconds over a thousand resamples."""

    def __init__(self, truth: Tags, predicted: Tags, clusters: np.ndarray | None = None) -> None:
        pairs = [
            (request, true, guess)
            for request, lists in enumerate(zip(truth, predicted, strict=True))
            for true, guess in zip(*lists, strict=True)
            if true is not None
        ]
        if not pairs:
            raise ValueError("there are no labelled sentences to score")
        self.support = dict(sorted(Counter(true for _, true, _ in pairs).items()))
        column = {name: index for index, name in enumerate(self.support)}
        owners = np.array([request for request, _, _ in pairs])
        units = np.unique(owners if clusters is None else clusters[owners], return_inverse=True)[1]
        self.requests, self.units = len(set(owners)), int(units.max()) + 1
        true = np.array([column[true] for _, true, _ in pairs])
        guess = np.array([column.get(guess, len(column)) for _, _, guess in pairs])

        def count(classes: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((weights, (classes, units)), shape=(len(column) + 1, self.units))[:-1]

        ones = np.ones(len(pairs))
        self.hits, self.actual, self.claimed = (
            count(true, ones * (true == guess)),
            count(true, ones),
            count(guess, ones),
        )

    def metrics(self) -> dict[str, Any]:
        macro_f1, accuracy, *per_class = bootstrap(self._figures, self.units)
        return {
            "requests": self.requests,
            "sentences": sum(self.support.values()),
            "macro_f1": macro_f1,
            "accuracy": accuracy,
            "f1": {name: f1 | {"sentences": n} for (name, n), f1 in zip(self.support.items(), per_class, strict=True)},
        }

    def lead_over(self, rival: "TagTally") -> Figure:
        """How much higher the macro-F1 is than a rival's on the same sentences."""
        return bootstrap(lambda drawn: (self._figures(drawn) - rival._figures(drawn))[:1], self.units)[0]

    def _figures(self, drawn: np.ndarray) -> np.ndarray:
        """Macro-F1, accuracy, and each class's F1."""
        times = np.bincount(drawn, minlength=self.units)
        right, present = self.hits @ times, self.actual @ times
        f1 = 2 * right / np.maximum(present + self.claimed @ times, 1)
        return np.array([f1[present > 0].mean(), right.sum() / present.sum(), *np.where(present > 0, f1, np.nan)])
