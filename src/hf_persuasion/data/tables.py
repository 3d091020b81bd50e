"""Opens whatever DATA names: a file, standard input, a corpus, a dataset, or rows in memory."""

import atexit
import os
import re
import shutil
import sys
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..extras import require
from ..files import PathLike, scratch_folder
from .corpora import CORPORA, load_corpus
from .formats import Hints, NumberedRows, Table, column_key, open_file
from .formats.table import refuse_repeats

_HUB_ID = re.compile(r"[\w-][\w.-]*/[\w.-]+")
_FILE_ENDING = re.compile(r"\.[A-Za-z]\w{1,6}$")


def open_table(
    data: Any,
    header_names: Collection[str],
    kind: str | None = None,
    sheet: str | None = None,
    source: PathLike | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    txt: str | None = None,
) -> Table:
    """The header and the sheet are those with one of `header_names`. The caller checks that it got its columns."""
    hints = Hints(header_names, kind, sheet, header_row, encoding, separator, txt)
    if not isinstance(data, str | os.PathLike):
        return _from_memory(data)
    name, path = os.fspath(data), Path(data)
    if name == "-":
        return _from_stream(sys.stdin.buffer, "standard input", hints)
    if path.is_file():
        return open_file(path, hints)
    if isinstance(data, str) and name in CORPORA:
        return Table.from_rows(name, load_corpus(name, source))
    if path.is_dir() or (_HUB_ID.fullmatch(name) and not _FILE_ENDING.search(name) and not path.parent.is_dir()):
        return _from_dataset(name, _load_dataset(name))
    if path.exists():
        with path.open("rb") as pipe:
            return _from_stream(pipe, name, hints)
    raise InputError(
        f"{name}: no such file", f"give a file, a dataset, - for standard input, or one of {', '.join(CORPORA)}"
    )


def _from_stream(stream: Any, name: str, hints: Hints) -> Table:
    # A copy, because reading may take more than one pass.
    atexit.register((until_exit := ExitStack()).close)
    with (until_exit.enter_context(scratch_folder()) / "input").open("w+b") as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        start = copy.read(4096).decode("utf-8-sig", errors="replace").lstrip()
    if (kind := hints.kind) is None:
        cells = {column_key(cell.strip('"')) for cell in re.split(r"[,;\t|]", start.partition("\n")[0].strip())}
        if re.match(r'\{\s*"|\[\s*\{', start):
            kind = "jsonl" if re.match(r"\{.*\}\s*\n\s*\{", start) else "json"
        else:
            kind = "csv" if cells & set(hints.names) else "txt"
    return open_file(Path(copy.name), hints._replace(kind=kind), name)


def _load_dataset(name: str) -> Any:
    require("data")
    import datasets

    saved = any((Path(name) / file).is_file() for file in ("dataset_dict.json", "state.json"))
    try:
        return datasets.load_from_disk(name) if saved else datasets.load_dataset(name)
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"{name} did not load as a dataset ({error})", "check the name, or give a file") from error


def _from_memory(data: Any) -> Table:
    if hasattr(data, "features") or (isinstance(data, Mapping) and all(hasattr(v, "features") for v in data.values())):
        return _from_dataset("the dataset", data)
    if hasattr(data, "to_dict") and hasattr(data, "columns"):
        refuse_repeats("the table", data.columns)
        return Table.from_rows("the table", data.astype(object).where(data.notna(), None).to_dict("records"))
    if isinstance(data, Mapping):
        return Table.from_rows(
            "the table", [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
        )
    return Table.from_rows("the data", list(data))


def _from_dataset(name: str, dataset: Any) -> Table:
    splits = dataset if isinstance(dataset, Mapping) else {"train": dataset}

    def split_rows() -> Any:
        for split, part in splits.items():
            names = {column: found for column, feature in part.features.items() if (found := _class_names(feature))}
            for row in part:
                row.update({column: _decode(row[column], classes) for column, classes in names.items()})
                yield {**row, "split": split} if len(splits) > 1 else row

    def rows() -> NumberedRows:
        return enumerate(split_rows(), 1)

    return Table(name, rows)


def _class_names(feature: Any) -> list[str] | None:
    return _class_names(feature.feature) if hasattr(feature, "feature") else getattr(feature, "names", None)


def _decode(value: Any, classes: list[str]) -> Any:
    if isinstance(value, list):
        return [_decode(item, classes) for item in value]
    return None if value is None or value < 0 else classes[value]
