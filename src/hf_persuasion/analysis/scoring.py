"""Gives a table's requests to a model, and makes rows of its results. A large table is spread over the cores."""

import gc
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress, repeat, tee
from typing import Any, NamedTuple

from ..data.context import context_kinds
from ..data.formats import NumberedRows
from ..data.reader import Entry, Reader, ReadOptions
from ..data.shards import Shard
from ..data.writers import Content, Render
from ..errors import InputError
from ..judging.remembered import as_labelled
from ..models.configuration_persuasion import PersuasionConfig
from ..models.encoders import TransformerEncoder
from ..models.pipeline_persuasion import BATCH_CHARACTERS, DEFAULT_BATCH_SIZE, PersuasionPipeline, Result
from ..progress import progress
from ..workers import spread, usable_cores

_RARELY = 1000


class ScoringJob(NamedTuple):
    entry: Entry
    request: Any


def options_for(pipe: PersuasionPipeline, read: ReadOptions | None) -> ReadOptions:
    """A table is read in the model's unit, and from the side that the model learned."""
    config, read = pipe.model.config, read or ReadOptions()
    if (config.unit, read.unit) == ("sentence", "message"):
        raise InputError("the model tags sentences, not whole messages", "give another model, or say sentence", "unit")
    if read.speaker and config.speaker and read.speaker.casefold() != config.speaker.casefold():
        cause = f"the model learned only what {config.speaker!r} says, not {read.speaker!r}"
        raise InputError(cause, f"study {config.speaker!r}, or give the other side's", "model")
    return as_labelled(read, config)


def jobs(reader: Reader, config: PersuasionConfig) -> Iterator[ScoringJob]:
    """Pair each of a table's requests with its pipeline input, which holds only the side that is studied."""
    contexts: Any = reader.contexts(context_kinds(config)) or repeat(None)
    side = reader.columns.speakers.studied
    for entry, context in zip(reader.entries(), contexts, strict=False):
        text, sentences = entry.text, entry.sentences
        if side and entry.speakers:
            text, sentences = None, list(compress(sentences or (), (name == side for name in entry.speakers)))
        plain = sentences is None and context is None
        yield ScoringJob(entry, text if plain else {"text": text, "sentences": sentences, "context": context})


@dataclass
class Scoring:
    """What is done with each request. It is pickled for workers, so it holds no reader.

    `results` is given the pipeline, the requests and a tally to keep. `rows` makes the numbered rows of one result.
    """

    pipe: PersuasionPipeline
    results: Callable[[PersuasionPipeline, Iterable[Any], Counter[str]], Iterator[Result]]
    rows: Callable[[Entry, Result], Iterable[tuple[int, Any]]]

    def stream(self, own: Iterable[ScoringJob], counts: Counter[str]) -> NumberedRows:
        mine, ahead = tee(own)
        for job, result in zip(mine, self.results(self.pipe, (job.request for job in ahead), counts), strict=True):
            yield from self.rows(job.entry, result)

    def do(self, render: Render, task: list[tuple[Any, ...]]) -> tuple[Any, Counter[str]]:
        counts, rows = Counter[str](), list[Any]()
        for own, result in zip(task, self.results(self.pipe, [own[0] for own in task], counts), strict=True):
            rows += self.rows(Entry._make(own[1:]), result)
        return render(rows) if rows else None, counts

    @contextmanager
    def content(
        self, reader: Reader, blank: Content, stage: str, counts: Counter[str], shard: Shard
    ) -> Iterator[Content]:
        """`blank` with its rows, which are made as they are read. No worker outlives the block."""
        own: Any = shard.share(jobs(reader, self.pipe.model.config))
        own = progress(own, stage, unit=" requests")
        with _few_full_collections(), ExitStack() as stack:
            stack.callback(own.close)

            def rendered(render: Render) -> Iterator[Any]:
                # Workers are silent, so what there is to say about the model is said here.
                self.do(render, [])
                done = stack.enter_context(closing(spread(partial(self.do, render), _tasks(own), self._cores)))
                for piece, tally in done:
                    counts.update(tally)
                    if piece is not None:
                        yield piece

            spreads = self._cores > 1
            rows = chain.from_iterable(rendered(list)) if spreads else self.stream(own, counts)
            if blank.extends_source and reader.sentence:
                # An id's rows may lie apart, so none can be formatted before all are in order.
                yield replace(blank, rows=reader.in_row_order(rows))
            else:
                yield replace(blank, rows=rows, render_elsewhere=rendered if spreads else None)

    @property
    def _cores(self) -> int:
        """An encoder keeps every core busy by itself."""
        has_encoder = any(isinstance(part, TransformerEncoder) for part in self.pipe.model.modules())
        return 1 if has_encoder or self.pipe.device.type != "cpu" else usable_cores()


@contextmanager
def _few_full_collections() -> Iterator[None]:
    """Each walks all that torch has loaded, which took a sixth of the time, and results hold no cycles to free."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _RARELY))
    try:
        yield
    finally:
        # Of two threads at work, only the first knows the usual value.
        if old < _RARELY:
            gc.set_threshold(young, middle, old)


def _tasks(own: Iterable[ScoringJob]) -> Iterator[list[tuple[Any, ...]]]:
    """Each is one of the pipeline's batches, so that a worker's numbers are those of one process to the last digit."""
    task: list[tuple[Any, ...]] = []
    characters = 0
    for entry, request in own:
        # Plain tuples pickle several times faster than named ones.
        task.append((request, *entry))
        text = request if isinstance(request, str) else request["text"] or " ".join(request["sentences"] or ())
        characters += len(text)
        if len(task) >= DEFAULT_BATCH_SIZE or characters >= BATCH_CHARACTERS:
            yield task
            task, characters = [], 0
    if task:
        yield task
