"""The commands' arguments."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from typing import Any

from .. import __version__
from ..bundled import DEFAULT_MODEL
from ..data.corpora import CORPORA
from ..data.formats import FORMATS
from . import commands

_DATA_HELP = f"a file, a saved dataset, a Hub id, - for standard input, or {', '.join(CORPORA)}"
_SOURCE_HELP = "where the corpora are (default: $HF_PERSUASION_DATA, or else a download)"


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("hf-persuasion", description="Tag, score and study persuasive requests.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(run: Callable[[Any], None]) -> ArgumentParser:
        sub = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
        sub.add_argument("--verbose", action="store_true", help="show each epoch, library messages and tracebacks")
        sub.set_defaults(run=run)
        return sub

    for run in (commands.analyze, commands.suggest):
        sub = command(run)
        source = sub.add_mutually_exclusive_group(required=True)
        source.add_argument("data", metavar="DATA", nargs="?", help=_DATA_HELP)
        source.add_argument("--text", help="one request; - reads it from standard input")
        _add_model(sub, DEFAULT_MODEL)
        sub.add_argument(
            "--output", metavar="FILE", help="write every row with its results; the ending sets the format"
        )
        _add_table(sub)

    _add_training(command(commands.train))

    sub = command(commands.evaluate)
    _add_labelled_data(sub)
    _add_model(sub, DEFAULT_MODEL)
    sub.add_argument("--output", metavar="FILE.json")

    sub = command(commands.orderings)
    table = _add_labelled_data(sub)
    _add_model(sub, None, "persuasion-hier for tags, persuasion-vae for the papers' views")
    sub.add_argument("--output", metavar="DIR", required=True, help="the folder for report.html and patterns.csv")
    sub.add_argument("--seed", type=int, default=0, help="chooses the two halves")
    table.add_argument("--context", metavar="COL", action="append", help="adjust for this column; repeatable")
    table.add_argument("--group", metavar="COL", help="requests that share this column's value are not independent")

    sub = command(commands.edits)
    _add_labelled_data(sub)
    _add_model(sub, "persuasion-vae")
    sub.add_argument("--output", metavar="FILE")
    sub.add_argument("--seed", type=int, default=0)

    sub = command(commands.dataset)
    sub.add_argument("name", choices=CORPORA)
    sub.add_argument("--output", metavar="DIR", required=True)
    sub.add_argument("--source", metavar="PATH", help=_SOURCE_HELP)

    sub = command(commands.publish)
    sub.add_argument("what", choices=("model", "dataset", "metrics", "space", "all"))
    sub.add_argument("item", nargs="?", help="a bundled model or model folder; a corpus or exported folder")
    sub.add_argument("--namespace", metavar="ORG", required=True, help="your user or organisation on the Hub")
    sub.add_argument("--name", help="the repository's name (default: the item's)")
    sub.add_argument("--public", action="store_true", help="create public repositories, or update ones that are")
    sub.add_argument("--dry-run", action="store_true", help="list what would go, and send nothing")
    sub.add_argument("--source", metavar="PATH", help=_SOURCE_HELP)

    sub = command(commands.demo)
    sub.add_argument("--model", action="append", help="offer this model instead of the bundled ones; repeatable")
    sub.add_argument("--host", default="127.0.0.1")
    sub.add_argument("--port", type=int)
    return parser


def _add_model(parser: ArgumentParser, default: str | None, described: str = "") -> None:
    parser.add_argument(
        "--model", default=default, help=f"a bundled name, a folder or a Hub id (default: {described or default})"
    )


def _add_table(parser: ArgumentParser) -> Any:
    table = parser.add_argument_group("reading DATA")
    table.add_argument("--text-column", metavar="COL", help="the request (default: text, or a list in sentences)")
    table.add_argument("--sentence-column", metavar="COL", help="one sentence a row (default: sentence)")
    table.add_argument("--id-column", metavar="COL", help="joins sentence rows into requests (default: id)")
    table.add_argument("--split", help="read only the rows of this split")
    table.add_argument("--sheet", help="the sheet of a workbook")
    table.add_argument("--format", choices=FORMATS, help="the format, where the name does not tell")
    table.add_argument("--source", metavar="PATH", help=_SOURCE_HELP)
    return table


def _add_labelled_data(parser: ArgumentParser) -> Any:
    parser.add_argument("data", metavar="DATA", help=_DATA_HELP)
    table = _add_table(parser)
    table.add_argument("--label-column", metavar="COL", help="sentence labels (default: strategies or strategy)")
    table.add_argument("--outcome-column", metavar="COL", help="yes/no, a count or an amount (default: outcome)")
    table.add_argument("--positive", metavar="VALUE", help="which of two outcome values means success")
    return table


def _add_training(parser: ArgumentParser) -> None:
    table = _add_labelled_data(parser)
    table.add_argument("--context", metavar="COL", action="append", help="also predict from this column; repeatable")
    table.add_argument("--group", metavar="COL", help="keep rows that share this column's value in one split")
    table.add_argument("--time", metavar="COL", help="hold out the latest rows by this column")
    parser.add_argument("--output", metavar="DIR", required=True)
    parser.add_argument("--resume", action="store_true", help="go on from an interrupted run")
    parser.add_argument("--overwrite", action="store_true", help="replace a model that is already in DIR")

    def name_or_none(name: str) -> str | None:
        return None if name.lower() == "none" else name

    # Flags that are not given keep the defaults of `Settings`.
    model = parser.add_argument_group("the model and its training", argument_default=SUPPRESS)
    model.add_argument("--arch", choices=("hier", "vae"))
    model.add_argument("--encoder", metavar="gru|NAME", help="fine-tune a Hugging Face encoder; far slower to run")
    model.add_argument("--preset", choices=("default", "paper"))
    model.add_argument("--from", dest="start_from", metavar="MODEL", help="fine-tune this checkpoint")
    model.add_argument("--teacher", metavar="NAME|none", type=name_or_none, help="the encoder that labels your text")
    model.add_argument("--teacher-sentences", metavar="N", type=int, help="how many sentences the teacher reads")
    model.add_argument("--extra-text", metavar="DATA", help="more unlabelled text for the teacher")
    model.add_argument("--base-model", metavar="NAME|none", type=name_or_none, help="the source of word vectors")
    model.add_argument("--cache", metavar="DIR", help="keep the teacher's work for later runs")
    model.add_argument("--seed", metavar="N", type=int)
    model.add_argument("--epochs", metavar="N", type=int)
    model.add_argument("--batch-size", metavar="N", type=int, help="requests a step, over all processes")
    model.add_argument("--learning-rate", metavar="X", type=float)
    model.add_argument("--mixed-precision", choices=("no", "bf16", "fp16"))
    model.add_argument("--log-with", metavar="TRACKER", help="an Accelerate tracker, such as tensorboard")
