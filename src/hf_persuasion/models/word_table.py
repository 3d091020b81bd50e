"""Looks up all the words of a long text at once, with no Python object for any of them."""

import numpy as np

MISSING = -1
# A word is held in two 64-bit numbers, padded with zeros. Shorter than that, it cannot equal a longer word's start.
_WIDTH = 16
_HEAD_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(_WIDTH + 1)], np.uint64)
_TAIL_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_WIDTH + 1)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 19


class WordTable:
    """A hash table that never errs but may miss: it lacks long words, and of two that share a slot, the later."""

    def __init__(self, ids: dict[bytes, int]) -> None:
        words = sorted((word for word in ids if len(word) < _WIDTH), key=ids.__getitem__)
        self._ids = np.array([ids[word] for word in words], np.int64)
        self._heads, self._tails = np.array(words, f"S{_WIDTH}").view("<u8").reshape(-1, 2).T.copy()
        slots, first = np.unique(_slots(self._heads, self._tails), return_index=True)
        self._rows = np.zeros(2**_SLOT_BITS, np.min_scalar_type(len(words)))
        self._rows[slots] = first

    def look_up(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Give the id of each `data[start:end]`, or MISSING."""
        # At each offset, the eight bytes from there on.
        windows = np.ndarray(len(data) + 8, "<u8", data + bytes(_WIDTH), strides=(1,))
        lengths = ends - starts
        heads = windows[starts] & _HEAD_MASKS.take(lengths, mode="clip")
        tails, long = np.zeros_like(heads), np.flatnonzero(lengths > 8)
        tails[long] = windows[starts[long] + 8] & _TAIL_MASKS.take(lengths[long], mode="clip")
        rows = self._rows.take(_slots(heads, tails)).astype(np.intp)
        ids = self._ids.take(rows)
        ids[(self._heads.take(rows) != heads) | (self._tails.take(rows) != tails)] = MISSING
        return ids


def _slots(heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
    return ((heads + tails) * _MIX >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
