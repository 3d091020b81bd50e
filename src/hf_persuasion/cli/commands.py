"""One function a command. Each imports its own part of the package, so that the others start quickly."""

import json
import sys
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..analysis import suggestions, tagging
from ..analysis.summary import summarise
from ..bundled import load_pipeline
from ..data.reader import Reader, ReadOptions
from ..data.writers import check_output, write_rows
from ..extras import require
from ..files import atomic_file
from ..progress import is_first_process, log
from .terminal import Terminal


def analyze(arguments: Namespace) -> None:
    """Tag each sentence and score each request."""
    data, read = _data(arguments), _options(ReadOptions, arguments)
    if _output_file(arguments):
        tagging.analyze_to_file(data, arguments.output, arguments.model, read)
        log.info("Wrote %s", arguments.output)
    elif is_first_process():
        pipe = load_pipeline(arguments.model)
        Terminal().show_results(tagging.analyze(data, pipe, read), pipe.model.config)


def suggest(arguments: Namespace) -> None:
    """Suggest up to three edits for each request."""
    data, read = _data(arguments), _options(ReadOptions, arguments)
    if _output_file(arguments):
        suggestions.suggest_to_file(data, arguments.output, arguments.model, read)
        log.info("Wrote %s", arguments.output)
    else:
        pipe = load_pipeline(arguments.model)
        Terminal().show_suggestions(suggestions.suggest_for_table(Reader(data, read), pipe), pipe.model.config)


def train(arguments: Namespace) -> None:
    """Train a model on your own data."""
    from .. import training

    settings, read = _options(training.Settings, arguments), _options(ReadOptions, arguments)
    report = training.train(
        arguments.data, arguments.output, settings, read, resume=arguments.resume, overwrite=arguments.overwrite
    )
    if is_first_process():
        Terminal().show_lines([*summarise(report), f"Saved the model and its card in {arguments.output}"])


def evaluate(arguments: Namespace) -> None:
    """Measure a model on labelled data."""
    require("report")
    from ..analysis import evaluation

    if _output_file(arguments) not in (None, "json"):
        raise ValueError(f"{arguments.output}: metrics are written as JSON; end the name in .json")
    report = evaluation.evaluate(arguments.data, arguments.model, _options(ReadOptions, arguments))
    if arguments.output:
        with atomic_file(arguments.output) as staged:
            staged.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    Terminal().show_lines([*([f"Split: {report['split']}"] if report["split"] else []), *summarise(report)])


def orderings(arguments: Namespace) -> None:
    """Report which orderings of strategies go with success."""
    require("report")
    from ..analysis import orderings as analysis
    from ..analysis.report import findings, write_report

    result = analysis.orderings(arguments.data, arguments.model, _options(ReadOptions, arguments), arguments.seed)
    write_report(result, arguments.output)
    found = findings(result)[:5] or ["No reliable signal: no ordering was confirmed."]
    Terminal().show_lines([*result.notes, *found, f"Wrote report.html and patterns.csv in {arguments.output}"])


def edits(arguments: Namespace) -> None:
    """Repeat the 2020 paper's insert, delete and swap experiment."""
    require("report")
    from ..analysis.edit_experiment import edit_experiment

    _output_file(arguments)
    table = edit_experiment(arguments.data, arguments.model, _options(ReadOptions, arguments), seed=arguments.seed)
    if arguments.output:
        write_rows(arguments.output, list(table.columns), table.to_dict("records"))
    caveat = "These are changes in the model's prediction, not observed gains."
    Terminal().show_lines([table.round(3).to_string(index=False), caveat])


def dataset(arguments: Namespace) -> None:
    """Export a corpus as Parquet splits with a card."""
    require("hub")
    from ..hub.export import export_dataset

    export_dataset(arguments.name, arguments.output, arguments.source)
    log.info("Wrote %s", arguments.output)


def publish(arguments: Namespace) -> None:
    """Upload models, datasets, the metrics or the Space to the Hub."""
    require("hub")
    from ..hub import publishing

    names = ("what", "namespace", "item", "name", "public", "dry_run", "source")
    uploads = publishing.publish(**{name: getattr(arguments, name) for name in names})
    verb, visibility = "Would upload" if arguments.dry_run else "Uploaded", "public" if arguments.public else "private"
    for upload in uploads:
        heading = f"{verb} the {upload.repo_type} {upload.repo_id} ({visibility}):"
        Terminal().show_lines([heading, *(f"  {file}" for file in upload.files)])


def demo(arguments: Namespace) -> None:
    """Run the web app on this machine."""
    require("demo")
    from ..app import launch

    launch(arguments.model, arguments.host, arguments.port)


def _options(kind: Any, arguments: Namespace) -> Any:
    given = {field.name: getattr(arguments, field.name) for field in fields(kind) if hasattr(arguments, field.name)}
    return kind(**{name: value for name, value in given.items() if name != "context" or value})


def _data(arguments: Namespace) -> Any:
    if arguments.text is None:
        return arguments.data
    return [sys.stdin.read() if arguments.text == "-" else arguments.text]


def _output_file(arguments: Namespace) -> str | None:
    """Check the output's name before any long work, and give its format."""
    if not arguments.output:
        return None
    paths = [Path(name) for name in (arguments.output, arguments.data) if name and Path(name).exists()]
    if len(paths) == 2 and paths[0].samefile(paths[1]):
        raise ValueError(f"{arguments.output} is the input file; choose another name for the output")
    return check_output(arguments.output)
