"""Checks that the labels in use can be a codebook, and gives each one spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from statistics import median
from typing import Any, TypeVar, cast

from ..formats import quoted
from ..request import NO_CODE, STRATEGIES, Label, codes_of, several
from ..values import SHEET_ERRORS, cell_key, is_missing

MAX_LABELS = 200
ALLOW = "allow several codes"

_LONGEST_LABEL = 80
# How `datasets` and PyTorch mark an unlabelled item.
_UNLABELLED = ("-1", "-100", "[]")
_SIGNED = re.compile(r"-?\d{1,3}")
_SEPARATOR = re.compile(r"[#|;\n\t]")
# Between the codes in a cell. No code holds a bar. doccano writes "#", which after a space is part of a name.
_BETWEEN_CODES = re.compile(r"\|"), re.compile(r"[;\n\t]|(?<=\S)#(?=\S)")
_COMMA = re.compile(",")
_JOINT = re.compile(r"[,/\\+&]|\s(?:and|or)\s")
# A number, or a letter on its own.
_SERIAL = re.compile(r"\d+|(?<![^\W_])[^\W_](?![^\W_])")
_ANY_GAP = re.compile(r"[\s_:.-]+")

_Label = TypeVar("_Label", bound=Label)


class LabelError(ValueError):
    """A problem with one label, or without one with them all."""

    def __init__(self, label: str | None, problem: str, option: str | None = None) -> None:
        super().__init__(problem)
        self.label, self.option = label, option


def as_written(cell: Any) -> str:
    """The code 3 is the same however a spreadsheet wrote it."""
    return unicodedata.normalize("NFC", cell_key(cell))


def means_unlabelled(written: str) -> bool:
    """Unless the user says that it is a code. "none" always is one, unlike the other spellings of a missing value."""
    return written in _UNLABELLED or (is_missing(written) and written.casefold() != "none")


@lru_cache(4096)
def folded(label: str) -> str:
    """Equal for the spellings of one code. A spreadsheet turns a typed +1 into 1."""
    plain = cell_key(unicodedata.normalize("NFKC", label).replace("−", "-"))
    plain = plain[1:] if plain[:1] == "+" and plain[1:].isdecimal() else plain
    return " ".join(plain.casefold().replace("_", " ").split()).removesuffix(".")


def may_be_a_code(marker: str, labels: Collection[str], from_coders: bool) -> bool:
    """Whether a sign for "unlabelled" is as likely one end of a scale, or the answer of one of several coders."""
    codes = set(map(folded, labels))
    if marker in ("-", "–"):
        return "+" in codes
    if marker != "-1" or not all(map(_SIGNED.fullmatch, codes)):
        return False
    return from_coders or codes in ({"1"}, {"0", "1"}) or any(code[0] == "-" for code in codes)


def majority(labels: Iterable[_Label | None]) -> _Label | None:
    """The label that most coders gave, or each of several codes that most gave. A tie leaves it unlabelled."""
    given = list(filter(None, labels))
    if any(isinstance(label, tuple) for label in given):
        votes = Counter(code for label in given for code in codes_of(label))
        tied = len(given) / 2 in votes.values()
        return None if tied else cast(_Label, several(code for code in votes if votes[code] > len(given) / 2))
    leaders = Counter(given).most_common(2)
    return leaders[0][0] if leaders and (len(leaders) == 1 or leaders[0][1] > leaders[1][1]) else None


def codes_in_cells(cells: Collection[str], kept: Collection[str]) -> dict[str, list[str]]:
    """Split each of a column's different cells into its codes. The `kept` names, which are folded, stay whole.

    Names often hold commas, so those count only where no other mark does, and a part is also found elsewhere.
    """

    def parts(cell: str, *marks: re.Pattern[str]) -> list[str]:
        if folded(cell) in kept or not marks:
            return [as_written(cell)] if cell.strip() else []
        return [code for part in marks[0].split(cell) for code in parts(part, *marks[1:])]

    split = {cell: parts(cell, *_BETWEEN_CODES) for cell in cells}
    if any(len(codes) > 1 for codes in split.values()):
        return split
    at_commas = {cell: parts(cell, _COMMA) for cell in cells}
    times = Counter(part for own in {tuple(map(folded, own)) for own in at_commas.values()} for part in own)
    times.update((*kept, *STRATEGIES))
    return at_commas if any(times[folded(p)] > 1 for own in at_commas.values() if own[1:] for p in own) else split


def usual_spellings(written: Counter[str], kept: Collection[str], multi_label: bool = False) -> dict[str, str]:
    """Map each label to the commonest of the spellings that differ from it only in case, spacing or a full stop."""
    kept = (*kept, NO_CODE) if multi_label else kept
    usual = {folded(label): label for label, _ in reversed(written.most_common())}
    usual |= {folded(label): label for label in (*STRATEGIES, *kept)}
    spellings = {label: usual[folded(label)] for label in written}
    counts = Counter[str]()
    for label, count in written.items():
        counts[spellings[label]] += count
    doubtful = [label for label in written if spellings[label] not in (*STRATEGIES, *kept)]
    _check_is_codebook(counts, {spellings[label] for label in doubtful})
    known = {*map(folded, counts), *STRATEGIES}
    for label in doubtful:
        if label.casefold() in SHEET_ERRORS:
            raise LabelError(label, f"{label!r} is a spreadsheet's error and no label; mend or empty it")
        if parts := _several(label, known):
            problem = f"{label!r} gives one sentence the labels {quoted(parts)}; "
            if not multi_label and (_SEPARATOR.search(label) or "," in label):
                fix = f"keep one, give it as a label to keep if it is one name, or {ALLOW}"
                raise LabelError(label, problem + fix, "multi_label")
            fix = "put a semicolon between codes" if multi_label else "keep one"
            raise LabelError(label, f"{problem}{fix}, or if it is one name say so", "keep_label")
        if meant := meant_by(spellings[label], counts):
            problem = (
                f"{label!r} ({counts[spellings[label]]:,}) may be a slip for {meant!r} ({counts[meant]:,}); "
                "mend it, or if it is a label of its own say so"
            )
            raise LabelError(label, problem, "keep_label")
    return spellings


def _check_is_codebook(counts: Counter[str], doubtful: Collection[str]) -> None:
    used_once = sum(counts[label] == 1 for label in doubtful)
    if (
        len(counts) > MAX_LABELS
        or (used_once > 10 and used_once > counts.total() / 2)
        or (doubtful and median(map(len, doubtful)) > _LONGEST_LABEL)
    ):
        problem = (
            f"{len(counts):,} different values on {counts.total():,} sentences, such as {quoted(list(counts)[:2])}. "
            f"This does not look like a codebook; name a column of at most {MAX_LABELS} short labels that recur"
        )
        raise LabelError(None, problem, "label_column")


def _several(label: str, known: Collection[str]) -> list[str]:
    """The labels that one cell joins. The commoner a mark is inside names, the more evidence it takes."""
    for marks in (_SEPARATOR, _JOINT, _ANY_GAP):
        parts = [part.strip() for part in marks.split(label) if part.strip()]
        found = [folded(part) in known for part in parts]
        plain = marks is _SEPARATOR and not any(map(str.isdigit, parts))
        if len(parts) > 1 and (plain or all(found) or (any(found) and marks is not _ANY_GAP)):
            return parts
    return []


def meant_by(label: str, counts: Mapping[str, int]) -> str | None:
    """A common label that this rare one misses by one slip."""
    count = counts[label]
    common = (other for other, times in counts.items() if 3 * count <= times and count <= max(3, times / 10))
    return next((other for other in common if _one_slip_apart(folded(label), folded(other))), None)


def _one_slip_apart(typed: str, meant: str) -> bool:
    """One letter added, dropped or changed, or two swapped. Series such as q1, q2 and "type a", "type b" are none."""
    start = _shared_start(typed, meant)
    end = _shared_start(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if len(meant) < 3 or _SERIAL.findall(typed) != _SERIAL.findall(meant):
        return False
    return max(len(wrong), len(right)) == 1 or (len(wrong) == 2 and wrong == right[::-1])


def _shared_start(first: str, second: str) -> int:
    pairs = list(zip(first, second, strict=False))
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))
