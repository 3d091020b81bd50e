"""The rule for what a checkpoint may hold of its rows: only what several independent sources have in common."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..data.clusters import cluster_numbers
from ..data.context import context_field
from ..data.request import Request
from ..errors import InputError
from ..models.context import Field, category_name

MIN_SOURCES = 5
# A table of form letters would teach nothing at all under the rule. It is learned from, and publishing asks first.
_FEW_LETTERS, _MANY_COPIES = 20, 50


class Sources(NamedTuple):
    """Requests that may be one writer's share a number. Where `form_letters` count apart, that is not assured."""

    numbers: np.ndarray
    form_letters: bool

    @classmethod
    def of(cls, requests: list[Request]) -> "Sources":
        """A source is a cluster with its near-copies, unless the table is a few letters that were sent to many."""
        numbers = cluster_numbers(requests, near_copies=True)
        if len(set(numbers)) >= _FEW_LETTERS:
            return cls(numbers, False)
        clusters = cluster_numbers(requests)
        apart = (source_counts(clusters, numbers, _FEW_LETTERS) >= _MANY_COPIES)[numbers]
        numbers = np.unique(np.where(apart, clusters + _FEW_LETTERS, numbers), return_inverse=True)[1]
        return cls(numbers, bool(apart.any()))


def source_numbers(requests: list[Request]) -> np.ndarray:
    return Sources.of(requests).numbers


def source_counts(sources: np.ndarray, terms: np.ndarray, size: int) -> np.ndarray:
    """How many sources use each of `size` terms. `sources` and `terms` have an entry for each use."""
    uses = sparse.csr_array((np.ones(len(terms), bool), (terms, sources)), shape=(size, sources.max(initial=0) + 1))
    return np.diff(uses.indptr)


def common(counts: np.ndarray) -> np.ndarray:
    """The counts as they may be stored: a term of too few sources looks like a term of none."""
    return counts * (counts >= MIN_SOURCES)


def shareable_context(requests: list[Request], sources: np.ndarray) -> list[Field]:
    """Describe the context columns without rare categories, and with no one source's extreme in any figure."""
    fields = []
    for name in dict.fromkeys(name for request in requests for name in request.context):
        values = [request.context.get(name) for request in requests]
        by_source = defaultdict[int, list[Any]](list)
        for source, value in zip(sources.tolist(), values, strict=True):
            if value is not None:
                by_source[source].append(value)
        if by_source and not any(isinstance(value, str) for value in values):
            low, high = _common_range(name, list(by_source.values()))
            values = [value if value is None else min(max(value, low), high) for value in values]
        field = context_field(name, values, curves=True)
        if "categories" in field:
            counts = Counter(category for own in by_source.values() for category in set(map(category_name, own)))
            field["categories"] = sorted(each for each in field["categories"] if counts[each] >= MIN_SOURCES)
        fields.append(field)
    return fields


def _common_range(name: str, by_source: list[list[Any]]) -> tuple[Any, Any]:
    if len(by_source) < 2 * MIN_SOURCES:
        cause = f"under {2 * MIN_SOURCES} requests have a {name!r}, counting near-copies and a group's rows as one"
        raise InputError(cause, "add rows, or leave it out of the columns named", "context")
    return sorted(map(min, by_source))[MIN_SOURCES - 1], sorted(map(max, by_source))[-MIN_SOURCES]
