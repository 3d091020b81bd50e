"""The report of `estimate`, in words and rows."""

from functools import partial
from typing import TYPE_CHECKING

from ...phrasing import counted, listed
from ..report.page import Page
from ..report.wording import LIKELY, NOT_CAUSES, Wording, percent
from . import sentences
from .methods import methods
from .page_outcomes import add_effects, add_phrases
from .page_shares import add_groups, commonest, share_columns, share_plot, share_table
from .planning import advice
from .tables import ALL
from .trends import add_trends

if TYPE_CHECKING:
    from .result import Estimates

_CONFIRMED = "A confirmed finding is unlikely to be chance, even allowing for how many were tried."


def page(result: "Estimates") -> Page:
    overall = result.shares[result.shares["group"] == ALL].sort_values("share", ascending=False, kind="stable")
    columns, caption = share_columns(result)
    report = Page(
        title="Which strategies are used"
        + (f", and which go with {Wording(result.scale).good}?" if result.scale else "?"),
        source=result.source,
        used=_used(result),
        warning=result.doubt
        and f"Not corrected for the tagger's errors. {result.doubt} These figures describe the tagger's guesses, which "
        "can be far from what a coder would say. Label a random sample to correct them.",
        findings=[commonest(overall, result)],
        reading_aid="",
        strategies=overall["strategy"].tolist(),
        plots=[
            share_plot(
                "shares.svg", "How often each strategy is used", "The share of all sentences.", overall, "strategy"
            )
        ],
        tables=[share_table(result, columns, caption)],
        methods=methods(result),
    )
    add_groups(report, result)
    if result.trends:
        add_trends(report, result.trends, columns, caption)
    add_effects(report, result)
    add_phrases(report, result)
    report.findings += advice(result.shares, result.width, result.skipped_sentences)
    report.reading_aid = _reading_aid(report, result)
    report.uncorrected += [figure.name for figure in report.figures if result.doubt]
    holds = "has each sentence's label, predictions and chance of being drawn, for software such as dsl or ppi_py"
    report.attachments[sentences.NAME] = holds, partial(sentences.write_sentences, result.tagged)
    return report


def _reading_aid(report: Page, result: "Estimates") -> str:
    """It explains only the terms that this report uses."""
    terms = {
        LIKELY: any("(likely " in finding for finding in report.findings),
        _CONFIRMED: result.scale or any("confirmed" in table.frame for table in report.shown_tables),
        NOT_CAUSES: result.scale,
    }
    return " ".join(sentence for sentence, used in terms.items() if used)


def _used(result: "Estimates") -> list[str]:
    lines = [
        f"Used: {result.requests:,} of {counted(result.source.rows, 'request')}, with "
        f"{counted(result.sentences, 'sentence')}. Labelled: {counted(result.labelled_requests, 'request')}, with "
        f"{counted(result.labelled_sentences, 'sentence')}."
    ]
    if result.scale:
        words = Wording(result.scale)
        lines.append(
            f"Set against the outcome: {counted(len(result.outcomes), 'request')}; {words.overall(result.outcomes)}. "
            f"{words.outcome(result.source)} {result.comparison.held_equal}"
        )
    if result.unfit_model:
        lines.append(
            f"The model {result.unfit_model}, so a simple word tagger, fitted to the labels, stands in for it. "
            "A model trained on these labels, in the folder that training wrote, may narrow the intervals."
        )
    if result.accuracy is not None:
        which = "covers" if result.predictors else "has not learned from"
        lines.append(
            f"The tagger is {result.tagger}. It matches {percent(result.accuracy)} of the labels that it {which}, "
            f"where always guessing the commonest would match {percent(result.commonest or 0)}. "
            "Corrected figures allow for its errors; uncorrected ones just count tags."
        )
    if result.untaggable and not result.exact:
        basis = "Nothing is known of those" if result.doubt else "Their figures rest on the labels alone"
        lines.append(f"The tagger cannot give {listed([f'“{code}”' for code in result.untaggable])}. {basis}.")
    return lines + result.notes
