"""Gathers the commands into one parser."""

from argparse import ArgumentParser
from importlib import import_module
from pkgutil import iter_modules

from .. import __version__
from . import commands

# Under a launcher every process runs these. Any other command is run by the first alone.
_SHARE_WORK = ("analyze", "train")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("hf-persuasion", description="Tag, score and study persuasive requests.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for _, name, _ in iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{name}")
        sub = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        sub.add_argument("--verbose", action="store_true", help="show each epoch, library messages and tracebacks")
        sub.set_defaults(run=command.run, shares_work=name in _SHARE_WORK)
        command.add_arguments(sub)
    return parser
