"""r/Borrow loan requests."""

import json
from pathlib import Path

from ..request import Row
from . import reddit


def load(folder: Path | None) -> list[Row]:
    more = []
    if folder and (path := folder / "borrow_2018.jsonl").is_file():
        with path.open(encoding="utf-8") as lines:
            more = [json.loads(line) for line in lines]
    return reddit.load("borrow", folder, more)
