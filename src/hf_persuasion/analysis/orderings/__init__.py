"""Which orderings of strategies go with success: the adjusted ranking, and the papers' own views beside it."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ...bundled import DEFAULT_MODEL, Model, as_pipeline, model_name
from ...data.clusters import cluster_numbers
from ...data.reader import ReadOptions, with_corpus_context
from ...data.request import Corpus, Request, ordered_strategies
from ...errors import InputError
from ...files import PathLike
from ...judging.reading_once import reading_once
from ...judging.remembered import as_labelled
from ...judging.tags import predicted_tags
from ...judging.training_rows import PRIVATE_FILE, was_seen
from ...labelling.joining import read_labelled
from ...labelling.strategies import folded_into, folding_note
from ...models.pipeline_persuasion import PersuasionPipeline
from ...models.reasons import FAMILIAR
from ...phrasing import counted
from ..adjustment import Adjustment
from ..nouns import Nouns
from ..preparation import (
    as_remembered,
    cluster_note,
    context_notes,
    cut_to,
    lost_record,
    outcomes_in_tags,
    unfamiliar_note,
    unlike_the_labels,
    written_before,
)
from ..report import report_folder, write_report
from ..report.page import Page
from ..scale import Scale, check_scale
from ..source import LEFT_OUT, Source, codebook_of_tags, input_files, set_aside_note
from . import paper_views
from .page import page
from .paper_views import PaperViews
from .ranking import rank_patterns
from .steps import Steps, has_sides, steps_of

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
    steps: list[Steps]
    multi_label: bool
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
    read = with_corpus_context(data, read or ReadOptions())
    if model is not None:
        model = as_pipeline(model, device)
        read = as_labelled(read, model.model.config)
    labelled = read_labelled(data, read, labels, codebook, comparable=True)
    if (nouns := Nouns.of(labelled.corpus)).undivided:
        raise InputError(
            "a message that is labelled whole has no order of strategies",
            "label its sentences; or for the strategies that go with the outcome, use `estimate`",
        )
    corpus, notes = usable_outcomes(labelled.corpus)
    check_scale(corpus, scale)
    notes += labelled.notes + context_notes(corpus.requests)
    pipe = reading_once(as_pipeline(model or DEFAULT_MODEL, device))
    unfit = unlike_the_labels(pipe.model.config, corpus.multi_label, nouns)
    if not set(ordered_strategies(corpus.requests)) <= set(pipe.model.config.strategies):
        unfit = "tags other strategies"
    kept = written_before(corpus.requests, notes, nouns)
    # A model knows its training rows by their whole text, and the statistics see only what came before the outcome.
    wholes = [request for request, mask in zip(corpus.requests, kept, strict=True) if mask.any()]
    wholes = as_remembered(wholes, labelled.corpus, pipe.model.config)
    before = [cut_to(request, mask) for request, mask in zip(corpus.requests, kept, strict=True) if mask.any()]
    if emptied := len(corpus.requests) - len(before):
        notes.append(f"{LEFT_OUT} {counted(emptied, nouns.whole)} with no text from before the outcome.")
    requests, model_tagged = _fully_tagged(before, outcomes_in_tags(pipe, wholes), pipe, unfit, notes, nouns)
    if not requests:
        raise InputError(
            f"{corpus.name}: no {nouns.whole} is left to analyse. {' '.join(notes)}",
            "give more, or another model",
            "model",
        )

    sides = has_sides(requests)
    sequences = [steps_of(request.tags, request.speakers if sides else None) for request in requests]
    outcomes, clusters = np.array([request.outcome for request in requests]), cluster_numbers(requests)
    compared = Scale.of(corpus, outcomes, scale)
    adjustment = Adjustment.of(requests, compared.targets(outcomes), clusters, nouns.unit)
    if np.ptp(model_tagged.astype(int)):
        adjustment.design = adjustment.design.holding(model_tagged)
        adjustment.names.append("source of labels")
    patterns, reference = rank_patterns(sequences, outcomes, adjustment, seed)
    notes += cluster_note(clusters, nouns) + unfamiliar_note(pipe, list(compress(requests, model_tagged)))
    # The papers' views are of one writer's sentences, with one strategy each.
    as_in_papers = not (unfit or corpus.multi_label) and nouns == Nouns()
    paper = _paper_views(before, wholes, pipe if model else as_pipeline(PAPER_MODEL, device)) if as_in_papers else None
    result = Orderings(
        Source.of(
            labelled.corpus, pipe, codebook_of_tags(labelled, pipe, model_tagged.mean() < 0.5, notes), seed, files
        ),
        compared,
        requests,
        sequences,
        corpus.multi_label,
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


def usable_outcomes(corpus: Corpus) -> tuple[Corpus, list[str]]:
    usable = [request for request in corpus.requests if request.outcome is not None and request.text.strip()]
    if not usable:
        raise InputError(f"{corpus.name} has no outcomes", "name their column", "outcome_column")
    if len({request.outcome for request in usable}) < 2:
        raise InputError(f"{corpus.name} has one outcome", "add rows with another")
    unusable = len(corpus.requests) - len(usable)
    notes = [f"{LEFT_OUT} {counted(unusable, Nouns.of(corpus).whole)} with no text or no outcome."] if unusable else []
    return replace(corpus, requests=usable), notes + set_aside_note(corpus)


def _fully_tagged(
    requests: list[Request],
    seen: np.ndarray,
    pipe: PersuasionPipeline,
    unfit: str | None,
    notes: list[str],
    nouns: Nouns,
) -> tuple[list[Request], np.ndarray]:
    """Fill in missing tags, and say which requests needed it. `unfit` says why the model cannot, if so."""
    own = np.array([all(request.tags) for request in requests], dtype=bool)
    usable = list(compress(requests, ~own & ~seen & (not unfit)))
    if left_out := int((~own).sum()) - len(usable):
        if unfit:
            why = f"they lack labels and the model {unfit}. A model trained on your labels can tag them"
        elif lost_record(pipe):
            why = (
                f"the model has no {PRIVATE_FILE} to show that its tagger did not learn from their outcomes, which "
                "could inflate a finding. Use the copy of the model that has that file"
            )
        else:
            why = (
                "the model's tagger learned from their outcomes, which could inflate a finding. A tagger trained "
                f"without outcomes lets every {nouns.whole} be used"
            )
        notes.append(f"{LEFT_OUT} {counted(left_out, nouns.whole)}, because {why}.")
    # People's labels and the model's tags are counted together, so they need one codebook.
    config = pipe.model.config
    folded: dict[Any, str] = {} if config.multi_label else folded_into(ordered_strategies(requests), config.strategies)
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
    if lost_record(pipe):
        return f"{model_name(pipe)} has no {PRIVATE_FILE} to say which requests it was trained on"
    return None
