"""Sentences to token ids: those that the `tokenizers` backend gives, by the fastest way that its scheme allows."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import TypeVar

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from .ragged import Segments
from .word_table import MISSING, WordTable

Word = TypeVar("Word", str, bytes)

# BERT drops control characters, so one of them can end a sentence once the text's own are swapped for another.
_END, _NOT_END = "\0", "\1"
_SPACES, _ALONE = b" \t\n\r", (string.punctuation + _END).encode()
_SPACE, _SIGN, _LETTER = range(3)
_KINDS = bytes(_SPACE if byte in _SPACES else _SIGN if byte in _ALONE else _LETTER for byte in range(256))
_WORD = re.compile(b"[^%b]+|[%b]" % (re.escape(_SPACES + _ALONE), re.escape(_ALONE)))
# Below this many bytes, calls to numpy cost more than they save.
_SHORT = 2000


class SentenceEncoder:
    """For any scheme."""

    def __init__(self, backend: Tokenizer, separator: int, unknown: int) -> None:
        self.backend, self.separator, self.unknown = backend, separator, unknown

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        """Give the ids of one or more sentences, with the separator after each and nowhere else."""
        return np.array([token for ids in self._ask_backend(sentences) for token in (*ids, self.separator)], np.int64)

    def _ask_backend(self, texts: Sequence[str]) -> list[list[int]]:
        # Half a surrogate pair is a valid Python string but not valid UTF-8.
        texts = [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]
        encoding = self.backend.encode(texts, is_pretokenized=True, add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in texts]
        for owner, token in zip(encoding.word_ids, encoding.ids, strict=True):
            # Some vocabularies can spell their own separator.
            pieces[owner].append(self.unknown if token == self.separator else token)  # type: ignore[index]
        return pieces


class SpacedEncoder(SentenceEncoder):
    """For schemes that first cut at white space, as XLM-R's does: each distinct word of a batch is tokenized once."""

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        # No word is a space, so one can stand for the separator.
        words = [" "]
        for sentence in sentences:
            words += sentence.split(" ")
            words.append(" ")
        distinct, numbers = _number(words)
        return _gather([[self.separator], *self._ask_backend(distinct[1:])], numbers[1:])[0]


class BertEncoder(SentenceEncoder):
    """BERT's scheme cuts at spaces and signs. A word of ASCII letters and digits then needs only the vocabulary."""

    def __init__(self, backend: Tokenizer, separator: int, unknown: int) -> None:
        super().__init__(backend, separator, unknown)
        self._folds_case = backend.normalizer.lowercase
        model, vocabulary = backend.model, backend.get_vocab(with_added_tokens=False)
        self._unspellable = vocabulary[model.unk_token]
        tokens = {token.encode(): id_ for token, id_ in vocabulary.items() if id_ != separator}
        signs = {bytes([sign]) for sign in _ALONE}
        self._words = {word: id_ for word, id_ in tokens.items() if word.isalnum() or word in signs}
        self._words[_END.encode()] = separator
        self._endings: dict[bytes, int] = {}
        self._longest = 0
        if isinstance(model, models.WordPiece):
            prefix, self._longest = model.continuing_subword_prefix.encode(), model.max_input_chars_per_word
            self._endings = {word[len(prefix) :]: id_ for word, id_ in tokens.items() if word.startswith(prefix)}

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self._words)

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        if _END in "".join(sentences):
            sentences = [sentence.replace(_END, _NOT_END) for sentence in sentences]
        data = (_END.join(sentences) + _END).encode(errors="replace")
        data = data.lower() if self._folds_case else data
        return self._encode_short(data) if len(data) < _SHORT else self._encode_long(data)

    def _encode_short(self, data: bytes) -> np.ndarray:
        words = _WORD.findall(data)
        ids: list = list(map(self._words.get, words))
        if None in ids:
            missed = [index for index, token in enumerate(ids) if token is None][::-1]
            for index, pieces in zip(missed, self._spell([words[index] for index in missed]), strict=True):
                ids[index : index + 1] = pieces
        return np.array(ids, np.int64)

    def _encode_long(self, data: bytes) -> np.ndarray:
        kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
        letters, shown = kinds == _LETTER, kinds != _SPACE
        apart = np.concatenate(([True], ~(letters[:-1] & letters[1:]), [True]))
        starts, ends = np.flatnonzero(shown & apart[:-1]), np.flatnonzero(shown & apart[1:]) + 1
        ids = self._table.look_up(data, starts, ends)

        missed = np.flatnonzero(ids == MISSING)
        spans = zip(starts[missed].tolist(), ends[missed].tolist(), strict=True)
        distinct, numbers = _number([data[start:end] for start, end in spans])
        pieces, piece_counts = _gather(self._spell(distinct), numbers)
        counts = np.ones(len(ids), np.int64)
        counts[missed] = piece_counts
        ids = ids.repeat(counts)
        ids[ids == MISSING] = pieces
        return ids

    def _spell(self, words: list[bytes]) -> list[list[int]]:
        foreign = [word.decode() for word in words if not word.isalnum()]
        answers = iter(self._ask_backend(foreign) if foreign else ())
        return [self._word_pieces(word) if word.isalnum() else next(answers) for word in words]

    def _word_pieces(self, word: bytes) -> list[int]:
        """WordPiece: the longest start that is in the vocabulary, then the longest of the rest, and so on."""
        known = self._words
        if len(word) > self._longest:
            return [known.get(word, self._unspellable)]
        pieces = []
        while word:
            piece = word
            while piece not in known:
                piece = piece[:-1]
                if not piece:
                    return [self._unspellable]
            pieces.append(known[piece])
            word, known = word[len(piece) :], self._endings
        return pieces


def choose_encoder(backend: Tokenizer, separator: int, unknown: int) -> SentenceEncoder:
    normalizer, cutter = backend.normalizer, backend.pre_tokenizer
    # A token that was added later may reach across words.
    if all(token.special for token in backend.get_added_tokens_decoder().values()):
        if (
            isinstance(normalizer, normalizers.BertNormalizer)
            and normalizer.clean_text
            and isinstance(cutter, pre_tokenizers.BertPreTokenizer)
            and isinstance(backend.model, models.WordPiece | models.WordLevel)
        ):
            return BertEncoder(backend, separator, unknown)
        if (
            isinstance(normalizer, normalizers.Precompiled | None)
            and isinstance(cutter, pre_tokenizers.Sequence)
            and list(map(type, cutter)) == [pre_tokenizers.WhitespaceSplit, pre_tokenizers.Metaspace]  # type: ignore[call-overload]
            and cutter[1].prepend_scheme == "always"
        ):
            return SpacedEncoder(backend, separator, unknown)
    return SentenceEncoder(backend, separator, unknown)


def _number(words: list[Word]) -> tuple[list[Word], np.ndarray]:
    """Give the distinct words, and each word's place among them."""
    numbering: defaultdict[Word, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))
    return list(numbering), numbers


def _gather(pieces: list[list[int]], numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the pieces of the numbered words, end to end, and how many each has."""
    rows, chosen = Segments(np.fromiter(map(len, pieces), np.int64, len(pieces))).select(numbers)
    return np.fromiter(chain.from_iterable(pieces), np.int64)[rows], chosen.lengths
