"""Draw a random sample of requests, as a sheet to label."""

from argparse import ArgumentParser, Namespace

from ...phrasing import counted
from ..arguments import DATA_HELP, add_codebook, add_labels, add_overwrite
from ..table_flags import add_label_columns, add_table, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--size", metavar="N", type=int, required=True, help="how many requests or dialogues")
    parser.add_argument("--output", metavar="FILE", required=True, help="the sheet; .xlsx shows the codebook too")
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
    draw, study, context = drawn.draw, drawn.study, len(drawn.rows) - drawn.to_code
    rows = counted(drawn.to_code, study.noun) + (f" of {study.speaker}, {context:,} more to read" if context else "")
    codes = counted(len(drawn.codebook.definitions), "code") + " to tick" * study.multi_label
    Terminal().show_lines(
        [
            f"Drew {draw.size:,} of {draw.eligible:,} {study.whole}s at random, with seed {draw.seed}.",
            *drawn.notes,
            f"Wrote {arguments.output}: {rows}, {codes}. Give each coder a copy, to fill in from the top.",
        ]
    )
