"""The methods paragraph of `estimate`: only what this run did."""

from typing import TYPE_CHECKING

from ..report.wording import Wording, listed, percent, software
from ..source import counted

if TYPE_CHECKING:
    from .result import Estimates


def methods(result: "Estimates") -> str:
    parts = [
        f"We analysed {counted(result.requests, 'request')} ({counted(result.sentences, 'sentence')}). Copies of a "
        "text and requests of one group were treated as dependent, which leaves "
        f"{counted(result.clusters, 'cluster')}.",
        *_labels(result),
        _shares(result),
    ]
    if len(result.differences):
        parts.append(f"Groups by {result.by} were compared in pairs, with Newcombe's intervals.")
    if result.kind:
        how = "by design-based supervised learning (Egami et al. 2023), with Fieller intervals"
        if result.exact or not result.effects["corrected"].all():
            how = f"taking the {'labels' if result.exact else 'tags'} as true"
        parts.append(
            f"For the {len(result.outcomes):,} requests with an outcome, {Wording(result.kind).scale} was regressed "
            f"linearly on the presence of each strategy in turn, adjusted for {listed(result.adjusted_for)}, {how}. "
            "Text added after the outcome was removed first. Words and word pairs were screened in a random half of "
            "the clusters and tested in the other, adjusted also for the strategies as labelled or predicted."
        )
    if result.kind or len(result.differences):
        parts.append(
            "Intervals are cluster-robust, and false discoveries were held to 5% in each table (Benjamini-Hochberg)."
        )
    return " ".join([*parts, software(result.source)])


def _labels(result: "Estimates") -> list[str]:
    if not result.labelled_requests:
        return []
    parts = [
        f"Labels cover {counted(result.labelled_sentences, 'sentence')} of "
        f"{counted(result.labelled_requests, 'request')}."
    ]
    if result.draws:
        draws = listed([f"{draw.size:,} of {draw.eligible:,} with seed {draw.seed}" for draw in result.draws])
        parts.append(f"Requests were drawn for labelling at random ({draws}).")
    if result.agreement and (alpha := result.agreement["alpha"])["value"] is not None:
        interval = "" if alpha["low"] is None else f" (95% CI {alpha['low']:.2f} to {alpha['high']:.2f})"
        parts.append(
            f"The {result.agreement['coders']} coders agreed at Krippendorff's α = {alpha['value']:.2f}{interval}."
        )
    return parts


def _shares(result: "Estimates") -> str:
    if result.exact:
        return "Shares of sentences are plain counts of the labels."
    tagger = "a logistic regression on words, cross-fitted in ten folds"
    if not result.unfit_model:
        tagger = f"the model {result.source.model}"
    if result.doubt:
        return f"Sentences were tagged by {tagger}, and no figure is corrected for its errors. {result.doubt}"
    return (
        f"Every sentence was tagged by {tagger}. On labels that it had not learned from, its accuracy was "
        f"{percent(result.accuracy or 0)}. Shares of sentences were corrected for its errors by prediction-powered "
        "inference with a tuned weight (Angelopoulos et al. 2023), taking the labelled requests as a random sample. "
        "Their 95% intervals are for the share that labelling the whole table would give."
    )
