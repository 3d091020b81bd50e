"""The part of a request that its score reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .ragged import Batch, Segments

# Checkpoints store each token's kind. Slight words, such as "the" and "thanks", came with format 3.
MARK, NUMBER, WORD, SLIGHT = range(4)


@dataclass
class ScoredText:
    """`whole` less what should not move a score: afterwords, repeats, sentences that say nothing, trailing marks."""

    whole: Batch
    # Which sentences of `whole` are kept, as a mask and as indices.
    kept: np.ndarray
    rows: np.ndarray
    words: Batch
    # For each sentence of `whole`, whether it has words enough to say something.
    says_enough: np.ndarray
    # Which sentences of `whole` are left out for being unlike the training requests' own, as indices.
    asides: Sequence[int] = ()
    # For each request, FAMILIAR or one of UNLIKE, where the model can tell.
    reasons: np.ndarray | None = None

    @classmethod
    def of(cls, batch: Batch, kinds: np.ndarray | None) -> "ScoredText":
        """`kinds` tells a mark from a word for each token of the batch. Without it, marks stay."""
        sentences, ends = batch.sentences, batch.sentences.ends - 1
        if kinds is None:
            is_word, says_enough = np.ones(len(batch.ids), bool), sentences.lengths > 1
        else:
            is_word, says_enough = kinds != MARK, _says_enough(batch.ids, kinds, sentences)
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
            says_enough,
        )

    def leave_out(self, asides: np.ndarray) -> None:
        """`asides` marks sentences of `words`."""
        words, stays = self.words, ~asides
        self.asides, self.rows = self.rows[asides].tolist(), self.rows[stays]
        self.kept[self.asides] = False
        ids = words.ids.compress(stays.repeat(words.sentences.lengths))
        sentences, requests = Segments(words.sentences.lengths[stays]), Segments(words.requests.total(stays))
        self.words = Batch(ids, sentences, requests, words.context)

    def as_passages(self, separator: int) -> Batch:
        """Each request as one sentence for a pretrained encoder, with its marks, but none twice running."""
        ids, tokens = self.whole.ids, self.whole.request_tokens
        rows = np.flatnonzero(self.kept.repeat(self.whole.sentences.lengths) & (ids != separator))
        ids, owner = ids[rows], tokens.owner[rows]
        fresh = (np.diff(ids, prepend=-1) != 0) | (np.diff(owner, prepend=-1) != 0)
        lengths = np.bincount(owner[fresh], minlength=len(tokens))
        ended = np.insert(ids[fresh], lengths.cumsum(), separator)
        return Batch(ended, Segments(lengths + 1), Segments(np.ones_like(lengths)))


def _says_enough(ids: np.ndarray, kinds: np.ndarray, sentences: Segments) -> np.ndarray:
    """Whether each sentence has two different words, not both slight."""
    highest = np.maximum.reduceat(ids * (kinds == WORD), sentences.starts)
    return (sentences.total((kinds >= WORD) & (ids != highest.repeat(sentences.lengths))) * highest) > 0
