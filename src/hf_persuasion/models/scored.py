"""The part of a request that its score reads, and whether the model knows such text."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, Segments, as_array

MARK, NUMBER, WORD = range(3)
FAMILIAR, TOO_SHORT, UNFAMILIAR = range(3)


@dataclass
class ScoredText:
    """`whole` less what should not move a score: afterwords, repeated and one-word sentences, and trailing marks."""

    whole: Batch
    # Which sentences of `whole` are kept, as a mask and as indices.
    kept: np.ndarray
    rows: np.ndarray
    words: Batch

    @classmethod
    def of(cls, batch: Batch, kinds: np.ndarray | None) -> "ScoredText":
        """`kinds` tells a mark from a word for each id. Without it, marks stay."""
        sentences, ends = batch.sentences, batch.sentences.ends - 1
        if kinds is None:
            is_word, says_enough = np.ones(len(batch.ids), bool), sentences.lengths > 1
        else:
            kinds = kinds.take(batch.ids)
            is_word, says_enough = kinds != MARK, _two_different(batch.ids, kinds == WORD, sentences)
        is_word[ends] = False
        # Sentences with the same words have the same sum of cubes, and others all but never do.
        spread = (batch.ids * 0x5851F42D4C957F2D + 0x14057B7EF767814F) * is_word
        checksums = sentences.total(spread * spread * spread) + batch.requests.owner
        # A mark that leads into a word is part of what is said, as in "$50" or "pre-arranged".
        is_read = is_word.copy()
        is_read[:-1] |= is_word[1:]
        is_read[ends] = True
        lengths = sentences.total(is_read)
        kept = np.ones(len(sentences), bool)
        order = checksums.argsort(kind="stable")
        ranked = checksums.take(order)
        kept[order[1:]] = ranked[1:] != ranked[:-1]
        kept &= says_enough
        if batch.afterword is not None:
            kept &= ~batch.afterword
        ids = batch.ids.compress(is_read & kept.repeat(sentences.lengths))
        return cls(
            batch,
            kept,
            kept.nonzero()[0],
            Batch(ids, Segments(lengths[kept]), Segments(batch.requests.total(kept)), batch.context),
        )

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
        """Give FAMILIAR or UNFAMILIAR for each request."""
        return (self.mean_fit(words, as_array(self.fit)) < self.threshold.item()) * UNFAMILIAR

    def mean_fit(self, words: Batch, fit: np.ndarray) -> np.ndarray:
        """Each request's mean over its words and numbers."""
        tokens, counted = words.request_tokens, self.kinds.numpy(force=True).take(words.ids) != MARK
        return tokens.total(fit.take(words.ids) * counted) / np.maximum(tokens.total(counted), 1)


def _two_different(ids: np.ndarray, among: np.ndarray, sentences: Segments) -> np.ndarray:
    highest = np.maximum.reduceat(ids * among, sentences.starts)
    return sentences.total(among & (ids != highest.repeat(sentences.lengths))) > 0
