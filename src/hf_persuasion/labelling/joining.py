"""Joins filled sheets to the table that they were drawn from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from operator import itemgetter
from typing import Any

from ..data.dialogues import one_side, said_by
from ..data.reader import Reader, ReadOptions
from ..data.reader.codes import majority
from ..data.request import Corpus, Label, Request, codes_of, several
from ..errors import InputError
from ..models.splitter import Span
from ..phrasing import listed
from ..progress import log
from . import rounds
from .accidents import refuse_accidents, refuse_disputed_table, refuse_other_units, refuse_settled_alone
from .codebook import Codebook, Speller
from .drawn import Drawn, describe_draws
from .keys import identities, sentences_at, spans_of
from .locating import locate
from .marks import Mark, Marks, as_list, keeping, labels_by_coder, read_marks
from .record import recorded_studies
from .reliability import summarise
from .study import Study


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
    # How the table was read, with what the files remember.
    read: ReadOptions = field(default_factory=ReadOptions)
    # The sheets that are for one side of the dialogues alone.
    one_sided: list[str] = field(default_factory=list)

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
    predictions: Any = (),
    comparable: bool = False,
    **corpus_options: Any,
) -> Labelled:
    """Read a table with the labels of its sheets. `corpus_options` go to `Reader.corpus`.

    The sheets say what kind of study it is, and so do those files of `predictions` that `code` wrote.

    Labels that are to be counted must be `comparable`: those from before a code was added are then set aside. So
    are those of any multi-label study, where they would say no to that code. With a speaker, the corpus is that side.
    """
    side_was_named = bool(read and read.speaker)
    found, read = read_labels(labels, codebook, read, predictions)
    for name in found.unfilled:
        log.warning("%s has no labels. Is it the copy that was filled in?", name)
    corpus = Reader(data, keeping(read, found.codes)).corpus(**corpus_options)
    notes: list[str] = []
    spell_own_labels(corpus, found.codes)
    coded = _coded(found)
    if comparable or read.multi_label:
        found, notes = rounds.comparable(found)
        rounds.refuse_older_own_labels(corpus, found)
    if read.multi_label and found.codebook:
        found.codebook = found.codebook.of_codes(found.codes)
    one_sided = [name for name, side in found.sides.items() if side]
    if corpus.speaker and not side_was_named and (both := [name for name in found.sides if name not in one_sided]):
        fix = f" To study both sides, leave out {listed(one_sided)}." if one_sided else ""
        notes.append(
            f"Only “{corpus.speaker}” is studied, so other speakers' labels in {listed(both)} are not used.{fix}"
        )
    for note in () if comparable else notes:
        log.warning("%s", note)
    unnamed = [request for request in corpus.requests if request.labelled and not request.coders]
    labelled = join(corpus, found)
    if not read.trust_labels:
        refuse_disputed_table(corpus.name, [agrees for request in unnamed for agrees in _verdicts(request)])
    labelled.notes, labelled.set_aside, labelled.read = notes, coded - _coded(found), read
    labelled.one_sided = one_sided
    return labelled


def _coded(found: Marks) -> int:
    return len({mark.key.request for mark in found.marks if mark.label})


def _verdicts(request: Request) -> list[bool]:
    """For each sentence that the table and a sheet both label, whether some coder agrees with the table."""
    sentences = zip(*(request.coders or {}).values(), strict=True)
    return [own in others for own, *others in sentences if own and any(others)]


def read_labels(
    labels: Any, codebook: Any, read: ReadOptions | None, predictions: Any = ()
) -> tuple[Marks, ReadOptions]:
    """Give also the table's options, with what the files remember."""
    read = read or ReadOptions()
    recorded = recorded_studies(as_list(predictions), read)
    said = replace(ReadOptions(**Study.of(read)._asdict()), unit=read.unit, speaker_column=read.speaker_column)
    try:
        found = read_marks(labels, codebook, said, recorded)
    except InputError as error:
        if error.option != "id_column" and error.option in (None, *Study._fields):
            raise
        # That option would change how the table is read, and not these files.
        raise InputError(error.cause, "mend that file: a sheet, or a table with text and strategy") from None
    refuse_accidents(found.marks)
    remembered = {name: value for name, value in found.study.chosen.items() if not getattr(read, name)}
    return found, replace(read, **remembered)


def join(corpus: Corpus, found: Marks) -> Labelled:
    """A sentence takes the label that settled it, or else its coders' commonest. A tie leaves it unlabelled.

    The corpus's own requests get the labels, and the result has the side of them that is studied.
    """
    placed, index_of = locate(found.marks, corpus)
    refuse_settled_alone(placed, corpus.requests, index_of)
    by_request: dict[int, list[Mark]] = {}
    for mark in placed:
        if mark.key.request in index_of:
            by_request.setdefault(index_of[mark.key.request], []).append(mark)
    for index, marks in by_request.items():
        if any(mark.label or mark.ballot for mark in marks):
            if corpus.unit == "message":
                refuse_other_units(marks, corpus.requests[index])
            _join_request(corpus.requests[index], marks)
    studied = one_side(corpus)
    if corpus.speaker:
        own = {index: _spans_said(corpus.requests[index], corpus.speaker) for index in by_request}
        placed = [m for m in placed if m.key.request in index_of and m.key.span in own[index_of[m.key.request]]]
    drawn = describe_draws(corpus.requests, studied.requests, placed, index_of)
    if drawn.sentences:
        log.info(
            f"The sheets hold {len(drawn.requests):,} {found.study.whole}s: "
            f"{drawn.sentences - drawn.unfilled - drawn.tied:,} {found.study.noun}s labelled, {drawn.unfilled:,} "
            f"unfilled or set aside, and {drawn.tied:,} tied between coders."
        )
    return Labelled(
        studied, found.codebook, found.codes, drawn, settled=len({m.key for m in placed if m.settles and m.label})
    )


def _spans_said(request: Request, speaker: str) -> set[Span]:
    return set(compress(spans_of(request), said_by(request, speaker)))


def spell_own_labels(corpus: Corpus, codes: Sequence[str]) -> None:
    speller = Speller(codes)
    for request in corpus.requests if codes else ():
        for labels in (request.strategies or [], *(request.coders or {}).values()):
            labels[:] = [label and speller.spell_label(label, f"{corpus.name}, row {request.row}") for label in labels]
    speller.refuse_strays()


def _join_request(request: Request, marks: Sequence[Mark]) -> None:
    coders = labels_by_coder(request, "the table")
    spans = spans_of(request)
    seen = sorted({mark.key.span for mark in marks})
    whole = all(mark.key.sentences == len(seen) for mark in marks)
    if whole and not coders and not set(seen) <= set(spans):
        # The text is split differently today. The labels belong to the sentences that the coders saw.
        if speakers := request.speakers:
            request.speakers = [speakers[bisect_right(spans, start, key=itemgetter(1))] for start, _ in seen]
        request.sentences, spans = sentences_at(request, seen), seen

    written: dict[str | None, list[Mark]] = {}
    for mark in marks:
        if mark.label:
            written.setdefault(None if mark.settles else mark.coder, []).append(mark)
    settled = _marks_at(spans, written.pop(None, []))
    for coder, own in written.items():
        name = f"{coder} (sheet)" if coder in coders else str(coder)
        coders = coders | {name: _labels_at(spans, own)}
    request.coders = coders or None
    for coder in dict.fromkeys(mark.coder for mark in marks if mark.ballot):
        cast = [replace(mark, label=mark.ballot) for mark in marks if mark.ballot and mark.coder == coder]
        request.ballots = (request.ballots or {}) | {coder: _labels_at(spans, cast)}
    request.strategies = [_decided(votes, final) for final, *votes in zip(settled, *coders.values(), strict=True)]


def _decided(votes: Sequence[Label | None], settled: Sequence[Mark]) -> Label | None:
    """Of several codes, those that were settled are changed in every vote, and the coders decide the rest."""
    if not any(mark.asked for mark in settled):
        return _one_label(settled) or majority(votes)
    asked = {code for mark in settled for code in mark.asked or ()}
    given = {code for mark in settled for code in codes_of(mark.label)}
    return majority(several(set(codes_of(vote)) - asked | given) for vote in votes if vote)


def _labels_at(spans: Sequence[Span], marks: Sequence[Mark]) -> list[Label | None]:
    """A sentence takes the label of the marked text that it overlaps, if that is one label."""
    return list(map(_one_label, _marks_at(spans, marks)))


def _one_label(marks: Sequence[Mark]) -> Label | None:
    return marks[0].label if len({mark.label for mark in marks}) == 1 else None


def _marks_at(spans: Sequence[Span], marks: Sequence[Mark]) -> list[list[Mark]]:
    overlapping: list[list[Mark]] = [[] for _ in spans]
    for mark in marks:
        start, end = mark.key.span
        position = bisect_right(spans, start, key=itemgetter(1))
        while position < len(spans) and spans[position][0] < end:
            overlapping[position].append(mark)
            position += 1
    return overlapping
