"""How far new requests have moved from those that a model learned from."""

from typing import Any

import numpy as np

from ..data.request import Request
from ..models.configuration_persuasion import PersuasionConfig
from ..models.context import as_number, category_name
from ..models.pipeline_persuasion import Predictions
from ..models.reasons import TOO_SHORT, UNLIKE

# A change is reported if it is this large and also more than chance explains.
_SHARE, _MIX, _DEVIATIONS, _BIAS = 0.1, 0.15, 0.5, 0.1
FEWEST_REQUESTS = 10


def profile(requests: list[Request], predictions: Predictions, config: PersuasionConfig) -> dict[str, Any]:
    """A few averages of the requests, for a checkpoint to keep."""
    lengths = np.log1p([len(request.text) for request in requests])
    return {
        "unscored": float(np.isin(predictions.reasons, (TOO_SHORT, *UNLIKE)).mean()),
        "log_length": float(lengths.mean()),
        "log_length_sd": float(lengths.std()),
        "strategies": predictions.probabilities.mean(0, float).round(4).tolist(),
        "other_categories": {f["name"]: _other_share(f, requests) for f in config.context if "categories" in f},
    }


def drift(
    requests: list[Request], predictions: Predictions, outcome: dict[str, Any] | None, config: PersuasionConfig
) -> dict[str, Any] | None:
    """Give both profiles and the reasons to retrain, if the checkpoint has a profile."""
    if not (then := config.evidence.get("profile")):
        return None
    now, reasons = profile(requests, predictions, config), []
    chance = 1.5 / len(requests) ** 0.5
    if now["unscored"] - then["unscored"] > max(_SHARE, chance):
        reasons.append(
            f"{now['unscored']:.0%} of the requests get no score, against {then['unscored']:.0%} in training"
        )
    longer = now["log_length"] - then["log_length"]
    if abs(longer) > max(_DEVIATIONS, 2 * chance) * then["log_length_sd"]:
        reasons.append(f"the typical request is {np.exp(longer):.1f} times as long")
    changes = np.abs(np.subtract(now["strategies"], then["strategies"]))
    moved = float(changes.max() if config.multi_label else changes.sum() / 2)
    if moved > max(_MIX, chance):
        reasons.append(f"the mix of strategies differs by {moved:.0%} of the sentences")
    for field in config.context:
        name = field["name"]
        if "categories" in field:
            if (share := now["other_categories"][name]) - then["other_categories"][name] > max(_SHARE, chance):
                reasons.append(f"{share:.0%} of the values of {name!r} are not among those learned")
        elif numbers := [as_number(field, v) for r in requests if (v := r.context.get(name)) is not None]:
            shift = (np.mean(numbers) - field["mean"]) / field["scale"]
            if abs(shift) > max(_DEVIATIONS, 2 * chance):
                reasons.append(f"{name!r} has moved by {shift:+.1f} standard deviations")
    reasons += _outcome_reasons(outcome or {}, config)
    return {"training": then, "now": now, "reasons": reasons if len(requests) >= FEWEST_REQUESTS else []}


def _other_share(field: dict[str, Any], requests: list[Request]) -> float:
    return float(np.mean([category_name(r.context.get(field["name"])) not in field["categories"] for r in requests]))


def _outcome_reasons(outcome: dict[str, Any], config: PersuasionConfig) -> list[str]:
    reasons, before = [], config.evidence.get("outcome", {})
    bias = outcome.get("bias")
    spread = config.outcome_scale / config.kind.link_slope(config.outcome_mean) ** 0.5
    if bias and bias["low"] is not None and bias["low"] * bias["high"] > 0 and abs(bias["value"]) > _BIAS * spread:
        reasons.append(f"scores run {'above' if bias['value'] > 0 else 'below'} the outcomes")
    for name, worse in (("auc", 1), ("pairs", 1), ("log_rmse", -1)):
        bounds = [figures.get(name, {}).get(end) for figures in (outcome, before) for end in ("low", "high")]
        if None not in bounds and max(worse * b for b in bounds[:2]) < min(worse * b for b in bounds[2:]):
            reasons.append("outcomes are foretold less well than at training")
    return reasons
