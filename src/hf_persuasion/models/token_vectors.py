"""Tokens' vectors and their projections, worked out once a batch or, where that pays, once for the vocabulary."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from .ragged import bag_sums, on_device, take

# A smaller batch is projected in about the time that it takes to check a table.
_MANY_TOKENS = 2000
# The table of a larger vocabulary would take hundreds of megabytes.
_MAX_VOCABULARY = 65_536


def distinct_vectors(embedding: nn.Embedding, ids: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """Give each distinct token's vector once, and each token's row among them."""
    distinct = _distinct(embedding, ids)
    row_of = np.empty(embedding.num_embeddings, dtype=np.int32)
    row_of[distinct] = np.arange(len(distinct))
    return take(embedding.weight, distinct), row_of.take(ids)


def projected_vectors(
    projection: nn.Module, embedding: nn.Embedding, dropout: Callable[[Tensor], Tensor], ids: np.ndarray
) -> tuple[Tensor, np.ndarray]:
    """As `distinct_vectors`, but projected, and there may be rows that no token has."""
    pays = len(ids) >= _MANY_TOKENS and embedding.num_embeddings <= _MAX_VOCABULARY and embedding.weight.is_cpu
    if not pays or projection.training or not torch.is_inference_mode_enabled():
        vectors, rows = distinct_vectors(embedding, ids)
        return projection(dropout(vectors)), rows
    table = _TABLES.get(projection)
    if table is None or not table.holds(projection, embedding.weight, _distinct(embedding, ids)):
        table = _TABLES[projection] = _Table(projection, embedding.weight)
    return table.rows, ids


class _Table:
    """The whole vocabulary, projected. It never changes, so threads can share it."""

    def __init__(self, projection: nn.Module, vectors: Tensor) -> None:
        self.rows, self._vectors = projection(vectors), vectors.clone()
        # Unequal, so that no swap of two rows cancels out.
        self._mixture = 2 + torch.arange(len(vectors)).cos()
        # The answer to this depends on every weight of the projection, and on any adapter or autocast around it.
        self._probe = torch.linspace(1, 2, vectors.shape[1], dtype=vectors.dtype)[None]
        self._answer = projection(self._probe)

    def holds(self, projection: nn.Module, vectors: Tensor, tokens: np.ndarray) -> bool:
        """Whether these tokens' rows are still right. Values are compared, as a write to `.data` leaves no trace."""
        if (vectors.shape, vectors.dtype) != (self._vectors.shape, self._vectors.dtype):
            return False
        bag = on_device(tokens, vectors), np.zeros(1, np.int64), self._mixture[: len(tokens)]
        same_vectors = bag_sums(vectors, *bag).equal(bag_sums(self._vectors, *bag))
        return same_vectors and projection(self._probe).equal(self._answer)


# Not an attribute, which would be copied, pickled and hashed with the model.
_TABLES: WeakKeyDictionary[nn.Module, _Table] = WeakKeyDictionary()


def _distinct(embedding: nn.Embedding, ids: np.ndarray) -> np.ndarray:
    present = np.zeros(embedding.num_embeddings, dtype=bool)
    present[ids] = True
    return present.nonzero()[0]
