"""Trains the tagger on every label, and measures it on the test split or else by cross-validation."""

import copy
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from ...data.request import Request, with_outcomes
from ...data.splits import Splits
from ...judging.evaluation import score_tags
from ...judging.training_rows import was_seen
from ...models.modeling_persuasion import PersuasionModel
from ...models.modeling_vae import VaeModel
from ...models.pipeline_persuasion import PersuasionPipeline
from ..examples import Examples
from ..loop import Workspace
from ..material import Material
from ..recipes import convolves, fit_sentences
from ..settings import Settings
from .courses import Course, plan_courses
from .folds import guess_by_folds, judge_guesses
from .texts import gather_texts


@dataclass
class TaggerFit:
    """`folds` lines up with `labelled`, and `fold_weights` holds the tagger that never saw each fold."""

    labelled: list[Request] = field(default_factory=list)
    saw_outcomes: list[Request] = field(default_factory=list)
    teacher: str | None = None
    folds: list[int] = field(default_factory=list)
    fold_weights: list[dict[str, np.ndarray]] = field(default_factory=list)
    verdict: dict[str, Any] | None = None


def fit_tagger(
    pipe: PersuasionPipeline,
    material: Material,
    splits: Splits,
    start: PersuasionPipeline | None,
    settings: Settings,
    workspace: Workspace,
) -> TaggerFit:
    """`start` is the checkpoint that the model came from. If it has the same labels, it is the teacher."""
    model, config = pipe.model, pipe.model.config
    own_teacher = start if start and start.model.config.strategies == config.strategies else None
    kinds = {"self_taught": own_teacher is not None, "reconstructs": isinstance(model, VaeModel)}
    texts = gather_texts(splits.train, material.examples, material.extra, settings, **kinds)
    saw_outcomes = with_outcomes(texts.requests) if settings.joint else []
    fit = TaggerFit(texts.labelled, saw_outcomes, None if own_teacher else settings.teacher)
    validation = Examples.encode([r for r in splits.validation if r.labelled], pipe.tokenizer, config)

    def student(name: str, course: Course, learner: PersuasionModel | None = None) -> PersuasionModel:
        learner = copy.deepcopy(model) if learner is None else learner
        fit_sentences(name, learner, course.examples.select(course.rows), validation, settings, workspace)
        return learner.eval()

    def fresh(requests: list[Request]) -> np.ndarray:
        return ~was_seen(start, requests, "labels") if start else np.ones(len(requests), bool)

    test = [request for request in compress(splits.test, fresh(splits.test)) if request.labelled]
    folds = texts.folds[: len(texts.labelled)]
    checked = [] if test or len(set(folds)) < 2 else np.unique(folds).tolist()
    masks = [texts.without(fold, halved) for halved in (False, True) for fold in checked]
    everything = np.ones(len(texts.requests), bool)
    whole, *others = plan_courses([everything, *masks], texts, pipe, own_teacher, settings, workspace)
    if checked:
        courses = {fold: (others[n], others[n + len(checked)]) for n, fold in enumerate(checked)}
        held = whole.examples.select(np.arange(len(folds)))
        guesses = guess_by_folds(held, folds, courses, student, convolves(config), fit.teacher is not None)
        verdict = judge_guesses(guesses, texts.labelled, fresh(texts.labelled), config.strategies)
        method = "cross-validation" if len(guesses.weights) == len(checked) else "one fold"
        fit.verdict = verdict and verdict | {"method": method}
        if checked == list(range(len(guesses.weights))):
            fit.folds, fit.fold_weights = folds.tolist(), guesses.weights
    student("tagger", whole, model).requires_grad_(True)
    if test:
        fit.verdict = (score_tags(pipe, test) or {}) | {"method": "test"}
    return fit
