"""Predictions for every sentence from a tagger that did not learn that sentence's label."""

import numpy as np
from scipy import stats

from ...data.request import Request
from ...judging.training_rows import NO_FOLD, TrainingRows, fold_taggers, was_seen
from ...models.pipeline_persuasion import PersuasionPipeline
from ...stats.multiplicity import deal
from .labels import Labels
from .words import WordTagger

OTHER_STRATEGIES = "was trained on other strategies"

_FOLDS = 10
# A model that lacks a rare strategy or two still helps with the rest.
_MIN_LABELS_KNOWN = 0.95
# This share of the labels cannot flatter a tagger enough to show.
_NEGLIGIBLE = 0.02


def tag(labels: Labels, pipe: PersuasionPipeline, seed: int) -> tuple[np.ndarray, np.ndarray, str | None]:
    """Give the tags that a user would count, the cross-fitted probabilities, and why the model gave none, if so."""
    names = pipe.model.config.strategies
    if labels.values[:, np.isin(labels.strategies, names)].sum() < _MIN_LABELS_KNOWN * labels.known.sum():
        if labels.known.all():
            return labels.values, labels.values, None
        probabilities = word_probabilities(labels, seed)
        return _likeliest(probabilities), probabilities, OTHER_STRATEGIES
    matching = np.equal.outer(names, labels.strategies).astype(float)
    own = _probabilities(pipe, labels.requests)
    counted = _likeliest(own) @ matching
    if labels.known.all() or not labels.known.any():
        return counted, own @ matching, None
    if "labels" not in TrainingRows.of(pipe).arrays:
        return counted, word_probabilities(labels, seed), "has no record of which labels it learned from"
    seen = was_seen(pipe, labels.requests, "labels")
    folds, taggers = fold_taggers(pipe, labels.requests)
    if not _favours(seen, labels.touched):
        return counted, own @ matching, None
    if not taggers or _favours(seen & (folds == NO_FOLD), labels.touched):
        return (
            counted,
            word_probabilities(labels, seed),
            "learned from these labels and was not cross-validated on them",
        )
    # The other requests are dealt among the same taggers, so that the labelled ones' errors are typical of theirs.
    dealt = deal(labels.clusters, len(taggers), seed)
    of_cluster = np.full(len(folds), NO_FOLD)
    np.maximum.at(of_cluster, labels.clusters, folds)
    folds = np.select(
        [folds != NO_FOLD, of_cluster[labels.clusters] != NO_FOLD], [folds, of_cluster[labels.clusters]], dealt
    )
    for fold, tagger in enumerate(taggers):
        if requests := [labels.requests[index] for index in np.flatnonzero(folds == fold)]:
            own[folds[labels.sentences.owner] == fold] = _probabilities(tagger, requests)
    return counted, own @ matching, None


def word_probabilities(labels: Labels, seed: int, tagger: WordTagger | None = None) -> np.ndarray:
    tagger = tagger or WordTagger([text for request in labels.requests for text in request.sentences], labels.sentences)
    folds = deal(labels.clusters, _FOLDS, seed)[labels.sentences.owner]
    probabilities = np.zeros(labels.values.shape)
    for fold in np.unique(folds):
        learn, predict = np.flatnonzero(labels.known & (folds != fold)), np.flatnonzero(folds == fold)
        probabilities[predict] = tagger.probabilities(labels.values, learn, predict)
    return probabilities


def _favours(seen: np.ndarray, labelled: np.ndarray) -> bool:
    """Whether the model learned from more of the labelled requests than of the rest.

    One that learned from some of the table before the sample was drawn is as good on the sample as elsewhere.
    """
    both = (seen & labelled).sum()
    chance = stats.hypergeom.sf(both - 1, len(seen), seen.sum(), labelled.sum())
    return bool(chance < 0.01 and both > _NEGLIGIBLE * labelled.sum())


def _probabilities(pipe: PersuasionPipeline, requests: list[Request]) -> np.ndarray:
    return pipe.predictions({"sentences": request.sentences} for request in requests).probabilities


def _likeliest(probabilities: np.ndarray) -> np.ndarray:
    return np.eye(probabilities.shape[1])[probabilities.argmax(1)]
