"""What every analysis of outcomes does first: drop text written afterwards, and say what may mislead."""

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ..data.request import Request
from ..models.afterwords import afterword_mask
from ..models.reasons import NOT_ENGLISH, UNLIKE
from ..phrasing import counted

if TYPE_CHECKING:
    from ..models.pipeline_persuasion import PersuasionPipeline

_TRIED = 300


def written_before(requests: list[Request], notes: list[str]) -> list[np.ndarray]:
    """Mark each request's sentences that were there before its outcome, and note how many were not."""
    kept = [~np.array(afterword_mask(request.sentences), dtype=bool) for request in requests]
    if later := [int((~mask).sum()) for mask in kept if not mask.all()]:
        notes.append(
            f'Text written after the outcome, such as "EDIT: funded!", is left out of what goes with the outcome: '
            f"{counted(sum(later), 'sentence')} in {counted(len(later), 'request')}."
        )
    return kept


def cluster_note(clusters: np.ndarray) -> list[str]:
    largest = int(np.bincount(clusters).max())
    if largest <= max(len(clusters) / 10, 20):
        return []
    return [
        f"{largest:,} requests are linked by shared texts or groups, so they count as one piece of evidence. "
        "That widens the intervals."
    ]


def unfamiliar_note(pipe: "PersuasionPipeline", requests: list[Request]) -> list[str]:
    """For requests whose tags nothing corrects."""
    tried = [{"sentences": request.sentences} for request in requests[:: len(requests) // _TRIED + 1]]
    # A tagger for any appeal learned from much more than the requests that its score did.
    unlike = (NOT_ENGLISH,) if pipe.model.config.evidence.get("any_appeal") else UNLIKE
    if not tried or np.isin(pipe.predictions(tried).reasons, unlike).mean() < 0.5:
        return []
    return ["Most of this text is unlike what the model learned from, so its tags may mean little."]


def cut_to(request: Request, kept: np.ndarray) -> Request:
    if kept.all():
        return request
    sentences, tags = list(compress(request.sentences, kept)), list(compress(request.tags, kept))
    return replace(request, sentences=sentences, strategies=tags, coders=None)
