"""Predictions for every sentence from a tagger that did not learn that sentence's label."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from ...judging.tags import predict
from ...judging.training_rows import NO_FOLD, TrainingRows, fold_taggers, was_seen
from ...labelling.matrix import LabelMatrix
from ...labelling.strategies import catch_all
from ...models.pipeline_persuasion import PersuasionPipeline
from ...stats.confirmation import deal
from .labels import Labels
from .words import WordTagger

OTHER_STRATEGIES = "was trained on other strategies"
WORD_TAGGER = "a logistic regression on words, cross-fitted in ten folds"

_FOLDS = 10
# A model that lacks a rare strategy or two still helps with the rest.
_MIN_LABELS_KNOWN = 0.95
# This share of the labels cannot flatter a tagger enough to show.
_NEGLIGIBLE = 0.02


@dataclass
class Tags:
    """`counted` are the tags that a user would count, and `crossfitted` the probabilities that correct the figures.

    `unfit` says why a word tagger stands in for the model, if it does.
    """

    counted: LabelMatrix
    crossfitted: LabelMatrix
    unfit: str | None = None

    @classmethod
    def of(cls, predicted: LabelMatrix) -> "Tags":
        return cls(predicted.likeliest(), predicted)


def tag(labels: Labels, pipe: PersuasionPipeline, seed: int, predicted: LabelMatrix | None = None) -> Tags:
    """`predicted` saves running the model again."""
    shared = np.isin(labels.strategies, pipe.model.config.strategies)
    says_nothing = set(np.array(labels.strategies)[shared]) <= {catch_all(labels.strategies)}
    if says_nothing or labels.values[:, shared].sum() < _MIN_LABELS_KNOWN * labels.known.sum():
        if labels.known.all():
            return Tags(labels.matrix, labels.matrix)
        return replace(Tags.of(word_tags(labels, seed)), unfit=OTHER_STRATEGIES)
    predicted = predicted or predict(pipe, labels.requests)
    tags = Tags.of(predicted)
    if labels.known.all() or not labels.known.any():
        return tags
    if "labels" not in TrainingRows.of(pipe).arrays:
        return Tags(tags.counted, word_tags(labels, seed), "has no record of which labels it learned from")
    seen = was_seen(pipe, labels.requests, "labels")
    folds, taggers = fold_taggers(pipe, labels.requests)
    if not _favours(seen, labels.touched):
        return tags
    if not taggers or _favours(seen & (folds == NO_FOLD), labels.touched):
        return Tags(
            tags.counted, word_tags(labels, seed), "learned from these labels and was not cross-validated on them"
        )
    # The other requests are dealt among the same taggers, so that the labelled ones' errors are typical of theirs.
    dealt = deal(labels.clusters, len(taggers), seed)
    of_cluster = np.full(len(folds), NO_FOLD)
    np.maximum.at(of_cluster, labels.clusters, folds)
    folds = np.select(
        [folds != NO_FOLD, of_cluster[labels.clusters] != NO_FOLD], [folds, of_cluster[labels.clusters]], dealt
    )
    own = predicted.values.copy()
    for fold, tagger in enumerate(taggers):
        if requests := [labels.requests[index] for index in np.flatnonzero(folds == fold)]:
            own[folds[labels.sentences.owner] == fold] = predict(tagger, requests).values
    return Tags(tags.counted, replace(predicted, values=own))


def word_tags(labels: Labels, seed: int, tagger: WordTagger | None = None) -> LabelMatrix:
    tagger = tagger or WordTagger([text for request in labels.requests for text in request.sentences], labels.sentences)
    folds = deal(labels.clusters, _FOLDS, seed)[labels.sentences.owner]
    probabilities = np.zeros(labels.values.shape)
    for fold in np.unique(folds):
        learn, predict = np.flatnonzero(labels.known & (folds != fold)), np.flatnonzero(folds == fold)
        probabilities[predict] = tagger.probabilities(labels.values, learn, predict)
    return LabelMatrix.of_machine(WORD_TAGGER, labels.strategies, probabilities)


def _favours(seen: np.ndarray, labelled: np.ndarray) -> bool:
    """Whether the model learned from more of the labelled requests than of the rest.

    One that learned from some of the table before the sample was drawn is as good on the sample as elsewhere.
    """
    both = (seen & labelled).sum()
    chance = stats.hypergeom.sf(both - 1, len(seen), seen.sum(), labelled.sum())
    return bool(chance < 0.01 and both > _NEGLIGIBLE * labelled.sum())
