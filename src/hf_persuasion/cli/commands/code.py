"""Have a language model label each sentence or message from a codebook. This sends the messages to that model."""

from argparse import ArgumentParser, Namespace

from ..arguments import DATA_HELP, add_overwrite
from ..table_flags import add_label_columns, add_table, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--codebook", metavar="FILE", required=True, help="a table of strategy, definition and example")
    parser.add_argument("--llm", metavar="NAME", required=True, help="a Hub id, or the model's name at --endpoint")
    parser.add_argument(
        "--endpoint",
        metavar="URL",
        help="an OpenAI-compatible server, with any key in $HF_PERSUASION_API_KEY (default: the Hub's providers)",
    )
    parser.add_argument("--output", metavar="FILE", required=True, help="a row a sentence; the ending sets the format")
    parser.add_argument("--dry-run", action="store_true", help="show the prompt and what would be sent, and stop")
    parser.add_argument("--size", metavar="N", type=int, help="only this many requests, drawn at random")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="chooses them (default: 0)")
    parser.add_argument("--parallel", metavar="N", type=int, default=4, help="calls at a time (default: 4)")
    parser.add_argument("--retry", action="store_true", help="ask again where an earlier run's replies did not fit")
    add_overwrite(parser)
    add_label_columns(add_table(parser))


def run(arguments: Namespace) -> None:
    from ...coding import code

    names = ("endpoint", "size", "seed", "parallel", "dry_run", "retry", "overwrite")
    options = {name: getattr(arguments, name) for name in names}
    coded = code(
        arguments.data, arguments.codebook, arguments.llm, arguments.output, read_options(arguments), **options
    )
    if arguments.dry_run:
        lines = ["The prompt:", coded.prompt, "", "A message:", coded.example, "", *coded.plan, "Nothing was sent."]
    else:
        labelled = coded.requests - sum(coded.unlabelled.values())
        lines = [
            *coded.notes,
            f"Wrote {arguments.output}: {len(coded.rows):,} {coded.noun}s, with labels for {labelled:,} of "
            f"{coded.requests:,} requests. They are a model's labels: check them against people's.",
        ]
    Terminal().show_lines(lines)
