"""What both networks share: the two-level interface, the outcome and the semi-supervised loss."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel, initialization
from transformers.loss.loss_utils import ForSequenceClassificationLoss

from .configuration_persuasion import PersuasionConfig
from .context import context_size, encode_context
from .familiarity import Familiarity
from .outcome import Calibration, EncoderOutcome, LinearOutcome

# Imported so that saving a model also copies the pipeline's file.
from .pipeline_persuasion import PersuasionPipeline  # noqa: F401
from .privacy import check_shareable
from .ragged import Batch, on_device
from .scored import ScoredText
from .states import Assessment, PersuasionOutput, RequestStates, SentenceStates
from .tokenization_persuasion import PersuasionTokenizer

UNLABELLED = -100


def is_labelled(strategies: Any) -> Any:
    """For each sentence, given its strategy's number or its row of 0s and 1s, in an array or a tensor."""
    return (strategies if strategies.ndim == 1 else strategies[:, 0]) >= 0


class Fingerprints(nn.Module):
    """Format 1's checksums of the requests whose outcomes each level learned from. Empty in later formats."""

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
    # As with any encoder, AutoModel's first output is the token states and a classifier's is the logits.
    gives_states = True

    def __init__(self, config: PersuasionConfig) -> None:
        super().__init__(config)
        if config.num_labels != len(config.classes):
            raise ValueError(
                f"num_labels is {config.num_labels}, but this model's classes are {', '.join(config.classes)}; "
                "leave num_labels out. For other sentence labels, or an amount, use `hf-persuasion train --from`"
            )
        self.dropout_rate = config.dropout
        self.calibration = Calibration()
        self.seen = Fingerprints(config)
        self.familiarity = Familiarity(config.vocab_size, config.contrasts) if config.abstains else None
        self.linear = self.outcome_encoder = None
        if config.outcome and config.pair_buckets:
            sizes = config.vocab_size, config.pair_buckets, context_size(config.context)
            self.linear = LinearOutcome(*sizes, config.counts_repeats)
        if config.outcome_encoder:
            self.outcome_encoder = EncoderOutcome(config.outcome_encoder, config.cls_token_id, config.sep_token_id)

    def _init_weights(self, module: nn.Module) -> None:
        if reset := getattr(module, "reset_parameters", None):
            reset()

    def dropout(self, values: Tensor) -> Tensor:
        return functional.dropout(values, self.dropout_rate) if self.training else values

    def read_sentences(self, batch: Batch) -> SentenceStates:
        raise NotImplementedError

    def read_requests(self, words: Batch, sentences: SentenceStates) -> RequestStates:
        raise NotImplementedError

    def scored_text(self, batch: Batch) -> ScoredText:
        return ScoredText.of(batch, None) if self.familiarity is None else self.familiarity(batch)

    def assess(self, batch: Batch, sentences: SentenceStates) -> Assessment:
        """Run the request level on the sentences that a score reads."""
        config, text = self.config, self.scored_text(batch)
        whole = len(text.rows) == len(text.kept)
        requests = self.read_requests(text.words, sentences if whole else sentences.select(text.rows))
        predictions = None
        if config.outcome:
            blend = self.calibration(*self.outcome_parts(text, requests))
            predictions = config.kind.unscaled(blend, config.outcome_mean, config.outcome_scale)

        def for_all(values: Tensor) -> Tensor:
            if whole:
                return values
            return values.new_zeros(len(text.kept)).index_copy(0, on_device(text.rows, values), values)

        shares = requests.strategy_attention
        attention = for_all(requests.attention)
        return Assessment(text, requests, predictions, attention, None if shares is None else for_all(shares))

    def context_of(self, batch: Batch) -> np.ndarray:
        if batch.context is None:
            return np.tile(encode_context(self.config.context, {}), (len(batch.requests), 1))
        return batch.context

    @property
    def reads_wording(self) -> bool:
        """False where training found no use for the words or tags, which leaves length and context."""
        head: Any = self.request_level["outcome"]
        words = self.linear is not None and self.linear.term_weight.any()
        return bool(self.config.attends or self.outcome_encoder is not None or words or head.weight.any())

    def outcome_parts(self, text: ScoredText, requests: RequestStates) -> tuple[Tensor, Tensor]:
        """Give the network's and the linear model's predictions, before calibration."""
        context = self.context_of(text.words)
        if (features := requests.vectors) is None:
            network = requests.attention.new_zeros(len(context))
        else:
            features = torch.cat((self.dropout(features), torch.as_tensor(context).to(features)), 1)
            network = self.request_level["outcome"](features).view(-1).float()
        # While the network trains, calibration gives the linear model no weight.
        if self.linear is None or (self.training and not self.calibration.coefficients[1]):
            return network, torch.zeros_like(network)
        linear = self.linear(text.words, context)
        return network, linear if self.outcome_encoder is None else linear + self.outcome_encoder(text)

    def outcome_losses(self, predictions: Tensor, outcomes: Tensor) -> Tensor:
        """Give each request's loss, zero where its outcome is NaN."""
        known, targets = ~outcomes.isnan(), outcomes.nan_to_num().to(predictions.dtype)
        return known * self.config.kind.losses(predictions, targets, self.config.outcome_scale)

    def soft_tag_loss(self, logits: Tensor, probabilities: Tensor, weights: Tensor) -> Tensor:
        """The summed cross-entropy: among the strategies, or for each on its own if a sentence has any number.

        Only then does it read `weights`, since a row of zeros is then a label too.
        """
        if self.config.multi_label:
            weights = weights.to(probabilities)
            return functional.binary_cross_entropy_with_logits(logits.float(), probabilities, weights, reduction="sum")
        return -(probabilities * logits.float().log_softmax(1)).sum()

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
        gamma, requests, known = self.config.labelled_weight, len(batch.requests), is_labelled(strategies)
        if self.config.multi_label:
            weights = known[:, None] * (1 if class_weights is None else class_weights)
            sentence = self.soft_tag_loss(sentence_logits, strategies.float().where(known[:, None], 0), weights)
        else:
            sentence = functional.cross_entropy(sentence_logits.float(), strategies, class_weights, reduction="sum")
        terms = {"sentence": self.config.classification_weight * sentence / requests}
        if predictions is not None and outcomes is not None:
            labelled = batch.requests.sum(known.float()) > 0
            losses = self.outcome_losses(predictions, outcomes)
            terms["labelled_outcome"] = gamma * (losses * labelled).sum() / requests
            terms["unlabelled_outcome"] = (1 - gamma) * (losses * ~labelled).sum() / requests
        return terms

    # A batch's shape depends on its values, which a compiled graph cannot follow.
    @torch.compiler.disable
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        context: Tensor | None = None,
        labels: Tensor | None = None,
        strategies: Tensor | None = None,
        return_dict: bool | None = None,
        token_type_ids: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> PersuasionOutput | tuple[Tensor, ...]:
        """Read the tokenizer's output, a request a row.

        `labels` are outcomes in their own units, NaN where unknown. `strategies` is [requests, sentences] of indices
        into `config.strategies`, -100 where unlabelled; for a multi-label model it is [requests, sentences, strategies]
        of 0s and 1s. If the model `classifies_messages`, `labels` are those too, without the sentences' dimension.
        `context` holds rows from `encode_context`.
        """
        if torch.jit.is_tracing() or torch.compiler.is_exporting():
            raise RuntimeError("this model cannot be traced or exported: the graph would keep one input's answer")
        if output_attentions or self.config.output_attentions:
            raise ValueError("this model has no self-attention; read word_attention and sentence_attention")
        if attention_mask is None:
            attention_mask = input_ids != (-1 if self.config.pad_token_id is None else self.config.pad_token_id)
        mask = attention_mask.bool()
        afterword = None if token_type_ids is None else token_type_ids.cpu().numpy()
        batch = Batch.from_padded(input_ids.cpu().numpy(), mask.cpu().numpy(), self.config.sep_token_id, afterword)
        batch.context = None if context is None else context.float().cpu().numpy()
        sentences = self.read_sentences(batch)
        assessment = self.assess(batch, sentences)
        predictions, shares = assessment.predictions, assessment.strategy_attention
        sentence_mask, pad = batch.requests.mask(self.device), batch.requests.pad

        def by_token(values: Any) -> Tensor:
            padded = values.new_zeros(mask.numel(), *values.shape[1:])
            return padded.index_copy_(0, mask.flatten().nonzero().view(-1), values).unflatten(0, mask.shape)

        loss = logits = None
        if predictions is not None:
            logits = functional.pad(predictions[:, None], (len(self.config.kind.labels) - 1, 0))
        elif self.config.classifies_messages:
            logits = batch.requests.sum(sentences.logits) / sentence_mask.sum(1, keepdim=True).clamp(min=1)
        if labels is not None and logits is not None and self.config.classifies_messages:
            targets = labels.float() if self.config.multi_label else labels
            loss = ForSequenceClassificationLoss(targets, logits, self.config)
        elif labels is not None or strategies is not None:
            tags = self._checked_strategies(strategies, sentence_mask)
            outcomes = None if labels is None else self._checked_outcomes(labels)
            terms = self.supervised_losses(batch, sentences.logits, tags, predictions, outcomes)
            loss = torch.stack(list(terms.values())).sum()
        if loss is not None and self.training:
            # The weights are about to change, and the held-out record would no longer be theirs.
            self.config.evidence = {}
        output = PersuasionOutput(
            loss=loss,
            last_hidden_state=by_token(sentences.words) if self.gives_states else None,
            logits=logits,
            sentence_logits=pad(sentences.logits),
            strategy_probabilities=pad(self.config.tag_probabilities(sentences.logits)),
            content=pad(sentences.content),
            sentence_mask=sentence_mask,
            word_attention=by_token(sentences.word_attention),
            sentence_attention=pad(assessment.attention),
            strategy_attention=None if shares is None else pad(shares),
            hidden_states=(by_token(sentences.words),)
            if output_hidden_states or self.config.output_hidden_states
            else None,
        )
        return output if (self.config.return_dict if return_dict is None else return_dict) else output.to_tuple()

    def _checked_strategies(self, strategies: Tensor | None, sentence_mask: Tensor) -> Tensor:
        columns = (len(self.config.strategies),) if self.config.multi_label else ()
        if strategies is None:
            strategies = torch.full((*sentence_mask.shape, *columns), UNLABELLED, device=self.device)
        if strategies.shape[2:] != columns:
            holds = f", {columns[0]}] of 0s and 1s" if columns else "] of indices"
            raise ValueError(f"`strategies` is {list(strategies.shape)}; give [requests, sentences{holds}")
        return strategies[:, : sentence_mask.shape[1]][sentence_mask]

    def _checked_outcomes(self, labels: Tensor) -> Tensor:
        if self.config.outcome is None:
            raise ValueError("this model has no outcome to learn `labels` for; pass `strategies` instead")
        outcomes = labels.float().view(-1)
        if len(self.config.kind.labels) > 1 and ((outcomes < 0) | (outcomes > 1)).any():
            raise ValueError("`labels` are outcomes: 0 for failure, 1 for success and NaN where unknown")
        return outcomes

    def resize_token_embeddings(self, new_num_tokens: int | None = None, *_: Any, **__: Any) -> Any:
        if new_num_tokens not in (None, self.config.vocab_size):
            raise ValueError("this model's word weights are tied to its vocabulary; train with another --base-model")
        return self.get_input_embeddings()

    def without_fingerprints(self) -> "PersuasionModel":
        """The model as it may be uploaded: format 1 kept a checksum of each training text among the weights."""
        if not self.config.seen_by_tagger + self.config.seen_by_outcome:
            return self
        model = copy.deepcopy(self)
        model.config.seen_by_tagger = model.config.seen_by_outcome = 0
        model.seen = Fingerprints(model.config)
        return model

    def save_pretrained(self, save_directory: Any, *arguments: Any, share_values: bool = False, **options: Any) -> Any:
        if options.get("push_to_hub"):
            if self.without_fingerprints() is not self:
                raise ValueError("these weights hold checksums of the training text; upload with push_to_hub()")
            if not share_values:
                check_shareable(self.config)
        return super().save_pretrained(save_directory, *arguments, **options)

    def push_to_hub(self, repo_id: str, *, share_values: bool = False, **options: Any) -> Any:
        """Upload the model with the tokenizer that it was loaded beside, without which no pipeline loads."""
        tokenizer = PersuasionTokenizer.from_pretrained(self.name_or_path) if self.name_or_path else None
        if not share_values:
            check_shareable(self.config, tokenizer)
        if tokenizer is not None:
            tokenizer.push_to_hub(repo_id, share_values=True, **options)
        return PreTrainedModel.push_to_hub(self.without_fingerprints(), repo_id, **options)
