"""What each student learns from: some of the labels, and the lessons of a teacher that saw only those."""

from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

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
    pooling: np.ndarray | None


def plan_courses(
    texts: Texts,
    count: int,
    pipe: PersuasionPipeline,
    own_teacher: PersuasionPipeline | None,
    settings: Settings,
    workspace: Workspace,
) -> list[Course]:
    """A course for each of the first `count` masks. `own_teacher` is a checkpoint that already has these labels."""
    config, taught, masks = pipe.model.config, texts.requests[: texts.taught], texts.masks[:count]
    train = Examples.encode(texts.requests, pipe.tokenizer, config)
    shown = [mask.repeat(train.batch.requests.lengths) for mask in masks]
    views = [train.showing(mask) for mask in shown]
    untaught = ((0, len(train.strategies) - count_sentences(taught)), (0, 0))
    if own_teacher:
        own = np.pad(own_teacher.predictions({"sentences": r.sentences} for r in taught).probabilities, untaught)
        given = Lessons([own * ~view.labelled[:, None] for view in views], train.hints)
    elif settings.teacher is None:
        given = Lessons([train.lessons] * count, train.hints)
    else:
        pool, sets = texts.label_sets(config.strategies, texts.taught)
        tags = texts.tag_entries(config.strategies)
        given = teach(texts.sentences(texts.taught), pool, sets[:count], tags, settings, workspace)
        padded = [np.pad(each, untaught) for each in given.probabilities]
        given = Lessons(padded, np.pad(given.hints, untaught), given.pooling)

    courses, machine = [], texts.machine_labels(config.strategies) * ~train.labelled[:, None]
    for mask, visible, view, own, pooling in zip_longest(masks, shown, views, given.probabilities, given.pooling):
        # A machine's label is one more teacher's vote.
        votes = machine * visible[:, None]
        lessons = (own + votes) / (1 + own.any(1) * votes.any(1))[:, None].astype(np.float32)
        teaches = train.batch.requests.total(lessons.any(1) | view.labelled) > 0
        rows = np.flatnonzero(mask & (teaches | (np.arange(len(train)) >= texts.taught)))
        courses.append(Course(rows, replace(view, lessons=lessons, hints=given.hints), pooling))
    return courses
