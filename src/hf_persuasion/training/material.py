"""What a run learns from, read and checked before any long work."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..bundled import load_pipeline
from ..data.clusters import cluster_numbers
from ..data.reader import Reader, ReadOptions, with_corpus_context
from ..data.request import Corpus, Request, duplicate_key, ordered_strategies, several, with_outcomes
from ..data.splits import Splits, make_splits
from ..errors import InputError
from ..judging.remembered import as_labelled
from ..judging.tags import tags_of
from ..labelling.codebook import Codebook
from ..labelling.joining import read_labelled
from ..labelling.predictions import Predictor, read_predictors
from ..labelling.strategies import catch_all
from ..models.outcome_kinds import YES_NO
from ..progress import log

_WORDS_OF_A_NAME = re.compile(r"[^\W\d_]{2,}")
# One to learn from, one to choose by, and one to judge.
_FEWEST_PARTS = 3
# A row of zeros has no prediction, so one with no code keeps this much of each.
_TRACE = 1e-6


@dataclass
class Material:
    """`examples` are labelled sentences from the codebook, and `extra` is unlabelled text from elsewhere."""

    corpus: Corpus
    splits: Splits
    definitions: dict[str, str]
    examples: list[Request]
    extra: list[Request]
    agreement: dict[str, Any] | None
    read: ReadOptions
    # The machines whose labels are learned from, their codes, and their mean for each training request, by its `id`.
    predictors: list[str] = field(default_factory=list)
    predicted_codes: list[str] = field(default_factory=list)
    predicted: dict[int, np.ndarray] = field(default_factory=dict)

    @property
    def strategies(self) -> list[str]:
        return ordered_strategies([*self.corpus.requests, *self.examples, Request([], [*self.predicted_codes])])

    @property
    def codebook_alone(self) -> bool:
        return bool(self.examples) and not self.predicted and not any(r.labelled for r in self.splits.train)


def read_material(
    data: Any,
    read: ReadOptions,
    sheets: Any = (),
    codebook: Any = None,
    extra_text: str | None = None,
    predictions: Any = (),
    start_from: str | None = None,
) -> Material:
    if start_from:
        read = as_labelled(read, load_pipeline(start_from, "cpu").model.config)
    read = with_corpus_context(data, read)
    if (read.outcome_column or "outcome").casefold() in [name.casefold() for name in read.context]:
        raise InputError("the outcome column gives the outcome away", "leave it out of the columns named", "context")
    labelled = read_labelled(data, read, sheets, codebook, predictions=predictions)
    corpus, book = labelled.corpus, labelled.codebook
    if book and not (
        corpus.multi_label or catch_all(book.definitions) or any(request.labelled for request in corpus.requests)
    ):
        log.warning("Every sentence will get one of the codes. If some fit none, add a code such as 'other'.")
    splits = make_splits(corpus)
    predictors = read_predictors(corpus, predictions, labelled.codes, read)
    examples = _examples(book, corpus.multi_label) if book else []
    _check_learnable(corpus, splits, bool(examples or predictors))
    extra = _extra_text(extra_text, corpus, read) if extra_text else []
    definitions = book.definitions if book else {}
    material = Material(corpus, splits, definitions, examples, extra, labelled.agreement, labelled.read)
    if predictors:
        _add_predictions(material, predictors)
    return material


def _add_predictions(material: Material, predictors: list[Predictor]) -> None:
    requests, training = material.corpus.requests, set(map(id, material.splits.train))
    votes = np.sum([predictor.matrix.values for predictor in predictors], 0, np.float32)
    if multi_label := material.corpus.multi_label:
        voters = np.array([predictor.matrix.judged for predictor in predictors], np.float32).sum(0)[:, None]
        means = (votes / voters.clip(1)).clip(_TRACE) * (voters > 0)
    else:
        means = votes / votes.sum(1, keepdims=True).clip(1e-9)
    parts = np.split(means, np.cumsum([len(r.sentences) for r in requests]))
    material.predicted = {
        id(r): own for r, own in zip(requests, parts, strict=False) if id(r) in training and own.any()
    }
    material.predictors, material.predicted_codes = [each.name for each in predictors], predictors[0].matrix.codes
    codes, threshold = material.predicted_codes, 0.5 if multi_label else None
    given = np.concatenate([means[:0], *material.predicted.values()])
    if len(set(tags_of(given[given.any(1)], codes, threshold))) < 2:
        raise InputError("the predictions give the training rows fewer than two codes", "have more rows coded")


def _examples(book: Codebook, multi_label: bool) -> list[Request]:
    """Each code's definition, examples and name, as if they were labelled sentences."""
    return [
        Request([text], [several([name]) if multi_label else name])
        for name, definition in book.definitions.items()
        for text in (definition, *book.examples.get(name, ()), " ".join(_WORDS_OF_A_NAME.findall(name)))
        if text
    ]


def _extra_text(data: str, corpus: Corpus, read: ReadOptions) -> list[Request]:
    """Any of the table's own texts may be held out, so none comes in this way."""
    own = {duplicate_key(request.text) for request in corpus.requests}
    return [
        Request(request.sentences)
        for request in Reader(data, ReadOptions(source=read.source, unit=corpus.unit)).corpus().requests
        if request.split in (None, "train") and request.text.strip() and duplicate_key(request.text) not in own
    ]


def _check_learnable(corpus: Corpus, splits: Splits, otherwise_taught: bool) -> None:
    labels = ordered_strategies(corpus.requests)
    if not labels and not otherwise_taught and corpus.outcome is None:
        cause = f"{corpus.name} has no sentence labels and no outcomes"
        raise InputError(cause, "give a codebook, or name the outcome", "outcome_column")
    if labels and not otherwise_taught and len({tag for r in splits.train for tag in r.tags} - {None}) < 2:
        cause = f"{corpus.name}: the training rows use fewer than two different labels"
        raise InputError(cause, "label more requests")
    if corpus.outcome is None:
        return
    if len(everything := {request.outcome for request in corpus.requests} - {None}) == 1:
        raise InputError(f"{corpus.name}: every row has the one outcome {everything.pop():g}", "add rows with another")
    known = with_outcomes(splits.train)
    counts = Counter(request.outcome for request in known)
    if len(counts) < 2 or (corpus.kind is YES_NO and min(counts.values()) < 2):
        raise InputError(f"{corpus.name}: too few training rows have each outcome", "add rows")
    if not splits.test and len(set(cluster_numbers(known))) < _FEWEST_PARTS:
        cause = (
            f"{corpus.name}: copies of a text and rows of one group are held out together, which leaves too few parts"
        )
        raise InputError(cause, "add rows, or group by a column with more values")
    if known[0].time is not None and len({request.time for request in known}) < _FEWEST_PARTS:
        raise InputError(
            f"{corpus.name}: the rows have too few different times", "name another column, or none", "time"
        )
    experiments = Counter(within for within, _ in {(r.within, r.outcome) for r in known if r.within is not None})
    if experiments and max(experiments.values()) < 2:
        cause = f"{corpus.name}: no experiment has two versions whose outcomes differ"
        raise InputError(cause, "name the column that versions of one experiment share", "within")
