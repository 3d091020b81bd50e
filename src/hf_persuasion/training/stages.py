"""The two stages of either architecture: sentences first, then the request level over the frozen sentences."""

import math
from dataclasses import replace

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

from ..data.splits import SCARCE_SENTENCES
from ..models.modeling_persuasion import UNLABELLED, PersuasionModel
from ..models.modeling_vae import VaeModel
from .examples import Examples
from .loop import Schedule, Workspace, fit
from .objectives import OutcomeObjective, SentenceObjective, class_weights
from .settings import Settings

_RECURRENT = Schedule(epochs=10, batch_size=32, learning_rate=6e-3, patience=8)
_FEW_LABELS = replace(_RECURRENT, epochs=16)
_VAE = Schedule(epochs=8, batch_size=24, learning_rate=4e-3, patience=8)
_TRANSFORMER = Schedule(epochs=3, batch_size=8, learning_rate=1e-4, patience=3)
_REQUESTS = Schedule(epochs=20, batch_size=32, learning_rate=2e-3, patience=4)

_TOKEN_DROPOUT = 0.05
# Of tokens and of units. A teacher with few labels is often wrong, and noise keeps the student from copying that.
_FEW_LABELS_DROPOUTS = (0.12, 0.25)
# Plentiful labels that the teacher has learned count for less, or the student memorises their noise.
_TAUGHT_LABEL_WEIGHT = 0.25
# A small training set repeats within an epoch until it fills this many batches.
_MIN_BATCHES = 20
# Without a teacher, labelled requests repeat until they are this share of the others.
_LABELLED_SHARE = 0.25


def fit_sentences(
    name: str, model: PersuasionModel, train: Examples, validation: Examples, settings: Settings, workspace: Workspace
) -> None:
    config = model.config
    encoder = getattr(config, "sentence_encoder", None)
    known = train.strategies != UNLABELLED
    taught = train.lessons[known].any()
    few_labels = taught and known.sum() < SCARCE_SENTENCES
    schedule = _VAE if isinstance(model, VaeModel) else _FEW_LABELS if few_labels else _RECURRENT
    if encoder:
        wide = encoder.get("hidden_size", 768) > 512
        schedule = replace(_TRANSFORMER, learning_rate=4e-5) if wide else _TRANSFORMER
    chosen = {key: value for key in ("epochs", "batch_size", "learning_rate") if (value := getattr(settings, key))}
    schedule = replace(schedule, **chosen)

    model.requires_grad_(True)
    # Pretrained vectors stay put, so that words absent from training keep their place among the rest.
    model.get_input_embeddings().requires_grad_(settings.base_model is None and not settings.start_from)

    rows = np.arange(len(train))
    if not train.lessons.any():
        labelled = train.batch.requests.total(known) > 0
        repeats = math.ceil(_LABELLED_SHARE * (~labelled).sum() / labelled.sum())
        rows = rows.repeat(np.where(labelled, max(repeats, 1), 1))
    rows = rows.repeat(math.ceil(_MIN_BATCHES * schedule.batch_size / len(rows)))

    gold = validation.strategies != UNLABELLED

    def score() -> float:
        logits, truth = validation.read_sentences(model).logits.cpu()[gold], validation.strategies[gold]
        # The loss steadies a macro-F1 that a few sentences can swing.
        loss = functional.cross_entropy(logits, torch.as_tensor(truth)).item()
        return f1_score(truth, logits.argmax(1), average="macro") - 0.1 * loss

    plain = encoder or settings.preset == "paper"
    weights = class_weights(train.strategies, len(config.strategies), 0.0 if settings.preset == "paper" else 0.5)
    token_dropout = 0.0 if plain else _TOKEN_DROPOUT
    if few_labels:
        token_dropout, model.dropout.p = _FEW_LABELS_DROPOUTS
    elif taught:
        weights *= _TAUGHT_LABEL_WEIGHT
    objective = SentenceObjective(model, weights, token_dropout)
    fit(name, objective, train, rows, score if gold.any() else None, schedule, workspace)
    model.dropout.p = config.dropout


def fit_requests(model: PersuasionModel, train: Examples, validation: Examples, workspace: Workspace) -> None:
    """An outcome overfits long before the tags are learned, so it gets its own early stop."""
    model.requires_grad_(False)
    model.request_level.requires_grad_(True)
    objective = OutcomeObjective(model)

    @torch.no_grad()
    def score() -> float:
        return -sum(objective(part)["outcome"].item() * len(part) for part in validation.in_parts()) / len(validation)

    schedule = replace(_REQUESTS, batch_size=min(max(_REQUESTS.batch_size, len(train) // 200), 256))
    fit("outcome", objective, train, np.arange(len(train)), score if len(validation) else None, schedule, workspace)
    model.requires_grad_(True)
