"""Shares a table's requests among the processes of a launcher, and writes their rows back in order."""

import heapq
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..extras import require
from ..files import PathLike
from .formats import NumberedRows
from .writers import check_output, write_rows


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1
    device: Any = None

    @classmethod
    def current(cls) -> "Shard":
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            return cls()
        require("train")
        from accelerate import PartialState

        state = PartialState()
        return cls(state.process_index, state.num_processes, state.device)

    def share(self, items: Iterable[Any]) -> Iterator[Any]:
        return islice(items, self.index, None, self.count)


def write_sharded(path: PathLike, columns: Sequence[str], rows: NumberedRows, shard: Shard) -> None:
    if shard.count == 1:
        write_rows(path, columns, (row for _, row in rows))
        return
    from accelerate.utils import gather_object

    check_output(path)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=Path(path).parent, prefix=".shard.") as folder:
        # A private folder of our own making, so these pickles are ours.
        spool = Path(folder) / "rows"
        with spool.open("wb") as file:
            for item in rows:
                pickle.dump(item, file)
        spools = gather_object([spool])
        if shard.index == 0:
            with ExitStack() as stack:
                parts = [_unspool(stack.enter_context(part.open("rb"))) for part in spools]
                write_rows(path, columns, (row for _, row in heapq.merge(*parts, key=lambda item: item[0])))
        # The others keep their spools until the first process has read them.
        gather_object([None])


def _unspool(file: Any) -> NumberedRows:
    while file.peek(1):
        yield pickle.load(file)
