"""Whether a request is worded like those that the score was learned from."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, as_array, bag_sums, look_up, on_device
from .reasons import RECOGNISED, UNFAMILIAR
from .scored import MARK, WORD, ScoredText


class Familiarity(nn.Module):
    """A request's sum of a column of `fit`, over the root of its length, is held against that column's `threshold`.

    It must reach those of the first `contrasts` columns, each of which tells the training requests from other text.
    The remaining columns recognise what it is instead. The last threshold is for a sentence, in the first column: one
    that falls short is an aside, and is left out so that filler cannot move a score.
    """

    kinds: Tensor
    fit: Tensor
    threshold: Tensor

    def __init__(self, vocab_size: int, contrasts: int) -> None:
        super().__init__()
        self.contrasts, columns = contrasts, contrasts + len(RECOGNISED)
        self.register_buffer("kinds", torch.empty(vocab_size, dtype=torch.uint8))
        self.register_buffer("fit", torch.empty((vocab_size, columns) if contrasts else vocab_size))
        self.register_buffer("threshold", torch.empty(columns + 1 if contrasts else 1))

    def reset_parameters(self) -> None:
        initialization.constant_(self.kinds, WORD)
        initialization.zeros_(self.fit)
        initialization.constant_(self.threshold, -1.0)

    def text_of(self, batch: Batch) -> ScoredText:
        return ScoredText.of(batch, look_up(self.kinds, batch.ids))

    def forward(self, batch: Batch) -> ScoredText:
        """Give the text that a score reads, with its `reasons`."""
        text = self.text_of(batch)
        words, requests, fit = text.words, text.words.requests, self.fit
        if not self.contrasts:
            text.reasons = self._as_format_2(words)
            return text
        sums = as_array(bag_sums(fit, on_device(words.ids, fit), words.sentences.starts))
        threshold, lengths = as_array(self.threshold), words.sentences.lengths - 1
        margins = requests.total(sums) - np.sqrt(requests.total(lengths))[:, None] * threshold[:-1]
        text.reasons = (margins[:, : self.contrasts].min(1) < 0) * UNFAMILIAR
        if text.reasons.any():
            others = margins[:, self.contrasts :]
            named = (text.reasons > 0) & (others.max(1) > 0)
            text.reasons[named] = RECOGNISED[0] + others[named].argmax(1)
        if (asides := sums[:, 0] < np.sqrt(lengths) * threshold[-1]).any():
            # A request of nothing else is judged whole.
            text.leave_out(asides & (requests.total(~asides) > 0).repeat(requests.lengths))
        return text

    def _as_format_2(self, words: Batch) -> np.ndarray:
        """One column, against text at large, and its mean over a request's words and numbers."""
        tokens, counted = words.request_tokens, look_up(self.kinds, words.ids) != MARK
        means = tokens.total(look_up(self.fit, words.ids) * counted) / np.maximum(tokens.total(counted), 1)
        return (means < self.threshold.item()) * UNFAMILIAR
