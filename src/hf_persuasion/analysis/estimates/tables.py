"""The tables of `estimate`, each corrected figure beside the one that counting tags would give."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.request import NO_CODE, Request
from ...stats.confirmation import HALF, confirm
from ...stats.correction import Intervals, Measured, Shares
from ...stats.effects import Effects, effects
from ...stats.regression import Design, indicators
from ...stats.share_slopes import ShareSlopes
from ..adjustment import Adjustment
from ..preparation import cut_to
from ..scale import Scale
from .labels import MIN_LABELLED, Labels

ALL, REST = "all", "the rest"
# With more groups than this, each is compared with all the others together.
MOST_IN_PAIRS = 6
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
REGRESSION_COLUMNS = ("kind", "term", "value", "against", "estimate", "std_error", "ci_low", "ci_high", "corrected")


@dataclass
class Tagged:
    """`counted` has a tag for each sentence and `probabilities` are cross-fitted; both are laid out like the labels."""

    labels: Labels
    counted: np.ndarray
    probabilities: np.ndarray
    correctable: bool
    # The sentences that a predictor left without a tag. Counts are of the others.
    gaps: np.ndarray | bool = False

    @cached_property
    def given(self) -> np.ndarray:
        return np.ones(len(self.counted)) * np.logical_not(self.gaps)

    @property
    def has_tags(self) -> np.ndarray:
        return self.labels.sentences.total(self.given) > 0

    @property
    def codes(self) -> list[str]:
        """What has a share. Where a sentence may have several codes, it may also have none."""
        return self.labels.strategies + [NO_CODE] * self.labels.multi_label

    @cached_property
    def counts(self) -> np.ndarray:
        """`counted`, with a column for each of `codes`."""
        return self._with_none(self.counted, self.given)

    @cached_property
    def shares(self) -> Shares:
        labels = self.labels
        clusters = labels.clusters[labels.sentences.owner]
        if self.correctable:
            known, guessed = self._with_none(labels.values, labels.known), self._with_none(self.probabilities, 1)
            sample = Measured(known, guessed, labels.sentence_weights, clusters, labels.skipped)
        else:
            sample = Measured(self.counts, 0 * self.counts, self.given, clusters)
        return Shares(sample, exclusive=not labels.multi_label)

    def _with_none(self, values: np.ndarray, answered: np.ndarray | int) -> np.ndarray:
        return np.column_stack((values, (1 - values).prod(1) * answered)) if self.labels.multi_label else values


def share_tables(tagged: Tagged, groups: np.ndarray | None, names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the shares, overall and by group, and their differences. `groups` has each sentence's index in `names`."""
    owner = tagged.labels.sentences.owner
    shares, gaps, counted = shares_by(tagged, np.zeros(len(owner), int), [ALL])
    if groups is not None:
        grouped, gaps, counted = shares_by(tagged, groups, names)
        shares = pd.concat((shares, grouped), ignore_index=True)
    if groups is not None and len(names) > MOST_IN_PAIRS:
        # A piece is a request, or one speaker's part of it.
        _, firsts, pieces = np.unique(owner * len(names) + groups, return_index=True, return_inverse=True)
        slopes, members = ShareSlopes(tagged.shares, pieces), groups[firsts] == np.arange(len(names))[:, None]
        gaps = Intervals(*np.stack([astuple(slopes.on(1.0 * own)) for own in members], axis=1))
        gaps.low, gaps.high = np.fmax(gaps.low, -1), np.fmin(gaps.high, 1)
        keys, plain = {"group": names, "other_group": [REST] * len(names)}, counted_slopes(tagged, pieces, members)
    else:
        first, second = np.array(list(combinations(range(len(counted)), 2)), dtype=int).reshape(-1, 2).T
        keys = {"group": [names[index] for index in first], "other_group": [names[index] for index in second]}
        plain = counted[first] - counted[second]
    return shares, tested(table_of(keys, tagged.codes, "difference", gaps, plain, tagged.correctable), gaps, 1)


def shares_by(tagged: Tagged, groups: np.ndarray, names: list[str]) -> tuple[pd.DataFrame, Intervals, np.ndarray]:
    """Give the table of each group's shares, the differences of all pairs, and the shares that counting tags gives."""
    labels, corrected, owner = tagged.labels, tagged.correctable, tagged.labels.sentences.owner
    general, gaps = tagged.shares.in_general(groups)
    if not corrected:
        # Chance is the least of a count's errors, so an interval for it alone would mislead.
        general.low = general.high = np.full(general.value.shape, np.nan)
    found = tagged.shares.in_table(groups, labels.draws[owner]) if corrected else general
    members = indicators(groups)
    sizes = members @ tagged.given
    counted = members @ tagged.counts / np.where(sizes > 0, sizes, np.nan)[:, None]
    found = found if corrected else replace(found, value=counted)
    in_group = (members @ indicators(owner).T > 0).astype(int)
    table = table_of({"group": names}, tagged.codes, "share", found, counted, corrected).assign(
        general_low=general.low.ravel(),
        general_high=general.high.ravel(),
        requests=in_group.sum(1).repeat(len(tagged.codes)),
        labelled_requests=(in_group @ (labels.touched & corrected)).repeat(len(tagged.codes)),
    )
    return table, gaps, counted


def counted_slopes(tagged: Tagged, owner: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """The slopes that counting tags gives, on each row of `numbers`, which has a column for each `owner`."""
    members = indicators(owner)
    sizes = members @ tagged.given
    centred = numbers - np.average(numbers, axis=1, weights=sizes)[:, None]
    spreads = np.where(np.ptp(1.0 * numbers[:, sizes > 0], axis=1) > 0, centred**2 @ sizes, np.nan)
    return centred @ (members @ tagged.counts) / spreads[:, None]


class Outcomes:
    """The requests whose `kept` sentences can be set against an outcome."""

    def __init__(self, labels: Labels, kept: list[np.ndarray], usable: np.ndarray, scale: Scale) -> None:
        self.rows = np.flatnonzero(usable)
        self.requests: list[Request] = [cut_to(labels.requests[row], kept[row]) for row in self.rows]
        targets = scale.targets([request.outcome for request in self.requests])
        clusters = np.unique(labels.clusters[self.rows], return_inverse=True)[1]
        self.adjustment = Adjustment.of(self.requests, targets, clusters, labels.nouns.unit)
        # A dialogue, or a request with several codes a sentence, can use most of a long codebook.
        self._or_singly = labels.multi_label or labels.nouns.dialogues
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
        return effects(first, design, self.adjustment.lengths, further, like, self._or_singly)

    def effect_table(self, tagged: Tagged) -> tuple[pd.DataFrame, Effects]:
        labels = tagged.labels
        weights = labels.whole_weights[self.rows]
        corrected = (
            tagged.correctable and not labels.scattered and labels.independent(self.rows[weights > 0]) >= MIN_LABELLED
        )
        found = self.effects(labels.values, tagged.probabilities, weights) if corrected else None
        has_tags = tagged.has_tags[self.rows]
        counted = self.effects(tagged.counted, 0 * tagged.counted, 1.0 * (has_tags | ~has_tags.any()), found)
        found = found or counted
        table = tested(table_of({}, labels.strategies, "effect", found, counted.value, corrected), found)
        return table.assign(labelled_uses=(self.presence(labels.values)[weights > 0] > 0).sum(0) * corrected), found

    def regression_table(self, effects: pd.DataFrame, found: Effects) -> pd.DataFrame:
        """The rows of `effects`, and below them what was held equal in the same fit."""
        against = "not used" if found.reference is None else effects["strategy"][found.reference]
        rows = [
            ("strategy", row.strategy, "used", against, row.effect, found.error[index], row.ci_low, row.ci_high)
            for index, row in enumerate(effects.itertuples())
            if index != found.reference
        ]
        for term in self.adjustment.terms:
            figures = found.beside(self.adjustment.design.contrast(term.rows, term.columns))
            rows.append(("context", term.name, term.value, term.against, *figures))
        return pd.DataFrame(rows, columns=REGRESSION_COLUMNS[:-1]).assign(corrected=effects["corrected"].all())

    def design_given(self, tagged: Tagged) -> Design:
        """Holds the strategies fixed too, by label where there is one and as predicted elsewhere."""
        best = np.where(tagged.labels.known[:, None], tagged.labels.values, tagged.probabilities)
        return self.adjustment.design.holding(self.presence(best))


def table_of(
    keys: dict[str, list[str]], strategies: list[str], name: str, found: Intervals, counted: np.ndarray, corrected: bool
) -> pd.DataFrame:
    figures = {name: found.value, "ci_low": found.low, "ci_high": found.high, "uncorrected": counted}
    return pd.DataFrame(
        {key: [value for value in values for _ in strategies] for key, values in keys.items()}
        | {"strategy": strategies * (found.value.size // len(strategies))}
        | {column: values.ravel() for column, values in figures.items()}
    ).assign(corrected=corrected)


def tested(table: pd.DataFrame, found: Intervals, share: float = HALF) -> pd.DataFrame:
    adjusted, confirmed = confirm(found.p_value.ravel(), share=share)
    return table.assign(q_value=adjusted, confirmed=confirmed)
