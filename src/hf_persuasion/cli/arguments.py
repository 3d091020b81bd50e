"""The flags that commands share, and what they turn into."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..data.corpora import CORPORA
from ..data.formats import FORMATS
from ..data.writers import check_output

_DATA_HELP = f"a file, a saved dataset, a Hub id, - for standard input, or {', '.join(CORPORA)}"
SOURCE_HELP = "where the corpora are (default: $HF_PERSUASION_DATA, or else a download)"


def add_requests(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", metavar="DATA", nargs="?", help=_DATA_HELP)
    source.add_argument("--text", help="one request; - reads it from standard input")


def add_model(parser: ArgumentParser, default: str | None, described: str = "") -> None:
    parser.add_argument(
        "--model", default=default, help=f"a bundled name, a folder or a Hub id (default: {described or default})"
    )


def add_table(parser: ArgumentParser) -> Any:
    table = parser.add_argument_group("reading DATA")
    table.add_argument("--text-column", metavar="COL", help="the request (default: text, or a list in sentences)")
    table.add_argument("--sentence-column", metavar="COL", help="one sentence a row (default: sentence)")
    table.add_argument("--id-column", metavar="COL", help="joins sentence rows into requests (default: id)")
    table.add_argument("--split", help="read only the rows of this split")
    table.add_argument("--sheet", help="the sheet of a workbook")
    table.add_argument("--format", choices=FORMATS, help="the format, where the name does not tell")
    table.add_argument("--source", metavar="PATH", help=SOURCE_HELP)
    return table


def add_labelled_data(parser: ArgumentParser) -> Any:
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    table = add_table(parser)
    table.add_argument("--label-column", metavar="COL", help="sentence labels (default: strategies or strategy)")
    table.add_argument("--outcome-column", metavar="COL", help="yes/no, a count or an amount (default: outcome)")
    table.add_argument("--positive", metavar="VALUE", help="which of two outcome values means success")
    return table


def given_options(kind: Any, arguments: Namespace) -> Any:
    given = {field.name: getattr(arguments, field.name) for field in fields(kind) if hasattr(arguments, field.name)}
    return kind(**{name: value for name, value in given.items() if name != "context" or value})


def given_data(arguments: Namespace) -> Any:
    if arguments.text is None:
        return arguments.data
    return [sys.stdin.read() if arguments.text == "-" else arguments.text]


def output_format(arguments: Namespace) -> str | None:
    """Check the output's name before any long work, and give its format."""
    if not arguments.output:
        return None
    paths = [Path(name) for name in (arguments.output, arguments.data) if name and Path(name).exists()]
    if len(paths) == 2 and paths[0].samefile(paths[1]):
        raise ValueError(f"{arguments.output} is the input file; choose another name for the output")
    return check_output(arguments.output)
