"""How the teacher learns any number of codes a sentence: a regression for each, calibrated on what it left out."""

import numpy as np
from scipy.special import expit

from ..thresholds import Platt, best_thresholds, shift_to_shares
from .learning import GUESS_WEIGHT, LINE_WEIGHT, NEVER, LabelSet, Learned, Pool, offered_rows, spread_over_sources
from .probe import Probe, Regression, Weighted

# Until labels say otherwise, logits spread this far, and the further the less scarce they are.
_SPREAD_WITHOUT_LABELS, _SPREAD = 1.2, 1.8
# Until then too, the codes and having none are equally common, as if that had been seen in this many sentences.
_PRIOR_SENTENCES = 10


def learn_several(probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool) -> list[Learned]:
    is_line = pool.lines.any(1)
    given = [Weighted(each.values + pool.lines, each.weights + LINE_WEIGHT * is_line) for each in sets]

    def calibrated(taught: list[Weighted]) -> list[Learned]:
        fits = probe.regress(taught, spelling, pool.clusters)
        return [_calibrated(*parts, pool) for parts in zip(fits, taught, sets, strict=True)]

    learned = calibrated(given)
    if pool.sources is not None:
        shared = [_from_enough_sources(*parts, pool) for parts in zip(given, learned, sets, strict=True)]
        if any((new.values != old.values).any() for new, old in zip(shared, given, strict=True)):
            given, learned = shared, calibrated(shared)
    offered = offered_rows(sets[0], given[0].weights > 0)
    if not again or not offered.any():
        return learned
    guessed = [
        _with_guesses(taught, own, each.spare & offered) for taught, own, each in zip(given, learned, sets, strict=True)
    ]
    parts = zip(learned, probe.regress(guessed, spelling), sets, strict=True)
    return [_blended(first, second, each.spare) for first, second, each in parts]


def label_shares(labels: LabelSet) -> np.ndarray:
    prior = _PRIOR_SENTENCES / (labels.targets.shape[1] + 1)
    return (labels.values.sum(0) + prior) / (np.count_nonzero(labels.weights) + _PRIOR_SENTENCES)


def _calibrated(fit: Regression, taught: Weighted, labels: LabelSet, pool: Pool) -> Learned:
    rows = pool.own & (labels.spare | (labels.weights > 0))
    rows = rows if rows.any() else pool.own
    spread = _SPREAD + (_SPREAD_WITHOUT_LABELS - _SPREAD) * labels.scarcity
    sharpness = np.float32(spread) / (fit.held_out[rows].std(0) + 1e-3)
    bias = shift_to_shares(sharpness * fit.held_out[rows], label_shares(labels))
    held_out = sharpness * fit.held_out + bias
    # People's labels weigh more than a machine's, and where there are any they alone say what is true.
    truest = (labels.weights > 0) & (labels.weights == labels.weights.max())
    platt = Platt.of(held_out[truest], labels.values[truest])
    platt.shift[~taught.values.any(0)] = NEVER
    scale, bias = platt.slope * sharpness, platt(bias)
    return Learned(scale * fit.weights, bias, scale * fit.scores + bias, best_thresholds(expit(platt(held_out[rows]))))


def _with_guesses(given: Weighted, learned: Learned, spare: np.ndarray) -> Weighted:
    spare = spare & (given.weights == 0)
    guesses = expit(learned.logits) >= learned.thresholds
    return Weighted(np.where(spare[:, None], guesses, given.values), given.weights + GUESS_WEIGHT * spare)


def _from_enough_sources(given: Weighted, learned: Learned, labels: LabelSet, pool: Pool) -> Weighted:
    values, spare = given.values.copy(), np.flatnonzero(labels.spare)
    for code in np.flatnonzero(values.any(0)):
        ranked = spare[np.argsort(-learned.logits[spare, code], kind="stable")]
        spread_over_sources(values[:, code], values[:, code].nonzero()[0], ranked, pool)
    return Weighted(values, np.where(labels.spare, values.any(1), given.weights))


def _blended(first: Learned, second: Regression, spare: np.ndarray) -> Learned:
    """Guesses carry each label to its neighbours, so the second fit holds nothing out. It takes the first's scale."""
    if not spare.any():
        return first
    scale = first.logits[spare].std(0) / (second.scores[spare].std(0) + 1e-6)
    shift = first.logits[spare].mean(0) - scale * second.scores[spare].mean(0)
    own = scale * second.weights, shift, scale * second.scores + shift
    weights, bias, logits = ((one + other) / 2 for one, other in zip(first, own, strict=False))
    return Learned(weights, bias, logits, first.thresholds)
