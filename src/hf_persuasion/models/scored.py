"""The part of a request that its score reads, and whether the model knows such text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, Segments, as_array

MARK, NUMBER, WORD = range(3)
FAMILIAR, TOO_SHORT, UNFAMILIAR = range(3)


@dataclass
class ScoredText:
    """`whole` less its afterwords, repeated sentences and punctuation, which say nothing about a request's chances."""

    whole: Batch
    # For each sentence of `whole`.
    kept: np.ndarray
    words: Batch

    @classmethod
    def of(cls, batch: Batch, kinds: np.ndarray | None) -> "ScoredText":
        """`kinds` tells a mark from a word for each id. Without it, marks stay."""
        sentences = batch.sentences
        is_word = np.ones(len(batch.ids), bool) if kinds is None else kinds.take(batch.ids) != MARK
        is_word[sentences.ends - 1] = True
        # Sentences with the same words have the same sum of cubes, and others all but never do.
        spread = (batch.ids * 0x5851F42D4C957F2D + 0x14057B7EF767814F) * is_word
        checksums = sentences.total(spread * spread * spread) + batch.requests.owner
        lengths = sentences.total(is_word)
        kept = np.zeros(len(sentences), bool)
        kept[np.unique(checksums, return_index=True)[1]] = True
        kept &= lengths > 1
        if batch.afterword is not None:
            kept &= ~batch.afterword
        ids = batch.ids.compress(is_word & kept.repeat(sentences.lengths))
        return cls(
            batch, kept, Batch(ids, Segments(lengths[kept]), Segments(batch.requests.total(kept)), batch.context)
        )

    @cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.kept)

    def as_passages(self, separator: int) -> Batch:
        """Each request as one sentence for a pretrained encoder, with its marks, but none twice running."""
        ids, tokens = self.whole.ids, self.whole.request_tokens
        rows = np.flatnonzero(self.kept.repeat(self.whole.sentences.lengths) & (ids != separator))
        ids, owner = ids[rows], tokens.owner[rows]
        fresh = (np.diff(ids, prepend=-1) != 0) | (np.diff(owner, prepend=-1) != 0)
        lengths = np.bincount(owner[fresh], minlength=len(tokens))
        ended = np.insert(ids[fresh], lengths.cumsum(), separator)
        return Batch(ended, Segments(lengths + 1), Segments(np.ones_like(lengths)))


class Familiarity(nn.Module):
    """`fit` is how much more usual each token was in training than in text at large, as a log ratio."""

    kinds: Tensor
    fit: Tensor
    threshold: Tensor

    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.register_buffer("kinds", torch.empty(vocab_size, dtype=torch.uint8))
        self.register_buffer("fit", torch.empty(vocab_size))
        self.register_buffer("threshold", torch.empty(1))

    def reset_parameters(self) -> None:
        initialization.constant_(self.kinds, WORD)
        initialization.zeros_(self.fit)
        initialization.constant_(self.threshold, -1.0)

    def forward(self, words: Batch) -> np.ndarray:
        """Give FAMILIAR, TOO_SHORT or UNFAMILIAR for each request."""
        unfamiliar = mean_fit(as_array(self.fit).take(words.ids), words) < self.threshold.item()
        return np.where(self.too_short(words), TOO_SHORT, unfamiliar * UNFAMILIAR)

    def too_short(self, words: Batch) -> np.ndarray:
        """Which requests lack two different words."""
        is_word = self.kinds.cpu().numpy().take(words.ids) == WORD
        ids, requests = words.ids.compress(is_word), Segments(words.request_tokens.total(is_word))
        if not len(ids):
            return np.ones(len(requests), bool)
        return requests.total(ids != ids.take(requests.starts, mode="clip").repeat(requests.lengths)) == 0


def mean_fit(fits: np.ndarray, words: Batch) -> np.ndarray:
    """Each request's mean over its words. A separator's fit is zero."""
    return words.request_tokens.total(fits) / np.maximum(words.request_tokens.lengths - words.requests.lengths, 1)
