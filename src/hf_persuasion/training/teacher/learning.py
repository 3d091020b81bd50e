"""How the teacher learns: from labels and the codebook, and then again with its own surest guesses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..privacy import MIN_SOURCES
from .probe import ROWS_A_REGRESSION, Probe

# What a definition or an example counts for beside a labelled sentence, and a guess where there are no labels.
_LINE_WEIGHT, _GUESS_WEIGHT = 1.5, 0.2
# The share of each code's guesses that is learned from, and the fewest sentences to choose them among.
_SUREST, _FEWEST_SPARE = 0.6, 500
# Flatter than the labels' own shares, which suits macro-F1.
_PRIOR_POWER = 0.9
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
        """From 1 with no labels towards 0. All that stands in for labels fades with it."""
        return _HALF_WAY / (_HALF_WAY + self.targets.any(1).sum())


class Learned(NamedTuple):
    """Each sentence's `logits`. Where spelling has no share, they are its features times `weights`, plus `bias`."""

    weights: np.ndarray
    bias: np.ndarray
    logits: np.ndarray


def learn(probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool) -> list[Learned]:
    def fit(target_sets: list[np.ndarray], among: np.ndarray) -> list[Learned]:
        # Ridge scores lie between about 0 and 1. This makes logits of them, the humbler the fewer the labels.
        sharpness = np.repeat([9 - 5 * each.scarcity for each in sets], pool.lines.shape[1]).astype(np.float32)
        parts = (np.hsplit(sharpness * values, len(sets)) for values in probe.fit(target_sets, among, spelling))
        return [
            Learned(own, bias := aligning_bias(scores[pool.own], each, targets.any(0)), scores + bias)
            for own, scores, each, targets in zip(*parts, sets, target_sets, strict=True)
        ]

    given = [each.targets + _LINE_WEIGHT * pool.lines for each in sets]
    known = np.any(given, (0, 2))
    first = fit(given, known)
    if not again:
        return first
    offered = sets[0].spare & (sets[0].spare.cumsum() <= max(ROWS_A_REGRESSION - known.sum(), _FEWEST_SPARE))
    with_guesses = [
        _with_guesses(
            targets, learned.logits, np.flatnonzero(each.spare & offered), _GUESS_WEIGHT * each.scarcity, pool
        )
        for targets, learned, each in zip(given, first, sets, strict=True)
    ]
    return fit(with_guesses, known | offered)


def aligning_bias(logits: np.ndarray, labels: LabelSet, taught: np.ndarray) -> np.ndarray:
    """Shift the `taught` codes until their shares of these sentences follow the labels', so that rare ones survive."""
    counts = (labels.targets / labels.targets.sum(1, keepdims=True).clip(1e-9)).sum(0)
    prior = (counts + 2 + 6 * labels.scarcity) ** _PRIOR_POWER * taught
    bias = np.where(taught, 0, _NEVER)
    for _ in range(30 * taught.any()):
        shares = softmax(logits + bias, axis=1).mean(0) + 1e-9
        bias[taught] += np.log(prior[taught] / prior.sum() / shares[taught])
    return bias.astype(np.float32)


def _with_guesses(given: np.ndarray, logits: np.ndarray, spare: np.ndarray, weight: float, pool: Pool) -> np.ndarray:
    targets, likeliest = given.copy(), logits[spare].argmax(1)
    second, first = np.sort(logits[spare])[:, -2:].T
    for code in np.flatnonzero(given.any(0)):
        margins = logits[spare, code] - np.where(likeliest == code, second, first)
        ranked = spare[np.argsort(-margins, kind="stable")]
        targets[ranked[: int(_SUREST * (likeliest == code).sum())], code] = weight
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
