"""The tokenizer: it splits a request into sentences and ends each with the separator token."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import BatchEncoding, PreTrainedTokenizerFast
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from .afterwords import afterword_mask
from .markup import strip_markup
from .ragged import Batch, Segments
from .splitter import Span, split_sentences


# No __init__: transformers rebuilds a subclass that has one as a bare BPE tokenizer.
class PersuasionTokenizer(PreTrainedTokenizerFast):
    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012 - declared so by the base class

    @classmethod
    def from_backend(cls, backend: Tokenizer, **special_tokens: str | None) -> "PersuasionTokenizer":
        backend = Tokenizer.from_str(backend.to_str())
        backend.no_padding()
        backend.no_truncation()
        return cls(tokenizer_object=backend, split_special_tokens=True, **special_tokens)

    @staticmethod
    def split(text: str) -> list[Span]:
        """Give the (start, end) character offsets of each sentence."""
        return split_sentences(text)

    def encode_requests(self, requests: Sequence[Sequence[str]]) -> Batch:
        """Tokenize requests, each a list of sentences, into one batch without padding."""
        sentences = list(map(strip_markup, chain.from_iterable(requests)))
        if sentences and self._bert_style:
            ids, body = self._encode_by_word(sentences)
        else:
            ids, lengths = self._encode_units(sentences)
            body = Segments(lengths)
        ended = np.full(len(ids) + len(sentences), self._separator)
        ended[np.arange(len(ids)) + body.owner] = ids
        afterword = np.fromiter(chain.from_iterable(map(afterword_mask, requests)), bool)
        counts = np.fromiter(map(len, requests), np.int64)
        return Batch(ended, Segments(body.lengths + 1), Segments(counts), afterword=afterword)

    @cached_property
    def _separator(self) -> int:
        return self.sep_token_id

    @cached_property
    def _bert_style(self) -> bool:
        backend = self.backend_tokenizer
        return (
            isinstance(backend.normalizer, normalizers.BertNormalizer)
            and isinstance(backend.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and isinstance(backend.model, models.WordPiece | models.WordLevel)
        )

    def _encode_by_word(self, sentences: list[str]) -> tuple[np.ndarray, Segments]:
        """The backend's result, several times faster: in BERT's scheme a word's tokens do not depend on its neighbours.

        So each distinct word of the batch is tokenized once, and a plain word in the vocabulary is just looked up.
        """
        numbering: defaultdict[str, int] = defaultdict(count().__next__)
        words = " ".join(sentences).split(" ")
        numbers = np.fromiter(map(numbering.__getitem__, words), np.int64, len(words))

        backend = self.backend_tokenizer
        look_up, fold = backend.token_to_id, str.lower if backend.normalizer.lowercase else str
        found = [look_up(fold(word)) if word.isalnum() and word.isascii() else None for word in numbering]
        is_whole = np.array([token is not None for token in found])
        pieces, piece_counts = self._encode_units(
            [w for w, token in zip(numbering, found, strict=True) if token is None]
        )
        lengths = is_whole.astype(np.int64)
        lengths[~is_whole] = piece_counts
        ids = np.array([token or 0 for token in found]).repeat(lengths)
        ids[~is_whole.repeat(lengths)] = pieces

        rows, word_tokens = Segments(lengths).select(numbers)
        sentence_words = Segments(np.array([sentence.count(" ") + 1 for sentence in sentences]))
        return ids[rows], Segments(sentence_words.total(word_tokens.lengths))

    def _encode_units(self, units: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Give the tokens of all the strings, and how many each has."""
        # Half a surrogate pair is a valid Python string but not valid UTF-8.
        units = [unit if unit.isascii() else unit.encode(errors="replace").decode() for unit in units]
        encoding = self.backend_tokenizer.encode(units, is_pretokenized=True, add_special_tokens=False)
        # Some vocabularies can spell their own separator.
        ids = [self.unk_token_id if token == self._separator else token for token in encoding.ids]
        return np.array(ids, np.int64), np.bincount(np.array(encoding.word_ids, np.int64), minlength=len(units))

    def _encode_plus(  # type: ignore[override]
        self,
        text: str | Sequence[str],
        text_pair: Any = None,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: TruncationStrategy = TruncationStrategy.DO_NOT_TRUNCATE,
        max_length: int | None = None,
        return_tensors: str | None = None,
        **options: Any,
    ) -> BatchEncoding:
        texts = [text] if isinstance(text, str) else text
        if not isinstance(texts, Sequence) or not all(isinstance(item, str) for item in texts):
            raise TypeError("the tokenizer takes a string or a list of strings")
        if text_pair is not None or options.get("is_split_into_words") or options.get("return_offsets_mapping"):
            raise ValueError("the tokenizer takes whole requests, not pairs or words; split() gives sentence offsets")
        batch = self.encode_requests([[item[start:end] for start, end in split_sentences(item)] for item in texts])
        ids, tokens = batch.ids.tolist(), batch.request_tokens
        limit = None if truncation_strategy == TruncationStrategy.DO_NOT_TRUNCATE else max_length
        rows = [ids[start:end][:limit] for start, end in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)]
        padding: dict[str, Any] = {
            name: options.get(name) for name in ("pad_to_multiple_of", "padding_side", "return_attention_mask")
        }
        padded = self.pad({"input_ids": rows}, padding=padding_strategy, max_length=max_length, **padding)
        if isinstance(text, str) and return_tensors is None:
            return BatchEncoding({name: values[0] for name, values in padded.items()})
        # torch reads an array several times faster than nested lists.
        rectangular = return_tensors is not None and len(set(map(len, padded["input_ids"]))) == 1
        columns = {name: np.array(values, np.int64) if rectangular else values for name, values in padded.items()}
        return BatchEncoding(columns, tensor_type=return_tensors)


PersuasionTokenizer.register_for_auto_class()
