"""Kiva's public loan snapshot, as Parquet, JSON or CSV."""

import html
import re
from pathlib import Path

from ...progress import log
from ..formats import Hints, open_file
from ..request import Row
from ..values import parse_dates

_CSV_NAMES = {
    "loan_id": "id",
    "description": "original_description",
    "description_translated": "translated_description",
    "num_lenders_total": "lender_count",
}
_LINE_BREAK = re.compile(r"<br\s*/?>|</?p>|\\r\\n|\\[rn]", re.IGNORECASE)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong)\b[^<>]*>", re.IGNORECASE)


def load(source: Path | None) -> list[Row]:
    """Finished loans with an English description, split by date: 70% train, 15% validation, the latest 15% test."""
    rows, total = [], 0
    path = _snapshot(source)
    for total, (_, cells) in enumerate(open_file(path, Hints({"loan_amount"})).rows(), 1):
        loan = {_CSV_NAMES.get(name.lower(), name.lower()): value for name, value in cells.items()}
        if missing := {"original_language", "lender_count", "loan_amount", "posted_time"} - set(loan):
            raise ValueError(f"{path} has no column {min(missing)}; give Kiva's loan snapshot")
        english = loan["original_language"] == "English"
        text = clean(loan.get("original_description" if english else "translated_description") or "")
        if text and str(loan.get("status")).lower() != "fundraising":
            rows.append(
                {
                    "id": str(loan.get("id", total)),
                    "text": text,
                    "outcome": int(loan["lender_count"]),
                    "loan_amount": float(loan["loan_amount"]),
                    "posted_time": loan["posted_time"],
                }
            )
    for row, moment in zip(rows, parse_dates([row["posted_time"] for row in rows]), strict=True):
        row["posted_time"] = moment
    rows.sort(key=lambda row: row["posted_time"])
    for index, row in enumerate(rows):
        row["split"] = "train" if index < 0.7 * len(rows) else "validation" if index < 0.85 * len(rows) else "test"
    log.info("kiva: %d loans; %d left out as still raising or without English text", len(rows), total - len(rows))
    return rows


def clean(description: str) -> str:
    return html.unescape(_INLINE_TAG.sub("", _LINE_BREAK.sub("\n", description))).strip()


def _snapshot(source: Path | None) -> Path:
    if source and source.is_file():
        return source
    found = sorted(source.glob("kiva/*loans.*")) if source else []
    if len(found) != 1:
        raise ValueError("get the loans file of Kiva's data snapshot (Parquet, JSON or CSV) and pass --source FILE")
    return found[0]
