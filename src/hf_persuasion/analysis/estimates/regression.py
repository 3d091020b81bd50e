"""The whole regression as a table of the report."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...phrasing import counted, listed
from ..adjustment import MIN_SHOWN, MOST_SHOWN
from ..report.page import Table
from ..report.wording import Wording, amount

if TYPE_CHECKING:
    from .result import Estimates


def regression_table(result: "Estimates") -> Table:
    table = Table("regression.csv", "The whole regression", "", result.regression, {})
    if not result.scale:
        return table
    words, nouns = Wording(result.scale), result.nouns
    # Logs stay logs here, since a standard error has no meaning in per cent.
    factor, unit = (100, ", in percentage points") if words.binary else (1, "")

    def figure(value: float, sign: str = "+") -> str:
        return amount(factor * value, sign)

    def measured(cell: Callable[[Any], str]) -> Callable[[Any], str]:
        return lambda row: "not measured" if np.isnan(row.std_error) else cell(row)

    table.columns = {
        "Term": lambda row: row.term,
        "Comparison": lambda row: f"{row.value}, against {row.against}",
        "Coefficient": measured(lambda row: figure(row.estimate)),
        "Standard error": measured(lambda row: figure(row.std_error, "")),
        "95% interval": measured(lambda row: f"{figure(row.ci_low)} to {figure(row.ci_high)}"),
    }
    fitted = f"of {words.regressed}{unit}, on {counted(len(result.outcomes), nouns.whole)}"
    opening = f"One linear regression {fitted}; each row holds the others equal."
    if result.singly:
        table.title = "The regressions"
        opening = f"Linear regressions {fitted}: one for each strategy with the rows below, and one of those alone."
    table.caption = (
        f"{opening} Numbers are fitted as curves, so a row compares two values, usually the quartiles. "
        f"A category's values are set against its commonest (up to {MOST_SHOWN}, with {MIN_SHOWN} {nouns.wholes} or "
        "more). Standard errors are cluster-robust, and intervals are wider than they imply where evidence is thin. "
        "Only the strategies are tested for confirmation."
    )
    if unshown := [name for name in ("period", "experiment") if name in result.adjusted_for]:
        table.caption += f" Also held equal: {listed(unshown)}."
    if not result.regression["corrected"].all():
        table.caption += " Not corrected: the tagger's guesses are taken as true."
    return table
