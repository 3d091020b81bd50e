"""The scale on which a report compares outcomes. A model keeps a scale of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from ..data.request import Corpus
from ..errors import InputError

BINARY, PLAIN, LOG = "binary", "plain", "log"

_LONG_TAIL = 1.0


@dataclass(frozen=True)
class Scale:
    """`column` is the outcome's, `typical` its median, and `chosen` tells whether the data decided the scale."""

    name: str
    column: str
    typical: float
    chosen: bool = False

    @classmethod
    def of(cls, corpus: Corpus, outcomes: Any, asked: str | None) -> "Scale":
        """Amounts stay as they are unless they have a long upper tail, of which logs take away most."""
        values, column = np.asarray(outcomes, dtype=float), str(corpus.outcome_column)
        name = BINARY if corpus.outcome == BINARY else asked or PLAIN
        if name == PLAIN and not asked and values.min() >= 0 and np.ptp(values):
            skew = scipy.stats.skew(values)
            name = LOG if skew > _LONG_TAIL and abs(scipy.stats.skew(np.log1p(values))) < 0.8 * skew else PLAIN
        return cls(name, column, float(np.median(values)), not asked)

    def targets(self, outcomes: Any) -> np.ndarray:
        values = np.asarray(outcomes, dtype=float)
        return np.log1p(values) if self.name == LOG else values

    def change(self, effects: Any) -> Any:
        """A difference in targets as a reader gets it: in percentage points, per cent or the outcome's unit."""
        return effects if self.name == PLAIN else 100 * (np.expm1(effects) if self.name == LOG else effects)


def check_scale(corpus: Corpus, asked: str | None) -> None:
    if asked is None:
        return
    if asked not in (PLAIN, LOG):
        raise InputError(f"{asked!r} is no scale", f"give {PLAIN} or {LOG}", "scale", (PLAIN, LOG))
    if corpus.outcome in (None, BINARY):
        raise InputError(
            f"{corpus.name} has no amounts to put on a scale", "give no scale, or name a column of amounts"
        )
    if asked == LOG and any((request.outcome or 0) < 0 for request in corpus.requests):
        raise InputError(
            f"{corpus.outcome_column!r} has amounts below zero, which have no log", f"give {PLAIN}", "scale"
        )
