"""Joins filled sheets to the table that they were drawn from."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..data.reader import Reader, ReadOptions
from ..data.request import Corpus, Request, duplicate_key
from ..errors import InputError
from ..models.splitter import Span
from ..progress import log
from .codebook import Codebook, Speller, some_of
from .drawn import Drawn, describe_draws
from .keys import Identity, identities, sentences_at, spans_of
from .marks import Mark, labels_by_coder, read_marks


@dataclass
class Labelled:
    corpus: Corpus
    codebook: Codebook | None
    drawn: Drawn

    @cached_property
    def agreement(self) -> dict[str, Any] | None:
        """See `reliability.summarise`. None unless some sentence has two coders' labels."""
        from .reliability import summarise

        votes = [
            (duplicate_key(request.text), dict(zip(request.coders, labels, strict=True)))
            for request in self.corpus.requests
            if request.coders and len(request.coders) > 1
            for labels in zip(*request.coders.values(), strict=True)
        ]
        return summarise(votes, list(self.codebook.definitions) if self.codebook else ())


def read_labelled(
    data: Any, read: ReadOptions | None = None, labels: Any = (), codebook: Any = None, **corpus_options: Any
) -> Labelled:
    """Read a table with the labels of its sheets. `corpus_options` go to `Reader.corpus`.

    A sentence takes the label that settled it, or else its coders' commonest; a tie leaves it unlabelled.
    """
    found = read_marks(labels, codebook)
    corpus = Reader(data, read).corpus(**corpus_options)
    if found.codes:
        _spell_own_labels(corpus, found.codes)
    index_of = _locate(found.marks, corpus)
    by_request: dict[int, list[Mark]] = {}
    for mark in found.marks:
        if mark.key.request in index_of:
            by_request.setdefault(index_of[mark.key.request], []).append(mark)
    for index, marks in by_request.items():
        if any(mark.label for mark in marks):
            _join(corpus.requests[index], marks, Path(corpus.name).stem)
    drawn = describe_draws(corpus.requests, found.marks, index_of)
    if drawn.sentences:
        log.info(
            f"The sheets hold {len(drawn.requests):,} requests: {drawn.sentences - drawn.unfilled - drawn.tied:,} "
            f"sentences labelled, {drawn.unfilled:,} unfilled, and {drawn.tied:,} left out as the coders are tied."
        )
    return Labelled(corpus, found.codebook, drawn)


def majority(labels: Iterable[str | None]) -> str | None:
    top = Counter(filter(None, labels)).most_common(2)
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None


def _spell_own_labels(corpus: Corpus, codes: Sequence[str]) -> None:
    speller = Speller(codes)
    for request in corpus.requests:
        for labels in (request.strategies or [], *(request.coders or {}).values()):
            labels[:] = [label and speller.spell(label, f"{corpus.name}, row {request.row}") for label in labels]
    speller.refuse_strays()


def _locate(marks: Sequence[Mark], corpus: Corpus) -> dict[Identity, int]:
    """Find each request of the sheets in the table. One that has labels must be there."""
    known = {identity: index for index, identity in enumerate(identities(corpus.requests) if marks else ())}
    index_of = {}
    lost: dict[tuple[str, Identity], list[Mark]] = {}
    for mark in marks:
        identity = mark.key.request
        # If copies were removed from the table since, the first stands for them.
        index = known.get(identity, known.get(identity._replace(copy=0)))
        if index is not None:
            index_of[identity] = index
        elif mark.label:
            lost.setdefault((mark.file, identity), []).append(mark)
    if lost and not index_of:
        file = next(iter(lost))[0]
        raise InputError(f"no request of {file} is in {corpus.name}", "give the table and text that it was drawn from")
    if lost:
        raise InputError(
            f"text has changed in {corpus.name}, or left it, since it was labelled: {_name_lost(lost.values())}",
            "restore the text, or clear the labels in those rows",
        )
    return index_of


def _name_lost(lost: Iterable[list[Mark]]) -> str:
    places = []
    for marks in lost:
        rows = ", ".join(str(mark.row) for mark in marks[:12]) + ", …" * (len(marks) > 12)
        places.append(f"{marks[0].file}, row{'s' * (len(marks) > 1)} {rows} ({marks[0].cells()['sentence'][:40]!r})")
    return some_of(places)


def _join(request: Request, marks: Sequence[Mark], table_name: str) -> None:
    coders = labels_by_coder(request, table_name)
    spans = spans_of(request)
    seen = sorted({mark.key.span for mark in marks})
    if seen != spans and not coders and all(mark.key.sentences == len(seen) for mark in marks):
        # The text is split differently today. The labels belong to the sentences that the coders saw.
        request.sentences, spans = sentences_at(request, seen), seen

    written: dict[str | None, list[Mark]] = {}
    for mark in marks:
        if mark.label:
            written.setdefault(None if mark.settles else mark.coder, []).append(mark)
    settled = _labels_at(spans, written.pop(None, []))
    coders = coders | {str(coder): _labels_at(spans, own) for coder, own in written.items()}
    request.coders = coders or None
    request.strategies = [final or majority(votes) for final, *votes in zip(settled, *coders.values(), strict=True)]


def _labels_at(spans: Sequence[Span], marks: Sequence[Mark]) -> list[str | None]:
    """A sentence takes the label of the marked text that it overlaps, if that is one label."""
    overlapping: Mapping[int, set[str | None]] = {position: set() for position in range(len(spans))}
    for mark in marks:
        start, end = mark.key.span
        position = bisect_right(spans, start, key=lambda span: span[1])
        while position < len(spans) and spans[position][0] < end:
            overlapping[position].add(mark.label)
            position += 1
    return [labels.pop() if len(labels) == 1 else None for labels in overlapping.values()]
