"""Suggests up to three edits to a draft, and claims a gain only where a confirmed finding backs one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import tee
from typing import Any

import numpy as np

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Reader, ReadOptions
from ...data.request import Request, Row
from ...data.writers import table_output, write_content
from ...files import PathLike
from ...models.pipeline_persuasion import PersuasionPipeline, Result
from ...progress import progress
from ..result_columns import extended_table
from ..tagging import Job, jobs
from ..training_rows import honest_results
from .advisor import MAX_SUGGESTIONS, Advisor
from .edits import apply_edit
from .elements import score_unless_unfinished

__all__ = ["MAX_SUGGESTIONS", "apply_edit", "diff", "suggest", "suggest_for_table", "suggest_to_file"]

MAX_SENTENCES, MAX_LENGTH = 100, 20_000

_COLUMNS = {"persuasion_score": float, "persuasion_suggestions": None, "persuasion_note": str, "persuasion_advice": str}

_MIN_FAMILIAR_SHARE = 0.6
_WORD = re.compile(r"[^\W\d_]{2,}")


def suggest(draft: str | Mapping[str, Any], model: Model = DEFAULT_MODEL, *, device: Any = None) -> Result:
    """Give {"score", "suggestions", "note"}. Pass a loaded pipeline as `model` to suggest for many drafts.

    A suggestion is {"kind", "text", "score_change", "reason", "edit", "finding"}. `score_change` is the effect of a
    finding confirmed on held-out requests, or None. `apply_edit` places its `edit` in a text that has changed since.
    """
    return next(_suggest_each([draft], as_pipeline(model, device)))


def suggest_for_table(reader: Reader, pipe: PersuasionPipeline) -> Iterator[tuple[Job, Result]]:
    mine, ahead = tee(jobs(reader, pipe.model.config))
    return zip(mine, _suggest_each((job.request for job in ahead), pipe), strict=True)


def suggest_to_file(
    data: Any,
    output: PathLike,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    device: Any = None,
    overwrite: bool = False,
) -> None:
    output = table_output(output, inputs=[data], overwrite=overwrite)
    pipe, reader = as_pipeline(model, device), Reader(data, read)
    rows = (
        (number, row | _cells(result))
        for job, result in progress(suggest_for_table(reader, pipe), "Suggesting", unit=" requests")
        for number, row in job.entry.rows
    )
    write_content(output, extended_table(reader, _COLUMNS, rows))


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


def describe_edit(edit: Row) -> str:
    if edit["kind"] == "add":
        return f"Add “{edit['sentence']}”"
    side = "before" if edit["before"] else "after"
    return f"Move “{edit['sentence']}” {side} “{edit[side]}”"


def _cells(result: Result) -> Row:
    plain = "\n".join(f"{describe_edit(offer['edit'])} {offer['reason']}" for offer in result["suggestions"])
    return dict(zip(_COLUMNS, (*result.values(), plain or None), strict=True))


def _suggest_each(drafts: Iterable[Any], pipe: PersuasionPipeline) -> Iterator[Result]:
    advisor = Advisor(pipe.model.config)
    requests, ahead = tee(_as_running_text(draft, pipe) for draft in drafts)
    for request, result in zip(requests, honest_results(pipe, ahead, top_k=2), strict=True):
        text, suggestions = request["text"], []
        if len(result["sentences"]) > MAX_SENTENCES or len(text) > MAX_LENGTH:
            remark = f"Declined: the draft has more than {MAX_SENTENCES} sentences or {MAX_LENGTH:,} characters."
        elif not result["sentences"]:
            remark = None
        elif familiar_share(text, pipe) < _MIN_FAMILIAR_SHARE:
            remark = "Declined: the model knows too few of these words."
        else:
            suggestions = advisor.advise(text, result["sentences"])
            remark = advisor.note(suggestions)
        score, why = score_unless_unfinished(text, result)
        yield {"score": score, "suggestions": suggestions, "note": " ".join(filter(None, (why, remark))) or None}


def _as_running_text(draft: Any, pipe: PersuasionPipeline) -> Row:
    """Edits are placed by our rules for sentences, so the draft's tags must follow them too."""
    if isinstance(draft, str):
        return {"text": draft, "context": None}
    pipe.parse(draft)
    return {"text": draft_text(draft), "context": draft.get("context")}
