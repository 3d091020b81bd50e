"""Configurations of the two architectures."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from transformers import PreTrainedConfig

from .outcome_kinds import YES_NO, OutcomeKind, outcome_kind
from .privacy import check_shareable

FORMAT_VERSION = 4
TASK = "persuasion"

_INSTALLED = __name__.startswith("hf_persuasion.")


class PersuasionConfig(PreTrainedConfig):
    """What both architectures share. `strategies` names the sentence tags; `id2label` names the `classes`."""

    model_class: ClassVar[str] = ""
    paper_preset: ClassVar[dict[str, Any]] = {}
    # The settings that came with format 2, as format 1 had them.
    format_1: ClassVar[dict[str, Any]] = {"counts_repeats": True}
    # Trainer's predictions are what is left: the logits.
    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        "last_hidden_state",
        "sentence_logits",
        "strategy_probabilities",
        "content",
        "sentence_mask",
        "word_attention",
        "sentence_attention",
        "strategy_attention",
    ]

    format_version: int = FORMAT_VERSION
    strategies: list[str] = field(
        default_factory=lambda: ["other", "credibility", "reciprocity", "concreteness", "impact", "politeness"]
    )
    # What each strategy means, from the codebook that the model was trained with.
    definitions: dict[str, str] = field(default_factory=dict)
    # Where a sentence has any number of strategies, the probability from which each applies.
    thresholds: list[float] | None = None
    # What gets a tag: a "sentence", or a whole "message", which is then never split.
    unit: str = "sentence"
    # If the model learned from dialogues: the columns of their speakers (or "none") and ids, and any one side.
    speaker_column: str | None = None
    id_column: str | None = None
    speaker: str | None = None

    vocab_size: int = 30522
    sep_token_id: int = 102
    cls_token_id: int | None = 101
    unk_token_id: int = 100
    pad_token_id: int | None = None
    embedding_size: int = 128
    hidden_size: int = 96
    bidirectional: bool = True
    attention_size: int = 32
    request_size: int = 32
    dropout: float = 0.1
    # A recurrent layer or an encoder reads a longer sentence in windows of at most this many tokens, and attention
    # pools over them all. That bounds the sequential steps, whatever the input.
    window: int = 32

    # "binary", "amount" (counts too), or None for a tagger alone.
    outcome: str | None = "binary"
    # The training outcomes' success rate; for an amount, the mean and deviation of log(1 + amount).
    outcome_mean: float = 0.5
    outcome_scale: float = 1.0
    # Whether any training amount was below zero; if not, no prediction is.
    negative_amounts: bool = False
    # The values that meant success and failure in the training table, where the user named them.
    positive: str | list[str] | None = None
    negative: str | list[str] | None = None
    context: list[dict[str, Any]] = field(default_factory=list)
    # Hash buckets for token pairs in the linear model; 0 leaves that model out.
    pair_buckets: int = 100_003
    # Whether a term weighs more for being repeated.
    counts_repeats: bool = False
    # The configuration of a frozen Hugging Face encoder that the score also reads.
    outcome_encoder: dict[str, Any] | None = None
    # Whether the model has learned which text is like its own, so that the pipeline can decline to score the rest.
    abstains: bool = False
    # How many kinds of other text it tells its own from. Format 2 had none, and went by text at large.
    contrasts: int = 0
    # Whose requests the score was learned from, as a phrase. Formats 1 and 2 did not record it.
    learned_from: str = "this model's training requests"
    # Whether the tags are a linear layer on the pooled states of a `sentence_encoder` that is never trained.
    frozen_encoder: bool = False
    # What held-out requests showed: "outcome" (the figures and verdict), "advice" and "pairs".
    evidence: dict[str, Any] = field(default_factory=dict)

    # γ and β in the loss of Yang et al.
    labelled_weight: float = 0.5
    sentence_weight: float = 10.0

    # How many fingerprints of training requests the weights file holds. Only format 1 wrote any.
    seen_by_tagger: int = 0
    seen_by_outcome: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"this checkpoint has format version {self.format_version} and this release reads up to "
                f"{FORMAT_VERSION}; upgrade hf-persuasion"
            )
        if self.format_version == 1:
            self.update(self.format_1)
        self.format_version = FORMAT_VERSION
        if _INSTALLED:
            # With this key, pipeline() asks to trust remote code even though the task is registered.
            kwargs.pop("custom_pipelines", None)
        self.id2label = self.id2label or dict(enumerate(self.classes))
        self.label2id = {name: int(index) for index, name in self.id2label.items()}
        self.problem_type = self.kind.problem_type
        if self.classifies_messages:
            self.problem_type = "multi_label_classification" if self.multi_label else "single_label_classification"
        super().__post_init__(**kwargs)

    @property
    def kind(self) -> OutcomeKind:
        return outcome_kind(self.outcome or YES_NO.name)

    @property
    def multi_label(self) -> bool:
        return self.thresholds is not None

    @property
    def dialogues(self) -> bool:
        return bool(self.speaker_column or self.speaker)

    @property
    def classifies_messages(self) -> bool:
        """A tagger of whole messages that has no outcome is a text classifier like any other."""
        return self.unit == "message" and self.outcome is None

    @property
    def classes(self) -> list[str]:
        """What `logits` and `labels` are about."""
        return self.strategies if self.classifies_messages else list(self.kind.labels)

    def tag_probabilities(self, logits: Any) -> Any:
        return logits.sigmoid() if self.multi_label else logits.softmax(-1)

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        scores = self.kind.scores(predictions)
        return scores if self.negative_amounts else np.maximum(scores, 0)

    @property
    def classification_weight(self) -> float:
        return self.labelled_weight * self.sentence_weight

    @property
    def attends(self) -> bool:
        """Whether the request level is a recurrent layer with attention, as in both papers."""
        return True

    def to_diff_dict(self) -> dict[str, Any]:
        """Write every setting, so that a later change of defaults cannot alter a stored model."""
        saved = self.to_dict()
        saved.pop("_name_or_path", None)
        saved["auto_map"] = {
            "AutoConfig": f"configuration_persuasion.{type(self).__name__}",
            "AutoModel": f"{self.model_class}Model",
            "AutoModelForSequenceClassification": f"{self.model_class}ForSequenceClassification",
        }
        saved["custom_pipelines"] = {
            TASK: {"impl": "pipeline_persuasion.PersuasionPipeline", "pt": ["AutoModel"], "type": "text"}
        }
        return saved

    def push_to_hub(self, repo_id: str, *, share_values: bool = False, **options: Any) -> Any:
        if not share_values:
            check_shareable(self)
        return super().push_to_hub(repo_id, **options)

    @classmethod
    def paper(cls, **overrides: Any) -> "PersuasionConfig":
        """The published setting."""
        shared = {"bidirectional": False, "dropout": 0.0, "pair_buckets": 0, "window": 512}
        return cls(**{**shared, **cls.paper_preset, **overrides})


class HierarchicalConfig(PersuasionConfig):
    """The hierarchical semi-supervised model of Yang et al. 2019."""

    model_type = "persuasion-hier"
    model_class = "modeling_hierarchical.Hierarchical"
    paper_preset: ClassVar[dict[str, Any]] = {
        "word_layer": "gru",
        "request_layer": "gru",
        "hidden_size": 256,
        "attention_size": 256,
        "request_size": 256,
        "content_size": 0,
    }
    format_1: ClassVar[dict[str, Any]] = {"counts_repeats": True, "word_layer": "gru", "request_layer": "gru"}

    # "convolution" or "gru".
    word_layer: str = "convolution"
    # "pooled" or "gru".
    request_layer: str = "pooled"
    # A Hugging Face encoder's configuration, to use in place of the word layer.
    sentence_encoder: dict[str, Any] | None = None
    # How much of the sentence vector a request GRU reads beside the strategies; 0 for none.
    content_size: int = 16
    # A long message is tagged in passages of about this many tokens, which end at these if they can; 0 for never.
    passage_tokens: int = 0
    stop_token_ids: list[int] = field(default_factory=list)
    # The place of the strategy, if any, that a long message with one code has when no passage has another.
    catch_all: int | None = None

    @property
    def attends(self) -> bool:
        return self.request_layer == "gru"


class VaeConfig(PersuasionConfig):
    """The semi-supervised VAE with attentional LSTM of Shaikh et al. 2020."""

    model_type = "persuasion-vae"
    model_class = "modeling_vae.Vae"
    paper_preset: ClassVar[dict[str, Any]] = {
        "hidden_size": 128,
        "attention_size": 128,
        "request_size": 128,
        "embedding_size": 128,
        "sentence_weight": 5.0,
    }

    embedding_size: int = 96
    hidden_size: int = 48
    latent_size: int = 64
    decoder_size: int = 128
    # The decoder spells this many of the most frequent tokens; the rest count as unknown.
    decoder_vocab_size: int = 2000
    # The whole weight of the classification loss: γ belongs to the other paper.
    sentence_weight: float = 25.0
    word_dropout: float = 0.8
    # Free bits: a KL below its floor costs nothing. The content floor is per dimension of z.
    strategy_kl_floor: float = 1.5
    content_kl_floor: float = 0.15
    first_temperature: float = 1.0
    last_temperature: float = 0.4

    @property
    def classification_weight(self) -> float:
        return self.sentence_weight


HierarchicalConfig.register_for_auto_class()
VaeConfig.register_for_auto_class()
