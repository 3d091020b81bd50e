"""A table as a pandas DataFrame."""

import sys
from functools import partial
from typing import Any

from ...errors import InputError
from ...extras import require
from ...files import PathLike
from ..request import Row
from .content import Content


def check_one_destination(output: PathLike | None, as_frame: bool) -> None:
    if as_frame:
        if output is not None:
            raise InputError("the table goes to a file or to a DataFrame", "give output= or as_frame=True, not both")
        require("report")


def as_table(data: Any) -> Any:
    """A Series of texts is a table of one column, with its index and its gaps."""
    pandas = sys.modules.get("pandas")
    is_texts = pandas and isinstance(data, pandas.Series) and not any(isinstance(cell, dict) for cell in data.head(1))
    return data.to_frame("text") if is_texts else data


def to_frame(content: Content, data: Any) -> Any:
    """Where `data` is a DataFrame, each row keeps its index, and the columns that were there keep their types."""
    import pandas as pd

    given = isinstance(data, pd.DataFrame)
    extends = given and content.extends_source
    cells: dict[str, list[Any]] = {name: [] for name in (content.made if extends else content.columns)}
    places: list[int] = []
    for numbers, columns in content.rendered(partial(_columns, list(cells))):
        places += (number - 1 for number in numbers)
        for whole, part in zip(cells.values(), columns, strict=True):
            whole.extend(part)
    types = {name: _type(content.made.get(name), column) for name, column in cells.items()}
    ours = pd.DataFrame({name: pd.Series(column, dtype=types[name]) for name, column in cells.items()})
    if not extends:
        return ours.set_axis(data.index.take(places)) if given else ours
    # By place, since an index may repeat.
    return data.take(places).assign(**{name: column.array for name, column in ours.items()})


def _columns(names: list[str], rows: list[tuple[int, Row]]) -> tuple[list[int], list[list[Any]]]:
    return [number for number, _ in rows], [[row.get(name) for _, row in rows] for name in names]


def _type(kind: type | None, cells: list[Any]) -> Any:
    if kind is int:
        return "Int64" if None in cells else "int64"
    return float if kind is float else None
