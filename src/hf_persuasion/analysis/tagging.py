"""Runs a model over a table or over requests."""

from collections.abc import Iterator
from itertools import repeat, tee
from typing import Any, NamedTuple

from ..bundled import DEFAULT_MODEL, Model, as_pipeline
from ..data.reader import Entry, Reader, ReadOptions
from ..data.request import Request, Row
from ..data.shards import Shard, write_sharded
from ..data.writers import table_output
from ..files import PathLike
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline, Result
from ..progress import progress
from .training_rows import honest_results

RESULT_COLUMNS = ("persuasion_score", "persuasion_sentences")


class Job(NamedTuple):
    entry: Entry
    request: Any


def context_kinds(config: PersuasionConfig) -> dict[str, str]:
    return {field["name"]: field["kind"] for field in config.context}


def jobs(reader: Reader, config: PersuasionConfig) -> Iterator[Job]:
    """Pair each of a table's requests with its pipeline input."""
    contexts: Any = reader.contexts(context_kinds(config)) or repeat(None)
    for entry, context in zip(reader.entries(), contexts, strict=False):
        plain = entry.sentences is None and context is None
        yield Job(
            entry, entry.text if plain else {"text": entry.text, "sentences": entry.sentences, "context": context}
        )


def analyze(data: Any, model: Model = DEFAULT_MODEL, read: ReadOptions | None = None) -> Iterator[Result]:
    """Stream the pipeline's result for each request of `data`."""
    pipe = as_pipeline(model)
    return honest_results(pipe, (job.request for job in jobs(Reader(data, read), pipe.model.config)))


def analyze_to_file(
    data: Any,
    output: PathLike,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    device: Any = None,
    overwrite: bool = False,
) -> None:
    """Write every row and column of `data`, in order, with the results. A launcher's processes share the work."""
    output = table_output(output, inputs=[data], overwrite=overwrite)
    shard = Shard.current()
    pipe, reader = as_pipeline(model, device or shard.device), Reader(data, read)

    def numbered_rows() -> Iterator[tuple[int, Row]]:
        mine, ahead = tee(shard.share(jobs(reader, pipe.model.config)))
        results = progress(honest_results(pipe, (job.request for job in ahead)), "Analysing", unit=" requests")
        for job, result in zip(mine, results, strict=True):
            sentences = result["sentences"]
            for index, (number, row) in enumerate(job.entry.rows):
                own = sentences[index : index + 1] if reader.sentence else sentences
                yield number, {**row, "persuasion_score": result["score"], "persuasion_sentences": own}

    write_sharded(output, reader.columns_with(RESULT_COLUMNS), reader.in_row_order(numbered_rows()), shard)


def predicted_tags(pipe: PersuasionPipeline, requests: list[Request]) -> list[list[str]]:
    results = pipe({"sentences": request.sentences} for request in requests)
    return [[sentence["label"] for sentence in result["sentences"]] for result in results]
