"""Chooses the text that the tagger learns from, and each request's fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...data.splits import assign_folds
from ...judging.training_rows import NO_FOLD
from ...labelling.matrix import LabelMatrix
from ...labelling.strategies import catch_all
from ...models.markup import strip_markup
from ..material import Material
from ..privacy import source_numbers
from ..settings import WORD_LAYERS, Settings
from ..teacher import fine_tunes
from ..teacher.learning import LabelSet, Pool
from ..teacher.pool import count_labels, count_sentences, made_up, sizes

FOLDS = 4
TOKEN_CHARACTERS = 4
# Short of this many sentences, made-up ones fill in.
_ENOUGH_SENTENCES = 3000
# More requests that teach only through their outcome or their words barely help the tags.
_MAX_UNTAUGHT_REQUESTS = 3000
# What a person's label counts for, where a machine's counts for one.
_BESIDE_A_MACHINE = 4.0
# A passage is about as long as the usual message. Labels of several codes can teach from shorter ones, which hide a cue
# less; one code is more often about the whole, and did better so.
_LEAST_PASSAGE, _CUE_PASSAGE = 12, 48


@dataclass
class Texts:
    """`requests` start with the `labelled`, the codebook's `lines` and the `unlabelled` of the table.

    The first `taught` get lessons, from the starting checkpoint if they are `self_taught`.
    """

    requests: list[Request]
    labelled: list[Request]
    lines: list[Request]
    unlabelled: list[Request]
    taught: int
    self_taught: bool
    # Each request's half of a fold, or NO_FOLD.
    halves: np.ndarray
    # A machine's labels, by each request's `id`, and their codes.
    predicted: dict[int, np.ndarray]
    predicted_codes: list[str]
    multi_label: bool
    unit: str

    @property
    def real(self) -> int:
        return len(self.labelled) + len(self.lines) + len(self.unlabelled)

    @property
    def folds(self) -> np.ndarray:
        return np.where(self.halves == NO_FOLD, NO_FOLD, self.halves % FOLDS)

    @property
    def sentence_folds(self) -> np.ndarray:
        return self.folds.repeat([len(request.sentences) for request in self.requests])

    @cached_property
    def sources(self) -> np.ndarray:
        """Those of the `real` requests."""
        return source_numbers(self.requests[: self.real])

    @property
    def own(self) -> np.ndarray:
        """The places of the table's own requests among the `real` ones."""
        return np.r_[: len(self.labelled), self.real - len(self.unlabelled) : self.real]

    @cached_property
    def checked(self) -> list[int]:
        """The folds that can be held out."""
        folds = np.unique(self.folds[: len(self.labelled)]).tolist()
        return folds if len(folds) > 1 else []

    @cached_property
    def masks(self) -> list[np.ndarray]:
        """Every request; then all but each checked fold; then only half of each of the other folds."""
        without = [self.folds != fold for fold in self.checked]
        return [np.ones(len(self.requests), bool), *without, *(mask & (self.halves < FOLDS) for mask in without)]

    def tag_entries(self, codes: list[str]) -> dict[str, Any]:
        """Those of the configuration. The thresholds are stand-ins."""
        thresholds, tokens, rest = [0.5] * len(codes) if self.multi_label else None, 0, None
        if self.unit == "message":
            usual = np.median([len(text) for row in self.own for text in self.requests[row].sentences] or 0)
            most = _CUE_PASSAGE if self.multi_label and (self.labelled or self.predicted) else None
            tokens = int(np.clip(usual / TOKEN_CHARACTERS, _LEAST_PASSAGE, most))
            rest = codes.index(name) if not self.multi_label and (name := catch_all(codes)) else None
        return {"strategies": codes, "thresholds": thresholds, "passage_tokens": tokens, "catch_all": rest}

    def sentences(self, requests: int) -> list[str]:
        """Those of the first requests, as the teacher reads them."""
        return [strip_markup(sentence) or "." for request in self.requests[:requests] for sentence in request.sentences]

    def machine_labels(self, codes: list[str]) -> np.ndarray:
        """A row for each sentence, zero where there is none."""
        values = np.zeros((count_sentences(self.requests), len(codes)), np.float32)
        if self.predicted:
            none = np.zeros((1, len(self.predicted_codes)))
            rows = [self.predicted.get(id(r), none.repeat(len(r.sentences), 0)) for r in self.requests]
            values[:, [codes.index(code) for code in self.predicted_codes]] = np.concatenate(rows)
        return values

    def label_sets(self, codes: list[str], requests: int) -> tuple[Pool, list[LabelSet]]:
        """What a teacher of the first requests may learn from under each mask."""
        chosen = self.requests[:requests]
        lengths, places = [len(request.sentences) for request in chosen], np.arange(requests) - len(self.labelled)
        is_line = ((places >= 0) & (places < len(self.lines))).repeat(lengths)
        own = (np.arange(requests) < self.real).repeat(lengths) & ~is_line
        given = LabelMatrix.of_coders([Request(r.sentences, r.strategies) for r in chosen], codes)
        labels = given.values.astype(np.float32)
        values, weights = labels * own[:, None], (given.judged & own).astype(np.float32)
        if self.predicted:
            machine = self.machine_labels(codes)[: len(own)]
            values = np.where(given.judged[:, None], values, machine)
            weights = np.where(given.judged, _BESIDE_A_MACHINE * weights, machine.any(1))
        shown, spare = (mask[:requests].repeat(lengths) for mask in self.masks), own & (weights == 0)
        clusters = cluster_numbers(chosen).repeat(lengths) if self.multi_label else None
        pool = Pool(labels * is_line[:, None], own, clusters=clusters)
        return pool, [LabelSet(values * mask[:, None], weights * mask, spare & mask) for mask in shown]


def gather_texts(
    train: list[Request], material: Material, settings: Settings, *, self_taught: bool, reconstructs: bool
) -> Texts:
    half_of, rng, limit = _halves(train, settings.seed), np.random.default_rng(0), settings.teacher_sentences
    examples, extra, predicted = material.examples, material.extra, material.predicted

    def halves(requests: list[Request]) -> list[int]:
        return [half_of.get(id(request), NO_FOLD) for request in requests]

    def size(requests: list[Request]) -> int:
        return sum(sizes(requests, material.corpus.unit))

    def first(requests: list[Request], room: int) -> list[Request]:
        return requests[: np.searchsorted(np.cumsum(sizes(requests, material.corpus.unit)), room, side="right")]

    labelled = [request for request in train if request.labelled]
    rest = [train[row] for row in rng.permutation(len(train)) if not train[row].labelled]
    rest.sort(key=lambda request: id(request) not in predicted)
    requests, unlabelled = labelled + examples, list[Request]()
    if self_taught or settings.teacher is not None:
        # A codebook alone says nothing of how the table's sentences are spread, so some of them are always read.
        unlabelled = first(rest, limit - size(requests)) or rest[: not labelled]
        requests, rest = requests + unlabelled, rest[len(unlabelled) :]
        by_machine = sum(predicted[id(request)].any(1).sum() for request in unlabelled if id(request) in predicted)
        labels = count_labels(labelled) + by_machine
        # Where a fast teacher labels the rest, a fast student can have three times the text.
        plenty = settings.encoder in WORD_LAYERS and (self_taught or fine_tunes(labels, settings))
        more, total = (2 * limit, 3 * limit) if plenty else (limit, min(limit, _ENOUGH_SENTENCES))
        added = first(rest + extra, more - size(requests))
        invented = made_up(requests, halves(requests), total - size(requests + added), rng)
        half_of |= {id(request): half for request, half in invented}
        requests, rest = requests + added + [request for request, _ in invented], rest[len(added) :]
    # Past the teacher's quota, a machine's labels are the only lessons.
    coded, rest = [r for r in rest if id(r) in predicted], [r for r in rest if id(r) not in predicted]
    # An unlabelled request teaches the VAE through its text, and the joint model through its outcome.
    untaught = [r for r in rest if reconstructs or (settings.joint and r.outcome is not None)]
    most = len(requests) // 8 if settings.encoder not in WORD_LAYERS else _MAX_UNTAUGHT_REQUESTS
    everything = requests + coded + untaught[: None if settings.preset == "paper" else most]
    parts = everything, labelled, examples, unlabelled, len(requests), self_taught, np.array(halves(everything))
    return Texts(*parts, predicted, material.predicted_codes, material.corpus.multi_label, material.corpus.unit)


def _halves(train: list[Request], seed: int) -> dict[int, int]:
    """By each request's `id`. Copies of a labelled request go where it goes."""
    clusters = cluster_numbers(train)
    near_labels = np.isin(clusters, clusters[[request.labelled for request in train]])
    halves = np.where(near_labels, assign_folds(train, 2 * FOLDS, seed, clusters), NO_FOLD).tolist()
    return {id(request): half for request, half in zip(train, halves, strict=True)}
