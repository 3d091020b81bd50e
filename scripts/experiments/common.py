"""Where runs go, and the corpora as the trainer splits them."""

import json
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import transformers

from hf_persuasion.data.reader import ReadOptions
from hf_persuasion.data.request import Request
from hf_persuasion.files import atomic_file
from hf_persuasion.training.run import read_splits
from hf_persuasion.training.splits import Splits

ROOT = Path(__file__).parents[2]
RUNS = ROOT / "runs"
HALVES = ("validation", "test")

Figures = dict[str, Any]


def speak_plainly() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_persuasion").setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


@cache
def splits_of(corpus: str) -> Splits:
    return read_splits(corpus, ReadOptions(), seed=0)[1]


def with_outcomes(requests: list[Request]) -> list[Request]:
    return [request for request in requests if request.outcome is not None]


def as_row(request: Request, **changes: Any) -> dict[str, Any]:
    return {"sentences": request.sentences, "strategies": request.strategies, "outcome": request.outcome, **changes}


def stored(folder: str, name: str) -> Any:
    path = RUNS / folder / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else None


def run_once(folder: str, steps: dict[str, Callable[[], Any]], prefixes: list[str]) -> None:
    """Run each step whose name starts with one of `prefixes` and whose result is not stored yet."""
    for name, step in steps.items():
        if name.startswith(tuple(prefixes or [""])) and stored(folder, name) is None:
            print(f"== {name}", flush=True)
            result = json.dumps(step(), indent=1)
            with atomic_file(RUNS / folder / f"{name}.json") as staged:
                staged.write_text(result)


def markdown_table(header: list[str], rows: list[list[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill_page(name: str, tables: dict[str, str | None]) -> None:
    """Replace what stands between each <!-- table: NAME --> and <!-- end --> of a docs page."""
    path = ROOT / "docs" / name
    page = re.sub(
        r"(<!-- table: (\S+) -->).*?(<!-- end -->)",
        lambda match: f"{match[1]}\n{tables[match[2]] or 'Not run.'}\n{match[3]}",
        path.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    with atomic_file(path) as staged:
        staged.write_text(page, encoding="utf-8")
