"""Times every interface beside its peers. Stored steps are kept; delete runs/speed to measure again."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from . import cores, latents, timings
from .common import fill_manual, markdown_table, run_once, speak_plainly, stored

PAIRS = (("borrow", "persuasion-hier"), ("kiva", "persuasion-hier"), ("borrow", "persuasion-vae"))
COUNTS = (1000, 50_000)
COMMANDS = (
    ("analyze", 100_000),
    ("analyze", 500_000),
    ("orderings", 50_000),
    ("train", 50_000),
)
_SYSTEMS = {
    "pipeline": "`pipeline`, with the score",
    "raw": "fastText, on the text as it is",
    "cleaned": "fastText, on cleaned text",
}


def steps() -> dict[str, Callable[[], Any]]:
    return {
        # First, because a child process inherits its parent's peak memory.
        **{f"command-{name}-{n}": partial(timings.whole_command, name, n) for name, n in COMMANDS},
        "headline": timings.headline,
        **cores.steps(),
        "other-lists": timings.other_lists,
        "start-up": timings.start_up,
        "vae-training": latents.training_speed,
        **{f"one-{c}-{m}": partial(timings.one_request, c, m) for c, m in PAIRS},
        **{f"many-{n}-{c}-{m}": partial(timings.many_requests, c, m, n) for n in COUNTS for c, m in PAIRS},
    }


def tables() -> dict[str, str | None]:
    def grid(header: list[str], names: dict[str, list[Any]], digits: int) -> str | None:
        found = [(labels, result) for name, labels in names.items() if (result := stored("speed", name))]
        columns = list(dict.fromkeys(column for _, result in found for column in result))
        rows = [[*labels, *(f"{r[c]:,.{digits}f}" if c in r else "" for c in columns)] for labels, r in found]
        return markdown_table([*header, *columns], rows) if rows else None

    first = others = start_up = None
    if rates := stored("speed", "headline"):
        rows = [[_SYSTEMS[name], f"{rate:,.0f}", f"{rates['pipeline'] / rate:.2f}x"] for name, rate in rates.items()]
        first = markdown_table(["System", "Requests a second", "Our speed against it"], rows)
    if lists := stored("speed", "other-lists"):
        header = ["Texts", "Requests a second", "Against fastText on cleaned text", "On the text as it is"]
        rows = [
            [name, f"{r['pipeline']:,.0f}", *(f"{r['pipeline'] / r[peer]:.2f}x" for peer in ("cleaned", "raw"))]
            for name, r in lists.items()
        ]
        others = markdown_table(header, rows)
    if times := stored("speed", "start-up"):
        header = ["`--help`", "`analyze --text`, start to end", "Importing `pipeline` alone"]
        start_up = markdown_table(header, [[f"{times[name]:.2f} s" for name in ("help", "command", "import")]])
    return {
        "headline": first,
        "other-lists": others,
        **cores.tables(),
        "start-up": start_up,
        "one": grid(["Texts", "Model"], {f"one-{c}-{m}": [c, m] for c, m in PAIRS}, 2),
        "many": grid(
            ["Requests", "Texts", "Model"],
            {f"many-{n}-{c}-{m}": [f"{n:,}", c, m] for n in COUNTS for c, m in PAIRS},
            0,
        ),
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
    # fastText predicts on one thread, so everything here does, child processes too.
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    torch.set_num_threads(1)
    run_once("speed", steps(), chosen)
    filled = tables()
    print(*filter(None, filled.values()), sep="\n\n")
    fill_manual(filled)
