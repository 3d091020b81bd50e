"""What a report says about its inputs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..data.request import Corpus
from ..labelling.codebook import Codebook
from ..labelling.strategies import DEFINITIONS
from ..models.pipeline_persuasion import PersuasionPipeline

# Opens each note on rows that are not analysed at all.
LEFT_OUT = "Left out:"


@dataclass
class Source:
    """`rows` counts every request that was read, and `files` are the inputs, which no report may replace."""

    table: str
    rows: int
    model: str
    seed: int
    definitions: dict[str, str]
    files: list[Any] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, corpus: Corpus, pipe: PersuasionPipeline, book: Codebook | None, seed: int, files: list[Any]
    ) -> "Source":
        own = pipe.model.config.definitions | {k: v for k, v in (book.definitions if book else {}).items() if v}
        return cls(Path(corpus.name).name, len(corpus.requests), model_name(pipe), seed, DEFINITIONS | own, files)


def model_name(pipe: PersuasionPipeline) -> str:
    """A Hub id, or a folder's name without the path to it."""
    name = pipe.model.name_or_path
    return (Path(name).resolve().name if Path(name).is_dir() else name) if name else "an unsaved model"


def input_files(data: Any, labels: Any, codebook: Any) -> list[Any]:
    sheets = labels if isinstance(labels, list | tuple) else [labels]
    return [source for source in (data, *sheets, codebook) if isinstance(source, str | Path)]


def set_aside_note(corpus: Corpus) -> list[str]:
    values = ", ".join(f"“{value}” ({count:,})" for value, count in corpus.set_aside.items())
    return [f"These outcomes are neither success nor failure, so they count as missing: {values}."] if values else []


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
