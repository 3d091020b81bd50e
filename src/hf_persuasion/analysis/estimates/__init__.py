"""Each strategy's share and its association with the outcome, corrected for the tagger's errors."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...data.reader import ReadOptions, with_corpus_context
from ...data.request import Corpus
from ...errors import InputError
from ...files import PathLike
from ...labelling.joining import Labelled, read_labelled
from ...labelling.marks import as_list
from ...labelling.predictions import read_predictors
from ...phrasing import counted, listed
from ..preparation import cluster_note, unfamiliar_note, written_before
from ..report import report_folder, write_report
from ..scale import Scale, check_scale
from ..source import LEFT_OUT, Source, codebook_of_tags, input_files, set_aside_note
from . import phrases
from .groups import groups_of, time_note
from .labels import MIN_LABELLED, Labels
from .periods import Periods
from .planning import checked_width, more_to_label
from .predictor_tags import predictor_tags
from .result import Estimates
from .tables import EFFECT_COLUMNS, Outcomes, Tagged, share_tables
from .tags import OTHER_STRATEGIES, Tags, word_tags
from .trends import Trends

if TYPE_CHECKING:
    from ...bundled import Model

_MIN_OUTCOMES = 30
# From this many labels up, some relation to the text would show. Coders who reach this alpha prove one too.
_TELLING_LABELS, _TELLING_ALPHA = 150, 0.4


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
    labelled = read_labelled(
        data, read, labels, codebook, comparable=True, context_kinds={by: "category"} if by else {}
    )
    corpus = labelled.corpus
    rows = [index for index, request in enumerate(corpus.requests) if request.text.strip()]
    if not rows:
        raise InputError(f"{corpus.name}: every request is blank", "name the column with the text", "text_column")
    requests = [corpus.requests[index] for index in rows]
    check_scale(corpus, scale)
    groups, names = groups_of(requests, by) if by else (None, [])
    periods = Periods.of([request.time for request in requests]) if read.time else None
    parts = ({} if groups is None else {str(by): groups}) | ({str(read.time): periods.thirds} if periods else {})
    drawn, reached = (
        np.flatnonzero(np.isin(rows, own)).tolist() for own in (labelled.drawn.requests, labelled.drawn.reached)
    )
    known = Labels(requests, labelled.codes, drawn, reached)
    if predictors := read_predictors(corpus, predictions, labelled.codes, read):
        kept = np.repeat(np.isin(range(len(corpus.requests)), rows), [len(r.sentences) for r in corpus.requests])
        known.strategies = predictors[0].tags.codes
        tagging = predictor_tags([own.of_rows(kept) for own in predictors], known, seed, read.trust_labels)
    else:
        from .model_tags import model_tags

        known, tagging = model_tags(model, device, labelled, known, seed, read.trust_labels)
    tags, probabilities = (own.in_codes(known.strategies).values for own in (tagging.counted, tagging.crossfitted))
    unfit, doubt = (
        tagging.unfit,
        _doubt(known, labelled.drawn.doubts, np.column_stack((probabilities, *tagging.signs)), parts),
    )
    if not (doubt or read.trust_labels):
        doubt = None if predictors and known.follow(tags) else _unrelated(known, labelled, probabilities, seed)
    tagger = tagging.counted if doubt or predictors else tagging.crossfitted
    stands_in = any(use.unfit and use.name == tagger.name for use in tagging.uses)
    notes = labelled.notes + tagging.notes + _label_notes(known, corpus, doubt is None)
    if doubt and unfit != OTHER_STRATEGIES and tagging.pipe:
        notes += unfamiliar_note(tagging.pipe, requests)
    given = tagging.counted.judged
    if doubt and known.known.mean() > 0.5:
        tags, given = np.where(known.known[:, None], known.values, tags), given | known.known
        notes.append("Most sentences have labels, so those are counted, and the tagger fills in only the rest.")
    tagged = Tagged(known, tags, probabilities, doubt is None, ~given)
    book = codebook_of_tags(labelled, tagging.pipe, doubt is None or known.known.mean() > 0.5, notes)
    result = Estimates(
        Source.of(corpus, tagging.pipe or listed([own.name for own in predictors]), book, seed, files),
        *share_tables(tagged, groups, names),
        effects=pd.DataFrame(columns=EFFECT_COLUMNS).astype({"confirmed": bool}),
        phrases=pd.DataFrame(columns=phrases.COLUMNS).astype({"confirmed": bool}),
        by=by,
        doubt=doubt,
        # Where nothing is corrected, only the counted tags matter.
        unfit_model=None if doubt and unfit != OTHER_STRATEGIES else unfit,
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
        commonest=float(known.values[known.known].mean(0).max()) if known.known.any() else None,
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
    result.shares["more_to_label"] = more_to_label(result.shares, tagged, groups, width)
    notes += [] if periods else time_note(by, names)
    if corpus.outcome:
        notes += set_aside_note(corpus)
        _add_outcomes(result, tagged, corpus, scale, tagging, seed)
    if output is not None:
        write_report(result, output, overwrite)
    return result


def _doubt(labels: Labels, recorded: list[str], tags: np.ndarray, groups: dict[str, np.ndarray]) -> str | None:
    """Why the labels can correct nothing, if so."""
    if labels.known.all():
        return None
    if not labels.known.any():
        return "No request is labelled."
    if (usable := len(set(labels.draws[labels.touched if labels.scattered else labels.whole]))) < MIN_LABELLED:
        return f"The labels cover {counted(usable, 'independent request')}, and a correction needs {MIN_LABELLED}."
    if recorded:
        return f"The labels are no random sample. {' '.join(recorded)}"
    if unlike := labels.unlike_the_rest(tags, groups):
        unit = "sentences" if labels.scattered else "requests"
        return f"The labelled {unit} are no random sample: they differ from the rest in {', '.join(unlike)}."
    return None


def _unrelated(labels: Labels, labelled: Labelled, tags: np.ndarray, seed: int) -> str | None:
    counts = labels.values.sum(0)
    if labels.known.all() or counts.sum() < _TELLING_LABELS or counts.sum() - counts.max() < _TELLING_LABELS / 3:
        return None
    if labels.follow(tags) or (labelled.agreement and (labelled.agreement["alpha"]["value"] or 0) > _TELLING_ALPHA):
        return None
    if labels.follow(word_tags(labels, seed).values):
        return None
    return (
        "The labels bear no relation to their sentences that the tagger or the words can show, as when a column is "
        "sorted or pasted apart from its rows. Check them, and if they are right, say so with --trust-labels."
    )


def _label_notes(labels: Labels, corpus: Corpus, corrected: bool) -> list[str]:
    notes = []
    if blank := len(corpus.requests) - len(labels.requests):
        notes.append(f"{LEFT_OUT} {counted(blank, 'blank request')}.")
    notes += cluster_note(labels.clusters)
    if not corrected:
        return notes
    if labels.scattered:
        notes.append("Most labelled requests are labelled only in part. That can correct shares, but nothing else.")
    elif skipped := int(labels.skipped.sum()):
        notes.append(
            f"In the labelled sample, {counted(skipped, 'sentence')} had no label. The shares' intervals allow for "
            "them to be of any strategy, so labelling them would narrow those. Effects rest on the whole requests."
        )
    if tied := int((labels.known & (labels.values.max(1) < 1)).sum()):
        notes.append(f"The coders are tied on {counted(tied, 'sentence')}, counted in equal parts for each code.")
    if not labels.drawn and not labels.known.all():
        notes.append(
            "Nothing records how the labelled requests were chosen. They resemble the rest in what could be checked, "
            "and the correction holds only if they were picked at random."
        )
        if labels.lie_together():
            notes.append(
                "The labelled requests lie in runs of rows. If the table is sorted, or they came by the thread or "
                "author and that column was not given as the group, the intervals are too narrow."
            )
    return notes


def _add_outcomes(
    result: Estimates, tagged: Tagged, corpus: Corpus, scale: str | None, tagging: Tags, seed: int
) -> None:
    labels, notes = tagged.labels, result.notes
    kept = written_before(labels.requests, notes)
    usable = np.array([r.outcome is not None and mask.any() for r, mask in zip(labels.requests, kept, strict=True)])
    if missing := int((~usable).sum()):
        notes.append(
            f"Counted in the shares only: {counted(missing, 'request')} with no outcome, or no text before it."
        )
    if (labels.scattered or not tagged.correctable) and (seen := usable & tagging.learned_outcomes()).any():
        usable &= ~seen
        notes.append(
            f"Counted in the shares only: {counted(int(seen.sum()), 'request')} whose outcomes the tagger learned "
            "from, which could inflate a finding."
        )
    if not tagged.correctable and (untagged := usable & ~tagged.has_tags).any():
        usable &= ~untagged
        notes.append(f"Not set against the outcome: {counted(int(untagged.sum()), 'request')} with no prediction.")
    values = [request.outcome for request, use in zip(labels.requests, usable, strict=True) if use]
    if labels.independent(usable) < _MIN_OUTCOMES or len(set(values)) < 2:
        notes.append(
            f"Nothing is set against the outcome: that takes {_MIN_OUTCOMES} independent requests, with outcomes that "
            "differ."
        )
        return
    result.afterwords = not all(mask.all() for mask in kept)
    result.scale = Scale.of(corpus, values, scale)
    outcomes = Outcomes(labels, kept, usable, result.scale)
    result.outcomes, result.adjusted_for = values, outcomes.adjustment.names
    result.effects, found = outcomes.effect_table(tagged)
    result.regression = outcomes.regression_table(result.effects, found)
    result.reference = None if found.reference is None else labels.strategies[found.reference]
    result.phrases = phrases.rank_phrases(outcomes.requests, outcomes.design_given(tagged), seed)
