"""What a report holds. Everything is plain text, which the template escapes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..source import Source
from .figures import Chart, Grid, Plot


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

    def cells(self, most: int | None = None) -> list[list[str]]:
        """The rows as a reader sees them."""
        return [[str(cell(row)) for cell in self.columns.values()] for row in self.frame[:most].itertuples()]

    def values(self) -> list[list[Any]]:
        return self.frame.astype(object).where(self.frame.notna(), None).to_numpy().tolist()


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
    chart: Chart | None = None
    grid: Grid | None = None
    examples: list[Example] = field(default_factory=list)
    # The figures that take a tagger's guesses as true. Their files say so, since they travel alone.
    uncorrected: list[str] = field(default_factory=list)
    # Files too long to show: for each name, what it holds and what writes it.
    attachments: dict[str, tuple[str, Callable[[Path], None]]] = field(default_factory=dict)

    @property
    def shown_tables(self) -> list[Table]:
        return [table for table in self.tables if len(table.frame) and table.columns]

    @property
    def figures(self) -> list[Plot | Chart | Grid]:
        return [*(plot for plot in self.plots if plot.points), *(own for own in (self.chart, self.grid) if own)]
