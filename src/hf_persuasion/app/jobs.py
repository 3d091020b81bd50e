"""Runs long work in other processes, where it cannot hold up a draft and where cancelling is a kill."""

import os
import pickle
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Semaphore, Thread
from typing import Any

from ..errors import InputError
from .problems import ExplainedError, explain
from .tasks import Order
from .uploads import ExpiredError

_AT_ONCE, _MOST_JOBS = 2, 32
_DIED = {"problem": {"message": "The work stopped without a result, perhaps for want of memory.", "field": None}}


class Worker:
    """Not multiprocessing's, which would run the script that launched the app a second time."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", f"{__package__}.worker"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        self.process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def states(self, order: Order | Callable[[], Any]) -> Iterator[dict[str, Any]]:
        """Each state of the work, up to the one with its result or its problem."""
        try:
            self.process.stdin.write(pickle.dumps(order))
            self.process.stdin.flush()
            while "stage" in (state := pickle.load(self.process.stdout)):
                yield state
            yield state
        except (EOFError, OSError, pickle.UnpicklingError):
            self.process.kill()
            self.process.wait()
            yield _DIED

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.process.communicate()


@dataclass
class Job:
    """`folders` hold its files, the output's first. `keep` takes a trained model and its note, and gives its token."""

    order: Order
    folders: list[Path]
    keep: Callable[[Path, dict[str, Any]], str]
    state: dict[str, Any] = field(default_factory=lambda: {"stage": "Waiting for other tables to finish"})
    used: float = field(default_factory=time.monotonic)
    worker: Worker | None = None


class Jobs:
    def __init__(self) -> None:
        self.held: dict[str, Job] = {}
        self._idle: list[Worker] = []
        self._turns, self._calls, self._lock = Semaphore(_AT_ONCE), Lock(), Lock()

    def warm_up(self) -> None:
        with self._lock:
            if not (self._idle or self._calls.locked() or any(job.worker for job in self.held.values())):
                self._idle.append(Worker())

    def call(self, work: Callable[[], Any]) -> Any:
        """Wait for short work, which does not queue behind the jobs."""
        with self._calls:
            with self._lock:
                worker = self._free_worker()
            [state] = worker.states(work)
            with self._lock:
                self._idle.append(worker)
        if "problem" in state:
            raise ExplainedError(state["problem"])
        return state["value"]

    def check_room(self) -> None:
        if len(self.held) >= _MOST_JOBS:
            raise InputError("too many tables are waiting", "try again in a few minutes")

    def start(self, job: Job) -> str:
        token = secrets.token_hex(16)
        with self._lock:
            self.held[token] = job
        Thread(target=self._run, args=(token, job), daemon=True).start()
        return token

    def get(self, token: str) -> Job:
        if not (job := self.held.get(token)):
            raise ExpiredError
        job.used = time.monotonic()
        return job

    def remove(self, token: str) -> None:
        with self._lock:
            if not (job := self.held.pop(token, None)):
                return
            if job.worker:
                job.worker.process.kill()
                job.worker.process.wait()
        _delete(job.folders)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _free_worker(self) -> Worker:
        self._idle = [worker for worker in self._idle if worker.process.poll() is None]
        return self._idle.pop() if self._idle else Worker()

    def _run(self, token: str, job: Job) -> None:
        try:
            state = self._work(token, job)
        except OSError as error:
            state = {"problem": explain(error)}
        _delete(job.folders[1:])
        job.state = state

    def _work(self, token: str, job: Job) -> dict[str, Any]:
        with self._turns:
            with self._lock:
                if token not in self.held:
                    return {}
                job.worker = worker = self._free_worker()
            job.state = {"stage": "Starting"}
            for state in worker.states(job.order):
                if "stage" in state:
                    job.state = state
            with self._lock:
                job.worker = None
                # Training leaves settings and memory behind in its process.
                if worker.process.poll() is None and job.order.task != "train":
                    self._idle.append(worker)
                else:
                    worker.close()
                if "model" in state and token in self.held:
                    state["model"] = job.keep(*state["model"])
        return state


def _delete(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
