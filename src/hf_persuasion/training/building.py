"""Builds the model that a run trains: a new one, or one that starts from a checkpoint."""

from typing import Any

import numpy as np
import torch
from transformers import AutoModel

from ..data.context import context_fields
from ..data.request import Request, fingerprint, with_outcomes
from ..models.configuration_persuasion import HierarchicalConfig, VaeConfig
from ..models.context import signed_log
from ..models.modeling_persuasion import PersuasionModel
from ..models.pipeline_persuasion import PersuasionPipeline
from ..models.tokenization_persuasion import PersuasionTokenizer
from .settings import Settings
from .vocabulary import cbow_vectors, corpus_tokenizer, pretrained_encoder, pretrained_tokenizer, pretrained_vectors


def describe_outcome(requests: list[Request], kind: str | None, positive: str | None = None) -> dict[str, Any]:
    """The configuration's entries about the outcome and the context, from the training requests."""
    known = with_outcomes(requests)
    if kind is None:
        return {"outcome": None, "positive": None, "context": []}
    outcomes = np.array([request.outcome for request in known])
    scaled = signed_log(outcomes) if kind == "amount" else outcomes
    return {
        "outcome": kind,
        "outcome_mean": float(scaled.mean()),
        "outcome_scale": float(scaled.std()) if kind == "amount" else 1.0,
        "negative_amounts": bool(outcomes.min() < 0),
        "positive": positive,
        "context": context_fields(known),
    }


def new_model(
    settings: Settings, requests: list[Request], strategies: list[str], outcome: dict[str, Any]
) -> tuple[PersuasionModel, PersuasionTokenizer]:
    base = settings.base_model
    tokenizer = pretrained_tokenizer(base) if base else corpus_tokenizer([s for r in requests for s in r.sentences])
    options = {
        "strategies": strategies,
        "vocab_size": len(tokenizer),
        **{f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("sep", "cls", "unk")},
        **outcome,
        **settings.config,
    }
    encoder = None
    if settings.encoder != "gru":
        encoder = pretrained_encoder(settings.encoder)
        described = {key: value for key, value in encoder.config.to_dict().items() if not key.startswith("_")}
        # Attention dropout rules out the fused attention kernel on a CPU.
        described |= dict.fromkeys({"attention_probs_dropout_prob"} & set(described), 0.0)
        options = {"sentence_encoder": described, "window": 128, **options}
    config_class = VaeConfig if settings.arch == "vae" else HierarchicalConfig
    config = config_class.paper(**options) if settings.preset == "paper" else config_class(**options)

    batch = tokenizer.encode_requests([request.sentences for request in requests])
    if isinstance(config, VaeConfig):
        config.decoder_vocab_size = min(config.decoder_vocab_size, config.vocab_size)
    torch.manual_seed(settings.seed)
    model = AutoModel.from_config(config)
    if encoder is not None:
        model.encoder.transformer.load_state_dict(encoder.state_dict())
    else:
        size = config.embedding_size
        vectors = pretrained_vectors(base, size) if base else cbow_vectors(batch, len(tokenizer), size, settings.seed)
        model.embedding.weight.data.copy_(torch.as_tensor(vectors[: len(tokenizer)]))
    if isinstance(config, VaeConfig):
        counts = np.bincount(batch.ids, minlength=config.vocab_size)
        counts[config.unk_token_id] = len(batch.ids) + 1
        model.decoder.tokens.copy_(torch.as_tensor(np.argsort(-counts, kind="stable")[: config.decoder_vocab_size]))
    return model, tokenizer


def continued_model(
    start: PersuasionPipeline, settings: Settings, strategies: list[str], outcome: dict[str, Any]
) -> tuple[PersuasionModel, PersuasionTokenizer]:
    """Keep the checkpoint's sentence level, apart from what depends on labels that have changed."""
    previous = start.model.config
    changes = {"strategies": strategies, **outcome, "seen_by_outcome": 0, **settings.config}
    torch.manual_seed(settings.seed)
    model = AutoModel.from_config(type(previous).from_dict(previous.to_dict() | changes))
    renewed = ["request_level.", "linear.", "calibration.", "seen.outcome"]
    if strategies != previous.strategies:
        renewed += ["tagger.", "posterior.", "decoder.lstm."]
    kept = {key: value for key, value in start.model.state_dict().items() if not key.startswith(tuple(renewed))}
    model.load_state_dict(kept, strict=False)
    return model, start.tokenizer


def remember(model: PersuasionModel, level: str, requests: list[Request]) -> None:
    """Add fingerprints to `model.seen.tagger` or `model.seen.outcome`."""
    added = torch.tensor([fingerprint(request.text) for request in requests], dtype=torch.int32, device=model.device)
    seen = torch.cat((getattr(model.seen, level), added)).unique()
    setattr(model.seen, level, seen)
    setattr(model.config, f"seen_by_{level}", len(seen))
