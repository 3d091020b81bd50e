"""Says what a draft does and lacks, and suggests up to three edits. Only a confirmed finding claims a gain."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from itertools import tee
from typing import Any

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.reader import Entry, Reader, ReadOptions
from ...data.request import Request, Row
from ...data.shards import Shard
from ...data.writers import Content, table_output, write_content
from ...data.writers.frame import as_table, check_one_destination, to_frame
from ...errors import InputError
from ...files import PathLike
from ...judging.training_rows import honest_results
from ...models.pipeline_persuasion import PersuasionPipeline, Result
from ...models.reasons import ALL_AFTERWORDS, NO_DIALOGUE, TOO_SHORT, UNLIKE, notes
from ...phrasing import joined
from ..result_columns import extended_table
from ..scoring import Scoring, ScoringJob, jobs, options_for
from . import wording
from .advisor import MAX_SUGGESTIONS, Advice, Advisor
from .edits import aligned, apply_edit
from .elements import why_unfinished
from .points import GENRES

__all__ = ["GENRES", "MAX_SUGGESTIONS", "advised", "apply_edit", "diff", "suggest", "suggest_for_table"]

MAX_SENTENCES, MAX_LENGTH = 100, 20_000
# Advice reads this many of a sentence's likeliest tags.
_TAGS_READ = 3

_COLUMNS: dict[str, type | None] = {
    "persuasion_score": float,
    "persuasion_suggestions": None,
    "persuasion_note": str,
    "persuasion_advice": str,
    "persuasion_not_found": str,
    "persuasion_checklist": None,
}
_WHOLE_MESSAGES = "this model tags whole messages, so it cannot tell which sentence does what, or where one should go"
_NO_GRADE = "A useful sentence can still lower the score, which is not a grade."


def suggest(
    draft: Any,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    output: PathLike | None = None,
    as_frame: bool = False,
    genre: str | None = None,
    device: Any = None,
    overwrite: bool = False,
) -> Any:
    """Give {"score", "suggestions", "genre", "checklist", "note"}, and its halves "score_note" and "advice_note".

    Pass a loaded pipeline as `model` to suggest for many drafts. `genre` is guessed unless it is given.
    With `output` or `as_frame`, `draft` is a table or its file, and every row is written or given as in `analyze`.

    A point of the checklist is {"about", "point", "found", "sentence"}.
    A suggestion is {"kind", "text", "score_change", "reason", "edit", "finding"}. `score_change` is the effect of a
    finding confirmed on held-out requests, or None. `apply_edit` places its `edit` in a text that has changed since.
    """
    check_one_destination(output, as_frame)
    if output is not None:
        output = table_output(output, inputs=[draft], overwrite=overwrite)
        with _advised_table(as_table(draft), as_pipeline(model, device), read, genre) as content:
            return write_content(output, content)
    if as_frame:
        with _advised_table(data := as_table(draft), as_pipeline(model, device), read, genre) as content:
            return to_frame(content, data)
    if read is not None or not isinstance(draft, str | Mapping):
        cause = "suggest takes one draft as text, or a table"
        raise TypeError(f"{cause}; for a table add as_frame=True, or a file's name as output=")
    [result] = advised(as_pipeline(model, device), [draft], genre=genre)
    del result["sentences"]
    return result


def suggest_for_table(
    reader: Reader, pipe: PersuasionPipeline, genre: str | None = None
) -> Iterator[tuple[ScoringJob, Result]]:
    _check_holds_drafts(reader, pipe)
    mine, ahead = tee(jobs(reader, pipe.model.config))
    return zip(mine, advised(pipe, (job.request for job in ahead), genre=genre), strict=True)


def _advised_table(
    data: Any, pipe: PersuasionPipeline, read: ReadOptions | None, genre: str | None
) -> AbstractContextManager[Content]:
    reader = Reader(data, options_for(pipe, read))
    _check_holds_drafts(reader, pipe)
    scoring = Scoring(pipe, partial(advised, genre=genre), _rows)
    return scoring.content(reader, extended_table(reader, _COLUMNS), "Suggesting", Counter(), Shard())


def _check_holds_drafts(reader: Reader, pipe: PersuasionPipeline) -> None:
    if pipe.model.config.unit == "message":
        raise InputError(_WHOLE_MESSAGES, "use analyze or compare, or give one that tags sentences", "model")
    if reader.columns.dialogues:
        cause = f"{reader.table.name} is read as dialogues, and advice is for one writer's draft"
        rows = "give a model of drafts" if pipe.model.config.dialogues else "name no speaker or id column"
        raise InputError(cause, f"use analyze, or {rows} to take each row as a draft")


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


def _rows(entry: Entry, result: Result) -> list[tuple[int, Row]]:
    plain = "\n".join([f"{describe_edit(offer['edit'])} {offer['reason']}" for offer in result["suggestions"]])
    not_found = "; ".join([own["point"] for own in result["checklist"] if not own["found"]])
    cells = (result["score"], result["suggestions"], result["note"], plain or None, not_found or None)
    ours = dict(zip(_COLUMNS, (*cells, result["checklist"]), strict=True))
    return [(number, row | ours) for number, row in entry.rows]


def advised(
    pipe: PersuasionPipeline,
    drafts: Iterable[Any],
    counts: Counter[str] | None = None,
    genre: str | None = None,
    explain: bool = False,
) -> Iterator[Result]:
    """The pipeline's result for each draft, with all that `suggest` gives."""
    if genre is not None and genre not in GENRES:
        raise InputError(f"there is no genre {genre!r}", f"choose {', '.join(GENRES)}", "genre", list(GENRES))
    advisor = Advisor(pipe.model.config)
    reason_of = {note: reason for reason, note in notes(pipe.model.config).items()}
    # Format 1 and a tagger without outcomes do not say whether a text is like those that they learned from.
    tells = pipe.model.familiarity is not None and pipe.model.config.outcome is not None
    requests, ahead = tee(_as_running_text(draft, pipe) for draft in drafts)
    results = honest_results(pipe, ahead, top_k=None if pipe.model.config.multi_label else _TAGS_READ, explain=explain)
    for request, result in zip(requests, results, strict=True):
        text = request["text"]
        reason = reason_of.get(result["note"])
        read_as, checklist, suggestions, remark = _advice(text, result, reason, advisor, tells, genre)
        why = advisor.why_no_score(read_as) or why_unfinished(text)
        if pipe.model.config.dialogues and result["score"] is not None:
            why = NO_DIALOGUE
        score, why = (None, why) if why else (result["score"], result["note"])
        if score is not None and any(offer["score_change"] is None for offer in suggestions):
            remark = joined(remark, _NO_GRADE)
        yield result | {
            "score": score,
            "suggestions": suggestions,
            "note": joined(why, remark) or None,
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
    if advisor.unit == "message":
        return Advice.none(f"Declined: {_WHOLE_MESSAGES}.")
    # A model for any appeal has no setting of its own, unless it scores one.
    familiar = reason not in (TOO_SHORT, *UNLIKE) and (tells or not advisor.tags_any_appeal)
    if not tells and not (wording.is_english(text) if advisor.voice_is_usual else any(map(str.isalpha, text))):
        return Advice.none("Declined: this does not read as a request in the model's language.")
    if not familiar and not wording.is_english(text):
        return Advice.none()
    return advisor.advise(text, result["sentences"], familiar, genre)


def _as_running_text(draft: Any, pipe: PersuasionPipeline) -> Row:
    """Edits are placed by our rules for sentences, so the draft's tags must follow them too."""
    if isinstance(draft, str):
        return {"text": draft, "context": None}
    pipe.parse(draft)
    return {"text": draft_text(draft), "context": draft.get("context")}
