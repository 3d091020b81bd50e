"""The layout that Borrow and RAOP share: the authors' pickles and their split."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...progress import log
from ..request import STRATEGIES, Row, duplicate_key
from .sources import download, read_pickle

# Goes with success on r/Borrow without being persuasion.
PRE_ARRANGED = re.compile(r"\bpre[- ]?arr?ange", re.IGNORECASE)

# What Reddit leaves in place of a post's text.
REMOVED = frozenset(
    ("[removed]", "[deleted]", "[deleted by user]", "[ removed by reddit ]", "[ removed by moderator ]")
)

BASE_URL = (
    "https://raw.githubusercontent.com/SALT-NLP/Persuasion_Strategy_WVAE/4842c47affd65134c1d8b8abd6172c1cb66f870f/data"
)
BLOB_IDS = {
    "borrow/label_mapping.pkl": "c3a21287448854914ba32f27b69c12f020437f61",
    "borrow/labeled_data.pkl": "7707a89e0ffbba17b9c270f672e0d8be8c55307a",
    "borrow/mid2target.pkl": "0693ff8c485dc317ad0ea5c1193da707ad0442d0",
    "borrow/unlabeled_data.pkl": "096b7bfe760343c8e1ae54b217885a1b4a94d73f",
    "raop/label_mapping.pkl": "7d373330012ac141d8613f1a5963821bd8657ca9",
    "raop/labeled_data.pkl": "ed0e692564cd7c6dbe8f05cc7e25326960fe2708",
    "raop/mid2target.pkl": "c92e8fd3a6924674dfeb6ff7b850ae7f9070ab7c",
    "raop/unlabeled_data.pkl": "8f6f10c380553c3c10270e35d4dc1a795efdc37d",
}
_TRAIN_AND_VALIDATION = {"borrow": (900, 400), "raop": (300, 200)}


def labelled_rows(corpus: str, folder: Path | None, fold_rare_labels: bool = True) -> list[Row]:
    labelled, outcomes, classes = (
        _read(corpus, name, folder) for name in ("labeled_data.pkl", "mid2target.pkl", "label_mapping.pkl")
    )
    ids = list(labelled)
    np.random.RandomState(1).shuffle(ids)
    train, validation = _TRAIN_AND_VALIDATION[corpus]
    rows = []
    for index, request_id in enumerate(ids):
        sentences = [str(sentence) for sentence in labelled[request_id][0]]
        labels = [raw if classes[raw] or not fold_rare_labels else 0 for raw in labelled[request_id][1]]
        rows.append(
            {
                "id": request_id,
                "text": " ".join(sentences),
                "sentences": sentences,
                "strategies": [STRATEGIES[label] for label in labels],
                "outcome": outcomes.get(request_id),
                "split": "train" if index < train else "validation" if index < train + validation else "test",
            }
        )
    return rows


def load(corpus: str, folder: Path | None, more: Iterable[Row]) -> list[Row]:
    """The labelled rows, then every other request that repeats neither an id nor a held-out text."""
    rows = labelled_rows(corpus, folder)
    labelled = len(rows)
    candidates = list(more)
    if folder is None or _local_path(corpus, "unlabeled_data.pkl", folder):
        outcomes = _read(corpus, "mid2target.pkl", folder)
        texts = _read(corpus, "unlabeled_data.pkl", folder)
        candidates += [{"id": key, "text": text, "outcome": outcomes.get(key)} for key, text in texts.items()]
    else:
        log.info("%s: the authors' unlabeled_data.pkl is not in the data folder", corpus)

    ids = {row["id"] for row in rows}
    held_out = {duplicate_key(row["text"]) for row in rows if row["split"] != "train"}
    for row in candidates:
        if isinstance(row["text"], str) and row["id"] not in ids and duplicate_key(row["text"]) not in held_out:
            ids.add(row["id"])
            rows.append({**dict.fromkeys(rows[0]), **row, "split": "unlabeled"})
    unlabelled = len(rows) - labelled
    log.info(
        "%s: %d labelled and %d unlabelled requests; %d left out as repeats or not text",
        *(corpus, labelled, unlabelled, len(candidates) - unlabelled),
    )
    return rows


def _local_path(corpus: str, name: str, folder: Path) -> Path | None:
    """Look in the data folder's layout and in that of the authors' repository."""
    places = [folder / "wvae" / corpus, folder / "data" / corpus, folder / corpus]
    if folder.name == corpus:
        places.append(folder)
    return next((place / name for place in places if (place / name).is_file()), None)


def _read(corpus: str, name: str, folder: Path | None) -> Any:
    url = f"{BASE_URL}/{corpus}/{name}"
    path = download(url, BLOB_IDS[f"{corpus}/{name}"]) if folder is None else _local_path(corpus, name, folder)
    if path is None:
        raise ValueError(f"{folder} has no wvae/{corpus}/{name}; put it there from {url}")
    return read_pickle(path)
