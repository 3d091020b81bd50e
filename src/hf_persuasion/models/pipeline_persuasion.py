"""The "persuasion" pipeline: raw requests in, tagged sentences and a score out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import Pipeline

from .context import encode_context
from .ragged import Batch
from .splitter import Span, locate_sentences, split_sentences

Result = dict[str, Any]

DEFAULT_BATCH_SIZE = 1024
# Closing a batch by size keeps memory flat however long the requests are.
_BATCH_CHARACTERS = 120_000


class Parsed(NamedTuple):
    sentences: list[str]
    spans: list[Span]
    context: list[float]


@dataclass
class Predictions:
    """Results as arrays, with a row a sentence, but for `scores` (a request) and the last two (a token)."""

    probabilities: np.ndarray
    attention: np.ndarray
    strategy_attention: np.ndarray | None
    token_counts: np.ndarray
    scores: np.ndarray | None
    token_ids: np.ndarray
    word_attention: np.ndarray


class PersuasionPipeline(Pipeline):
    """Tags each sentence's strategy and scores the request.

    An input is a string, `{"text": ..., "context": {...}}` or `{"sentences": [...]}`. A list, tuple or column of
    them gives a list; a generator gives an iterator. `top_k=None` adds every strategy's probability to each
    sentence, and `top_k=n` those of the likeliest n.
    """

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    model: Any
    tokenizer: Any

    def _sanitize_parameters(self, **parameters: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options = {name: value for name, value in parameters.items() if name == "top_k"}
        top_k = options.get("top_k")
        if top_k is not None and (not isinstance(top_k, int) or top_k < 1):
            raise ValueError(f"top_k is {top_k!r}; give a positive whole number, or None for every strategy")
        return {}, {}, options

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        if unknown := set(options) - {"top_k", "num_workers"}:
            raise TypeError(f"unknown option {', '.join(sorted(unknown))}; the options are top_k and batch_size")
        options = {**self._postprocess_params, **self._sanitize_parameters(**options)[2]}
        if hasattr(inputs, "columns"):
            raise TypeError("a table is not a list of requests; pass its text column")
        if isinstance(inputs, str | bytes | Mapping) or not _is_iterable(inputs):
            return self._run([self.parse(inputs)], options)[0]
        batches = self._batches(inputs, batch_size or self._batch_size or DEFAULT_BATCH_SIZE)
        results = (result for batch in batches for result in self._run(batch, options))
        return list(results) if isinstance(inputs, Sized) else results

    def parse(self, request: Any) -> Parsed:
        """Check one input and split it."""
        text, sentences, context = request, None, None
        if not isinstance(request, str) and isinstance(request, Mapping):
            text, sentences, context = request.get("text"), request.get("sentences"), request.get("context")
        if sentences is not None:
            if not isinstance(sentences, list | tuple) or not all(isinstance(item, str) for item in sentences):
                raise TypeError("'sentences' must be a list of strings")
            text = " ".join(sentences) if text is None else text
        if not isinstance(text, str):
            raise TypeError(
                f"expected a string, or a dict with 'text' or 'sentences', but the text is {type(text).__name__}"
            )
        if context is not None and not isinstance(context, Mapping):
            raise TypeError(f"'context' must be a dict of names and values, not {type(context).__name__}")
        spans = split_sentences(text) if sentences is None else locate_sentences(text, sentences)
        vector = encode_context(self._context_fields, context or {}) if self._context_fields else []
        return Parsed([text[start:end] for start, end in spans], spans, vector)

    @property
    def _context_fields(self) -> list[dict[str, Any]]:
        # Read for every request, and a config's attribute lookup is slow.
        return vars(self.model.config)["context"]

    def preprocess(self, input_: Sequence[Parsed], **_: Any) -> Batch:  # type: ignore[override]
        batch = self.tokenizer.encode_requests([request.sentences for request in input_])
        batch.context = np.array([request.context for request in input_], dtype=np.float32)
        return batch

    @torch.inference_mode()
    def _forward(self, input_tensors: Batch, **_: Any) -> Predictions:  # type: ignore[override]
        sentences = self.model.read_sentences(input_tensors)
        requests = self.model.read_requests(input_tensors, sentences)
        outcomes = self.model.predict_outcome(input_tensors, requests)
        scores = None
        if outcomes is not None:
            scores = self.model.config.kind.scores(_array(outcomes)).clip(min=self._lowest)
        shares = requests.strategy_attention
        return Predictions(
            _array(sentences.logits.float().softmax(1)),
            _array(requests.attention),
            None if shares is None else _array(shares),
            input_tensors.sentences.lengths,
            scores,
            input_tensors.ids,
            _array(sentences.word_attention),
        )

    @property
    def _lowest(self) -> float:
        return -np.inf if self.model.config.negative_amounts else 0.0

    def postprocess(  # type: ignore[override]
        self, model_outputs: Predictions, requests: Sequence[Parsed], top_k: int | None = 0
    ) -> list[Result]:
        names, probabilities = self.model.config.strategies, model_outputs.probabilities
        sentences: list[Result] = [
            {"text": text, "start": start, "end": end, "label": names[label], "score": score, "attention": attention}
            for text, (start, end), label, score, attention in zip(
                [text for request in requests for text in request.sentences],
                [span for request in requests for span in request.spans],
                probabilities.argmax(1).tolist(),
                probabilities.max(1).tolist(),
                model_outputs.attention.tolist(),
                strict=True,
            )
        ]
        if top_k != 0:
            ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :top_k].tolist()
            for sentence, row, labels in zip(sentences, probabilities.tolist(), ranked, strict=True):
                sentence["probabilities"] = {names[label]: row[label] for label in labels}
        scores = [None] * len(requests) if model_outputs.scores is None else model_outputs.scores.tolist()
        results, end = [], 0
        for request, score in zip(requests, scores, strict=True):
            start, end = end, end + len(request.spans)
            note = None if end > start else "The request is blank."
            results.append({"score": None if note else score, "note": note, "sentences": sentences[start:end]})
        return results

    def predictions(self, inputs: Iterable[Any]) -> Predictions:
        """Give the results for one or more requests as whole arrays."""
        parts = [self._forward(self.preprocess(batch)) for batch in self._batches(inputs, DEFAULT_BATCH_SIZE)]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Predictions(*(None if column[0] is None else np.concatenate(column) for column in columns))  # type: ignore[arg-type]

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        # The base class would write this machine's path to the default model into config.json.
        self.model.save_pretrained(save_directory, **options)
        self.tokenizer.save_pretrained(save_directory)

    def _run(self, requests: Sequence[Parsed], options: dict[str, Any]) -> list[Result]:
        return self.postprocess(self._forward(self.preprocess(requests)), requests, **options)

    def _batches(self, inputs: Iterable[Any], size: int) -> Iterator[list[Parsed]]:
        batch: list[Parsed] = []
        characters = 0
        for index, item in enumerate(inputs):
            try:
                request = self.parse(item)
            except (TypeError, ValueError) as error:
                raise type(error)(f"the request at index {index}: {error}") from None
            batch.append(request)
            characters += request.spans[-1][1] if request.spans else 0
            if len(batch) >= size or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch


def _is_iterable(inputs: Any) -> bool:
    # A torch Dataset has only __len__ and __getitem__.
    return isinstance(inputs, Iterable | Sized)


def _array(values: torch.Tensor) -> np.ndarray:
    return values.float().cpu().numpy()
