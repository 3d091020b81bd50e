"""Predictions for every sentence from a tagger that did not learn that sentence's label."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ...errors import InputError
from ...labelling.matrix import LabelMatrix
from ...labelling.record import Record
from ...stats.confirmation import deal
from .labels import Labels
from .words import WordTagger

if TYPE_CHECKING:
    from ...models.pipeline_persuasion import PersuasionPipeline

OTHER_STRATEGIES = "was trained on other strategies"
WORD_TAGGER = "a logistic regression on words, cross-fitted in ten folds"

_FOLDS = 10


@dataclass
class Use:
    """What became of a predictor. `cover` is its share of the sentences, and `accuracy` of the labels among those."""

    name: str
    taken: list[str]
    record: Record | None
    cover: float
    accuracy: float | None
    # Why it corrects nothing itself, and whether a word tagger learned from it.
    unfit: str | None = None
    teaches: bool = False


@dataclass
class Tags:
    """`counted` are the tags that a user would count, and `crossfitted` the probabilities that correct the figures.

    `unfit` says why a word tagger stands in for the model, if it does.
    """

    counted: LabelMatrix
    crossfitted: LabelMatrix
    unfit: str | None = None
    # For a model: a sentence on what it is, and which requests' outcomes it learned from.
    about: str = ""
    pipe: "PersuasionPipeline | None" = None
    # Why its tags are only a hint to the labels, and no figure by themselves.
    only_a_hint: str | None = None
    learned_outcomes: Callable[[], np.ndarray | bool] = field(default=lambda: False)
    # For predictors. In `signs`, a random sample resembles the rest.
    uses: list[Use] = field(default_factory=list)
    signs: list[np.ndarray] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, predicted: LabelMatrix) -> "Tags":
        return cls(predicted.likeliest(), predicted)

    def values_in(self, codes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The counted tags and the cross-fitted probabilities, with a column for each of `codes`."""
        return self.counted.in_codes(codes).values, self.crossfitted.in_codes(codes).values


def only_a_hint(why: str, doubt: str) -> InputError:
    cause = f"the model {why}, so its tags give no figure until labels correct them. {doubt.removesuffix('.')}"
    return InputError(cause, "use a model that was trained on such labels, or give a labelled random sample", "labels")


def sentence_folds(labels: Labels, seed: int) -> np.ndarray:
    return deal(labels.clusters, _FOLDS, seed)[labels.sentences.owner]


def word_tags(
    labels: Labels, seed: int, tagger: WordTagger | None = None, teacher: LabelMatrix | None = None
) -> LabelMatrix:
    """It learns from the labels, or else from `teacher`."""
    tagger = tagger or WordTagger([text for request in labels.requests for text in request.sentences], labels.sentences)
    folds, teacher = sentence_folds(labels, seed), teacher or labels.matrix
    probabilities = np.zeros(labels.values.shape)
    for fold in np.unique(folds):
        learn, predict = np.flatnonzero(teacher.judged & (folds != fold)), np.flatnonzero(folds == fold)
        probabilities[predict] = tagger.probabilities(teacher, learn, predict)
    return labels.as_machine(WORD_TAGGER, probabilities)
