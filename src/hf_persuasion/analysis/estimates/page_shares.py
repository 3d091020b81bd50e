"""The part of the report on shares, overall and by group."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...data.request import NO_CODE
from ...phrasing import counted, listed
from ..nouns import Nouns
from ..report.figures import Plot, Point
from ..report.page import Page, Table
from ..report.wording import ADJUSTED_P, UNMEASURED, VERDICT_COLUMNS, number, percent, points, share_range
from .tables import ALL, MOST_IN_PAIRS

if TYPE_CHECKING:
    from .result import Estimates

_TOLD, _PLOTTED, _GROUPS_PLOTTED = 4, 12, 8


def commonest(overall: pd.DataFrame, result: "Estimates") -> str:
    nouns, no_code = result.nouns, overall[(overall["strategy"] == NO_CODE) & result.multi_label]
    named = overall[(overall["strategy"] != "other") & (overall["share"] > 0.0005)].drop(no_code.index, errors="ignore")
    rows = list((named if len(named) else overall).head(_TOLD).itertuples())
    untold = len(overall) - len(no_code) - len(rows)
    rest = f" The table of shares has {untold:,} more." * bool(untold) + "".join(
        f" A {nouns.unit} can have several strategies, and {percent(row.share)} have none"
        + ("." if result.doubt or result.exact else f" (likely {range_of(row)}).")
        for row in no_code.itertuples()
    )
    if result.doubt or result.exact:
        shares = listed([f"{percent(row.share)} as “{row.strategy}”" for row in rows])
        source = "tagger marks" if result.doubt else "labels mark"
        tagged = result.sentences if result.exact else int(result.tagged.given.sum())
        which = " with a prediction" * (tagged < result.sentences)
        return f"Of {counted(tagged, nouns.unit)}{nouns.by_side}{which}, the {source} {shares}.{rest}"
    shares = listed([f"{percent(row.share)} are “{row.strategy}” (likely {range_of(row)})" for row in rows])
    return f"Of all {nouns.units}{nouns.by_side}, about {shares}.{rest}"


def range_of(row: Any) -> str:
    return share_range(row.ci_low, row.ci_high)


def _measured(row: Any) -> bool:
    return not row.ci_high - row.ci_low >= 1


def share_plot(file: str, title: str, caption: str, shares: pd.DataFrame, label: str, nouns: Nouns) -> Plot:
    drawn = []
    for row in shares.itertuples():
        name, heading = row.strategy, ""
        if label == "group":
            name, heading = f"{row.group} ({counted(row.requests, nouns.whole)})", row.strategy
        value, low, high = 100 * np.array([row.share, row.ci_low, row.ci_high]) if _measured(row) else [np.nan] * 3
        text = percent(row.share) if _measured(row) else UNMEASURED
        plain = 100 * row.uncorrected if row.corrected else np.nan
        low, high = (low, high) if low < high else (np.nan, np.nan)
        drawn.append(Point(name, text, value, low, high, uncorrected=plain, heading=heading))
    return Plot(file, title, caption, f"Share of {nouns.units}{nouns.by_side}", drawn, suffix="%")


def share_columns(result: "Estimates") -> tuple[dict[str, Any], str]:
    columns: dict[str, Any] = {"Strategy": lambda row: row.strategy}
    nouns = result.nouns
    caption = f"The share of {nouns.units} that the tagger gives each strategy."
    if result.doubt:
        columns["Uncorrected share"] = lambda row: percent(row.share)
    else:
        caption = (
            f"The first interval is for this table's {nouns.units}. The second is for others like them, so it is wider."
        )
        columns["Share"] = lambda row: percent(row.share) if _measured(row) else UNMEASURED
        columns["95% interval"] = lambda row: "exact" if result.exact else range_of(row)
        columns["Beyond this table"] = lambda row: share_range(row.general_low, row.general_high)
        columns |= {
            "Uncorrected": lambda row: percent(row.uncorrected),
            f"Labelled {nouns.wholes}": lambda row: f"{row.labelled_requests:,}",
        }
    return columns | {nouns.wholes.capitalize(): lambda row: f"{row.requests:,}"}, caption


def share_table(result: "Estimates", columns: dict[str, Any], caption: str) -> Table:
    columns = ({"Group": lambda row: row.group} if result.by else {}) | columns
    if result.shares["more_to_label"].notna().any() and not result.exact:
        columns["More to label"] = lambda row: "unknown" if pd.isna(row.more_to_label) else f"{row.more_to_label:,}"
        caption += (
            f" “More to label” counts the further {result.nouns.wholes}, drawn from the whole table, that would narrow "
            f"the first to {100 * result.width:.3g} points."
        )
    return Table("shares.csv", "Shares", caption, result.shares, columns)


def add_groups(report: Page, result: "Estimates") -> None:
    gaps, nouns = result.differences.sort_values("q_value", kind="stable"), result.nouns
    columns = {
        "Strategy": lambda row: row.strategy,
        "Groups": lambda row: f"{row.group} minus {row.other_group}",
        "Difference": lambda row: UNMEASURED if np.isnan(row.q_value) else f"{points(row.difference)} points",
        "95% interval": lambda row: (
            UNMEASURED if np.isnan(row.q_value) else f"{points(row.ci_low)} to {points(row.ci_high)} points"
        ),
        **({} if result.doubt else {"Uncorrected": lambda row: f"{points(row.uncorrected)} points"}),
        **VERDICT_COLUMNS,
    }
    caption = f"In percentage points of {nouns.units}{', as the tagger marks them' * bool(result.doubt)}. {ADJUSTED_P}"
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
            f"{more} than {elsewhere}: {percent(own)} of {nouns.units} against {percent(other)} (likely "
            f"{number(low)} to {number(high)} points {side})."
        )
    if len(confirmed):
        report.findings[-1] += f" In all, {len(confirmed):,} of {counted(len(tested), 'difference')} held up." * (
            len(confirmed) > 1
        )
    elif len(tested):
        margin = number(50 * (tested["ci_high"] - tested["ci_low"]).median())
        report.findings.append(
            f"No difference by {result.by} was confirmed. A typical gap in the share of {nouns.units} is uncertain by "
            f"about {margin} points either way."
        )
    else:
        report.findings.append(f"The groups of {result.by} have too few labelled {nouns.wholes} to be compared.")

    largest = grouped.drop_duplicates("group").nlargest(_GROUPS_PLOTTED, "requests")["group"]
    leading = [name for name in report.strategies if name in gaps["strategy"].unique()[:_PLOTTED]]
    shown = pd.concat([grouped[grouped["group"].isin(largest) & (grouped["strategy"] == name)] for name in leading])
    caption = f"The share of each group's {nouns.units}. The table of differences says which gaps are confirmed."
    if len(shown) < len(grouped):
        caption += (
            f" Shown: the {len(largest)} largest groups and {len(leading)} strategies; the table of shares has all."
        )
    report.plots.append(share_plot("groups.svg", f"By {result.by}", caption, shown, "group", nouns))
