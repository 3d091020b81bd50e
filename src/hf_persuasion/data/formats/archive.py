"""Zip archives of tables. doccano exports one, with a file for each coder."""

import shutil
import weakref
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from ...errors import InputError
from ...files import scratch_folder
from .table import NumberedRows, Table

MAX_FILES = 100
MAX_BYTES = 2**32

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")


def open_archive(path: Path, name: str, open_part: Callable[[Path, str], Table]) -> Table:
    """Read the tables one after another. Of several, each row gets its file's name as its `coder`."""
    folder = (unpacked := ExitStack()).enter_context(scratch_folder())
    tables: dict[str, Table] = {}
    parts: list[tuple[int, str]] = []

    def rows() -> NumberedRows:
        for (before, _), (coder, table) in zip(parts, tables.items(), strict=True):
            for number, row in table.rows():
                yield before + number, row if len(tables) == 1 else row | {"coder": row.get("coder") or coder}

    weakref.finalize(rows, unpacked.close)
    before = 0
    for member, copy in _unpack(path, name, folder).items():
        table = tables[str(member.with_suffix(""))] = open_part(copy, f"{name}: {member}")
        parts.append((before, table.name))
        before += max((number for number, _ in table.rows()), default=0)
    separator = ";" if any(table.semicolons for table in tables.values()) else None
    headings = {column: heading for table in tables.values() for column, heading in table.headings.items()}
    return Table(name, rows, path=path, headings=headings, separator=separator, parts=parts)


def _unpack(path: Path, name: str, folder: Path) -> dict[PurePosixPath, Path]:
    try:
        with zipfile.ZipFile(path) as archive:
            # macOS adds a hidden twin for each file.
            members = {
                member: info
                for info in archive.infolist()
                if (member := PurePosixPath(info.filename)).suffix.lower() in _TABLE_ENDINGS and member.name[0] != "."
            }
            if len({member.suffix.lower() for member in members}) != 1:
                raise InputError(f"{name} does not hold tables of one format", "unpack it and give the table")
            if len(members) > MAX_FILES or sum(info.file_size for info in members.values()) > MAX_BYTES:
                limits = f"{MAX_FILES} files and {MAX_BYTES // 2**30} GB"
                raise InputError(f"{name} holds more than the limit of {limits}", "unpack it and give the table")
            copies = {member: folder / f"{index}{member.suffix}" for index, member in enumerate(members)}
            for member, copy in copies.items():
                with archive.open(members[member]) as packed, copy.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            return copies
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{name} is not a readable archive ({error})", "unpack it and give the table") from None
