"""The flags that say how to read a table. Each one's name is a field of `ReadOptions`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from .arguments import DATA_HELP, SOURCE_HELP, given_options

if TYPE_CHECKING:
    from ..data.reader import ReadOptions

FORMAT_NAMES = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "txt", "zip")


def add_table(parser: ArgumentParser) -> Any:
    table = parser.add_argument_group("reading DATA")
    table.add_argument("--text-column", metavar="COL", help="the request (default: text, or a list in sentences)")
    table.add_argument("--sentence-column", metavar="COL", help="one sentence a row (default: sentence)")
    table.add_argument("--id-column", metavar="COL", help="names a request; joins sentences (default: id), or none")
    table.add_argument("--unit", choices=("sentence", "message"), help="what gets a label (default: sentence)")
    table.add_argument("--speaker-column", metavar="COL", help="who said each row, or none; an id is then a dialogue")
    table.add_argument("--speaker", metavar="NAME", help="study this side of the dialogues alone")
    table.add_argument("--keep-label", metavar="NAME", action="append", help="a label or speaker that is no slip")
    table.add_argument("--split", help="read only the rows of this split")
    table.add_argument("--sheet", help="the sheet of a workbook")
    table.add_argument("--header-row", metavar="N", type=int, help="the row of the column names, or 0 for none")
    table.add_argument("--separator", metavar="MARK", help="a character, or tab, between cells (default: detected)")
    table.add_argument("--txt", choices=("lines", "whole"), help="plain text holds a request a line, or one in all")
    table.add_argument("--encoding", metavar="NAME", help="a text file's encoding, such as cp1250 (default: detected)")
    table.add_argument("--format", choices=FORMAT_NAMES, help="the format, where the name does not tell")
    table.add_argument("--source", metavar="PATH", help=SOURCE_HELP)
    return table


def add_label_columns(table: Any) -> None:
    table.add_argument(
        "--label-column",
        metavar="COL",
        action="append",
        help="the labels (default: strategies or strategy); repeat it for a 0/1 or ticked column a code",
    )
    table.add_argument(
        "--prediction-column", metavar="COL", action="append", help="labels that a machine gave; repeatable"
    )
    table.add_argument("--multi-label", action="store_true", help="a sentence has any number of codes")
    table.add_argument("--coder-column", metavar="COL", help="who labelled the row (default: coder or annotator)")
    table.add_argument("--trust-labels", action="store_true", help="people gave the labels, though they look otherwise")


def add_labelled_data(parser: ArgumentParser) -> Any:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    table = add_table(parser)
    add_label_columns(table)
    table.add_argument("--outcome-column", metavar="COL", help="yes/no, a count or an amount (default: outcome)")
    table.add_argument("--positive", metavar="VALUE", action="append", help="a value that means success; repeatable")
    table.add_argument(
        "--negative", metavar="VALUE", action="append", help="one that means failure; other values are then set aside"
    )
    table.add_argument("--amounts", action="store_true", help="the outcomes are amounts, though they look like codes")
    return table


def read_options(arguments: Namespace) -> "ReadOptions":
    from ..data.reader import ReadOptions

    return given_options(ReadOptions, arguments)
