"""What is held equal when requests are compared, as columns with a row a request."""

import numpy as np

from ..data.context import encoded_columns
from ..data.request import Request

_ROWS_A_KNOT = 100
_FEWEST_KNOTS, _MOST_KNOTS = 3, 15


def curve(values: np.ndarray) -> np.ndarray:
    """A piecewise-linear basis, since neither length nor context need act in a straight line."""
    count = int(np.clip(len(values) // _ROWS_A_KNOT, _FEWEST_KNOTS, _MOST_KNOTS))
    knots = np.unique(np.quantile(values, np.arange(count + 1) / (count + 1)))
    return np.maximum(values[:, None] - knots, 0)


def context_columns(requests: list[Request]) -> list[np.ndarray]:
    # A column may be empty throughout the rows that are compared.
    filled = {name for request in requests for name, value in request.context.items() if value is not None}
    requests = [Request([], context={k: v for k, v in r.context.items() if k in filled}) for r in requests]
    return [
        values if field["kind"] == "category" else np.column_stack((curve(values[:, 0]), values[:, 1]))
        for field, values in encoded_columns(requests)
    ]
