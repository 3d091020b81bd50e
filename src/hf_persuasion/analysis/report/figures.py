"""A report's figures, and where their parts lie. `name` is a figure's SVG file."""

from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...printable import printable

# In a figure file: the characters in a line of a label, and the heights of a line and of the space around it.
_LABEL, _LINE, _SPACE = 36, 15, 9
# The edges of a panel's plotting area, as in panel.svg, and the characters that fit under it.
_LEFT, _RIGHT, _TOP, _BOTTOM, _UNDER = 46, 238, 42, 155, 30
# A longer name would pass the edge if it were centred under the last period.
_CENTRED = 7


def round_step(least: float) -> float:
    """The first of 1, 2 or 5 times a power of ten that is no smaller."""
    return next(size for size in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if size >= least)


def round_ticks(figures: np.ndarray) -> list[float]:
    """A few round numbers that take in zero and every figure."""
    low, high = np.nanmin(figures, initial=0), np.nanmax(figures, initial=0)
    step = round_step((high - low or 1) / 5)
    first = np.floor(low / step + 1e-9)
    return (step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1)).tolist()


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


class Row(NamedTuple):
    """A point or a heading in a figure file."""

    lines: list[str]
    point: Point | None
    top: int
    height: int


@dataclass
class Plot:
    """Points with intervals on one axis."""

    name: str
    title: str
    caption: str
    axis: str
    points: list[Point]
    suffix: str = ""

    @cached_property
    def ticks(self) -> list[float]:
        return round_ticks(np.array([(point.value, point.low, point.high, point.uncorrected) for point in self.points]))

    def fraction(self, value: float) -> float:
        return 0.05 + 0.9 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def place(self, value: float) -> str:
        return f"{self.fraction(value):.1%}"

    def has(self, part: str) -> bool:
        return any(not np.isnan(getattr(point, part)) for point in self.points)

    @property
    def confirms(self) -> bool:
        return any(point.confirmed for point in self.points)

    @property
    def key(self) -> list[str]:
        return _key(self.has("low"), self.confirms, self.has("uncorrected"))

    @property
    def rows(self) -> list[Row]:
        rows, top, heading = [], _SPACE, ""
        for point in self.points:
            for text, own in [(point.heading, None)] * (point.heading != heading) + [(point.label, point)]:
                lines = wrap(printable(text), _LABEL) or [""]
                rows.append(Row(lines, own, top, _LINE * len(lines) + _SPACE))
                top += rows[-1].height
            heading = point.heading
        return rows


@dataclass
class Panel:
    """`figures` has a row a period: a percentage and its bounds."""

    title: str
    remark: str
    confirmed: bool
    figures: np.ndarray

    @cached_property
    def ticks(self) -> list[float]:
        """The few widest intervals may run off the top, or they would flatten the line."""
        return round_ticks(np.append(self.figures[:, 0], pd.Series(self.figures[:, 2]).quantile(0.75)))

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(value / self.ticks[-1], 1.07), 1)


@dataclass
class Chart:
    """Lines over the same `periods`, which lie at `places` in time."""

    name: str
    title: str
    caption: str
    axis: str
    periods: list[str]
    places: np.ndarray
    panels: list[Panel]

    @cached_property
    def xs(self) -> np.ndarray:
        return np.interp(self.places, self.places[[0, -1]], (_LEFT, _RIGHT)).round(1)

    @property
    def marks(self) -> list[tuple[float, str, str]]:
        """The first and last periods, and the middle one if there is room: each one's place, name and text anchor."""
        centre = (_LEFT + _RIGHT) / 2
        middle = int(np.abs(self.xs - centre).argmin())
        room = (_UNDER - 3 * max(map(len, self.periods))) / _UNDER * (_RIGHT - _LEFT) / 2
        ends = ("start", "end") if max(map(len, self.periods)) > _CENTRED else ("middle", "middle")
        anchors = {0: ends[0], -1: ends[1]} | ({middle: "middle"} if abs(self.xs[middle] - centre) < room else {})
        return [(self.xs[index], self.periods[index], anchor) for index, anchor in anchors.items()]

    @property
    def key(self) -> list[str]:
        bounded = any((panel.figures[:, 1] < panel.figures[:, 2]).any() for panel in self.panels)
        cut = any((panel.figures[:, 2] > panel.ticks[-1]).any() for panel in self.panels)
        return (
            _key(bounded, any(panel.confirmed for panel in self.panels))
            + ["Bars that pass the top line go on beyond it"] * cut
        )


@dataclass
class Grid:
    """A heat map of shares."""

    name: str
    title: str
    caption: str
    shares: pd.DataFrame

    def shade(self, share: float) -> str:
        return f"{0.9 * share**0.7:.2f}"


def _key(bounded: bool, confirms: bool, uncorrected: bool = False) -> list[str]:
    parts = ["Bars are 95% intervals"] * bounded + ["○ uncorrected"] * uncorrected + ["✓ confirmed"] * confirms
    return [" · ".join(parts)] * bool(parts)
