"""Trains the tagger on every label, and measures it on the test split or else by cross-validation."""

import copy
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from ...data.request import Request, with_outcomes
from ...data.splits import Splits
from ...judging.evaluation import score_tags
from ...judging.training_rows import load_tagger, was_seen
from ...models.modeling_persuasion import PersuasionModel
from ...models.passages import POOLING, longest_whole
from ...models.pipeline_persuasion import PersuasionPipeline
from ..examples import Examples
from ..loop import Workspace
from ..recipes import fit_sentences
from ..settings import Settings
from ..stages import TAGGER
from .courses import Course, plan_courses
from .folds import Guesses, HeldOut, guess_by_folds, judge_guesses, logits_of, tally_of, trained_weights
from .frozen import FrozenTagger
from .texts import TOKEN_CHARACTERS, Texts


@dataclass
class TaggerFit:
    """`folds` lines up with `labelled`, and `fold_weights` holds the tagger that never saw each fold."""

    labelled: list[Request] = field(default_factory=list)
    saw_outcomes: list[Request] = field(default_factory=list)
    teacher: str | None = None
    folds: list[int] = field(default_factory=list)
    fold_weights: list[dict[str, np.ndarray]] = field(default_factory=list)
    verdict: dict[str, Any] | None = None


def new_to(start: PersuasionPipeline | None, requests: list[Request]) -> np.ndarray:
    """Which of these requests' labels the starting checkpoint did not learn."""
    return ~was_seen(start, requests, "labels") if start else np.ones(len(requests), bool)


def fit_tagger(
    pipe: PersuasionPipeline,
    texts: Texts,
    splits: Splits,
    start: PersuasionPipeline | None,
    frozen: FrozenTagger | None,
    settings: Settings,
    workspace: Workspace,
) -> TaggerFit:
    """`start` is the checkpoint that the model came from. A `frozen` tagger is in the model already."""
    saw_outcomes = with_outcomes(texts.requests) if settings.joint else []
    fit = TaggerFit(texts.labelled, saw_outcomes, None if texts.self_taught else settings.teacher)
    test = [request for request in compress(splits.test, new_to(start, splits.test)) if request.labelled]
    fresh = new_to(start, texts.labelled)
    guesses: Guesses | None
    if frozen:
        guesses = frozen.guesses()
    else:
        own_teacher = start if texts.self_taught else None
        # Thresholds need the folds, whatever judges.
        by_folds = not test or texts.multi_label
        guesses = _train_students(pipe, texts, splits.validation, by_folds, fresh, own_teacher, settings, workspace)
    if guesses and guesses.weights:
        verdict = judge_guesses(guesses, texts.labelled, fresh)
        method = "cross-validation" if len(guesses.weights) == len(texts.checked) else "one fold"
        fit.verdict = verdict and verdict | {"method": method}
        if texts.checked == list(range(len(guesses.weights))):
            fit.folds, fit.fold_weights = texts.folds[: len(texts.labelled)].tolist(), guesses.weights
    if test:
        fit.verdict = (score_tags(pipe, test) or {}) | {"method": "test"}
    if fit.verdict and (size := getattr(pipe.model.config, "passage_tokens", 0)):
        longest = TOKEN_CHARACTERS * longest_whole(size)
        is_long = [len(text) > longest for r in splits.train + splits.validation + splits.test for text in r.sentences]
        if any(is_long) and not all(is_long):
            long = [_labelled_if_longer(request, longest) for request in test or texts.labelled]
            if test:
                figures = score_tags(pipe, long)
            else:
                tally = guesses and tally_of(guesses.tagger, long, fresh & [request.labelled for request in long])
                figures = tally.metrics() if tally else None
            measured = {key: figures and figures[key] for key in ("sentences", "macro_f1")}
            fit.verdict["long"] = {"characters": longest, "in_table": sum(is_long)} | measured
    return fit


def _labelled_if_longer(request: Request, characters: int) -> Request:
    tags = [tag if len(text) > characters else None for text, tag in zip(request.sentences, request.tags, strict=True)]
    return replace(request, strategies=tags)


def _train_students(
    pipe: PersuasionPipeline,
    texts: Texts,
    held_out: list[Request],
    by_folds: bool,
    fresh: np.ndarray,
    own_teacher: PersuasionPipeline | None,
    settings: Settings,
    workspace: Workspace,
) -> Guesses | None:
    model, config = pipe.model, pipe.model.config
    validation = Examples.encode([r for r in held_out if r.labelled], pipe.tokenizer, config)

    def student(name: str, course: Course, learner: PersuasionModel | None = None) -> PersuasionModel:
        learner = copy.deepcopy(model) if learner is None else learner
        if course.pooling is not None and POOLING in learner.state_dict():
            load_tagger(learner, {POOLING: course.pooling})
        fit_sentences(name, learner, course.examples.select(course.rows), validation, settings, workspace)
        return learner.eval()

    checked, guesses = texts.checked if by_folds else [], None
    whole, *others = plan_courses(texts, 1 + 2 * len(checked), pipe, own_teacher, settings, workspace)
    labelled = whole.examples.select(np.arange(len(texts.labelled)))
    owners = labelled.batch.requests.owner
    held = HeldOut(labelled, texts.folds[owners], np.zeros_like(labelled.lessons), np.zeros(len(owners), bool))
    if checked:
        courses = {fold: (others[n], others[n + len(checked)]) for n, fold in enumerate(checked)}
        teacher_learns = not own_teacher and settings.teacher is not None
        guesses = guess_by_folds(held, fresh[owners], courses, student, config, teacher_learns)
    student(TAGGER, whole, model).requires_grad_(True)
    if texts.multi_label:
        logits = logits_of(model, whole.examples.select(texts.own if len(texts.own) else whole.rows))
        load_tagger(model, held.calibrated(trained_weights(model), logits)[0])
    return guesses
