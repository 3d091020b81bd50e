"""The flags that commands share, and what they turn into."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from ..models.configuration_persuasion import PersuasionConfig
    from ..models.pipeline_persuasion import PersuasionPipeline

CORPUS_NAMES = ("borrow", "raop", "kiva", "kiva-forum")
DATA_HELP = f"a file, a saved dataset, a Hub id, - for standard input, or {', '.join(CORPUS_NAMES)}"
SOURCE_HELP = "where the corpora are (default: $HF_PERSUASION_DATA, or else a download)"


def add_requests(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", metavar="DATA", nargs="?", help=DATA_HELP)
    source.add_argument("--text", help="one request; - reads it from standard input")
    add_set(parser)


def add_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        metavar="NAME=VALUE",
        type=_name_and_value,
        action="append",
        default=[],
        help="context for --text, where the model was trained with some; repeatable",
    )


def add_model(parser: ArgumentParser, default: str | None, described: str = "") -> None:
    parser.add_argument(
        "--model", default=default, help=f"a bundled name, a folder or a Hub id (default: {described or default})"
    )
    add_device(parser)


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1 or mps (default: cuda where that is faster)")


def add_overwrite(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="also replace files that you made or edited")


def add_labels(parser: ArgumentParser) -> None:
    parser.add_argument("--labels", metavar="FILE", action="append", default=[], help="a filled sheet; repeatable")


def add_predictions(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--predictions", metavar="FILE", action="append", default=[], help="labels that a machine gave; repeatable"
    )


def add_codebook(parser: ArgumentParser) -> None:
    parser.add_argument("--codebook", metavar="FILE", help="a table of strategy, definition and optional example")


def given_options(kind: Any, arguments: Namespace) -> Any:
    given = {field.name: getattr(arguments, field.name) for field in fields(kind) if hasattr(arguments, field.name)}
    return kind(**{name: value for name, value in given.items() if name != "context" or value})


def given_pipeline(arguments: Namespace) -> "PersuasionPipeline":
    """A --text is read sooner than a GPU is started."""
    from ..bundled import load_pipeline

    return load_pipeline(arguments.model, arguments.device or (None if arguments.text is None else "cpu"))


def given_data(arguments: Namespace, config: "PersuasionConfig") -> Any:
    """DATA, or --text as a table of one row."""
    if arguments.text is None:
        if arguments.set:
            raise ValueError("--set is for --text; a table gives its context in columns")
        return arguments.data
    return [{"text": given_text(arguments.text), **given_context(arguments, config)}]


def given_text(text: str) -> str:
    """Standard input is decoded as a file is, because Windows would take a piped draft for its own code page."""
    from ..data.formats import encoding_of

    if text != "-":
        return text
    if sys.stdin.isatty() or not hasattr(sys.stdin, "buffer"):
        return sys.stdin.read()
    content = sys.stdin.buffer.read()
    return content.decode(encoding_of(content))


def given_context(arguments: Namespace, config: "PersuasionConfig") -> dict[str, str | None]:
    """Each of the model's context values as typed, or None where it was not set."""
    from ..data.values import CellError, parse_context

    kinds = {field["name"]: field["kind"] for field in config.context}
    context: dict[str, str | None] = dict.fromkeys(kinds)
    for name, value in arguments.set:
        if name not in context:
            fix = f"give {' or '.join(context)}" if context else "it reads the text alone, so drop --set"
            raise InputError(f"the model has no context named {name!r}", fix, "set" if context else None, list(context))
        if context[name] is not None:
            raise InputError(f"{name!r} is set twice", "give it once", "set")
        try:
            parse_context([value], kinds[name])
        except CellError:
            example = "2024-01-31" if kinds[name] == "date" else "1200.50"
            cause = f"{name!r} is {value!r}, which is not plainly a {kinds[name]}"
            raise InputError(cause, f"give one such as {example}", "set") from None
        context[name] = value
    return context


def _name_and_value(argument: str) -> tuple[str, str]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{argument!r} has no value; write NAME=VALUE")
    return name.strip(), value
