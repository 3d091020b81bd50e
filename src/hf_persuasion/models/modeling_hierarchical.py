"""The hierarchical semi-supervised model of Yang et al. 2019, and our default form of it without recurrence."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .attention import AttentionPooling
from .configuration_persuasion import HierarchicalConfig
from .context import context_size
from .encoders import Convolution, FrozenEncoder, TransformerEncoder, read_words
from .modeling_persuasion import PersuasionModel
from .passages import PassagePooling, cut_passages
from .ragged import Batch, Segments, on_device
from .recurrent import GRU
from .states import RequestStates, SentenceStates

# Past this many strategies, their pairs are too many to learn from.
_MAX_PAIRED_STRATEGIES = 16


class HierarchicalModel(PersuasionModel):
    """Word layer → word attention → strategies p → request layer → W[v, c] + b."""

    config: HierarchicalConfig

    def __init__(self, config: HierarchicalConfig) -> None:
        super().__init__(config)
        strategies = len(config.strategies)
        # Formats 1 to 3 could store a tagger that also reads the sentences before and after.
        self._reads_neighbours = getattr(config, "neighbours", False)
        self.encoder: Convolution | GRU | TransformerEncoder
        if config.sentence_encoder is not None and config.frozen_encoder:
            self.encoder = FrozenEncoder(config.sentence_encoder, config.cls_token_id)
        elif config.sentence_encoder is not None:
            self.encoder = TransformerEncoder(config.sentence_encoder, config.cls_token_id)
        else:
            self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
            if config.word_layer == "gru":
                self.encoder = GRU(config.embedding_size, config.hidden_size, config.bidirectional)
            else:
                self.encoder = Convolution(config.embedding_size, config.hidden_size)
        width, convolves = self.encoder.output_size, isinstance(self.encoder, Convolution)
        if isinstance(self.encoder, FrozenEncoder):
            self.tagger = nn.Linear(self.encoder.centre.numel(), strategies)
        else:
            # A convolution leaves the mixing of a sentence's words until they are pooled, where it costs far less.
            self.word_attention = AttentionPooling(width, 0 if convolves else config.attention_size)
            self.mixer = nn.Linear(width, width) if convolves else None
            self.tagger = nn.Linear(3 * width if self._reads_neighbours else width, strategies)
        if config.passage_tokens:
            self.pooling = PassagePooling(strategies, config.multi_label, config.catch_all)

        self.request_level = nn.ModuleDict()
        if config.attends:
            self.request_level["gru"] = GRU(strategies + config.content_size, config.request_size)
            self.request_level["attention"] = AttentionPooling(config.request_size, config.attention_size)
            if config.content_size:
                self.request_level["content"] = nn.Linear(width, config.content_size)
            size = config.request_size
        else:
            size = width + 3 * strategies + (strategies**2 if strategies <= _MAX_PAIRED_STRATEGIES else 0)
        self.request_level["outcome"] = nn.Linear(size + context_size(config.context), 1)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        if isinstance(self.encoder, TransformerEncoder):
            return self.encoder.transformer.get_input_embeddings()
        return self.embedding

    def read_sentences(self, batch: Batch) -> SentenceStates:
        config = self.config
        passages = cut_passages(batch, config.passage_tokens, config.stop_token_ids, config.sep_token_id)
        return self.pooling(self._read(passages.batch), passages) if passages else self._read(batch)

    def _read(self, batch: Batch) -> SentenceStates:
        encoder, config = self.encoder, self.config
        if isinstance(encoder, Convolution):
            words = encoder(self.embedding, self.dropout, batch, border=config.sep_token_id)
        elif isinstance(encoder, GRU):
            words = read_words(encoder, self.embedding, self.dropout, batch, config.window)
        elif isinstance(encoder, FrozenEncoder):
            return self._read_frozen(encoder, batch)
        else:
            words = encoder(batch, config.window)
        vectors, word_attention = self.word_attention(words, batch.sentences)
        if self.mixer is not None:
            vectors = vectors + self.mixer(self.dropout(vectors)).relu_()
        features = _with_neighbours(vectors, batch.requests) if self._reads_neighbours else vectors
        return SentenceStates(self.tagger(self.dropout(features)), vectors, word_attention, words)

    def _read_frozen(self, encoder: FrozenEncoder, batch: Batch) -> SentenceStates:
        """A sentence's words weigh alike."""
        (features, words), lengths = encoder.features(batch), batch.sentences.lengths
        shares = on_device((1 / lengths).repeat(lengths).astype(np.float32), features)
        return SentenceStates(
            self.tagger(features.flatten(1)), features[:, : len(encoder.DEPTHS)].mean(1), shares, words
        )

    def read_requests(self, words: Batch, sentences: SentenceStates) -> RequestStates:
        level, requests, chances = self.request_level, words.requests, self.config.tag_probabilities
        if "gru" not in level:
            shares = 1 / requests.lengths.repeat(requests.lengths) if self.linear is None else self.linear.shares(words)
            # Training leaves this layer at zero where tags add nothing to the words.
            head: Any = level["outcome"]
            unread = torch.is_inference_mode_enabled() and not (head.weight.count_nonzero() or head.bias)
            vectors = None if unread else _pooled(sentences.content, chances(sentences.logits), requests)
            return RequestStates(vectors, on_device(shares.astype(np.float32), sentences.logits))
        inputs = chances(sentences.logits)
        if self.config.content_size:
            inputs = torch.cat((inputs, level["content"](self.dropout(sentences.content)).tanh()), 1)
        return RequestStates(*level["attention"](level["gru"](inputs, requests), requests))


class HierarchicalForSequenceClassification(HierarchicalModel):
    gives_states = False


def _pooled(content: Tensor, strategies: Tensor, requests: Segments) -> Tensor:
    """The mean sentence; the first, the last and any strategy; and any strategy that follows another."""
    lengths, position = requests.lengths.repeat(requests.lengths), requests.position
    places = np.array((1 / lengths, position == 0, position == lengths - 1, position > 0), np.float32)
    share, first, last, later = on_device(places, content).to(content.dtype)[:, :, None].unbind()
    parts = [content * share, strategies * first, strategies * last, strategies]
    if strategies.shape[1] <= _MAX_PAIRED_STRATEGIES:
        parts.append(((strategies.roll(1, 0) * later)[:, :, None] * strategies[:, None]).flatten(1))
    mean, counts = requests.sum(torch.cat(parts, 1)).tensor_split([content.shape[1]], 1)
    # Capped, so that more of the same adds nothing.
    return torch.cat((mean, counts.clamp(max=1)), 1)


def _with_neighbours(vectors: Tensor, requests: Segments) -> Tensor:
    continues = torch.as_tensor(requests.position > 0, device=vectors.device)[:, None]
    return torch.cat((vectors, vectors.roll(1, 0) * continues, (vectors * continues).roll(-1, 0)), 1)


HierarchicalModel.register_for_auto_class()
HierarchicalForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
