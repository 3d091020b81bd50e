"""The "persuasion" pipeline: raw requests in, tagged sentences and a score out."""

import copy
import os
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import accumulate, chain, compress, pairwise
from typing import Any

import numpy as np
import torch
from transformers import Pipeline

from .explanation import Explanation, explanations
from .inputs import Parsed
from .privacy import check_shareable
from .ragged import Batch, as_array
from .reasons import (
    ALL_AFTERWORDS,
    BLANK,
    FAMILIAR,
    IGNORES_WORDING,
    NO_OUTCOME,
    NO_SIGNAL,
    TOO_SHORT,
    afterword_note,
    notes,
)
from .scored import ScoredText

Result = dict[str, Any]

DEFAULT_BATCH_SIZE = 1024
# Closing a batch by size keeps memory flat however long the requests are.
BATCH_CHARACTERS = 240_000
_OPTIONS = ("top_k", "truncation", "max_length", "padding", "explain")

# Once a block this large has been freed, glibc keeps a batch's memory for the next instead of faulting it in again.
np.empty(30 << 20, np.uint8)


@dataclass
class Predictions:
    """Results as arrays, with a row a sentence, but for `scores`, `reasons` and `explanations` (a request)
    and `token_ids` and `word_attention` (a token).

    Every request has a score here. Its reason, a key of `notes`, says whether that may be shown.
    """

    probabilities: np.ndarray
    attention: np.ndarray
    strategy_attention: np.ndarray | None
    token_counts: np.ndarray
    scores: np.ndarray | None
    reasons: np.ndarray
    token_ids: np.ndarray
    word_attention: np.ndarray
    afterword: np.ndarray
    explanations: list[Explanation] | None = None


class PersuasionPipeline(Pipeline):
    """Tags each sentence's strategy and scores the request.

    An input is a string, `{"text": ..., "context": {...}}` or `{"sentences": [...]}`. A list, tuple or column of
    them gives a list; a generator or a torch dataset gives an iterator. `top_k=None` adds every strategy's
    probability to each sentence, and `top_k=n` those of the likeliest n. `truncation` with `max_length` reads only
    that many tokens. Nothing is ever padded, so `padding` changes no result. `explain=True` adds the `parts`
    that the score is the sum of, and to each sentence why it was `left_out`, or None.
    """

    _load_tokenizer: Any = True
    _load_processor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False

    model: Any
    tokenizer: Any

    def _sanitize_parameters(self, **parameters: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        options = {name: value for name, value in parameters.items() if name in _OPTIONS}
        for name in ("top_k", "max_length"):
            if (value := options.get(name)) is not None and (not isinstance(value, int) or value < 1):
                raise ValueError(f"{name} is {value!r}; give a positive whole number, or None for no limit")
        return {}, {}, options

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:  # type: ignore[override]
        if unknown := set(options) - {*_OPTIONS, "num_workers"}:
            raise TypeError(f"unknown option {min(unknown)}; the options are batch_size, {', '.join(_OPTIONS)}")
        options = {**self._postprocess_params, **self._sanitize_parameters(**options)[2]}
        if hasattr(inputs, "columns"):
            raise TypeError("a table is not a list of requests; pass its text column")
        if inputs is None:
            raise TypeError("expected a string or a list of them, not None")
        # A torch Dataset has only __len__ and __getitem__.
        if isinstance(inputs, str | bytes | Mapping) or not isinstance(inputs, Iterable | Sized):
            return self._run(self.parse(inputs), options)[0]
        batches = self._batches(inputs, batch_size or self._batch_size or DEFAULT_BATCH_SIZE)
        results = chain.from_iterable(self._run(batch, options) for batch in batches)
        lazy = isinstance(inputs, torch.utils.data.Dataset) or not isinstance(inputs, Sized)
        return results if lazy else list(results)

    def parse(self, request: Any) -> Parsed:
        """Check one input and split it."""
        parsed = self._no_requests()
        parsed.add(request)
        return parsed

    def _no_requests(self) -> Parsed:
        return Parsed(self.model.config.context, self.model.config.unit)

    def preprocess(self, input_: Parsed, **_: Any) -> Batch:  # type: ignore[override]
        batch = self.tokenizer.encode_sentences(input_.sentences, input_.counts)
        batch.context = np.array(input_.contexts, np.float32).reshape(len(input_.counts), -1)
        return batch

    def _forward(self, input_tensors: Batch, explain: bool = False, **_: Any) -> Predictions:  # type: ignore[override]
        model, batch = self.model, input_tensors
        if model.training:
            model.eval()
        with torch.inference_mode():
            sentences = model.read_sentences(batch)
            assessment = model.assess(batch, sentences)
            probabilities = model.config.tag_probabilities(sentences.logits.float())
            explained = explanations(model, assessment) if explain else None
        scores, shares = None, assessment.strategy_attention
        if assessment.predictions is not None:
            scores = model.config.scores(as_array(assessment.predictions))
        return Predictions(
            as_array(probabilities),
            as_array(assessment.attention),
            None if shares is None else as_array(shares),
            batch.sentences.lengths,
            scores,
            self._reasons(batch, assessment.text),
            batch.ids,
            as_array(sentences.word_attention),
            np.zeros(len(batch.sentences), bool) if batch.afterword is None else batch.afterword,
            explained,
        )

    def _reasons(self, batch: Batch, text: ScoredText) -> np.ndarray:
        config, words = self.model.config, text.words
        reasons = np.full(len(batch.requests), FAMILIAR) if text.reasons is None else text.reasons
        if not words.requests.none_empty:
            reasons[words.requests.lengths == 0] = TOO_SHORT
            if batch.afterword is not None:
                reasons[batch.requests.total(~batch.afterword) == 0] = ALL_AFTERWORDS
            reasons[batch.requests.lengths == 0] = BLANK
        if config.outcome is None:
            reasons[reasons != BLANK] = NO_OUTCOME
        elif not config.evidence.get("outcome", {}).get("gives_scores", True):
            reasons[reasons == FAMILIAR] = NO_SIGNAL
        return reasons

    def postprocess(  # type: ignore[override]
        self, model_outputs: Predictions, requests: Parsed, top_k: int | None = 0
    ) -> list[Result]:
        names, probabilities = self.model.config.strategies, model_outputs.probabilities
        labels = probabilities.argmax(1)
        sentences: list[Result] = [
            {"text": text, "start": start, "end": end, "label": names[label], "score": score, "attention": attention}
            for text, (start, end), label, score, attention in zip(
                requests.sentences,
                requests.spans,
                labels.tolist(),
                probabilities[np.arange(len(labels)), labels].tolist(),
                model_outputs.attention.tolist(),
                strict=True,
            )
        ]
        if (thresholds := self.model.config.thresholds) is not None:
            for sentence, applies in zip(sentences, (probabilities >= thresholds).tolist(), strict=True):
                sentence["labels"] = list(compress(names, applies))
        if top_k != 0:
            ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :top_k].tolist()
            for sentence, row, order in zip(sentences, probabilities.tolist(), ranked, strict=True):
                sentence["probabilities"] = {names[label]: row[label] for label in order}
        scores = [None] * len(requests.counts) if model_outputs.scores is None else model_outputs.scores.tolist()
        reasons = model_outputs.reasons.tolist()
        said = notes(self.model.config) if any(reasons) else {FAMILIAR: None}
        bounds = list(accumulate(requests.counts, initial=0))
        results: list[Result] = [
            {"score": None if reason else score, "note": said[reason], "sentences": sentences[start:end]}
            for score, reason, (start, end) in zip(scores, reasons, pairwise(bounds), strict=True)
        ]
        for index in {bisect_right(bounds, row) - 1 for row in model_outputs.afterword.nonzero()[0].tolist()}:
            if not reasons[index]:
                late = model_outputs.afterword[bounds[index] : bounds[index + 1]]
                results[index]["note"] = afterword_note(tuple(late.tolist()))
        if model_outputs.explanations is not None:
            self._explain(results, model_outputs.explanations)
        return results

    def _explain(self, results: list[Result], explained: list[Explanation]) -> None:
        remark = None if self.model.reads_wording else IGNORES_WORDING
        for result, explanation in zip(results, explained, strict=True):
            scored = result["score"] is not None
            result["parts"] = explanation.parts if scored else None
            if scored and remark:
                result["note"] = " ".join(filter(None, (result["note"], remark)))
            for sentence, reason in zip(result["sentences"], explanation.left_out, strict=True):
                sentence["left_out"] = reason if scored else None

    def predictions(self, inputs: Iterable[Any]) -> Predictions:
        """Give the results for one or more requests as whole arrays."""
        parts = [self._forward(self.preprocess(batch)) for batch in self._batches(inputs, DEFAULT_BATCH_SIZE)]
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Predictions(*(None if column[0] is None else np.concatenate(column) for column in columns))  # type: ignore[arg-type]

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        # The base class would write this machine's path to the default model into config.json.
        self.model.save_pretrained(save_directory, **options)
        self.tokenizer.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, *, share_values: bool = False, **options: Any) -> Any:
        if not share_values:
            check_shareable(self.model.config, self.tokenizer)
        public = copy.copy(self)
        public.model = self.model.without_fingerprints()
        return Pipeline.push_to_hub(public, repo_id, **options)

    def _run(self, requests: Parsed, options: dict[str, Any]) -> list[Result]:
        batch = self.preprocess(requests)
        # As in a tokenizer, max_length alone truncates too.
        truncation = options.get("truncation", not options.get("padding"))
        if truncation not in (False, "do_not_truncate") and (limit := options.get("max_length")):
            batch = batch.truncated(limit)
            requests.truncate(batch.requests.lengths.tolist())
        return self.postprocess(self._forward(batch, options.get("explain", False)), requests, options.get("top_k", 0))

    def _batches(self, inputs: Any, size: int) -> Iterator[Parsed]:
        batch = self._no_requests()
        for index, item in enumerate(inputs):
            try:
                batch.add(item)
            except (TypeError, ValueError) as error:
                raise type(error)(f"the request at index {index}: {error}") from None
            if len(batch.counts) >= size or batch.characters >= BATCH_CHARACTERS:
                yield batch
                batch = self._no_requests()
        if batch.counts:
            yield batch
