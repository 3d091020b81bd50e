"""Starts `hf-persuasion`. It lies outside the package so that it can catch Ctrl-C during that slow import."""

import os
import signal
import sys


def main() -> int:
    previous = signal.signal(signal.SIGINT, _leave)
    from hf_persuasion import cli

    signal.signal(signal.SIGINT, previous)
    return cli.main()


def _leave(*_: object) -> None:
    print("hf-persuasion: interrupted before it began", file=sys.stderr, flush=True)
    # An exception raised inside an extension module's import can be swallowed, or abort the process.
    os._exit(130)
