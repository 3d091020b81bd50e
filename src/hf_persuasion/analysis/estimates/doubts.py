"""Whether the labels can correct a tagger's figures, and what a reader should know about them."""

import numpy as np

from ...data.request import Corpus
from ...labelling.joining import Labelled
from ...phrasing import counted
from ..preparation import cluster_note
from ..source import LEFT_OUT
from .labels import MIN_LABELLED, Labels
from .tags import Tags, word_tags

# From this many labels up, some relation to the text would show. Coders who reach this alpha prove one too.
_TELLING_LABELS, _TELLING_ALPHA = 150, 0.4


def doubt_about(
    labels: Labels, labelled: Labelled, tagging: Tags, groups: dict[str, np.ndarray], seed: int, trust_labels: bool
) -> str | None:
    """Why the labels can correct nothing, if so. A random sample resembles the rest in each of `groups`."""
    tags, probabilities = tagging.values_in(labels.strategies)
    if doubt := _no_sample(labels, labelled.drawn.doubts, np.column_stack((probabilities, *tagging.signs)), groups):
        return doubt
    if trust_labels or (tagging.uses and labels.follow(tags)):
        return None
    return _unrelated(labels, labelled, probabilities, seed)


def _no_sample(labels: Labels, recorded: list[str], tags: np.ndarray, groups: dict[str, np.ndarray]) -> str | None:
    nouns = labels.nouns
    if labels.known.all():
        return None
    usable = len(set(labels.draws[labels.touched if labels.scattered else labels.whole])) if labels.known.any() else 0
    if usable < MIN_LABELLED and (groups_in_all := labels.clusters.max() + 1) < min(MIN_LABELLED, len(labels.requests)):
        return (
            f"The {nouns.wholes} form only {counted(groups_in_all, 'independent group')}, and a correction needs "
            f"{MIN_LABELLED}, which a larger sample cannot give. To speak of these groups alone, give their "
            "column as --by or --context, and not as --group."
        )
    if not labels.known.any():
        return f"No {nouns.whole} is labelled."
    if usable < MIN_LABELLED:
        return (
            f"The labels cover {counted(usable, f'independent {nouns.whole}')}, and a correction needs {MIN_LABELLED}."
        )
    if recorded:
        return f"The labels are no random sample. {' '.join(recorded)}"
    if unlike := labels.unlike_the_rest(tags, groups):
        unit = nouns.units if labels.scattered else nouns.wholes
        return f"The labelled {unit} are no random sample: they differ from the rest in {', '.join(unlike)}."
    return None


def _unrelated(labels: Labels, labelled: Labelled, tags: np.ndarray, seed: int) -> str | None:
    known = labels.known
    if known.all() or known.sum() < _TELLING_LABELS or labels.unusual(known) < _TELLING_LABELS / 3:
        return None
    if labels.follow(tags) or (labelled.agreement and (labelled.agreement["alpha"]["value"] or 0) > _TELLING_ALPHA):
        return None
    if labels.follow(word_tags(labels, seed).values):
        return None
    return (
        f"The labels bear no relation to their {labels.nouns.units} that the tagger or the words can show, as when a "
        "column is sorted or pasted apart from its rows. Check them, and if they are right, say so with --trust-labels."
    )


def label_notes(labels: Labels, corpus: Corpus, corrected: bool) -> list[str]:
    notes, unit, whole = [], labels.nouns.unit, labels.nouns.whole
    if blank := len(corpus.requests) - len(labels.requests):
        notes.append(f"{LEFT_OUT} {counted(blank, f'blank {whole}')}.")
    notes += cluster_note(labels.clusters, labels.nouns)
    if not corrected:
        return notes
    if labels.scattered:
        notes.append(f"Most labelled {whole}s are labelled only in part. That can correct shares, but nothing else.")
    elif skipped := int(labels.skipped.sum()):
        notes.append(
            f"In the labelled sample, {counted(skipped, unit)} had no label. The shares' intervals allow for "
            f"them to be of any strategy, so labelling them would narrow those. Effects rest on the whole {whole}s."
        )
    if not labels.drawn and not labels.known.all():
        notes.append(
            f"Nothing records how the labelled {whole}s were chosen. They resemble the rest in what could be checked, "
            "and the correction holds only if they were picked at random."
        )
        if labels.lie_together():
            notes.append(
                f"The labelled {whole}s lie in runs of rows. If the table is sorted, or they came by the thread or "
                "author and that column was not given as the group, the intervals are too narrow."
            )
    return notes
