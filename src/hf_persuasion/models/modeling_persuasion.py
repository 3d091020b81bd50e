"""What both networks share: the two-level interface, the outcome and the semi-supervised loss."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from .configuration_persuasion import PersuasionConfig
from .context import context_size, encode_context
from .outcome import Calibration, LinearOutcome

# Imported so that saving a model also copies the pipeline's file.
from .pipeline_persuasion import PersuasionPipeline  # noqa: F401
from .ragged import Batch
from .tokenization_persuasion import PersuasionTokenizer

UNLABELLED = -100


@dataclass
class SentenceStates:
    """The sentence level's result, a row a sentence."""

    logits: Tensor
    content: Tensor
    word_attention: Tensor | None = None


@dataclass
class RequestStates:
    """The request level's result: `vectors` has a row a request, the attentions a row a sentence."""

    vectors: Tensor
    attention: Tensor
    strategy_attention: Tensor | None = None


@dataclass
class PersuasionOutput(ModelOutput):
    """Sentence fields are [requests, sentences, ...], zero where `sentence_mask` is false.

    `logits` is (0, log odds of success), or log(1 + amount). `strategy_probabilities` is the papers' p and l, and
    `content` the sentence vector or the VAE's z. `word_attention` lines up with `input_ids`.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    sentence_logits: Tensor | None = None
    strategy_probabilities: Tensor | None = None
    content: Tensor | None = None
    sentence_mask: Tensor | None = None
    word_attention: Tensor | None = None
    sentence_attention: Tensor | None = None
    strategy_attention: Tensor | None = None


class Fingerprints(nn.Module):
    """Checksums of the requests whose outcomes each level learned from, so that analyses can leave them out."""

    tagger: Tensor
    outcome: Tensor

    def __init__(self, config: PersuasionConfig) -> None:
        super().__init__()
        self.register_buffer("tagger", torch.empty(config.seen_by_tagger, dtype=torch.int32))
        self.register_buffer("outcome", torch.empty(config.seen_by_outcome, dtype=torch.int32))

    def reset_parameters(self) -> None:
        for buffer in self.buffers():
            initialization.zeros_(buffer)


class PersuasionModel(PreTrainedModel):
    """A subclass supplies `read_sentences`, `read_requests`, and a `request_level` with an `outcome` layer."""

    config: PersuasionConfig
    base_model_prefix = "persuasion"
    request_level: nn.ModuleDict

    def __init__(self, config: PersuasionConfig) -> None:
        super().__init__(config)
        self.dropout = nn.Dropout(config.dropout)
        self.calibration = Calibration()
        self.seen = Fingerprints(config)
        self.linear = None
        if config.outcome and config.pair_buckets:
            self.linear = LinearOutcome(config.vocab_size, config.pair_buckets, context_size(config.context))

    def _init_weights(self, module: nn.Module) -> None:
        if reset := getattr(module, "reset_parameters", None):
            reset()

    def read_sentences(self, batch: Batch) -> SentenceStates:
        raise NotImplementedError

    def read_requests(self, batch: Batch, sentences: SentenceStates) -> RequestStates:
        raise NotImplementedError

    def outcome_parts(self, batch: Batch, requests: RequestStates) -> tuple[Tensor, Tensor]:
        """Give the network's and the linear model's predictions, before calibration."""
        context = batch.context
        if context is None:
            context = np.tile(encode_context(self.config.context, {}), (len(batch.requests), 1))
        features = torch.cat((self.dropout(requests.vectors), torch.as_tensor(context).to(requests.vectors)), 1)
        network = self.request_level["outcome"](features).view(-1).float()
        # While the network trains, calibration gives the linear model no weight.
        if self.linear is None or (self.training and not self.calibration.coefficients[1]):
            return network, torch.zeros_like(network)
        return network, self.linear(batch, context)

    def predict_outcome(self, batch: Batch, requests: RequestStates) -> Tensor | None:
        """Give the log odds of success or log(1 + amount), if the model has an outcome."""
        if self.config.outcome is None:
            return None
        blend = self.calibration(*self.outcome_parts(batch, requests))
        return self.config.kind.unscaled(blend, self.config.outcome_mean, self.config.outcome_scale)

    def outcome_losses(self, predictions: Tensor, outcomes: Tensor) -> Tensor:
        """Give each request's loss, zero where its outcome is NaN."""
        known, targets = ~outcomes.isnan(), outcomes.nan_to_num().to(predictions.dtype)
        return known * self.config.kind.losses(predictions, targets, self.config.outcome_scale)

    def supervised_losses(
        self,
        batch: Batch,
        sentence_logits: Tensor,
        strategies: Tensor,
        predictions: Tensor | None,
        outcomes: Tensor | None,
        class_weights: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """γ · (outcome loss of labelled requests + β · sentence loss) + (1 − γ) · outcome loss of the rest."""
        gamma, requests = self.config.labelled_weight, len(batch.requests)
        sentence = functional.cross_entropy(sentence_logits.float(), strategies, class_weights, reduction="sum")
        terms = {"sentence": gamma * self.config.sentence_weight * sentence / requests}
        if predictions is not None and outcomes is not None:
            labelled = batch.requests.sum((strategies != UNLABELLED).float()) > 0
            losses = self.outcome_losses(predictions, outcomes)
            terms["labelled_outcome"] = gamma * (losses * labelled).sum() / requests
            terms["unlabelled_outcome"] = (1 - gamma) * (losses * ~labelled).sum() / requests
        return terms

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        context: Tensor | None = None,
        labels: Tensor | None = None,
        strategies: Tensor | None = None,
        return_dict: bool | None = None,
        token_type_ids: Tensor | None = None,
    ) -> PersuasionOutput | tuple[Tensor, ...]:
        """Read the tokenizer's output, a request a row.

        `labels` are outcomes in their own units, NaN where unknown. `strategies` is [requests, sentences] of indices
        into `config.strategies`, -100 where unlabelled. `context` holds rows from `encode_context`.
        """
        mask = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        batch = Batch.from_padded(input_ids.cpu().numpy(), mask.cpu().numpy(), self.config.sep_token_id)
        batch.context = None if context is None else context.cpu().numpy()
        sentences = self.read_sentences(batch)
        requests = self.read_requests(batch, sentences)
        predictions = self.predict_outcome(batch, requests)
        sentence_mask, pad = batch.requests.mask(self.device), batch.requests.pad

        loss = logits = None
        if labels is not None or strategies is not None:
            tags = torch.full((len(batch.sentences),), UNLABELLED, device=self.device)
            if strategies is not None:
                tags = strategies[:, : sentence_mask.shape[1]][sentence_mask]
            outcomes = None if labels is None else labels.float().view(-1)
            terms = self.supervised_losses(batch, sentences.logits, tags, predictions, outcomes)
            loss = torch.stack(list(terms.values())).sum()
        if predictions is not None:
            logits = functional.pad(predictions[:, None], (len(self.config.kind.labels) - 1, 0))
        assert sentences.word_attention is not None
        output = PersuasionOutput(
            loss=loss,
            logits=logits,
            sentence_logits=pad(sentences.logits),
            strategy_probabilities=pad(sentences.logits.softmax(1)),
            content=pad(sentences.content),
            sentence_mask=sentence_mask,
            word_attention=sentences.word_attention.new_zeros(mask.shape).masked_scatter(
                mask, sentences.word_attention
            ),
            sentence_attention=pad(requests.attention),
            strategy_attention=None if requests.strategy_attention is None else pad(requests.strategy_attention),
        )
        return output.to_tuple() if return_dict is False else output

    def without_fingerprints(self) -> "PersuasionModel":
        """The model as it may be uploaded: format 1 kept a checksum of each training text among the weights."""
        if not self.config.seen_by_tagger + self.config.seen_by_outcome:
            return self
        model = copy.deepcopy(self)
        model.config.seen_by_tagger = model.config.seen_by_outcome = 0
        model.seen = Fingerprints(model.config)
        return model

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Upload the model with the tokenizer that it was loaded beside, without which no pipeline loads."""
        if self.name_or_path:
            PersuasionTokenizer.from_pretrained(self.name_or_path).push_to_hub(repo_id, **options)
        return super().push_to_hub(repo_id, **options)
