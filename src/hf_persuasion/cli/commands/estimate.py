"""Estimate each strategy's share and link with the outcome, corrected by a labelled sample."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ..arguments import add_predictions
from ..reports import add_report_arguments, run_report


def add_arguments(parser: ArgumentParser) -> None:
    add_report_arguments(parser, None, f"{DEFAULT_MODEL}, unless there are predictions")
    add_predictions(parser)
    parser.add_argument("--by", metavar="COL", help="also give shares for each value of this column, and compare them")
    parser.add_argument(
        "--width",
        type=float,
        metavar="SHARE",
        help="say how many more labels would make each share's interval this wide (default: 0.05)",
    )


def run(arguments: Namespace) -> None:
    from ... import estimate

    run_report(estimate, arguments, predictions=arguments.predictions, by=arguments.by, width=arguments.width)
