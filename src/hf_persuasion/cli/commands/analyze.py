"""Tag each sentence and score each request."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...progress import is_first_process, log
from ..arguments import add_model, add_overwrite, add_requests, given_data
from ..table_flags import add_table, read_options


def add_arguments(parser: ArgumentParser) -> None:
    add_requests(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--output", metavar="FILE", help="write every row with its results; the ending sets the format")
    add_overwrite(parser)
    add_table(parser)


def run(arguments: Namespace) -> None:
    from ...analysis import tagging
    from ...bundled import load_pipeline
    from ..results import show_results

    pipe = load_pipeline(arguments.model, arguments.device)
    data, read = given_data(arguments, pipe.model.config), read_options(arguments)
    if arguments.output:
        tagging.analyze_to_file(data, arguments.output, pipe, read, overwrite=arguments.overwrite)
        log.info("Wrote %s", arguments.output)
    elif is_first_process():
        show_results(tagging.analyze(data, pipe, read), pipe.model.config)
