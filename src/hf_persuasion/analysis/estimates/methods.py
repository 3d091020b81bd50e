"""The methods paragraph of `estimate`: only what this run did."""

from typing import TYPE_CHECKING

from ..report.wording import Wording, listed, percent, software
from ..source import counted
from .tables import MOST_IN_PAIRS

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
        many = result.differences["group"].nunique() > MOST_IN_PAIRS
        how = "each with all the others together" if many else "in pairs, with Newcombe's intervals"
        parts.append(f"Groups by {result.by} were compared {how}.")
    if result.trends:
        parts.append(result.trends.method)
    if result.scale:
        how = (
            "The regression was corrected by design-based supervised learning (Egami et al. 2023), with Fieller's "
            "intervals in place of Wald's, and on the requests that were labelled in full."
        )
        if result.exact or not result.effects["corrected"].all():
            how = f"The {'labels' if result.exact else 'tags'} were taken as true."
        words = Wording(result.scale)
        parts.append(
            f"{words.outcome(result.source)} It is known for {counted(len(result.outcomes), 'request')}, whose text "
            f"from after the outcome was removed. {result.comparison.method(words)} {how} Words and word pairs were "
            "screened in a random half of the clusters and tested in the other, with the same held equal and the "
            "strategies as labelled or predicted."
        )
    families = {
        "among the differences between groups": len(result.differences),
        "among the trends": result.trends,
        "among the effects, split evenly between strategies and phrases": result.scale,
    }
    if tested := [f"to 5% {name}" for name, present in families.items() if present]:
        parts.append(
            "Intervals are cluster-robust. By Holm's method, the chance of any false confirmation was held "
            f"{listed(tested)}."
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
    if result.doubt:
        return f"Sentences were tagged by {result.tagger}, and no figure is corrected for its errors. {result.doubt}"
    skipped = f". They let the sample's {counted(result.skipped_sentences, 'skipped sentence')} be of any strategy"
    return (
        f"Every sentence was tagged by {result.tagger}. On labels that it had not learned from, its accuracy was "
        f"{percent(result.accuracy or 0)} (the commonest label makes up {percent(result.commonest or 0)}). Shares of "
        "sentences were corrected for its errors by prediction-powered inference (Angelopoulos et al. 2023), taking "
        "the labelled requests as a random sample. Unlike in the ppi_py package, the predictions' weight is a "
        "regression slope, fitted leaving out one cluster at a time and not capped at 1. The 95% intervals are for "
        "the share that labelling this whole table would give, so they have a finite-population correction. They are "
        "cluster-robust, use Student's t, lean to the skewed side as Wilson's do, allow for two errors that the "
        f"sample missed, and stop at what the labels alone prove{skipped if result.skipped_sentences else ''}."
    )
