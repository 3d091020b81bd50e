"""The report's plots, as images that a page can hold inline."""

import base64
import io
import warnings

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...printable import printable
from ..orderings.ranking import END, START

_BLUE, _GREY, _ORANGE = "#1f6fc4", "#9aa1ab", "#c9730a"


def effect_plot(patterns: pd.DataFrame, binary: bool) -> str:
    shown = patterns.sort_values("effect")
    effect, low, high = (100 * (shown[c] if binary else np.expm1(shown[c])) for c in ("effect", "ci_low", "ci_high"))
    figure = Figure((7.5, 1 + 0.28 * len(shown)), layout="constrained")
    axes, rows = figure.subplots(), np.arange(len(shown))
    tones = np.where(shown["confirmed"], _BLUE, _GREY).tolist()
    axes.axvline(0, color="black", linewidth=0.8)
    axes.hlines(rows, low, high, colors=tones, linewidth=2)
    axes.scatter(effect, rows, c=tones, zorder=3)
    axes.set_yticks(rows, [_label(pattern) for pattern in shown["pattern"]])
    axes.set_xlabel("Difference in success, percentage points" if binary else "Difference in the outcome, %")
    return _inline(figure)


def transition_map(counts: pd.DataFrame) -> str:
    shares = counts.div(counts.sum(axis=1), axis=0)
    figure = Figure((7.5, 1.6 + 0.42 * len(shares)), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(shares.shape[1]), map(_label, shares.columns), rotation=30, ha="right")
    axes.set_yticks(range(len(shares)), map(_label, shares.index))
    axes.set(xlabel="What comes next", ylabel="After")
    if len(shares) <= 14:
        darkest = shares.to_numpy().max()
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            tone = "white" if share > 0.6 * darkest else "black"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=tone, fontsize=9)
    return _inline(figure)


def triplet_plot(triplets: pd.DataFrame, binary: bool) -> str:
    """Figure 2 of Shaikh et al."""
    shown = triplets.iloc[::-1]
    figure = Figure((7.5, 1.1 + 0.24 * len(shown)), layout="constrained")
    rows = np.arange(len(shown))
    panels = [("rate", "Success rate" if binary else "Mean outcome", _BLUE)]
    if shown["strategy_attention"].notna().all():
        panels.append(("strategy_attention", "Attention to strategy", _ORANGE))
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (column, title, tone) in zip(grid, panels, strict=True):
        axes.barh(rows, shown[column], color=tone)
        axes.set_xlabel(title)
        axes.margins(y=0.01)
    grid[0].set_yticks(rows, [_label(pattern) for pattern in shown["pattern"]], fontsize=9)
    return _inline(figure)


def in_words(pattern: str) -> str:
    return " → ".join({START: "start", END: "end"}.get(name, name) for name in pattern.split())


def _label(pattern: str) -> str:
    # A dollar sign would start matplotlib's formula mode.
    words = printable(in_words(pattern))
    return (words if len(words) <= 60 else words[:59] + "…").replace("$", r"\$")


def _inline(figure: Figure) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(image, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
