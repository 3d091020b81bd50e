"""How a model's training table was read, so that later tables are read alike without flags."""

from dataclasses import replace

from ..data.reader import ReadOptions
from ..data.reader.options import Learned
from ..data.request import Corpus
from ..errors import InputError
from ..models.configuration_persuasion import PersuasionConfig


def as_labelled(read: ReadOptions, config: PersuasionConfig) -> ReadOptions:
    """Take several codes, whole messages and dialogues from the model."""
    if config.unit == "message" and read.unit == "sentence":
        raise InputError("the model learned whole messages, and never splits one", "leave the unit out", "unit")
    learned = Learned(config.speaker_column or "speaker", config.id_column, config.speaker)
    return replace(
        read,
        multi_label=read.multi_label or config.multi_label,
        unit=config.unit if config.unit == "message" else read.unit,
        learned=learned if config.dialogues else None,
    )


def refuse_other_labelling(corpus: Corpus, config: PersuasionConfig) -> None:
    """Tags can be measured only against labels of their own kind."""
    if corpus.multi_label and not config.multi_label:
        cause = f"these labels give a {corpus.unit} several codes, but the model gives one"
        raise InputError(cause, "give a model that was trained with --multi-label", "model")
    if corpus.unit != config.unit:
        cause = f"these labels are for whole {corpus.unit}s, but the model tags {config.unit}s"
        raise InputError(cause, f"give a model that was trained with --unit {corpus.unit}", "model")
    if corpus.speaker and config.speaker and corpus.speaker.casefold() != config.speaker.casefold():
        cause = f"the model learned what {config.speaker!r} says, and not {corpus.speaker!r}"
        raise InputError(cause, f"study {config.speaker!r}, or give the other side's", "model")
