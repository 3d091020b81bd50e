"""How the teacher learns: from labels and the codebook, and then again with its own surest guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..privacy import MIN_SOURCES
from .probe import Probe

# What a definition or an example counts for beside a labelled sentence, and what a guess does.
_LINE_WEIGHT, _GUESS_WEIGHT = 1.5, 0.1
# The share of each code's guesses that is learned from.
_SUREST = 0.85
# Guesses and labels together are about this many, but there is always room for some guesses.
_ROWS_AGAIN, _FEWEST_SPARE = 3000, 500
# Flatter than the labels' own shares, which suits macro-F1.
_PRIOR_POWER = 0.9
# With few labels, each code is taken to have this many more.
_MOST_SMOOTHING = 8
# With this many labels, their scarcity is one half.
_HALF_WAY = 100
_NEVER = -30.0


@dataclass
class Pool:
    """A row a sentence that the teacher reads.

    `lines` has the code of each definition and example, and `own` marks the table's own sentences. `sources` are
    given if what is learned will be stored.
    """

    lines: np.ndarray
    own: np.ndarray
    sources: np.ndarray | None = None


class LabelSet(NamedTuple):
    """A row of `targets` sums to its weight. The teacher may learn from its own guess at a `spare` sentence."""

    targets: np.ndarray
    spare: np.ndarray

    @property
    def scarcity(self) -> float:
        """From 1 with no labels towards 0."""
        return _HALF_WAY / (_HALF_WAY + self.targets.any(1).sum())


class Learned(NamedTuple):
    """Each sentence's `logits`. Where spelling has no share, they are its features times `weights`, plus `bias`."""

    weights: np.ndarray
    bias: np.ndarray
    logits: np.ndarray


def learn(probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool) -> list[Learned]:
    def for_columns(values: list[float]) -> np.ndarray:
        return np.repeat(values, pool.lines.shape[1]).astype(np.float32)

    def aligned(fitted: Sequence[np.ndarray], target_sets: list[np.ndarray]) -> list[Learned]:
        # Ridge scores lie between about 0 and 1. This makes logits of them, the humbler the fewer the labels.
        sharpness = for_columns([9 - 5 * each.scarcity for each in sets])
        parts = (np.hsplit(sharpness * values, len(sets)) for values in fitted)
        return [
            Learned(weights, bias := aligning_bias(scores[pool.own], each, targets.any(0)), scores + bias)
            for weights, scores, each, targets in zip(*parts, sets, target_sets, strict=True)
        ]

    given = [each.targets + _LINE_WEIGHT * pool.lines for each in sets]
    known = np.any(given, (0, 2))
    first = probe.fit(given, known, spelling)
    if not again:
        return aligned(first, given)
    offered = sets[0].spare & (sets[0].spare.cumsum() <= max(_ROWS_AGAIN - known.sum(), _FEWEST_SPARE))
    guessed = [
        _with_guesses(targets, learned.logits, np.flatnonzero(each.spare & offered), pool)
        for targets, learned, each in zip(given, aligned(first, given), sets, strict=True)
    ]
    # Guesses help some codebooks and harm others, so the more labels there are, the nearer it is to an even mix.
    kept = for_columns([(1 - each.scarcity) / 2 for each in sets])
    second = probe.fit(guessed, known | offered, spelling)
    if pool.sources is not None:
        # The first fit may rest on too few sources, so it is made again with the labels that were added or dropped.
        stored = [targets * (targets.sum(1, keepdims=True) > 2 * _GUESS_WEIGHT) for targets in guessed]
        first = probe.fit(stored, known | np.any(stored, (0, 2)), spelling)
    return aligned([kept * one + (1 - kept) * other for one, other in zip(first, second, strict=True)], guessed)


def aligning_bias(logits: np.ndarray, labels: LabelSet, taught: np.ndarray) -> np.ndarray:
    """Shift the `taught` codes until their shares of these sentences follow the labels', so that rare ones survive."""
    counts = (labels.targets / labels.targets.sum(1, keepdims=True).clip(1e-9)).sum(0)
    prior = (counts + min(2 + 30 * labels.scarcity, _MOST_SMOOTHING)) ** _PRIOR_POWER * taught
    bias = np.where(taught, 0, _NEVER)
    for _ in range(30 * taught.any()):
        shares = softmax(logits + bias, axis=1).mean(0) + 1e-9
        bias[taught] += np.log(prior[taught] / prior.sum() / shares[taught])
    return bias.astype(np.float32)


def _with_guesses(given: np.ndarray, logits: np.ndarray, spare: np.ndarray, pool: Pool) -> np.ndarray:
    targets, likeliest = given.copy(), logits[spare].argmax(1)
    second, first = np.sort(logits[spare])[:, -2:].T
    for code in np.flatnonzero(given.any(0)):
        margins = logits[spare, code] - np.where(likeliest == code, second, first)
        ranked = spare[np.argsort(-margins, kind="stable")]
        targets[ranked[: int(_SUREST * (likeliest == code).sum())], code] = _GUESS_WEIGHT
        if pool.sources is not None:
            _spread_over_sources(targets[:, code], given[:, code].nonzero()[0], ranked, pool.own, pool.sources)
    return targets


def _spread_over_sources(
    column: np.ndarray, labelled: np.ndarray, ranked: np.ndarray, own: np.ndarray, sources: np.ndarray
) -> None:
    """The weights of a code with one labelled sentence would be that sentence's features.

    So the surest guesses of other sources make up the number, as full labels. Failing those, only the codebook is left.
    """
    have = np.unique(sources[labelled[own[labelled]]])
    others = ranked[~np.isin(sources[ranked], have)]
    firsts = others[np.sort(np.unique(sources[others], return_index=True)[1])]
    if len(have) + len(firsts) < MIN_SOURCES:
        column[own] = 0
    else:
        column[firsts[: max(MIN_SOURCES - len(have), 0)]] = 1
