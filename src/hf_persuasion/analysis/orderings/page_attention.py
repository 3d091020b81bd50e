"""The part of the report on where the model looks."""

from typing import Any

from ...phrasing import counted
from ..report.figures import Plot, Point
from ..report.page import Page, Table
from ..report.wording import Wording, percent
from .paper_views import PaperViews
from .ranking import MIN_REQUESTS

_PLOTTED = 16


def add_attention(report: Page, paper: PaperViews, words: Wording, in_words: Any) -> None:
    summary, triplets = paper.summary, paper.triplets
    attention = (
        f"The model {paper.model} gives each sentence and word a weight, called attention, when it scores a request. "
        "Attention shows where the model looks, not what persuades."
    )
    scale, shown = (
        100 if words.binary else 1,
        triplets[triplets["containing"] >= MIN_REQUESTS].nlargest(_PLOTTED, "containing"),
    )
    report.plots.append(
        Plot(
            "triplets.svg",
            "Where the model looks",
            f"{attention} A triplet is a request's most weighted sentence with its two neighbours. These are the "
            f"commonest triplets in {summary['requests']:,} requests that the model was not trained on, with the "
            "plain outcome of the requests that contain each (counted in brackets). Nothing is adjusted for length, "
            "and nothing is tested.",
            words.mean_name,
            [
                Point(
                    f"{in_words(r.pattern)} ({r.containing:,})",
                    words.mean(r.rate),
                    scale * r.rate,
                    scale * r.ci_low,
                    scale * r.ci_high,
                )
                for r in shown.sort_values("rate", ascending=False).itertuples()
            ],
            suffix="%" * words.binary,
        )
    )
    columns = {
        "Triplet": lambda row: in_words(row.pattern),
        "Requests with it": lambda row: f"{row.containing:,}",
        words.mean_name: lambda row: words.mean(row.rate),
        "95% interval": lambda row: f"{words.mean(row.ci_low)} to {words.mean(row.ci_high)}",
        "Most weighted in": lambda row: counted(row.requests, "request"),
    }
    held = percent(summary["attention_held"])
    caption = f"As in Shaikh et al. 2020. A triplet holds {held} of a request's attention on average."
    if triplets["strategy_attention"].notna().all():
        columns["Attention to strategy"] = lambda row: percent(row.strategy_attention)
        caption += " This model splits its attention between a sentence's strategy and its content."
    if summary["correlation"] is not None:
        caption += (
            " Across triplets, attention to strategy correlates with the outcome at "
            "r = {correlation:.2f} ({correlation_low:.2f} to {correlation_high:.2f}).".format(**summary)
        )
    report.tables.append(Table("triplets.csv", "Triplets", caption, triplets, columns))

    leading = paper.words.groupby("strategy")["word"].agg(", ".join)
    columns = {
        "Strategy": lambda row: row.strategy,
        "Sentences": lambda row: f"{row.sentences:,}",
        "Come first": lambda row: percent(row.opens),
        "Come last": lambda row: percent(row.closes),
        "Attention": lambda row: f"{row.attention:.2f}× an even share",
        "Most weighted words": lambda row: row.words,
    }
    usage = paper.usage.assign(words=paper.usage["strategy"].map(leading).fillna(""))
    report.tables.append(
        Table("usage.csv", "How strategies are used", f"As in Yang et al. 2019. {attention}", usage, columns)
    )
