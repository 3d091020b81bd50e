"""Sentences to token ids: those that the `tokenizers` backend gives, by the fastest way that its scheme allows."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from .ragged import Segments
from .word_pieces import WordPieces
from .word_table import MISSING, WordTable

# BERT drops control characters, so one of them can end a sentence once the text's own are gone.
_END = "\0"
_CONTROLS = bytes(byte for byte in (*range(1, 32), 127) if byte not in b"\t\n\r")
# A run of characters outside ASCII, with any spaces among them.
_FOREIGN = re.compile(r"[^\0-\x7f][^!-~]*+")
_SPACES, _ALONE = b" \t\n\r", (string.punctuation + _END).encode()
_SPACE, _SIGN, _LETTER = range(3)
_KINDS = bytes(_SPACE if byte in _SPACES else _SIGN if byte in _ALONE else _LETTER for byte in range(256))
_WORD = re.compile(b"[^%b]+|[%b]" % (re.escape(_SPACES + _ALONE), re.escape(_ALONE)))
# Below this many bytes, calls to numpy cost more than they save.
_SHORT = 2000
# Each piece of the longest word costs the whole batch a round of array operations, so longer ones are spelled alone.
_LONG_WORD = 32
# Enough for any language, and a bound on the memory that junk can take.
_MAX_CHARACTERS = 50_000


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
        numbering: defaultdict[str, int] = defaultdict(count().__next__)
        numbers = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))
        pieces = [[self.separator], *self._ask_backend(list(numbering)[1:])]
        rows, _ = Segments(np.fromiter(map(len, pieces), np.int64, len(pieces))).select(numbers[1:])
        return np.fromiter(chain.from_iterable(pieces), np.int64)[rows]


class Characters(dict[int, str]):
    """For `str.translate`: what BERT's scheme makes of each character, with spaces where it cuts."""

    def __init__(self, backend: Tokenizer) -> None:
        self._normalizer, self._cutter = backend.normalizer, backend.pre_tokenizer

    def __missing__(self, code: int) -> str:
        # Half a surrogate pair is a valid Python string but not valid UTF-8.
        plain = self._normalizer.normalize_str(chr(code).encode(errors="replace").decode())
        spaced = " ".join(word for word, _ in self._cutter.pre_tokenize_str(f"a{plain}a"))[1:-1]
        if len(self) < _MAX_CHARACTERS:
            self[code] = spaced
        return spaced

    def replace(self, found: re.Match[str]) -> str:
        return found[0].translate(self)


class BertEncoder(SentenceEncoder):
    """BERT's scheme changes a character at a time and cuts at spaces and signs. A word needs only the vocabulary."""

    def __init__(self, backend: Tokenizer, separator: int, unknown: int) -> None:
        super().__init__(backend, separator, unknown)
        self._model, self._characters = backend.model, Characters(backend)
        self._folding = bytes(range(256)).lower() if backend.normalizer.lowercase else None
        vocabulary = backend.get_vocab(with_added_tokens=False)
        self._tokens = {token.encode(): id_ for token, id_ in vocabulary.items()}
        self._unspellable = vocabulary[self._model.unk_token]
        self._words = self._pieces_after(b"") | {_END.encode(): separator}

    def _pieces_after(self, prefix: bytes) -> dict[bytes, int]:
        """The tokens that could be part of a word. Some vocabularies can spell their own separator."""
        return {
            token[len(prefix) :]: self.unknown if id_ == self.separator else id_
            for token, id_ in self._tokens.items()
            if token.startswith(prefix) and _WORD.fullmatch(token, len(prefix))
        }

    @cached_property
    def _table(self) -> WordTable:
        return WordTable(self._words)

    @cached_property
    def _pieces(self) -> WordPieces:
        model, endings, width = self._model, {}, _LONG_WORD
        if isinstance(model, models.WordPiece):
            endings = self._pieces_after(model.continuing_subword_prefix.encode())
            width = min(width, model.max_input_chars_per_word + 1)
        return WordPieces(self._words, endings, self._unspellable, width)

    def encode(self, sentences: Sequence[str]) -> np.ndarray:
        if _END in "".join(sentences):
            sentences = [sentence.replace(_END, "") for sentence in sentences]
        plain = [text if text.isascii() else _FOREIGN.sub(self._characters.replace, text) for text in sentences]
        data = (_END.join(plain) + _END).encode().translate(self._folding, _CONTROLS)
        return self._encode_short(data) if len(data) < _SHORT else self._encode_long(data)

    def _encode_short(self, data: bytes) -> np.ndarray:
        words = _WORD.findall(data)
        ids: list = list(map(self._words.get, words))
        if None in ids:
            for index in [index for index, token in enumerate(ids) if token is None][::-1]:
                ids[index : index + 1] = self._ask_model(words[index])
        return np.array(ids, np.int64)

    def _encode_long(self, data: bytes) -> np.ndarray:
        kinds = np.frombuffer(data.translate(_KINDS), np.uint8)
        letters, shown = kinds == _LETTER, kinds != _SPACE
        apart = np.concatenate(([True], ~(letters[:-1] & letters[1:]), [True]))
        starts, ends = np.flatnonzero(shown & apart[:-1]), np.flatnonzero(shown & apart[1:]) + 1
        ids = self._table.look_up(data, starts, ends)

        missed = np.flatnonzero(ids == MISSING)
        owners, pieces = self._spell(data, starts[missed], ends[missed])
        counts = np.ones(len(ids), np.int64)
        counts[missed] = np.bincount(owners)
        ids = ids.repeat(counts)
        ids[ids == MISSING] = pieces[owners.argsort(kind="stable")]
        return ids

    def _spell(self, data: bytes, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `WordPieces.spell`, for words of any length."""
        is_long = ends - starts >= self._pieces.width
        long, short = is_long.nonzero()[0], (~is_long).nonzero()[0]
        owners, pieces = self._pieces.spell(data, starts[short], ends[short])
        asked = [self._ask_model(data[starts[word] : ends[word]]) for word in long]
        return (
            np.concatenate((short[owners], long.repeat(np.fromiter(map(len, asked), np.int64)))),
            np.concatenate((pieces, np.fromiter(chain.from_iterable(asked), np.int64))),
        )

    def _ask_model(self, word: bytes) -> list[int]:
        ids = [token.id for token in self._model.tokenize(word.decode())]
        return [self.unknown if token == self.separator else token for token in ids]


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
