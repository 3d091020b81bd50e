"""Suggest up to three edits for each request."""

from argparse import ArgumentParser, Namespace

from ...analysis import suggestions
from ...bundled import DEFAULT_MODEL, load_pipeline
from ...data.reader import Reader, ReadOptions
from ...progress import log
from ..arguments import add_model, add_requests, add_table, given_data, given_options, output_format
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_requests(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--output", metavar="FILE", help="write every row with its results; the ending sets the format")
    add_table(parser)


def run(arguments: Namespace) -> None:
    data, read = given_data(arguments), given_options(ReadOptions, arguments)
    if output_format(arguments):
        suggestions.suggest_to_file(data, arguments.output, arguments.model, read)
        log.info("Wrote %s", arguments.output)
    else:
        pipe = load_pipeline(arguments.model)
        Terminal().show_suggestions(suggestions.suggest_for_table(Reader(data, read), pipe), pipe.model.config)
