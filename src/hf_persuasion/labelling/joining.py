"""Joins filled sheets to the table that they were drawn from."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..data.reader import Reader, ReadOptions
from ..data.reader.codes import majority
from ..data.request import Corpus, Request
from ..errors import InputError
from ..models.splitter import Span
from ..progress import log
from .accidents import refuse_accidents, refuse_disputed_table, refuse_settled_alone
from .codebook import Codebook, Speller
from .drawn import Drawn, describe_draws
from .keys import identities, sentences_at, spans_of
from .locating import locate
from .marks import Mark, Marks, keeping, labels_by_coder, read_marks
from .reliability import summarise


@dataclass
class Labelled:
    """`codes` are those that the coders were offered, known even where the codebook is not."""

    corpus: Corpus
    codebook: Codebook | None
    codes: list[str]
    drawn: Drawn
    # On labels that cannot be counted beside the rest.
    notes: list[str] = field(default_factory=list)
    # How many sentences have a settled label, and how many requests lost theirs for lack of a later code.
    settled: int = 0
    set_aside: int = 0

    @cached_property
    def agreement(self) -> dict[str, Any] | None:
        """See `reliability.summarise`. None unless some sentence has two coders' labels."""
        votes = [
            (identities([request])[0].digest, dict(zip(cast, labels, strict=True)))
            for request in self.corpus.requests
            if len(cast := (request.coders or {}) | (request.ballots or {})) > 1
            for labels in zip(*cast.values(), strict=True)
        ]
        return summarise(votes, self.codes)


def read_labelled(
    data: Any,
    read: ReadOptions | None = None,
    labels: Any = (),
    codebook: Any = None,
    *,
    comparable: bool = False,
    **corpus_options: Any,
) -> Labelled:
    """Read a table with the labels of its sheets. `corpus_options` go to `Reader.corpus`.

    Labels that are to be counted must be `comparable`: those from before a code was added are then set aside.
    """
    # SciPy comes with the extras that these commands need, and `sample` does without.
    from . import rounds

    found, read = read_labels(labels, codebook), read or ReadOptions()
    for name in found.unfilled:
        log.warning("%s has no labels. Is it the copy that was filled in?", name)
    corpus = Reader(data, keeping(read, found.codes)).corpus(**corpus_options)
    notes: list[str] = []
    spell_own_labels(corpus, found.codes)
    coded = _coded(found)
    if comparable:
        found, notes = rounds.comparable(found)
        rounds.refuse_older_own_labels(corpus, found)
    unnamed = [request for request in corpus.requests if request.labelled and not request.coders]
    labelled = join(corpus, found)
    if not read.trust_labels:
        refuse_disputed_table(corpus.name, [agrees for request in unnamed for agrees in _verdicts(request)])
    labelled.notes, labelled.set_aside = notes, coded - _coded(found)
    return labelled


def _coded(found: Marks) -> int:
    return len({mark.key.request for mark in found.marks if mark.label})


def _verdicts(request: Request) -> list[bool]:
    """For each sentence that the table and a sheet both label, whether some coder agrees with the table."""
    sentences = zip(*(request.coders or {}).values(), strict=True)
    return [own in others for own, *others in sentences if own and any(others)]


def read_labels(labels: Any, codebook: Any) -> Marks:
    try:
        found = read_marks(labels, codebook)
    except InputError as error:
        if error.option is None:
            raise
        # That option would change how the table is read, and not these files.
        raise InputError(error.cause, "mend that file: a sheet, or a table with text and strategy") from None
    refuse_accidents(found.marks)
    return found


def join(corpus: Corpus, found: Marks) -> Labelled:
    """A sentence takes the label that settled it, or else its coders' commonest. A tie leaves it unlabelled."""
    placed, index_of = locate(found.marks, corpus)
    refuse_settled_alone(placed, corpus.requests, index_of)
    by_request: dict[int, list[Mark]] = {}
    for mark in placed:
        if mark.key.request in index_of:
            by_request.setdefault(index_of[mark.key.request], []).append(mark)
    for index, marks in by_request.items():
        if any(mark.label or mark.ballot for mark in marks):
            _join_request(corpus.requests[index], marks)
    drawn = describe_draws(corpus.requests, placed, index_of)
    if drawn.sentences:
        log.info(
            f"The sheets hold {len(drawn.requests):,} requests: {drawn.sentences - drawn.unfilled - drawn.tied:,} "
            f"sentences labelled, {drawn.unfilled:,} unfilled or set aside, and {drawn.tied:,} tied between coders."
        )
    return Labelled(
        corpus, found.codebook, found.codes, drawn, settled=len({m.key for m in placed if m.settles and m.label})
    )


def spell_own_labels(corpus: Corpus, codes: Sequence[str]) -> None:
    speller = Speller(codes)
    for request in corpus.requests if codes else ():
        for labels in (request.strategies or [], *(request.coders or {}).values()):
            labels[:] = [label and speller.spell(label, f"{corpus.name}, row {request.row}") for label in labels]
    speller.refuse_strays()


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
    for coder in dict.fromkeys(mark.coder for mark in marks if mark.ballot):
        cast = [replace(mark, label=mark.ballot) for mark in marks if mark.ballot and mark.coder == coder]
        request.ballots = (request.ballots or {}) | {coder: _labels_at(spans, cast)}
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
