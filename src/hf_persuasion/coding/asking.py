"""Asks about many messages side by side, and saves each answer as it comes."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime
from queue import SimpleQueue
from threading import Thread

from ..errors import InputError
from ..progress import log, progress
from .answers import Answer, Answers, Problem
from .prompt import Prompt
from .server import NoAnswerError, Server

# A second try at temperature 0 would only repeat the first.
_TEMPERATURES = (0.0, 0.5, 0.5)
# So many in a row are no longer the messages' fault. A failing server has had a minute for each.
_MOST_UNLABELLED, _MOST_FAILED = 12, 3
_SECONDS_TO_FINISH = 10

EXPLANATIONS: dict[str, tuple[str, str]] = {
    Problem.UNFIT: ("the replies did not fit the codebook", "try a larger model, or ask again with --retry"),
    Problem.TOO_LONG: ("too long for the model's context", "give the model a longer one, and run it again"),
    Problem.REFUSED: ("the server refused", "run it again once that is mended"),
    Problem.FAILED: ("the server kept failing", "run it again later"),
}


class Asking:
    def __init__(self, server: Server, prompt: Prompt, answers: Answers) -> None:
        self.server, self.prompt, self.answers = server, prompt, answers
        # What the server last said about each kind of problem.
        self.details: dict[str, str] = {}
        self._finished: SimpleQueue[tuple[Thread, Problem | Exception | None]] = SimpleQueue()
        self._running: set[Thread] = set()
        self._failures = 0

    def ask_all(self, messages: Mapping[str, int], parallel: int) -> None:
        """`messages` has each one's number of sentences."""
        try:
            with progress(None, "Coding", total=len(messages), unit="request") as bar:
                for message, sentences in messages.items():
                    self._start(message, sentences)
                    # One at a time until the key, the model's name and the schema are known to work.
                    while len(self._running) >= (parallel if self.server.has_answered else 1):
                        self._collect()
                        bar.update()
                while self._running:
                    self._collect()
                    bar.update()
        except BaseException:
            self._wind_down()
            raise

    def _start(self, message: str, sentences: int) -> None:
        def work() -> None:
            try:
                self._finished.put((thread, self._settle(message, sentences)))
            except Exception as error:
                self._finished.put((thread, error))

        # Not an executor's thread, for which an interrupted program would wait as long as the server takes.
        thread = Thread(target=work, daemon=True)
        self._running.add(thread)
        thread.start()

    def _collect(self) -> None:
        thread, trouble = self._finished.get()
        self._running.remove(thread)
        if isinstance(trouble, Exception):
            raise trouble
        self._failures = self._failures + 1 if trouble else 0
        if trouble and self._failures >= (_MOST_FAILED if trouble is Problem.FAILED else _MOST_UNLABELLED):
            cause, fix = EXPLANATIONS[trouble]
            detail = f" ({self.details[trouble]})" if self.details[trouble] else ""
            raise InputError(f"stopped after {self._failures} requests in a row got no labels: {cause}{detail}", fix)

    def _wind_down(self) -> None:
        """What is on its way has been paid for, so it gets a moment to arrive."""
        self.server.stopping.set()
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        for thread in filter(Thread.is_alive, self._running):
            thread.join(max(deadline - time.monotonic(), 0))
        if self.answers.path.exists():
            log.warning("The answers so far are in %s. The same command goes on from there.", self.answers.path)

    def _settle(self, message: str, sentences: int) -> Problem | None:
        """Give the problem only if it is new, so that known ones cannot keep a later run from finishing."""
        labels, problem, known = None, None, self.answers.get(message)
        try:
            labels = self._labels(message, sentences)
        except NoAnswerError as error:
            problem, self.details[error.problem] = error.problem, error.detail
        self.answers.save(message, Answer(labels, problem, datetime.now(UTC).date().isoformat()))
        return None if known else problem

    def _labels(self, message: str, sentences: int) -> list[str]:
        schema, room = self.prompt.schema(sentences), None
        for temperature in _TEMPERATURES:
            # A limit is named only if the server's own was too low, since a model may think for long before it answers.
            reply = self.server.ask(self.prompt.instructions, message, schema, temperature=temperature, max_tokens=room)
            if reply.unfinished:
                room = max(2 * reply.tokens_written, 500) + 20 * sentences
            elif labels := self.prompt.read(reply.text, sentences):
                return labels
        raise NoAnswerError(Problem.UNFIT, "the server cut the last one short" if reply.unfinished else "")
