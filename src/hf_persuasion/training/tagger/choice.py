"""Whether the model keeps the teacher's encoder for its tags, or a fast network learns from it."""

import time
from typing import Any

import numpy as np
import torch

from ...data.request import Request
from ...errors import InputError
from ...models.pipeline_persuasion import PersuasionPipeline
from ...models.ragged import Batch, Segments
from ..loop import Workspace
from ..privacy import MIN_SOURCES
from ..settings import Settings
from ..teacher.pool import count_sentences
from .frozen import FrozenTagger
from .texts import Texts

# The encoder would take minutes over more than this, each time the table is tagged.
MOST_SENTENCES = 20_000
# A student makes up about two thirds of the encoder's lead over character n-grams, so a smaller one is not worth much.
_WORTHWHILE_LEAD = 0.04
_FEWEST_SOURCES = 4 * MIN_SOURCES
_TIMED_REQUESTS, _TIMED_TOKENS = 1000, 300


def encoder_ruled_out(texts: Texts, sentences: int, settings: Settings) -> str | None:
    """Why the tagger will be a fast one, where that is known before any work. `sentences` counts the table's."""
    if settings.tag_model == "fast" or not settings.can_keep_encoder:
        return "settings"
    if len(set(texts.sources[texts.own])) < _FEWEST_SOURCES:
        if settings.tag_model == "encoder":
            cause = f"an encoder's weights would give away a table of under {_FEWEST_SOURCES} independent requests"
            raise InputError(cause, "add rows, or choose fast", "tag_model", ["fast"])
        return "small"
    if settings.tag_model == "encoder":
        return None
    if texts.predicted:
        return "predictions"
    return "unlabelled" if not texts.labelled else "large" if sentences > MOST_SENTENCES else None


def try_encoder(
    texts: Texts, codes: list[str], settings: Settings, workspace: Workspace
) -> tuple[FrozenTagger | None, dict[str, Any]]:
    """Give the tagger if it is to be kept, and the reason either way."""
    tagger = FrozenTagger.learn(texts, codes, settings, workspace)
    if not (lead := tagger.lead) or lead["high"] is None:
        return tagger, {"reason": "settings" if settings.tag_model == "encoder" else "unmeasured"}
    helps = lead["value"] > 0 and lead["high"] >= _WORTHWHILE_LEAD
    return tagger if helps else None, {"reason": "measured", "lead": lead, "baseline": tagger.baseline}


@torch.no_grad()
def seconds_to_tag(pipe: PersuasionPipeline, requests: list[Request]) -> float:
    """To one digit. A few sentences are timed, cut to one length as in a large batch."""
    start = time.perf_counter()
    whole = pipe.tokenizer.encode_requests([request.sentences for request in requests[:_TIMED_REQUESTS]])
    tokenized, length = time.perf_counter(), len(whole.ids) // len(whole.sentences)
    ids = whole.ids[: _TIMED_TOKENS * (1 if pipe.model.config.frozen_encoder else 50) + length]
    lengths = np.full(len(ids) // length, length)
    pipe.model.read_sentences(Batch(ids[: lengths.sum()], Segments(lengths), Segments(np.ones_like(lengths))))
    seconds = tokenized - start + (time.perf_counter() - tokenized) * len(whole.ids) / lengths.sum()
    return float(f"{seconds * count_sentences(requests) / len(whole.sentences):.0e}")
