"""The index arithmetic of a flat array that is cut into consecutive segments."""

from functools import cached_property

import numpy as np


class Layout:
    """How a flat array divides: tokens into sentences, or sentences into requests. A segment may be empty."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths
        self.ends = lengths.cumsum()
        self.starts = self.ends - lengths
        self.none_empty = np.count_nonzero(lengths) == len(lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def owner(self) -> np.ndarray:
        """Each item's segment."""
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def position(self) -> np.ndarray:
        """Each item's place in its segment."""
        return np.arange(len(self.owner)) - self.starts.repeat(self.lengths)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each segment's sum. Booleans are counted."""
        kind = np.int64 if values.dtype == bool else values.dtype
        if self.none_empty:
            return np.add.reduceat(values, self.starts, dtype=kind)
        totals, filled = np.zeros((len(self), *values.shape[1:]), kind), self.lengths > 0
        totals[filled] = np.add.reduceat(values, self.starts[filled], dtype=kind)
        return totals
