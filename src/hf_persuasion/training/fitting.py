"""From split requests to a finished model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..bundled import DEFAULT_MODEL, load_pipeline
from ..data.request import Corpus, Request, ordered_strategies, with_outcomes
from ..data.splits import Splits
from ..models.configuration_persuasion import TASK
from ..models.modeling_persuasion import PersuasionModel
from ..models.modeling_vae import VaeModel
from ..models.pipeline_persuasion import PersuasionPipeline
from ..models.tokenization_persuasion import PersuasionTokenizer
from .building import continued_model, describe_outcome, new_model, remember
from .calibration import calibrate
from .examples import Examples
from .linear import fit_linear
from .loop import Workspace
from .settings import Settings
from .stages import fit_requests, fit_sentences
from .teacher import choose_pool, practice_text, teach

# More of these barely help the tags, and every request that the tagger has not seen stays usable by `orderings`.
_MAX_UNTAUGHT_REQUESTS = 3000


class Fitter:
    """`extra` is unlabelled text from elsewhere for the teacher to label."""

    def __init__(
        self, corpus: Corpus, splits: Splits, settings: Settings, workspace: Workspace, extra: Sequence[Request] = ()
    ) -> None:
        self.corpus, self.settings, self.workspace = corpus, settings, workspace
        self.labels = ordered_strategies(splits.train + splits.validation + splits.test)
        start = settings.start_from
        if not start and not self.labels:
            start = "persuasion-vae" if settings.arch == "vae" else DEFAULT_MODEL
        self.start_name = start
        self.start = load_pipeline(start, workspace.accelerator.device) if start else None
        self.keeps_labels = self.start is not None and set(self.labels) <= set(self.start.model.config.strategies)
        self.strategies = self.start.model.config.strategies if self.start and self.keeps_labels else self.labels

        # Chosen once, so that a refit finds the teacher's features in the cache.
        rng, limit = np.random.default_rng(0), settings.teacher_sentences
        self.has_teacher = bool(self.labels) and (self.keeps_labels or settings.teacher is not None)
        self.pool, self.rest = choose_pool(splits.train, limit, rng) if self.has_teacher else ([], splits.train)
        self.practice = practice_text(self.pool, [*self.rest, *extra], settings, rng) if self.has_teacher else []

    def add_labels(self, requests: list[Request]) -> None:
        """Learn these requests' labels too. Their outcomes stay unseen, to calibrate on."""
        labelled = [replace(request, outcome=None) for request in requests if request.labelled]
        self.pool, self.rest = (self.pool + labelled, self.rest) if self.has_teacher else ([], self.rest + labelled)

    def fit_tagger(self, name: str, validation: list[Request]) -> PersuasionPipeline:
        settings, requests = self.settings, self.pool + self.rest
        tokenizer: Any
        outcome = describe_outcome(requests, self.corpus.outcome, self.corpus.positive)
        if self.start:
            model, tokenizer = continued_model(self.start, settings, self.strategies, outcome)
        else:
            model, tokenizer = new_model(settings, requests, self.strategies, outcome)
        model.to(self.workspace.accelerator.device)
        if self.labels:
            self._learn_tags(name, model, tokenizer, validation)
        return PersuasionPipeline(model=model.eval(), tokenizer=tokenizer, task=TASK, device=model.device)

    def fit_outcome(self, pipe: PersuasionPipeline, validation: list[Request]) -> None:
        model, requests = pipe.model, self.pool + self.rest
        remember(model, "outcome", requests)
        if model.config.outcome is None:
            return
        train, held_out = (
            Examples.encode(with_outcomes(part), pipe.tokenizer, model.config) for part in (requests, validation)
        )
        train.states, held_out.states = train.read_sentences(model), held_out.read_sentences(model)
        fit_requests(model, train, held_out, self.workspace)
        fit_linear(model, train)
        calibrate(model, held_out)

    def _learn_tags(
        self, name: str, model: PersuasionModel, tokenizer: PersuasionTokenizer, validation: list[Request]
    ) -> None:
        settings, vae = self.settings, isinstance(model, VaeModel)
        # An unlabelled request teaches the VAE through its text, and the other model through its outcome.
        untaught = [r for r in self.rest if not r.labelled and (vae or r.outcome is not None)]
        labelled = [request for request in self.rest if request.labelled]
        if getattr(model.config, "sentence_encoder", None):
            untaught = untaught[: len(self.pool + labelled) // 8]
        elif settings.preset != "paper":
            untaught = untaught[:_MAX_UNTAUGHT_REQUESTS]
        taught = self.pool + self.practice
        requests = taught + labelled + untaught
        train = Examples.encode(requests, tokenizer, model.config)
        if taught:
            if self.start and self.keeps_labels:
                lessons = self.start.predictions({"sentences": r.sentences} for r in taught).probabilities
                lessons[train.strategies[: len(lessons)] >= 0] = 0
            else:
                lessons = teach(self.pool, self.practice, self.strategies, settings, self.workspace)
            train.lessons[: len(lessons)] = lessons
        held_out = Examples.encode([request for request in validation if request.labelled], tokenizer, model.config)
        fit_sentences(name, model, train, held_out, settings, self.workspace)
        if not vae:
            remember(model, "tagger", with_outcomes(requests))
