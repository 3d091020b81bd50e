"""How each kind of tagger is trained."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from sklearn.metrics import f1_score
from torch.nn import functional

from ..models.configuration_persuasion import PersuasionConfig, VaeConfig
from ..models.modeling_persuasion import PersuasionModel
from .examples import Examples
from .loop import Schedule, Workspace, fit
from .objectives import SentenceObjective, class_weights
from .settings import Settings

# With fewer labelled sentences than this, a teacher is often wrong and an encoder cannot be fine-tuned.
SCARCE_SENTENCES = 1000
# A small training set repeats within an epoch until it fills this many batches.
_MIN_BATCHES = 20
# Without a teacher, labelled requests repeat until they are this share of the others.
_LABELLED_SHARE = 0.25


@dataclass(frozen=True)
class Recipe:
    schedule: Schedule
    token_dropout: float = 0.05
    # None keeps the configuration's.
    dropout: float | None = None
    # What a label counts for beside the teacher's lesson on the same sentence.
    taught_label_weight: float = 0.25
    class_weight_power: float = 0.5
    hint_weight: float = 1.5


_CONVOLUTION = Recipe(Schedule(16, 32, 2e-2, patience=16, weight_decay=0.15), taught_label_weight=1.0, hint_weight=5.0)
_CONVOLUTION_OF_MANY = Recipe(Schedule(12, 48, 8e-3, patience=12, weight_decay=0.05), taught_label_weight=2.0)
# With labels alone, only much noise keeps it from memorising them.
_CONVOLUTION_UNTAUGHT = Recipe(Schedule(16, 32, 1e-2, patience=16, weight_decay=0.3), token_dropout=0.3, dropout=0.5)
# A checkpoint that is its own teacher gives no hints. Small steps keep what it knew.
_CONVOLUTION_CONTINUED = Recipe(Schedule(8, 32, 2e-3, patience=8), taught_label_weight=1.0)
_GRU = Recipe(Schedule(10, 32, 6e-3, patience=8))
_VAE = Recipe(Schedule(8, 24, 4e-3, patience=8))
_ENCODER = Recipe(Schedule(3, 8, 1e-4, patience=3), token_dropout=0.0)
_WIDE_ENCODER = replace(_ENCODER, schedule=replace(_ENCODER.schedule, learning_rate=4e-5))
# Noise keeps a student from copying the mistakes of a teacher with few labels.
_NOISY = {"token_dropout": 0.12, "dropout": 0.25, "taught_label_weight": 1.0}
_AS_PUBLISHED = {"token_dropout": 0.0, "class_weight_power": 0.0}
_MANY_SENTENCES = 12_000
_LONG_MESSAGE_TOKENS = 100


def convolves(config: PersuasionConfig) -> bool:
    return getattr(config, "word_layer", None) == "convolution" and config.sentence_encoder is None


def recipe_for(config: PersuasionConfig, train: Examples, settings: Settings) -> Recipe:
    if encoder := getattr(config, "sentence_encoder", None):
        recipe = _WIDE_ENCODER if encoder.get("hidden_size", 768) > 512 else _ENCODER
    elif convolves(config) and not train.lessons.any():
        recipe = _CONVOLUTION_UNTAUGHT
    elif convolves(config) and not train.hints.any() and settings.start_from:
        recipe = _CONVOLUTION_CONTINUED
    elif convolves(config):
        recipe = _CONVOLUTION if len(train.strategies) < _MANY_SENTENCES else _CONVOLUTION_OF_MANY
    else:
        recipe = _VAE if isinstance(config, VaeConfig) else _GRU
        if settings.preset == "paper":
            recipe = replace(recipe, **_AS_PUBLISHED)  # type: ignore[arg-type]
        elif train.lessons.any() and train.labelled.sum() < SCARCE_SENTENCES:
            recipe = replace(recipe, **_NOISY)  # type: ignore[arg-type]
    lengths = train.batch.sentences.lengths
    if config.unit == "message" and np.average(lengths > _LONG_MESSAGE_TOKENS, weights=lengths) > 0.5:
        # To copy the features of a long message keeps a student from finding the few words that decide its code.
        recipe = replace(recipe, hint_weight=0.0)
    chosen = {key: value for key in ("epochs", "batch_size", "learning_rate") if (value := getattr(settings, key))}
    return replace(recipe, schedule=replace(recipe.schedule, **chosen))


def fit_sentences(
    name: str, model: PersuasionModel, train: Examples, validation: Examples, settings: Settings, workspace: Workspace
) -> None:
    config = model.config
    recipe, known = recipe_for(config, train, settings), train.labelled
    model.requires_grad_(True)
    model.request_level.requires_grad_(settings.joint)
    # Pretrained vectors stay put, so that words absent from training keep their place among the rest.
    model.get_input_embeddings().requires_grad_(settings.base_model is None and not settings.start_from)

    rows = np.arange(len(train))
    if not train.lessons.any():
        labelled = train.batch.requests.total(known) > 0
        repeats = math.ceil(_LABELLED_SHARE * (~labelled).sum() / labelled.sum())
        rows = rows.repeat(np.where(labelled, max(repeats, 1), 1))
    rows = rows.repeat(math.ceil(_MIN_BATCHES * recipe.schedule.batch_size / len(rows)))

    gold = validation.labelled

    def score() -> float:
        logits, truth = validation.read_sentences(model).logits.cpu()[gold], validation.strategies[gold]
        if config.multi_label:
            # There are no thresholds yet.
            return -functional.binary_cross_entropy_with_logits(logits, torch.as_tensor(truth)).item()
        # The loss steadies a macro-F1 that a few sentences can swing.
        loss = functional.cross_entropy(logits, torch.as_tensor(truth)).item()
        return f1_score(truth, logits.argmax(1), average="macro") - 0.1 * loss

    weights = class_weights(train.strategies, len(config.strategies), recipe.class_weight_power)
    if train.lessons[known].any():
        weights *= recipe.taught_label_weight
    if recipe.dropout is not None:
        model.dropout_rate = recipe.dropout
    torch.manual_seed(workspace.seed)
    hints = train.hints.shape[1] if convolves(config) else 0
    objective = SentenceObjective(model, weights, recipe.token_dropout, settings.joint, hints, recipe.hint_weight).to(
        model.device
    )
    fit(name, objective, train, rows, score if gold.any() else None, recipe.schedule, workspace)
    model.dropout_rate = config.dropout
