"""The choices of a training run."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..files import PathLike

DEFAULT_TEACHER = "sentence-transformers/all-mpnet-base-v2"


@dataclass(frozen=True)
class Settings:
    arch: str = "hier"
    # "gru", or a Hugging Face encoder to fine-tune as the sentence encoder.
    encoder: str = "gru"
    # "paper" is the published setting: its sizes, word vectors learned from the corpus, and no teacher.
    preset: str = "default"
    # The frozen encoder that labels sentences for the student. "auto" is all-mpnet-base-v2 for a GRU, and else none.
    teacher: str | None = "auto"
    teacher_sentences: int = 12_000
    # More DATA whose training text, without labels or outcomes, fills the teacher's quota.
    extra_text: str | None = None
    # Gives the student its vocabulary and word vectors. Without one they are learned from the corpus by CBOW.
    base_model: str | None = "sentence-transformers/all-MiniLM-L6-v2"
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

    def checked(self) -> "Settings":
        """Refuse contradictions, and spell out what the preset and the encoder imply."""
        if self.arch not in ("hier", "vae"):
            raise ValueError(f"the architecture is {self.arch!r}; choose hier or vae")
        if self.preset not in ("default", "paper"):
            raise ValueError(f"the preset is {self.preset!r}; choose default or paper")
        if self.encoder != "gru" and (self.arch == "vae" or self.preset == "paper"):
            raise ValueError("only the default hier model takes a pretrained encoder; drop --encoder")
        if self.start_from and (self.encoder != "gru" or self.preset != "default"):
            raise ValueError("--from keeps the checkpoint's network; drop --encoder and --preset")
        for name in ("epochs", "batch_size", "learning_rate", "teacher_sentences"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} is {value}; give a number above zero")
        if not 0 <= self.seed < 2**32:
            raise ValueError(f"the seed is {self.seed}; give a number from 0 to {2**32 - 1}")
        if self.preset == "paper":
            return replace(self, teacher=None, base_model=None)
        usual_teacher, base_model = (
            (DEFAULT_TEACHER, self.base_model) if self.encoder == "gru" else (None, self.encoder)
        )
        return replace(self, teacher=usual_teacher if self.teacher == "auto" else self.teacher, base_model=base_model)
