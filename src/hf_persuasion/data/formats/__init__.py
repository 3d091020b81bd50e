"""Reads a file of any supported format as numbered rows, lazily where the format allows."""

from collections.abc import Collection
from pathlib import Path

from .parquet import open_parquet
from .table import NumberedRows, Table, column_key
from .text import open_text
from .workbook import open_workbook

__all__ = ["FORMATS", "NumberedRows", "Table", "column_key", "file_format", "open_file"]

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "txt")
_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "text": "txt", "xlsm": "xlsx", "pq": "parquet"}


def file_format(path: Path) -> str:
    suffix = path.suffix.lower().lstrip(".")
    return _ALIASES.get(suffix, suffix)


def open_file(
    path: Path, header_names: Collection[str], kind: str | None = None, sheet: str | None = None, name: str = ""
) -> Table:
    """The header is the first row with one of `header_names`; rows above it are a title."""
    kind, name = kind or file_format(path), name or str(path)
    if kind not in FORMATS:
        raise ValueError(
            f"{name}: cannot read this kind of file; save it as one of {', '.join(FORMATS)}, or pass --format"
        )
    if not path.stat().st_size:
        raise ValueError(f"{name} is empty; give a file with at least one request")
    if kind == "parquet":
        return open_parquet(path, name)
    if kind == "xlsx":
        return open_workbook(path, name, header_names, sheet)
    return open_text(path, name, header_names, kind)
