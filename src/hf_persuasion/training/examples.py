"""Tokenized requests with their targets, and the order in which an epoch visits them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..data.request import Request, codes_of
from ..models.configuration_persuasion import PersuasionConfig
from ..models.context import context_size, encode_context
from ..models.modeling_persuasion import UNLABELLED, PersuasionModel, is_labelled
from ..models.ragged import Batch
from ..models.states import SentenceStates
from ..models.tokenization_persuasion import PersuasionTokenizer

_READ_TOKENS = 16_384
# Requests are sorted by length within this many batches, so that a batch's sentences end at about the same step.
_BATCHES_SORTED_TOGETHER = 8


@dataclass
class Examples:
    batch: Batch
    # A code's number, or for several codes a row of 0s and 1s. UNLABELLED throughout where there is no label.
    strategies: np.ndarray
    outcomes: np.ndarray
    # The teacher's probabilities, zero for a sentence that it did not label.
    lessons: np.ndarray
    # A summary of the teacher's features, likewise.
    hints: np.ndarray
    # The sentence level's results, once it is frozen.
    states: SentenceStates | None = None

    @classmethod
    def encode(cls, requests: list[Request], tokenizer: PersuasionTokenizer, config: PersuasionConfig) -> "Examples":
        batch = tokenizer.encode_requests([request.sentences for request in requests])
        context = [encode_context(config.context, request.context) for request in requests]
        batch.context = np.array(context, np.float32).reshape(len(requests), context_size(config.context))
        index = {name: number for number, name in enumerate(config.strategies)}
        tags = [tag for request in requests for tag in request.tags]
        if config.multi_label:
            rows = [[name in codes_of(tag) if tag else UNLABELLED for name in index] for tag in tags]
            strategies = np.array(rows, np.float32).reshape(len(tags), len(index))
        else:
            strategies = np.array([index.get(str(tag), UNLABELLED) if tag else UNLABELLED for tag in tags], np.int64)
        outcomes = np.array([request.outcome for request in requests], dtype=np.float32)
        lessons = np.zeros((len(strategies), len(index)), dtype=np.float32)
        return cls(batch, strategies, outcomes, lessons, lessons[:, :0])

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def labelled(self) -> np.ndarray:
        return is_labelled(self.strategies)

    def showing(self, sentences: np.ndarray) -> "Examples":
        """With only the labels of the sentences in this mask."""
        return replace(self, strategies=np.where(sentences, self.strategies.T, UNLABELLED).T)

    def select(self, requests: np.ndarray) -> "Examples":
        rows, _ = self.batch.requests.select(requests)
        batch, states = self.batch.select(requests), self.states and self.states.select(rows)
        return Examples(
            batch, self.strategies[rows], self.outcomes[requests], self.lessons[rows], self.hints[rows], states
        )

    def in_parts(self) -> Iterator["Examples"]:
        """Consecutive parts that are small enough to read at once."""
        part = self.batch.request_tokens.starts // _READ_TOKENS
        return map(self.select, np.split(np.arange(len(self)), np.flatnonzero(np.diff(part)) + 1))

    @torch.no_grad()
    def read_sentences(self, model: PersuasionModel, advance: Callable[[float], None] | None = None) -> SentenceStates:
        """`advance` is told the share that is done."""
        model.eval()
        logits, content = [], []
        for part in self.in_parts():
            states = model.read_sentences(part.batch)
            logits.append(states.logits.float())
            content.append(states.content.float())
            if advance:
                advance(sum(map(len, logits)) / len(self.strategies))
        return SentenceStates(torch.cat(logits), torch.cat(content))

    def shuffled_batches(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        lengths, batches = self.batch.request_tokens.lengths, []
        shuffled = rng.permutation(rows)
        for start in range(0, len(rows), size * _BATCHES_SORTED_TOGETHER):
            pool = shuffled[start : start + size * _BATCHES_SORTED_TOGETHER]
            pool = pool[np.argsort(lengths[pool] * rng.uniform(0.7, 1.3, len(pool)))]
            batches += np.array_split(pool, -(-len(pool) // size))
        return [batches[index] for index in rng.permutation(len(batches))]
