"""Which requests are not independent of each other."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .near_copies import originals
from .request import Request, duplicate_key


def cluster_numbers(requests: list[Request], near_copies: bool = False) -> np.ndarray:
    """Number the clusters from zero. Requests share one if a chain of copies, groups or experiments joins them.

    `near_copies` joins more, and in a table of form letters it joins strangers.
    """
    if not requests:
        return np.zeros(0, int)
    first: dict[tuple[str, str], int] = {}
    links = [(i, first.setdefault(("text", duplicate_key(r.text)), i)) for i, r in enumerate(requests)]
    links += [(i, first.setdefault(("group", r.group), i)) for i, r in enumerate(requests) if r.group is not None]
    links += [(i, first.setdefault(("within", r.within), i)) for i, r in enumerate(requests) if r.within is not None]
    if near_copies:
        links += enumerate(originals([request.text for request in requests]).tolist())
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(len(requests),) * 2)
    return connected_components(graph, directed=False)[1]
