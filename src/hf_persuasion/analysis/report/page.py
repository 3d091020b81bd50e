"""What a report holds. Everything is plain text, which the template escapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..source import Source


class Point(NamedTuple):
    """A row of a plot, in the plot's unit. `text` gives its figures in words, and a new `heading` starts a block."""

    label: str
    text: str
    value: float
    low: float = np.nan
    high: float = np.nan
    confirmed: bool = False
    uncorrected: float = np.nan
    heading: str = ""


@dataclass
class Plot:
    """Points with intervals on one axis. `tested` says whether they can be confirmed."""

    title: str
    caption: str
    axis: str
    points: list[Point]
    tested: bool = True
    suffix: str = ""

    @cached_property
    def ticks(self) -> list[float]:
        """A few round numbers that take in zero and every figure."""
        figures = np.array([(0, point.value, point.low, point.high, point.uncorrected) for point in self.points])
        low, high = np.nanmin(figures), np.nanmax(figures)
        least = (high - low or 1) / 5
        step = next(size for size in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if size >= least)
        first = np.floor(low / step + 1e-9)
        return (step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1)).tolist()

    def place(self, value: float) -> str:
        return f"{5 + 90 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.1f}%"

    def has(self, part: str) -> bool:
        return any(not np.isnan(getattr(point, part)) for point in self.points)


@dataclass
class Grid:
    """A heat map of shares, each row of which sums to one."""

    title: str
    caption: str
    shares: pd.DataFrame


class Example(NamedTuple):
    """Each sentence comes with its strategy, if that is to be shown, and whether it is highlighted."""

    title: str
    remark: str
    sentences: Sequence[tuple[str, str | None, bool]]


@dataclass
class Table:
    """`frame` is the CSV file `name`. The page shows `columns`: for each heading, a row's cell."""

    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    columns: dict[str, Callable[..., Any]]


@dataclass
class Page:
    """`used` says what was and was not analysed, and `warning` what undermines every figure."""

    title: str
    source: Source
    used: list[str]
    findings: list[str]
    reading_aid: str
    strategies: list[str]
    tables: list[Table]
    methods: str
    warning: str | None = None
    plots: list[Plot] = field(default_factory=list)
    grid: Grid | None = None
    examples: list[Example] = field(default_factory=list)
