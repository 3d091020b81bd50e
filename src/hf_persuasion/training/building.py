"""Builds the model that a run trains: a new one, or one that starts from a checkpoint."""

from typing import Any

import numpy as np
import torch
from transformers import AutoModel, PreTrainedModel, initialization

from ..data.clusters import cluster_numbers
from ..data.request import Corpus, Request
from ..models.configuration_persuasion import HierarchicalConfig, PersuasionConfig, VaeConfig
from ..models.modeling_hierarchical import HierarchicalModel
from ..models.modeling_persuasion import PersuasionModel
from ..models.pipeline_persuasion import PersuasionPipeline
from ..models.ragged import Batch
from ..models.tokenization_persuasion import PersuasionTokenizer
from .familiarity import CONTRASTS, whose_requests
from .pretrained import described, sentence_encoder
from .privacy import common, shareable_context, source_counts, source_numbers
from .settings import WORD_LAYERS, Settings
from .vocabulary import cbow_vectors, corpus_tokenizer, pretrained_tokenizer, pretrained_vectors, stop_token_ids

_GRU = {"word_layer": "gru", "hidden_size": 56}


def will_attend(settings: Settings, start: PersuasionConfig | None) -> bool:
    """Whether the request level will be a recurrent one, as in the papers."""
    vae = isinstance(start, VaeConfig) if start else settings.arch == "vae"
    has_words = settings.config.get("pair_buckets", start.pair_buckets if start else True)
    return vae or settings.joint or not has_words or settings.config.get("request_layer") == "gru"


def describe_outcome(known: list[Request], sources: np.ndarray, corpus: Corpus, attends: bool) -> dict[str, Any]:
    """The configuration's entries about the outcome and the context, from the training requests that have outcomes."""
    fresh: dict[str, Any] = {"outcome_encoder": None, "evidence": {}, "counts_repeats": False, "id2label": None}
    fresh |= {"outcome": corpus.outcome, "positive": corpus.positive, "negative": corpus.negative}
    if corpus.outcome is None:
        return fresh | {"context": [], "abstains": False}
    targets = corpus.kind.targets([request.outcome for request in known])
    return fresh | {
        "outcome_mean": float(targets.mean()),
        "outcome_scale": corpus.kind.spread(targets),
        "negative_amounts": bool(targets.min() < 0),
        "context": shareable_context(known, sources),
        "abstains": True,
        "contrasts": CONTRASTS,
        "learned_from": whose_requests(corpus.name, "dialogues" if corpus.dialogues else "requests"),
        "request_layer": "gru" if attends else "pooled",
    }


def new_model(
    settings: Settings, requests: list[Request], changes: dict[str, Any]
) -> tuple[PersuasionModel, PersuasionTokenizer]:
    base, vae = settings.base_model, settings.arch == "vae"
    # Only a learned vocabulary and a decoder take words from the requests.
    requests = requests if vae or not base else []
    tokenizer = (
        pretrained_tokenizer(base)
        if base
        else corpus_tokenizer([r.sentences for r in requests], source_numbers(requests))
    )
    batch = tokenizer.encode_requests([request.sentences for request in requests])
    options, encoder = _token_options(tokenizer), None
    if settings.encoder not in WORD_LAYERS:
        encoder = sentence_encoder(settings.encoder, "encoder")
        options |= {"sentence_encoder": described(encoder), "window": 128}
    elif settings.encoder == "gru" and not vae and settings.preset != "paper":
        options |= _GRU
    config_class = VaeConfig if vae else HierarchicalConfig
    options |= _for(config_class, changes, tokenizer) | settings.config
    config = config_class.paper(**options) if settings.preset == "paper" else config_class(**options)

    if isinstance(config, VaeConfig):
        spelled = _decoder_tokens(batch, cluster_numbers(requests, near_copies=True), config)
        config.decoder_vocab_size = len(spelled)
    torch.manual_seed(settings.seed)
    model = AutoModel.from_config(config)
    if encoder is not None:
        model.encoder.transformer.load_state_dict(encoder.state_dict())
    else:
        size = config.embedding_size
        vectors = pretrained_vectors(base, size) if base else cbow_vectors(batch, len(tokenizer), size, settings.seed)
        model.embedding.weight.data.copy_(torch.as_tensor(vectors[: len(tokenizer)]))
    if isinstance(config, VaeConfig):
        model.decoder.tokens.copy_(torch.as_tensor(spelled))
    return model, tokenizer


def frozen_model(
    encoder: PreTrainedModel,
    ids: np.ndarray,
    tokenizer: PersuasionTokenizer,
    changes: dict[str, Any],
    settings: Settings,
) -> HierarchicalModel:
    """The encoder's vocabulary is put in the tokenizer's order: `ids` has each token's old place."""
    table: Any = encoder.get_input_embeddings()
    table.weight.data, table.num_embeddings, encoder.config.vocab_size = table.weight.data[ids], len(ids), len(ids)
    description = described(encoder)
    if prompt := description.get("prompt_ids"):
        description["prompt_ids"] = [int(np.argmax(ids == token)) for token in prompt]
    options = _token_options(tokenizer) | _for(HierarchicalConfig, changes, tokenizer) | settings.config
    # Random weights for the encoder would take longer than the rest of learning.
    with initialization.no_init_weights():
        model = HierarchicalModel(HierarchicalConfig(**options, sentence_encoder=description, frozen_encoder=True))
    torch.manual_seed(settings.seed)
    for name, part in model.named_children():
        if name != "encoder":
            part.apply(model._init_weights)
    model.encoder.transformer = encoder
    return model


def _token_options(tokenizer: PersuasionTokenizer) -> dict[str, Any]:
    options = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("sep", "cls", "unk")}
    if tokenizer.pad_token_id != tokenizer.sep_token_id:
        options["pad_token_id"] = tokenizer.pad_token_id
    return options | {"vocab_size": len(tokenizer)}


def _decoder_tokens(batch: Batch, sources: np.ndarray, config: VaeConfig) -> np.ndarray:
    """The unknown token, the separator, and then those that the most sources use."""
    counts = common(source_counts(sources[batch.request_tokens.owner], batch.ids, config.vocab_size))
    counts[[config.sep_token_id, config.unk_token_id]] = len(sources) + 1, len(sources) + 2
    return np.argsort(-counts, kind="stable")[: min(config.decoder_vocab_size, np.count_nonzero(counts))]


def same_tags(previous: PersuasionConfig, changes: dict[str, Any]) -> bool:
    multi_label = changes.get("thresholds", previous.thresholds) is not None
    return (previous.strategies, previous.multi_label) == (changes["strategies"], multi_label)


def continued_model(
    start: PersuasionPipeline, settings: Settings, changes: dict[str, Any]
) -> tuple[PersuasionModel, PersuasionTokenizer]:
    """Keep the checkpoint's sentence level, apart from what depends on labels that have changed."""
    previous = start.model.config
    changes = (
        _for(type(previous), changes, start.tokenizer) | {"seen_by_tagger": 0, "seen_by_outcome": 0} | settings.config
    )
    torch.manual_seed(settings.seed)
    model = AutoModel.from_config(type(previous).from_dict(previous.to_dict() | changes))
    renewed = ["request_level.", "linear.", "calibration.", "seen.", "familiarity.", "outcome_encoder."]
    if not same_tags(previous, changes):
        renewed += ["tagger.", "pooling.", "posterior.", "decoder.lstm."]
    kept = {key: value for key, value in start.model.state_dict().items() if not key.startswith(tuple(renewed))}
    model.load_state_dict(kept, strict=False)
    return model, start.tokenizer


def _for(config_class: type, changes: dict[str, Any], tokenizer: PersuasionTokenizer) -> dict[str, Any]:
    if changes.get("passage_tokens"):
        changes = changes | {"stop_token_ids": stop_token_ids(tokenizer)}
    return {key: value for key, value in changes.items() if key in config_class.__dataclass_fields__}  # type: ignore[attr-defined]
