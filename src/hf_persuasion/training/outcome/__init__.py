"""Fits a model's outcome over its finished tagger, and judges it."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...data.splits import Folds, Splits, assign_folds
from ...judging.baselines import BASE_RATE, Baselines, level_numbers
from ...judging.outcomes import Dependence, experiment_numbers
from ...judging.verdict import judge_model, judge_scores
from ...models.pipeline_persuasion import PersuasionPipeline
from ..examples import Examples
from ..loop import Workspace
from ..settings import Settings
from .encoder import load_encoder, offer_encoder, slowdown
from .parts import ENCODER, Parts
from .recurrent import fit_requests
from .stacking import Stack

_FOLDS, _FOLDS_OF_MANY, _MANY = 5, 3, 20_000
# Each fold's outcomes help to score the others, which doubles the variance of a lead where there is no signal.
_CROSS_VALIDATION_MARGIN = 2**0.5


@dataclass
class OutcomeRows:
    """The requests that have outcomes. `examples` are the training ones and then the validation ones.

    `sources` line up with the training ones, and so does `unscored`: those that the model would decline if new.
    """

    splits: Splits
    examples: Examples
    sources: np.ndarray
    unscored: np.ndarray


@dataclass
class OutcomeFit:
    """`scores` are the training requests' cross-validated ones, NaN where there are none."""

    scores: np.ndarray
    verdict: dict[str, Any] = field(default_factory=dict)
    baselines: dict[str, list[float]] = field(default_factory=dict)
    choice: dict[str, Any] = field(default_factory=dict)


def fit_outcome(
    pipe: PersuasionPipeline, rows: OutcomeRows, tags_saw_outcomes: bool, settings: Settings, workspace: Workspace
) -> OutcomeFit:
    model, splits, train = pipe.model, rows.splits, rows.splits.train
    fitted = OutcomeFit(np.full(len(train), np.nan))
    # A recurrent request level needs the validation requests for itself.
    if model.config.attends:
        known, held = map(rows.examples.select, np.split(np.arange(len(rows.examples)), [len(train)]))
        rows = replace(rows, splits=Splits(train, [], splits.test), examples=known)
    if model.linear is not None:
        fitted = _fit_stack(pipe, rows, not tags_saw_outcomes, settings, workspace)
    if model.config.attends:
        fit_requests(model, known, held, workspace)
    fitted.baselines, crossed = Baselines(train, model.config).fit(), fitted.verdict
    if splits.test:
        fitted.verdict = judge_model(pipe, splits.test, fitted.baselines) | {"method": "test"}
    verdict = fitted.verdict or {
        "kind": model.config.outcome,
        "requests": 0,
        "baselines": {},
        "not_beaten": [BASE_RATE],
    }
    # A small test split that leans the right way does not overrule what many more training rows show.
    vouched = _beats_base_rate(crossed) and (verdict["leads"][BASE_RATE]["value"] or 0) >= 0
    fitted.verdict = verdict | {"gives_scores": _beats_base_rate(verdict) or vouched}
    return fitted


def _beats_base_rate(verdict: dict[str, Any]) -> bool:
    return bool(verdict) and BASE_RATE not in verdict["not_beaten"]


def _fit_stack(
    pipe: PersuasionPipeline, given: OutcomeRows, reads_tags: bool, settings: Settings, workspace: Workspace
) -> OutcomeFit:
    model, config, train, examples = pipe.model, pipe.model.config, given.splits.train, given.examples
    requests = train + given.splits.validation
    known, clusters = np.arange(len(requests)) < len(train), cluster_numbers(requests)
    reads_tags = reads_tags and settings.score_reads_tags and not config.attends and len(config.strategies) > 1
    parts = Parts(model, examples, given.sources, reads_tags)

    def stack_of(rows: np.ndarray) -> Stack:
        chosen, own = [requests[row] for row in rows], np.unique(clusters[rows], return_inverse=True)[1]
        # During the trial, the encoder's part has only these rows.
        whole = len(rows) == len(requests)
        matrices = {name: m if whole or name == ENCODER else m[rows] for name, m in parts.matrices.items()}
        folds = Folds.of(chosen, _FOLDS if len(rows) < _MANY else _FOLDS_OF_MANY, settings.seed, own)
        targets = config.kind.targets([request.outcome for request in chosen])
        return Stack(
            matrices,
            targets,
            config.kind,
            Dependence(own, experiment_numbers(chosen)),
            level_numbers(chosen),
            folds,
            {ENCODER} if insists else set(),
        )

    insists, choice = settings.outcome_model == "encoder", {}
    loaded = None if config.attends else load_encoder(pipe, settings, len(train))
    if loaded:
        # Whole clusters in a random order, so that a trial on the first rows keeps its experiments whole.
        shuffle = np.random.default_rng(settings.seed).permutation(len(requests))
        order = np.argsort(shuffle[clusters], kind="stable")

        def helps(rows: np.ndarray) -> bool:
            return ENCODER in stack_of(rows).choose(np.ones(len(rows), bool)).parts

        offer_encoder(loaded[0], parts, examples, order, None if insists else helps, workspace)
        choice = {"encoder": settings.base_model, "slowdown": slowdown(loaded[0], pipe, train)}

    stack = stack_of(np.arange(len(requests)))
    blend = stack.choose(known, ~known)
    if loaded and ENCODER in blend.parts:
        model.outcome_encoder, config.outcome_encoder = loaded
    intercept, weights = stack.weights(known, blend)
    mean, scale = config.outcome_mean, config.outcome_scale
    parts.install(config.kind.scaled(intercept, mean, scale), {name: w / scale for name, w in weights.items()})

    predictions, verdict = _cross_validate(stack, known, requests, np.pad(given.unscored, (0, (~known).sum())), pipe)
    # The earliest requests have no past to be judged from, so their scores come from the other folds.
    if np.isnan(predictions[known]).any():
        for learned, checked in Folds(assign_folds(requests, _FOLDS_OF_MANY, settings.seed, clusters)).checks(known):
            missing = checked & np.isnan(predictions)
            predictions[missing] = stack.predict(learned, blend)[missing]
    return OutcomeFit(_scores(predictions[known], pipe), verdict, choice=choice | {"parts": list(blend.parts)})


def _cross_validate(
    stack: Stack, known: np.ndarray, requests: list[Request], unscored: np.ndarray, pipe: PersuasionPipeline
) -> tuple[np.ndarray, dict[str, Any]]:
    """Repeat every choice without each fold, and judge the predictions for it."""
    config, in_time = pipe.model.config, stack.folds.fresh is not None
    predictions, baselines = np.full(len(known), np.nan), Baselines(requests, config)
    rivals = {name: np.zeros(len(known)) for name in baselines.inputs}
    for learned, checked in stack.folds.checks(known):
        if stack.folds.checks(learned):
            predictions[checked] = stack.predict(learned, stack.choose(learned))[checked]
            for name, scores in baselines.scores(baselines.fit(learned)).items():
                rivals[name][checked] = scores[checked]
    if not (judged := ~np.isnan(predictions)).any():
        return predictions, {}
    verdict = judge_scores(
        list(compress(requests, judged)),
        np.where(unscored, np.nan, _scores(predictions, pipe))[judged],
        {name: scores[judged] for name, scores in rivals.items()},
        config,
        stack.folds.numbers[judged],
        1.0 if in_time else _CROSS_VALIDATION_MARGIN,
    )
    return predictions, verdict | {"method": "time" if in_time else "cross-validation"}


def _scores(predictions: np.ndarray, pipe: PersuasionPipeline) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return pipe.model.config.scores(predictions)
