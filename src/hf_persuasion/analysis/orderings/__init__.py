"""Which orderings of strategies go with success: the adjusted ranking, and the papers' own views beside it."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...bundled import DEFAULT_MODEL, Model, as_pipeline, model_name
from ...data.clusters import cluster_numbers
from ...data.reader import Reader, ReadOptions, with_corpus_context
from ...data.request import Corpus, Request, ordered_strategies
from ...errors import InputError
from ...files import PathLike
from ...judging.reading_once import reading_once
from ...judging.tags import predicted_tags
from ...judging.training_rows import was_seen
from ...labelling.joining import read_labelled
from ...labelling.strategies import folded_into, folding_note
from ...models.pipeline_persuasion import PersuasionPipeline
from ...models.reasons import FAMILIAR
from ...phrasing import counted
from ..adjustment import Adjustment
from ..preparation import cluster_note, cut_to, unfamiliar_note, written_before
from ..report import report_folder, write_report
from ..report.page import Page
from ..scale import Scale, check_scale
from ..source import LEFT_OUT, Source, codebook_of_tags, input_files, set_aside_note
from . import paper_views
from .page import page
from .paper_views import PaperViews
from .ranking import rank_patterns

# The 2020 paper's method needs its model's attention to strategy against content.
PAPER_MODEL = "persuasion-vae"

_MIN_ATTENDED = 100


@dataclass
class Orderings:
    """`requests` are those behind `patterns`, with every sentence tagged. `notes` say what was left out and why."""

    FILES: ClassVar[tuple[str, ...]] = (
        *("patterns.csv", "transitions.csv", "triplets.csv", "usage.csv"),
        *("orderings.svg", "effects.svg", "transitions.svg", "triplets.svg"),
    )

    source: Source
    scale: Scale
    requests: list[Request]
    model_labelled: int
    clusters: int
    patterns: pd.DataFrame
    transitions: pd.DataFrame
    adjusted_for: list[str]
    # The strategy that single ones are set against, where requests seldom use several.
    reference: str | None
    paper: PaperViews | None
    notes: list[str]

    def page(self) -> Page:
        return page(self)


def orderings(
    data: Any,
    model: Model | None = None,
    read: ReadOptions | None = None,
    seed: int = 0,
    *,
    labels: Any = (),
    codebook: Any = None,
    scale: str | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    device: Any = None,
) -> Orderings:
    """Without a `model`, persuasion-appeals gives missing tags and persuasion-vae the papers' views.

    `labels` are filled sheets, which join any labels in `data`. With an `output` folder, write the report there.
    """
    files = input_files(data, labels, codebook)
    if output is not None:
        report_folder(Orderings, output, files, overwrite)
    if read and read.prediction_column and model is None:
        cause = "orderings are found in people's labels and a model's tags, and not in a column of predictions"
        raise InputError(cause, "give that column to `train`, and then give its model", "model")
    labelled = read_labelled(data, with_corpus_context(data, read or ReadOptions()), labels, codebook, comparable=True)
    corpus, notes = _with_outcomes(labelled.corpus)
    check_scale(corpus, scale)
    notes += labelled.notes
    pipe = reading_once(as_pipeline(model or DEFAULT_MODEL, device))
    same_codebook = set(ordered_strategies(corpus.requests)) <= set(pipe.model.config.strategies)
    kept = written_before(corpus.requests, notes)
    # A model knows its training rows by their whole text, and the statistics see only what came before the outcome.
    wholes = [request for request, mask in zip(corpus.requests, kept, strict=True) if mask.any()]
    before = [cut_to(request, mask) for request, mask in zip(corpus.requests, kept, strict=True) if mask.any()]
    if emptied := len(corpus.requests) - len(before):
        notes.append(f"{LEFT_OUT} {counted(emptied, 'request')} with no text from before the outcome.")
    requests, model_tagged = _fully_tagged(before, was_seen(pipe, wholes, "tagger"), pipe, same_codebook, notes)
    if not requests:
        raise InputError(
            f"{corpus.name}: no request is left to analyse. {' '.join(notes)}", "give more, or another model", "model"
        )

    sequences: list[Any] = [request.strategies for request in requests]
    outcomes, clusters = np.array([request.outcome for request in requests]), cluster_numbers(requests)
    compared = Scale.of(corpus, outcomes, scale)
    adjustment = Adjustment.of(requests, compared.targets(outcomes), clusters)
    if np.ptp(model_tagged.astype(int)):
        adjustment.design = adjustment.design.holding(model_tagged)
        adjustment.names.append("source of labels")
    patterns, reference = rank_patterns(sequences, outcomes, adjustment, seed)
    notes += cluster_note(clusters) + unfamiliar_note(pipe, list(compress(requests, model_tagged)))
    paper = _paper_views(before, wholes, pipe if model else as_pipeline(PAPER_MODEL, device)) if same_codebook else None
    result = Orderings(
        Source.of(
            labelled.corpus, pipe, codebook_of_tags(labelled, pipe, model_tagged.mean() < 0.5, notes), seed, files
        ),
        compared,
        requests,
        int(model_tagged.sum()),
        int(clusters.max()) + 1,
        patterns,
        paper_views.transitions(sequences),
        adjustment.names,
        reference,
        paper,
        notes,
    )
    if output is not None:
        write_report(result, output, overwrite)
    return result


def read_with_outcomes(
    data: Any, read: ReadOptions | None, context_kinds: dict[str, str] | None = None
) -> tuple[Corpus, list[str]]:
    return _with_outcomes(Reader(data, read).corpus(context_kinds=context_kinds))


def unseen(requests: list[Request], pipe: PersuasionPipeline, level: str) -> list[Request]:
    return list(compress(requests, ~was_seen(pipe, requests, level)))


def _with_outcomes(corpus: Corpus) -> tuple[Corpus, list[str]]:
    usable = [request for request in corpus.requests if request.outcome is not None and request.text.strip()]
    if not usable:
        raise InputError(f"{corpus.name} has no outcomes", "name their column", "outcome_column")
    if len({request.outcome for request in usable}) < 2:
        raise InputError(f"{corpus.name} has one outcome", "add rows with another")
    unusable = len(corpus.requests) - len(usable)
    notes = [f"{LEFT_OUT} {counted(unusable, 'request')} with no text or no outcome."] if unusable else []
    return replace(corpus, requests=usable), notes + set_aside_note(corpus)


def _fully_tagged(
    requests: list[Request], seen: np.ndarray, pipe: PersuasionPipeline, same_codebook: bool, notes: list[str]
) -> tuple[list[Request], np.ndarray]:
    """Fill in missing tags, and say which requests needed it."""
    own = np.array([all(request.tags) for request in requests], dtype=bool)
    usable = list(compress(requests, ~own & ~seen & same_codebook))
    if left_out := int((~own).sum()) - len(usable):
        why = (
            "the model's tagger learned from their outcomes, which could inflate a finding. A tagger trained without "
            "outcomes lets every request be used"
            if same_codebook
            else "they lack labels and the model tags other strategies. A model trained on your labels can tag them"
        )
        notes.append(f"{LEFT_OUT} {counted(left_out, 'request')}, because {why}.")
    # People's labels and the model's tags are counted together, so they need one codebook.
    folded = folded_into(ordered_strategies(requests), pipe.model.config.strategies)
    if folded and usable:
        notes.append(folding_note(folded))
    filled = [
        replace(request, strategies=[tag or folded.get(g, g) for tag, g in zip(request.tags, guesses, strict=True)])
        for request, guesses in zip(usable, predicted_tags(pipe, usable), strict=True)
    ]
    return [*compress(requests, own), *filled], np.arange(own.sum() + len(filled)) >= own.sum()


def _paper_views(requests: list[Request], wholes: list[Request], pipe: PersuasionPipeline) -> PaperViews | None:
    """None if the model has no outcome, or learned from every one of these."""
    held_out = list(compress(requests, ~was_seen(pipe, wholes, "outcome")))
    if pipe.model.config.outcome is None or not held_out:
        return None
    reading = paper_views.Reading.of(held_out, pipe)
    triplets = paper_views.attended_triplets(reading)
    table = paper_views.triplet_table(reading, triplets)
    return PaperViews(
        table,
        paper_views.triplet_summary(triplets, table),
        paper_views.strategy_usage(reading),
        paper_views.attended_words(reading, pipe),
        model_name(pipe),
        _attention_doubt(reading.predictions.reasons, pipe),
    )


def _attention_doubt(reasons: np.ndarray, pipe: PersuasionPipeline) -> str | None:
    if not pipe.model.config.attends:
        return f"{model_name(pipe)} adds up words, and does not weigh sentences against each other"
    if len(reasons) < _MIN_ATTENDED:
        return f"they take {_MIN_ATTENDED} requests that {model_name(pipe)} was not trained on"
    if (reasons == FAMILIAR).mean() < 0.5:
        return f"{model_name(pipe)} gives no score for most of these requests"
    return None
