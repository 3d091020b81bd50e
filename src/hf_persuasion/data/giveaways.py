"""Finds context that gives the outcome away. Held equal, or learned from, it would leave the text nothing to show."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..models.context import signed_log
from .request import Request, with_outcomes

_MAX_REQUESTS, _MIN_REQUESTS = 5000, 20
# With fewer on a side, a fair column can sort them all by luck.
_FEWEST_OF_A_SIDE = 10
_SUSPECT = {"AUC": 0.9, "correlation": 0.97}
_CERTAIN, _MANY_ZEROS = 0.98, 0.2


class Suspect(NamedTuple):
    column: str
    figure: str
    certain: bool


def outcome_sample(requests: list[Request]) -> list[Request]:
    """Empty if the outcomes are too few to tell anything by, or all alike."""
    known = with_outcomes(requests)
    sample = [known[index] for index in np.random.default_rng(0).permutation(len(known))[:_MAX_REQUESTS]]
    return sample if len(sample) >= _MIN_REQUESTS and len({request.outcome for request in sample}) > 1 else []


def check_context(requests: list[Request]) -> list[str]:
    """Refuse a column that all but gives the outcome away, and give a warning for each that comes close."""
    found = list(suspects(requests))
    if own := next((own for own in found if own.certain), None):
        cause = f"the column {own.column!r} all but gives the outcome away, so it would hide whatever the text does"
        raise InputError(cause, "leave it out, and name only what was known beforehand", "context")
    return [
        f"the column {own.column!r} alone predicts the outcome ({own.figure}). "
        "If it was recorded afterwards, drop it from --context."
        for own in found
    ]


def suspects(requests: list[Request]) -> Iterator[Suspect]:
    sample = outcome_sample(requests)
    filled = {name for request in sample for name, value in request.context.items() if value is not None}
    if not filled:
        return
    # These are slow to load, and most reports have no context.
    from scipy.stats import spearmanr
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.tree import DecisionTreeRegressor

    from .context import encoded_columns

    sample = [replace(r, context={name: own for name, own in r.context.items() if name in filled}) for r in sample]
    outcomes = np.array([request.outcome for request in sample])
    won, two_values = outcomes > outcomes.min(), len(set(outcomes)) == 2
    enough = min(won.sum(), (~won).sum()) >= _FEWEST_OF_A_SIDE
    # Where many amounts are nothing, a column such as "Gave" gives away which.
    often_nothing = enough and outcomes.min() == 0 and won.mean() <= 1 - _MANY_ZEROS
    tree = DecisionTreeRegressor(min_samples_leaf=max(len(sample) // 100, 2), random_state=0)
    for field, values in encoded_columns(sample):
        if not values.size:
            continue
        guesses = cross_val_predict(tree, values, signed_log(outcomes), cv=KFold(5))
        measure = "AUC" if two_values else "correlation"
        strength = roc_auc_score(won, guesses) if two_values else spearmanr(outcomes, guesses).statistic
        certain = strength >= _CERTAIN and (enough or not two_values)
        certain = certain or (often_nothing and roc_auc_score(won, guesses) >= _CERTAIN)
        if certain or strength >= _SUSPECT[measure]:
            yield Suspect(field["name"], f"{measure} {strength:.2f}", bool(certain))
