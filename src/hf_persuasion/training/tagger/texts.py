"""Chooses the text that the tagger learns from, and each request's fold."""

from dataclasses import dataclass

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...data.splits import assign_folds, label_counts
from ...judging.training_rows import NO_FOLD
from ..settings import WORD_LAYERS, Settings
from ..teacher import fine_tunes
from ..teacher.pool import count_sentences, first_sentences, made_up

FOLDS = 4
# Short of this many sentences, made-up ones fill in.
_ENOUGH_SENTENCES = 3000
# More requests that teach only through their outcome or their words barely help the tags.
_MAX_UNTAUGHT_REQUESTS = 3000


@dataclass
class Texts:
    """`requests` start with the `labelled`. The first `real` are the user's own, and the first `taught` get lessons."""

    requests: list[Request]
    labelled: list[Request]
    real: int
    taught: int
    # Each request's half of a fold, or NO_FOLD.
    halves: np.ndarray

    @property
    def folds(self) -> np.ndarray:
        return np.where(self.halves == NO_FOLD, NO_FOLD, self.halves % FOLDS)

    def without(self, fold: int, halved: bool = False) -> np.ndarray:
        """Mask all but one fold, or only half of each of the others."""
        return (self.folds != fold) & (self.halves < FOLDS if halved else True)


def gather_texts(
    train: list[Request],
    examples: list[Request],
    extra: list[Request],
    settings: Settings,
    *,
    self_taught: bool,
    reconstructs: bool,
) -> Texts:
    """`examples` are labelled sentences from the codebook, and `extra` is further text."""
    half_of, rng, limit = _halves(train, settings.seed), np.random.default_rng(0), settings.teacher_sentences

    def halves(requests: list[Request]) -> list[int]:
        return [half_of.get(id(request), NO_FOLD) for request in requests]

    labelled = [request for request in train if request.labelled]
    rest = [train[row] for row in rng.permutation(len(train)) if not train[row].labelled]
    requests = labelled + examples
    real = len(requests)
    if self_taught or settings.teacher is not None:
        added = first_sentences(rest, limit - count_sentences(requests))
        requests, rest, real = requests + added, rest[len(added) :], real + len(added)
        # Where a fast teacher labels the rest, a fast student can have three times the text.
        plenty = settings.encoder in WORD_LAYERS and (
            self_taught or fine_tunes(label_counts(requests).total(), settings)
        )
        more, total = (2 * limit, 3 * limit) if plenty else (limit, min(limit, _ENOUGH_SENTENCES))
        added = first_sentences(rest + extra, more - count_sentences(requests))
        invented = made_up(requests, halves(requests), total - count_sentences(requests + added), rng)
        half_of |= {id(request): half for request, half in invented}
        requests, rest = requests + added + [request for request, _ in invented], rest[len(added) :]
    # An unlabelled request teaches the VAE through its text, and the joint model through its outcome.
    untaught = [r for r in rest if reconstructs or (settings.joint and r.outcome is not None)]
    most = len(requests) // 8 if settings.encoder not in WORD_LAYERS else _MAX_UNTAUGHT_REQUESTS
    everything = requests + untaught[: None if settings.preset == "paper" else most]
    return Texts(everything, labelled, real, len(requests), np.array(halves(everything)))


def _halves(train: list[Request], seed: int) -> dict[int, int]:
    """By each request's `id`. Copies of a labelled request go where it goes."""
    clusters = cluster_numbers(train)
    near_labels = np.isin(clusters, clusters[[request.labelled for request in train]])
    halves = np.where(near_labels, assign_folds(train, 2 * FOLDS, seed, clusters), NO_FOLD).tolist()
    return {id(request): half for request, half in zip(train, halves, strict=True)}
