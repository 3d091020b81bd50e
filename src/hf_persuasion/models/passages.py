"""A long message is tagged by its passages. Pooled over the whole of it, a cue would fade as the message grew."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, Segments, on_device, take
from .states import SentenceStates

# A message is read whole up to this many tokens, or the nearest length that is within so many passages.
_WHOLE_TOKENS, _WHOLE_PASSAGES = 128, (2.5, 6)
# The more passages there are, the likelier it is that one seems to have a code by chance.
_ALLOWANCE = 0.5
POOLING = "pooling.weight"


class Passages(NamedTuple):
    """The `batch` has a sentence a passage and a request a message. `added` are the places of its new separators."""

    batch: Batch
    added: np.ndarray


def longest_whole(size: int) -> int:
    """In tokens, given those of a passage."""
    fewest, most = _WHOLE_PASSAGES
    return int(min(max(_WHOLE_TOKENS, fewest * size), most * size))


def cut_passages(batch: Batch, size: int, stops: Sequence[int], separator: int) -> Passages | None:
    """About `size` tokens each, ending at one of the `stops` if that is near. None if no message is long."""
    messages = batch.sentences
    if not size or not (long := messages.lengths > longest_whole(size)).any():
        return None
    parts = Segments(np.where(long, messages.lengths // size, 1))
    owner, position = (values[parts.position > 0] for values in (parts.owner, parts.position))
    even = messages.starts[owner] + messages.lengths[owner] * position // parts.lengths[owner]
    ends = np.append(0, np.flatnonzero(np.isin(batch.ids, stops)) + 1)
    nearest = ends[np.searchsorted((ends[1:] + ends[:-1]) / 2, even)]
    cuts = np.where(np.abs(nearest - even) < size // 2, nearest, even)
    lengths = np.diff(np.union1d(cuts, messages.ends), prepend=0) + (parts.position + 1 < parts.lengths[parts.owner])
    ids = np.insert(batch.ids, cuts, separator)
    return Passages(Batch(ids, Segments(lengths), parts), cuts + np.arange(len(cuts)))


class PassagePooling(nn.Module):
    """A code's logit is that of its best passage, less an allowance for their number.

    For each code, `weight` adds some of the best passage, of the mean one (for a code that is spread), of the log of
    their number, and a bias. A message with one code has the `catch_all` if no passage has another.
    """

    weight: Tensor

    def __init__(self, codes: int, multi_label: bool, catch_all: int | None) -> None:
        super().__init__()
        self.multi_label, self.catch_all = multi_label, catch_all
        # The teacher fits this on held-out messages. A network's own training would fit it to those that it knows.
        self.register_buffer("weight", torch.zeros(4, codes))

    def reset_parameters(self) -> None:
        initialization.zeros_(self.weight)

    def terms(self, logits: Tensor, messages: Segments) -> tuple[Tensor, Tensor]:
        """Give the messages' logits before `weight`, and what that multiplies: [messages, 4, codes]."""
        logits = self.margins(logits)
        owners = on_device(messages.owner, logits)[:, None].expand_as(logits)
        counts = on_device(messages.lengths, logits)[:, None].to(logits)
        mean = messages.sum(logits) / counts
        best = torch.zeros_like(mean).scatter_reduce(0, owners, logits, "amax", include_self=False)
        allowance = counts.log().expand_as(best)
        if self.catch_all is not None:
            allowance = allowance * on_device(np.arange(best.shape[1]) != self.catch_all, best)
        return best - _ALLOWANCE * allowance, torch.stack((best, mean, allowance, torch.ones_like(best)), 1)

    def margins(self, logits: Tensor) -> Tensor:
        """Logits that can be compared between passages."""
        if self.multi_label:
            return logits
        return logits - (logits.mean(1) if self.catch_all is None else logits[:, self.catch_all])[:, None]

    @staticmethod
    def rescaled(weight: np.ndarray, slope: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The `weight` with which the messages' logits take this slope and shift when the passages' do."""
        best, mean, count, bias = weight
        return np.stack((best, mean, slope * (count - _ALLOWANCE) + _ALLOWANCE, slope * bias - (best + mean) * shift))

    def forward(self, read: SentenceStates, passages: Passages) -> SentenceStates:
        """From the passages' states to the messages'."""
        batch, messages = passages.batch, passages.batch.requests
        plain, terms = self.terms(read.logits.float(), messages)
        counts = on_device(messages.lengths, plain)[:, None]
        logits = (
            (plain + (terms * self.weight).sum(1)).to(read.logits).where(counts > 1, take(read.logits, messages.starts))
        )
        tokens = np.delete(np.arange(len(batch.ids)), passages.added)
        assert read.word_attention is not None
        attention, own = (
            take(read.word_attention, tokens),
            Segments(batch.request_tokens.lengths - messages.lengths + 1),
        )
        words = None if read.words is None else take(read.words, tokens)
        attention = attention / take(own.sum(attention), own.owner)
        return SentenceStates(logits, messages.sum(read.content) / counts, attention, words)
