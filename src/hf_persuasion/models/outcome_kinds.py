"""The two kinds of outcome. Each owns its link, its loss, its measure and its wording."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .context import signed_exp, signed_log

if TYPE_CHECKING:
    from torch import Tensor


class YesNo:
    """A request succeeds or fails. A prediction is the log odds, and a score the chance."""

    name = "binary"
    labels: tuple[str, ...] = ("failure", "success")
    problem_type: Any = "single_label_classification"
    meaning = "chance of success"
    typical = "base rate"
    change_unit = "percentage points"
    prediction_unit = "log odds"

    def targets(self, outcomes: Any) -> np.ndarray:
        """Outcomes on the scale on which they are averaged and compared."""
        return np.asarray(outcomes, dtype=float)

    def from_targets(self, targets: Any) -> np.ndarray:
        return np.asarray(targets, dtype=float)

    def spread(self, targets: np.ndarray) -> float:
        return 1.0

    def unscaled(self, outputs: "Tensor", mean: float, scale: float) -> "Tensor":
        """A network's outputs as predictions."""
        return outputs

    def scaled(self, predictions: Any, mean: float, scale: float) -> Any:
        return predictions

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -predictions))

    def link(self, targets: Any) -> np.ndarray:
        """Mean targets as predictions."""
        chances = np.clip(targets, 1e-3, 1 - 1e-3)
        return np.log(chances / (1 - chances))

    def link_slope(self, mean: float) -> float:
        """How far a prediction moves for a small step in the mean target."""
        return 1 / max(mean * (1 - mean), 1e-3)

    def losses(self, predictions: "Tensor", outcomes: "Tensor", scale: float) -> "Tensor":
        from torch.nn import functional

        return functional.binary_cross_entropy_with_logits(predictions, outcomes, reduction="none")

    def format(self, score: float) -> str:
        return f"{score:.0%}"

    def change(self, effects: Any) -> Any:
        """A difference in targets, in `change_unit`."""
        return 100 * effects

    def format_difference(self, difference: float) -> str:
        """A difference between two scores."""
        return f"{100 * difference:+.1f} points"


class Amount:
    """A count or an amount. A prediction is log(1 + amount), and a score the amount."""

    name = "amount"
    labels: tuple[str, ...] = ("log1p_amount",)
    problem_type: Any = "regression"
    meaning = "predicted outcome"
    typical = "typical outcome"
    change_unit = "per cent"
    prediction_unit = "log(1 + outcome)"

    def targets(self, outcomes: Any) -> np.ndarray:
        return signed_log(np.asarray(outcomes, dtype=float))

    def from_targets(self, targets: Any) -> np.ndarray:
        return signed_exp(targets)

    def spread(self, targets: np.ndarray) -> float:
        return float(targets.std())

    def unscaled(self, outputs: "Tensor", mean: float, scale: float) -> "Tensor":
        return mean + scale * outputs

    def scaled(self, predictions: Any, mean: float, scale: float) -> Any:
        return (predictions - mean) / scale

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        return signed_exp(predictions)

    def link(self, targets: Any) -> np.ndarray:
        return np.asarray(targets, dtype=float)

    def link_slope(self, mean: float) -> float:
        return 1.0

    def losses(self, predictions: "Tensor", outcomes: "Tensor", scale: float) -> "Tensor":
        return ((predictions - outcomes.sign() * outcomes.abs().log1p()) / scale).square()

    def format(self, score: float) -> str:
        return f"{score:,.1f}" if abs(score) >= 1 else f"{score:.3g}"

    def change(self, effects: Any) -> Any:
        return 100 * np.expm1(effects)

    def format_difference(self, difference: float) -> str:
        return f"{difference:+,.1f}" if abs(difference) >= 1 else f"{difference:+.2g}"


OutcomeKind = YesNo | Amount
YES_NO, AMOUNT = YesNo(), Amount()
_KINDS: dict[str | None, OutcomeKind] = {kind.name: kind for kind in (YES_NO, AMOUNT)}


def outcome_kind(name: str | None) -> OutcomeKind:
    if name not in _KINDS:
        raise ValueError(f"the kind of outcome is {name!r}; give 'binary' or 'amount'")
    return _KINDS[name]
