"""The tokenizer: it splits a request into sentences and ends each with the separator token."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from tokenizers import Tokenizer
from transformers import BatchEncoding, PreTrainedTokenizerFast
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from .afterwords import afterword_flags
from .markup import strip_markup
from .privacy import check_shareable
from .ragged import Batch, Segments
from .splitter import UNITS, Span
from .token_ids import SentenceEncoder, choose_encoder

# Not an attribute: `datasets` finds its cache by a tokenizer's attributes, so use must not change them.
_ENCODERS: WeakKeyDictionary[object, SentenceEncoder] = WeakKeyDictionary()
_UNSUPPORTED = ("is_split_into_words", "return_offsets_mapping", "return_overflowing_tokens")


# No __init__: transformers rebuilds a subclass that has one as a bare BPE tokenizer.
class PersuasionTokenizer(PreTrainedTokenizerFast):
    model_input_names = ["input_ids", "token_type_ids", "attention_mask"]  # noqa: RUF012 - declared so by the base class

    @classmethod
    def from_backend(cls, backend: Tokenizer, **special_tokens: str | None) -> "PersuasionTokenizer":
        backend = Tokenizer.from_str(backend.to_str())
        backend.no_padding()
        backend.no_truncation()
        return cls(tokenizer_object=backend, split_special_tokens=True, **special_tokens)

    def split(self, text: str) -> list[Span]:
        """Give the (start, end) character offsets of each sentence, or of the whole text if that is the unit."""
        return UNITS[self.init_kwargs.get("unit", "sentence")](text)

    def encode_requests(self, requests: Sequence[Sequence[str]]) -> Batch:
        """Tokenize requests, each a list of sentences, into one batch without padding. Markup gives no tokens."""
        return self.encode_sentences(list(chain.from_iterable(requests)), list(map(len, requests)))

    def encode_sentences(self, sentences: Sequence[str], counts: Sequence[int]) -> Batch:
        """As `encode_requests`, given all the sentences in order and how many each request has."""
        encoder, requests = self._encoder, Segments(np.array(counts, np.int64))
        ids = encoder.encode(list(map(strip_markup, sentences))) if sentences else np.empty(0, np.int64)
        lengths = (ids == encoder.separator).nonzero()[0] + 1
        lengths[1:] -= lengths[:-1].copy()
        return Batch(ids, Segments(lengths), requests, afterword=afterword_flags(sentences, requests))

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False, **_: Any) -> list[str]:
        ids = self(text, pair, add_special_tokens=add_special_tokens)["input_ids"]
        return list(self.convert_ids_to_tokens(ids))

    def push_to_hub(self, repo_id: str, share_values: bool = False, **options: Any) -> Any:
        """Upload the tokenizer. One whose words were learned from your text needs `share_values`."""
        if not share_values:
            check_shareable(tokenizer=self)
        return super().push_to_hub(repo_id, **options)

    @property
    def _encoder(self) -> SentenceEncoder:
        if self not in _ENCODERS:
            # Pickling loses this setting, without which "[PAD]" in a text would be padding.
            self.backend_tokenizer.encode_special_tokens = True
            _ENCODERS[self] = choose_encoder(self.backend_tokenizer, self.sep_token_id, self.unk_token_id)
        return _ENCODERS[self]

    def _add_tokens(self, *arguments: Any, **options: Any) -> int:
        _ENCODERS.pop(self, None)
        return super()._add_tokens(*arguments, **options)

    def _encode_plus(  # type: ignore[override]
        self,
        text: str | Iterable[str],
        text_pair: Any = None,
        add_special_tokens: bool = True,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        truncation_strategy: TruncationStrategy = TruncationStrategy.DO_NOT_TRUNCATE,
        max_length: int | None = None,
        return_tensors: str | None = None,
        **options: Any,
    ) -> BatchEncoding:
        texts: list[Any] = list(text) if isinstance(text, Iterable) and not isinstance(text, str | Mapping) else [text]
        if not all(isinstance(item, str) for item in texts):
            raise TypeError("the tokenizer takes a string or a list of strings")
        if text_pair is not None or any(map(options.get, _UNSUPPORTED)):
            raise ValueError(
                "the tokenizer takes whole requests, not pairs, words or windows; split() gives sentence offsets"
            )
        batch = self.encode_requests([[item[start:end] for start, end in self.split(item)] for item in texts])
        limit = None if truncation_strategy == TruncationStrategy.DO_NOT_TRUNCATE else max_length
        columns, rows = self._columns(batch, add_special_tokens, limit, options)

        width = None
        if padding_strategy != PaddingStrategy.DO_NOT_PAD:
            width = (max_length or 0) if padding_strategy == PaddingStrategy.MAX_LENGTH else rows.lengths.max(initial=0)
            width += -width % (options.get("pad_to_multiple_of") or 1)
        left = (options.get("padding_side") or self.padding_side) == "left"
        fills = {"input_ids": self.pad_token_id, "special_tokens_mask": 1}
        table = {name: _rows(values, rows, width, fills.get(name, 0), left) for name, values in columns.items()}
        if options.get("return_length"):
            table["length"] = np.maximum(rows.lengths, width or 0)
        if return_tensors is None:
            table = {name: values if isinstance(values, list) else values.tolist() for name, values in table.items()}
            if isinstance(text, str):
                table = {name: values[0] for name, values in table.items()}
        return BatchEncoding(table, tensor_type=return_tensors)

    def _columns(
        self, batch: Batch, separators: bool, limit: int | None, options: dict[str, Any]
    ) -> tuple[dict[str, np.ndarray], Segments]:
        """Give each output that was asked for, a value a token, and how the tokens divide into requests."""
        assert batch.afterword is not None
        rows, is_separator = batch.request_tokens, batch.ids == self._encoder.separator
        columns = {"input_ids": batch.ids}
        if options.get("return_token_type_ids") is not False:
            columns["token_type_ids"] = batch.afterword.astype(np.int64).repeat(batch.sentences.lengths)
        if options.get("return_attention_mask") is not False:
            columns["attention_mask"] = np.ones_like(batch.ids)
        if options.get("return_special_tokens_mask"):
            columns["special_tokens_mask"] = is_separator.astype(np.int64)
        if not separators:
            columns, rows = _keep(columns, rows, ~is_separator)
        if limit is not None:
            from_the_end = rows.lengths[rows.owner] - 1 - rows.position
            distance = from_the_end if self.truncation_side == "left" else rows.position
            columns, rows = _keep(columns, rows, distance < limit)
        return columns, rows


def _keep(columns: dict[str, np.ndarray], rows: Segments, kept: np.ndarray) -> tuple[dict[str, np.ndarray], Segments]:
    return {name: values[kept] for name, values in columns.items()}, Segments(rows.total(kept))


def _rows(values: np.ndarray, rows: Segments, width: int | None, fill: int, left: bool) -> Any:
    """Cut the values into rows and pad those under `width`: an array if they come out even, else lists."""
    widths = np.maximum(rows.lengths, width or 0)
    if width is not None:
        padded = Segments(widths)
        shifts = padded.ends - rows.ends if left else padded.starts - rows.starts
        filled = np.full(widths.sum(), fill)
        filled[np.arange(len(values)) + shifts.repeat(rows.lengths)] = values
        values, rows = filled, padded
    if len(rows) and (widths == widths[0]).all():
        return values.reshape(len(rows), widths[0])
    flat = values.tolist()
    return [flat[start:end] for start, end in zip(rows.starts.tolist(), rows.ends.tolist(), strict=True)]


PersuasionTokenizer.register_for_auto_class()
