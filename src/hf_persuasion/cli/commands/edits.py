"""Repeat the 2020 paper's insert, delete and swap experiment."""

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
    from ...bundled import load_pipeline
    from ...data.writers import table_output, write_rows

    output = arguments.output and table_output(arguments.output, inputs=[arguments.data], overwrite=arguments.overwrite)
    pipe = load_pipeline(arguments.model, arguments.device)
    table = edit_experiment(arguments.data, pipe, read_options(arguments), seed=arguments.seed)
    if output:
        write_rows(output, list(table.columns), table.to_dict("records"))
    caveat = "These are changes in the model's prediction, not observed gains."
    Terminal().show_lines([table.round(3).to_string(index=False), caveat])
