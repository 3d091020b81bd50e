"""Tags from any machine's labels. The labelled sample decides, out of sample, what each predictor counts for."""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...labelling.accidents import TOO_GOOD
from ...labelling.predictions import Predictor
from ...phrasing import listed
from ...stats.balance import imbalance
from ..report.wording import match
from .labels import MIN_LABELLED, Labels
from .tags import Tags, Use, sentence_folds, word_tags

# The chance that a sound predictor is replaced, which costs only precision.
_FALSE_ALARMS = 0.01
# A predictor that covers less of the table than this also teaches a word tagger, for the rest.
_WIDE_COVER = 0.8
_RIDGE = 0.5


def predictor_tags(predictors: list[Predictor], labels: Labels, seed: int, trust_labels: bool) -> Tags:
    """The predictors' rows are the sentences of `labels`."""
    uses = [
        Use(own.name, own.taken, own.record, own.tags.judged.mean(), labels.accuracy(own.tags)) for own in predictors
    ]
    best = max(range(len(uses)), key=lambda index: uses[index].cover * (uses[index].accuracy or 1e-3))
    counted = predictors[best]
    tags = Tags(counted.tags, counted.matrix, uses=uses, notes=[own.account for own in predictors])
    if len(uses) > 1:
        tags.notes.append(f"Uncorrected figures count the predictions from {counted.name}.")
    if labels.known.all() or labels.independent(labels.touched) < MIN_LABELLED:
        return tags

    features = []
    for predictor, use in zip(predictors, uses, strict=True):
        if not trust_labels:
            _refuse_copy(predictor, labels)
        use.unfit = _unfit(predictor, labels)
        if use.unfit:
            use.accuracy = None
            better = "Giving that model with --model" if predictor.ours else "Predictions made alike for all"
            tags.notes.append(
                f"Predictions from {use.name} {use.unfit}, so their errors there say nothing of the rest. A word "
                f"tagger that learned from them stands in. {better} would narrow the intervals."
            )
        else:
            features += _features(predictor)
            tags.signs.append(_signs(predictor))
        if use.unfit or use.cover < _WIDE_COVER:
            use.teaches = True
            features.append(_pupil(predictor, labels, seed))
    tags.crossfitted = labels.as_machine(counted.name, _combined(features, labels, seed))
    if len(uses) > 1:
        matches = [
            f"{match(use.accuracy, labels.multi_label)} for {use.name}" for use in uses if use.accuracy is not None
        ]
        tags.notes += [f"The labels match the predictions {listed(matches)}. The correction combines them."] * bool(
            matches
        )
    return tags


def _refuse_copy(predictor: Predictor, labels: Labels) -> None:
    both = labels.known & predictor.tags.judged
    if labels.unusual(both) >= TOO_GOOD and np.array_equal(labels.values[both], predictor.tags.values[both]):
        raise InputError(
            f"all {both.sum():,} labels equal the predictions from {predictor.name}, so one was copied from the other "
            "and no error can show",
            "give labels and predictions that were made apart; or if these were, say so",
            "trust_labels",
        )


def _unfit(predictor: Predictor, labels: Labels) -> str | None:
    """A correction holds whatever a predictor gets wrong or leaves out, unless it treats the sample differently."""
    if predictor.ours:
        return "are the tags of a model that may have learned from these labels"
    weights, clusters = labels.sentence_weights, labels.clusters[labels.sentences.owner]
    wholes = labels.nouns.wholes
    if imbalance(weights, clusters, predictor.tags.judged[:, None])[0] < _FALSE_ALARMS:
        more = np.average(predictor.tags.judged, weights=weights) > predictor.tags.judged.mean()
        return f"cover the labelled {wholes} {'more' if more else 'less'} often than the others"
    # Without a record of the draw, it may be the sample that is amiss, and `Labels.unlike_the_rest` will say so.
    signs = _signs(predictor)
    if labels.drawn and imbalance(weights, clusters, signs).min() * signs.shape[1] < _FALSE_ALARMS:
        return f"differ between the labelled {wholes} and the others, as when a model has learned from the labels"
    return None


def _signs(predictor: Predictor) -> np.ndarray:
    """What it says of each sentence, and how surely."""
    return np.column_stack((predictor.tags.values, predictor.matrix.values.max(1)))


def _features(predictor: Predictor) -> list[np.ndarray]:
    tags, soft = predictor.tags, predictor.matrix.values
    features = [tags.values] + [soft] * (not np.array_equal(soft, tags.values))
    return features + [np.broadcast_to(tags.judged[:, None], soft.shape)] * (not tags.judged.all())


def _pupil(predictor: Predictor, labels: Labels, seed: int) -> np.ndarray:
    """Cross-fitted, it treats every sentence alike, whichever of them its teacher covers."""
    values = np.where(labels.known[:, None], labels.values, predictor.tags.values)
    teacher = replace(labels.matrix, values=values, judged=labels.known | predictor.tags.judged)
    return word_tags(labels, seed, teacher=teacher).values


def _combined(features: list[np.ndarray], labels: Labels, seed: int) -> np.ndarray:
    """Regress each code on what the predictors say of that code. No sentence is tagged by a fit that saw its label."""
    if len(features) == 1:
        return features[0]
    from sklearn.linear_model import Ridge

    folds, combined = sentence_folds(labels, seed), np.zeros(labels.values.shape)
    for code, targets in enumerate(labels.values.T):
        design = np.column_stack([values[:, code] for values in features])
        for fold in np.unique(folds):
            own = folds == fold
            if (learn := labels.known & ~own).any():
                combined[own, code] = Ridge(_RIDGE).fit(design[learn], targets[learn]).predict(design[own])
    return combined.clip(0, 1)
