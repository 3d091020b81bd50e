"""Where runs go, and the corpora as the trainer splits them."""

import json
import logging
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import transformers

from hf_persuasion.data.reader import ReadOptions
from hf_persuasion.data.request import Request
from hf_persuasion.data.splits import Splits
from hf_persuasion.files import atomic_file
from hf_persuasion.training.material import read_material

ROOT = Path(__file__).parents[2]
RUNS = ROOT / "runs"
HALVES = ("validation", "test")
_TABLE = re.compile(r"(<!-- table: (\S+) -->\n)(.*?)(\n<!-- end -->)", re.DOTALL)

Figures = dict[str, Any]
Steps = dict[str, Callable[[], Any]]
Tables = dict[str, str | None]


def speak_plainly() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_persuasion").setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


@cache
def splits_of(corpus: str) -> Splits:
    return read_material(corpus, ReadOptions()).splits


def shared_table(name: str) -> pd.DataFrame:
    return pd.read_parquet(Path(os.environ["HF_PERSUASION_DATA"]) / f"{name}.parquet")


def as_row(request: Request, **changes: Any) -> dict[str, Any]:
    return {"sentences": request.sentences, "strategies": request.strategies, "outcome": request.outcome, **changes}


def stored(folder: str, name: str) -> Any:
    path = RUNS / folder / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def run_once(folder: str, steps: Steps, prefixes: list[str]) -> bool:
    """Run each step whose name starts with one of `prefixes` and that has no result yet. Tell if all now have one."""
    if unknown := [prefix for prefix in prefixes if not any(name.startswith(prefix) for name in steps)]:
        raise SystemExit(f"no step starts with {unknown[0]!r}; choose from {', '.join(steps)}")
    for name, step in steps.items():
        if name.startswith(tuple(prefixes or [""])) and stored(folder, name) is None:
            print(f"== {name}", flush=True)
            result = json.dumps(step(), indent=1)
            with atomic_file(RUNS / folder / f"{name}.json") as staged:
                staged.write_text(result)
    return all(stored(folder, name) is not None for name in steps)


def markdown_table(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill_manual(tables: Tables) -> None:
    """Replace what stands between each <!-- table: NAME --> and <!-- end --> of the manual, for those names."""
    for path in (ROOT / "docs").rglob("*.md"):
        before = path.read_text(encoding="utf-8")
        after = _TABLE.sub(lambda found: f"{found[1]}{tables.get(found[2]) or found[3]}{found[4]}", before)
        if after != before:
            with atomic_file(path) as staged:
                staged.write_text(after, encoding="utf-8")
            print(f"Wrote {path}")
