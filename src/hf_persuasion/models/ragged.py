"""Batches without padding: one flat array, cut into consecutive segments.

Index arithmetic stays in numpy, where it is cheap on small inputs and never waits for a GPU.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .layout import Layout

# Attention scores are held within this, so that their exponentials neither overflow nor vanish.
_MAX_SCORE = 60


def on_device(array: np.ndarray, like: Tensor) -> Tensor:
    tensor = torch.from_numpy(array)
    # CUDA has staged the array by the time the call returns, so there is no need to wait for its queue.
    return tensor if like.is_cpu else tensor.to(like.device, non_blocking=like.is_cuda)


def as_array(values: Tensor) -> np.ndarray:
    return values.float().numpy(force=True)


def take(values: Tensor, rows: np.ndarray) -> Tensor:
    # Unlike `values[rows]`, index_select has a deterministic gradient on a CPU.
    return values.index_select(0, on_device(rows, values))


def look_up(table: Tensor, rows: np.ndarray) -> np.ndarray:
    """Read a flat table. Only the rows that are asked for leave the table's device."""
    if table.is_cpu and table.dtype in (torch.float32, torch.uint8):
        return table.numpy(force=True).take(rows)
    values = take(table, rows)
    return as_array(values) if values.is_floating_point() else values.numpy(force=True)


def bag_sums(table: Tensor, rows: Tensor, starts: np.ndarray, weights: Tensor | None = None) -> Tensor:
    """Add up each run of a table's rows. Unlike `index_add`, this adds in a fixed order on a GPU too."""
    if table.element_size() < 4:
        # Half precision loses much of a long sum, and CUDA has no gradient for weights in bf16.
        return bag_sums(table.float(), rows, starts, weights).to(table.dtype)
    weights = None if weights is None else weights.to(table.dtype)
    return torch.embedding_bag(table, rows, on_device(starts, table), per_sample_weights=weights)[0]


class Segments(Layout):
    """A layout that also cuts, sums and pads tensors."""

    def select(self, segments: np.ndarray) -> tuple[np.ndarray, "Segments"]:
        """Give the items of the chosen segments, and how those items divide."""
        chosen = Segments(self.lengths[segments])
        return self.starts[segments].repeat(chosen.lengths) + chosen.position, chosen

    def windows(self, size: int) -> "Segments":
        """Cut each segment into the fewest near-equal parts of at most `size` items."""
        if self.lengths.max(initial=0) <= size:
            return self
        parts = Segments(-(-self.lengths // size))
        return Segments((self.lengths[parts.owner] + parts.position) // parts.lengths[parts.owner])

    def sum(self, values: Tensor) -> Tensor:
        return (
            self.weighted_sum(values[:, None], None).view(-1) if values.ndim == 1 else self.weighted_sum(values, None)
        )

    def softmax(self, scores: Tensor) -> Tensor:
        if len(self) == 1:
            return scores.softmax(0)
        weights = scores.clamp(-_MAX_SCORE, _MAX_SCORE).exp()
        return weights / take(self.sum(weights), self.owner)

    def weighted_sum(self, values: Tensor, weights: Tensor | None) -> Tensor:
        return bag_sums(values, torch.arange(len(values), device=values.device), self.starts, weights)

    def mask(self, device: torch.device) -> Tensor:
        return torch.as_tensor(np.arange(self.lengths.max(initial=0)) < self.lengths[:, None], device=device)

    def pad(self, values: Tensor) -> Tensor:
        width = int(self.lengths.max(initial=0))
        places = on_device(self.owner * width + self.position, values)
        padded = values.new_zeros(len(self) * width, *values.shape[1:]).index_copy_(0, places, values)
        return padded.view(len(self), width, *values.shape[1:])


@dataclass
class Batch:
    """Tokenized requests. Every sentence ends with the separator token, so none is empty."""

    ids: np.ndarray
    sentences: Segments
    requests: Segments
    context: np.ndarray | None = None
    # For each sentence, whether it was added after the outcome. None means that none was.
    afterword: np.ndarray | None = None

    @cached_property
    def request_tokens(self) -> Segments:
        return Segments(self.requests.total(self.sentences.lengths))

    def select(self, requests: np.ndarray) -> "Batch":
        sentence_rows, chosen_requests = self.requests.select(requests)
        token_rows, chosen_sentences = self.sentences.select(sentence_rows)
        context = None if self.context is None else self.context[requests]
        afterword = None if self.afterword is None else self.afterword[sentence_rows]
        return Batch(self.ids[token_rows], chosen_sentences, chosen_requests, context, afterword)

    @classmethod
    def from_padded(
        cls, ids: np.ndarray, mask: np.ndarray, separator: int, afterword: np.ndarray | None = None
    ) -> "Batch":
        """`afterword` has the shape of `ids`."""
        rows = Segments(mask.sum(1))
        flat = ids[mask].astype(np.int64)
        ends_sentence = flat == separator
        # A row that the caller truncated has lost its last separator.
        ends_sentence[rows.ends[rows.lengths > 0] - 1] = True
        sentences = Segments(np.diff(np.flatnonzero(ends_sentence) + 1, prepend=0))
        flags = None if afterword is None else afterword[mask][sentences.starts] != 0
        return cls(flat, sentences, Segments(rows.total(ends_sentence)), afterword=flags)

    def truncated(self, tokens: int) -> "Batch":
        """Each request's first `tokens` tokens, in the sentences that they reach."""
        within = self.request_tokens.position < tokens
        lengths = self.sentences.total(within)
        reached = lengths > 0
        afterword = None if self.afterword is None else self.afterword[reached]
        requests = Segments(self.requests.total(reached))
        return Batch(self.ids[within], Segments(lengths[reached]), requests, self.context, afterword)
