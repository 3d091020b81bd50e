"""Refuses sets of labels that read well and yet cannot be what they seem."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise
from math import comb, factorial, prod
from pathlib import Path

from ..data.request import Label, Request, codes_of
from ..errors import InputError
from .keys import Identity, Key, spans_of
from .marks import Mark
from .ticks import title_of

# Two people working apart do not agree on this many sentences without a slip.
TOO_GOOD = 50
# The chance that a sheet filled in good faith is taken for a sorted one.
_FALSE_ALARMS = 1e-6


def refuse_accidents(marks: Sequence[Mark]) -> None:
    _refuse_copies(marks)
    _refuse_sorted_labels(marks)


def _refuse_copies(marks: Sequence[Mark]) -> None:
    """Files that stand for coders of their own must differ. Those that name their coders are believed."""
    files: dict[str, dict[Key, Label]] = {}
    for mark in marks:
        if mark.label and not (mark.settles or mark.named):
            files.setdefault(mark.file, {})[mark.key] = mark.label
    for one, two in combinations(files, 2):
        shared = files[one].keys() & files[two].keys()
        same = shared and all(files[one][key] == files[two][key] for key in shared)
        # Where codes are rare, it is no feat to agree on none.
        if same and (
            sum(bool(codes_of(files[one][key])) for key in shared) >= TOO_GOOD or _same_bytes(Path(one), Path(two))
        ):
            raise InputError(
                f"{one} and {two} give the same label to all {len(shared):,} rows that they share, so one is a "
                "copy of the other",
                "give each coder's sheet once; if two people did label them apart, name them in a column 'coder'",
            )


def _same_bytes(one: Path, two: Path) -> bool:
    return one.is_file() and two.is_file() and one.read_bytes() == two.read_bytes()


def _refuse_sorted_labels(marks: Sequence[Mark]) -> None:
    """Requests are drawn in random order, so a label says nothing of the next request's unless labels were moved."""
    sheets: dict[object, dict[int, Mark]] = {}
    for mark in marks:
        if mark.label and mark.pick:
            sheets.setdefault((mark.file, mark.coder, mark.pick.draw), {})[mark.pick.number] = mark
    for one_a_request in sheets.values():
        labels = [one_a_request[number].label for number in sorted(one_a_request)]
        file = one_a_request.popitem()[1].file
        if isinstance(labels[0], tuple):
            for code in sorted({code for label in labels for code in label or ()}):
                if _chance_of_order([code in (label or ()) for label in labels]) < _FALSE_ALARMS:
                    raise _sorted_alone(file, "the ticks come in one block", title_of(code))
        elif _chance_of_order(labels) < _FALSE_ALARMS:
            raise _sorted_alone(file, "the labels come in blocks of one code", "strategy")


def _sorted_alone(file: str, sign: str, column: str) -> InputError:
    return InputError(
        f"in {file}, {sign}, though the requests are in random order. The column {column!r} was sorted by itself or "
        "filled down, and no longer fits the text",
        "undo that, or give the copy from before it",
    )


def _chance_of_order(labels: Sequence[Hashable]) -> float:
    """At most this share of the labels' orders have as few runs."""
    counts, runs = Counter(labels), 1 + sum(a != b for a, b in pairwise(labels))
    if runs > 2 * len(counts):
        return 1.0
    orders = factorial(len(labels)) // prod(map(factorial, counts.values()))
    with_few_runs = factorial(runs) if runs == len(counts) else comb(len(labels), runs - 1) * len(counts) ** runs
    return min(with_few_runs, orders) / orders


def refuse_settled_alone(marks: Sequence[Mark], requests: Sequence[Request], index_of: dict[Identity, int]) -> None:
    """What coders disagreed on is the hardest text, and no sample of anything."""
    coded = {mark.key.request for mark in marks if mark.label and not mark.settles}
    for mark in marks:
        if mark.settles and mark.label and mark.key.request not in coded:
            request = requests[index_of[mark.key.request]]
            if not (request.labelled or request.coders):
                raise InputError(
                    f"{mark.place} settles a disagreement between sheets that are not given",
                    "give the coders' own sheets too",
                    "labels",
                )


def refuse_other_units(marks: Sequence[Mark], request: Request) -> None:
    """Messages and turns are never split or joined anew, as sentences may be."""
    spans = set(spans_of(request))
    if part := next((mark for mark in marks if mark.label and mark.key.span not in spans), None):
        raise InputError(
            f"{part.place} labels more or less text than one message or turn of the table",
            "give that file the table's rows, and its column of speakers if it has one",
        )


def refuse_disputed_table(name: str, verdicts: Sequence[bool]) -> None:
    """`verdicts` say, for each sentence that both a table and a sheet label, whether they agree."""
    if not all(verdicts):
        raise InputError(
            f"{name} has labels of its own, and the sheets disagree with {verdicts.count(False):,} of the "
            f"{len(verdicts):,} that they also label. Whose are the table's labels?",
            "if a machine gave them, name their column with --prediction-column, or leave them out with "
            "--label-column none; if a person did, say so",
            "trust_labels",
        )
