"""Sentence encoders: each gives one state for every token of a batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from .ragged import Batch, Segments, take
from .recurrent import Recurrent

_TOKENS_PER_PASS = 2048


def read_words(layer: Recurrent, embedding: nn.Embedding, dropout: nn.Dropout, batch: Batch, window: int) -> Tensor:
    """Run a recurrent layer over each sentence. A sentence longer than `window` is read in parts."""
    present = np.zeros(embedding.num_embeddings, dtype=bool)
    present[batch.ids] = True
    distinct = np.flatnonzero(present)
    row_of = np.empty(len(present), dtype=np.int64)
    row_of[distinct] = np.arange(len(distinct))
    return layer(dropout(take(embedding.weight, distinct)), batch.sentences.windows(window), row_of[batch.ids])


class TransformerEncoder(nn.Module):
    """Any Hugging Face encoder, fed sentences of like length together."""

    def __init__(self, settings: dict[str, Any], cls_token_id: int | None) -> None:
        super().__init__()
        self.transformer = AutoModel.from_config(AutoConfig.for_model(**settings))
        self.output_size: int = self.transformer.config.hidden_size
        self.prefix = [] if cls_token_id is None else [cls_token_id]

    def forward(self, batch: Batch, window: int) -> Tensor:
        # RoBERTa-style models spend two positions on padding.
        positions = getattr(self.transformer.config, "max_position_embeddings", window + 3)
        states, rows = [torch.zeros(0, self.output_size, device=self.transformer.device)], [batch.ids[:0]]
        windows = batch.sentences.windows(min(window, positions - 3))
        for group in _groups_of_like_length(windows.lengths):
            token_rows, chosen = windows.select(group)
            states.append(self._encode(batch.ids[token_rows], chosen))
            rows.append(token_rows)
        return take(torch.cat(states), np.concatenate(rows).argsort())

    def _encode(self, ids: np.ndarray, windows: Segments) -> Tensor:
        device = self.transformer.device
        mask = windows.mask(device)
        prefix = torch.tensor(self.prefix, dtype=torch.long, device=device).expand(len(windows), -1)
        input_ids = torch.cat((prefix, windows.pad(torch.as_tensor(ids, device=device))), 1)
        attention_mask = torch.cat((torch.ones_like(prefix), mask.long()), 1)
        states = self.transformer(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return states[:, len(self.prefix) :][mask]


def _groups_of_like_length(lengths: np.ndarray) -> Iterator[np.ndarray]:
    order = np.argsort(-lengths, kind="stable")
    descending = -lengths[order]
    start = 0
    while start < len(order):
        longest = -descending[start]
        much_shorter = np.searchsorted(descending, -(longest * 0.7 - 3), side="right")
        end = min(int(much_shorter), start + max(_TOKENS_PER_PASS // int(longest), 1))
        yield order[start:end]
        start = end
