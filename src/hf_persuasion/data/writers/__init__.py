"""Writes rows in the format that a file name asks for, atomically, with text kept as text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...extras import require
from ...files import PathLike, atomic_file
from ...outputs import OutputFile
from ..formats import file_format
from ..request import Row
from .cells import text_cell
from .content import Content, Render, chunks, to_json
from .parquet import write_parquet
from .text import write_csv, write_json, write_json_lines
from .workbook import write_workbook

__all__ = ["Content", "Render", "chunks", "table_output", "text_cell", "to_json", "write_content", "write_rows"]

_WRITERS = {
    "csv": write_csv,
    "tsv": write_csv,
    "xlsx": write_workbook,
    "json": write_json,
    "jsonl": write_json_lines,
    "parquet": write_parquet,
}


def table_output(path: PathLike, *, inputs: Iterable[object] = (), overwrite: bool = False) -> OutputFile:
    """Check a table's name and the right to replace it, before any long work."""
    _format(path)
    return OutputFile(path, inputs=inputs, overwrite=overwrite)


def write_rows(path: PathLike, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_content(path, Content(columns, enumerate(rows, 1)))


def write_content(path: PathLike, content: Content) -> None:
    """`path` comes from `table_output`, or is a place of our own, such as in a staged folder."""
    write = _WRITERS[_format(path)]
    with path.writing() if isinstance(path, OutputFile) else atomic_file(path) as staged:
        write(staged, content)


def _format(path: PathLike) -> str:
    kind = file_format(Path(path))
    if kind not in _WRITERS:
        raise ValueError(f"{path}: cannot write this kind of file; end the name in .{', .'.join(_WRITERS)}")
    if kind == "parquet":
        require("data")
    return kind
