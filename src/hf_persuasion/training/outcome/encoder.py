"""Tries whether a frozen pretrained encoder is worth carrying."""

import time
from collections.abc import Callable

import numpy as np

from ...data.request import Request
from ...errors import InputError
from ...models.outcome import EncoderOutcome
from ...models.pipeline_persuasion import PersuasionPipeline
from ...progress import log
from ..examples import Examples
from ..loop import Workspace
from ..pretrained import described, sentence_encoder
from ..settings import Settings
from ..vocabulary import pretrained_tokenizer
from .parts import ENCODER, Parts, encoder_features

_TRIAL_TOKENS = 60_000
# With fewer requests, no gain could be told from chance.
_MIN_REQUESTS = 100


def load_encoder(pipe: PersuasionPipeline, settings: Settings, requests: int) -> tuple[EncoderOutcome, dict] | None:
    """The base model as the outcome's encoder, with its configuration. Unless it was asked for, it may be missing."""
    asked, config = settings.outcome_model == "encoder", pipe.model.config
    if not asked and (settings.outcome_model == "fast" or not settings.base_model or requests < _MIN_REQUESTS):
        return None
    # The features of a tagger's own encoder are among the tags' inputs already.
    if not asked and config.frozen_encoder:
        return None
    assert settings.base_model is not None
    try:
        if pretrained_tokenizer(settings.base_model).get_vocab() != pipe.tokenizer.get_vocab():
            cause = f"{settings.base_model} does not share the tagger's vocabulary"
            raise InputError(cause, "name the encoder that the tagger was built on", "base_model")
        transformer = sentence_encoder(settings.base_model, "base_model")
    except InputError as error:
        if asked:
            raise
        log.info("Only the fast outcome model is tried: %s", error.cause)
        return None
    description = described(transformer)
    encoder = EncoderOutcome(description, config.cls_token_id, config.sep_token_id)
    encoder.encoder.transformer.load_state_dict(transformer.state_dict())
    return encoder.to(pipe.model.device).eval(), description


def offer_encoder(
    encoder: EncoderOutcome,
    parts: Parts,
    examples: Examples,
    order: np.ndarray,
    helps: Callable[[np.ndarray], bool] | None,
    workspace: Workspace,
) -> None:
    """Add the encoder's part. A large table is read whole only if it `helps` on the first rows of `order`."""

    def read(rows: np.ndarray) -> np.ndarray:
        return encoder_features(encoder, parts.model, examples.select(rows), workspace)

    tokens = examples.batch.request_tokens.lengths[order].cumsum()
    trial, rest = np.split(order, [max(tokens.searchsorted(_TRIAL_TOKENS), _MIN_REQUESTS)])
    features = read(trial)
    if len(rest):
        parts.add(ENCODER, features.copy())
        if helps and not helps(trial):
            del parts.matrices[ENCODER]
            return
        log.info("The encoder reads the other %d requests; --outcome-model fast would skip that", len(rest))
        features = np.concatenate((features, read(rest)))
    parts.add(ENCODER, features[order.argsort()])


def slowdown(encoder: EncoderOutcome, pipe: PersuasionPipeline, requests: list[Request]) -> int:
    """How many times longer some requests take with the encoder than they take now, to one digit."""
    inputs, carried = [request.pipeline_input() for request in requests[:50]], pipe.model.outcome_encoder
    times = []
    for candidate in (None, None, encoder):
        pipe.model.outcome_encoder = candidate
        start = time.perf_counter()
        pipe(inputs)
        times.append(time.perf_counter() - start)
    pipe.model.outcome_encoder = carried
    return int(float(f"{times[2] / min(times[:2]):.0e}"))
