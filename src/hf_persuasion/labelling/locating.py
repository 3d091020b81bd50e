"""Finds the requests of filled sheets in the table."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..data.request import Corpus, Request
from ..errors import InputError
from .codebook import some_of
from .keys import Identity, identities, sentence_keys
from .marks import Mark
from .sheets import shown_sentence

_NOT_A_WORD = re.compile(r"[\W_]+")


def locate(marks: Sequence[Mark], corpus: Corpus) -> tuple[list[Mark], dict[Identity, int]]:
    """Give the marks, keyed as the table is today, and each one's request. One that has a label must be there."""
    known = identities(corpus.requests) if marks else []
    copies: dict[str, dict[int, int]] = {}
    for index, (digest, copy) in enumerate(known):
        copies.setdefault(digest, {})[copy] = index
    if strays := [mark for mark in marks if mark.key.request.digest not in copies]:
        moved = _by_their_words(strays, corpus.requests, known)
        marks = [moved.get(id(mark), mark) for mark in marks]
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
        if not index_of:
            cause = f"no request of {marks[0].file} is in {corpus.name} as it was labelled"
            raise InputError(cause, "give the table and the text column that it was drawn from")
        named = some_of((_name_lost(rows, corpus.requests) for rows in lost.values()), len(lost))
        cause = f"text has changed in {corpus.name} since it was labelled: {named}"
        raise InputError(cause, "restore the text, or clear the labels in those rows")
    return list(marks), index_of


def _by_their_words(marks: Sequence[Mark], requests: Sequence[Request], known: Sequence[Identity]) -> dict[int, Mark]:
    """Splitting a table into sentences drops the markup between them, which changes a digest and no sentence."""
    by_request: dict[Identity, list[Mark]] = {}
    for mark in marks:
        by_request.setdefault(mark.key.request, []).append(mark)
    index_of = {
        tuple(words_of(shown_sentence(sentence)) for sentence in request.sentences if sentence.strip()): index
        for index, request in enumerate(requests)
    }
    moved: dict[int, Mark] = {}
    for identity, own in by_request.items():
        shown = dict(sorted((mark.key, words_of(mark.cells()["sentence"])) for mark in own))
        if len(shown) == own[0].key.sentences and (index := index_of.get(tuple(shown.values()))) is not None:
            today = sentence_keys(requests[index], known[index]._replace(copy=identity.copy))
            keys = dict(zip(shown, today.values(), strict=True))
            moved |= {id(mark): replace(mark, key=keys[mark.key]) for mark in own}
    return moved


def words_of(sentence: str) -> str:
    return _NOT_A_WORD.sub("", sentence)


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
