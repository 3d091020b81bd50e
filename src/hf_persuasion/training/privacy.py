"""The rule for what a checkpoint may hold of its rows: only what several independent sources have in common."""

import numpy as np
from scipy import sparse

from ..data.clusters import cluster_numbers
from ..data.request import Request

MIN_SOURCES = 5


def source_numbers(requests: list[Request]) -> np.ndarray:
    """Number the requests so that those which may be one writer's share a number: a cluster, with its near-copies."""
    return cluster_numbers(requests, near_copies=True)


def source_counts(sources: np.ndarray, terms: np.ndarray, size: int) -> np.ndarray:
    """How many sources use each of `size` terms. `sources` and `terms` have an entry for each use."""
    uses = sparse.csr_array((np.ones(len(terms), bool), (terms, sources)), shape=(size, sources.max(initial=0) + 1))
    return np.diff(uses.indptr)


def common(counts: np.ndarray) -> np.ndarray:
    """The counts as they may be stored: a term of too few sources looks like a term of none."""
    return counts * (counts >= MIN_SOURCES)
