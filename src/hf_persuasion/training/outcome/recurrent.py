"""The papers' request level: it learns over the frozen sentences, and is then blended with the linear model."""

from dataclasses import replace

import numpy as np
import torch
from scipy import optimize

from ...models.modeling_persuasion import PersuasionModel
from ...models.outcome_kinds import YES_NO
from ..examples import Examples
from ..loop import Schedule, Workspace, fit
from ..objectives import OutcomeObjective

_SCHEDULE = Schedule(epochs=20, batch_size=32, learning_rate=2e-3, patience=4)
# On a few thousand requests the linear model is the stronger part. Only a large validation set should overrule that.
_PRIOR_DEVIATION = np.array([0.2, 0.2, 0.1])
_MIN_WEIGHT = 0.05


def fit_requests(model: PersuasionModel, train: Examples, validation: Examples, workspace: Workspace) -> None:
    """An outcome overfits long before the tags are learned, so it gets its own early stop."""
    train.states = train.read_sentences(model)
    if len(validation):
        validation.states = validation.read_sentences(model)
    model.requires_grad_(False)
    model.request_level.requires_grad_(True)
    objective = OutcomeObjective(model)

    @torch.no_grad()
    def score() -> float:
        return -sum(objective(part)["outcome"].item() * len(part) for part in validation.in_parts()) / len(validation)

    schedule = replace(_SCHEDULE, batch_size=min(max(_SCHEDULE.batch_size, len(train) // 200), 256))
    fit("outcome", objective, train, np.arange(len(train)), score if len(validation) else None, schedule, workspace)
    model.requires_grad_(True)
    _calibrate(model, validation)


@torch.no_grad()
def _calibrate(model: PersuasionModel, validation: Examples) -> None:
    """Platt scaling with two inputs, or its least-squares twin for an amount."""
    config = model.config
    binary = config.kind is YES_NO
    typical = float(config.kind.link(config.outcome_mean)) if binary else 0.0
    has_linear = model.linear is not None
    blend = prior = np.array([0.25, 0.8, 0.0] if has_linear else [1.0, 0.0, 0.0])
    if len(validation):
        columns = []
        for part in validation.in_parts():
            assert part.states is not None
            text = model.scored_text(part.batch)
            requests = model.read_requests(text.words, part.states.select(text.rows))
            columns.append(torch.stack(model.outcome_parts(text, requests), 1))
        inputs = np.column_stack((torch.cat(columns).cpu().numpy() - typical, np.ones(len(validation))))
        targets = config.kind.scaled(
            config.kind.targets(validation.outcomes), config.outcome_mean, config.outcome_scale
        )
        variance = np.square(inputs @ prior - targets).mean() + 1e-6

        def penalised_loss(weights: np.ndarray) -> float:
            guess = typical + inputs @ weights
            losses = np.logaddexp(0, guess) - targets * guess if binary else np.square(guess - targets) / variance / 2
            return losses.sum() + np.square((weights - prior) / _PRIOR_DEVIATION).sum() / 2

        bounds = [(_MIN_WEIGHT, None), (_MIN_WEIGHT, None) if has_linear else (0, 0), (None, None)]
        blend = optimize.minimize(penalised_loss, prior, bounds=bounds).x
    network, linear, bias = blend
    model.calibration.coefficients.copy_(torch.tensor([network, linear, bias + typical * (1 - network - linear)]))
