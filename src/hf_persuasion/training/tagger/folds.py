"""Measures the tagger, and its learning curve, by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...judging.tags import TagTally, by_request, tags_of
from ...judging.training_rows import THRESHOLDS
from ...models.configuration_persuasion import PersuasionConfig
from ...models.modeling_persuasion import PersuasionModel
from ...models.passages import POOLING, PassagePooling
from ..examples import Examples
from ..recipes import convolves
from ..stages import fold_stage
from ..thresholds import Platt, best_thresholds
from .courses import Course

Weights = dict[str, np.ndarray]


@dataclass
class Guesses:
    """For each labelled sentence, a tag from a model that never saw its fold, or else None.

    `full` and `halved` are the two points of the learning curve. `weights` are those of each fold's tagger.
    """

    tagger: np.ndarray
    full: np.ndarray
    halved: np.ndarray
    weights: list[Weights] = field(default_factory=list)


@dataclass
class HeldOut:
    """The labelled requests, with each sentence's fold and its `logits` from a student that never saw that fold.

    `usable` marks the sentences that have both logits and a label that is new to the starting checkpoint.
    """

    examples: Examples
    folds: np.ndarray
    logits: np.ndarray
    usable: np.ndarray

    def calibrated(self, weights: Weights, own_logits: np.ndarray, among: Any = True) -> tuple[Weights, np.ndarray]:
        """Give a tagger of several codes its last layer and thresholds, from the sentences in the mask `among`.

        Also give the probabilities for its `own_logits`. With no such sentences, those set the thresholds.
        """
        rows = self.usable & among
        platt = Platt.of(self.logits[rows], self.examples.strategies[rows])
        own = expit(platt(own_logits))
        if POOLING in weights:
            weights = weights | {POOLING: PassagePooling.rescaled(weights[POOLING], *platt)}
        return weights | {
            "tagger.weight": platt.slope[:, None] * weights["tagger.weight"],
            "tagger.bias": platt(weights["tagger.bias"]),
            THRESHOLDS: best_thresholds(expit(platt(self.logits[rows])) if rows.any() else own),
        }, own


def guess_by_folds(
    held: HeldOut,
    fresh: np.ndarray,
    courses: dict[int, tuple[Course, Course]],
    student: Callable[[str, Course], PersuasionModel],
    config: PersuasionConfig,
    teacher_learns: bool,
) -> Guesses:
    """Each fold has a course without it, and one with half of the other labels. This fills in `held`.

    A slow tagger is measured on one fold. A teacher that learns gives the curve at no further cost.
    """

    def tags(probabilities: np.ndarray) -> np.ndarray:
        thresholds = best_thresholds(probabilities) if config.multi_label else None
        return tags_of(probabilities, config.strategies, thresholds)

    def tags_from(logits: np.ndarray) -> np.ndarray:
        return tags(config.tag_probabilities(torch.from_numpy(logits)).numpy())

    guesses, quick = Guesses(*np.full((3, len(held.folds)), None)), convolves(config)
    for fold, (without, halved) in courses.items():
        own = held.folds == fold
        if quick or not guesses.weights:
            model = student(fold_stage(fold), without)
            held.logits[own] = logits_of(model, held.examples)[own]
            held.usable |= own & fresh & held.examples.labelled
            guesses.tagger[own] = tags_from(held.logits[own])
            guesses.weights.append(trained_weights(model))
        if teacher_learns:
            lessons = (course.examples.lessons[: len(own)][own] for course in (without, halved))
            guesses.full[own], guesses.halved[own] = map(tags, lessons)
        elif quick and halved.examples.labelled.any():
            model = student(f"half of {fold_stage(fold)}", halved)
            guesses.full[own] = guesses.tagger[own]
            guesses.halved[own] = tags_from(logits_of(model, held.examples)[own])
    if config.multi_label:
        _cut_by_other_folds(guesses, held, list(courses), config.strategies)
    return guesses


def _cut_by_other_folds(guesses: Guesses, held: HeldOut, folds: list[int], codes: list[str]) -> None:
    for number, weights in enumerate(guesses.weights):
        own = held.folds == folds[number]
        guesses.weights[number], probabilities = held.calibrated(weights, held.logits[own], ~own)
        guesses.tagger[own] = tags_of(probabilities, codes, guesses.weights[number][THRESHOLDS])


def judge_guesses(guesses: Guesses, labelled: list[Request], fresh: np.ndarray) -> dict[str, Any] | None:
    """Only the `fresh` requests judge."""
    tagger, full, halved = (tally_of(tags, labelled, fresh) for tags in (guesses.tagger, guesses.full, guesses.halved))
    if tagger is None:
        return None
    return tagger.metrics() | {"gain_from_doubling": full.lead_over(halved) if full and halved else None}


def tally_of(tags: np.ndarray, labelled: list[Request], fresh: Any = True) -> TagTally | None:
    parts = by_request(tags, labelled)
    if not (chosen := fresh & np.array([part[0] is not None for part in parts])).any():
        return None
    truth = [request.tags for request in compress(labelled, chosen)]
    return TagTally(truth, list(compress(parts, chosen)), cluster_numbers(labelled)[chosen])


def trained_weights(model: PersuasionModel) -> Weights:
    named = chain(model.named_parameters(), model.named_buffers())
    return {name: values.numpy(force=True) for name, values in named if values.requires_grad or name == POOLING}


def logits_of(model: PersuasionModel, examples: Examples) -> np.ndarray:
    return examples.read_sentences(model).logits.cpu().numpy()
