"""Which codes share a sentence: the table, and its part of the report."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...stats.correction import Intervals
from ...stats.together import together
from ..report.figures import Plot, Point
from ..report.page import Page, Table
from ..report.wording import ADJUSTED_P, UNMEASURED, VERDICT_COLUMNS, percent, points
from .page_shares import range_of
from .tables import Tagged, tested

if TYPE_CHECKING:
    from .result import Estimates

COLUMNS = (
    *("strategy", "other_strategy", "share", "ci_low", "ci_high", "uncorrected", "corrected"),
    *("by_chance", "excess", "excess_low", "excess_high", "q_value", "confirmed"),
)
# Pairs are made of this many commonest codes, if each has this many sentences.
MOST_PAIRED, MIN_USES = 20, 5

_TOLD, _PLOTTED = 3, 12


def together_table(tagged: Tagged) -> pd.DataFrame:
    sample, names = tagged.shares.sample, np.array(tagged.labels.strategies, object)
    uses = sample.labels[sample.known, : len(names)].sum(0)
    common = np.sort(np.argsort(-uses, kind="stable")[: min((uses >= MIN_USES).sum(), MOST_PAIRED)])
    if not tagged.labels.multi_label or len(common) < 2:
        return pd.DataFrame(columns=COLUMNS).astype({"confirmed": bool})
    parts, gaps = [], []
    # A code at a time, since a column for every pair would not fit in memory.
    for place, first in enumerate(common[:-1], 1):
        others = common[place:]
        both, chance, gap = together(sample, first, others)
        plain = tagged.counted[:, first] @ tagged.counted[:, others] / tagged.given.sum()
        figures = (both.value, both.low, both.high, plain, tagged.correctable, chance, gap.value, gap.low, gap.high)
        parts.append(pd.DataFrame(dict(zip(COLUMNS, (names[first], names[others], *figures), strict=False))))
        gaps.append(astuple(gap))
    table = tested(pd.concat(parts), Intervals(*np.concatenate(gaps, axis=1)), share=1)
    if not tagged.correctable:
        table[["ci_low", "ci_high"]] = np.nan
    return table.sort_values(["q_value", "excess"], ascending=[True, False], kind="stable", ignore_index=True)


def add_together(report: Page, result: "Estimates") -> None:
    pairs, nouns = result.together, result.nouns
    if not result.multi_label:
        return

    def named(row: Any) -> str:
        return f"{row.strategy} + {row.other_strategy}"

    columns = {"Pair": named, "Share with both": lambda row: percent(row.share)}
    columns |= {} if result.doubt else {"95% interval": range_of, "Uncorrected": lambda row: percent(row.uncorrected)}
    columns |= {
        "By chance": lambda row: percent(row.by_chance),
        "Excess, in points": lambda row: (
            UNMEASURED
            if np.isnan(row.q_value)
            else f"{points(row.excess)} ({points(row.excess_low)} to {points(row.excess_high)})"
        ),
        **VERDICT_COLUMNS,
    }
    caption = (
        f"The share of {nouns.units} with both strategies{', as the tagger marks them' * bool(result.doubt)}, against "
        f"chance: the product of their two shares. Nothing is held equal, and a long {nouns.unit} has room for more."
    )
    if len({*pairs["strategy"], *pairs["other_strategy"]}) < len(result.tagged.labels.strategies):
        caption += f" Only the strategies of {MIN_USES} or more {'labelled ' * (not result.doubt)}{nouns.units} are "
        caption += f"paired, up to the {MOST_PAIRED} commonest."
    title = "Which strategies occur together"
    beyond = f"Intervals are for {nouns.units} like these, beyond this table."
    report.tables.append(Table("together.csv", title, f"{caption} {beyond} {ADJUSTED_P}", pairs, columns))
    if (pairs := pairs.dropna(subset="q_value")).empty:
        return
    report.findings += _findings(pairs, result)
    if not pairs["confirmed"].any():
        return
    ranked = pairs.head(_PLOTTED).sort_values("excess", ascending=False, kind="stable")
    caption += f" Shown: the {_PLOTTED} pairs with the strongest evidence; the table has all." * (len(pairs) > _PLOTTED)
    drawn = [
        Point(
            named(row),
            f"{points(row.excess)} points",
            100 * row.excess,
            100 * row.excess_low,
            100 * row.excess_high,
            row.confirmed,
        )
        for row in ranked.itertuples()
    ]
    axis = f"Share of {nouns.units} with both, less chance's, in percentage points"
    report.plots.append(Plot("together.svg", title, caption, axis, drawn))


def _findings(pairs: pd.DataFrame, result: "Estimates") -> list[str]:
    confirmed, unit = pairs[pairs["confirmed"]], result.nouns.unit
    lines = [
        f"{'For the tagger, ' * bool(result.doubt)}“{row.strategy}” and “{row.other_strategy}” share a {unit} more "
        f"often than chance would have it: {percent(row.share)} of {unit}s have both, against {percent(row.by_chance)}."
        for row in confirmed[confirmed["excess"] > 0].head(_TOLD).itertuples()
    ] or [f"No two strategies were confirmed to share a {unit} more often than chance would have it."]
    if apart := int((confirmed["excess"] < 0).sum()):
        lines[-1] += f" Of {len(pairs)} pairs, {apart} did so less often."
    return lines
