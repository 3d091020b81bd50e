"""WordPiece for many words at once, with no Python object for any of them."""

import numpy as np

# No UTF-8 text has this byte, so a piece followed by it sorts after all that begins with the piece.
_LAST = b"\xff"


class Prefixes:
    """Finds the longest piece that a text begins with, by one binary search.

    In sorted order, the texts that begin with a piece lie in one range, and a longer piece's range lies within it.
    """

    def __init__(self, ids: dict[bytes, int]) -> None:
        bounds = sorted(bound for piece in ids for bound in (piece, piece + _LAST))
        opened, longest = [b""], [b""]
        for bound in bounds:
            if bound.endswith(_LAST):
                opened.pop()
            else:
                opened.append(bound)
            longest.append(opened[-1])
        self._bounds = np.array(bounds, bytes)
        self._ids = np.array([ids.get(piece, 0) for piece in longest], np.int64)
        self._lengths = np.array(list(map(len, longest)), np.int64)

    def find(self, data: bytes, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the id and length of the piece at each start, or a length of 0. `data` has room for any to follow."""
        # At each offset, the text from there on.
        texts = np.ndarray(len(data) - self._bounds.itemsize + 1, self._bounds.dtype, data, strides=(1,))
        rows = self._bounds.searchsorted(texts[starts], "right")
        return self._ids.take(rows), self._lengths.take(rows)


class WordPieces:
    """Spells words of under `width` bytes: the longest start in the vocabulary, the longest of the rest, and so on."""

    def __init__(self, openings: dict[bytes, int], endings: dict[bytes, int], unspellable: int, width: int) -> None:
        self._openings, self._endings = (
            Prefixes({piece: id_ for piece, id_ in ids.items() if len(piece) < width}) for ids in (openings, endings)
        )
        self._unspellable, self.width = unspellable, width

    def spell(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each piece's word, as an index into `starts`, and its id. A word's pieces are in order, but apart.

        No piece may reach from one of these words into what follows it.
        """
        data += bytes(self.width)
        words, prefixes, failed = np.arange(len(starts)), self._openings, np.zeros(len(starts), bool)
        owners, pieces = [words[:0]], [words[:0]]
        while len(words):
            ids, lengths = prefixes.find(data, starts)
            owners.append(words)
            pieces.append(ids)
            failed[words] = lengths == 0
            starts = starts + lengths
            going = ((starts < ends) & (lengths > 0)).nonzero()[0]
            words, starts, ends, prefixes = words[going], starts[going], ends[going], self._endings
        owner, ids, unspelled = np.concatenate(owners), np.concatenate(pieces), failed.nonzero()[0]
        spelled = ~failed[owner]
        unknown = np.full(len(unspelled), self._unspellable)
        return np.concatenate((owner[spelled], unspelled)), np.concatenate((ids[spelled], unknown))
