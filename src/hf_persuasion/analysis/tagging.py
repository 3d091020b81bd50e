"""Runs a model over a table or over requests."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat, tee
from typing import Any, NamedTuple

from ..bundled import DEFAULT_MODEL, Model, as_pipeline
from ..data.context import context_kinds
from ..data.reader import Entry, Reader, ReadOptions
from ..data.shards import Shard
from ..data.writers import Content, table_output
from ..errors import InputError
from ..files import PathLike
from ..judging.training_rows import honest_results, is_cross_validated
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline, Result
from ..phrasing import counted
from ..progress import progress
from .result_columns import request_table, sentence_table

_TABLES = {"requests": request_table, "sentences": sentence_table}


class ScoringJob(NamedTuple):
    entry: Entry
    request: Any


def jobs(reader: Reader, config: PersuasionConfig) -> Iterator[ScoringJob]:
    """Pair each of a table's requests with its pipeline input."""
    contexts: Any = reader.contexts(context_kinds(config)) or repeat(None)
    for entry, context in zip(reader.entries(), contexts, strict=False):
        plain = entry.sentences is None and context is None
        yield ScoringJob(
            entry, entry.text if plain else {"text": entry.text, "sentences": entry.sentences, "context": context}
        )


def analyze(
    data: Any,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    output: PathLike | None = None,
    rows: str = "requests",
    explain: bool = False,
    device: Any = None,
    overwrite: bool = False,
) -> Any:
    """Stream the pipeline's result for each request of `data`, or with `rows="sentences"` a row a sentence.

    With `output`, write the table instead, and give its `tally`. `explain` adds each score's parts.
    """
    if output is not None:
        return analyze_to_file(
            data, output, model, read, rows=rows, explain=explain, device=device, overwrite=overwrite
        )
    pipe, reader = as_pipeline(model, device), Reader(data, read)
    if rows == "requests":
        return honest_results(pipe, (job.request for job in jobs(reader, pipe.model.config)), explain=explain)
    return (row for _, row in _table(reader, pipe, rows, explain, Shard(), Counter()).rows)


def analyze_to_file(
    data: Any,
    output: PathLike,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    rows: str = "requests",
    explain: bool = False,
    device: Any = None,
    overwrite: bool = False,
) -> Counter[str]:
    """Write every row and column of `data`, in order, with the results. A launcher's processes share the work."""
    output, shard, counts = table_output(output, inputs=[data], overwrite=overwrite), Shard.current(), Counter[str]()
    shard.write(output, _table(Reader(data, read), as_pipeline(model, device), rows, explain, shard, counts))
    return shard.total(counts)


def tally(results: Iterable[Result], counts: Counter[str]) -> Iterator[Result]:
    """Pass results on, counting the "requests" and those that are "blank", "unscored" or "cross_validated".

    The unscored are also counted under their note.
    """
    for result in results:
        counts["requests"] += 1
        if result["score"] is None:
            counts["unscored"] += 1
            counts[result["note"]] += 1
            counts["blank"] += not result["sentences"]
        elif is_cross_validated(result):
            counts["cross_validated"] += 1
        yield result


def describe_coverage(counts: Counter[str]) -> str:
    tagged, scored = counts["requests"] - counts["blank"], counts["requests"] - counts["unscored"]
    return f"Tagged {counted(tagged, 'request')}" + (f", and scored {scored:,}." if scored else ".")


def _table(
    reader: Reader, pipe: PersuasionPipeline, rows: str, explain: bool, shard: Shard, counts: Counter[str]
) -> Content:
    if rows not in _TABLES:
        raise InputError(f"there are no rows of {rows!r}", f"choose {' or '.join(_TABLES)}", "rows", list(_TABLES))
    mine, ahead = tee(shard.share(jobs(reader, pipe.model.config)))
    options = {"top_k": None} if rows == "sentences" else {}
    results = tally(honest_results(pipe, (job.request for job in ahead), explain=explain, **options), counts)
    paired = zip((job.entry for job in mine), progress(results, "Analysing", unit=" requests"), strict=True)
    return _TABLES[rows](reader, pipe.model.config.strategies, paired, explain)
