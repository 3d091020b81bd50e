"""Times `analyze` and `suggest` on a file, on one core and on two. Needs Linux, for affinity, and a quiet machine."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path

from hf_persuasion.data.writers import write_rows

from .common import ROOT, Figures, markdown_table, run_once, shared_table, stored

# The release that `suggest` is measured against.
EARLIER = "e2d556b"
ANALYSES = (("csv", 100_000), ("csv", 500_000), ("jsonl", 100_000), ("parquet", 100_000), ("xlsx", 100_000))
ADVICE = tuple(product(("persuasion-appeals", "persuasion-hier"), ("loans", "pages")))
_TABLES = {"loans": "borrow_2026", "pages": "crowdfunding_stories"}
_ADVISED, _ROUNDS = 20_000, 3

_RUN = """
import json, os, sys, time
command, model, source, output, *cores = sys.argv[1:]
os.sched_setaffinity(0, map(int, cores))
from hf_persuasion import load_pipeline
from hf_persuasion.analysis.suggestions import suggest_to_file
from hf_persuasion.analysis.tagging import analyze_to_file
pipe = load_pipeline(model, "cpu")
before, start = os.times(), time.perf_counter()
(analyze_to_file if command == "analyze" else suggest_to_file)(source, output, pipe, overwrite=True)
seconds, used = time.perf_counter() - start, [now - then for now, then in zip(os.times(), before)]
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps({"call": seconds, "own": sum(used[:2]), "workers": sum(used[2:4]), "gigabytes": peak / 1e6}))
"""


def steps() -> dict[str, Callable[[], Figures]]:
    analyses = {f"cores-analyze-{ending}-{count}": partial(analysis, ending, count) for ending, count in ANALYSES}
    return analyses | {f"cores-suggest-{model}-{texts}": partial(advice, model, texts) for model, texts in ADVICE}


def analysis(ending: str, count: int, rounds: int = _ROUNDS) -> Figures:
    runs = {f"now-{cores}": (ROOT / "src", cores) for cores in (1, 2)}
    return _in_turns(runs, "analyze", "persuasion-appeals", "loans", count, ending, rounds)


def advice(model: str, texts: str, count: int = _ADVISED, rounds: int = _ROUNDS) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        archive = f"{folder}/earlier.zip"
        subprocess.run(["git", "archive", "--output", archive, EARLIER, "src"], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        versions = {"earlier": Path(folder) / "src", "now": ROOT / "src"}
        runs = {f"{name}-{cores}": (code, cores) for name, code in versions.items() for cores in (1, 2)}
        return _in_turns(runs, "suggest", model, texts, count, "csv", rounds)


def _in_turns(
    runs: dict[str, tuple[Path, int]], command: str, model: str, texts: str, count: int, ending: str, rounds: int
) -> Figures:
    """Medians: seconds for the "whole" process and for the "call", and the CPU's in its "own" process and "workers".

    The texts repeat, and no result is kept from one batch to the next.
    """
    found: dict[str, list[Figures]] = {name: [] for name in runs}
    with tempfile.TemporaryDirectory() as folder:
        source, own = f"{folder}/in.csv", islice(cycle(shared_table(f"tables/{_TABLES[texts]}")["text"]), count)
        write_rows(source, ["id", "text"], ({"id": index, "text": text} for index, text in enumerate(own)))
        for _, (name, (code, cores)) in product(range(rounds), runs.items()):
            allowed = map(str, sorted(os.sched_getaffinity(0))[:cores])
            threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(cores))
            start = time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, "-c", _RUN, command, model, source, f"{folder}/out.{ending}", *allowed],
                env=os.environ | threads | {"PYTHONPATH": str(code), "HF_HUB_DISABLE_PROGRESS_BARS": "1"},
            )
            found[name].append(json.loads(printed) | {"whole": time.perf_counter() - start})
    return {name: {key: statistics.median(run[key] for run in own) for key in own[0]} for name, own in found.items()}


def tables() -> dict[str, str | None]:
    analyses = [
        [f"{count:,}", ending, *(f"{count / run[name]['call']:,.0f}" for name in ("now-1", "now-2"))]
        + [f"{run['now-1'][part] / run['now-2'][part]:.2f}x" for part in ("call", "whole")]
        for ending, count in ANALYSES
        if (run := stored("results", f"cores-analyze-{ending}-{count}"))
    ]
    advised = [
        [model, texts, *(f"{_ADVISED / run[name]['call']:,.0f}" for name in ("now-1", "now-2"))]
        + [f"{run[f'earlier-{cores}']['call'] / run[f'now-{cores}']['call']:.2f}x" for cores in (1, 2)]
        for model, texts in ADVICE
        if (run := stored("results", f"cores-suggest-{model}-{texts}"))
    ]
    rates = ["A second, on one core", "On two"]
    return {
        "cores-analyze": markdown_table(["Requests", "Output", *rates, "Gain", "With start-up"], analyses),
        "cores-suggest": markdown_table(["Model", "Texts", *rates, f"Against {EARLIER}, on one", "On two"], advised),
    }


if __name__ == "__main__":
    run_once("results", steps(), sys.argv[1:])
    print(*tables().values(), sep="\n\n")
