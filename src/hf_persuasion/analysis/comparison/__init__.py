"""Ranks versions of one text, as far as the model's held-out record allows."""

from typing import Any

from ...data.request import Request
from ...models.outcome_kinds import OutcomeKind


def pair_record(scores: Any, requests: list[Request], kind: OutcomeKind, seed: int = 0) -> dict[str, Any]:
    """Give, for each band of gaps between out-of-fold `scores`, the share of pairs called right.

    A gap is a difference in `kind.targets`. A request with no score (NaN) or no outcome is left out.
    """
    # Only training has scipy.
    from .record import measure

    return measure(scores, requests, kind, seed)
