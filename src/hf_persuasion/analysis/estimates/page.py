"""The report of `estimate`, in words and rows."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...phrasing import counted, listed
from ..report.figures import Plot, Point
from ..report.page import Example, Page, Table
from ..report.wording import ADJUSTED_P, LIKELY, NOT_CAUSES, UNMEASURED, Wording, number, percent, q_value, yes_or_no
from . import sentences
from .methods import methods
from .planning import advice
from .regression import regression_table
from .tables import ALL, MOST_IN_PAIRS
from .trends import add_trends

if TYPE_CHECKING:
    from .result import Estimates

_TOLD, _PLOTTED, _GROUPS_PLOTTED, _EXAMPLES = 4, 12, 8, 6
_CONFIRMED = "A confirmed finding is unlikely to be chance, even allowing for how many were tried."


def page(result: "Estimates") -> Page:
    overall = result.shares[result.shares["group"] == ALL].sort_values("share", ascending=False, kind="stable")
    columns, caption = _share_columns(result)
    report = Page(
        title="Which strategies are used"
        + (f", and which go with {Wording(result.scale).good}?" if result.scale else "?"),
        source=result.source,
        used=_used(result),
        warning=result.doubt
        and f"Not corrected for the tagger's errors. {result.doubt} These figures describe the tagger's guesses, which "
        "can be far from what a coder would say. Label a random sample to correct them.",
        findings=[_commonest(overall, result)],
        reading_aid="",
        strategies=overall["strategy"].tolist(),
        plots=[
            _share_plot(
                "shares.svg", "How often each strategy is used", "The share of all sentences.", overall, "strategy"
            )
        ],
        tables=[_share_table(result, columns, caption)],
        methods=methods(result),
    )
    _add_groups(report, result)
    if result.trends:
        add_trends(report, result.trends, columns, caption)
    _add_effects(report, result)
    _add_phrases(report, result)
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


def _commonest(overall: pd.DataFrame, result: "Estimates") -> str:
    named = overall[(overall["strategy"] != "other") & (overall["share"] > 0.0005)]
    rows = list((named if len(named) else overall).head(_TOLD).itertuples())
    if result.doubt or result.exact:
        shares = listed([f"{percent(row.share)} as “{row.strategy}”" for row in rows])
        source = "tagger marks" if result.doubt else "labels mark"
        tagged = result.sentences if result.exact else int(result.tagged.given.sum())
        which = " with a prediction" * (tagged < result.sentences)
        return f"Of {counted(tagged, 'sentence')}{which}, the {source} {shares}."
    shares = listed([f"{percent(row.share)} are “{row.strategy}” (likely {_range(row)})" for row in rows])
    return f"Of all sentences, about {shares}."


def _range(row: Any) -> str:
    return f"{percent(row.ci_low)} to {percent(row.ci_high)}" if _measured(row) else UNMEASURED


def _measured(row: Any) -> bool:
    return not row.ci_high - row.ci_low >= 1


def _share_plot(file: str, title: str, caption: str, shares: pd.DataFrame, label: str) -> Plot:
    points = []
    for row in shares.itertuples():
        name, heading = row.strategy, ""
        if label == "group":
            name, heading = f"{row.group} ({counted(row.requests, 'request')})", row.strategy
        value, low, high = 100 * np.array([row.share, row.ci_low, row.ci_high]) if _measured(row) else [np.nan] * 3
        text = percent(row.share) if _measured(row) else UNMEASURED
        plain = 100 * row.uncorrected if row.corrected else np.nan
        low, high = (low, high) if low < high else (np.nan, np.nan)
        points.append(Point(name, text, value, low, high, uncorrected=plain, heading=heading))
    return Plot(file, title, caption, "Share of sentences", points, suffix="%")


def _share_columns(result: "Estimates") -> tuple[dict[str, Any], str]:
    columns: dict[str, Any] = {"Strategy": lambda row: row.strategy}
    caption = "The share of sentences that the tagger gives each strategy."
    if result.doubt:
        columns["Uncorrected share"] = lambda row: percent(row.share)
    else:
        caption = (
            "The first interval is for this table's sentences. The second is for others like them, so it is wider."
        )
        columns["Share"] = lambda row: percent(row.share) if _measured(row) else UNMEASURED
        columns["95% interval"] = lambda row: "exact" if result.exact else _range(row)
        columns["Beyond this table"] = lambda row: (
            f"{percent(row.general_low)} to {percent(row.general_high)}"
            if row.general_high - row.general_low < 1
            else UNMEASURED
        )
        columns |= {
            "Uncorrected": lambda row: percent(row.uncorrected),
            "Labelled requests": lambda row: f"{row.labelled_requests:,}",
        }
    return columns | {"Requests": lambda row: f"{row.requests:,}"}, caption


def _share_table(result: "Estimates", columns: dict[str, Any], caption: str) -> Table:
    columns = ({"Group": lambda row: row.group} if result.by else {}) | columns
    if result.shares["more_to_label"].notna().any() and not result.exact:
        columns["More to label"] = lambda row: "unknown" if pd.isna(row.more_to_label) else f"{row.more_to_label:,}"
        caption += (
            f" “More to label” counts the further requests, drawn from the whole table, that would narrow the first to "
            f"{100 * result.width:.3g} points."
        )
    return Table("shares.csv", "Shares", caption, result.shares, columns)


def _add_groups(report: Page, result: "Estimates") -> None:
    gaps = result.differences.sort_values("q_value", kind="stable")

    def points(value: float) -> str:
        return number(100 * value, "+")

    columns = {
        "Strategy": lambda row: row.strategy,
        "Groups": lambda row: f"{row.group} minus {row.other_group}",
        "Difference": lambda row: UNMEASURED if np.isnan(row.q_value) else f"{points(row.difference)} points",
        "95% interval": lambda row: (
            UNMEASURED if np.isnan(row.q_value) else f"{points(row.ci_low)} to {points(row.ci_high)} points"
        ),
        **({} if result.doubt else {"Uncorrected": lambda row: f"{points(row.uncorrected)} points"}),
        "Adjusted p": q_value,
        "Confirmed": yes_or_no,
    }
    caption = f"In percentage points of sentences{', as the tagger marks them' * bool(result.doubt)}. {ADJUSTED_P}"
    report.tables.append(Table("differences.csv", "Differences between groups", caption, gaps, columns))
    if gaps.empty:
        return
    grouped = result.shares[result.shares["group"] != ALL]
    share = grouped.set_index(["group", "strategy"])["share"]
    with_rest = grouped["group"].nunique() > MOST_IN_PAIRS
    confirmed, tested = gaps[gaps["confirmed"]], gaps.dropna(subset="q_value")
    for row in confirmed.drop_duplicates("strategy").head(_TOLD).itertuples():
        more, less = (row.group, row.other_group)[:: 1 if with_rest or row.difference > 0 else -1]
        own, side = share[more, row.strategy], "less" if with_rest and row.difference < 0 else "more"
        other = np.clip(own - row.difference, 0, 1) if with_rest else share[less, row.strategy]
        elsewhere = "in the rest" if with_rest else f"where it is {less}"
        low, high = sorted(abs(100 * bound) for bound in (row.ci_low, row.ci_high))
        report.findings.append(
            f"{'The tagger sees' if result.doubt else 'There is'} {side} “{row.strategy}” where {result.by} is "
            f"{more} than {elsewhere}: {percent(own)} of sentences against {percent(other)} (likely "
            f"{number(low)} to {number(high)} points {side})."
        )
    if len(confirmed):
        report.findings[-1] += f" In all, {len(confirmed):,} of {counted(len(tested), 'difference')} held up." * (
            len(confirmed) > 1
        )
    elif len(tested):
        margin = number(50 * (tested["ci_high"] - tested["ci_low"]).median())
        report.findings.append(
            f"No difference by {result.by} was confirmed. A typical gap in the share of sentences is uncertain by "
            f"about {margin} points either way."
        )
    else:
        report.findings.append(f"The groups of {result.by} have too few labelled requests to be compared.")

    largest = grouped.drop_duplicates("group").nlargest(_GROUPS_PLOTTED, "requests")["group"]
    leading = [name for name in report.strategies if name in gaps["strategy"].unique()[:_PLOTTED]]
    shown = pd.concat([grouped[grouped["group"].isin(largest) & (grouped["strategy"] == name)] for name in leading])
    caption = "The share of each group's sentences. The table of differences says which gaps are confirmed."
    if len(shown) < len(grouped):
        caption += (
            f" Shown: the {len(largest)} largest groups and {len(leading)} strategies; the table of shares has all."
        )
    report.plots.append(_share_plot("groups.svg", f"By {result.by}", caption, shown, "group"))


def _add_effects(report: Page, result: "Estimates") -> None:
    effects = result.effects
    table = Table("effects.csv", "Strategies and the outcome", ADJUSTED_P, effects, {})
    report.tables += [table, regression_table(result)]
    if not result.scale:
        return
    words, corrected, others = Wording(result.scale), effects["corrected"].all(), result.comparison.without
    tested = effects.dropna(subset="q_value")
    for row in tested[tested["confirmed"]].sort_values("q_value").head(_TOLD).itertuples():
        subject = f"Requests {'that use' if corrected else 'in which the tagger sees'} “{row.strategy}”"
        report.findings.append(words.finding(subject, row, others))
    if (more := tested["confirmed"].sum() - _TOLD) > 0:
        report.findings[-1] += f" The plot below shows {more} more."
    if not tested["confirmed"].any():
        unseen = words.unseen(tested) if len(tested) else "None is both used and missing often enough to test."
        report.findings.append(f"No reliable signal: no strategy was confirmed to go with {words.good}. {unseen}")

    caption = f"Requests that use a strategy, against {others}."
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
        table.columns["Labelled requests with it"] = lambda row: f"{row.labelled_uses:,}"


def _add_phrases(report: Page, result: "Estimates") -> None:
    caption = f"Suggested by one half of the requests. Every figure is from the other half. {ADJUSTED_P}"
    table = Table("phrases.csv", "Words and phrases", caption, result.phrases, {})
    report.tables.append(table)
    if not result.scale:
        return
    words, confirmed = Wording(result.scale), result.phrases[result.phrases["confirmed"]]
    table.columns = {
        "Phrase": lambda row: row.phrase,
        "Requests": lambda row: f"{row.requests:,}",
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
            f"Requests with a phrase, against those of the same {listed([*result.adjusted_for, 'strategies'])} without "
            f"it. One half of the requests suggested {len(result.phrases)} phrases, and {len(confirmed)} held up in "
            "the other, on which these figures rest. Read the examples to see whether they are about topic or "
            "persuasion.",
            words.axis,
            [words.point(f"“{row.phrase}” ({counted(row.requests, 'request')})", row) for row in shown.itertuples()],
        )
    )
    report.examples = [
        Example(
            f"“{row.phrase}”", f"goes with {words.good if row.effect > 0 else words.bad}", [(row.example, None, False)]
        )
        for row in confirmed.head(_EXAMPLES).itertuples()
    ]
