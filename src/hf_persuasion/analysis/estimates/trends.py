"""Shares over time: their tables, and their part of the report."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...phrasing import counted
from ...stats.share_slopes import ShareSlopes
from ..nouns import Nouns
from ..report.figures import Chart, Panel
from ..report.page import Page, Table
from ..report.wording import ADJUSTED_P, UNMEASURED, VERDICT_COLUMNS, amount
from .periods import Periods
from .tables import Tagged, counted_slopes, shares_by, table_of, tested

_TOLD, _PANELS = 4, 12


@dataclass
class Trends:
    """`slopes` are changes in share per `unit` of the `column`. `places` are the periods' mean times."""

    column: str
    unit: str
    shares: pd.DataFrame
    slopes: pd.DataFrame
    places: np.ndarray
    nouns: Nouns

    @classmethod
    def of(cls, column: str, periods: Periods, tagged: Tagged) -> "Trends":
        owner = tagged.labels.sentences.owner
        found = ShareSlopes(tagged.shares, owner).on(periods.times)
        plain = counted_slopes(tagged, owner, periods.times[None])[0]
        slopes = tested(table_of({}, tagged.codes, "slope", found, plain, tagged.correctable), found, share=1)
        shares = shares_by(tagged, periods.numbers[owner], periods.names)[0].rename(columns={"group": "period"})
        places = np.bincount(periods.numbers, periods.times) / np.bincount(periods.numbers)
        return cls(column, periods.unit, shares, slopes.assign(per=periods.unit), places, tagged.labels.nouns)

    @property
    def per(self) -> str:
        return f"per {self.unit}" + f" of “{self.column}”" * ("unit" in self.unit)

    @property
    def method(self) -> str:
        how = " It is the predictions' slope plus that of their errors in the labelled sample." * self.corrected
        return (
            f"Shares were also estimated for each period of “{self.column}”. A trend is the least-squares slope on "
            f"time of a strategy's presence in a {self.nouns.unit}, with nothing held equal.{how}"
        )

    @property
    def whose(self) -> str:
        return "" if self.corrected else ", as the tagger marks them"

    @property
    def corrected(self) -> bool:
        return bool(self.slopes["corrected"].all())


def add_trends(report: Page, trends: Trends, share_columns: dict[str, Any], caption: str) -> None:
    """`share_columns` and `caption` are those of the table of overall shares."""
    columns = {"Period": lambda row: row.period} | share_columns
    report.tables.append(Table("trends.csv", "Shares over time", caption, trends.shares, columns))
    columns = {
        "Strategy": lambda row: row.strategy,
        "Slope": lambda row: UNMEASURED if np.isnan(row.q_value) else _points(row.slope),
        "95% interval": lambda row: UNMEASURED if np.isnan(row.q_value) else _interval(row),
        **VERDICT_COLUMNS,
    }
    unit = f"percentage points of {trends.nouns.units} {trends.per}"
    caption = f"A straight line's slope, in {unit}{trends.whose}. {ADJUSTED_P}"
    report.tables.append(Table("slopes.csv", "Trends", caption, trends.slopes, columns))
    report.findings += _findings(trends)
    if len(trends.places) > 1:
        report.chart = _chart(trends, report.strategies[:_PANELS])


def _points(slope: float) -> str:
    return amount(100 * slope, "+")


def _interval(row: Any) -> str:
    return f"{_points(row.ci_low)} to {_points(row.ci_high)}"


def _findings(trends: Trends) -> list[str]:
    slopes = trends.slopes.dropna(subset="q_value").sort_values("q_value", kind="stable")
    if slopes.empty:
        wholes = "labelled " * trends.corrected + trends.nouns.wholes
        return [f"Too few {wholes} differ in “{trends.column}” to show a trend."]
    confirmed = slopes[slopes["confirmed"]]
    if confirmed.empty:
        margin = amount(50 * (slopes["ci_high"] - slopes["ci_low"]).median())
        return [
            f"No steady rise or fall over time was confirmed. A typical share's slope is uncertain by about {margin} "
            f"points {trends.per} either way."
        ]
    lines = [
        f"The share of {f'{trends.nouns.units} that the tagger marks ' * (not trends.corrected)}“{row.strategy}” "
        f"{'rises' if row.slope > 0 else 'falls'} over time, on average by {amount(abs(100 * row.slope))} points "
        f"{trends.per} (likely {' to '.join(map(amount, sorted(100 * np.abs([row.ci_low, row.ci_high]))))})."
        for row in confirmed.head(_TOLD).itertuples()
    ]
    if len(confirmed) > _TOLD:
        lines[-1] += f" In all, {len(confirmed)} trends were confirmed."
    return lines


def _chart(trends: Trends, strategies: list[str]) -> Chart:
    panels, slopes = [], {row.strategy: row for row in trends.slopes.itertuples()}
    for name in strategies:
        own, row = trends.shares[trends.shares["strategy"] == name], slopes[name]
        figures = 100 * own[["share", "ci_low", "ci_high"]].to_numpy()
        figures[figures[:, 2] - figures[:, 1] >= 100] = np.nan
        remark = "No slope" if np.isnan(row.q_value) else f"Slope {_points(row.slope)} ({_interval(row)})"
        panels.append(Panel(name, remark, row.confirmed, figures))
    caption = (
        f"The share of each period's {trends.nouns.units}{trends.whose}. Each panel "
        f"has its own scale. A slope is in points {trends.per}, with its 95% interval, and holds nothing else equal."
    )
    if gaps := int(np.isnan(panels[0].figures[:, 0]).sum()):
        caption += f" Left blank for want of labels: {counted(gaps, 'period')}."
    if len(strategies) < len(slopes):
        caption += f" Shown: the {len(strategies)} commonest strategies; the tables have all."
    names = trends.shares["period"].unique().tolist()
    return Chart(
        "trends.svg",
        "Over time",
        caption,
        f"Share of {trends.nouns.units}; slopes in points {trends.per}",
        names,
        trends.places,
        panels,
    )
