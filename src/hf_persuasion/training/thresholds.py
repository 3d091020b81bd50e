"""Where a sentence has any number of codes: makes each code's probability mean what it says, and cuts it."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

# How firmly the logits are believed as they are, which decides for a code with few labels.
_SLOPE_PRIOR, _SHIFT_PRIOR = 3.0, 0.3
_LEAST_SLOPE = 0.01
# The best F1 of a code that cannot be learned comes from giving it to every sentence. This stops short of that.
_MOST_OVERUSE = 1.5
_LOWEST_THRESHOLD = 0.02


class Platt(NamedTuple):
    """A slope and a shift for each code's logits."""

    slope: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, logits: np.ndarray, truth: np.ndarray) -> "Platt":
        """Logistic regressions on sentences that the logits' model never saw. With none, nothing changes."""
        centre = logits.sum(0, float) / max(len(logits), 1)
        centred, codes = logits - centre, logits.shape[1]

        def loss(changes: np.ndarray) -> tuple[float, np.ndarray]:
            steeper, higher = changes.reshape(2, -1)
            fitted = logits + steeper * centred + higher
            errors = expit(fitted) - truth
            pull = np.concatenate((_SLOPE_PRIOR * steeper, _SHIFT_PRIOR * higher))
            gradient = np.concatenate(((errors * centred).sum(0), errors.sum(0))) + pull
            return (np.logaddexp(0, fitted) - truth * fitted).sum() + pull @ changes / 2, gradient

        bounds = [(_LEAST_SLOPE - 1, None)] * codes + [(None, None)] * codes
        steeper, higher = minimize(loss, np.zeros(2 * codes), jac=True, bounds=bounds).x.reshape(2, -1)
        return cls((1 + steeper).astype(np.float32), (higher - steeper * centre).astype(np.float32))

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * logits + self.shift


def best_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """Half of the best F1 that calibrated probabilities promise (Lipton et al. 2014).

    That is steadier than the cut that happens to do best on a few labels, and it needs none.
    """
    ranked = -np.sort(-probabilities.astype(float), 0)
    hits = ranked.cumsum(0)
    halved_f1 = (hits / (hits[-1] + np.arange(1, len(ranked) + 1)[:, None])).max(0)
    first_left_out = np.ceil(_MOST_OVERUSE * hits[-1]).astype(int)
    too_low = np.pad(ranked, ((0, 1), (0, 0)))[first_left_out.clip(max=len(ranked)), np.arange(ranked.shape[1])]
    return np.maximum(halved_f1, too_low + 1e-3).clip(_LOWEST_THRESHOLD, 0.5).round(4)


def shift_to_shares(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to each code's logits for its mean probability to be its share."""
    shift = np.zeros(len(shares))
    for _ in range(30):
        shift += logit(shares) - logit(expit(logits + shift).mean(0).clip(1e-9, 1 - 1e-9))
    return shift.astype(np.float32)
