"""Figures in words, the same in every report."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from ... import __version__
from ...models.outcome_kinds import YES_NO, OutcomeKind
from ..source import Source
from .page import Point

LIKELY = '"Likely" gives the 95% confidence interval, and points are percentage points.'
ADJUSTED_P = "The adjusted p-value allows for the number of comparisons, and must be under 0.05 to confirm."
NOT_CAUSES = "These are associations, not causes: writers who do one thing differently may differ in other ways too."


def number(value: float, sign: str = "") -> str:
    return f"{value:{sign}z,.{int(abs(value) < 9.95)}f}" if round(value, 1) else "0"


def percent(share: float) -> str:
    return f"{number(100 * share)}%"


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def yes_or_no(row: Any) -> str:
    return "yes" if row.confirmed else "no"


def q_value(row: Any) -> str:
    return "not tested" if np.isnan(row.q_value) else "under 0.001" if row.q_value < 0.001 else f"{row.q_value:.3f}"


def software(source: Source) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("transformers", "torch", "scikit-learn", "scipy"))
    return f"The analysis used hf-persuasion {__version__} ({libraries}) with seed {source.seed}."


class Wording:
    """For rows with `effect`, `ci_low` and `ci_high` on the scale of the outcome's kind."""

    def __init__(self, kind: OutcomeKind) -> None:
        self.kind, self.binary = kind, kind is YES_NO
        self.good, self.bad = ("success", "failure") if self.binary else ("a higher outcome", "a lower outcome")
        self.mean_name = "Success rate" if self.binary else "Mean outcome"
        self.scale = "success (0 or 1)" if self.binary else "log(1 + outcome)"
        self.unit = " points" if self.binary else "%"
        self.axis = f"Difference in {'success' if self.binary else 'the outcome'}, in {kind.change_unit}"

    def mean(self, value: float) -> str:
        return percent(value) if self.binary else f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"

    def overall(self, outcomes: Sequence[Any]) -> str:
        mean = self.mean(float(np.mean(outcomes)))
        return f"{mean} of them succeeded" if self.binary else f"their mean outcome is {mean}"

    def outcome(self, source: Source) -> str:
        successes = listed([f"“{value}”" for value in source.successes])
        meaning = f"where success is {successes}" if self.binary else "taken as an amount"
        return f"The outcome is the column “{source.outcome_column}”, {meaning}."

    def size(self, effect: float, sign: str = "") -> str:
        return number(self.kind.change(effect), sign) + self.unit

    def interval(self, row: Any) -> str:
        return f"{self.size(row.ci_low, '+').removesuffix(' points')} to {self.size(row.ci_high, '+')}"

    def finding(self, subject: str, row: Any, others: str, extra: str = "") -> str:
        size = self.size(row.effect).removeprefix("-")
        if self.binary:
            change = f"succeed {size} {'more' if row.effect > 0 else 'less'} often"
        else:
            change = f"have outcomes {size} {'higher' if row.effect > 0 else 'lower'}"
        return f"{subject} {change} than {others} (likely {self.interval(row)}{extra})."

    def unseen(self, table: Any) -> str:
        margin = self.size(((table["ci_high"] - table["ci_low"]) / 2).median())
        return f"A typical estimate is uncertain by about {margin} either way, so smaller differences would go unseen."

    def point(self, label: str, row: Any, uncorrected: float = np.nan) -> Point:
        value, low, high, plain = self.kind.change(np.array([row.effect, row.ci_low, row.ci_high, uncorrected]))
        return Point(label, self.size(row.effect, "+"), value, low, high, row.confirmed, plain)

    def columns(self) -> dict[str, Any]:
        return {
            "Adjusted difference": lambda row: self.size(row.effect, "+"),
            "95% interval": self.interval,
            "Adjusted p": q_value,
            "Confirmed": yes_or_no,
        }


@dataclass
class Comparison:
    """What an effect holds equal, in the same words for the log, the findings and the methods."""

    adjusted_for: list[str]
    reference: str | None

    @property
    def alike(self) -> str:
        return listed([*self.adjusted_for, "other strategies"])

    @property
    def held_equal(self) -> str:
        return f"Held equal: {self.alike}."

    @property
    def without(self) -> str:
        others = "without it" if self.reference is None else f"with “{self.reference}” instead"
        return f"requests {others} that have the same {self.alike}"

    @property
    def reordered(self) -> str:
        return f"requests in another order that have the same {listed([*self.adjusted_for, 'strategies'])}"

    def method(self, words: Wording) -> str:
        reference = f" Requests seldom differ in how many they use, so “{self.reference}” is the reference."
        return (
            f"We regressed {words.scale} linearly on the presence of all strategies together, so that each effect "
            f"holds equal the {self.alike}.{'' if self.reference is None else reference} Where the number of uses of "
            "one strategy went with the outcome, another's p-value is the larger of those with and without that "
            "number held equal."
        )
