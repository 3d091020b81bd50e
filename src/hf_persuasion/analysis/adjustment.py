"""What is held equal when requests are compared. Estimates, orderings and advice all take it from here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.corpora.reddit import PRE_ARRANGED
from ..data.outcomes import outcome_word
from ..data.request import Request, duplicate_key
from ..stats.confirmation import HALF, search
from ..stats.correction import Measured
from ..stats.effects import Effects, effects
from ..stats.regression import ALPHA, Design, Slopes, ranks, slopes

_ROWS_A_KNOT = 100
_FEWEST_KNOTS, _MOST_KNOTS = 3, 15
_LONGEST_OWN_TERM, _MOST_LEVELS, _MOST_INTERACTING = 15, 200, 12
# Requests with exactly the same strategies, or of one date, are compared among themselves if there are this many.
_MIN_STRATUM = 4
_ROWS_A_PERIOD, _MIN_MARKED = 10, 5
# Of this many common words, those that go most with an order are held equal.
_COMMON_WORDS, _TELLING_WORDS = 300, 40
# A category's value gets a term if this many requests have it, and it is among this many commonest.
MIN_SHOWN, MOST_SHOWN = 10, 60


class Term(NamedTuple):
    """Something held equal, in a form that can be read: one of its values against another.

    The two `rows` have those values. `columns` are its covariates, or None if it makes the strata.
    """

    name: str
    value: str
    against: str
    rows: tuple[int, int]
    columns: slice | None


@dataclass
class Adjustment:
    """`names` say in words what `design` holds equal, and `lengths` counts each request's sentences."""

    design: Design
    lengths: np.ndarray
    texts: list[str] = field(repr=False)
    names: list[str]
    # For each number or category: what it is called, each request's value, its levels if any, and its covariates.
    parts: list[tuple[str, Sequence[Any], np.ndarray | None, slice | None]] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, requests: list[Request], targets: np.ndarray, clusters: np.ndarray, unit: str = "sentence"
    ) -> "Adjustment":
        """Length, context, time, the experiment, and whether a loan was agreed beforehand."""
        lengths = np.array([len(request.sentences) for request in requests])
        texts, times = [request.text for request in requests], [request.time for request in requests]
        columns: list[np.ndarray] = []
        parts: list[Any] = []

        def hold(name: str, values: Any, levels: np.ndarray | None, *own: np.ndarray) -> None:
            start = sum(block.shape[1] for block in columns)
            columns.append(np.column_stack(own))
            parts.append((name, values, levels, slice(start, start + columns[-1].shape[1])))

        sizes, contexts = list(map(len, texts)), _contexts(requests)
        hold(f"length in {unit}s", lengths, None, np.log(lengths), _indicators(np.minimum(lengths, _LONGEST_OWN_TERM)))
        hold("length in characters", sizes, None, _curve(np.log1p(sizes)))
        names = ["length", *contexts]

        # One factor may have any number of levels, since strata cost no columns.
        strata = widest = None
        if None not in times:
            names.append("period")
            columns.append(_curve(ranks(pd.factorize(pd.Series(times), sort=True)[0]) / len(times)))
            strata = _periods(times)
        if any(request.within is not None for request in requests):
            names.append("experiment")
            strata = pd.factorize(pd.Series([request.within for request in requests]))[0]
        if strata is None:
            factors = [name for name, values in contexts.items() if values.ndim == 1]
            widest = max(factors, key=lambda name: contexts[name].max(), default=None)
            strata = np.zeros(len(requests), int) if widest is None else contexts[widest]
        for name, encoded in contexts.items():
            values = [request.context.get(name) for request in requests]
            if name == widest:
                parts.append((name, values, encoded, None))
            elif encoded.ndim == 1:
                hold(name, values, encoded, _indicators(encoded))
                if encoded.max() >= _MOST_LEVELS:
                    names[names.index(name)] += f" (its {_MOST_LEVELS} commonest values)"
            else:
                hold(name, values, None, encoded)

        arranged = np.array([PRE_ARRANGED.search(text) is not None for text in texts])
        if arranged.sum() >= _MIN_MARKED:
            names.append("use of the word “pre-arranged”")
            hold("the word “pre-arranged”", np.where(arranged, "used", "not used"), 1 * arranged, arranged)
        return cls(Design(targets, np.column_stack(columns), strata, clusters), lengths, texts, names, parts)

    @property
    def terms(self) -> list[Term]:
        """A category's commoner values against its commonest, and a number's upper quartile against its lower."""
        return [
            Term(name, _written(values[first]), _written(values[second]), (first, second), columns)
            for name, values, levels, columns in self.parts
            for first, second in (_quartile_rows(values) if levels is None else _level_rows(values, levels))
        ]

    def strategy_effects(self, mix: np.ndarray, like: Effects | None = None) -> Effects:
        """`mix` counts each request's sentences of each strategy, and is taken as true."""
        presence, repeats = (Measured.in_full(part, self.design.clusters) for part in (mix > 0, mix - (mix > 0)))
        return effects(presence, self.design, self.lengths, repeats, like)

    def holding_mix(self, mix: np.ndarray) -> tuple[Design, Design]:
        """For setting an order against other orders of the same strategies: a lean design and a strict one.

        The strict one holds the mix fixed exactly where enough requests share it, and by a flexible model elsewhere.
        """
        used, total = mix > 0, self.lengths[:, None]
        lean = self.design.holding(mix, used)
        together = [used[:, a] & used[:, b] for a, b in combinations(np.argsort(-used.sum(0))[:_MOST_INTERACTING], 2)]
        strict = lean.holding(mix > 1, mix > 2, mix / total, mix == total, *together)
        if np.ptp(lean.strata):
            return lean, strict
        _, bags, sizes = np.unique(mix, axis=0, return_inverse=True, return_counts=True)
        return lean, replace(strict, strata=np.where(sizes[bags] >= _MIN_STRATUM, bags, -1))

    def search_orders(
        self, present: sparse.csc_array, lean: Design, strict: Design, seed: int, share: float = HALF
    ) -> tuple[Slopes, np.ndarray, np.ndarray]:
        """As `search`, but an order must also hold among requests with the same words.

        Sentences with one tag differ. If the empty ones come first, opening with that tag seems to do harm.
        """
        found, adjusted, confirmed = search(present, lean, strict, seed, share)
        if confirmed.any():
            words, own = self._common_words, present[:, confirmed]
            left = lean.residual(words)
            likeness = np.abs(own.T @ left) / (np.linalg.norm(left, axis=0) + 1e-6)
            telling = np.unique(np.argsort(-likeness)[:, :_TELLING_WORDS])
            again = slopes(own, lean.holding(words[:, telling]))
            confirmed[confirmed] = (again.p_value < ALPHA) & (again.effect * found.effect[confirmed] > 0)
        return found, adjusted, confirmed

    @cached_property
    def _common_words(self) -> np.ndarray:
        """Which of the commonest words each text has."""
        words = [set(duplicate_key(text).split()) for text in self.texts]
        common = Counter(word for own in words for word in sorted(own)).most_common(_COMMON_WORDS)
        return np.array([[word in own for word, _ in common] for own in words], np.float32)


def context_columns(requests: list[Request]) -> list[np.ndarray]:
    return [_indicators(values) if values.ndim == 1 else values for values in _contexts(requests).values()]


def _contexts(requests: list[Request]) -> dict[str, np.ndarray]:
    """A category as the numbers of its values, commonest first. A number or date as the columns of a curve."""
    found = {}
    for name in dict.fromkeys(name for request in requests for name in request.context):
        values = pd.Series([request.context.get(name) for request in requests], dtype=object)
        if (missing := values.isna().to_numpy()).all():
            continue
        if isinstance(values[~missing].iloc[0], str):
            keys = values.map(outcome_word)
            counts = keys.value_counts()
            # Values that occur once share a level, since a request alone is compared with nothing.
            found[name] = np.minimum(counts.index.get_indexer(keys), (counts > 1).sum())
        else:
            numbers = _as_numbers(values)
            # Ranks follow a skewed number where it is dense, and the number itself follows it into its tail.
            found[name] = np.column_stack((_curve(ranks(numbers) / len(numbers)), numbers, missing))
    return found


def _quartile_rows(values: Sequence[Any]) -> list[tuple[int, int]]:
    """Where the quartiles are one value, as with a rare 1 among zeros, the extremes take their place."""
    known = sorted((row for row, value in enumerate(values) if value is not None), key=values.__getitem__)
    low, high = known[len(known) // 4], known[3 * len(known) // 4]
    low, high = (known[0], known[-1]) if values[low] == values[high] else (low, high)
    empty = [row for row, value in enumerate(values) if value is None]
    return [(high, low)] * int(values[low] != values[high]) + [(row, low) for row in empty[MIN_SHOWN - 1 : MIN_SHOWN]]


def _level_rows(values: Sequence[Any], levels: np.ndarray) -> list[tuple[int, int]]:
    _, rows, counts = np.unique(levels, return_index=True, return_counts=True)
    # The last level may pool the values that occur once.
    last = np.flatnonzero(levels == levels.max())
    counts[-1] *= outcome_word(values[last[0]]) == outcome_word(values[last[-1]])
    shown = rows[counts >= MIN_SHOWN][:MOST_SHOWN]
    return [(row, shown[0]) for row in shown[1:]]


def _written(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()[:10]
    return "(empty)" if value is None else str(value) if isinstance(value, str) else f"{value:.10g}"


def _as_numbers(values: pd.Series) -> np.ndarray:
    """Standardised, with the mean for those that are missing."""
    if isinstance(values.dropna().iloc[0], date):
        moments = pd.to_datetime(values, utc=True)
        values = (moments - moments.min()).dt.total_seconds()
    numbers = values.astype(float)
    return ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()


def _periods(times: Sequence[Any]) -> np.ndarray:
    """Each time by itself if many requests share one. Otherwise short runs in order of time, within a month."""
    order, distinct = pd.factorize(pd.Series(times, dtype=object), sort=True)
    if len(times) > _MIN_STRATUM * len(distinct):
        return order
    months = np.array([12 * time.year + time.month if isinstance(time, date) else 0 for time in times])
    runs = (pd.Series(order).groupby(months).rank(method="min").to_numpy(int) - 1) // _ROWS_A_PERIOD
    return months * len(times) + runs


def _indicators(levels: np.ndarray) -> np.ndarray:
    return levels[:, None] == np.unique(levels)[:_MOST_LEVELS]


def _curve(values: np.ndarray) -> np.ndarray:
    """A piecewise-linear basis, since neither length nor context need act in a straight line."""
    count = int(np.clip(len(values) // _ROWS_A_KNOT, _FEWEST_KNOTS, _MOST_KNOTS))
    knots = np.unique(np.quantile(values, np.arange(count + 1) / (count + 1)))
    return np.maximum(values[:, None] - knots, 0)
