"""Times every interface beside its peers. Stored steps are kept; delete runs/speed to measure again."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hf_persuasion import checkpoint
from hf_persuasion.analysis.summary import format_figure

from . import baselines, latents, studies, timings
from .common import HALVES, fill_page, markdown_table, run_once, speak_plainly, stored

CORPORA = ("borrow", "raop", "kiva")
MODELS = ("persuasion-hier", "persuasion-vae")
COUNTS = (1000, 100_000)
COMMANDS = (
    ("analyze", 100_000),
    ("analyze", 1_000_000),
    ("suggest", 100_000),
    ("orderings", 1000),
    ("orderings", 100_000),
    ("train", 1000),
    ("train", 50_000),
)


def steps() -> dict[str, Callable[[], Any]]:
    pairs = [(corpus, model) for corpus in CORPORA for model in MODELS]
    return {
        # First, because a child process inherits its parent's peak memory.
        **{f"command-{name}-{n}": partial(timings.whole_command, name, n) for name, n in COMMANDS},
        "headline": timings.headline,
        "start-up": timings.start_up,
        "vae-training": latents.training_speed,
        **{f"one-{c}-{m}": partial(timings.one_request, c, m) for c, m in pairs},
        **{f"stock-{c}": partial(timings.stock_pipelines, c) for c in CORPORA},
        **{f"many-{n}-{c}-{m}": partial(timings.many_requests, c, m, n) for n in COUNTS for c, m in pairs},
    }


def print_accuracy() -> None:
    systems = {
        "persuasion-hier": studies.model_figures(Path(checkpoint()), "borrow"),
        "TF-IDF": baselines.classical("borrow", "TF-IDF"),
    }
    measures = (("sentences", "macro_f1"), ("outcome", "auc"), ("outcome", "brier"))
    rows = [
        [half, name, *(format_figure(figures[half][level][key]) for level, key in measures)]
        for half in HALVES
        for name, figures in systems.items()
    ]
    print(markdown_table(["Borrow", "System", "Sentence macro-F1", "Outcome AUC", "Brier"], rows))


def tables() -> dict[str, str | None]:
    def grid(header: list[str], names: dict[str, list[Any]], digits: int) -> str | None:
        found = [(labels, result) for name, labels in names.items() if (result := stored("speed", name))]
        columns = list(dict.fromkeys(column for _, result in found for column in result))
        rows = [[*labels, *(f"{r[c]:,.{digits}f}" if c in r else "" for c in columns)] for labels, r in found]
        return markdown_table([*header, *columns], rows) if rows else None

    headline = start_up = None
    if rates := stored("speed", "headline"):
        row = [
            f"{rates['pipeline']:,.0f}",
            f"{rates['peer']:,.0f}",
            f"{rates['pipeline'] / rates['peer']:.2f}x",
            f"{rates['pipeline'] / rates['tokenizer']:.0%}",
        ]
        headline = markdown_table(["pipeline, requests/s", "TF-IDF tagger", "Ratio", "Time in the tokenizer"], [row])
    if times := stored("speed", "start-up"):
        row = [f"{times['command']:.2f} s", f"{times['import']:.2f} s", f"{times['command'] / times['import']:.2f}x"]
        start_up = markdown_table(["`analyze --text`, start to end", "Importing `pipeline` alone", "Ratio"], [row])
    return {
        "headline": headline,
        "start-up": start_up,
        "one": grid(["Texts", "Model"], {f"one-{c}-{m}": [c, m] for c in CORPORA for m in MODELS}, 1),
        "many": grid(
            ["Requests", "Texts", "Model"],
            {f"many-{n}-{c}-{m}": [f"{n:,}", c, m] for n in COUNTS for c in CORPORA for m in MODELS},
            0,
        ),
        "stock": grid(["Texts"], {f"stock-{c}": [c] for c in CORPORA}, 1),
        "commands": grid(["Command", "Requests"], {f"command-{name}-{n}": [name, f"{n:,}"] for name, n in COMMANDS}, 2),
        "vae-training": grid([], {"vae-training": []}, 0),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument(
        "steps", nargs="*", help="run only the steps whose names start so, such as headline or many-1000-"
    )
    chosen = parser.parse_args().steps
    speak_plainly()
    complete = run_once("speed", steps(), chosen)
    if not chosen or "headline" in chosen:
        print_accuracy()
    filled = tables()
    print(*filter(None, filled.values()), sep="\n\n")
    fill_page("speed.md", filled, complete)
