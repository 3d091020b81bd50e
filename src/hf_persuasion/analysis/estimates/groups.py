"""The groups that a column makes."""

import re
from collections import Counter

import numpy as np

from ...data.outcomes import outcome_word
from ...data.values import looks_like_date
from ...errors import InputError
from .tables import ALL

MAX_GROUPS = 60

_YEAR = re.compile(r"(1[89]|20)\d\d")


def groups_of(written: list[str | None], by: str) -> tuple[np.ndarray, list[str]]:
    """Values that differ only in how they are written are one group, under the commonest spelling."""
    values = [" ".join((value or "(empty)").split()) for value in written]
    spelling = {outcome_word(value): value for value, _ in reversed(Counter(values).most_common())}
    if len(spelling) > MAX_GROUPS:
        cause = f"{by!r} has {len(spelling):,} values, and at most {MAX_GROUPS} groups are compared"
        if _are_times(list(spelling.values())):
            raise InputError(cause, "for shares by period and their trend, name these dates instead", "time")
        raise InputError(cause, "add a column of broader groups, and name that", "by")
    keys = sorted(spelling, key=lambda key: (0, float(key), key) if key.isdecimal() else (1, 0, key))
    number = {key: index for index, key in enumerate(keys)}
    names = [f"{spelling[key]} ({by})" if key == ALL else spelling[key] for key in keys]
    return np.array([number[outcome_word(value)] for value in values]), names


def time_note(by: str | None, names: list[str]) -> list[str]:
    note = f"The values of “{by}” are compared as groups in no order. For their trend, give that column to --time."
    return [note] * (len(names) > 2 and _are_times(names))


def _are_times(values: list[str]) -> bool:
    tried = values[:MAX_GROUPS]
    return 2 * sum(bool(_YEAR.fullmatch(value)) or looks_like_date(value) for value in tried) > len(tried)
