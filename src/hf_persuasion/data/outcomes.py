"""Reads a column of outcomes as successes and failures, or as amounts."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from .formats import quoted
from .values import CellError, cell_key, is_missing, looks_like_number, parse_numbers

_YES_NO = dict.fromkeys(("yes", "y", "true", "t"), 1.0) | dict.fromkeys(("no", "n", "false", "f"), 0.0)
_ANSWERS = _YES_NO | {"1": 1.0, "0": 0.0}
_MOST_STATUSES = 20
_ROWS_TO_TELL = 10
_STRAY_SHARE = 0.02


class Outcomes(NamedTuple):
    values: list[float | None]
    # "binary", "amount", or None if all are missing.
    kind: str | None
    # How often each value occurred that was named as neither success nor failure.
    set_aside: dict[str, int]


class _Column:
    """The cells as words that ignore case and spacing. `counts` has those that are not missing, commonest first."""

    def __init__(self, cells: Sequence[Any], named: Collection[str]) -> None:
        self.cells, self.words = cells, [outcome_word(cell) for cell in cells]
        counts = Counter(self.words).most_common()
        self.counts = {word: count for word, count in counts if word in named or not is_missing(word)}

    def spelling(self, word: str) -> str:
        return str(self.cells[self.words.index(word)]).strip() if word else ""

    def error(self, word: str, problem: str, option: str | None = None, choices: Collection[str] = ()) -> CellError:
        spelled = [self.spelling(choice) for choice in list(choices)[:_MOST_STATUSES]]
        return CellError(self.words.index(word), problem, option, spelled)

    def listed(self, words: Collection[str]) -> str:
        shown = [f"{quoted([self.spelling(word)])} ({self.counts[word]:,})" for word in list(words)[:8]]
        return ", ".join(shown) + (f" and {len(words) - 8:,} more" if len(words) > 8 else "")

    def yes_no(self, meanings: dict[str, float]) -> Outcomes:
        rest = {self.spelling(word): self.counts[word] for word in self.counts if word not in meanings}
        return Outcomes([meanings.get(word) for word in self.words], "binary", rest)


def parse_outcomes(
    cells: Sequence[Any],
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    kind: str | None = None,
    semicolons: bool = False,
) -> Outcomes:
    """With a `kind`, the named values may be those of a model's training table, and this one need not use them."""
    meanings = dict.fromkeys(map(outcome_word, positive), 1.0)
    for word in map(outcome_word, negative):
        if meanings.setdefault(word, 0.0):
            raise CellError(0, f"{word!r} is named as both success and failure; name it once", "negative")
    column = _Column(cells, meanings)
    if not column.counts:
        return Outcomes([None] * len(cells), None, {})
    answers = all(word in _ANSWERS for word in column.counts)
    if kind == "amount":
        return Outcomes(parse_numbers(cells, semicolons), kind, {})
    if meanings and not (kind and answers and meanings.keys().isdisjoint(column.counts)):
        return _by_named_values(column, meanings, all_must_occur=kind is None)
    if answers:
        return column.yes_no(_ANSWERS)

    numeric = sum(count for word, count in column.counts.items() if looks_like_number(word))
    if kind or len(column.counts) == 2 or numeric <= sum(column.counts.values()) / 2:
        raise _not_yes_no(column)
    _refuse_stray_numbers(column)
    return Outcomes(parse_numbers(cells, semicolons), "amount", {})


def outcome_word(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", cell_key(cell)).casefold().split())


def _by_named_values(column: _Column, meanings: dict[str, float], all_must_occur: bool) -> Outcomes:
    absent = [word for word in meanings if word not in column.counts]
    if absent and (all_must_occur or len(absent) == len(meanings)):
        option = "positive" if meanings[absent[0]] else "negative"
        problem = f"no outcome is {absent[0]!r} (found {column.listed(column.counts)}); name one of those"
        raise column.error(next(iter(column.counts)), problem, option, column.counts)
    sides = set(meanings.values())
    rest = [word for word in column.counts if word not in meanings]
    if len(rest) > _MOST_STATUSES:
        raise _no_outcome(column)
    if len(sides) == 2:
        return column.yes_no(meanings)
    other = 1 - sides.pop()
    if len(rest) > 1:
        side, option = ("success", "positive") if other else ("failure", "negative")
        problem = (
            f"{quoted([column.spelling(rest[-1])])} may or may not mean {side} (found {column.listed(column.counts)}); "
            f"mend it, or set the rest aside by naming each value that means {side}"
        )
        raise column.error(rest[-1], problem, option, rest)
    return column.yes_no(meanings | dict.fromkeys(rest, other))


def _not_yes_no(column: _Column) -> CellError:
    """Blame the value that does not belong, or else ask what the values mean."""
    counts = column.counts
    odd = [word for word in counts if word not in _ANSWERS]
    if len(counts) > 2 and sum(counts[word] for word in odd) < sum(counts.values()) / 2:
        problem = (
            f"{quoted([column.spelling(odd[-1])])} is not a yes/no outcome (found {column.listed(counts)}); mend or "
            "empty it, or set it aside by naming the values that mean failure, and those that mean success"
        )
        return column.error(odd[-1], problem, "positive", counts)
    if len(counts) > _MOST_STATUSES:
        return _no_outcome(column)
    which = "the one that means" if len(counts) < 3 else "each value that means"
    problem = f"the outcomes are {column.listed(counts)}; name {which} success"
    return column.error(odd[-1] if len(counts) > 2 else min(odd, key=column.words.index), problem, "positive", counts)


def _no_outcome(column: _Column) -> CellError:
    words = list(column.counts)
    problem = (
        f"{len(words):,} different values such as {quoted(map(column.spelling, words[:2]))}. This does not look like "
        "an outcome; name a column of yes and no, statuses or amounts"
    )
    return column.error(words[0], problem, "outcome_column")


def _refuse_stray_numbers(column: _Column) -> None:
    """A 99 among zeros and ones is a code for "no answer", or a slip. It must not turn the outcome into an amount."""
    counts, rows = column.counts, sum(column.counts.values())
    if rows < _ROWS_TO_TELL:
        return
    # Counts run on from the pair to its neighbours, and codes leave a gap.
    for pair, neighbours in ((("0", "1"), {"2"}), (("1", "2"), {"0", "3"}), (tuple(counts)[:2], None)):
        if len(pair) < 2 or not all(word in counts for word in pair):
            continue
        others = [word for word in counts if word not in pair]
        strays = sum(counts[word] for word in others)
        rare = strays <= max(1, _STRAY_SHARE * rows) and 3 * strays <= min(counts[word] for word in pair)
        apart = neighbours and neighbours.isdisjoint(others) and len(others) <= 3 and strays < rows / 2
        if rare or (apart and all(word.lstrip("-").isdigit() for word in others)):
            problem = (
                f"{quoted([column.spelling(others[-1])])} stands out from {column.listed(pair)}; mend or empty it, or "
                "set it aside by naming the values that mean success and failure, or say that these are amounts"
            )
            raise column.error(others[-1], problem, "amounts")
