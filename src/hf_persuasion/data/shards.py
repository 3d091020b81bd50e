"""Shares a table's requests among the processes of a launcher, and gathers their rows back in order."""

import heapq
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ..extras import require
from ..files import PathLike, scratch_folder
from ..progress import is_launched
from .formats import NumberedRows
from .writers import Content, write_content


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    @classmethod
    def current(cls) -> "Shard":
        if not is_launched():
            return cls()
        require("train")
        from accelerate import PartialState

        state = PartialState()
        return cls(state.process_index, state.num_processes)

    def share(self, items: Iterable[Any]) -> Iterator[Any]:
        return islice(items, self.index, None, self.count)

    def total(self, counts: Counter[str]) -> Counter[str]:
        return sum(self._gather(counts), Counter())

    def write(self, path: PathLike, content: Content) -> None:
        """Every process gives its own rows, and the first writes them all."""
        if self.count == 1:
            write_content(path, content)
            return
        with scratch_folder(Path(path).parent) as folder:
            # A private folder of our own making, so these pickles are ours.
            spool = folder / "rows"
            with spool.open("wb") as file:
                for item in content.rows:
                    pickle.dump(item, file)
            spools = self._gather(spool)
            if self.index == 0:
                with ExitStack() as stack:
                    parts = [_unspool(stack.enter_context(part.open("rb"))) for part in spools]
                    write_content(path, replace(content, rows=heapq.merge(*parts, key=lambda item: item[0])))
            # The others keep their spools until the first process has read them.
            self._gather(None)

    def _gather(self, value: Any) -> list[Any]:
        if self.count == 1:
            return [value]
        from accelerate.utils import gather_object

        return gather_object([value])


def _unspool(file: Any) -> NumberedRows:
    while file.peek(1):
        yield pickle.load(file)
