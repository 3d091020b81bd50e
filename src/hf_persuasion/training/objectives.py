"""What each stage minimises, as modules whose `forward` gives named loss terms."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from ..models.modeling_persuasion import PersuasionModel
from ..models.modeling_vae import VaeModel
from .examples import Examples


def class_weights(strategies: np.ndarray, classes: int, power: float = 0.5) -> np.ndarray:
    """Weights of n^-power that average 1 over the labelled sentences, since every class counts alike in macro-F1.

    With several codes, thresholds see to that.
    """
    if strategies.ndim > 1:
        return np.ones(classes, np.float32)
    labels = strategies[strategies >= 0]
    weights = np.bincount(labels, minlength=classes).clip(min=1) ** -power
    return (weights / (weights[labels].mean() if len(labels) else 1)).astype(np.float32)


class SentenceObjective(nn.Module):
    """The architecture's own loss, plus cross-entropy against the teacher and the error in its `hints` columns.

    Only a `joint` objective reads the outcomes.
    """

    def __init__(
        self,
        model: PersuasionModel,
        weights: np.ndarray,
        token_dropout: float,
        joint: bool = False,
        hints: int = 0,
        hint_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.model, self.weights, self.token_dropout, self.joint = model, weights, token_dropout, joint
        self.hint_weight = hint_weight
        self.hint = nn.Linear(model.config.hidden_size, hints) if hints else None

    def forward(self, examples: Examples, progress: float) -> dict[str, Tensor]:
        model, config = self.model, self.model.config
        strategies, outcomes, lessons, hints, weights = (
            torch.as_tensor(values, device=model.device)
            for values in (examples.strategies, examples.outcomes, examples.lessons, examples.hints, self.weights)
        )
        batch = examples.batch
        hidden = (torch.rand(len(batch.ids)).numpy() < self.token_dropout) & (batch.ids != config.sep_token_id)
        noisy = replace(batch, ids=np.where(hidden, config.unk_token_id, batch.ids))

        predictions, terms = None, {}
        if isinstance(model, VaeModel):
            sentences = model.classify(noisy)
            terms = model.elbo_losses(batch, sentences.logits, strategies, progress)
        else:
            sentences = model.read_sentences(noisy)
            if self.joint:
                predictions = model.assess(batch, sentences).predictions
        terms |= model.supervised_losses(batch, sentences.logits, strategies, predictions, outcomes, weights)
        weight = config.classification_weight / len(examples)
        terms["distillation"] = weight * model.soft_tag_loss(sentences.logits, lessons, lessons.any(1, keepdim=True))
        if self.hint is not None:
            errors = (self.hint(sentences.content).float() - hints).square().mean(1)
            terms["hints"] = weight * self.hint_weight * (errors * hints.any(1)).sum()
        return terms


class OutcomeObjective(nn.Module):
    """The outcome loss over frozen sentence states."""

    def __init__(self, model: PersuasionModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, examples: Examples, progress: float = 1.0) -> dict[str, Tensor]:
        model, batch = self.model, examples.batch
        assert examples.states is not None
        predictions = model.assess(batch, examples.states).predictions
        assert predictions is not None
        outcomes = torch.as_tensor(examples.outcomes, device=model.device)
        return {"outcome": model.outcome_losses(predictions, outcomes).mean()}
