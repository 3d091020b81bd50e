"""Says what a draft does and lacks, and suggests up to three edits. Only a confirmed finding claims a gain."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Reader, ReadOptions
from ...data.request import Request, Row
from ...data.writers import table_output, write_content
from ...errors import InputError
from ...files import PathLike
from ...judging.training_rows import honest_results
from ...models.pipeline_persuasion import PersuasionPipeline, Result
from ...models.reasons import ALL_AFTERWORDS, TOO_SHORT, UNLIKE, notes
from ...progress import progress
from ..result_columns import extended_table
from ..tagging import ScoringJob, jobs
from . import wording
from .advisor import MAX_SUGGESTIONS, Advice, Advisor
from .draft import TOP_K
from .edits import aligned, apply_edit
from .elements import score_unless_unfinished
from .points import GENRES

__all__ = ["GENRES", "MAX_SUGGESTIONS", "apply_edit", "diff", "suggest", "suggest_for_table", "suggest_to_file"]

MAX_SENTENCES, MAX_LENGTH = 100, 20_000

_COLUMNS: dict[str, type | None] = {
    "persuasion_score": float,
    "persuasion_suggestions": None,
    "persuasion_note": str,
    "persuasion_advice": str,
    "persuasion_not_found": str,
    "persuasion_checklist": None,
}
_NO_GRADE = "A useful sentence can still lower the score, which is not a grade."


def suggest(
    draft: str | Mapping[str, Any], model: Model = DEFAULT_MODEL, *, genre: str | None = None, device: Any = None
) -> Result:
    """Give {"score", "suggestions", "genre", "checklist", "note"}, and its halves "score_note" and "advice_note".

    Pass a loaded pipeline as `model` to suggest for many drafts. `genre` is guessed unless it is given.

    A point of the checklist is {"about", "point", "found", "sentence"}.
    A suggestion is {"kind", "text", "score_change", "reason", "edit", "finding"}. `score_change` is the effect of a
    finding confirmed on held-out requests, or None. `apply_edit` places its `edit` in a text that has changed since.
    """
    return next(_suggest_each([draft], as_pipeline(model, device), genre))


def suggest_for_table(
    reader: Reader, pipe: PersuasionPipeline, genre: str | None = None
) -> Iterator[tuple[ScoringJob, Result]]:
    mine, ahead = tee(jobs(reader, pipe.model.config))
    return zip(mine, _suggest_each((job.request for job in ahead), pipe, genre), strict=True)


def suggest_to_file(
    data: Any,
    output: PathLike,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    genre: str | None = None,
    device: Any = None,
    overwrite: bool = False,
) -> None:
    output = table_output(output, inputs=[data], overwrite=overwrite)
    pipe, reader = as_pipeline(model, device), Reader(data, read)
    rows = (
        (number, row | _cells(result))
        for job, result in progress(suggest_for_table(reader, pipe, genre), "Suggesting", unit=" requests")
        for number, row in job.entry.rows
    )
    write_content(output, extended_table(reader, _COLUMNS, rows))


def draft_text(draft: str | Mapping[str, Any]) -> str:
    return draft if isinstance(draft, str) else draft.get("text") or " ".join(draft.get("sentences") or ())


def diff(before: str, after: str) -> list[tuple[str, str]]:
    """Give each sentence with "-" if it goes, "+" if it comes, or " " if it stays."""
    old, new = Request.from_text(before).sentences, Request.from_text(after).sentences
    return [(mark, (new if mark == "+" else old)[index]) for mark, index in aligned(old, new)]


def describe_edit(edit: Row) -> str:
    if edit["kind"] == "add":
        return f"Add “{edit['sentence']}”"
    side = "before" if edit["before"] else "after"
    return f"Move “{edit['sentence']}” {side} “{edit[side]}”"


def _cells(result: Result) -> Row:
    plain = "\n".join(f"{describe_edit(offer['edit'])} {offer['reason']}" for offer in result["suggestions"])
    not_found = "; ".join(own["point"] for own in result["checklist"] if not own["found"])
    cells = (result["score"], result["suggestions"], result["note"], plain or None, not_found or None)
    return dict(zip(_COLUMNS, (*cells, result["checklist"]), strict=True))


def _suggest_each(drafts: Iterable[Any], pipe: PersuasionPipeline, genre: str | None = None) -> Iterator[Result]:
    if genre is not None and genre not in GENRES:
        raise InputError(f"there is no genre {genre!r}", f"choose {', '.join(GENRES)}", "genre", list(GENRES))
    advisor = Advisor(pipe.model.config)
    reason_of = {note: reason for reason, note in notes(pipe.model.config).items()}
    # Format 1 and a tagger without outcomes do not say whether a text is like those that they learned from.
    tells = pipe.model.familiarity is not None and pipe.model.config.outcome is not None
    requests, ahead = tee(_as_running_text(draft, pipe) for draft in drafts)
    for request, result in zip(requests, honest_results(pipe, ahead, top_k=TOP_K), strict=True):
        text = request["text"]
        reason = reason_of.get(result["note"])
        read_as, checklist, suggestions, remark = _advice(text, result, reason, advisor, tells, genre)
        score, why = score_unless_unfinished(text, result)
        if score is not None and any(offer["score_change"] is None for offer in suggestions):
            remark = _joined(remark, _NO_GRADE)
        yield {
            "score": score,
            "suggestions": suggestions,
            "note": _joined(why, remark),
            "genre": read_as,
            "checklist": checklist,
            "score_note": why,
            "advice_note": remark,
        }


def _advice(text: str, result: Result, reason: int | None, advisor: Advisor, tells: bool, genre: str | None) -> Advice:
    if len(result["sentences"]) > MAX_SENTENCES or len(text) > MAX_LENGTH:
        return Advice.none(f"Declined: the draft has more than {MAX_SENTENCES} sentences or {MAX_LENGTH:,} characters.")
    if not result["sentences"] or reason == ALL_AFTERWORDS:
        return Advice.none()
    # A model for any appeal has no setting of its own, unless it scores one.
    familiar = reason not in (TOO_SHORT, *UNLIKE) and (tells or not advisor.tags_any_appeal)
    if not tells and not (wording.is_english(text) if advisor.voice_is_usual else any(map(str.isalpha, text))):
        return Advice.none("Declined: this does not read as a request in the model's language.")
    if not familiar and not wording.is_english(text):
        return Advice.none()
    return advisor.advise(text, result["sentences"], familiar, genre)


def _joined(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None


def _as_running_text(draft: Any, pipe: PersuasionPipeline) -> Row:
    """Edits are placed by our rules for sentences, so the draft's tags must follow them too."""
    if isinstance(draft, str):
        return {"text": draft, "context": None}
    pipe.parse(draft)
    return {"text": draft_text(draft), "context": draft.get("context")}
