"""Describes context columns: how each is scaled, or which categories it has."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from ..models.context import Field, as_number, category_name, encode_context
from .request import Request

if TYPE_CHECKING:
    from ..models.configuration_persuasion import PersuasionConfig

_MAX_CATEGORIES = 100
_MIN_CATEGORY_COUNT = 3
_MAX_KNOTS, _ROWS_A_KNOT = 7, 60


def encoded_columns(requests: list[Request]) -> Iterator[tuple[Field, np.ndarray]]:
    """Give each context column with its part of the vector c, a row a request."""
    for name in dict.fromkeys(name for request in requests for name in request.context):
        field = context_field(name, [request.context.get(name) for request in requests])
        yield field, np.array([encode_context([field], {name: request.context.get(name)}) for request in requests])


def context_field(name: str, values: list[Any], curves: bool = False) -> Field:
    """With `curves`, a number gets knots at its quantiles."""
    # SciPy comes with the extras that training needs, and reading a table does without.
    from scipy.stats import skew

    present = [value for value in values if value is not None]
    if not present:
        raise ValueError(f"the context column {name!r} is empty in the training rows; leave it out")
    if isinstance(present[0], str):
        common = Counter(map(category_name, present)).most_common(_MAX_CATEGORIES)
        return {"name": name, "kind": "category", "categories": [c for c, n in common if n >= _MIN_CATEGORY_COUNT]}
    field: Field = {"name": name, "kind": "date" if isinstance(present[0], datetime) else "number"}
    field["log"] = bool(field["kind"] == "number" and len(set(present)) > 2 and abs(skew(present)) > 1)
    numbers = np.array([as_number(field, value) for value in present])
    mean, scale = float(numbers.mean()), float(numbers.std()) or 1.0
    count = min(_MAX_KNOTS, len(numbers) // _ROWS_A_KNOT) if curves else 0
    knots = np.unique(np.quantile(numbers, np.linspace(0, 1, count + 2)))[1:-1]
    return field | {
        "mean": mean,
        "scale": scale,
        # Rounded, so that they give away no one row's value.
        "low": mean + scale * float(np.floor(2 * (numbers.min() - mean) / scale) / 2),
        "high": mean + scale * float(np.ceil(2 * (numbers.max() - mean) / scale) / 2),
        "has_missing": len(present) < len(values),
        "knots": np.unique(((knots - mean) / scale).round(2)).tolist(),
    }


def context_kinds(config: "PersuasionConfig") -> dict[str, str]:
    return {field["name"]: field["kind"] for field in config.context}
