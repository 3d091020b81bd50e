"""Suggests up to three edits to a draft, ranked by the change in the model's score."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import Any

import numpy as np

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Reader, ReadOptions
from ...data.request import Request, Row
from ...data.writers import chunks, write_rows
from ...files import PathLike
from ...models.pipeline_persuasion import PersuasionPipeline, Result
from ...models.splitter import MAX_CHARACTERS
from ...progress import progress
from ..tagging import Job, jobs
from .edit_rules import Draft, Edit

MAX_SUGGESTIONS = 3
MAX_SENTENCES = 100
RESULT_COLUMNS = ("persuasion_score", "persuasion_suggestions", "persuasion_note")

# A point of probability, or this share of a predicted amount.
_MIN_GAIN = 0.01
_MAX_CANDIDATES = 120
_DRAFTS_AT_ONCE = 32
_MIN_FAMILIAR_SHARE = 0.6
_NO_GAIN = "No edit is worth making: none that is safe raises the model's score noticeably."
_WORD = re.compile(r"[^\W\d_]{2,}")


def suggest(draft: str | Mapping[str, Any], model: Model = DEFAULT_MODEL) -> Result:
    """Give {"score", "suggestions", "note"}; the note says why there are no suggestions, if there are none.

    A suggestion is {"kind", "text", "score_change", "reason"}. Its score change is the model's opinion, not an
    observed gain. Pass a loaded pipeline as `model` to suggest for many drafts.
    """
    return _suggest_together([draft], as_pipeline(model))[0]


def suggest_for_table(reader: Reader, pipe: PersuasionPipeline) -> Iterator[tuple[Job, Result]]:
    for chunk in chunks(jobs(reader, pipe.model.config), _DRAFTS_AT_ONCE):
        yield from zip(chunk, _suggest_together([job.request for job in chunk], pipe), strict=True)


def suggest_to_file(data: Any, output: PathLike, model: Model = DEFAULT_MODEL, read: ReadOptions | None = None) -> None:
    pipe, reader = as_pipeline(model), Reader(data, read)
    rows = (
        (number, row | dict(zip(RESULT_COLUMNS, result.values(), strict=True)))
        for job, result in progress(suggest_for_table(reader, pipe), "Suggesting", unit=" requests")
        for number, row in job.entry.rows
    )
    write_rows(output, reader.columns_with(RESULT_COLUMNS), (row for _, row in reader.in_row_order(rows)))


def draft_text(draft: str | Mapping[str, Any]) -> str:
    return draft if isinstance(draft, str) else draft.get("text") or " ".join(draft.get("sentences") or ())


def diff(before: str, after: str) -> list[tuple[str, str]]:
    """Give each sentence with "-" if it goes, "+" if it comes, or " " if it stays."""
    old, new = Request.from_text(before).sentences, Request.from_text(after).sentences
    lines = []
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines += [(" " if action == "equal" else "-", sentence) for sentence in old[old_start:old_end]]
        lines += [("+", sentence) for sentence in new[new_start:new_end] if action != "equal"]
    return lines


def familiar_share(text: str, pipe: PersuasionPipeline) -> float:
    """The share of the text's words that the model knows whole and, where it records that, met in training."""
    words = _WORD.findall(text)
    if not words:
        return 0.0
    batch = pipe.tokenizer.encode_requests([[f" {word}" for word in words]])
    first = batch.ids[batch.sentences.starts]
    known = (batch.sentences.lengths == 2) & (first != pipe.model.config.unk_token_id)
    if pipe.model.linear is not None:
        known &= pipe.model.linear.idf.cpu().numpy()[first] > 0
    # By letters, so that another language's short words do not pass for English ones.
    return float(np.average(known, weights=[len(word) for word in words]))


def _suggest_together(drafts: Sequence[Any], pipe: PersuasionPipeline) -> list[Result]:
    """The model runs twice in all: on the drafts, and on their edits."""
    config = pipe.model.config
    if config.outcome is None:
        raise ValueError("this model was trained without outcomes, so it cannot rank edits; pass one that has them")
    inputs = [_as_running_text(draft, pipe) for draft in drafts]
    results, candidates = [], []
    for request, original in zip(inputs, pipe(inputs), strict=True):
        note = _reason_to_decline(request["text"], original, pipe)
        results.append({"score": original["score"], "suggestions": [], "note": note})
        candidates.append([] if note else _candidates(Draft(request["text"], original["sentences"]), config.strategies))

    edited = pipe(r | {"text": edit.text} for r, edits in zip(inputs, candidates, strict=True) for edit in edits)
    for result, edits in zip(results, candidates, strict=True):
        if not result["note"]:
            changes = [after["score"] - result["score"] for after in islice(edited, len(edits))]
            needed = _MIN_GAIN * (1 if config.outcome == "binary" else 1 + abs(result["score"]))
            result["suggestions"] = _best(edits, changes, needed)
            result["note"] = None if result["suggestions"] else _NO_GAIN
    return results


def _as_running_text(draft: Any, pipe: PersuasionPipeline) -> Row:
    """Edits are split by our rules, so the draft that they are compared with must be too."""
    pipe.parse(draft)
    return {"text": draft_text(draft), "context": None if isinstance(draft, str) else draft.get("context")}


def _candidates(draft: Draft, strategies: Sequence[str]) -> list[Edit]:
    edits = chain(draft.additions(strategies), draft.deletions(), draft.moves())
    return [edit for edit in islice(edits, _MAX_CANDIDATES) if len(edit.text) <= MAX_CHARACTERS]


def _best(edits: list[Edit], changes: list[float], needed: float) -> list[Row]:
    best: dict[int | str, Row] = {}
    for change, edit in sorted(zip(changes, edits, strict=True), key=lambda pair: -pair[0]):
        if change >= needed:
            best.setdefault(
                edit.subject, {"kind": edit.kind, "text": edit.text, "score_change": change, "reason": edit.reason}
            )
    return list(best.values())[:MAX_SUGGESTIONS]


def _reason_to_decline(text: str, result: Result, pipe: PersuasionPipeline) -> str | None:
    if not result["sentences"]:
        return "The draft is blank."
    if len(result["sentences"]) > MAX_SENTENCES:
        return f"Declined: the draft has more than {MAX_SENTENCES} sentences."
    if familiar_share(text, pipe) < _MIN_FAMILIAR_SHARE:
        return "Declined: the model knows too few of these words. The text may be in another language."
    return None
