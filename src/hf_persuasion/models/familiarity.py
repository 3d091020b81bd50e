"""Whether a request is worded like those that the score was learned from."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, as_array, on_device
from .reasons import FAMILIAR, RECOGNISED, UNFAMILIAR
from .scored import MARK, WORD


class Familiarity(nn.Module):
    """A request's sum of a column of `fit`, over the root of its length, is held against that column's `threshold`.

    It must reach those of the first `contrasts` columns, each of which tells the training requests from other text.
    The remaining columns recognise what it is instead.
    """

    kinds: Tensor
    fit: Tensor
    threshold: Tensor

    def __init__(self, vocab_size: int, contrasts: int) -> None:
        super().__init__()
        self.contrasts, columns = contrasts, contrasts + len(RECOGNISED)
        self.register_buffer("kinds", torch.empty(vocab_size, dtype=torch.uint8))
        self.register_buffer("fit", torch.empty((vocab_size, columns) if contrasts else vocab_size))
        self.register_buffer("threshold", torch.empty(columns if contrasts else 1))

    def reset_parameters(self) -> None:
        initialization.constant_(self.kinds, WORD)
        initialization.zeros_(self.fit)
        initialization.constant_(self.threshold, -1.0)

    def forward(self, words: Batch) -> np.ndarray:
        """Give each request's reason: FAMILIAR, or one of UNLIKE."""
        if not self.contrasts:
            return self._as_format_2(words)
        tokens, fit = words.request_tokens, self.fit
        sums = torch.embedding_bag(fit, on_device(words.ids, fit), on_device(tokens.starts, fit))[0]
        margins = as_array(sums) - np.sqrt(tokens.lengths - words.requests.lengths)[:, None] * as_array(self.threshold)
        unlike = (margins[:, : self.contrasts] < 0).any(1)
        if not unlike.any():
            return np.zeros(len(unlike), np.int64)
        others = margins[:, self.contrasts :]
        return np.where(unlike, np.where(others.max(1) > 0, RECOGNISED[0] + others.argmax(1), UNFAMILIAR), FAMILIAR)

    def _as_format_2(self, words: Batch) -> np.ndarray:
        """One column, against text at large, and its mean over a request's words and numbers."""
        tokens, counted = words.request_tokens, self.kinds.numpy(force=True).take(words.ids) != MARK
        means = tokens.total(as_array(self.fit).take(words.ids) * counted) / np.maximum(tokens.total(counted), 1)
        return (means < self.threshold.item()) * UNFAMILIAR
