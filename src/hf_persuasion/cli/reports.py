"""What the commands that write a report share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .arguments import add_codebook, add_labels, add_model, add_overwrite
from .table_flags import add_labelled_data, read_options
from .terminal import Terminal


def add_report_arguments(parser: ArgumentParser, model: str | None, described: str = "") -> None:
    table = add_labelled_data(parser)
    add_labels(parser)
    add_codebook(parser)
    add_model(parser, model, described)
    parser.add_argument(
        "--output", metavar="DIR", required=True, help="the folder for report.html, its tables and figures"
    )
    add_overwrite(parser)
    parser.add_argument("--seed", type=int, default=0, help="chooses the random halves and folds")
    parser.add_argument("--scale", choices=("plain", "log"), help="how amounts are compared (default: as suits them)")
    table.add_argument("--context", metavar="COL", action="append", help="adjust for this column; repeatable")
    table.add_argument("--group", metavar="COL", help="requests that share this column's value are not independent")
    table.add_argument("--time", metavar="COL", help="compare within periods; estimate also gives trends")
    table.add_argument("--within", metavar="COL", help="compare only the versions in one experiment")


def run_report(command: Callable[..., Any], arguments: Namespace, **options: Any) -> None:
    from ..analysis.report import summary

    names = ("labels", "codebook", "scale", "output", "overwrite", "device")
    options |= {name: getattr(arguments, name) for name in names}
    result = command(arguments.data, arguments.model, read_options(arguments), arguments.seed, **options)
    Terminal().show_lines(
        [*summary(result), "", f"Wrote {Path(arguments.output) / 'report.html'}, its tables and figures."]
    )
