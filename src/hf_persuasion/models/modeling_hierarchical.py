"""The hierarchical semi-supervised model of Yang et al. 2019."""

import torch
from torch import Tensor, nn

from .attention import AttentionPooling
from .configuration_persuasion import HierarchicalConfig
from .context import context_size
from .encoders import TransformerEncoder, read_words
from .modeling_persuasion import PersuasionModel, RequestStates, SentenceStates
from .ragged import Batch, Segments
from .recurrent import GRU


class HierarchicalModel(PersuasionModel):
    """Word encoder → word attention → strategies p → request GRU → sentence attention → W[v, c] + b."""

    config: HierarchicalConfig

    def __init__(self, config: HierarchicalConfig) -> None:
        super().__init__(config)
        strategies = len(config.strategies)
        self.encoder: GRU | TransformerEncoder
        if config.sentence_encoder is None:
            self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
            self.encoder = GRU(config.embedding_size, config.hidden_size, config.bidirectional)
        else:
            self.encoder = TransformerEncoder(config.sentence_encoder, config.cls_token_id)
        width = self.encoder.output_size
        self.word_attention = AttentionPooling(width, config.attention_size)
        self.tagger = nn.Linear(3 * width if config.neighbours else width, strategies)

        self.request_level = nn.ModuleDict(
            {
                "gru": GRU(strategies + config.content_size, config.request_size),
                "attention": AttentionPooling(config.request_size, config.attention_size),
                "outcome": nn.Linear(config.request_size + context_size(config.context), 1),
            }
        )
        if config.content_size:
            self.request_level["content"] = nn.Linear(width, config.content_size)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.embedding if isinstance(self.encoder, GRU) else self.encoder.transformer.get_input_embeddings()

    def read_sentences(self, batch: Batch) -> SentenceStates:
        if isinstance(self.encoder, GRU):
            words = read_words(self.encoder, self.embedding, self.dropout, batch, self.config.window)
        else:
            words = self.encoder(batch, self.config.window)
        vectors, word_attention = self.word_attention(words, batch.sentences)
        features = _with_neighbours(vectors, batch.requests) if self.config.neighbours else vectors
        return SentenceStates(self.tagger(self.dropout(features)), vectors, word_attention)

    def read_requests(self, batch: Batch, sentences: SentenceStates) -> RequestStates:
        level, inputs = self.request_level, sentences.logits.softmax(1)
        if self.config.content_size:
            inputs = torch.cat((inputs, level["content"](self.dropout(sentences.content)).tanh()), 1)
        return RequestStates(*level["attention"](level["gru"](inputs, batch.requests), batch.requests))


def _with_neighbours(vectors: Tensor, requests: Segments) -> Tensor:
    continues = torch.as_tensor(requests.position > 0, device=vectors.device)[:, None]
    return torch.cat((vectors, vectors.roll(1, 0) * continues, (vectors * continues).roll(-1, 0)), 1)


HierarchicalModel.register_for_auto_class()
