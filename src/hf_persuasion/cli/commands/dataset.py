"""Export a corpus as Parquet splits with a card."""

from argparse import ArgumentParser, Namespace

from ...extras import require
from ...progress import log
from ..arguments import CORPUS_NAMES, SOURCE_HELP, add_overwrite


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=CORPUS_NAMES)
    parser.add_argument("--output", metavar="DIR", required=True)
    add_overwrite(parser)
    parser.add_argument("--source", metavar="PATH", help=SOURCE_HELP)


def run(arguments: Namespace) -> None:
    require("hub")
    from ...hub.export import export_dataset

    export_dataset(arguments.name, arguments.output, arguments.source, overwrite=arguments.overwrite)
    log.info("Wrote %s", arguments.output)
