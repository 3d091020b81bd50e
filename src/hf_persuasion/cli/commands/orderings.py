"""Report which orderings of strategies go with success."""

from argparse import ArgumentParser, Namespace

from ..reports import add_report_arguments, run_report


def add_arguments(parser: ArgumentParser) -> None:
    add_report_arguments(parser, None, "persuasion-appeals for tags, persuasion-vae for the views of attention")


def run(arguments: Namespace) -> None:
    from ... import orderings

    run_report(orderings, arguments)
