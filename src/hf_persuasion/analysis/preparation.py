"""What every analysis of outcomes does first: drop text written afterwards, and say what may mislead."""

from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ..data.dialogues import one_side
from ..data.giveaways import check_context
from ..data.request import Corpus, Request
from ..models.afterwords import afterword_mask
from ..models.reasons import NOT_ENGLISH, UNLIKE
from ..phrasing import counted
from .nouns import DEFAULT_NOUNS, Nouns

if TYPE_CHECKING:
    from ..models.configuration_persuasion import PersuasionConfig
    from ..models.pipeline_persuasion import PersuasionPipeline

_TRIED = 300


def as_remembered(requests: list[Request], corpus: Corpus, config: "PersuasionConfig") -> list[Request]:
    """These of the corpus's requests as a model's record would know them: by the side that the model learned."""
    whole = corpus.whole or corpus
    spelling = {name.casefold(): name for request in whole.requests for name in request.speakers or ()}
    known = one_side(replace(whole, speaker=spelling.get((config.speaker or "").casefold()))).requests
    of_request = dict(zip(map(id, corpus.requests), known, strict=True))
    return [of_request[id(request)] for request in requests]


def unlike_the_labels(config: "PersuasionConfig", multi_label: bool, nouns: Nouns) -> str | None:
    """Why a model's tags are another kind of thing than the labels, if so. They can then only be a hint to those."""
    if config.unit == "sentence" and nouns.unit != "sentence":
        return f"tags sentences, not whole {nouns.units}"
    if config.speaker and nouns.has_speakers and config.speaker.casefold() != (nouns.side or "").casefold():
        return f"learned only what “{config.speaker}” says"
    return f"gives a {nouns.unit} one strategy, not several" if multi_label and not config.multi_label else None


def outcomes_in_tags(pipe: "PersuasionPipeline", requests: list[Request]) -> np.ndarray:
    """The requests whose outcomes the tagger may have learned: any, if it could have and has lost its record."""
    from ..judging.training_rows import was_seen

    # The joint loss needs the hierarchical model's recurrent request level.
    could = getattr(pipe.model.config, "request_layer", None) == "gru"
    return was_seen(pipe, requests, "tagger") | (could and lost_record(pipe))


def lost_record(pipe: "PersuasionPipeline") -> bool:
    """Whether a model learned from outcomes, and cannot say whose."""
    from ..judging.training_rows import TrainingRows

    return "outcome" in pipe.model.config.evidence and not TrainingRows.of(pipe).known


def written_before(requests: list[Request], notes: list[str], nouns: Nouns = DEFAULT_NOUNS) -> list[np.ndarray]:
    """Mark each request's sentences that were there before its outcome, and note how many were not."""
    kept = [~np.array(afterword_mask(request.sentences), dtype=bool) for request in requests]
    if later := [int((~mask).sum()) for mask in kept if not mask.all()]:
        notes.append(
            f'Text written after the outcome, such as "EDIT: funded!", is left out of what goes with the outcome: '
            f"{counted(sum(later), nouns.unit)} in {counted(len(later), nouns.whole)}."
        )
    return kept


def context_notes(requests: list[Request]) -> list[str]:
    return [f"Take care: {warning}" for warning in check_context(requests)]


def cluster_note(clusters: np.ndarray, nouns: Nouns) -> list[str]:
    largest = int(np.bincount(clusters).max())
    if largest <= max(len(clusters) / 10, 20):
        return []
    return [
        f"Shared texts or groups link the {len(clusters):,} {nouns.wholes} into "
        f"{counted(len(np.unique(clusters)), 'independent piece')} of evidence, the largest of {largest:,}. "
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
    speakers = request.speakers and list(compress(request.speakers, kept))
    return replace(request, sentences=sentences, strategies=tags, coders=None, speakers=speakers)
