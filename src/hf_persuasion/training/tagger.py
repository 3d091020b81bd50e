"""Trains the tagger on every label, and measures it on the test split or else by cross-validation."""

import copy
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ..data.clusters import cluster_numbers
from ..data.request import Request
from ..data.splits import Splits, assign_folds, label_counts
from ..judging.evaluation import score_tags
from ..judging.tags import TagTally
from ..judging.training_rows import NO_FOLD, was_seen
from ..models.modeling_persuasion import UNLABELLED, PersuasionModel
from ..models.modeling_vae import VaeModel
from ..models.pipeline_persuasion import PersuasionPipeline
from .examples import Examples
from .loop import Workspace
from .recipes import convolves, fit_sentences
from .settings import WORD_LAYERS, Settings
from .teacher import Lessons, fine_tunes, teach
from .teacher.pool import count_sentences, first_sentences, made_up

FOLDS = 4
# Short of this many sentences, made-up ones fill in.
_ENOUGH_SENTENCES = 3000
# More requests that teach only through their outcome or their words barely help the tags.
_MAX_UNTAUGHT_REQUESTS = 3000


@dataclass
class TaggerFit:
    """`folds` lines up with `labelled`, and `fold_weights` holds the tagger that never saw each fold."""

    labelled: list[Request] = field(default_factory=list)
    saw_outcomes: list[Request] = field(default_factory=list)
    folds: list[int] = field(default_factory=list)
    fold_weights: list[dict[str, np.ndarray]] = field(default_factory=list)
    verdict: dict[str, Any] | None = None


class _Course(NamedTuple):
    """The requests that one student learns from, and examples whose labels and lessons come from those alone."""

    mask: np.ndarray
    examples: Examples


class TaggerTraining:
    """`extra` is further text, and `examples` are labelled sentences from the codebook.

    `start` is the checkpoint that the model came from. If it has the same labels, it is the teacher.
    """

    def __init__(
        self,
        pipe: PersuasionPipeline,
        splits: Splits,
        extra: list[Request],
        examples: list[Request],
        start: PersuasionPipeline | None,
        settings: Settings,
        workspace: Workspace,
    ) -> None:
        self.pipe, self.splits, self.start, self.settings, self.workspace = pipe, splits, start, settings, workspace
        self.self_taught = start is not None and start.model.config.strategies == pipe.model.config.strategies
        self.has_teacher = self.self_taught or settings.teacher is not None
        # A fold is a half-fold's number modulo FOLDS. Copies of a labelled request go where it goes.
        clusters, train = cluster_numbers(splits.train), splits.train
        near_labels = np.isin(clusters, clusters[[request.labelled for request in train]])
        halves = np.where(near_labels, assign_folds(train, 2 * FOLDS, settings.seed), NO_FOLD).tolist()
        self.half_of = {id(request): half for request, half in zip(train, halves, strict=True)}
        self.labelled = [request for request in train if request.labelled]
        self.requests, self.real, self.taught = self._gather(examples, extra)
        self.examples = Examples.encode(self.requests, pipe.tokenizer, pipe.model.config)
        self.validation = Examples.encode(
            [r for r in splits.validation if r.labelled], pipe.tokenizer, pipe.model.config
        )

    def run(self) -> TaggerFit:
        halves = np.array([self.half_of.get(id(request), NO_FOLD) for request in self.requests])
        folds = np.where(halves == NO_FOLD, NO_FOLD, halves % FOLDS)
        test = self._unseen([request for request in self.splits.test if request.labelled])
        present = np.unique(folds[: len(self.labelled)]).tolist()
        checked = [] if test or len(present) < 2 else present
        masks = [folds != fold for fold in checked]
        whole, *others = self._courses([np.ones(len(folds), bool), *masks, *(m & (halves < FOLDS) for m in masks)])

        fit = TaggerFit(self.labelled)
        if checked:
            courses = dict(zip(checked, zip(others[: len(checked)], others[len(checked) :], strict=True), strict=True))
            fit = self._cross_validate(folds[: len(self.labelled)], courses)
        self._train("tagger", self.pipe.model, whole).requires_grad_(True)
        if test:
            fit.verdict = (score_tags(self.pipe, test) or {}) | {"method": "test"}
        if self.settings.joint:
            fit.saw_outcomes = [request for request in self.requests if request.outcome is not None]
        return fit

    def _train(self, name: str, model: PersuasionModel, course: _Course) -> PersuasionModel:
        examples = course.examples
        teaches = examples.batch.requests.total(examples.lessons.any(1) | (examples.strategies >= 0)) > 0
        rows = np.flatnonzero(course.mask & (teaches | (np.arange(len(examples)) >= self.taught)))
        fit_sentences(name, model, examples.select(rows), self.validation, self.settings, self.workspace)
        return model.eval()

    def _cross_validate(self, folds: np.ndarray, courses: dict[int, tuple[_Course, _Course]]) -> TaggerFit:
        """Each fold has a course without it, and one with only half of the other labels, for the learning curve."""
        model, held = self.pipe.model, self.examples.select(np.arange(len(self.labelled)))
        guesses = np.full((3, len(held.strategies)), UNLABELLED)
        weights: list[dict[str, np.ndarray]] = []
        for fold, (without, halved) in courses.items():
            own = np.flatnonzero(folds[held.batch.requests.owner] == fold)
            # A slow tagger is measured on one fold alone.
            if convolves(model.config) or not weights:
                student = self._train(f"fold {fold + 1}", copy.deepcopy(model), without)
                guesses[0, own] = _tags(student, held)[own]
                weights.append({k: v.numpy(force=True) for k, v in student.named_parameters() if v.requires_grad})
            if self.has_teacher and not self.self_taught:
                guesses[1:, own] = [course.examples.lessons[own].argmax(1) for course in (without, halved)]
            elif convolves(model.config) and (halved.examples.strategies >= 0).any():
                student = self._train(f"half of fold {fold + 1}", copy.deepcopy(model), halved)
                guesses[1:, own] = guesses[0, own], _tags(student, held)[own]
        verdict = self._verdict(held, guesses, len(weights) == len(courses))
        if list(courses) != list(range(len(weights))):
            return TaggerFit(self.labelled, verdict=verdict)
        return TaggerFit(self.labelled, folds=folds.tolist(), fold_weights=weights, verdict=verdict)

    def _gather(self, examples: list[Request], extra: list[Request]) -> tuple[list[Request], int, int]:
        """Give the requests to learn from, labelled first; how many are the table's own; and how many are taught."""
        settings, model, rng = self.settings, self.pipe.model, np.random.default_rng(0)
        train, limit = self.splits.train, settings.teacher_sentences
        rest = [train[row] for row in rng.permutation(len(train)) if not train[row].labelled]
        requests = self.labelled + examples
        real = len(requests)
        if self.has_teacher:
            added = first_sentences(rest, limit - count_sentences(requests))
            requests, rest, real = requests + added, rest[len(added) :], real + len(added)
            # Where a fast teacher labels the rest, a fast student can have three times the text.
            plenty = settings.encoder in WORD_LAYERS and (
                self.self_taught or fine_tunes(label_counts(requests).total(), settings)
            )
            more, total = (2 * limit, 3 * limit) if plenty else (limit, min(limit, _ENOUGH_SENTENCES))
            added = first_sentences(rest + extra, more - count_sentences(requests))
            halves = [self.half_of.get(id(request), NO_FOLD) for request in requests]
            invented = made_up(requests, halves, total - count_sentences(requests + added), rng)
            self.half_of |= {id(request): half for request, half in invented}
            requests, rest = requests + added + [request for request, _ in invented], rest[len(added) :]
        # An unlabelled request teaches the VAE through its text, and the joint model through its outcome.
        untaught = [r for r in rest if isinstance(model, VaeModel) or (settings.joint and r.outcome is not None)]
        most = len(requests) // 8 if settings.encoder not in WORD_LAYERS else _MAX_UNTAUGHT_REQUESTS
        return requests + untaught[: None if settings.preset == "paper" else most], real, len(requests)

    def _courses(self, masks: list[np.ndarray]) -> list[_Course]:
        train = self.examples
        label_sets = [np.where(m.repeat(train.batch.requests.lengths), train.strategies, UNLABELLED) for m in masks]
        probabilities, hints = self._lessons(label_sets, train)
        return [
            _Course(mask, replace(train, strategies=labels, lessons=lessons, hints=hints))
            for mask, labels, lessons in zip(masks, label_sets, probabilities, strict=True)
        ]

    def _lessons(self, label_sets: list[np.ndarray], train: Examples) -> Lessons:
        taught = self.requests[: self.taught]
        count, strategies = count_sentences(taught), self.pipe.model.config.strategies
        untaught = ((0, len(train.strategies) - count), (0, 0))
        if self.start and self.self_taught:
            own = np.pad(self.start.predictions({"sentences": r.sentences} for r in taught).probabilities, untaught)
            return Lessons([own * (labels < 0)[:, None] for labels in label_sets], train.hints)
        if not self.has_teacher:
            return Lessons([train.lessons] * len(label_sets), train.hints)
        sentences, real = [s for request in taught for s in request.sentences], count_sentences(taught[: self.real])
        given = teach(sentences, real, [each[:count] for each in label_sets], strategies, self.settings, self.workspace)
        return Lessons([np.pad(each, untaught) for each in given.probabilities], np.pad(given.hints, untaught))

    def _verdict(self, held: Examples, guesses: np.ndarray, every_fold: bool) -> dict[str, Any] | None:
        """`guesses` are the fold taggers', and then the two points of the learning curve."""
        names, segments = self.pipe.model.config.strategies, held.batch.requests
        unseen = set(map(id, self._unseen(self.labelled)))
        fresh = np.array([id(request) in unseen for request in self.labelled])

        def measured(*rows: np.ndarray) -> Any:
            chosen = fresh & (rows[-1][segments.starts] >= 0)
            if not (requests := list(compress(self.labelled, chosen))):
                return None
            tags = [
                [[names[n] for n in part] for part in compress(np.split(row, segments.ends[:-1]), chosen)]
                for row in rows
            ]
            ours, *rival = (TagTally([r.tags for r in requests], each, cluster_numbers(requests)) for each in tags)
            return ours.lead_over(*rival) if rival else ours.metrics()

        figures = measured(guesses[0])
        method = "cross-validation" if every_fold else "one fold"
        return figures and figures | {"method": method, "gain_from_doubling": measured(guesses[1], guesses[2])}

    def _unseen(self, requests: list[Request]) -> list[Request]:
        """Those whose labels the starting checkpoint did not learn."""
        return list(compress(requests, ~was_seen(self.start, requests, "labels"))) if self.start else requests


def _tags(model: PersuasionModel, examples: Examples) -> np.ndarray:
    return examples.read_sentences(model).logits.argmax(1).cpu().numpy()
