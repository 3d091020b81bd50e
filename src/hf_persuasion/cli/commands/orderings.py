"""Report which orderings of strategies go with success."""

from argparse import ArgumentParser, Namespace

from ...extras import require
from ..arguments import add_model
from ..table_flags import add_labelled_data, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    table = add_labelled_data(parser)
    add_model(parser, None, "persuasion-hier for tags, persuasion-vae for the papers' views")
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder for report.html and patterns.csv")
    parser.add_argument("--seed", type=int, default=0, help="chooses the two halves")
    table.add_argument("--context", metavar="COL", action="append", help="adjust for this column; repeatable")
    table.add_argument("--group", metavar="COL", help="requests that share this column's value are not independent")


def run(arguments: Namespace) -> None:
    require("report")
    from ...analysis import orderings as analysis
    from ...analysis.report import findings, write_report

    result = analysis.orderings(arguments.data, arguments.model, read_options(arguments), arguments.seed)
    write_report(result, arguments.output)
    found = findings(result)[:5] or ["No reliable signal: no ordering was confirmed."]
    Terminal().show_lines([*result.notes, *found, f"Wrote report.html and patterns.csv in {arguments.output}"])
