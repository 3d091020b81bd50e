"""Draw a random sample of requests, as a sheet to label."""

from argparse import ArgumentParser, Namespace

from ..arguments import DATA_HELP, add_codebook, add_labels, add_overwrite
from ..table_flags import add_label_columns, add_table, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--size", metavar="N", type=int, required=True, help="how many requests")
    parser.add_argument("--output", metavar="FILE", required=True, help="the sheet; .xlsx has a drop-down of codes")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="chooses the sample (default: 0)")
    add_codebook(parser)
    add_labels(parser)
    add_overwrite(parser)
    add_label_columns(add_table(parser))


def run(arguments: Namespace) -> None:
    from ...labelling.sampling import sample

    drawn = sample(
        arguments.data,
        arguments.size,
        arguments.output,
        read_options(arguments),
        codebook=arguments.codebook,
        labels=arguments.labels,
        seed=arguments.seed,
        overwrite=arguments.overwrite,
    )
    Terminal().show_lines(
        [
            f"Drew {drawn.draw.size:,} of {drawn.draw.eligible:,} requests at random, with seed {drawn.draw.seed}.",
            *drawn.notes,
            f"Wrote {arguments.output}: {len(drawn.rows):,} sentences, {len(drawn.codebook.definitions)} codes. "
            "Give each coder a copy, to fill in from the top.",
        ]
    )
