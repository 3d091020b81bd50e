"""Suggests up to three edits to a draft, and claims a gain only where a confirmed finding backs one."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import tee
from typing import Any

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Reader, ReadOptions
from ...data.request import Request, Row
from ...data.writers import table_output, write_content
from ...files import PathLike
from ...judging.training_rows import honest_results
from ...models.pipeline_persuasion import PersuasionPipeline, Result
from ...models.reasons import ALL_AFTERWORDS, TOO_SHORT, UNLIKE, notes
from ...progress import progress
from ..result_columns import extended_table
from ..tagging import ScoringJob, jobs
from . import wording
from .advisor import MAX_SUGGESTIONS, Advisor
from .edits import apply_edit
from .elements import score_unless_unfinished

__all__ = ["MAX_SUGGESTIONS", "apply_edit", "diff", "suggest", "suggest_for_table", "suggest_to_file"]

MAX_SENTENCES, MAX_LENGTH = 100, 20_000

_COLUMNS: dict[str, type | None] = {
    "persuasion_score": float,
    "persuasion_suggestions": None,
    "persuasion_note": str,
    "persuasion_advice": str,
}


def suggest(draft: str | Mapping[str, Any], model: Model = DEFAULT_MODEL, *, device: Any = None) -> Result:
    """Give {"score", "suggestions", "note"}. Pass a loaded pipeline as `model` to suggest for many drafts.

    A suggestion is {"kind", "text", "score_change", "reason", "edit", "finding"}. `score_change` is the effect of a
    finding confirmed on held-out requests, or None. `apply_edit` places its `edit` in a text that has changed since.
    """
    return next(_suggest_each([draft], as_pipeline(model, device)))


def suggest_for_table(reader: Reader, pipe: PersuasionPipeline) -> Iterator[tuple[ScoringJob, Result]]:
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
    reason_of = {note: reason for reason, note in notes(pipe.model.config).items()}
    # Format 1 and a tagger without outcomes do not say whether a text is like those that they learned from.
    tells = pipe.model.familiarity is not None and pipe.model.config.outcome is not None
    requests, ahead = tee(_as_running_text(draft, pipe) for draft in drafts)
    for request, result in zip(requests, honest_results(pipe, ahead, top_k=2), strict=True):
        text = request["text"]
        suggestions, remark = _advice(text, result, reason_of.get(result["note"]), advisor, tells)
        score, why = score_unless_unfinished(text, result)
        yield {"score": score, "suggestions": suggestions, "note": " ".join(filter(None, (why, remark))) or None}


def _advice(
    text: str, result: Result, reason: int | None, advisor: Advisor, tells: bool
) -> tuple[list[Row], str | None]:
    if len(result["sentences"]) > MAX_SENTENCES or len(text) > MAX_LENGTH:
        return [], f"Declined: the draft has more than {MAX_SENTENCES} sentences or {MAX_LENGTH:,} characters."
    if not result["sentences"] or reason == ALL_AFTERWORDS:
        return [], None
    familiar = reason not in (TOO_SHORT, *UNLIKE)
    if not familiar and not (advisor.voice_is_usual and wording.is_own_request(text) and wording.is_english(text)):
        return [], None
    if not tells and not (wording.is_english(text) if advisor.voice_is_usual else any(map(str.isalpha, text))):
        return [], "Declined: this does not read as a request in the model's language."
    suggestions = advisor.advise(text, result["sentences"], familiar)
    return suggestions, advisor.note(suggestions, familiar)


def _as_running_text(draft: Any, pipe: PersuasionPipeline) -> Row:
    """Edits are placed by our rules for sentences, so the draft's tags must follow them too."""
    if isinstance(draft, str):
        return {"text": draft, "context": None}
    pipe.parse(draft)
    return {"text": draft_text(draft), "context": draft.get("context")}
