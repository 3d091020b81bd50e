"""Tags from one of our models, which never tags a sentence whose label it learned. Only this part needs torch."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import stats

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.request import Request, codes_in_use
from ...errors import InputError
from ...judging.reading_once import reading_once
from ...judging.tags import predict, refuse_own_tags
from ...judging.training_rows import NO_FOLD, TrainingRows, fold_taggers, was_seen
from ...labelling.joining import Labelled
from ...labelling.matrix import LabelMatrix, Origin
from ...labelling.strategies import catch_all
from ...models.configuration_persuasion import PersuasionConfig
from ...models.layout import Layout
from ...models.pipeline_persuasion import PersuasionPipeline
from ...models.splitter import split_sentences
from ...phrasing import joined
from ...stats.confirmation import deal
from ..preparation import as_remembered, outcomes_in_tags, unlike_the_labels
from .labels import Labels
from .tags import OTHER_STRATEGIES, Tags, only_a_hint, word_tags

# A model that lacks a rare strategy or two still helps with the rest.
_MIN_LABELS_KNOWN = 0.95
# This share of the labels cannot flatter a tagger enough to show.
_NEGLIGIBLE = 0.02
# A tag that a model gives this often to the labelled sentences, and coders never, was not on offer to them.
_NOT_OFFERED = 10


def model_tags(
    model: Model | None, device: Any, labelled: Labelled, labels: Labels, seed: int, trust_labels: bool
) -> tuple[Labels, Tags]:
    """The model has a say in which strategies there are, so the labels come back with those."""
    pipe = reading_once(as_pipeline(DEFAULT_MODEL if model is None else model, device))
    config, used = pipe.model.config, codes_in_use(labels.requests)
    unlike = unlike_the_labels(config, labels.multi_label, labels.nouns)
    if unlike and not used:
        raise only_a_hint(unlike, "Nothing is labelled.")
    predicted = None if labelled.codes or unlike else predict(pipe, labels.requests)
    codes = (labelled.codes or used) if unlike else _strategies(labelled, labels.requests, pipe, predicted)
    labels = replace(labels, strategies=codes)
    remembered = as_remembered(labels.requests, labelled.corpus, config)
    tags = tag(labels, remembered, pipe, seed, predicted)
    if tags.unfit != OTHER_STRATEGIES and tags.counted.origin is Origin.MACHINE:
        tags.only_a_hint = unlike
        if not (trust_labels or tags.unfit or unlike):
            refuse_own_tags(labels.matrix, tags.crossfitted, config)
    if unlike and tags.unfit:
        tags.counted = tags.crossfitted.likeliest()
    if tags.unfit is None:
        hint = f"It {unlike}, so its tags served only as a hint to the labels." * bool(tags.only_a_hint)
        tags.about = joined(_described(config), hint, tags.about)
    return labels, replace(tags, pipe=pipe, learned_outcomes=partial(outcomes_in_tags, pipe, remembered))


def tag(
    labels: Labels, remembered: list[Request], pipe: PersuasionPipeline, seed: int, predicted: LabelMatrix | None = None
) -> Tags:
    """`remembered` are the requests as the model's record knows them. `predicted` saves running the model again."""
    shared = np.isin(labels.strategies, pipe.model.config.strategies)
    says_nothing = set(np.array(labels.strategies)[shared]) <= {catch_all(labels.strategies)}
    if says_nothing or labels.values[:, shared].sum() < _MIN_LABELS_KNOWN * labels.values.sum():
        if labels.known.all():
            return Tags(labels.matrix, labels.matrix)
        return replace(Tags.of(word_tags(labels, seed)), unfit=OTHER_STRATEGIES)
    predicted = predicted or _predict(pipe, labels.requests, labels)
    tags = Tags.of(predicted)
    if labels.known.all() or not labels.known.any():
        return tags
    if "labels" not in TrainingRows.of(pipe).arrays:
        return Tags(tags.counted, word_tags(labels, seed), "has no record of which labels it learned from")
    seen = was_seen(pipe, remembered, "labels")
    folds, taggers = fold_taggers(pipe, remembered)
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
            own[folds[labels.sentences.owner] == fold] = _predict(tagger, requests, labels).values
    about = f"It learned from these labels, so they were tagged by its {len(taggers)} cross-validation folds."
    return Tags(tags.counted, replace(predicted, values=own), about=about)


def _predict(pipe: PersuasionPipeline, requests: list[Request], labels: Labels) -> LabelMatrix:
    """In the form of the labels. A model of sentences reads a message's sentences, and their tags are pooled."""
    if pipe.model.config.unit == "message" or labels.nouns.unit == "sentence":
        return replace(predict(pipe, requests), multi_label=labels.multi_label)
    texts = [text for request in requests for text in request.sentences]
    messages = [Request([text[start:end] for start, end in split_sentences(text)] or [text]) for text in texts]
    found, layout = predict(pipe, messages), Layout(np.array([len(message.sentences) for message in messages]))
    if labels.multi_label:
        pooled = np.maximum.reduceat(found.values, layout.starts)
    else:
        pooled = layout.total(found.values) / layout.lengths[:, None]
    return replace(found, values=pooled, judged=np.ones(len(pooled), bool), multi_label=labels.multi_label)


def _described(config: PersuasionConfig) -> str:
    if encoder := getattr(config, "sentence_encoder", None):
        how = "a linear classifier on a frozen" if config.frozen_encoder else "a fine-tuned"
        return f"It is {how} pretrained encoder ({encoder['model_type']})."
    layer = getattr(config, "word_layer", None)
    kinds = {"convolution": "a convolutional network", "gru": "a recurrent network", None: "a variational autoencoder"}
    return f"It is {kinds[layer]} over word vectors."


def _strategies(
    labelled: Labelled, requests: list[Request], pipe: PersuasionPipeline, predicted: LabelMatrix | None
) -> list[str]:
    """The codes on offer. Where nothing records them, the model's rare ones count too, though no label shows them."""
    modelled = list(pipe.model.config.strategies)
    used = codes_in_use(requests)
    if predicted is None:
        if not used and not set(modelled) <= set(labelled.codes):
            cause = (
                f"the model tags other strategies ({', '.join(modelled)}) than the codebook's, and nothing is labelled"
            )
            raise InputError(cause, "give filled sheets", "labels")
        return labelled.codes
    if not set(used) <= set(modelled):
        return used
    times = predicted.likeliest().values[LabelMatrix.of_coders(requests, modelled).judged].sum(0)
    return [code for code, seen in zip(modelled, times, strict=True) if code in used or seen < _NOT_OFFERED]


def _favours(seen: np.ndarray, labelled: np.ndarray) -> bool:
    """Whether the model learned from more of the labelled requests than of the rest.

    One that learned from some of the table before the sample was drawn is as good on the sample as elsewhere.
    """
    both = (seen & labelled).sum()
    chance = stats.hypergeom.sf(both - 1, len(seen), seen.sum(), labelled.sum())
    return bool(chance < 0.01 and both > _NEGLIGIBLE * labelled.sum())
