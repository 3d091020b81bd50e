"""Each strategy's share and its association with the outcome, corrected for the tagger's errors.

torch and scikit-learn are slow to load and shares from predictions need neither, so they are imported where used.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...data.formats import column_key
from ...data.giveaways import suspects
from ...data.reader import ReadOptions, with_corpus_context
from ...data.request import Corpus, Request
from ...errors import InputError
from ...files import PathLike
from ...labelling.joining import Labelled, read_labelled, read_labels
from ...labelling.marks import as_list
from ...labelling.predictions import Predictor, read_predictors
from ...phrasing import counted, listed
from ..nouns import Nouns
from ..preparation import context_notes, unfamiliar_note, written_before
from ..report import report_folder, write_report
from ..scale import Scale, check_scale
from ..source import Source, codebook_of_tags, input_files, set_aside_note
from . import phrases
from .doubts import doubt_about, label_notes
from .groups import groups_of, time_note
from .labels import Labels
from .periods import Periods
from .planning import checked_width, more_to_label
from .predictor_tags import predictor_tags
from .result import Estimates
from .tables import EFFECT_COLUMNS, Outcomes, Tagged, share_tables
from .tags import OTHER_STRATEGIES, Tags, only_a_hint
from .together import together_table
from .trends import Trends

if TYPE_CHECKING:
    from ...bundled import Model

_MIN_OUTCOMES = 30


def estimate(
    data: Any,
    model: "Model | None" = None,
    read: ReadOptions | None = None,
    seed: int = 0,
    *,
    labels: Any = (),
    codebook: Any = None,
    predictions: Any = (),
    by: str | None = None,
    scale: str | None = None,
    width: float | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    device: Any = None,
) -> Estimates:
    """`labels` are filled sheets, which join any labels in `data`. With an `output` folder, write the report there.

    `predictions` are files of labels that a machine gave. With those or a prediction column, no model is loaded.
    """
    files, width = input_files(data, [*as_list(labels), *as_list(predictions)], codebook), checked_width(width)
    if output is not None:
        report_folder(Estimates, output, files, overwrite)
    read = with_corpus_context(data, read or ReadOptions())
    if model is not None and (read.prediction_column or as_list(predictions)):
        raise InputError(
            "the sentences are tagged either by a model or by predictions", "name no model, or no predictions"
        )
    if model is not None:
        from ...bundled import as_pipeline
        from ...judging.remembered import as_labelled

        model = as_pipeline(model, device)
        read = as_labelled(read, model.model.config)
    by_speaker = bool(by) and column_key(by) == column_key(_speaker_column(read, labels, codebook, predictions) or "")
    if by_speaker and read.learned:
        read = replace(read, learned=read.learned._replace(speaker=None))
    kinds = {by: "category"} if by and not by_speaker else {}
    labelled = read_labelled(
        data, read, labels, codebook, predictions=predictions, comparable=True, context_kinds=kinds
    )
    corpus, known = labelled.corpus, _labels_of(labelled)
    requests = known.requests
    check_scale(corpus, scale)
    groups, names = _groups(known, by, by_speaker, labelled.one_sided) if by else (None, [])
    on_context = _free_of_groups(requests, by) if by and kinds else []
    on_context += context_notes(requests)
    periods = Periods.of([request.time for request in requests]) if read.time else None
    parts = {} if groups is None or by_speaker else {str(by): groups[known.sentences.starts]}
    parts |= {str(read.time): periods.thirds} if periods else {}
    if predictors := read_predictors(corpus, predictions, labelled.codes, read, quiet=True):
        known.strategies = predictors[0].tags.codes
        tagging = predictor_tags(_without_blanks(predictors, corpus), known, seed, read.trust_labels)
    else:
        from .model_tags import model_tags

        known, tagging = model_tags(model, device, labelled, known, seed, read.trust_labels)
    doubt = doubt_about(known, labelled, tagging, parts, seed, read.trust_labels)
    if doubt and tagging.only_a_hint:
        raise only_a_hint(tagging.only_a_hint, doubt)
    # Where nothing is corrected, only the counted tags matter.
    unfit = None if doubt and tagging.unfit != OTHER_STRATEGIES else tagging.unfit
    tagger = tagging.counted if doubt or predictors else tagging.crossfitted
    stands_in = any(use.unfit and use.name == tagger.name for use in tagging.uses)
    notes = labelled.notes + tagging.notes + label_notes(known, corpus, doubt is None) + on_context
    if tagging.only_a_hint and not unfit:
        notes.append(f"The model {tagging.only_a_hint}, so its tags are only a hint, which the labels correct.")
    if doubt and not unfit and tagging.pipe:
        notes += unfamiliar_note(tagging.pipe, requests)
    tagged = _tagged(known, tagging, doubt is None, notes)
    book = codebook_of_tags(labelled, tagging.pipe, doubt is None or known.known.mean() > 0.5, notes)
    result = Estimates(
        Source.of(corpus, tagging.pipe or listed([own.name for own in predictors]), book, seed, files),
        *share_tables(tagged, groups, names),
        effects=pd.DataFrame(columns=EFFECT_COLUMNS).astype({"confirmed": bool}),
        phrases=pd.DataFrame(columns=phrases.COLUMNS).astype({"confirmed": bool}),
        together=together_table(tagged),
        by=by,
        by_speaker=by_speaker,
        doubt=doubt,
        unfit_model=unfit,
        requests=len(requests),
        clusters=int(known.clusters.max()) + 1,
        sentences=len(known.known),
        labelled_requests=int(known.touched.sum()),
        labelled_sentences=int(known.known.sum()),
        skipped_sentences=int(known.skipped.sum()),
        tagger=tagger.name,
        untaggable=[code for code in known.strategies if code not in tagger.codes],
        accuracy=None if doubt or known.known.all() or stands_in else known.accuracy(tagger),
        predictors=tagging.uses,
        commonest=known.commonest,
        draws=labelled.drawn.draws,
        agreement=labelled.agreement,
        settled=labelled.settled,
        set_aside=labelled.set_aside,
        about_tagger=tagging.about,
        notes=notes,
        tagged=tagged,
        width=width,
        trends=Trends.of(str(read.time), periods, tagged) if periods else None,
    )
    result.source.stand_in = tagger.name if unfit else None
    result.shares["more_to_label"] = more_to_label(result.shares, tagged, groups, width)
    notes += [] if periods else time_note(by, names)
    if corpus.outcome:
        notes += set_aside_note(corpus)
        _add_outcomes(result, tagged, corpus, scale, tagging, seed)
    if output is not None:
        write_report(result, output, overwrite)
    return result


def _speaker_column(read: ReadOptions, labels: Any, codebook: Any, predictions: Any) -> str | None:
    named = read.speaker_column or read_labels(labels, codebook, read, predictions)[1].speaker_column
    return named or (read.learned.speaker_column if read.learned else None)


def _labels_of(labelled: Labelled) -> Labels:
    """Of the requests that are not blank."""
    corpus = labelled.corpus
    rows = [index for index, request in enumerate(corpus.requests) if request.text.strip()]
    if not rows:
        raise InputError(f"{corpus.name}: every request is blank", "name the column with the text", "text_column")
    drawn, reached = (
        np.flatnonzero(np.isin(rows, own)).tolist() for own in (labelled.drawn.requests, labelled.drawn.reached)
    )
    requests = [corpus.requests[index] for index in rows]
    return Labels(requests, labelled.codes, drawn, reached, corpus.multi_label, Nouns.of(corpus))


def _groups(labels: Labels, by: str, by_speaker: bool, one_sided: list[str]) -> tuple[np.ndarray, list[str]]:
    """Each sentence's group, and the groups' names."""
    if not by_speaker:
        groups, names = groups_of([request.context[by] for request in labels.requests], by)
        return groups[labels.sentences.owner], names
    if side := labels.nouns.side:
        cause = f"the speakers cannot be compared, since only {side!r} is studied"
        fix = f"leave out that side's own sheets ({listed(one_sided)})" if one_sided else "name no speaker"
        raise InputError(cause, f"{fix} and give labels of both sides, or compare another column", "by")
    return groups_of([name for request in labels.requests for name in request.speakers or ()], by)


def _free_of_groups(requests: list[Request], by: str) -> list[str]:
    """Shares may well be compared between successes and failures, but such groups cannot be held equal."""
    if not any(own.certain and own.column == by for own in suspects(requests)):
        return []
    for request in requests:
        del request.context[by]
    return [f"“{by}” all but gives the outcome away, so it is not held equal."]


def _without_blanks(predictors: list[Predictor], corpus: Corpus) -> list[Predictor]:
    kept = np.repeat([bool(r.text.strip()) for r in corpus.requests], [len(r.sentences) for r in corpus.requests])
    return [own.of_rows(kept) for own in predictors]


def _tagged(labels: Labels, tagging: Tags, correctable: bool, notes: list[str]) -> Tagged:
    (tags, probabilities), given = tagging.values_in(labels.strategies), tagging.counted.judged
    if not correctable and labels.known.mean() > 0.5:
        tags, given = np.where(labels.known[:, None], labels.values, tags), given | labels.known
        notes.append(
            f"Most {labels.nouns.units} have labels, so those are counted, and the tagger fills in only the rest."
        )
    return Tagged(labels, tags, probabilities, correctable, ~given)


def _add_outcomes(
    result: Estimates, tagged: Tagged, corpus: Corpus, scale: str | None, tagging: Tags, seed: int
) -> None:
    labels, notes, whole = tagged.labels, result.notes, result.nouns.whole
    kept = written_before(labels.requests, notes, result.nouns)
    usable = np.array([r.outcome is not None and mask.any() for r, mask in zip(labels.requests, kept, strict=True)])
    if missing := int((~usable).sum()):
        notes.append(f"Counted in the shares only: {counted(missing, whole)} with no outcome, or no text before it.")
    if (labels.scattered or not tagged.correctable) and (seen := usable & tagging.learned_outcomes()).any():
        usable &= ~seen
        notes.append(
            f"Counted in the shares only: {counted(int(seen.sum()), whole)} whose outcomes the tagger may have "
            "learned from, which could inflate a finding."
        )
    if not tagged.correctable and (untagged := usable & ~tagged.has_tags).any():
        usable &= ~untagged
        notes.append(f"Not set against the outcome: {counted(int(untagged.sum()), whole)} with no prediction.")
    values = [request.outcome for request, use in zip(labels.requests, usable, strict=True) if use]
    if labels.independent(usable) < _MIN_OUTCOMES or len(set(values)) < 2:
        notes.append(
            f"Nothing is set against the outcome: that takes {_MIN_OUTCOMES} independent {whole}s, with outcomes that "
            "differ."
        )
        return
    result.afterwords = not all(mask.all() for mask in kept)
    result.scale = Scale.of(corpus, values, scale)
    outcomes = Outcomes(labels, kept, usable, result.scale)
    result.outcomes, result.adjusted_for = values, outcomes.adjustment.names
    result.effects, found = outcomes.effect_table(tagged)
    result.regression = outcomes.regression_table(result.effects, found)
    result.singly = found.singly
    result.reference = None if found.reference is None else labels.strategies[found.reference]
    result.phrases = phrases.rank_phrases(outcomes.requests, outcomes.design_given(tagged), seed)
