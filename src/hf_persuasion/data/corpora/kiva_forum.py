"""The Kiva team-forum corpus of Yang et al., for those who have it.

labeled.csv has the id in column 0 and six (sentence, label) pairs in columns 2 to 13. unlabeled.csv has id and text,
and lenders.pkl maps ids to lenders.
"""

import csv
from pathlib import Path

from ..request import Row
from .sources import read_pickle

# In the order of the raw labels of Yang et al.
STRATEGIES = ("other", "concreteness", "commitment", "emotion", "identity", "impact", "scarcity")
_FILES = ("labeled.csv", "unlabeled.csv", "lenders.pkl")


def load(folder: Path | None) -> list[Row]:
    if folder is None or not all((folder / name).is_file() for name in _FILES):
        raise ValueError(
            f"this corpus was never released; if you have it, pass --source FOLDER with {', '.join(_FILES)}"
        )
    lenders = {str(key): count for key, count in read_pickle(folder / "lenders.pkl").items()}
    rows: dict[str, Row] = {}
    for cells in _messages(folder / "labeled.csv", lenders):
        pairs = [(text, label) for text, label in zip(cells[2:14:2], cells[3:14:2], strict=False) if text.strip()]
        sentences = [text for text, _ in pairs]
        strategies = [_strategy(label) for _, label in pairs]
        rows[cells[0]] = {"text": " ".join(sentences), "sentences": sentences, "strategies": strategies}
    for cells in _messages(folder / "unlabeled.csv", lenders):
        rows.setdefault(cells[0], {"text": cells[1], "sentences": None, "strategies": None})
    return [{"id": key, **row, "outcome": lenders.get(key)} for key, row in rows.items()]


def _messages(path: Path, lenders: dict[str, int]) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [cells for cells in csv.reader(file) if len(cells) > 1]
    has_header = rows and rows[0][0] not in lenders and not rows[0][0].isdigit()
    return rows[1:] if has_header else rows


def _strategy(label: str) -> str | None:
    """Sentences on which the labellers disagreed have no label."""
    return {str(index): name for index, name in enumerate(STRATEGIES)}.get(label.strip().removesuffix(".0"))
