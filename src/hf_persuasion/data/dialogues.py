"""Cuts dialogues to the one side that is studied."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from .request import Corpus, Label, Request


def one_side(corpus: Corpus) -> Corpus:
    """Keep what `corpus.speaker` said. Each request keeps its place, and is blank if that side is silent in it.

    Keys and predictions refer to whole dialogues, so those stay at hand as `whole`.
    """
    if corpus.speaker is None or corpus.whole:
        return corpus
    requests = [_cut(request, said_by(request, corpus.speaker)) for request in corpus.requests]
    return replace(corpus, requests=requests, whole=corpus)


def said_by(request: Request, speaker: str | None) -> list[bool]:
    """For each sentence, whether it is studied. `speaker` is spelled as in `Corpus.speaker`."""
    if speaker is None or request.speakers is None:
        return [True] * len(request.sentences)
    return [name == speaker for name in request.speakers]


def _cut(request: Request, kept: Sequence[bool]) -> Request:
    def of_coders(votes: dict[str, list[Label | None]] | None) -> dict[str, list[Label | None]] | None:
        cut = {coder: list(compress(labels, kept)) for coder, labels in (votes or {}).items()}
        return {coder: labels for coder, labels in cut.items() if any(labels)} or None

    return replace(
        request,
        sentences=list(compress(request.sentences, kept)),
        strategies=list(compress(request.strategies or (), kept)) or None,
        speakers=request.speakers and list(compress(request.speakers, kept)),
        coders=of_coders(request.coders),
        ballots=of_coders(request.ballots),
        outcome=request.outcome if any(kept) else None,
        written=None,
    )
