"""Fits the blend of the network and the linear model on the validation requests."""

import numpy as np
import torch
from scipy import optimize, special

from ..models.configuration_persuasion import PersuasionConfig
from ..models.context import signed_log
from ..models.modeling_persuasion import PersuasionModel
from .examples import Examples

# On a few thousand requests the linear model is the stronger part. Only a large validation set should overrule that.
_PRIOR_DEVIATION = np.array([0.2, 0.2, 0.1])
_MIN_WEIGHT = 0.05


@torch.no_grad()
def calibrate(model: PersuasionModel, validation: Examples) -> None:
    """Platt scaling with two inputs, or its least-squares twin for an amount."""
    config = model.config
    binary = config.outcome == "binary"
    typical = special.logit(config.outcome_mean) if binary else 0.0
    has_linear = model.linear is not None
    blend = prior = np.array([0.25, 0.8, 0.0] if has_linear else [1.0, 0.0, 0.0])
    if len(validation):
        columns = []
        for part in validation.in_parts():
            assert part.states is not None
            columns.append(
                torch.stack(model.outcome_parts(part.batch, model.read_requests(part.batch, part.states)), 1)
            )
        inputs = np.column_stack((torch.cat(columns).cpu().numpy() - typical, np.ones(len(validation))))
        targets = scaled_outcomes(config, validation)
        variance = np.square(inputs @ prior - targets).mean() + 1e-6

        def penalised_loss(weights: np.ndarray) -> float:
            guess = typical + inputs @ weights
            losses = np.logaddexp(0, guess) - targets * guess if binary else np.square(guess - targets) / variance / 2
            return losses.sum() + np.square((weights - prior) / _PRIOR_DEVIATION).sum() / 2

        bounds = [(_MIN_WEIGHT, None), (_MIN_WEIGHT, None) if has_linear else (0, 0), (None, None)]
        blend = optimize.minimize(penalised_loss, prior, bounds=bounds).x
    network, linear, bias = blend
    model.calibration.coefficients.copy_(torch.tensor([network, linear, bias + typical * (1 - network - linear)]))


def scaled_outcomes(config: PersuasionConfig, examples: Examples) -> np.ndarray:
    outcomes = examples.outcomes.astype(np.float64)
    return (
        outcomes if config.outcome == "binary" else (signed_log(outcomes) - config.outcome_mean) / config.outcome_scale
    )
