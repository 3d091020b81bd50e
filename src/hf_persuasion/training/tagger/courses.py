"""What each student learns from: some of the labels, and the lessons of a teacher that saw only those."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...models.modeling_persuasion import UNLABELLED
from ...models.pipeline_persuasion import PersuasionPipeline
from ..examples import Examples
from ..loop import Workspace
from ..settings import Settings
from ..teacher import Lessons, teach
from ..teacher.pool import count_sentences
from .texts import Texts


class Course(NamedTuple):
    """The student learns from these `rows`. The other examples keep the lessons, which are the teacher's guesses."""

    rows: np.ndarray
    examples: Examples


def plan_courses(
    masks: list[np.ndarray],
    texts: Texts,
    pipe: PersuasionPipeline,
    own_teacher: PersuasionPipeline | None,
    settings: Settings,
    workspace: Workspace,
) -> list[Course]:
    """A course for each mask of the requests. `own_teacher` is a checkpoint that already has these labels."""
    config, taught = pipe.model.config, texts.requests[: texts.taught]
    train, count = Examples.encode(texts.requests, pipe.tokenizer, config), count_sentences(taught)
    label_sets = [np.where(m.repeat(train.batch.requests.lengths), train.strategies, UNLABELLED) for m in masks]
    untaught = ((0, len(train.strategies) - count), (0, 0))
    if own_teacher:
        own = np.pad(own_teacher.predictions({"sentences": r.sentences} for r in taught).probabilities, untaught)
        given = Lessons([own * (labels < 0)[:, None] for labels in label_sets], train.hints)
    elif settings.teacher is None:
        given = Lessons([train.lessons] * len(label_sets), train.hints)
    else:
        sentences, real = [s for request in taught for s in request.sentences], count_sentences(taught[: texts.real])
        given = teach(sentences, real, [each[:count] for each in label_sets], config.strategies, settings, workspace)
        given = Lessons([np.pad(each, untaught) for each in given.probabilities], np.pad(given.hints, untaught))

    courses = []
    for mask, labels, lessons in zip(masks, label_sets, given.probabilities, strict=True):
        teaches = train.batch.requests.total(lessons.any(1) | (labels >= 0)) > 0
        rows = np.flatnonzero(mask & (teaches | (np.arange(len(train)) >= texts.taught)))
        courses.append(Course(rows, replace(train, strategies=labels, lessons=lessons, hints=given.hints)))
    return courses
