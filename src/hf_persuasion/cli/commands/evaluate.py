"""Measure a model on labelled data."""

import json
from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...extras import require
from ..arguments import add_model, add_overwrite
from ..table_flags import add_labelled_data, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_labelled_data(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--output", metavar="FILE.json")
    add_overwrite(parser)


def run(arguments: Namespace) -> None:
    require("report")
    from ...analysis.metrics import evaluation
    from ...analysis.summary import summarise
    from ...bundled import load_pipeline
    from ...outputs import OutputFile

    if arguments.output and not arguments.output.lower().endswith(".json"):
        raise ValueError(f"{arguments.output}: metrics are written as JSON; end the name in .json")
    output = arguments.output and OutputFile(arguments.output, inputs=[arguments.data], overwrite=arguments.overwrite)
    report = evaluation.evaluate(
        arguments.data, load_pipeline(arguments.model, arguments.device), read_options(arguments)
    )
    if output:
        with output.writing() as staged:
            staged.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    Terminal().show_lines([*([f"Split: {report['split']}"] if report["split"] else []), *summarise(report)])
