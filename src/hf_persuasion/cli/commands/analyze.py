"""Tag each sentence and score each request."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...progress import is_first_process, log
from ..arguments import add_model, add_overwrite, add_requests, given_data, given_pipeline
from ..table_flags import add_table, read_options


def add_arguments(parser: ArgumentParser) -> None:
    add_requests(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--output", metavar="FILE", help="write every row with its results; the ending sets the format")
    parser.add_argument(
        "--rows", choices=("requests", "sentences"), default="requests", help="what a row of the output holds"
    )
    parser.add_argument("--explain", action="store_true", help="show the parts that each score is the sum of")
    add_overwrite(parser)
    add_table(parser)


def run(arguments: Namespace) -> None:
    from ...analysis.tagging import analyze
    from ..results import describe_tally, show_results

    pipe = given_pipeline(arguments)
    data, read = given_data(arguments, pipe.model.config), read_options(arguments)
    if arguments.output:
        counts = analyze(
            data,
            pipe,
            read,
            output=arguments.output,
            rows=arguments.rows,
            explain=arguments.explain,
            overwrite=arguments.overwrite,
        )
        for line in describe_tally(counts, pipe.model, arguments.output, arguments.rows):
            log.info("%s", line)
    elif is_first_process():
        show_results(analyze(data, pipe, read, explain=arguments.explain), pipe.model)
