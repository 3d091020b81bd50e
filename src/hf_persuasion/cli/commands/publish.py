"""Upload models, datasets, the metrics or the Space to the Hub."""

from argparse import ArgumentParser, Namespace

from ...extras import require
from ..arguments import SOURCE_HELP
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=("model", "dataset", "metrics", "space", "all"))
    parser.add_argument("item", nargs="?", help="a bundled model or model folder; a corpus or exported folder")
    parser.add_argument("--namespace", metavar="ORG", required=True, help="your user or organisation on the Hub")
    parser.add_argument("--name", help="the repository's name (default: the item's)")
    parser.add_argument("--public", action="store_true", help="create public repositories, or update ones that are")
    parser.add_argument("--dry-run", action="store_true", help="list what would go, and send nothing")
    parser.add_argument(
        "--share-values", action="store_true", help="allow a model that holds words or categories of its training rows"
    )
    parser.add_argument("--source", metavar="PATH", help=SOURCE_HELP)


def run(arguments: Namespace) -> None:
    require("hub")
    from ...hub import publishing

    names = ("what", "namespace", "item", "name", "public", "dry_run", "source", "share_values")
    uploads = publishing.publish(**{name: getattr(arguments, name) for name in names})
    verb, visibility = "Would upload" if arguments.dry_run else "Uploaded", "public" if arguments.public else "private"
    for upload in uploads:
        heading = f"{verb} the {upload.repo_type} {upload.repo_id} ({visibility}):"
        files = [*upload.files, *(f"{file} (removed)" for file in upload.removed)]
        Terminal().show_lines([heading, *(f"  {file}" for file in files)])
