"""Random Acts of Pizza."""

import json
import zipfile
from pathlib import Path

from ...progress import log
from ..request import Row
from . import reddit

KAGGLE_FILE = "raop_kaggle/train.json.zip"


def load(folder: Path | None) -> list[Row]:
    if folder and (folder / KAGGLE_FILE).is_file():
        more = kaggle_rows(folder)
    else:
        more = []
        log.info("raop: for 4,040 more requests, save Kaggle's Random Acts of Pizza file as %s", KAGGLE_FILE)
    rows = reddit.load("raop", folder, more)
    columns = dict.fromkeys([*rows[0], *(more[0] if more else ())])
    return [{**columns, **row} for row in rows]


def kaggle_rows(folder: Path) -> list[Row]:
    """Only what was known when the request was posted: the other columns give the outcome away."""
    with zipfile.ZipFile(folder / KAGGLE_FILE) as archive:
        records = json.loads(archive.read("train.json"))
    return [
        {
            "id": record["request_id"],
            "text": record["request_text_edit_aware"],
            "outcome": int(record["requester_received_pizza"]),
            "timestamp": record["unix_timestamp_of_request_utc"],
            **{
                name: value
                for name, value in record.items()
                if name.endswith("_at_request") and not isinstance(value, list)
            },
        }
        for record in records
    ]
