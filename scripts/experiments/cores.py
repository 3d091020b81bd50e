"""Times `analyze` and `suggest` on a file, on one core and on two. It needs Linux, for affinity."""

import os
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice

from hf_persuasion.data.writers import write_rows

from .common import Figures, Steps, Tables, markdown_table, shared_table, stored

JOBS = (("analyze", "csv", 200_000), ("analyze", "parquet", 100_000), ("analyze", "xlsx", 50_000))
JOBS += (("suggest", "csv", 40_000),)
_ROUNDS = 3

_RUN = """
import os, sys, time
command, source, output, *cores = sys.argv[1:]
os.sched_setaffinity(0, map(int, cores))
import hf_persuasion
pipe, run = hf_persuasion.load_pipeline(device="cpu"), getattr(hf_persuasion, command)
start = time.perf_counter()
run(source, pipe, output=output, overwrite=True)
print(time.perf_counter() - start)
"""


def rates(command: str, ending: str, count: int) -> Figures:
    """Medians, on recent loan requests. They repeat, and no result is kept from one batch to the next."""
    seconds: dict[int, list[float]] = {1: [], 2: []}
    with tempfile.TemporaryDirectory() as folder:
        source, texts = f"{folder}/in.csv", islice(cycle(shared_table("tables/borrow_2026")["text"]), count)
        write_rows(source, ["id", "text"], ({"id": index, "text": text} for index, text in enumerate(texts)))
        for cores in _ROUNDS * list(seconds):
            allowed = map(str, sorted(os.sched_getaffinity(0))[:cores])
            printed = subprocess.check_output(
                [sys.executable, "-c", _RUN, command, source, f"{folder}/out.{ending}", *allowed],
                env=os.environ | dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS"), str(cores)),
            )
            seconds[cores].append(float(printed))
    return {"one": count / statistics.median(seconds[1]), "two": count / statistics.median(seconds[2])}


def steps() -> Steps:
    return {f"cores-{job[0]}-{job[1]}": partial(rates, *job) for job in JOBS}


def tables() -> Tables:
    rows = [
        [f"{command} to {ending}", f"{count:,}", f"{r['one']:,.0f}", f"{r['two']:,.0f}", f"{r['two'] / r['one']:.2f}x"]
        for (command, ending, count), step in zip(JOBS, steps(), strict=True)
        if (r := stored("speed", step))
    ]
    return {"cores": markdown_table(["Command", "Requests", "One core", "Two", "Gain"], rows) if rows else None}
