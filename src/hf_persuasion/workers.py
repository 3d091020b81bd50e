"""Spreads tasks over processes, and gives their results in order.

This is not multiprocessing's pool, which runs an unguarded script again, outlives a parent that is killed, and can
hang when a worker is. Here each worker has its own two pipes, so either side learns at once that the other has gone.
"""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import IO, Any

import torch
from tqdm import TMonitor

from .progress import is_launched

# One process reads and writes for all of them, and cannot feed more.
_MOST_FORKED = 8
# Each of these loads torch, which takes seconds and half a gigabyte. So they start only once the work proves long.
_MOST_FRESH, _SECONDS_BEFORE_FRESH = 4, 1.0
_FEWEST_TASKS = 3
_SIZE_BYTES = 8

Function = Callable[[Any], Any]
# To a worker, and from it.
Pipes = tuple[IO[bytes], IO[bytes]]


def usable_cores() -> int:
    """As many as torch may use, so OMP_NUM_THREADS limits them. A process that is one of several keeps to itself."""
    # A frozen program's `sys.executable` is no Python.
    if is_launched() or multiprocessing.parent_process() or getattr(sys, "frozen", False) or not sys.executable:
        return 1
    cores = torch.get_num_threads()
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def spread(function: Function, tasks: Iterable[Any], cores: int) -> Generator[Any, None, None]:
    """As `map`, with a few tasks in hand at a time. Closing the generator ends the workers.

    A task that fails in a worker, or cannot be pickled, is done here, so that errors are those of a plain `map`.
    """
    tasks, forks, start = iter(tasks), _may_fork(), time.monotonic()
    while not forks and time.monotonic() - start < _SECONDS_BEFORE_FRESH and (own := list(islice(tasks, 1))):
        yield function(*own)
    ahead = list(islice(tasks, max(min(cores, _MOST_FORKED if forks else _MOST_FRESH), _FEWEST_TASKS)))
    if len(ahead) < _FEWEST_TASKS:
        yield from map(function, ahead)
        return
    count = min(cores, len(ahead))
    pending: deque[tuple[Any, Future[list[Any]]]] = deque()

    def oldest() -> Any:
        task, answer = pending.popleft()
        return (answer.result() or [function(task)])[0]

    with _Pool(function, count, forks) as pool:
        # While this process works too, it needs a core.
        pool.grow(count if forks else count - 1)
        for task in chain(ahead, tasks):
            if not pool.is_ready:
                yield function(task)
                continue
            pool.grow(count)
            pending.append((task, pool.submit(task)))
            if len(pending) > 2 * count:
                yield oldest()
        while pending:
            yield oldest()


def _may_fork() -> bool:
    """A fork starts at once and shares the model. It is unsafe on macOS, and where another thread may hold a lock."""
    return sys.platform == "linux" and sum(not isinstance(own, TMonitor) for own in threading.enumerate()) == 1


class _Pool(ExitStack):
    """A thread waits on each worker's pipes."""

    def __init__(self, function: Function, count: int, forks: bool) -> None:
        super().__init__()
        self._function, self._forks, self._started, self.is_ready = function, forks, 0, False
        self._idle: SimpleQueue[Pipes] = SimpleQueue()
        # Undone from the last: the workers are killed, which frees the threads, and then the pipes are closed.
        self._pipes = self.enter_context(ExitStack())
        self._threads = ThreadPoolExecutor(count)
        self.callback(self._threads.shutdown, cancel_futures=True)

    def grow(self, count: int) -> None:
        while self._started < count:
            self._started += 1
            # Where the system grants no more processes, the work is done with those that it did.
            with suppress(OSError):
                pipes = self._fork() if self._forks else self._start_fresh()
                for pipe in pipes:
                    self._pipes.callback(_close, pipe)
                if self._forks:
                    self._admit(pipes)
                else:
                    self._threads.submit(self._instruct, pipes)

    def submit(self, task: Any) -> Future[list[Any]]:
        """The result comes in a list, which is empty if the worker could not do the task."""
        return self._threads.submit(self._ask, _pickled(task))

    def _fork(self) -> Pipes:
        import fcntl

        (tasks, to_worker), (from_worker, answers) = os.pipe(), os.pipe()
        # With room for a whole message, neither side waits for the other to wake.
        with suppress(OSError):
            for pipe in (tasks, answers):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)
        if not (process := os.fork()):
            try:
                os.close(to_worker)
                os.close(from_worker)
                _serve(os.fdopen(tasks, "rb"), os.fdopen(answers, "wb"), self._function)
            finally:
                os._exit(0)
        self.callback(_end_fork, process)
        os.close(tasks)
        os.close(answers)
        return os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")

    def _start_fresh(self) -> Pipes:
        alone = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | alone,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process.stdin, process.stdout

    def _instruct(self, pipes: Pipes) -> None:
        """A worker that cannot load the function is never asked."""
        _send(pipes[0], pickle.dumps(self._function))
        _receive(pipes[1])
        self._admit(pipes)

    def _admit(self, pipes: Pipes) -> None:
        self._idle.put(pipes)
        self.is_ready = True

    def _ask(self, task: bytes) -> list[Any]:
        to_worker, from_worker = pipes = self._idle.get()
        try:
            _send(to_worker, task)
            answer = _receive(from_worker)
        except (OSError, EOFError):
            raise ChildProcessError(
                "a worker process was killed, perhaps for lack of memory; run again, or set OMP_NUM_THREADS=1 for none"
            ) from None
        finally:
            self._idle.put(pipes)
        return [pickle.loads(answer)] if answer else []


def _end_fork(process: int) -> None:
    # A program that ignores SIGCHLD has no dead children to wait for.
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)


def _close(pipe: IO[bytes]) -> None:
    with suppress(OSError):
        pipe.close()


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return b""


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_SIZE_BYTES))
    pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    head = pipe.read(_SIZE_BYTES)
    message = pipe.read(size := int.from_bytes(head))
    if len(head) + len(message) < _SIZE_BYTES + size:
        raise EOFError
    return message


def _serve(tasks: IO[bytes], answers: IO[bytes], function: Function) -> None:
    """Ends with an error once the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.disable()
    # The thread pools of torch and tokenizers do not survive a fork.
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # Or each full collection would walk, and so copy, all that has been loaded.
    gc.freeze()
    while True:
        task, answer = _receive(tasks), b""
        with suppress(Exception):
            answer = _pickled(function(pickle.loads(task)))
        _send(answers, answer)


if __name__ == "__main__":
    # Whatever a library prints must stay out of the answers.
    own_answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    given = pickle.loads(_receive(sys.stdin.buffer))
    _send(own_answers, b"")
    _serve(sys.stdin.buffer, own_answers, given)
