"""Cuts the requests' dates, or numbers such as years, into periods that suit their span."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from ...stats.regression import ranks
from ..report.figures import round_step

_MOST_PERIODS, _MOST_VALUES = 20, 40
_DAYS_A_YEAR = 365.25
# As seconds, these run from 1985 to 2096.
_UNIX_TIMES = (5e8, 4e9)
# A unit's length in days, and the name of a day's period. Names sort as their periods do.
_UNITS: dict[str, tuple[float, Callable[[date], str]]] = {
    "day": (1, date.isoformat),
    "week": (7, lambda day: (day - timedelta(day.weekday())).isoformat()),
    "month": (_DAYS_A_YEAR / 12, lambda day: day.isoformat()[:7]),
    "quarter": (_DAYS_A_YEAR / 4, lambda day: f"{day.year} Q{(day.month + 2) // 3}"),
}


@dataclass
class Periods:
    """For each request, `numbers` has its index in `names`, and `times` its time in the `unit` of a slope."""

    names: list[str]
    numbers: np.ndarray
    times: np.ndarray
    unit: str

    @classmethod
    def of(cls, times: Sequence[Any]) -> "Periods":
        if not isinstance(times[0], datetime):
            if not _UNIX_TIMES[0] < min(times) <= max(times) < _UNIX_TIMES[1]:
                return cls._of_numbers(np.array(times))
            times = [datetime.fromtimestamp(time, UTC) for time in times]
        days = np.array([time.timestamp() for time in times]) / timedelta(1).total_seconds()
        for unit, (length, name) in _UNITS.items():
            if np.ptp(days) < length * (_MOST_PERIODS - 1):
                names, numbers = np.unique([name(time.date()) for time in times], return_inverse=True)
                return cls(names.tolist(), numbers, days / length, unit)
        years = cls._of_numbers(np.array([time.year for time in times]))
        return cls(years.names, years.numbers, days / _DAYS_A_YEAR, "year")

    @classmethod
    def _of_numbers(cls, values: np.ndarray) -> "Periods":
        starts, numbers = np.unique(values, return_inverse=True)
        if len(starts) <= _MOST_VALUES:
            return cls([f"{start:.12g}" for start in starts], numbers, values, "unit")
        step = round_step(np.ptp(values) / _MOST_PERIODS)
        starts, numbers = np.unique(np.floor(values / step + 1e-9) * step, return_inverse=True)
        last = step - 1 if (values % 1 == 0).all() else step
        names = [f"{start:.12g} to {start + last:.12g}" for start in starts]
        return cls(names, numbers, values / step, f"{step:,.12g} units")

    @property
    def thirds(self) -> np.ndarray:
        """Few enough stretches of time that a sample which misses one stands out."""
        return np.unique((3 * ranks(self.times) // (len(self.times) + 1)), return_inverse=True)[1]
