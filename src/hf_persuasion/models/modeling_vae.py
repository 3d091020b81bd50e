"""The semi-supervised VAE with attentional LSTM of Shaikh et al. 2020."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from .attention import AttentionPooling, ContentStrategyAttention
from .configuration_persuasion import VaeConfig
from .context import context_size
from .encoders import read_words
from .modeling_persuasion import UNLABELLED, PersuasionModel
from .ragged import Batch, Segments, take
from .recurrent import LSTM
from .states import RequestStates, SentenceStates


class Decoder(nn.Module):
    """p(x | l, z). `tokens` holds the ids that it can spell, the unknown token first."""

    tokens: Tensor

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.lstm = LSTM(config.embedding_size + config.latent_size + len(config.strategies), config.decoder_size)
        self.output = nn.Linear(config.decoder_size, config.decoder_vocab_size)
        self.register_buffer("tokens", torch.empty(config.decoder_vocab_size, dtype=torch.long))

    def reset_parameters(self) -> None:
        initialization.copy_(self.tokens, torch.arange(len(self.tokens)))

    def forward(self, previous: Tensor, latents: Tensor, sentences: Segments) -> Tensor:
        return self.output(self.lstm(torch.cat((previous, take(latents, sentences.owner)), 1), sentences)).float()


class VaeModel(PersuasionModel):
    """q(l|x) and q(z|x,l) → content-against-strategy attention → request LSTM → request attention → MLP."""

    config: VaeConfig

    def __init__(self, config: VaeConfig) -> None:
        super().__init__(config)
        strategies = len(config.strategies)
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.discriminator = LSTM(config.embedding_size, config.hidden_size, config.bidirectional)
        self.inference = LSTM(config.embedding_size, config.hidden_size, config.bidirectional)
        width = self.inference.output_size
        self.word_attention = AttentionPooling(width, config.attention_size)
        self.content_attention = AttentionPooling(width, config.attention_size)
        self.tagger = nn.Linear(width, strategies)
        self.posterior = nn.Linear(width + strategies, 2 * config.latent_size)
        self.decoder = Decoder(config)
        self.request_level = nn.ModuleDict(
            {
                "mix": ContentStrategyAttention(config.latent_size, strategies, config.attention_size),
                "lstm": LSTM(config.latent_size + strategies, config.request_size),
                "attention": AttentionPooling(config.request_size, config.attention_size),
                "outcome": nn.Sequential(
                    nn.Linear(config.request_size + context_size(config.context), config.request_size),
                    nn.ReLU(),
                    nn.Linear(config.request_size, 1),
                ),
            }
        )
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.embedding

    def read_sentences(self, batch: Batch) -> SentenceStates:
        sentences = self.classify(batch)
        return replace(sentences, content=self.infer_content(batch, sentences.logits.softmax(1))[0])

    def read_requests(self, words: Batch, sentences: SentenceStates) -> RequestStates:
        level = self.request_level
        mixed, strategy_attention = level["mix"](self.dropout(sentences.content), sentences.logits.softmax(1))
        vectors, attention = level["attention"](level["lstm"](mixed, words.requests), words.requests)
        return RequestStates(vectors, attention, strategy_attention)

    def classify(self, batch: Batch) -> SentenceStates:
        """q(l|x) alone: the content is the discriminator's sentence vector, not z."""
        words = read_words(self.discriminator, self.embedding, self.dropout, batch, self.config.window)
        vectors, word_attention = self.word_attention(words, batch.sentences)
        return SentenceStates(self.tagger(self.dropout(vectors)), vectors, word_attention, words)

    def infer_content(self, batch: Batch, strategy: Tensor) -> tuple[Tensor, Tensor]:
        """Give the mean and log variance of q(z|x,l)."""
        words = read_words(self.inference, self.embedding, self.dropout, batch, self.config.window)
        vectors, _ = self.content_attention(words, batch.sentences)
        mean, log_variance = self.posterior(torch.cat((vectors, strategy.to(vectors.dtype)), 1)).chunk(2, 1)
        return mean, log_variance

    def reconstruction_losses(self, batch: Batch, content: Tensor, strategy: Tensor, word_dropout: float) -> Tensor:
        """Give −log p(x|l,z) for each token."""
        ids = torch.as_tensor(batch.ids, device=self.device)
        dropped = torch.rand(len(ids), device=self.device) < word_dropout
        previous = ids.roll(1).masked_fill(dropped, self.config.unk_token_id)
        previous[batch.sentences.starts] = self.config.sep_token_id
        logits = self.decoder(
            self.embedding(previous), torch.cat((content, strategy), 1).to(self.dtype), batch.sentences
        )
        classes = ids.new_zeros(self.config.vocab_size)
        classes[self.decoder.tokens] = torch.arange(len(self.decoder.tokens), device=self.device)
        return functional.cross_entropy(logits, classes[ids], reduction="none")

    def elbo_losses(self, batch: Batch, logits: Tensor, strategies: Tensor, progress: float = 1.0) -> dict[str, Tensor]:
        """The negative ELBO's terms, per request. `progress` from 0 to 1 anneals the temperature and the KL."""
        config, requests, logits = self.config, len(batch.requests), logits.float()
        temperature = config.first_temperature + progress * (config.last_temperature - config.first_temperature)
        unlabelled = strategies == UNLABELLED
        observed = functional.one_hot(strategies.clamp(min=0), len(config.strategies)).float()
        strategy = torch.where(unlabelled[:, None], functional.gumbel_softmax(logits, tau=temperature), observed)

        mean, log_variance = (part.float() for part in self.infer_content(batch, strategy))
        content = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        reconstruction = self.reconstruction_losses(batch, content, strategy, config.word_dropout)

        content_kl = gaussian_kl(mean, log_variance).mean(0).clamp(min=config.content_kl_floor).sum() * len(mean)
        strategy_kl = (logits.softmax(1) * logits.log_softmax(1)).sum(1) + math.log(len(config.strategies))
        kl_weight = min(1.0, 0.05 + 2 * progress)
        return {
            "reconstruction": reconstruction.sum() / requests,
            "content_kl": kl_weight * content_kl / requests,
            "strategy_kl": kl_weight * (strategy_kl.clamp(min=config.strategy_kl_floor) * unlabelled).sum() / requests,
        }

    @torch.no_grad()
    def decode(self, content: Tensor, strategy: str, max_tokens: int = 40) -> list[int]:
        """Give the likeliest token ids, step by step, of a sentence with this z and strategy."""
        names = self.config.strategies
        if strategy not in names:
            raise ValueError(f"this model has no strategy {strategy!r}; choose from {', '.join(names)}")
        latents = torch.cat((content, content.new_tensor([name == strategy for name in names])))[None]
        ids = [self.config.sep_token_id]
        while len(ids) <= max_tokens:
            previous = self.embedding(torch.tensor(ids, device=self.device))
            logits = self.decoder(previous, latents, Segments(np.array([len(ids)])))[-1]
            token = int(self.decoder.tokens[1 + logits[1:].argmax()])
            if token == self.config.sep_token_id:
                break
            ids.append(token)
        return ids[1:]


class VaeForSequenceClassification(VaeModel):
    gives_states = False


def gaussian_kl(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL from the unit normal, for each dimension."""
    return (mean.square() + log_variance.exp() - 1 - log_variance) / 2


VaeModel.register_for_auto_class()
VaeForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
