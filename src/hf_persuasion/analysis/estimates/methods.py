"""The methods paragraph of `estimate`: only what this run did."""

from typing import TYPE_CHECKING

from ...phrasing import counted, listed
from ..report.wording import Wording, match, percent, software
from .tables import MOST_IN_PAIRS
from .tags import WORD_TAGGER

if TYPE_CHECKING:
    from .result import Estimates
    from .tags import Use


def methods(result: "Estimates") -> str:
    nouns = result.nouns
    parts = [
        f"We analysed {counted(result.requests, nouns.whole)}{nouns.holding(result.sentences, ' ({})')}. Copies of a "
        f"text and {nouns.wholes} of one group were treated as dependent, which leaves "
        f"{counted(result.clusters, 'cluster')}.",
        *[f"A {nouns.unit} could have any number of strategies, so shares need not sum to one."] * result.multi_label,
        *_labels(result),
        *(_origin(use, result) for use in result.predictors),
        _shares(result),
    ]
    if len(result.differences):
        many = result.differences["group"].nunique() > MOST_IN_PAIRS
        how = "each with all the others together" if many else "in pairs, with Newcombe's intervals"
        paired = ", allowing for the dialogues that they share"
        parts.append(f"Groups by {result.by} were compared {how}{paired * result.by_speaker}.")
    if len(result.together):
        parts.append(
            f"For each pair of strategies, the share of {nouns.units} with both was estimated in the same way, and set "
            "against the product of their shares with Newcombe's interval."
        )
    if result.trends:
        parts.append(result.trends.method)
    if result.scale:
        how = (
            "The regression was corrected by design-based supervised learning (Egami et al. 2023), with Fieller's "
            f"intervals in place of Wald's, and on the {nouns.wholes} that were labelled in full."
        )
        if result.effects["q_value"].isna().all():
            how = "No strategy was both used and missing often enough for its effect to be tested."
        elif result.exact or not result.effects["corrected"].all():
            how = f"The {'labels' if result.exact else 'tags'} were taken as true."
        words = Wording(result.scale)
        parts.append(
            f"{words.outcome(result.source)} It is known for {counted(len(result.outcomes), nouns.whole)}"
            f"{', whose text from after the outcome was removed' * result.afterwords}. "
            f"{result.comparison.method(words)} {how} Words and word pairs were "
            "screened in a random half of the clusters and tested in the other, with the same held equal and the "
            "strategies as labelled or predicted."
        )
    families = {
        "among the differences between groups": len(result.differences),
        "among the pairs of strategies": len(result.together),
        "among the trends": result.trends,
        "among the effects, split evenly between strategies and phrases": result.scale,
    }
    if tested := [f"to 5% {name}" for name, present in families.items() if present]:
        parts.append(
            "Intervals are cluster-robust. By Holm's method, the chance of any false confirmation was held "
            f"{listed(tested)}."
        )
    return " ".join(
        [*parts, software(result.source, not result.predictors), *filter(None, map(_prompt, result.predictors))]
    )


def _labels(result: "Estimates") -> list[str]:
    if not result.labelled_requests:
        return []
    nouns = result.nouns
    units = "" if nouns.undivided else f"{counted(result.labelled_sentences, nouns.unit)} of "
    parts = [f"Labels cover {units}{counted(result.labelled_requests, nouns.whole)}."]
    if result.draws:
        draws = listed([f"{draw.size:,} of {draw.eligible:,} with seed {draw.seed}" for draw in result.draws])
        parts.append(f"{nouns.wholes.capitalize()} were drawn for labelling at random ({draws}).")
    if result.set_aside:
        parts.append(f"The labels of {counted(result.set_aside, nouns.whole)} predate a code, and were not used.")
    if result.agreement and (alpha := result.agreement["alpha"])["value"] is not None:
        interval = "" if alpha["low"] is None else f" (95% CI {alpha['low']:.2f} to {alpha['high']:.2f})"
        parts.append(
            f"The {result.agreement['coders']} coders agreed at Krippendorff's α = {alpha['value']:.2f}{interval}."
        )
        settled = f"its settled label ({counted(result.settled, nouns.unit)}), or else " * bool(result.settled)
        chosen = "each code that most of its coders gave" if result.multi_label else "its coders' commonest label"
        parts.append(f"A {nouns.unit} took {settled}{chosen}, and a tie counted in equal parts.")
    return parts


def _origin(use: "Use", result: "Estimates") -> str:
    unit = result.nouns.unit
    cover = f"every {unit}" if use.cover == 1 else f"{min(100 * use.cover, 99.9):.3g}% of the {unit}s"
    parts = [f"Predictions for {cover} came from {use.name}"]
    if use.taken:
        parts.append(", with probabilities" if len(use.taken) > 1 else f", with the figures in “{use.taken[0]}”")
    if record := use.record:
        days = (
            f"on {record.first_day}"
            if record.first_day == record.last_day
            else f"from {record.first_day} to {record.last_day}"
        )
        parts.append(f". The language model {record.llm} gave them{f' {days}' * bool(record.first_day)}")
    if use.accuracy is not None:
        how, labels = match(use.accuracy, result.multi_label), "the labels that they cover"
        parts.append(
            f". They match {labels} {how} (micro-F1)" if result.multi_label else f". They match {how} of {labels}"
        )
    return f"{''.join(parts)}."


def _prompt(use: "Use") -> str | None:
    record = use.record
    return f"The prompt for {record.llm} was: “{record.prompt}”" if record and record.prompt else None


def _tagging(result: "Estimates") -> str:
    unit, score, least = result.nouns.unit, result.accuracy or 0, result.commonest or 0
    accuracy, commonest = f"accuracy was {percent(score)}", f"the commonest label makes up {percent(least)}"
    if result.multi_label:
        accuracy, commonest = f"micro-F1 was {score:.2f}", f"always giving the commonest code gets {least:.2f}"
    if not (uses := result.predictors):
        tagged = f"Every {unit} was tagged by {result.tagger}. {result.about_tagger}".strip()
        return f"{tagged} On labels that it had not learned from, its {accuracy} ({commonest})."
    assumed = f"For comparison, {commonest}. We assumed that no predictor in use had learned from these labels."
    parts = [] if all(use.unfit for use in uses) else [assumed]
    for use in uses:
        if use.unfit:
            parts.append(f"Those from {use.name} {use.unfit}, so they were not used directly.")
        if use.teaches:
            parts.append(f"We also tagged every {unit} by {WORD_TAGGER} to the labels and {use.name}.")
    if len(uses) > 1 or (not uses[0].unfit and (uses[0].taken or uses[0].cover < 1)):
        parts.append(
            "A ridge regression for each code, cross-fitted in ten folds, combined the predictions, with any "
            "confidences and gaps."
        )
    return " ".join(parts)


def _shares(result: "Estimates") -> str:
    nouns = result.nouns
    if result.exact:
        return f"Shares of {nouns.units} are plain counts of the labels."
    if result.doubt:
        tagged = f"{nouns.units.capitalize()} were tagged by {result.tagger}"
        return f"{tagged}, and no figure is corrected for its errors. {result.doubt}"
    skipped = f". They let the sample's {counted(result.skipped_sentences, f'skipped {nouns.unit}')} be of any strategy"
    degrees = " (with as many degrees of freedom as clusters carry the code's variance)" * result.multi_label
    return (
        f"{_tagging(result)} Shares of {nouns.units} were corrected for the tags' errors by "
        "prediction-powered inference (Angelopoulos et al. 2023), taking "
        f"the labelled {nouns.wholes} as a random sample. Unlike in the ppi_py package, the predictions' weight is a "
        "regression slope, fitted leaving out one cluster at a time and not capped at 1. The 95% intervals are for "
        "the share that labelling this whole table would give, so they have a finite-population correction. They are "
        f"cluster-robust, use Student's t{degrees}, lean to the skewed side as Wilson's do, allow for two errors "
        "that the sample missed, and stop at what the labels alone prove"
        f"{skipped if result.skipped_sentences else ''}."
    )
