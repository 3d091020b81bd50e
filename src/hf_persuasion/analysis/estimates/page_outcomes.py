"""The part of the report on what goes with the outcome: strategies, and words beyond them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ...phrasing import counted, listed
from ..report.figures import Plot
from ..report.page import Example, Page, Table
from ..report.wording import ADJUSTED_P, Wording
from .regression import regression_table

if TYPE_CHECKING:
    from .result import Estimates

_TOLD, _PLOTTED, _EXAMPLES = 4, 12, 6


def add_effects(report: Page, result: "Estimates") -> None:
    effects = result.effects
    table = Table("effects.csv", "Strategies and the outcome", ADJUSTED_P, effects, {})
    report.tables += [table, regression_table(result)]
    if not result.scale:
        return
    words, corrected, others = Wording(result.scale), effects["corrected"].all(), result.comparison.without
    nouns, wholes = result.nouns, result.nouns.wholes.capitalize()
    tested = effects.dropna(subset="q_value")
    for row in tested[tested["confirmed"]].sort_values("q_value").head(_TOLD).itertuples():
        seen = f"{wholes} in which the tagger sees “{row.strategy}”{nouns.by_side}"
        subject = f"{nouns.that('use')} “{row.strategy}”" if corrected else seen
        report.findings.append(words.finding(subject, row, others))
    if (more := tested["confirmed"].sum() - _TOLD) > 0:
        report.findings[-1] += f" The plot below shows {more} more."
    if not tested["confirmed"].any():
        unseen = words.unseen(tested) if len(tested) else "None is both used and missing often enough to test."
        report.findings.append(f"No reliable signal: no strategy was confirmed to go with {words.good}. {unseen}")

    caption = f"{nouns.that('use')} a strategy, against {others}."
    caption += " As several are tried, an interval can miss zero and still not be confirmed."
    if not corrected:
        caption += " Not corrected: the tagger's guesses are taken as true."
        report.uncorrected.append("effects.svg")
    if untested := [name for name in effects["strategy"][effects["q_value"].isna()] if name != result.reference]:
        caption += f" Too rare or too common{' in the labels' * int(corrected)} to measure: {listed(untested)}."
    ranked = tested.sort_values("effect", ascending=False).itertuples()
    points = [words.point(row.strategy, row, row.uncorrected if corrected else np.nan) for row in ranked]
    report.plots.append(
        Plot(
            "effects.svg",
            f"Which strategies go with {words.good}",
            caption,
            words.axis + result.comparison.against,
            points,
        )
    )
    table.caption = f"{words.axis}. {caption} {ADJUSTED_P}"

    def missing(row: Any) -> str:
        return "reference" if row.strategy == result.reference else "not measured"

    table.columns = {"Strategy": lambda row: row.strategy} | {
        heading: lambda row, cell=cell: missing(row) if np.isnan(row.q_value) else cell(row)
        for heading, cell in words.columns().items()
    }
    if corrected:
        table.columns["Uncorrected"] = lambda row: (
            missing(row) if np.isnan(row.uncorrected) else words.size(row.uncorrected, "+")
        )
        table.columns[f"Labelled {nouns.wholes} with it"] = lambda row: f"{row.labelled_uses:,}"


def add_phrases(report: Page, result: "Estimates") -> None:
    nouns, wholes = result.nouns, result.nouns.wholes.capitalize()
    caption = f"Suggested by one half of the {nouns.wholes}. Every figure is from the other half. {ADJUSTED_P}"
    table = Table("phrases.csv", "Words and phrases", caption, result.phrases, {})
    report.tables.append(table)
    if not result.scale:
        return
    words, confirmed = Wording(result.scale), result.phrases[result.phrases["confirmed"]]
    table.columns = {
        "Phrase": lambda row: row.phrase,
        wholes: lambda row: f"{row.requests:,}",
        words.mean_name: lambda row: words.mean(row.rate),
    } | words.columns()
    if confirmed.empty:
        report.findings.append(f"Beyond the strategies, no word or phrase was confirmed to go with {words.good}.")
        return
    sides = ((words.good, confirmed[confirmed["effect"] > 0]), (words.bad, confirmed[confirmed["effect"] < 0]))
    told = [
        f"{side} goes with {listed([f'“{p}”' for p in rows['phrase'][:_TOLD]])}" for side, rows in sides if len(rows)
    ]
    report.findings.append(
        f"Beyond the strategies, {'; '.join(told)}. Such words may mark a topic rather than persuasion."
    )
    shown = confirmed.head(_PLOTTED).sort_values("effect", ascending=False)
    report.plots.append(
        Plot(
            "phrases.svg",
            "Words and phrases beyond the strategies",
            f"{wholes} with a phrase{nouns.by_side}, against those of the same "
            f"{listed([*result.adjusted_for, 'strategies'])} without it. One half of the {nouns.wholes} suggested "
            f"{len(result.phrases)} phrases, and {len(confirmed)} held up in the other, on which these figures rest. "
            "Read the examples to see whether they are about topic or persuasion.",
            words.axis,
            [words.point(f"“{row.phrase}” ({counted(row.requests, nouns.whole)})", row) for row in shown.itertuples()],
        )
    )
    report.examples = [
        Example(
            f"“{row.phrase}”", f"goes with {words.good if row.effect > 0 else words.bad}", [(row.example, None, False)]
        )
        for row in confirmed.head(_EXAMPLES).itertuples()
    ]
