"""Looks up all the words of a long text at once, with no Python object for any of them."""

import numpy as np

MISSING = -1
# A word is held in two 64-bit numbers, padded with zeros. Shorter than that, it cannot equal a longer word's start.
_WIDTH = 16
_HEAD_MASKS = np.array([256 ** min(length, 8) - 1 for length in range(_WIDTH + 1)], np.uint64)
_TAIL_MASKS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_WIDTH + 1)], np.uint64)
_NO_WORD = np.uint64(2**64 - 1)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 19


class WordTable:
    """A hash table that never errs but may miss: it lacks long words, and of two that share a slot, the later."""

    def __init__(self, ids: dict[bytes, int]) -> None:
        words = sorted((word for word in ids if len(word) < _WIDTH), key=ids.__getitem__)
        known = np.array([ids[word] for word in words], np.int64)
        heads, tails = np.array(words, f"S{_WIDTH}").view("<u8").reshape(-1, 2).T
        # An empty slot leads to one more id, which has the number that no word has.
        spare = max(ids.values()) + 1
        self._heads, self._tails = np.full((2, spare + 1), _NO_WORD)
        self._heads[known], self._tails[known] = heads, tails
        slots, first = np.unique(_slots(heads + tails), return_index=True)
        self._ids = np.full(2**_SLOT_BITS, spare, np.min_scalar_type(spare))
        self._ids[slots] = known[first]

    def look_up(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Give the id of each `data[start:end]`, or MISSING."""
        # At each offset, the eight bytes from there on.
        windows = np.ndarray(len(data) + 8, "<u8", data + bytes(_WIDTH), strides=(1,))
        lengths = ends - starts
        heads = windows[starts] & _HEAD_MASKS.take(lengths, mode="clip")
        long = np.flatnonzero(lengths >= 8)
        tails = windows[starts[long] + 8] & _TAIL_MASKS.take(lengths[long], mode="clip")
        sums = heads.copy()
        sums[long] += tails
        ids = self._ids.take(_slots(sums)).astype(np.int64)
        wrong = self._heads.take(ids) != heads
        wrong[long] |= self._tails.take(ids[long]) != tails
        ids[wrong.nonzero()] = MISSING
        return ids


def _slots(sums: np.ndarray) -> np.ndarray:
    return (sums * _MIX >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
