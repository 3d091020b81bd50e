"""How well tags match labels, with intervals that resample whole clusters."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, islice
from operator import and_, eq
from typing import Any

import numpy as np
from scipy import sparse

from ..bundled import model_name
from ..data.request import Request, codes_of, several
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
    given, values = predicted.likeliest().in_codes(labels.codes).values, predicted.values[labels.judged]
    if predicted.multi_label:
        matches = (np.abs(given - labels.values) < 1).all(1)[labels.judged]
        margins = np.abs(values - predicted.thresholds).min(1) * 2
    else:
        matches, margins = (given * labels.values).sum(1)[labels.judged], np.diff(np.sort(values)[:, -2:])[:, 0]
    if matches.all() and len(np.unique(values.max(1)[margins < _NEAR_TIE])) >= _MANY_TIES:
        raise InputError(
            f"all {len(matches):,} labels are the tags of {predicted.name}, even where it was unsure, so no person "
            "gave them",
            "leave them out with --label-column none; or if people did give them, say so",
            "trust_labels",
        )


def predict(pipe: PersuasionPipeline, requests: list[Request]) -> LabelMatrix:
    return as_matrix(pipe, pipe.predictions({"sentences": request.sentences} for request in requests))


def as_matrix(pipe: PersuasionPipeline, found: Predictions) -> LabelMatrix:
    config, name = pipe.model.config, f"the model “{model_name(pipe)}”"
    return LabelMatrix.of_machine(name, config.strategies, found.probabilities, config.thresholds)


def predicted_tags(pipe: PersuasionPipeline, requests: list[Request]) -> list[list[Any]]:
    """A label for each sentence: a code, or a tuple of them from a model of several."""
    return tags_by_request(predict(pipe, requests), requests) if requests else []


def tags_of(values: np.ndarray, codes: Sequence[str], thresholds: Any = None) -> np.ndarray:
    """Each row's likeliest code, or given `thresholds`, all that reach theirs. An array of labels."""
    if thresholds is None:
        return np.array(codes, object)[values.argmax(1)]
    patterns, rows = np.unique(values >= thresholds, axis=0, return_inverse=True)
    return np.fromiter((several(compress(codes, pattern)) for pattern in patterns), object)[rows]


def tags_by_request(matrix: LabelMatrix, requests: list[Request]) -> list[list[Any]]:
    """None where a sentence is not judged."""
    tags = tags_of(matrix.values, matrix.codes, matrix.thresholds if matrix.multi_label else None)
    return by_request(np.where(matrix.judged, tags, np.array(None)), requests)


def by_request(tags: np.ndarray, requests: list[Request]) -> list[list[Any]]:
    remaining = iter(tags)
    return [list(islice(remaining, len(request.sentences))) for request in requests]


class TagTally:
    """Counts by code and cluster. f1_score gives the same values, but takes seconds over a thousand resamples.

    A label is one code or a tuple of them. Only the codes of `truth` have an F1 of their own.
    """

    def __init__(self, truth: Tags, predicted: Tags, clusters: np.ndarray | None = None) -> None:
        pairs = [
            (request, true, guess)
            for request, lists in enumerate(zip(truth, predicted, strict=True))
            for true, guess in zip(*lists, strict=True)
            if true is not None
        ]
        if not pairs:
            raise ValueError("there are no labelled sentences to score")
        self.multi_label = any(isinstance(label, tuple) for pair in pairs for label in pair)
        true, guess = ([_codes(pair[side]) for pair in pairs] for side in (1, 2))
        self.support = dict(sorted(Counter(code for codes in true for code in codes).items()))
        column = {name: index for index, name in enumerate(self.support)}
        owners = np.array([request for request, _, _ in pairs])
        units = np.unique(owners if clusters is None else clusters[owners], return_inverse=True)[1]
        self.requests, self.units = len(set(owners)), int(units.max()) + 1

        def count(labels: Iterable[set[Any]]) -> sparse.csr_array:
            """The last row is for the codes that `truth` lacks."""
            cells = [(column.get(c, len(column)), unit) for unit, own in zip(units, labels, strict=True) for c in own]
            places = tuple(np.array(cells, int).reshape(-1, 2).T)
            return sparse.csr_array((np.ones(len(cells)), places), shape=(len(column) + 1, self.units))

        self.hits, self.actual, self.claimed = count(map(and_, true, guess)), count(true), count(guess)
        self.sentences, self.right = np.bincount(units), np.bincount(units, list(map(eq, true, guess)))

    def metrics(self) -> dict[str, Any]:
        """With several codes, `accuracy` is the share of sentences that get exactly their own."""
        macro_f1, micro_f1, accuracy, *per_class = bootstrap(self._figures, self.units)
        return {
            "requests": self.requests,
            "sentences": int(self.sentences.sum()),
            "macro_f1": macro_f1,
            **({"micro_f1": micro_f1} if self.multi_label else {}),
            "accuracy": accuracy,
            "f1": {name: f1 | {"sentences": n} for (name, n), f1 in zip(self.support.items(), per_class, strict=True)},
        }

    def macro_f1(self) -> Figure:
        return bootstrap(lambda drawn: self._figures(drawn)[:1], self.units)[0]

    def lead_over(self, rival: "TagTally") -> Figure:
        """How much higher the macro-F1 is than a rival's on the same sentences."""
        return bootstrap(lambda drawn: (self._figures(drawn) - rival._figures(drawn))[:1], self.units)[0]

    def _figures(self, drawn: np.ndarray) -> np.ndarray:
        """Macro-F1, micro-F1, accuracy, and each code's F1."""
        times = np.bincount(drawn, minlength=self.units)
        hits, present, claimed = self.hits @ times, self.actual @ times, self.claimed @ times
        f1 = np.where(present > 0, 2 * hits / np.maximum(present + claimed, 1), np.nan)
        macro, micro = (
            f1[present > 0].mean() if present.any() else np.nan,
            2 * hits.sum() / max((present + claimed).sum(), 1),
        )
        return np.array([macro, micro, self.right @ times / (self.sentences @ times), *f1[:-1]])


def _codes(label: Any) -> set[Any]:
    """A class may also be a number, and 0 is one."""
    return set(codes_of(label)) if isinstance(label, tuple) else {label}
