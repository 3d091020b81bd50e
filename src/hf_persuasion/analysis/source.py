"""What a report says about its inputs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.request import NO_CODE, Corpus
from ..labelling.codebook import Codebook
from ..labelling.joining import Labelled
from ..labelling.marks import as_list
from ..labelling.strategies import DEFINITIONS
from .nouns import Nouns

if TYPE_CHECKING:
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
    outcome_column: str | None
    successes: list[str]
    files: list[Any] = field(default_factory=list, repr=False)
    nouns: Nouns = field(default_factory=Nouns)
    # What gave the tags in the model's place, if anything.
    stand_in: str | None = None

    @classmethod
    def of(
        cls, corpus: Corpus, tagger: "PersuasionPipeline | str", book: Codebook | None, seed: int, files: list[Any]
    ) -> "Source":
        """`tagger` is a model, or says whose predictions were given."""
        if isinstance(tagger, str):
            name, own = f"predictions from {tagger}", {}
        else:
            from ..bundled import model_name

            name, own = model_name(tagger), tagger.model.config.definitions
        own = own | _defined(book) | ({NO_CODE: "None of the strategies applies."} if corpus.multi_label else {})
        table, rows, outcome = Path(corpus.name).name, len(corpus.requests), (corpus.outcome_column, corpus.successes)
        return cls(table, rows, name, seed, DEFINITIONS | own, *outcome, files, Nouns.of(corpus))


def codebook_of_tags(
    labelled: Labelled, pipe: "PersuasionPipeline | None", by_people: bool, notes: list[str]
) -> Codebook | None:
    """The user's codebook, unless the figures rest on a model that did not learn its codes as they are defined there.

    Figures are `by_people` if they count or are corrected by people's labels.
    """
    if pipe is None or by_people or not (defined := _defined(labelled.codebook)):
        return labelled.codebook
    from ..judging.training_rows import was_seen

    config, coded = pipe.model.config, [request for request in labelled.corpus.requests if request.labelled]
    learned = (config.definitions or DEFINITIONS).items()
    if all((code, defined[code]) in learned for code in config.strategies if code in defined):
        return labelled.codebook
    if coded and was_seen(pipe, coded, "labels").all():
        return labelled.codebook
    notes.append(
        "The model was not trained on this codebook, so its tags keep their own meanings, whatever their names. "
        "For tags that follow your definitions, give the codebook to `train`."
    )
    return None


def _defined(book: Codebook | None) -> dict[str, str]:
    return {code: meaning for code, meaning in (book.definitions if book else {}).items() if meaning}


def input_files(data: Any, labels: Any, codebook: Any) -> list[Any]:
    return [source for source in (data, *as_list(labels), codebook) if isinstance(source, str | Path)]


def set_aside_note(corpus: Corpus) -> list[str]:
    values = ", ".join(f"“{value}” ({count:,})" for value, count in corpus.set_aside.items())
    return [f"These outcomes are neither success nor failure, so they count as missing: {values}."] if values else []
