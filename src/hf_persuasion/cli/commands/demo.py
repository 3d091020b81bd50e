"""Run the web app on this machine."""

from argparse import ArgumentParser, Namespace

from ...extras import require
from ..arguments import add_device


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", action="append", help="offer this model instead of the bundled ones; repeatable")
    parser.add_argument("--host", default="127.0.0.1", help="any other address turns labelling and training off")
    parser.add_argument("--port", type=int)
    add_device(parser)


def run(arguments: Namespace) -> None:
    require("demo")
    from ...app import launch

    launch(arguments.model, arguments.host, arguments.port, device=arguments.device)
