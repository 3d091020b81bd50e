"""The process that does a table's work. Orders come on standard input, and states go back on standard output."""

import io
import logging
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from tqdm import tqdm

from .. import progress

State = dict[str, Any]

_ALWAYS_ON = {"disable": False, "delay": 0, "position": 0, "mininterval": 0.2}
_FAILED = {"message": "Something went wrong on our side. The server's log has the details.", "field": None}


class _Reporter(logging.Handler):
    """Passes on the package's progress, and keeps its log for the result."""

    def __init__(self, send: Callable[[State], None]) -> None:
        super().__init__()
        self.send = send
        self.lines: dict[str, bool] = {}
        self.requests, self.stage = 0, ""

    def emit(self, record: logging.LogRecord) -> None:
        self.lines[record.getMessage()] = record.levelno >= logging.WARNING

    def bars(self) -> type[tqdm]:
        """A stand-in for the terminal's progress bar."""
        reporter = self

        class Bar(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | _ALWAYS_ON, file=io.StringIO())

            # No thread of tqdm's may write among the replies.
            monitor_interval = 0

            def display(self, msg: str | None = None, pos: int | None = None) -> None:
                # A bar that a problem left open is wiped later, when nobody waits for its states.
                if not reporter.stage:
                    return
                total = self.total or (reporter.requests if self.unit.strip() == "requests" else None)
                # A bar's own words, such as "fold 3", are for the terminal. An empty `msg` wipes it.
                done = {"done": self.n / total} if total and msg != "" else {}
                reporter.send({"stage": reporter.stage} | done)

        return Bar


def main() -> None:
    # The server ends its workers itself, and whatever a library prints must stay out of the replies.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(state: State) -> None:
        try:
            replies.write(pickle.dumps(state))
            replies.flush()
        except OSError:
            os._exit(0)

    import transformers

    from . import tasks
    from .problems import explain

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    reporter = _Reporter(send)
    progress.log.addHandler(reporter)
    progress.log.setLevel(logging.INFO)
    progress.tqdm = reporter.bars()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        order = pickle.load(sys.stdin.buffer)
        reporter.lines.clear()
        try:
            if callable(order):
                state = {"value": order()}
            else:
                reporter.stage = tasks.TASKS[order.task].stage
                send({"stage": reporter.stage})
                reporter.requests = order.count_requests() if order.task == "score" else 0
                state = tasks.carry_out(order, reporter.lines)
        except (ValueError, OSError, ImportError) as error:
            state = {"problem": explain(error)}
        except Exception:
            traceback.print_exc()
            state = {"problem": _FAILED}
        reporter.stage = ""
        send(state)


if __name__ == "__main__":
    main()
