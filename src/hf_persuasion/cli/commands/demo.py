"""Run the web app on this machine."""

from argparse import ArgumentParser, Namespace

from ...extras import require


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", action="append", help="offer this model instead of the bundled ones; repeatable")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int)


def run(arguments: Namespace) -> None:
    require("demo")
    from ...app import launch

    launch(arguments.model, arguments.host, arguments.port)
