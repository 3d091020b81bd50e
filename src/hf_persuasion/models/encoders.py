"""Sentence encoders: each gives one state for every token of a batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel

from .ragged import Batch, Segments, on_device, take
from .recurrent import Recurrent

_TOKENS_PER_PASS = 2048


class Convolution(nn.Module):
    """Three tokens wide. Each distinct token is projected once, and a position only adds up three rows."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, 3 * hidden_size)
        self.output_size = hidden_size

    def forward(self, inputs: Tensor, sentences: Segments, rows: np.ndarray, border: int) -> Tensor:
        """Token i reads `inputs[rows[i]]`, and `inputs[border]` stands beyond a sentence's ends."""
        places = np.empty((len(rows), 3), np.int32)
        middle = 3 * rows
        places[1:, 0], places[:, 1], places[:-1, 2] = middle[:-1], middle + 1, middle[1:] + 2
        places[sentences.starts, 0], places[sentences.ends - 1, 2] = 3 * border, 3 * border + 2
        table = self.projection(inputs).view(-1, self.output_size)
        return functional.embedding_bag(on_device(places, table), table, mode="sum").relu_()


def distinct_vectors(embedding: nn.Embedding, ids: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """Give each distinct token's vector once, and each token's row among them."""
    present = np.zeros(embedding.num_embeddings, dtype=bool)
    present[ids] = True
    distinct = present.nonzero()[0]
    row_of = np.empty(len(present), dtype=np.int32)
    row_of[distinct] = np.arange(len(distinct))
    return take(embedding.weight, distinct), row_of.take(ids)


def read_words(
    layer: Recurrent, embedding: nn.Embedding, dropout: Callable[[Tensor], Tensor], batch: Batch, window: int
) -> Tensor:
    """Run a recurrent layer over each sentence. A sentence longer than `window` is read in parts."""
    vectors, rows = distinct_vectors(embedding, batch.ids)
    return layer(dropout(vectors), batch.sentences.windows(window), rows)


class TransformerEncoder(nn.Module):
    """Any Hugging Face encoder, fed sentences of like length together. `depths` run from 0 to 1."""

    def __init__(self, settings: dict[str, Any], cls_token_id: int | None, depths: Sequence[float] = (1,)) -> None:
        super().__init__()
        self.transformer = AutoModel.from_config(AutoConfig.for_model(**settings))
        self.depths = depths
        self.output_size: int = len(depths) * self.transformer.config.hidden_size
        self.prefix = [] if cls_token_id is None else [cls_token_id]

    def forward(self, batch: Batch, window: int) -> Tensor:
        # RoBERTa-style models spend two positions on padding.
        positions = getattr(self.transformer.config, "max_position_embeddings", window + 3)
        states, rows = [next(self.parameters()).new_zeros(0, self.output_size)], [batch.ids[:0]]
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
        output = self.transformer(input_ids, attention_mask=attention_mask, output_hidden_states=min(self.depths) < 1)
        layers = [*(output.hidden_states or ())[:-1], output.last_hidden_state]
        return torch.cat([layers[round(d * (len(layers) - 1))][:, len(self.prefix) :][mask] for d in self.depths], 1)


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
