"""Export a corpus as Parquet splits with a card."""

from argparse import ArgumentParser, Namespace

from ...data.corpora import CORPORA
from ...extras import require
from ...progress import log
from ..arguments import SOURCE_HELP


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=CORPORA)
    parser.add_argument("--output", metavar="DIR", required=True)
    parser.add_argument("--source", metavar="PATH", help=SOURCE_HELP)


def run(arguments: Namespace) -> None:
    require("hub")
    from ...hub.export import export_dataset

    export_dataset(arguments.name, arguments.output, arguments.source)
    log.info("Wrote %s", arguments.output)
