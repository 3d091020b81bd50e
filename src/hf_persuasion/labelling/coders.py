"""Compares coders' sheets, and lists the sentences that they disagree on."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..data.formats import quoted
from ..data.reader import ReadOptions
from ..data.reader.votes import REJECTED
from ..data.request import Label, Row, codes_of, in_label_order
from ..data.writers import table_output
from ..errors import InputError
from ..files import PathLike
from .accidents import TOO_GOOD, refuse_accidents
from .codebook import Codebook
from .keys import Key
from .layout import write_sheet
from .marks import Mark, Marks, as_list, read_marks, written
from .reliability import summarise
from .sheets import TO_SETTLE
from .study import Study

# More coders than this share one column on the sheet of disagreements.
_CODER_COLUMNS = 6

_Labels = Mapping[Key, Mapping[str, Label | None]]


@dataclass
class Agreement:
    """`summary` is described in `reliability.summarise`. `disagreements` are the rows that are still to settle."""

    summary: dict[str, Any]
    coders: list[str]
    disagreements: list[Row]
    notes: list[str]
    study: Study


def agreement(
    sheets: Any,
    output: PathLike | None = None,
    read: ReadOptions | None = None,
    *,
    codebook: Any = None,
    overwrite: bool = False,
) -> Agreement:
    """Measure the coders of several sheets, or of one export. Settled labels are no coder's, and do not count."""
    sheets = as_list(sheets)
    out = None if output is None else table_output(output, inputs=[codebook, *sheets], overwrite=overwrite)
    found = read_marks(sheets, codebook, read)
    refuse_accidents(found.marks)
    study = found.study
    votes: dict[Key, dict[str, Mark]] = {}
    settled: dict[Key, list[Mark]] = {}
    for mark in found.marks:
        if mark.settles and mark.label:
            settled.setdefault(mark.key, []).append(mark)
        elif _vote(mark):
            votes.setdefault(mark.key, {})[mark.coder] = mark
    labels = {key: {coder: _vote(mark) for coder, mark in marks.items()} for key, marks in votes.items()}
    asked = {(k.request.digest, c): m.asked for k, marks in votes.items() for c, m in marks.items() if m.asked}
    summary = summarise(((key.request.digest, own) for key, own in labels.items()), found.codes, asked)
    if summary is None:
        raise _nothing_shared(found)
    coders = list(dict.fromkeys(coder for own in labels.values() if len(own) > 1 for coder in own))

    questions = {key: _question(marks.values(), settled.get(key, []), study) for key, marks in votes.items()}
    rows = []
    unsettled = (next(iter(marks.values())) for key, marks in votes.items() if questions[key] is not None)
    for mark in sorted(unsettled, key=lambda mark: (_number(mark), mark.key)):
        cells = _vote_cells(labels[mark.key], coders) | (questions[mark.key] or {})
        rows.append({"request": _number(mark), **mark.cells(), **cells, "drawn": TO_SETTLE})
    if out and rows:
        offered = found.codebook or Codebook({}).of_codes(found.codes or _codes_in(labels, study))
        write_sheet(out, rows, offered, study, list(cells))

    notes = _copies(labels, coders)
    if alone := len(votes) - summary["sentences"]:
        notes.append(f"Left out {alone:,} {study.noun}s that only one coder labelled.")
    if absent := sorted({mark.coder for mark in found.marks if not mark.settles} - set(coders)):
        notes.append(f"No labelled {study.noun} is shared by {', '.join(absent)}.")
    if lacking := [code for code in found.codes if any(code not in own for own in set(asked.values()))]:
        notes.append(
            f"Not every sheet has a column for {quoted(lacking)}. Only those that have one are compared in it."
        )
    if done := sum(_question(marks.values(), [], study) is not None for marks in votes.values()) - len(rows):
        notes.append(f"Of the disagreements, {done:,} are settled. The figures are from before that.")
    return Agreement(summary, coders, rows, notes, study)


def _vote(mark: Mark) -> Label | None:
    return mark.label or mark.ballot


def _question(votes: Collection[Mark], settled: list[Mark], study: Study) -> Row | None:
    """None if there is nothing to settle. Of several codes, the cells that say which are agreed and which are not."""
    if not study.multi_label:
        return {} if len(set(map(_vote, votes))) > 1 and not settled else None
    closed = {code for mark in settled for code in mark.asked or ()}
    agreed: list[str] = []
    disputed: list[str] = []
    for code in in_label_order(map(_vote, votes)):
        if code not in (*closed, REJECTED):
            answers = (code in codes_of(_vote(mark)) for mark in votes if code in (mark.asked or [code]))
            (agreed if all(answers) else disputed).append(code)
    return {"agreed": written(tuple(agreed)) or None, "disputed": written(tuple(disputed))} if disputed else None


def _codes_in(labels: _Labels, study: Study) -> list[str]:
    used = {code for own in labels.values() for label in own.values() for code in codes_of(label)}
    # Whoever settles a rejection needs a code for it.
    return sorted(used - {REJECTED} | ({"other"} if REJECTED in used and not study.multi_label else set()))


def _number(mark: Mark) -> int:
    return mark.pick.number if mark.pick else mark.row


def _vote_cells(labels: Mapping[str, Label | None], coders: list[str]) -> Row:
    if len(coders) <= _CODER_COLUMNS:
        return {f"by {coder}": written(labels.get(coder)) for coder in coders}
    counts = Counter(labels.values()).most_common()
    return {"by the coders": ", ".join(f"{written(label)} ({times})" for label, times in counts)}


def _copies(votes: _Labels, coders: list[str]) -> list[str]:
    notes = []
    for one, two in combinations(coders[:_CODER_COLUMNS], 2):
        same = [labels[one] == labels[two] for labels in votes.values() if one in labels and two in labels]
        if len(same) >= TOO_GOOD and all(same):
            notes.append(f"{one} and {two} agree on every row. Check that one is not a copy of the other.")
    return notes


def _nothing_shared(found: Marks) -> InputError:
    marks = found.marks
    counts = {mark.coder: 0 for mark in marks if not mark.settles}
    counts |= Counter(mark.coder for mark in marks if mark.label and not mark.settles)
    labelled = ", ".join(f"{coder} labelled {count:,}" for coder, count in list(counts.items())[:8])
    return InputError(
        f"no {found.study.noun} has labels from two coders ({labelled or 'nobody labelled any'})",
        "give two filled copies of one sheet, or an export that names its coders",
    )
