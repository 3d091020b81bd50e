"""Turns a request's context values (numbers, dates, categories) into the vector c."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

Field = dict[str, Any]


def context_size(fields: Sequence[Field]) -> int:
    return sum(
        len(field["categories"]) if field["kind"] == "category" else 2 + len(field.get("knots", ())) for field in fields
    )


def encode_context(fields: Sequence[Field], values: Mapping[str, Any]) -> list[float]:
    """A number is a line that may bend at its knots.

    A missing number or date is flagged as such; a missing or unseen category matches none.
    """
    names = [field["name"] for field in fields]
    if set(names) - set(values) and (unknown := set(values) - set(names)):
        raise ValueError(f"the context has {sorted(unknown)} but this model reads {names}; use those names")
    vector: list[float] = []
    for field in fields:
        value = values.get(field["name"])
        if field["kind"] == "category":
            name = category_name(value)
            vector += [float(name == category) for category in field["categories"]]
            continue
        missing = value is None or value != value  # noqa: PLR0124 - NaN and NaT
        # Outside the training range, a curve says nothing.
        number = field["mean"] if missing else min(max(as_number(field, value), field["low"]), field["high"])
        standard = (number - field["mean"]) / field["scale"]
        bends = (max(standard - knot, 0.0) for knot in field.get("knots", ()))
        vector += [standard, float(missing and field["has_missing"]), *bends]
    return vector


def category_name(value: Any) -> str:
    return "" if value is None else str(value).strip().casefold()


def as_number(field: Field, value: Any) -> float:
    try:
        if field["kind"] == "date":
            moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
        number = float(value)
        if math.isnan(number):
            raise ValueError(value)
    except (TypeError, ValueError):
        expected = "a date such as 2024-01-31" if field["kind"] == "date" else "a number"
        raise ValueError(f"the context {field['name']!r} is {value!r}; give {expected}") from None
    return float(signed_log(number)) if field.get("log") else number


def signed_log(values: Any) -> np.ndarray:
    """log(1 + x), mirrored for negative values."""
    return np.sign(values) * np.log1p(np.abs(values))


def signed_exp(values: Any) -> np.ndarray:
    return np.sign(values) * np.expm1(np.abs(values))
