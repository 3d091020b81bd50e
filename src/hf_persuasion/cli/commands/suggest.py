"""Say what each appeal does and lacks, and suggest up to three edits."""

from argparse import ArgumentParser, Namespace

from ...checkpoints import DEFAULT_MODEL
from ...progress import log
from ..arguments import add_model, add_overwrite, add_requests, given_data, given_pipeline
from ..table_flags import add_table, read_options


def add_arguments(parser: ArgumentParser) -> None:
    add_requests(parser)
    add_model(parser, DEFAULT_MODEL)
    parser.add_argument("--genre", help="donation, petition, volunteering, loan or favour, if the guess is wrong")
    parser.add_argument("--output", metavar="FILE", help="write every row with its results; the ending sets the format")
    add_overwrite(parser)
    add_table(parser)


def run(arguments: Namespace) -> None:
    from ...analysis import suggestions
    from ...analysis.scoring import options_for
    from ...data.reader import Reader
    from ..advice import show_suggestions

    pipe = given_pipeline(arguments)
    data, read = given_data(arguments, pipe.model.config), read_options(arguments)
    if arguments.output:
        suggestions.suggest(
            data, pipe, read, output=arguments.output, genre=arguments.genre, overwrite=arguments.overwrite
        )
        log.info("Wrote %s", arguments.output)
    else:
        results = suggestions.suggest_for_table(Reader(data, options_for(pipe, read)), pipe, arguments.genre)
        show_suggestions(results, pipe.model.config)
