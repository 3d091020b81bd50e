"""Show how versions of one text differ, and name a winner if there is evidence."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...errors import InputError
from ..arguments import add_model, add_set, given_context, given_pipeline, given_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--text", action="append", required=True, help="a version; give two or more; - reads one from standard input"
    )
    add_set(parser)
    add_model(parser, DEFAULT_MODEL)


def run(arguments: Namespace) -> None:
    from ...analysis.comparison import compare
    from ...analysis.scoring import jobs
    from ...data.reader import Reader
    from ..advice import show_comparison

    if arguments.text.count("-") > 1:
        raise InputError("standard input holds one version", "write out the others", "text")
    texts = list(map(given_text, arguments.text))
    pipe = given_pipeline(arguments)
    config = pipe.model.config
    # As a table's cells, so that "$1,200" or a date means what it does in `analyze`.
    [job] = jobs(Reader([{"text": "versions", **given_context(arguments, config)}]), config)
    show_comparison(compare(texts, pipe, job.request["context"] if config.context else None), config)
