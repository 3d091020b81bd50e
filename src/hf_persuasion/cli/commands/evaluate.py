"""Measure a model, or any machine's labels, on labelled data."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...extras import require
from ..arguments import add_codebook, add_labels, add_model, add_overwrite, add_predictions
from ..table_flags import add_labelled_data, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    table = add_labelled_data(parser)
    table.add_argument("--group", metavar="COL", help="rows that share this column's value are not independent")
    table.add_argument("--within", metavar="COL", help="rows that share this value are versions in one experiment")
    add_labels(parser)
    add_codebook(parser)
    add_predictions(parser)
    add_model(parser, None, f"{DEFAULT_MODEL}, unless there are predictions")
    parser.add_argument(
        "--unseen", action="store_true", help="vouch that a model with no record of its training rows never saw these"
    )
    parser.add_argument("--output", metavar="FILE.json")
    add_overwrite(parser)


def run(arguments: Namespace) -> None:
    require("report")
    from ...judging import evaluation
    from ...judging.summary import summarise

    names = ("labels", "codebook", "predictions", "unseen", "output", "overwrite", "device")
    options = {name: getattr(arguments, name) for name in names}
    report = evaluation.evaluate(arguments.data, arguments.model, read_options(arguments), **options)
    Terminal().show_lines([*([f"Split: {report['split']}"] if report["split"] else []), *summarise(report)])
