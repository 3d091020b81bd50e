"""Repeat the 2020 paper's insert, delete and swap experiment."""

from argparse import ArgumentParser, Namespace

from ...data.reader import ReadOptions
from ...data.writers import write_rows
from ...extras import require
from ..arguments import add_labelled_data, add_model, given_options, output_format
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_labelled_data(parser)
    add_model(parser, "persuasion-vae")
    parser.add_argument("--output", metavar="FILE")
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: Namespace) -> None:
    require("report")
    from ...analysis.edit_experiment import edit_experiment

    output_format(arguments)
    table = edit_experiment(arguments.data, arguments.model, given_options(ReadOptions, arguments), seed=arguments.seed)
    if arguments.output:
        write_rows(arguments.output, list(table.columns), table.to_dict("records"))
    caveat = "These are changes in the model's prediction, not observed gains."
    Terminal().show_lines([table.round(3).to_string(index=False), caveat])
