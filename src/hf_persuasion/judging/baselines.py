"""What a model has to beat: the base rate, length alone, and context alone."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from ..data.request import Request
from ..data.splits import periods
from ..models.configuration_persuasion import PersuasionConfig
from ..models.context import encode_context
from ..models.outcome_kinds import YES_NO, OutcomeKind
from .outcomes import experiment_numbers

BASE_RATE = "base rate"
# For each baseline, an intercept and a weight for each input. A checkpoint keeps these.
Weights = dict[str, list[float]]


class Centring:
    """Takes each group's mean from its rows."""

    def __init__(self, groups: np.ndarray) -> None:
        self.groups = np.unique(groups, return_inverse=True)[1]
        shares = (1 / np.bincount(self.groups))[self.groups].astype(np.float32)
        self._averaging = sparse.csr_array((shares, (self.groups, np.arange(len(groups)))))

    def means(self, values: np.ndarray) -> np.ndarray:
        return (self._averaging @ values)[self.groups]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values - self.means(values)


def level_numbers(requests: list[Request]) -> np.ndarray | None:
    """Requests are compared within their experiment, or else with those of their time.

    Otherwise whatever was common in a good month would be taken for a cause of success.
    """
    experiments = experiment_numbers(requests)
    return periods(requests) if experiments is None else experiments


def linear_weights(
    inputs: np.ndarray, targets: np.ndarray, kind: OutcomeKind, levels: np.ndarray | None, strength: float = 1.0
) -> np.ndarray:
    """An intercept and slopes that give predictions. With `levels`, only the differences within each are fitted."""
    if not inputs.shape[1] or not np.ptp(targets):
        return np.concatenate(([kind.link(targets.mean())], np.zeros(inputs.shape[1])))
    if kind is YES_NO and levels is None:
        fitted = LogisticRegression(C=strength, solver="newton-cholesky").fit(inputs, targets)
        return np.concatenate((fitted.intercept_, fitted.coef_[0]))
    centre = Centring(np.zeros(len(targets)) if levels is None else levels)
    slopes = Ridge(1 / strength, fit_intercept=False).fit(centre(inputs), centre(targets)).coef_
    slopes *= kind.link_slope(targets.mean())
    return np.concatenate(([kind.link(targets.mean()) - inputs.mean(0) @ slopes], slopes))


class Baselines:
    def __init__(self, requests: list[Request], config: PersuasionConfig) -> None:
        self.kind, self.levels = config.kind, level_numbers(requests)
        self.targets = self.kind.targets([request.outcome for request in requests])
        lengths = np.log1p([[len(request.text)] for request in requests])
        self.inputs = {BASE_RATE: lengths[:, :0], "length only": lengths}
        if config.context:
            self.inputs["context only"] = np.array([encode_context(config.context, r.context) for r in requests])

    def fit(self, rows: np.ndarray | slice = slice(None)) -> Weights:
        levels = None if self.levels is None else self.levels[rows]
        return {
            name: linear_weights(inputs[rows], self.targets[rows], self.kind, levels).tolist()
            for name, inputs in self.inputs.items()
        }

    def scores(self, weights: Weights) -> dict[str, np.ndarray]:
        return {name: self.kind.scores(w[0] + self.inputs[name] @ w[1:]) for name, w in weights.items()}
