"""The linear model beside the network, and the calibrated blend of the two."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .ragged import Batch, Segments, on_device

# Part of the checkpoint format: stored weights are indexed by this hash.
_PAIR_MULTIPLIER = 1_000_003


class LinearOutcome(nn.Module):
    """TF-IDF of tokens and token pairs, the request's length and its context. Fitted after the network."""

    idf: Tensor
    term_weight: Tensor
    dense_weight: Tensor

    def __init__(self, vocab_size: int, pair_buckets: int, context_size: int) -> None:
        super().__init__()
        self.vocab_size, self.pair_buckets = vocab_size, pair_buckets
        self.register_buffer("idf", torch.empty(vocab_size + pair_buckets))
        self.register_buffer("term_weight", torch.empty(vocab_size + pair_buckets))
        self.register_buffer("dense_weight", torch.empty(2 + context_size))

    def reset_parameters(self) -> None:
        for buffer in self.buffers():
            initialization.zeros_(buffer)

    def terms(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, Segments]:
        """Give each request's distinct terms, their counts, and how they divide among the requests."""
        ids, owner, size = batch.ids, batch.request_tokens.owner, len(self.idf)
        pairs = self.vocab_size + (ids[:-1] * _PAIR_MULTIPLIER + ids[1:]) % self.pair_buckets
        offsets = owner * size
        keys = np.concatenate((offsets + ids, (offsets[1:] + pairs)[owner[:-1] == owner[1:]]))
        distinct, counts = np.unique(keys, return_counts=True)
        owners, terms = np.divmod(distinct, size)
        return terms, counts, Segments(np.bincount(owners, minlength=len(batch.requests)))

    @staticmethod
    def dense_features(batch: Batch, context: np.ndarray) -> np.ndarray:
        """A constant, the log length and the context."""
        length = np.log1p(batch.request_tokens.lengths)
        return np.column_stack((np.ones_like(length), length, context))

    def forward(self, batch: Batch, context: np.ndarray) -> Tensor:
        # Nothing here needs a gradient, and the terms are on the CPU anyway.
        idf, term_weight, dense_weight = (
            buffer.float().cpu().numpy() for buffer in (self.idf, self.term_weight, self.dense_weight)
        )
        terms, counts, requests = self.terms(batch)
        weights = (1 + np.log(counts)) * idf[terms]
        words, squares = (
            np.bincount(requests.owner, weights * v, len(requests)) for v in (term_weight[terms], weights)
        )
        scores = words / np.sqrt(squares + 1e-12) + self.dense_features(batch, context) @ dense_weight
        return on_device(scores.astype(np.float32), self.idf)


class Calibration(nn.Module):
    """Outcome = a · network + b · linear + c. It starts as the network alone."""

    coefficients: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("coefficients", torch.empty(3))

    def reset_parameters(self) -> None:
        initialization.copy_(self.coefficients, torch.tensor([1.0, 0.0, 0.0]))

    def forward(self, network: Tensor, linear: Tensor) -> Tensor:
        network_weight, linear_weight, bias = self.coefficients.tolist()
        return network_weight * network + linear_weight * linear + bias
