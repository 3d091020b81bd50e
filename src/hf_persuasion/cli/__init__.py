"""The `hf-persuasion` command."""

import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..printable import printable
from ..progress import is_first_process, log
from .parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if not (is_first_process() or arguments.shares_work):
        return 0
    try:
        with _command_line_manners(arguments.verbose, _uses_models(arguments)):
            arguments.run(arguments)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted. Without this, Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _fail("the output pipe was closed", 141)
    except KeyboardInterrupt:
        advice = "; add --resume to go on" if arguments.command == "train" else ""
        return _fail(f"interrupted, and no output was left half-written{advice}", 130)
    except (ValueError, OSError, ImportError) as error:
        if arguments.verbose:
            raise
        return _fail(f"error: {_describe(error)}", 1)
    return 0


def _uses_models(arguments: Namespace) -> bool:
    if arguments.command == "estimate":
        return not (arguments.predictions or arguments.prediction_column)
    return arguments.command not in ("agreement", "code", "sample")


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}; check the path, its permissions and the free space"
    return str(error)


def _fail(message: str, status: int) -> int:
    print(f"hf-persuasion: {printable(' '.join(message.split()))}", file=sys.stderr)
    return status


def _leave(*_: object) -> None:
    print("hf-persuasion: interrupted before it began", file=sys.stderr, flush=True)
    os._exit(130)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def _load_transformers(verbose: bool) -> None:
    # An exception raised inside an extension module's import can be swallowed, or abort the process.
    previous = signal.signal(signal.SIGINT, _leave)
    import transformers

    signal.signal(signal.SIGINT, previous)
    if not verbose:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()


@contextmanager
def _command_line_manners(verbose: bool, uses_models: bool) -> Iterator[None]:
    """Show our messages and not the libraries' chatter, and let a termination clean up as Ctrl-C does."""
    handler = logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter())
    if not is_first_process():
        handler.setLevel(logging.ERROR)
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    log.addHandler(handler)
    if uses_models:
        _load_transformers(verbose)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)
