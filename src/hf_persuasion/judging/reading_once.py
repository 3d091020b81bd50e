"""A study tags its table several times over, and a frozen encoder is too slow to read it more than once."""

import copy

import numpy as np
import torch

from ..models.pipeline_persuasion import PersuasionPipeline
from ..models.ragged import Batch, Segments

# In half precision, mpnet's features of this many sentences take 600 MB.
_MOST_REMEMBERED = 50_000


def reading_once(pipe: PersuasionPipeline) -> PersuasionPipeline:
    """A copy of the pipeline that remembers its encoder's features. A fast one is given back as it is."""
    if not pipe.model.config.frozen_encoder:
        return pipe
    model = copy.deepcopy(pipe.model, {id(pipe.model.encoder.transformer): pipe.model.encoder.transformer})
    known: dict[bytes, torch.Tensor] = {}

    def recall(batch: Batch) -> torch.Tensor:
        sentences = Batch(batch.ids, batch.sentences, Segments(np.ones(len(batch.sentences), int)))
        keys = [
            batch.ids[start:end].tobytes()
            for start, end in zip(batch.sentences.starts, batch.sentences.ends, strict=True)
        ]
        new = {key: row for row, key in enumerate(keys) if key not in known}
        features = model.encoder.read(sentences.select(np.array(list(new.values()), int)))[0]
        fresh = dict(zip(new, features, strict=True))
        if len(known) < _MOST_REMEMBERED:
            known.update(zip(new, features.half(), strict=True))
        return torch.stack([fresh[key] if key in fresh else known[key].float() for key in keys]) if keys else features

    model.encoder.recall = recall
    return PersuasionPipeline(model=model, tokenizer=pipe.tokenizer, task=pipe.task, device=pipe.device)
