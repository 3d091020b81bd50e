"""Joins filled sheets to the table that they were drawn from."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..data.reader import Reader, ReadOptions
from ..data.reader.codes import majority
from ..data.request import Corpus, Request, duplicate_key
from ..errors import InputError
from ..models.splitter import Span
from ..progress import log
from .codebook import Codebook, Speller, some_of
from .drawn import Drawn, describe_draws
from .keys import Identity, identities, sentences_at, spans_of
from .marks import Mark, Marks, keeping, labels_by_coder, read_marks
from .reliability import summarise


@dataclass
class Labelled:
    """`codes` are those that the coders were offered, known even where the codebook is not."""

    corpus: Corpus
    codebook: Codebook | None
    codes: list[str]
    drawn: Drawn

    @cached_property
    def agreement(self) -> dict[str, Any] | None:
        """See `reliability.summarise`. None unless some sentence has two coders' labels."""
        votes = [
            (duplicate_key(request.text), dict(zip(cast, labels, strict=True)))
            for request in self.corpus.requests
            if len(cast := (request.coders or {}) | (request.ballots or {})) > 1
            for labels in zip(*cast.values(), strict=True)
        ]
        return summarise(votes, self.codes)


def read_labelled(
    data: Any, read: ReadOptions | None = None, labels: Any = (), codebook: Any = None, **corpus_options: Any
) -> Labelled:
    """Read a table with the labels of its sheets. `corpus_options` go to `Reader.corpus`."""
    found = read_labels(labels, codebook)
    for name in found.unfilled:
        log.warning("%s has no labels. Is it the copy that was filled in?", name)
    return join(Reader(data, keeping(read, found.codes)).corpus(**corpus_options), found)


def read_labels(labels: Any, codebook: Any) -> Marks:
    try:
        return read_marks(labels, codebook)
    except InputError as error:
        if error.option is None:
            raise
        # That option would change how the table is read, and not these files.
        raise InputError(error.cause, "mend that file: a sheet, or a table with text and strategy") from None


def join(corpus: Corpus, found: Marks) -> Labelled:
    """A sentence takes the label that settled it, or else its coders' commonest. A tie leaves it unlabelled."""
    if found.codes:
        _spell_own_labels(corpus, found.codes)
    index_of = _locate(found.marks, corpus)
    by_request: dict[int, list[Mark]] = {}
    for mark in found.marks:
        if mark.key.request in index_of:
            by_request.setdefault(index_of[mark.key.request], []).append(mark)
    for index, marks in by_request.items():
        if any(mark.label for mark in marks):
            _join_request(corpus.requests[index], marks)
    drawn = describe_draws(corpus.requests, found.marks, index_of)
    if drawn.sentences:
        log.info(
            f"The sheets hold {len(drawn.requests):,} requests: {drawn.sentences - drawn.unfilled - drawn.tied:,} "
            f"sentences labelled, {drawn.unfilled:,} unfilled, and {drawn.tied:,} tied between coders."
        )
    return Labelled(corpus, found.codebook, found.codes, drawn)


def _spell_own_labels(corpus: Corpus, codes: Sequence[str]) -> None:
    speller = Speller(codes)
    for request in corpus.requests:
        for labels in (request.strategies or [], *(request.coders or {}).values()):
            labels[:] = [label and speller.spell(label, f"{corpus.name}, row {request.row}") for label in labels]
    speller.refuse_strays()


def _locate(marks: Sequence[Mark], corpus: Corpus) -> dict[Identity, int]:
    """Find each request of the sheets in the table. One that has labels must be there."""
    copies: dict[str, dict[int, int]] = {}
    for index, (digest, copy) in enumerate(identities(corpus.requests) if marks else ()):
        copies.setdefault(digest, {})[copy] = index
    by_id = {
        (digest, corpus.requests[index].id): index
        for digest, indices in copies.items()
        if len({corpus.requests[index].id for index in indices.values()}) == len(indices) > 1
        for index in indices.values()
    }
    index_of = {}
    lost: dict[tuple[str, Identity], list[Mark]] = {}
    for mark in marks:
        digest, copy = identity = mark.key.request
        if digest not in copies:
            if mark.label:
                lost.setdefault((mark.file, identity), []).append(mark)
        elif identity not in index_of:
            # Copies may have come or gone since. The id then tells which is meant, or else the first stands in.
            index_of[identity] = by_id.get((digest, mark.cells()["id"]), copies[digest].get(copy, copies[digest][0]))
    if lost:
        named = some_of((_name_lost(rows, corpus.requests) for rows in lost.values()), len(lost))
        if not index_of:
            cause = f"no request of {marks[0].file} is in {corpus.name} as it was labelled: {named}"
            raise InputError(cause, "give the table and the text column that it was drawn from")
        cause = f"text has changed in {corpus.name} since it was labelled: {named}"
        raise InputError(cause, "restore the text, or clear the labels in those rows")
    return index_of


def _name_lost(marks: list[Mark], requests: Sequence[Request]) -> str:
    """The sheet's rows, and the table's row with the same id or most of the same words."""
    cells = marks[0].cells()
    words = set((cells["whole_request"] or cells["sentence"]).split())

    def likeness(request: Request) -> float:
        own = set(request.text.split())
        return (request.id is not None and request.id == cells["id"]) + len(words & own) / len(words | own)

    nearest = max(requests, key=likeness)
    now = f"now row {nearest.row} of the table" if likeness(nearest) >= 0.5 else "not in the table"
    rows = ", ".join(str(mark.row) for mark in marks[:12]) + ", …" * (len(marks) > 12)
    return f"{marks[0].file}, row{'s' * (len(marks) > 1)} {rows} ({now})"


def _join_request(request: Request, marks: Sequence[Mark]) -> None:
    coders = labels_by_coder(request, "the table")
    spans = spans_of(request)
    seen = sorted({mark.key.span for mark in marks})
    whole = all(mark.key.sentences == len(seen) for mark in marks)
    if whole and not coders and not set(seen) <= set(spans):
        # The text is split differently today. The labels belong to the sentences that the coders saw.
        request.sentences, spans = sentences_at(request, seen), seen

    written: dict[str | None, list[Mark]] = {}
    for mark in marks:
        if mark.label:
            written.setdefault(None if mark.settles else mark.coder, []).append(mark)
    settled = _labels_at(spans, written.pop(None, []))
    for coder, own in written.items():
        name = f"{coder} (sheet)" if coder in coders else str(coder)
        coders = coders | {name: _labels_at(spans, own)}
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
