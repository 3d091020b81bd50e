"""Batches without padding: one flat array, cut into consecutive segments.

Index arithmetic stays in numpy, where it is cheap on small inputs and never waits for a GPU.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .layout import Layout

# Attention scores are held within this, so that their exponentials neither overflow nor vanish.
_MAX_SCORE = 60


def on_device(array: np.ndarray, like: Tensor) -> Tensor:
    tensor = torch.from_numpy(array)
    return tensor if like.is_cpu else tensor.to(like.device)


def as_array(values: Tensor) -> np.ndarray:
    return values.float().numpy(force=True)


def take(values: Tensor, rows: np.ndarray) -> Tensor:
    # Unlike `values[rows]`, index_select has a deterministic gradient on a CPU.
    return values.index_select(0, on_device(rows, values))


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
        return values.new_zeros(len(self), *values.shape[1:]).index_add_(0, on_device(self.owner, values), values)

    def softmax(self, scores: Tensor) -> Tensor:
        if len(self) == 1:
            return scores.softmax(0)
        weights = scores.clamp(-_MAX_SCORE, _MAX_SCORE).exp()
        return weights / take(self.sum(weights), self.owner)

    def weighted_sum(self, values: Tensor, weights: Tensor) -> Tensor:
        rows = torch.arange(len(values), device=values.device)
        starts = on_device(self.starts, values)
        return functional.embedding_bag(rows, values, starts, mode="sum", per_sample_weights=weights.to(values.dtype))

    def mask(self, device: torch.device) -> Tensor:
        return torch.as_tensor(np.arange(self.lengths.max(initial=0)) < self.lengths[:, None], device=device)

    def pad(self, values: Tensor) -> Tensor:
        mask = self.mask(values.device)
        padded = values.new_zeros(*mask.shape, *values.shape[1:])
        padded[mask] = values
        return padded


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
