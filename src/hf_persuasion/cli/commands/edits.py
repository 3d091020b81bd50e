"""Measure a model with the 2020 paper's insert, delete and swap experiment."""

from argparse import ArgumentParser, Namespace

from ...extras import require
from ..arguments import add_model, add_overwrite
from ..table_flags import add_labelled_data, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_labelled_data(parser)
    add_model(parser, "persuasion-vae")
    parser.add_argument("--output", metavar="FILE")
    add_overwrite(parser)
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: Namespace) -> None:
    require("report")
    from ...analysis.edit_experiment import edit_experiment

    options = {name: getattr(arguments, name) for name in ("seed", "output", "overwrite", "device")}
    table = edit_experiment(arguments.data, arguments.model, read_options(arguments), **options)
    caveat = "These are changes in the model's prediction, not observed gains, and no advice for a draft."
    Terminal().show_lines([table.round(3).to_string(index=False), caveat])
