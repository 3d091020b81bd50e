"""Measure a model on labelled data."""

import json
from argparse import ArgumentParser, Namespace

from ...analysis.summary import summarise
from ...bundled import DEFAULT_MODEL
from ...data.reader import ReadOptions
from ...extras import require
from ...files import atomic_file
from ..arguments import (
    add_labelled_data,
    add_model,
    given_options,
    output_format,
)
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    add_labelled_data(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--output", metavar="FILE.json")


def run(arguments: Namespace) -> None:
    require("report")
    from ...analysis.metrics import evaluation

    if output_format(arguments) not in (None, "json"):
        raise ValueError(f"{arguments.output}: metrics are written as JSON; end the name in .json")
    report = evaluation.evaluate(arguments.data, arguments.model, given_options(ReadOptions, arguments))
    if arguments.output:
        with atomic_file(arguments.output) as staged:
            staged.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    Terminal().show_lines([*([f"Split: {report['split']}"] if report["split"] else []), *summarise(report)])
