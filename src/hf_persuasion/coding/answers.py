"""The answers so far, a line each, so that none is paid for twice. They are the user's, and we never remove them.

Each model, server and prompt has a file of its own. It holds codes and dates under each message's digest, and no text.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import StrEnum
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import orjson

from ..errors import InputError
from ..files import locked


class Problem(StrEnum):
    UNFIT = "unfit"
    TOO_LONG = "too long"
    REFUSED = "refused"
    FAILED = "failed"


class Answer(NamedTuple):
    """`labels` or else a `problem`. `day` is in UTC."""

    labels: list[str] | None
    problem: str | None
    day: str


class Answers:
    def __init__(self, folder: Path, *setup: str) -> None:
        self.path = folder / f"llm-answers-{_digest(repr(setup))[:16]}.jsonl"
        self._saved: dict[str, Answer] = {}
        self._writing = Lock()
        with suppress(FileNotFoundError), self.path.open("rb") as lines:
            for line in lines:
                # A kill may have left part of a line.
                with suppress(ValueError, KeyError, TypeError):
                    saved = orjson.loads(line)
                    self._saved[saved["message"]] = Answer(*(saved[name] for name in Answer._fields))

    def get(self, message: str) -> Answer | None:
        return self._saved.get(_digest(message))

    def save(self, message: str, answer: Answer) -> None:
        with self._writing, self.path.open("ab+") as file:
            file.seek(max(file.tell() - 1, 0))
            start = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(start + orjson.dumps({"message": _digest(message), **answer._asdict()}) + b"\n")
            file.flush()
            os.fsync(file.fileno())
            self._saved[_digest(message)] = answer

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Two runs at once would each pay for every message."""
        with ExitStack() as held:
            try:
                held.enter_context(locked(self.path.with_name(f".{self.path.name}.lock")))
            except TimeoutError:
                raise InputError(f"another run is adding to {self.path}", "wait for it to end") from None
            yield


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()
