"""The choices of a training run."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..errors import InputError
from ..files import PathLike
from ..models.configuration_persuasion import HierarchicalConfig, VaeConfig

DEFAULT_TEACHER = "sentence-transformers/all-mpnet-base-v2"
DEFAULT_BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORD_LAYERS = ("convolution", "gru")
_CHOICES = {
    "arch": ("hier", "vae"),
    "preset": ("default", "paper"),
    "language": ("auto", "english", "other"),
    "outcome_model": ("auto", "fast", "encoder"),
    "tag_model": ("auto", "fast", "encoder"),
}


@dataclass(frozen=True)
class Settings:
    arch: str = "hier"
    # "convolution", "gru", or a Hugging Face encoder to fine-tune as the sentence encoder.
    encoder: str = "convolution"
    # "paper" is the published setting: its sizes, word vectors learned from the corpus, and no teacher.
    preset: str = "default"
    # The frozen encoder that labels sentences for the student. "auto" goes by the language.
    teacher: str | None = "auto"
    # How many sentences the teacher reads. It reads every labelled one, however many there are.
    teacher_sentences: int = 6000
    # More DATA whose training text, without labels or outcomes, fills the teacher's quota.
    extra_text: str | None = None
    # Gives the student its vocabulary and word vectors. Without one they are learned from the corpus by CBOW.
    base_model: str | None = "auto"
    # A checkpoint to fine-tune, or to take tags from if the data has no labels.
    start_from: str | None = None
    seed: int = 0
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    mixed_precision: str | None = None
    log_with: Any = None
    # Keeps the teacher's work for later runs on the same text.
    cache: PathLike | None = None
    # Overrides for the model's configuration.
    config: dict[str, Any] = field(default_factory=dict)
    # "english" or "other"; "auto" tells from the text.
    language: str = "auto"
    # Whether the score also reads the frozen base model: "fast", "encoder", or "auto" for cross-validation to say.
    outcome_model: str = "auto"
    # The loss of Yang et al.: the tagger also learns from outcomes, through a request GRU.
    joint: bool = False
    # Whether the tags come from the teacher's own encoder or from a fast network that it taught, likewise.
    tag_model: str = "auto"
    # Without this, the score stays the same whatever the tagger.
    score_reads_tags: bool = True

    @property
    def can_keep_encoder(self) -> bool:
        """The other choices ask for a network that has to be trained."""
        plain = (self.arch, self.encoder, self.preset) == ("hier", "convolution", "default")
        attends = self.joint or self.config.get("request_layer") == "gru" or not self.config.get("pair_buckets", True)
        return plain and not attends and not self.start_from and self.teacher is not None

    def checked(self) -> "Settings":
        """Refuse contradictions, and spell out what the preset and the encoder imply."""
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} is {value!r}", f"choose {' or '.join(choices)}", name, choices)
        if unknown := set(self.config) - {own.name for each in (HierarchicalConfig, VaeConfig) for own in fields(each)}:
            raise ValueError(f"config has {min(unknown)!r}, which is no setting of either model; leave it out")
        fine_tunes = self.encoder not in WORD_LAYERS
        if fine_tunes and (self.arch == "vae" or self.preset == "paper"):
            raise ValueError("only the default hier model takes a pretrained encoder; drop --encoder")
        if self.start_from and (fine_tunes or self.preset != "default"):
            raise ValueError("--from keeps the checkpoint's network; drop --encoder and --preset")
        if self.joint and self.arch == "vae":
            raise ValueError("the joint loss belongs to the hier model; drop --joint")
        if self.tag_model == "encoder" and not self.can_keep_encoder:
            raise InputError(
                "the encoder that is kept is the teacher's, so it goes with none of --teacher none, --from, --encoder, "
                "--arch vae, --preset paper and --joint",
                "drop that, or choose auto",
                "tag_model",
            )
        for name in ("epochs", "batch_size", "learning_rate", "teacher_sentences"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} is {value}; give a number above zero")
        if not 0 <= self.seed < 2**32:
            raise ValueError(f"the seed is {self.seed}; give a number from 0 to {2**32 - 1}")
        if self.preset == "paper":
            return replace(self, teacher=None, base_model=None, joint=self.arch == "hier")
        if fine_tunes:
            return replace(self, teacher=None if self.teacher == "auto" else self.teacher, base_model=self.encoder)
        return self

    def for_language(self, english: bool) -> "Settings":
        """Name the encoders that were left to us."""
        # In other languages the teacher is the base model, so to decline one is to decline both.
        multilingual = self.base_model and MULTILINGUAL_MODEL
        teacher, base_model = (DEFAULT_TEACHER, DEFAULT_BASE_MODEL) if english else (multilingual, multilingual)
        return replace(
            self,
            language="english" if english else "other",
            teacher=teacher if self.teacher == "auto" else self.teacher,
            base_model=base_model if self.base_model == "auto" else self.base_model,
        )
