"""Reads a file of any supported format as numbered rows, lazily where the format allows."""

from pathlib import Path

from ...errors import InputError
from .archive import open_archive
from .parquet import open_parquet
from .records import open_json, open_json_lines
from .table import Hints, NumberedRows, Table, column_key, quoted
from .text import TextFile, encoding_of, open_delimited
from .workbook import Formula, open_workbook

__all__ = [
    "FORMATS",
    "Formula",
    "Hints",
    "NumberedRows",
    "Table",
    "column_key",
    "encoding_of",
    "file_format",
    "open_file",
    "quoted",
]

FORMATS = ("csv", "tsv", "xlsx", "json", "jsonl", "parquet", "txt", "zip")
_OTHER_WORKBOOKS = ("ods", "fods", "xls", "xlsb", "numbers")
_ALIASES = {"ndjson": "jsonl", "tab": "tsv", "text": "txt", "xlsm": "xlsx", "pq": "parquet"}


def file_format(path: Path) -> str:
    suffix = path.suffix.lower().lstrip(".")
    return _ALIASES.get(suffix, suffix)


def open_file(path: Path, hints: Hints, name: str = "") -> Table:
    """A table that has none of the hinted names still opens, under its likeliest header."""
    kind, name = hints.kind or file_format(path), name or str(path)
    if kind in _OTHER_WORKBOOKS:
        raise InputError(f"{name}: cannot read this kind of workbook", "open it, and save it as xlsx")
    if kind not in FORMATS:
        fix = f"save it as one of {', '.join(FORMATS)}, or name its format"
        raise InputError(f"{name}: cannot read this kind of file", fix, "format", FORMATS)
    if not path.stat().st_size:
        raise InputError(f"{name} is empty", "give a file with at least one request")
    if kind == "parquet":
        return open_parquet(path, name)
    if kind == "xlsx":
        return open_workbook(path, name, hints)
    if kind == "zip":
        return open_archive(path, name, lambda part, part_name: open_file(part, hints._replace(kind=None), part_name))
    source = TextFile(path, name, hints.encoding)
    if source.start.startswith("```"):
        raise InputError(f"{name} starts with a code fence (```)", "delete that line and the closing one")
    if kind == "jsonl" and not source.start.startswith("["):
        return open_json_lines(source)
    if kind in ("json", "jsonl"):
        return open_json(source, hints)
    return open_delimited(source, hints._replace(kind=kind))
