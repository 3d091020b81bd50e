"""Context first, then text on what context leaves unexplained, each only as far as it helps out of sample."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from ...data.splits import Folds
from ...judging.baselines import Centring, linear_weights
from ...judging.outcomes import Dependence
from ...models.outcome_kinds import YES_NO, OutcomeKind
from .parts import CONTEXT, ENCODER, WORDS
from .ridge import ridge_path

_PENALTIES = np.array([100, 30, 10, 3, 1, 0.3])
_CONTEXT_STRENGTHS, _USUAL_STRENGTH = (0.003, 0.03, 0.3, 3.0), 2
# By how much a part must lower the out-of-sample deviance; the text as a whole must, to join a context.
_PART_PRICE, _TEXT_PRICE = 2.0, 12.0
# The encoder is far slower, so it must also bring this share of all that the text explains.
_ENCODER_PRICE, _ENCODER_SHARE = 10.0, 0.05
_LEAST_SCALE = 0.25


class Blend(NamedTuple):
    """For each part that is used: which penalty, and its weight."""

    parts: dict[str, tuple[int, float]]
    intercept: float


class _Fit(NamedTuple):
    """A column for each penalty. `predictions` cover every request, less `centres`, their mean over those learned."""

    weights: np.ndarray
    centres: np.ndarray
    predictions: np.ndarray


@dataclass
class Stack:
    """Masks name requests. A method sees the outcomes of those that it is given, and of no others."""

    matrices: Mapping[str, Any]
    targets: np.ndarray
    kind: OutcomeKind
    design: Dependence
    levels: np.ndarray | None
    folds: Folds
    # Parts that the user asked for.
    kept: Collection[str] = ()

    def __post_init__(self) -> None:
        # Nested cross-validation meets each set of folds more than once.
        self._fits: dict[bytes, dict[str, _Fit]] = {}

    def choose(self, known: np.ndarray, validation: np.ndarray | None = None) -> Blend:
        """Choose penalties, parts and weights by cross-validation among the `known`, and on any `validation`."""
        checks = self.folds.checks(known) + (
            [(known, validation)] if validation is not None and validation.any() else []
        )
        if not checks:
            return Blend({}, 0.0)
        rows = np.concatenate([np.flatnonzero(checked) for _, checked in checks])
        check = np.arange(len(checks)).repeat([checked.sum() for _, checked in checks])
        blender = _Blender(
            self.targets[rows], self.kind, check if self.levels is None else self.levels[rows], self.design, rows
        )
        paths = {
            name: np.concatenate([self._fit(learned)[name].predictions[checked] for learned, checked in checks])
            for name in self.matrices
        }
        penalties = {name: blender.offer(name, path) for name, path in paths.items()}

        base, chosen = [name for name in self.matrices if name in (CONTEXT, *self.kept)], list(self.matrices)
        while True:
            gain = blender.gain(chosen, base)
            prices = {ENCODER: max(_ENCODER_PRICE, _ENCODER_SHARE * gain), WORDS: 0.0}
            surplus = {
                name: blender.gain(chosen, [other for other in chosen if other != name]) - prices.get(name, _PART_PRICE)
                for name in chosen
                if name not in base
            }
            if min(surplus.values(), default=1) > 0:
                break
            chosen.remove(min(surplus, key=surplus.__getitem__))
        # What helped at one time and not at another cannot be counted on in future.
        steady = self.folds.fresh is None or all(
            blender.gain(chosen, base, check == n) > 0 for n in set(check[-len(check) // 2 :])
        )
        if CONTEXT in base and not (gain > _TEXT_PRICE and steady):
            chosen = base
        weights, intercept, _ = blender.fit(chosen)
        if self.folds.fresh is not None and self.design.within is None and weights.any():
            # A new request's period has no known level, so its score must be less sure than one within a period.
            overall = _Blender(self.targets[rows], self.kind, check, self.design, rows)
            overall.offer("", np.column_stack([paths[name][:, penalties[name]] for name in chosen]) @ weights[:, None])
            (scale,), intercept, _ = overall.fit([""])
            weights = weights * np.clip(scale, _LEAST_SCALE, 1)
        used = {name: (penalties[name], w) for name, w in zip(chosen, weights, strict=True) if w or name in self.kept}
        return Blend(used, intercept)

    def predict(self, known: np.ndarray, blend: Blend) -> np.ndarray:
        """Every request's prediction by a model of the `known`."""
        fits, typical = self._fit(known), self.kind.link(self.targets[known].mean()) + blend.intercept
        terms = (weight * fits[name].predictions[:, penalty] for name, (penalty, weight) in blend.parts.items())
        return sum(terms, np.full(len(known), typical))

    def weights(self, known: np.ndarray, blend: Blend) -> tuple[float, dict[str, np.ndarray]]:
        """The same model as an intercept and each part's weights."""
        fits, chosen = self._fit(known), blend.parts.items()
        centre = sum(weight * fits[name].centres[penalty] for name, (penalty, weight) in chosen)
        intercept = float(self.kind.link(self.targets[known].mean()) + blend.intercept - centre)
        return intercept, {name: weight * fits[name].weights[:, penalty] for name, (penalty, weight) in chosen}

    def _fit(self, known: np.ndarray) -> dict[str, _Fit]:
        if (key := known.tobytes()) in self._fits:
            return self._fits[key]
        levels = None if self.levels is None else self.levels[known]
        residuals, paths = self.targets[known], {}
        centre = Centring(np.zeros(len(residuals)) if levels is None else levels)
        if CONTEXT in self.matrices:
            context = self.matrices[CONTEXT][known]
            lines = np.array([linear_weights(context, residuals, self.kind, levels, c) for c in _CONTEXT_STRENGTHS])
            usual, paths[CONTEXT] = lines[_USUAL_STRENGTH], lines[:, 1:].T
            residuals = residuals - self.kind.targets(self.kind.scores(usual[0] + context @ usual[1:]))
        if self.design.within is not None:
            # An experiment whose outcomes lie far apart should not drown out the others.
            squares = np.square(centre(residuals))
            residuals = residuals / np.sqrt(centre.means(squares) + squares.mean() / 3 + 1e-18)
        # A penalty in proportion to the rows keeps predictions on one scale, whichever folds they come from.
        penalties = _PENALTIES * known.mean()
        for name, matrix in self.matrices.items():
            if name != CONTEXT:
                paths[name] = ridge_path(matrix[known], residuals, centre, penalties)
        self._fits[key] = {}
        for name, weights in paths.items():
            predictions = self.matrices[name] @ weights
            centres = predictions[known].mean(0)
            self._fits[key][name] = _Fit(weights, centres, predictions - centres)
        return self._fits[key]


class _Blender:
    """Regresses outcomes on the parts' out-of-sample predictions, with no weight below zero.

    Each experiment, period or check has a level of its own, so a base rate that drifts is credited to no part.
    """

    def __init__(
        self, targets: np.ndarray, kind: OutcomeKind, levels: np.ndarray, design: Dependence, rows: np.ndarray
    ) -> None:
        self.targets, self.kind, self.logistic = targets, kind, kind is YES_NO and design.within is None
        self.centre = Centring(levels)
        # Copies are not fresh evidence, and each level uses up a row.
        units = len(rows) - self.centre.groups.max() - 1
        if design.within is None and design.clusters is not None:
            units = min(units, len(np.unique(design.clusters[rows])))
        self.evidence = units / len(rows)
        self.columns: dict[str, tuple[np.ndarray, float]] = {}
        self._fits: dict[tuple[str, ...], tuple[np.ndarray, float, np.ndarray]] = {}

    def offer(self, name: str, paths: np.ndarray) -> int:
        """Take the column of `paths` that best follows what the context leaves, and say which."""
        left, paths = self.centre(self.targets), self.centre(paths.astype(float))
        if CONTEXT in self.columns:
            context = self.columns[CONTEXT][0]
            left = left - context * (context @ left) / len(left)
        spreads = paths.std(0) + 1e-12
        best = int(np.argmax(left @ paths / spreads))
        # Rounding noise must not be scaled up into a signal.
        varies = spreads[best] > 1e-7
        self.columns[name] = (paths[:, best] / spreads[best] * varies, spreads[best])
        return best

    def gain(self, names: list[str], fewer: list[str], rows: np.ndarray | slice = slice(None)) -> float:
        """How much lower the deviance is with `names` than with `fewer`."""
        losses, more = self.fit(names)[2], self.fit(fewer)[2]
        unit = 1 if self.logistic else losses.mean() + 1e-18
        return float(self.evidence * (more[rows] - losses[rows]).sum() / unit)

    def fit(self, names: list[str]) -> tuple[np.ndarray, float, np.ndarray]:
        """Give the weights, the intercept and each row's loss."""
        if (key := tuple(names)) not in self._fits:
            inputs = np.array([self.columns[name][0] for name in names]).reshape(-1, len(self.targets)).T
            weights, intercept, losses = self._logistic(inputs) if self.logistic else self._least_squares(inputs)
            self._fits[key] = weights / [self.columns[name][1] for name in names], intercept, losses
        return self._fits[key]

    def _least_squares(self, inputs: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        left = self.centre(self.targets)
        weights = optimize.nnls(inputs, left)[0] if inputs.size else np.zeros(0)
        return weights * self.kind.link_slope(self.targets.mean()), 0.0, np.square(left - inputs @ weights)

    def _logistic(self, inputs: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        levels, inputs = (
            self.kind.link(self.centre.means(self.targets)),
            np.column_stack((inputs, np.ones(len(inputs)))),
        )

        def losses(weights: np.ndarray) -> np.ndarray:
            odds = levels + inputs @ weights
            return 2 * (np.logaddexp(0, odds) - self.targets * odds)

        # A unit normal prior keeps the weights finite where the outcomes separate.
        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            errors = special.expit(levels + inputs @ weights) - self.targets
            return losses(weights).sum() + weights @ weights, 2 * (errors @ inputs + weights)

        bounds = [(0, None)] * (inputs.shape[1] - 1) + [(None, None)]
        best = optimize.minimize(objective, np.zeros(inputs.shape[1]), jac=True, bounds=bounds).x
        return best[:-1], float(best[-1]), losses(best)
