"""The parts of the outcome beside the request level: words, a pretrained encoder, and the blend."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import initialization

from .encoders import TransformerEncoder
from .ragged import Batch, Segments, as_array, look_up, on_device
from .scored import ScoredText

# Part of the checkpoint format: stored weights are indexed by this hash.
_PAIR_MULTIPLIER = 1_000_003
_ENCODER_DEPTHS = (1 / 3, 2 / 3, 1)
_ENCODER_WINDOW = 128


class LinearOutcome(nn.Module):
    """TF-IDF of tokens and token pairs, the request's length and its context."""

    idf: Tensor
    term_weight: Tensor
    dense_weight: Tensor

    def __init__(self, vocab_size: int, pair_buckets: int, context_size: int, counts_repeats: bool) -> None:
        super().__init__()
        self.vocab_size, self.pair_buckets, self.counts_repeats = vocab_size, pair_buckets, counts_repeats
        self.register_buffer("idf", torch.empty(vocab_size + pair_buckets))
        self.register_buffer("term_weight", torch.empty(vocab_size + pair_buckets))
        self.register_buffer("dense_weight", torch.empty(2 + context_size))

    def reset_parameters(self) -> None:
        for buffer in self.buffers():
            initialization.zeros_(buffer)

    def _pairs(self, ids: np.ndarray) -> np.ndarray:
        mixed = ids[:-1] * _PAIR_MULTIPLIER + ids[1:]
        return mixed - mixed // self.pair_buckets * self.pair_buckets + self.vocab_size

    def terms(self, words: Batch) -> tuple[np.ndarray, Segments, np.ndarray | float, np.ndarray]:
        """Give each request's distinct terms, how they divide, their frequencies, and each request's log length."""
        ids, tokens = words.ids, words.request_tokens
        bits = (self.vocab_size + self.pair_buckets).bit_length()
        # Narrow keys sort twice as fast.
        narrow: Any = np.int32 if len(tokens) < 1 << (31 - bits) else np.int64
        firsts = np.arange(len(tokens) + 1, dtype=narrow) << bits
        pairs, offsets = self._pairs(ids), firsts[:-1].repeat(tokens.lengths)
        keys = np.concatenate(
            (offsets + ids, (offsets[1:] + pairs).compress(offsets[:-1] == offsets[1:])), dtype=narrow
        )
        keys.sort()
        fresh = np.ones(len(keys), bool)
        np.not_equal(keys[1:], keys[:-1], out=fresh[1:])
        distinct = keys.compress(fresh)
        bounds = distinct.searchsorted(firsts)
        terms, requests = (distinct & ((1 << bits) - 1)).astype(np.intp), Segments(bounds[1:] - bounds[:-1])
        if self.counts_repeats:
            return (
                terms,
                requests,
                1 + np.log(np.diff(np.flatnonzero(fresh), append=len(keys))),
                np.log1p(tokens.lengths),
            )
        return terms, requests, 1.0, np.log1p(distinct.searchsorted(firsts[:-1] + self.vocab_size) - bounds[:-1])

    def forward(self, words: Batch, context: np.ndarray) -> Tensor:
        # Nothing here needs a gradient, and the terms are on the CPU anyway.
        terms, requests, frequencies, length = self.terms(words)
        values, dense = frequencies * look_up(self.idf, terms), as_array(self.dense_weight)
        scores = requests.total(values * look_up(self.term_weight, terms))
        scores /= np.sqrt(requests.total(values * values) + 1e-12)
        return on_device((scores + dense[0] + dense[1] * length + context @ dense[2:]).astype(np.float32), self.idf)

    def parts(self, words: Batch, context: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """`forward` taken apart: each request's constant, length and context, and each sentence's terms.

        A term's uses share its weight equally. A pair belongs to the sentence of its second token.
        """
        terms, requests, frequencies, length = self.terms(words)
        values, dense = frequencies * look_up(self.idf, terms), as_array(self.dense_weight).astype(float)
        norms = np.sqrt(requests.total(values * values) + 1e-12)
        weights = values * look_up(self.term_weight, terms) / norms[requests.owner]
        tokens, size = words.request_tokens, len(self.idf)
        seconds = np.flatnonzero(tokens.position > 0)
        places = np.concatenate((np.arange(len(words.ids)), seconds))
        used = np.concatenate((words.ids, self._pairs(words.ids)[seconds - 1]))
        rows = (requests.owner * size + terms).searchsorted(tokens.owner[places] * size + used)
        shares = weights[rows] / np.bincount(rows)[rows]
        by_sentence = np.bincount(words.sentences.owner[places], shares, len(words.sentences))
        return np.full(len(requests), dense[0]), dense[1] * length, context @ dense[2:], by_sentence

    def shares(self, words: Batch) -> np.ndarray:
        """Each sentence's share of its request's absolute word weights."""
        sizes = words.sentences.total(np.abs(look_up(self.term_weight, words.ids))) + 1e-9
        return sizes / words.requests.total(sizes).repeat(words.requests.lengths)


class EncoderOutcome(nn.Module):
    """A linear layer on a frozen pretrained encoder's states, averaged over the request at three depths."""

    def __init__(self, settings: dict[str, Any], cls_token_id: int | None, separator: int) -> None:
        super().__init__()
        self.encoder, self.separator = TransformerEncoder(settings, cls_token_id, _ENCODER_DEPTHS), separator
        self.output = nn.Linear(self.encoder.output_size, 1, bias=False)

    def features(self, text: ScoredText) -> Tensor:
        passages = text.as_passages(self.separator)
        states, tokens = self.encoder(passages, _ENCODER_WINDOW), passages.sentences
        return tokens.weighted_sum(states, on_device(1 / tokens.lengths.repeat(tokens.lengths), states))

    def forward(self, text: ScoredText) -> Tensor:
        return self.output(self.features(text)).view(-1).float()


class Calibration(nn.Module):
    """Outcome = a · network + b · linear + c. It starts as the network alone."""

    coefficients: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("coefficients", torch.empty(3))

    def reset_parameters(self) -> None:
        initialization.copy_(self.coefficients, torch.tensor([1.0, 0.0, 0.0]))

    def forward(self, network: Tensor, linear: Tensor) -> Tensor:
        network_weight, linear_weight, bias = self.coefficients.tolist()
        return network_weight * network + linear_weight * linear + bias
