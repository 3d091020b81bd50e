"""Compares coders' sheets, and lists the sentences that they disagree on."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..data.reader import ReadOptions
from ..data.reader.votes import REJECTED
from ..data.request import Row
from ..data.writers import table_output
from ..errors import InputError
from ..files import PathLike
from .accidents import TOO_GOOD, refuse_accidents
from .codebook import Codebook
from .keys import Key
from .marks import Mark, as_list, read_marks
from .reliability import summarise
from .sheets import TO_SETTLE
from .workbook import write_sheet

# More coders than this share one column on the sheet of disagreements.
_CODER_COLUMNS = 6


@dataclass
class Agreement:
    """`summary` is described in `reliability.summarise`. `disagreements` are the rows that are still to settle."""

    summary: dict[str, Any]
    coders: list[str]
    disagreements: list[Row]
    notes: list[str]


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
    settled = {mark.key for mark in found.marks if mark.settles and mark.label}
    votes: dict[Key, dict[str, str]] = {}
    first: dict[Key, Mark] = {}
    for mark in found.marks:
        if (vote := mark.label or mark.ballot) and not mark.settles:
            votes.setdefault(mark.key, {})[mark.coder] = vote
            first.setdefault(mark.key, mark)
    summary = summarise(((key.request.digest, labels) for key, labels in votes.items()), found.codes)
    if summary is None:
        raise _nothing_shared(found.marks)
    coders = list(dict.fromkeys(coder for labels in votes.values() if len(labels) > 1 for coder in labels))

    disputed = [key for key, labels in votes.items() if len(set(labels.values())) > 1]
    unsettled = sorted((first[key] for key in disputed if key not in settled), key=lambda m: (_number(m), m.key))
    rows = [
        {"request": _number(mark), **mark.cells(), **_vote_cells(votes[mark.key], coders), "drawn": TO_SETTLE}
        for mark in unsettled
    ]
    if out and rows:
        codes = found.codes or _codes_in(votes)
        write_sheet(out, rows, found.codebook or Codebook(dict.fromkeys(codes, "")), list(_vote_cells({}, coders)))

    notes = _copies(votes, coders)
    if alone := len(votes) - summary["sentences"]:
        notes.append(f"Left out {alone:,} sentences that only one coder labelled.")
    if absent := sorted({mark.coder for mark in found.marks if not mark.settles} - set(coders)):
        notes.append(f"No labelled sentence is shared by {', '.join(absent)}.")
    if len(disputed) > len(rows):
        notes.append(
            f"Of the disagreements, {len(disputed) - len(rows):,} are settled. The figures are from before that."
        )
    return Agreement(summary, coders, rows, notes)


def _codes_in(votes: dict[Key, dict[str, str]]) -> list[str]:
    """Whoever settles a rejection needs a code for it."""
    return sorted({"other" if vote == REJECTED else vote for labels in votes.values() for vote in labels.values()})


def _number(mark: Mark) -> int:
    return mark.pick.number if mark.pick else mark.row


def _vote_cells(labels: dict[str, str], coders: list[str]) -> Row:
    if len(coders) <= _CODER_COLUMNS:
        return {f"by {coder}": labels.get(coder) for coder in coders}
    return {"by the coders": ", ".join(f"{label} ({times})" for label, times in Counter(labels.values()).most_common())}


def _copies(votes: dict[Key, dict[str, str]], coders: list[str]) -> list[str]:
    notes = []
    for one, two in combinations(coders[:_CODER_COLUMNS], 2):
        same = [labels[one] == labels[two] for labels in votes.values() if one in labels and two in labels]
        if len(same) >= TOO_GOOD and all(same):
            notes.append(f"{one} and {two} agree on every sentence. Check that one is not a copy of the other.")
    return notes


def _nothing_shared(marks: list[Mark]) -> InputError:
    counts = {mark.coder: 0 for mark in marks if not mark.settles}
    counts |= Counter(mark.coder for mark in marks if mark.label and not mark.settles)
    labelled = ", ".join(f"{coder} labelled {count:,}" for coder, count in list(counts.items())[:8])
    return InputError(
        f"no sentence has labels from two coders ({labelled or 'nobody labelled any'})",
        "give two filled copies of one sheet, or an export that names its coders",
    )
