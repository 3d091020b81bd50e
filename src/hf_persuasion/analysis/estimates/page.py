"""The report of `estimate`, in words and rows."""

from functools import partial
from typing import TYPE_CHECKING

from ...phrasing import counted, listed
from ..report.page import Page
from ..report.wording import LIKELY, Wording, not_causes, percent
from . import sentences
from .labels import MIN_LABELLED
from .methods import methods
from .page_outcomes import add_effects, add_phrases
from .page_shares import add_groups, commonest, share_columns, share_plot, share_table
from .planning import advice
from .tables import ALL
from .tags import WORD_TAGGER
from .together import add_together
from .trends import add_trends

if TYPE_CHECKING:
    from .result import Estimates

_CONFIRMED = "A confirmed finding is unlikely to be chance, even allowing for how many were tried."


def page(result: "Estimates") -> Page:
    overall = result.shares[result.shares["group"] == ALL].sort_values("share", ascending=False, kind="stable")
    columns, caption = share_columns(result)
    nouns = result.nouns
    everything = f"The share of all {nouns.units}{nouns.by_side}."
    everything += f" A {nouns.unit} can have several strategies, so these need not add up to 100%." * result.multi_label
    to_correct = "Label a random sample to correct them."
    if result.clusters < MIN_LABELLED:
        to_correct = f"Only labels on all the {nouns.wholes} would correct them as they stand."
    report = Page(
        title=f"Which strategies are used{nouns.by_side}"
        + (f", and which go with {Wording(result.scale).good}?" if result.scale else "?"),
        source=result.source,
        used=_used(result),
        warning=result.doubt
        and f"Not corrected for the tagger's errors. {result.doubt} These figures describe the tagger's guesses, which "
        f"can be far from what a coder would say. {to_correct}",
        findings=[*_unsettled(result), commonest(overall, result)],
        reading_aid="",
        strategies=overall["strategy"].tolist(),
        plots=[share_plot("shares.svg", "How often each strategy is used", everything, overall, "strategy", nouns)],
        tables=[share_table(result, columns, caption)],
        methods=methods(result),
    )
    add_groups(report, result)
    if result.trends:
        add_trends(report, result.trends, columns, caption)
    add_effects(report, result)
    add_phrases(report, result)
    add_together(report, result)
    report.findings += advice(result.shares, result.width, result.tagged.labels)
    report.reading_aid = _reading_aid(report, result)
    report.uncorrected += [figure.name for figure in report.figures if result.doubt]
    holds = f"has each {nouns.unit}'s label, predictions and chance of being drawn, for software such as dsl or ppi_py"
    report.attachments[sentences.NAME] = holds, partial(sentences.write_sentences, result.tagged)
    return report


def _unsettled(result: "Estimates") -> list[str]:
    if not (tied := result.tagged.labels.tied):
        return []
    return [
        f"Settle the coders' ties before you rely on these figures: {tied:,} of "
        f"{counted(result.labelled_sentences, f'labelled {result.nouns.unit}')}, now counted in equal parts for each "
        "code. `agreement` writes a sheet of them: fill it in, and add it to the coders' own."
    ]


def _reading_aid(report: Page, result: "Estimates") -> str:
    """It explains only the terms that this report uses."""
    terms = {
        LIKELY: any("(likely " in finding for finding in report.findings),
        _CONFIRMED: result.scale or any("confirmed" in table.frame for table in report.shown_tables),
        not_causes(result.nouns): result.scale,
    }
    return " ".join(sentence for sentence, used in terms.items() if used)


def _used(result: "Estimates") -> list[str]:
    nouns = result.nouns
    lines = [
        f"Used: {result.requests:,} of {counted(result.source.rows, nouns.whole)}{nouns.holding(result.sentences)}. "
        f"Labelled: {counted(result.labelled_requests, nouns.whole)}{nouns.holding(result.labelled_sentences)}."
    ]
    if result.scale:
        words = Wording(result.scale)
        lines.append(
            f"Set against the outcome: {counted(len(result.outcomes), nouns.whole)}; "
            f"{words.overall(result.outcomes)}. {words.outcome(result.source)} {result.comparison.held_equal}"
        )
        if nouns.has_speakers and not nouns.side:
            lines.append("A dialogue uses a strategy if any speaker does. For one side's strategies, give --speaker.")
    if result.unfit_model:
        lines.append(
            f"The model {result.unfit_model}, so a simple word tagger, fitted to the labels, stands in for it. "
            "A model that you train on these labels may narrow the intervals."
        )
    if result.accuracy is not None:
        which = "covers" if result.predictors else "has not learned from"
        how = (
            f"It matches the labels that it {which} at {result.accuracy:.2f} (1 is perfect), where always "
            f"guessing the commonest strategy would get {result.commonest:.2f}"
            if result.multi_label
            else f"It matches {percent(result.accuracy)} of the labels that it {which}, where always guessing the "
            f"commonest would match {percent(result.commonest or 0)}"
        )
        tagger = "a simple word tagger" if result.tagger == WORD_TAGGER else result.tagger
        lines.append(
            f"The tagger is {tagger}. {how}. Corrected figures allow for its errors; uncorrected ones just count tags."
        )
    if result.untaggable and not result.exact:
        basis = "Nothing is known of those" if result.doubt else "Their figures rest on the labels alone"
        lines.append(f"The tagger cannot give {listed([f'“{code}”' for code in result.untaggable])}. {basis}.")
    return lines + result.notes
