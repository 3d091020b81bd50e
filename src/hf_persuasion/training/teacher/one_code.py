"""How the teacher learns one code a sentence: from labels and the codebook, then with its own surest guesses too."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from .learning import GUESS_WEIGHT, LINE_WEIGHT, NEVER, LabelSet, Learned, Pool, offered_rows, spread_over_sources
from .probe import Probe

# The share of each code's guesses that is learned from.
_SUREST = 0.85
# Flatter than the labels' own shares, which suits macro-F1.
_PRIOR_POWER = 0.9
# With few labels, each code is taken to have this many more.
_MOST_SMOOTHING = 8


def learn_one(probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool) -> list[Learned]:
    def for_columns(values: list[float]) -> np.ndarray:
        return np.repeat(values, pool.lines.shape[1]).astype(np.float32)

    def aligned(fitted: Sequence[np.ndarray], target_sets: list[np.ndarray]) -> list[Learned]:
        # Ridge scores lie between about 0 and 1. This makes logits of them, the humbler the fewer the labels.
        sharpness = for_columns([9 - 5 * each.scarcity for each in sets])
        parts = (np.hsplit(sharpness * values, len(sets)) for values in fitted)
        return [
            Learned(weights, bias := aligning_bias(scores[pool.counted], each, targets.any(0)), scores + bias)
            for weights, scores, each, targets in zip(*parts, sets, target_sets, strict=True)
        ]

    given = [each.targets + LINE_WEIGHT * pool.lines for each in sets]
    known = np.any(given, (0, 2))
    first = probe.fit(given, known, spelling)
    if not again:
        return aligned(first, given)
    offered = offered_rows(sets[0], known)
    guessed = [
        _with_guesses(targets, learned.logits, np.flatnonzero(each.spare & offered), pool)
        for targets, learned, each in zip(given, aligned(first, given), sets, strict=True)
    ]
    # Guesses help some codebooks and harm others, so the more labels there are, the nearer it is to an even mix.
    kept = for_columns([(1 - each.scarcity) / 2 for each in sets])
    second = probe.fit(guessed, known | offered, spelling)
    if pool.sources is not None:
        # The first fit may rest on too few sources, so it is made again with the labels that were added or dropped.
        stored = [targets * (targets.sum(1, keepdims=True) > 2 * GUESS_WEIGHT) for targets in guessed]
        first = probe.fit(stored, known | np.any(stored, (0, 2)), spelling)
    return aligned([kept * one + (1 - kept) * other for one, other in zip(first, second, strict=True)], guessed)


def aligning_bias(logits: np.ndarray, labels: LabelSet, taught: np.ndarray) -> np.ndarray:
    """Shift the `taught` codes until their shares of these sentences follow the labels', so that rare ones survive."""
    counts = labels.values.sum(0)
    prior = (counts + min(2 + 30 * labels.scarcity, _MOST_SMOOTHING)) ** _PRIOR_POWER * taught
    bias = np.where(taught, 0, NEVER)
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
        targets[ranked[: int(_SUREST * (likeliest == code).sum())], code] = GUESS_WEIGHT
        if pool.sources is not None:
            spread_over_sources(targets[:, code], given[:, code].nonzero()[0], ranked, pool)
    return targets
