"""Figures in words, the same in every report."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from ... import __version__
from ...phrasing import listed
from ...stats.effects import MIN_LABELLED_EACH
from ..nouns import Nouns
from ..scale import BINARY, LOG, PLAIN, Scale
from ..source import Source
from .figures import Point

LIKELY = "“Likely” gives the 95% confidence interval. A gap between two percentages is in percentage points."
UNMEASURED = "too few labels"
ADJUSTED_P = "The adjusted p-value allows for the number of comparisons, and must be under 0.05 to confirm."
NOT_CAUSES = "These are associations, not causes: writers who do one thing differently may differ in other ways too."
ANSWERS = "In a dialogue, a strategy can also follow the decision that it goes with, as thanks follow a yes."


def not_causes(nouns: Nouns) -> str:
    return f"{NOT_CAUSES.replace('writers', 'speakers')} {ANSWERS}" if nouns.dialogues else NOT_CAUSES


def number(value: float, sign: str = "") -> str:
    return f"{value:{sign}z,.{int(abs(value) < 9.95)}f}" if round(value, 1) else "0"


def amount(value: float, sign: str = "") -> str:
    """For a figure of any size: at least two digits that are not leading zeros."""
    if abs(value) < 1e-12:
        return "0"
    return f"{value:{sign},.{max(1 - int(np.floor(np.log10(abs(value)))), 0)}f}"


def points(gap: float) -> str:
    return number(100 * gap, "+")


def percent(share: float) -> str:
    return "n/a" if np.isnan(share) else f"{number(100 * share)}%"


def match(accuracy: float, multi_label: bool) -> str:
    return f"at {accuracy:.2f} out of 1" if multi_label else percent(accuracy)


def share_range(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}" if high - low < 1 else UNMEASURED


def _q_value(row: Any) -> str:
    return "not tested" if np.isnan(row.q_value) else "under 0.001" if row.q_value < 0.001 else f"{row.q_value:.3f}"


VERDICT_COLUMNS = {"Adjusted p": _q_value, "Confirmed": lambda row: "yes" if row.confirmed else "no"}


def software(source: Source, model: bool = True) -> str:
    libraries = ", ".join(
        f"{name} {version(name)}" for name in ("transformers", "torch") * model + ("scikit-learn", "scipy")
    )
    return f"The analysis used hf-persuasion {__version__} ({libraries}) with seed {source.seed}."


class Wording:
    """For rows with `effect`, `ci_low` and `ci_high` on the outcome's scale."""

    def __init__(self, scale: Scale) -> None:
        self.scale, self.binary, self.column = scale, scale.name == BINARY, f"“{scale.column}”"
        self.good, self.bad = ("success", "failure") if self.binary else ("a higher outcome", "a lower outcome")
        self.mean_name = "Success rate" if self.binary else "Mean outcome"
        self.regressed, self.unit, self.axis = {
            BINARY: ("success (0 or 1)", " points", "Difference in success, in percentage points"),
            PLAIN: ("the outcome", "", f"Difference in {self.column}, in its own units"),
            LOG: ("log(1 + outcome)", "%", f"Difference in 1 + {self.column}, in per cent"),
        }[scale.name]

    def mean(self, value: float) -> str:
        return percent(value) if self.binary else f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"

    def overall(self, outcomes: Sequence[Any]) -> str:
        mean = self.mean(float(np.mean(outcomes)))
        return f"{mean} of them succeeded" if self.binary else f"their mean outcome is {mean}"

    def outcome(self, source: Source) -> str:
        if self.binary:
            successes = listed([f"“{value}”" for value in source.successes])
            return f"The outcome is the column {self.column}, where success is {successes}."
        if self.scale.name == PLAIN:
            why = "" if self.scale.chosen else ", as was asked"
            return f"The outcome is the column {self.column}, compared in its own units{why}."
        why = "since a few of its values are far above the rest" if self.scale.chosen else "as was asked"
        return (
            f"The outcome is the column {self.column}, compared as log(1 + outcome), {why}. So a difference is in per "
            f"cent of 1 + outcome: from the median of {self.mean(self.scale.typical)}, 10% is "
            f"{amount(0.1 * (1 + self.scale.typical))} more."
        )

    def size(self, effect: float, sign: str = "") -> str:
        return (amount if self.scale.name == PLAIN else number)(self.scale.change(effect), sign) + self.unit

    def interval(self, row: Any) -> str:
        return f"{self.size(row.ci_low, '+').removesuffix(' points')} to {self.size(row.ci_high, '+')}"

    def finding(self, subject: str, row: Any, others: str, extra: str = "") -> str:
        size = self.size(row.effect).removeprefix("-")
        if self.binary:
            change = f"succeed {size} {'more' if row.effect > 0 else 'less'} often"
        else:
            verb = "are typically" if self.scale.name == LOG else "average"
            change = f"{verb} {size} {'higher' if row.effect > 0 else 'lower'} in {self.column}"
        return f"{subject} {change} than {others} (likely {self.interval(row)}{extra})."

    def unseen(self, table: Any) -> str:
        margin = self.size(((table["ci_high"] - table["ci_low"]) / 2).median())
        base = "in the success rate" if self.binary else f"{'of' if self.scale.name == LOG else 'in'} {self.column}"
        return (
            f"A typical estimate is uncertain by about {margin} {base} either way, so smaller differences would go "
            "unseen."
        )

    def point(self, label: str, row: Any, uncorrected: float = np.nan) -> Point:
        value, low, high, plain = self.scale.change(np.array([row.effect, row.ci_low, row.ci_high, uncorrected]))
        return Point(label, self.size(row.effect, "+"), value, low, high, row.confirmed, plain)

    def columns(self) -> dict[str, Any]:
        return {
            "Adjusted difference": lambda row: self.size(row.effect, "+"),
            "95% interval": self.interval,
            **VERDICT_COLUMNS,
        }


@dataclass
class Comparison:
    """What an effect holds equal, in the same words for the log, the findings and the methods."""

    adjusted_for: list[str]
    reference: str | None
    nouns: Nouns
    # Whether the labels were too few to hold the other strategies equal.
    singly: bool = False

    @property
    def alike(self) -> str:
        return listed(self.adjusted_for + ["other strategies"] * (not self.singly))

    @property
    def held_equal(self) -> str:
        rest = f" The other strategies are not: that takes {MIN_LABELLED_EACH} labelled {self.nouns.wholes} for each."
        return f"Held equal: {self.alike}.{rest * self.singly}"

    @property
    def without(self) -> str:
        others = "without it" if self.reference is None else f"with “{self.reference}” instead"
        return f"{self.nouns.wholes} {others}, given the same {self.alike}"

    @property
    def against(self) -> str:
        """For an axis, which must make sense without its caption."""
        return "" if self.reference is None else f", against “{self.reference}”"

    @property
    def reordered(self) -> str:
        return f"{self.nouns.wholes} in another order that have the same {listed([*self.adjusted_for, 'strategies'])}"

    def method(self, words: Wording) -> str:
        if self.singly:
            return (
                f"We regressed {words.regressed} linearly on the presence of each strategy in turn, holding equal the "
                f"{self.alike}. Too few {self.nouns.wholes} were labelled to hold the other strategies equal."
            )
        wholes = self.nouns.wholes.capitalize()
        reference = f" {wholes} seldom differ in how many they use, so “{self.reference}” is the reference."
        return (
            f"We regressed {words.regressed} linearly on the presence of all strategies together, so that each effect "
            f"holds equal the {self.alike}.{'' if self.reference is None else reference} Where the number of uses of "
            "one strategy went with the outcome, another's p-value is the larger of those with and without that "
            "number held equal."
        )
