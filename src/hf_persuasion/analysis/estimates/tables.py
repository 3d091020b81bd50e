"""The tables of `estimate`, each corrected figure beside the one that counting tags would give."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.request import Request
from ...models.outcome_kinds import OutcomeKind
from ...stats.confirmation import HALF, confirm
from ...stats.correction import Intervals, Measured, Shares
from ...stats.effects import Effects, effects
from ...stats.regression import Design, indicators
from ..adjustment import Adjustment
from ..preparation import cut_to
from .labels import MIN_LABELLED, Labels

ALL = "all"
EFFECT_COLUMNS = (
    "strategy",
    "effect",
    "ci_low",
    "ci_high",
    "uncorrected",
    "corrected",
    "q_value",
    "confirmed",
    "labelled_uses",
)


@dataclass
class Tagged:
    """`counted` has a tag for each sentence and `probabilities` are cross-fitted; both are laid out like the labels."""

    labels: Labels
    counted: np.ndarray
    probabilities: np.ndarray
    correctable: bool


def share_tables(tagged: Tagged, groups: np.ndarray | None, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the shares, overall and by group, and their differences. `groups` has each request's index in `names`."""
    labels, corrected = tagged.labels, tagged.correctable
    owner, clusters = labels.sentences.owner, labels.clusters[labels.sentences.owner]
    if corrected:
        shares = Shares(
            Measured(labels.values, tagged.probabilities, labels.sentence_weights, clusters, labels.skipped)
        )
    else:
        shares = Shares(Measured.in_full(tagged.counted, clusters))
    used = labels.touched & corrected
    parts = []
    for numbers, titles in [(np.zeros(len(used), int), [ALL])] + ([] if groups is None else [(groups, names)]):
        general, gaps = shares.in_general(numbers[owner])
        if not corrected:
            # Chance is the least of a count's errors, so an interval for it alone would mislead.
            general.low = general.high = np.full(general.value.shape, np.nan)
        found = shares.in_table(numbers[owner], labels.draws[owner]) if corrected else general
        members = indicators(numbers[owner])
        counted = members @ tagged.counted / members.sum(1)[:, None]
        sizes = {"requests": np.bincount(numbers), "labelled_requests": np.bincount(numbers, used).astype(int)}
        table = _table({"group": titles}, labels.strategies, "share", found, counted, corrected)
        table = table.assign(general_low=general.low.ravel(), general_high=general.high.ravel())
        parts.append(table.assign(**{name: size.repeat(len(labels.strategies)) for name, size in sizes.items()}))
    first, second = np.array(list(combinations(range(len(titles)), 2)), dtype=int).reshape(-1, 2).T
    keys = {"group": [titles[index] for index in first], "other_group": [titles[index] for index in second]}
    differences = _table(keys, labels.strategies, "difference", gaps, counted[first] - counted[second], corrected)
    return pd.concat(parts, ignore_index=True), _tested(differences, gaps, share=1)


class Outcomes:
    """The requests whose `kept` sentences can be set against an outcome."""

    def __init__(self, labels: Labels, kept: list[np.ndarray], usable: np.ndarray, kind: OutcomeKind) -> None:
        self.rows = np.flatnonzero(usable)
        self.requests: list[Request] = [cut_to(labels.requests[row], kept[row]) for row in self.rows]
        targets = kind.targets([request.outcome for request in self.requests])
        clusters = np.unique(labels.clusters[self.rows], return_inverse=True)[1]
        self.adjustment = Adjustment.of(self.requests, targets, clusters)
        sentences = np.arange(len(labels.known))
        self._members = sparse.csr_array((np.concatenate(kept).astype(float), (labels.sentences.owner, sentences)))[
            self.rows
        ]

    def presence(self, values: np.ndarray) -> np.ndarray:
        """The chance that each request uses each strategy, from that of each sentence."""
        return -np.expm1(self._members @ np.log(np.maximum(1 - values, 1e-20)))

    def effects(
        self, labels: np.ndarray, predictions: np.ndarray, weights: np.ndarray, like: Effects | None = None
    ) -> Effects:
        design, both = self.adjustment.design, (labels, predictions)
        presence = [self.presence(values) for values in both]
        repeats = [self._members @ values - present for values, present in zip(both, presence, strict=True)]
        first, further = (Measured(known, guessed, weights, design.clusters) for known, guessed in (presence, repeats))
        return effects(first, design, self.adjustment.lengths, further, like)

    def effect_table(self, tagged: Tagged) -> tuple[pd.DataFrame, Effects]:
        labels = tagged.labels
        weights = labels.whole_weights[self.rows]
        corrected = (
            tagged.correctable and not labels.scattered and labels.independent(self.rows[weights > 0]) >= MIN_LABELLED
        )
        found = self.effects(labels.values, tagged.probabilities, weights) if corrected else None
        counted = self.effects(tagged.counted, 0 * tagged.counted, np.ones(len(weights)), found)
        found = found or counted
        table = _tested(_table({}, labels.strategies, "effect", found, counted.value, corrected), found)
        return table.assign(labelled_uses=(self.presence(labels.values)[weights > 0] > 0).sum(0) * corrected), found

    def design_given(self, tagged: Tagged) -> Design:
        """Holds the strategies fixed too, by label where there is one and as predicted elsewhere."""
        best = np.where(tagged.labels.known[:, None], tagged.labels.values, tagged.probabilities)
        return self.adjustment.design.holding(self.presence(best))


def _table(
    keys: dict[str, list[str]], strategies: list[str], name: str, found: Intervals, counted: np.ndarray, corrected: bool
) -> pd.DataFrame:
    figures = {name: found.value, "ci_low": found.low, "ci_high": found.high, "uncorrected": counted}
    return pd.DataFrame(
        {key: [value for value in values for _ in strategies] for key, values in keys.items()}
        | {"strategy": strategies * (found.value.size // len(strategies))}
        | {column: values.ravel() for column, values in figures.items()}
    ).assign(corrected=corrected)


def _tested(table: pd.DataFrame, found: Intervals, share: float = HALF) -> pd.DataFrame:
    adjusted, confirmed = confirm(found.p_value.ravel(), share=share)
    return table.assign(q_value=adjusted, confirmed=confirmed)
