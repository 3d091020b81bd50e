"""Sentence encoders: each gives one state for every token of a batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, initialization

from .ragged import Batch, Segments, bag_sums, on_device, take
from .recurrent import Recurrent
from .token_vectors import distinct_vectors, projected_vectors

# A small pass stays in a CPU's cache, and only a large one keeps an accelerator busy.
_TOKENS_PER_PASS, _ACCELERATED_TOKENS = 2048, 32_768
FROZEN_WINDOW = 128


class Convolution(nn.Module):
    """Three tokens wide. Each distinct token is projected once, and a position only adds up three rows."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.projection = nn.Linear(input_size, 3 * hidden_size)
        self.output_size = hidden_size

    def forward(
        self, embedding: nn.Embedding, dropout: Callable[[Tensor], Tensor], batch: Batch, border: int
    ) -> Tensor:
        """The token `border` stands beyond a sentence's ends."""
        projected, rows = projected_vectors(self.projection, embedding, dropout, np.append(batch.ids, border))
        middle, beyond, sentences = 3 * rows[:-1], 3 * rows[-1], batch.sentences
        places = np.empty((len(middle), 3), np.int32)
        places[1:, 0], places[:, 1], places[:-1, 2] = middle[:-1], middle + 1, middle[1:] + 2
        places[sentences.starts, 0], places[sentences.ends - 1, 2] = beyond, beyond + 2
        table, starts = projected.view(-1, self.output_size), np.arange(0, places.size, 3, dtype=np.int32)
        return bag_sums(table, on_device(places.ravel(), table), starts).relu_()


def read_words(
    layer: Recurrent, embedding: nn.Embedding, dropout: Callable[[Tensor], Tensor], batch: Batch, window: int
) -> Tensor:
    """Run a recurrent layer over each sentence. A sentence longer than `window` is read in parts."""
    vectors, rows = distinct_vectors(embedding, batch.ids)
    return layer(dropout(vectors), batch.sentences.windows(window), rows)


class TransformerEncoder(nn.Module):
    """Any Hugging Face encoder, fed sentences of like length together. `depths` run from 0 to 1."""

    def __init__(
        self, settings: dict[str, Any], cls_token_id: int | None, depths: Sequence[float] = (1,), loaded: Any = None
    ) -> None:
        super().__init__()
        self.transformer = AutoModel.from_config(AutoConfig.for_model(**settings)) if loaded is None else loaded
        self.depths = depths
        self.output_size: int = len(depths) * self.transformer.config.hidden_size
        self.prefix = ([] if cls_token_id is None else [cls_token_id]) + settings.get("prompt_ids", [])

    def forward(self, batch: Batch, window: int) -> Tensor:
        states, rows = [next(self.parameters()).new_zeros(0, self.output_size)], [batch.ids[:0]]
        for token_rows, own in self._passes(batch, window):
            states.append(own)
            rows.append(token_rows)
        return take(torch.cat(states), np.concatenate(rows).argsort())

    def _passes(self, batch: Batch, window: int) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Give some tokens' places in the batch and their states, until all are read."""
        # RoBERTa-style models spend two positions on padding.
        positions = getattr(self.transformer.config, "max_position_embeddings", 2 * window) - 2
        windows = batch.sentences.windows(min(window, positions - max(len(self.prefix), 1)))
        budget = _TOKENS_PER_PASS if self.transformer.device.type == "cpu" else _ACCELERATED_TOKENS
        for group in _groups_of_like_length(windows.lengths, budget):
            token_rows, chosen = windows.select(group)
            yield token_rows, self._encode(batch.ids[token_rows], chosen)

    def _encode(self, ids: np.ndarray, windows: Segments) -> Tensor:
        """Padding is laid out in numpy: to pick by a mask would make the host wait for an accelerator."""
        start, weight = len(self.prefix), next(self.parameters())
        inputs = np.zeros((2, len(windows), start + windows.lengths.max()), np.int64)
        places = windows.owner * inputs.shape[2] + start + windows.position
        inputs[0, :, :start], inputs[1, :, :start] = self.prefix, 1
        inputs[0].flat[places], inputs[1].flat[places] = ids, 1
        input_ids, mask = on_device(inputs, weight)
        output = self.transformer(input_ids, attention_mask=mask, output_hidden_states=min(self.depths) < 1)
        layers = [*(output.hidden_states or ())[:-1], output.last_hidden_state]
        return torch.cat([take(layers[round(d * (len(layers) - 1))].flatten(0, 1), places) for d in self.depths], 1)


class FrozenEncoder(TransformerEncoder):
    """A sentence's features are blocks: the mean of its states at each depth, and then their maximum."""

    DEPTHS = (1 / 4, 1 / 2, 3 / 4, 1)
    centre: Tensor
    spread: Tensor

    def __init__(self, settings: dict[str, Any], cls_token_id: int | None, loaded: Any = None) -> None:
        super().__init__(settings, cls_token_id, self.DEPTHS, loaded)
        self.output_size = self.transformer.config.hidden_size
        self.register_buffer("centre", torch.empty(2 * len(self.DEPTHS), self.output_size))
        self.register_buffer("spread", torch.empty_like(self.centre))
        # Training gives the features that it has read already.
        self.recall: Callable[[Batch], Tensor] | None = None

    def reset_parameters(self) -> None:
        initialization.zeros_(self.centre)
        initialization.ones_(self.spread)

    @torch.no_grad()
    def read(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Give the features, and each token's last state."""
        sentences, width = batch.sentences, self.output_size
        words = self.centre.new_empty(len(batch.ids), width)
        sums = torch.zeros(len(sentences), len(self.DEPTHS) * width, device=words.device)
        highest = torch.full_like(sums, -torch.inf)
        for rows, states in self._passes(batch, FROZEN_WINDOW):
            owners, values = on_device(sentences.owner[rows], sums), states.float()
            sums.index_add_(0, owners, values)
            highest.scatter_reduce_(0, owners[:, None].expand_as(values), values, "amax")
            words[on_device(rows, words)] = states[:, -width:].to(words)
        means = sums / on_device(sentences.lengths, sums)[:, None]
        return torch.cat((means, highest), 1).view(-1, *self.centre.shape), words

    def features(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """As `read`, but standardised."""
        features, words = (self.recall(batch), None) if self.recall else self.read(batch)
        return standardised(features, self.centre, self.spread).to(self.centre), words


def standardised(features: Tensor, centre: Tensor, spread: Tensor) -> Tensor:
    """Each block has a length of one."""
    return functional.normalize((features - centre) / spread, dim=-1)


def _groups_of_like_length(lengths: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    order = np.argsort(-lengths, kind="stable")
    descending = -lengths[order]
    start = 0
    while start < len(order):
        longest = -descending[start]
        much_shorter = np.searchsorted(descending, -(longest * 0.7 - 3), side="right")
        end = min(int(much_shorter), start + max(budget // int(longest), 1))
        yield order[start:end]
        start = end
