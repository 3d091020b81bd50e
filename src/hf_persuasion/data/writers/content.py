"""What every format is written from."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, time
from itertools import islice
from typing import Any

import orjson

from ..formats import NumberedRows, Table
from ..request import Row

# Turns some numbered rows into a piece of a file. It must pickle, and so must the piece.
Render = Callable[[list[tuple[int, Row]]], Any]

_ROWS_A_PIECE = 256


@dataclass
class Content:
    columns: Sequence[str]
    rows: NumberedRows
    # The table that the rows were made from, whose dialect and types the output follows.
    source: Table | None = None
    # The columns that we made. A type holds even where every cell is empty; None lets the cells tell.
    made: Mapping[str, type | None] = field(default_factory=dict)
    # The rows are the source's own, in order and by their numbers, so the source can be copied and added to.
    extends_source: bool = False
    # Columns of ids and text, which stay text even where they look like numbers.
    verbatim: Sequence[str] = ()
    # Where other processes make the rows, this has them render the rows too. It is used instead of `rows`.
    render_elsewhere: Callable[[Render], Iterator[Any]] | None = None

    def rendered(self, render: Render) -> Iterator[Any]:
        """The pieces, in order. None is made of no rows."""
        if self.render_elsewhere:
            return self.render_elsewhere(render)
        return map(render, chunks(self.rows, _ROWS_A_PIECE))

    @property
    def headings(self) -> list[str]:
        renamed = self.source.headings if self.source else {}
        return [renamed.get(name, name) for name in self.columns]


def to_json(value: Any) -> str:
    try:
        return orjson.dumps(value, _plain).decode()
    except orjson.JSONEncodeError:
        # orjson refuses half a surrogate pair and integers past 64 bits, both of which JSON input can hold.
        return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
