"""Each strategy's share and its association with the outcome, corrected for the tagger's errors."""

from typing import Any

import numpy as np
import pandas as pd

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import ReadOptions, with_corpus_context
from ...data.request import Corpus, Request, ordered_strategies
from ...errors import InputError
from ...files import PathLike
from ...judging.tags import predict, refuse_own_tags
from ...judging.training_rows import was_seen
from ...labelling.joining import Labelled, read_labelled
from ...labelling.matrix import LabelMatrix, Origin
from ...models.pipeline_persuasion import PersuasionPipeline
from ..preparation import cluster_note, unfamiliar_note, written_before
from ..report import report_folder, write_report
from ..scale import Scale, check_scale
from ..source import LEFT_OUT, Source, counted, input_files, set_aside_note
from . import phrases
from .groups import groups_of, time_note
from .labels import MIN_LABELLED, Labels
from .periods import Periods
from .planning import checked_width, more_to_label
from .result import Estimates
from .tables import EFFECT_COLUMNS, Outcomes, Tagged, share_tables
from .tags import OTHER_STRATEGIES, tag, word_tags
from .trends import Trends

_MIN_OUTCOMES = 30
# From this many labels up, some relation to the text would show. Coders who reach this alpha prove one too.
_TELLING_LABELS, _TELLING_ALPHA = 150, 0.4
# A tag that a model gives this often to the labelled sentences, and coders never, was not on offer to them.
_NOT_OFFERED = 10


def estimate(
    data: Any,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    seed: int = 0,
    *,
    labels: Any = (),
    codebook: Any = None,
    by: str | None = None,
    scale: str | None = None,
    width: float | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    device: Any = None,
) -> Estimates:
    """`labels` are filled sheets, which join any labels in `data`. With an `output` folder, write the report there."""
    files, width = input_files(data, labels, codebook), checked_width(width)
    if output is not None:
        report_folder(Estimates, output, files, overwrite)
    read = with_corpus_context(data, read or ReadOptions())
    labelled = read_labelled(
        data, read, labels, codebook, comparable=True, context_kinds={by: "category"} if by else {}
    )
    corpus, pipe = labelled.corpus, as_pipeline(model, device)
    rows = [index for index, request in enumerate(corpus.requests) if request.text.strip()]
    if not rows:
        raise InputError(f"{corpus.name}: every request is blank", "name the column with the text", "text_column")
    requests = [corpus.requests[index] for index in rows]
    check_scale(corpus, scale)
    groups, names = groups_of(requests, by) if by else (None, [])
    periods = Periods.of([request.time for request in requests]) if read.time else None
    parts = ({} if groups is None else {str(by): groups}) | ({str(read.time): periods.thirds} if periods else {})
    predicted = None if labelled.codes else predict(pipe, requests)
    drawn, reached = (
        np.flatnonzero(np.isin(rows, own)).tolist() for own in (labelled.drawn.requests, labelled.drawn.reached)
    )
    known = Labels(requests, _strategies(labelled, requests, pipe, predicted), drawn, reached)
    tagging = tag(known, pipe, seed, predicted)
    if not read.trust_labels and tagging.unfit is None and tagging.counted.origin is Origin.MACHINE:
        refuse_own_tags(known.matrix, tagging.crossfitted, pipe.model.config)
    tags, probabilities = (own.in_codes(known.strategies).values for own in (tagging.counted, tagging.crossfitted))
    unfit, doubt = (
        tagging.unfit,
        _doubt(known, labelled.drawn.doubts, probabilities, parts),
    )
    if not (doubt or read.trust_labels):
        doubt = _unrelated(known, labelled, probabilities, seed)
    tagger = tagging.counted if doubt else tagging.crossfitted
    notes = labelled.notes + _label_notes(known, corpus, doubt is None)
    if doubt and unfit != OTHER_STRATEGIES:
        notes += unfamiliar_note(pipe, requests)
    if doubt and known.known.mean() > 0.5:
        tags = np.where(known.known[:, None], known.values, tags)
        notes.append("Most sentences have labels, so those are counted, and the tagger fills in only the rest.")
    tagged = Tagged(known, tags, probabilities, doubt is None)
    result = Estimates(
        Source.of(corpus, pipe, labelled.codebook, seed, files),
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
        accuracy=_accuracy(tagger, tagged),
        commonest=float(known.values[known.known].mean(0).max()) if known.known.any() else None,
        draws=labelled.drawn.draws,
        agreement=labelled.agreement,
        notes=notes,
        tagged=tagged,
        width=width,
        trends=periods and Trends.of(str(read.time), periods, tagged),
    )
    result.shares["more_to_label"] = more_to_label(result.shares, tagged, groups, width)
    notes += [] if periods else time_note(by, names)
    if corpus.outcome:
        notes += set_aside_note(corpus)
        _add_outcomes(result, tagged, corpus, scale, pipe, seed)
    if output is not None:
        write_report(result, output, overwrite)
    return result


def _strategies(
    labelled: Labelled, requests: list[Request], pipe: PersuasionPipeline, predicted: LabelMatrix | None
) -> list[str]:
    """The codes on offer. Where nothing records them, the model's rare ones count too, though no label shows them."""
    modelled = list(pipe.model.config.strategies)
    votes = [Request(r.sentences, own) for r in requests for own in (r.coders or {}).values()]
    used = ordered_strategies(requests + votes)
    if predicted is None:
        if not used and not set(modelled) <= set(labelled.codes):
            cause = (
                f"the model tags other strategies ({', '.join(modelled)}) than the codebook's, and nothing is labelled"
            )
            raise InputError(cause, "give filled sheets", "labels")
        return labelled.codes
    if not set(used) <= set(modelled):
        return used
    times = predicted.likeliest().values[LabelMatrix.of_coders(requests, modelled).judged].sum(0)
    return [code for code, seen in zip(modelled, times, strict=True) if code in used or seen < _NOT_OFFERED]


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


def _accuracy(tagger: LabelMatrix, tagged: Tagged) -> float | None:
    labels = tagged.labels
    if labels.known.all() or not tagged.correctable:
        return None
    return float((labels.values * tagger.likeliest().in_codes(labels.strategies).values).sum() / labels.known.sum())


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
    result: Estimates, tagged: Tagged, corpus: Corpus, scale: str | None, pipe: PersuasionPipeline, seed: int
) -> None:
    labels, notes = tagged.labels, result.notes
    kept = written_before(labels.requests, notes)
    usable = np.array([r.outcome is not None and mask.any() for r, mask in zip(labels.requests, kept, strict=True)])
    if missing := int((~usable).sum()):
        notes.append(
            f"Counted in the shares only: {counted(missing, 'request')} with no outcome, or no text before it."
        )
    if (labels.scattered or not tagged.correctable) and (
        seen := was_seen(pipe, labels.requests, "tagger") & usable
    ).any():
        usable &= ~seen
        notes.append(
            f"Counted in the shares only: {counted(int(seen.sum()), 'request')} whose outcomes the tagger learned "
            "from, which could inflate a finding."
        )
    values = [request.outcome for request, use in zip(labels.requests, usable, strict=True) if use]
    if labels.independent(usable) < _MIN_OUTCOMES or len(set(values)) < 2:
        notes.append(
            f"Nothing is set against the outcome: that takes {_MIN_OUTCOMES} independent requests, with outcomes that "
            "differ."
        )
        return
    result.scale = Scale.of(corpus, values, scale)
    outcomes = Outcomes(labels, kept, usable, result.scale)
    result.outcomes, result.adjusted_for = values, outcomes.adjustment.names
    result.effects, found = outcomes.effect_table(tagged)
    result.regression = outcomes.regression_table(result.effects, found)
    result.reference = None if found.reference is None else labels.strategies[found.reference]
    result.phrases = phrases.rank_phrases(outcomes.requests, outcomes.design_given(tagged), seed)
