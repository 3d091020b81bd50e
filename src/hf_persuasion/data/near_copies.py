"""Finds texts that are an earlier one again, with an amount, a date or a sentence changed."""

import re
from collections import defaultdict
from itertools import count

import numpy as np
from scipy import sparse

# Digits are passed over. In scripts without spaces, each character is a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d{_UNSPACED}]+")
_CANDIDATES = 5
# The share of phrases that makes a near-copy. Less will do, unless many texts have that much in common with another.
_SHARED, _LESS, _MANY = 0.5, 0.25, 0.4


def originals(texts: list[str]) -> np.ndarray:
    """For each text, the number of the earlier one that has much of its wording, or else its own number.

    A text is compared with only a few: those that were first to use its rarest phrases. That takes linear time.
    It is linked to the closest alone, or messages that recombine stock sentences would all be chained together.
    """
    uses, closest, likeness = _phrases(texts), np.arange(len(texts)), np.full(len(texts), _LESS)
    users, by_phrase = uses.sum(0), uses.tocsc()
    rows, first_users = closest.repeat(np.diff(uses.indptr)), by_phrase.indices[by_phrase.indptr[:-1]][uses.indices]
    rarity = np.log((len(texts) + 1) / users)[uses.indices] * (first_users < rows)
    votes = sparse.csr_array((rarity, (rows, first_users)), (len(texts),) * 2)
    votes.eliminate_zeros()
    ranked = votes.indices[np.lexsort((-votes.data, votes.tocoo().row))]
    # What every text says, such as a form's own words, shows little kinship.
    weights = 1 - users / (len(texts) + 1)
    sizes = uses @ weights
    for rank in range(_CANDIDATES):
        later = np.flatnonzero(np.diff(votes.indptr) > rank)
        earlier = ranked[votes.indptr[later] + rank]
        shared = 2 * (uses[later].multiply(uses[earlier]) @ weights) / (sizes[later] + sizes[earlier])
        closer = shared > likeness[later]
        closest[later[closer]], likeness[later[closer]] = earlier[closer], shared[closer]
    stock_phrases = (likeness > _LESS).mean() > _MANY
    return np.where(stock_phrases & (likeness <= _SHARED), np.arange(len(texts)), closest)


def _phrases(texts: list[str]) -> sparse.csr_array:
    """Which pairs of adjacent words each text has."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    words = [np.array([numbers[word] for word in _WORD.findall(text.casefold())], np.int64) for text in texts]
    pairs = [np.unique(each[:-1] * len(numbers) + each[1:]) for each in words]
    distinct, columns = np.unique(np.concatenate(pairs), return_inverse=True)
    ends = np.cumsum([0, *map(len, pairs)])
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(texts), len(distinct)))
