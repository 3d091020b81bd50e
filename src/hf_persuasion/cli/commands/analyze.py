"""Tag each sentence and score each request."""

from argparse import ArgumentParser, Namespace

from ...analysis import tagging
from ...bundled import DEFAULT_MODEL, load_pipeline
from ...data.reader import ReadOptions
from ...progress import is_first_process, log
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
        tagging.analyze_to_file(data, arguments.output, arguments.model, read)
        log.info("Wrote %s", arguments.output)
    elif is_first_process():
        pipe = load_pipeline(arguments.model)
        Terminal().show_results(tagging.analyze(data, pipe, read), pipe.model.config)
