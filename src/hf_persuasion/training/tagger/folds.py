"""Measures the tagger, and its learning curve, by cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...judging.tags import TagTally
from ...models.modeling_persuasion import UNLABELLED, PersuasionModel
from ..examples import Examples
from ..stages import fold_stage
from .courses import Course


@dataclass
class Guesses:
    """For each labelled sentence, a tag from a model that never saw its fold, or else UNLABELLED.

    `full` and `halved` are the two points of the learning curve. `weights` are those of each fold's tagger.
    """

    tagger: np.ndarray
    full: np.ndarray
    halved: np.ndarray
    weights: list[dict[str, np.ndarray]] = field(default_factory=list)


def guess_by_folds(
    held: Examples,
    folds: np.ndarray,
    courses: dict[int, tuple[Course, Course]],
    student: Callable[[str, Course], PersuasionModel],
    quick: bool,
    teacher_learns: bool,
) -> Guesses:
    """Each fold has a course without it, and one with half of the other labels.

    A tagger that is not `quick` is measured on one fold. A teacher that learns gives the curve at no further cost.
    """
    guesses = Guesses(*np.full((3, len(held.strategies)), UNLABELLED))
    for fold, (without, halved) in courses.items():
        own = np.flatnonzero(folds[held.batch.requests.owner] == fold)
        if quick or not guesses.weights:
            model = student(fold_stage(fold), without)
            guesses.tagger[own] = _tags(model, held)[own]
            guesses.weights.append({k: v.numpy(force=True) for k, v in model.named_parameters() if v.requires_grad})
        if teacher_learns:
            guesses.full[own], guesses.halved[own] = (c.examples.lessons[own].argmax(1) for c in (without, halved))
        elif quick and (halved.examples.strategies >= 0).any():
            guesses.full[own] = guesses.tagger[own]
            guesses.halved[own] = _tags(student(f"half of {fold_stage(fold)}", halved), held)[own]
    return guesses


def judge_guesses(
    guesses: Guesses, labelled: list[Request], fresh: np.ndarray, names: list[str]
) -> dict[str, Any] | None:
    """Only the `fresh` requests judge."""
    tagger, full, halved = (tally_of(t, labelled, names, fresh) for t in (guesses.tagger, guesses.full, guesses.halved))
    if tagger is None:
        return None
    return tagger.metrics() | {"gain_from_doubling": full.lead_over(halved) if full and halved else None}


def tally_of(tags: np.ndarray, labelled: list[Request], names: list[str], fresh: Any = True) -> TagTally | None:
    parts = np.split(tags, np.cumsum([len(request.sentences) for request in labelled])[:-1])
    if not (chosen := fresh & np.array([part[0] >= 0 for part in parts])).any():
        return None
    predicted = [[names[number] for number in part] for part in compress(parts, chosen)]
    return TagTally([r.tags for r in compress(labelled, chosen)], predicted, cluster_numbers(labelled)[chosen])


def _tags(model: PersuasionModel, examples: Examples) -> np.ndarray:
    return examples.read_sentences(model).logits.argmax(1).cpu().numpy()
