"""Parquet. A Parquet source's own columns are copied as Arrow data, so their types and values are exact."""

import tempfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..request import Row
from .content import Content, chunks

# Rows that are read from the source at a time, and pieces that make a row group.
_CHUNK, _PIECES = 8192, 32


def write_parquet(path: Path, content: Content) -> None:
    import pyarrow
    import pyarrow.parquet

    # A column's type may show only in a late row, so chunks wait on disk until every type is known.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        try:
            parts: list[Path] = []
            schemas = []
            for tables in chunks(_tables(content), _PIECES):
                table = pyarrow.concat_tables(tables, promote_options="permissive")
                parts.append(Path(folder) / str(len(parts)))
                schemas.append(table.schema)
                with pyarrow.ipc.new_stream(parts[-1], table.schema) as spool:
                    spool.write(table)
            empty = _arrow_rows(_types(content, content.columns), [])[1].schema
            schema = pyarrow.unify_schemas(schemas or [empty], promote_options="permissive")
            with pyarrow.parquet.ParquetWriter(path, schema) as writer:
                for part in parts:
                    with pyarrow.OSFile(str(part)) as spooled:
                        table = pyarrow.ipc.open_stream(spooled).read_all()
                    writer.write_table(table if table.schema == schema else table.cast(schema))
        except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, pyarrow.ArrowNotImplementedError, OverflowError) as error:
            raise ValueError(f"{path.name}: Parquet needs one type a column ({error}); write .jsonl or .csv") from None


def _tables(content: Content) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    source = content.source
    if not (content.extends_source and source and source.schema and source.path):
        yield from (table for _, table in content.rendered(partial(_arrow_rows, _types(content, content.columns))))
        return
    new = [name for name in content.columns if name in content.made or name not in source.schema.names]
    with pyarrow.parquet.ParquetFile(source.path) as file:
        batches, batch, end = file.iter_batches(_CHUNK), (), 0
        for numbers, ours in content.rendered(partial(_arrow_rows, _types(content, new))):
            start = 0
            while start < len(numbers):
                while numbers[start] > end:
                    batch = next(batches)
                    end += len(batch)
                stop, first = bisect_right(numbers, end), end - len(batch) + 1
                table = pyarrow.Table.from_batches([batch]).slice(numbers[start] - first, stop - start)
                if numbers[stop - 1] - numbers[start] >= stop - start:
                    table = pyarrow.Table.from_batches([batch]).take([n - first for n in numbers[start:stop]])
                for name, cells in zip(new, ours[start:stop].columns, strict=True):
                    index = table.schema.get_field_index(name)
                    table = table.append_column(name, cells) if index < 0 else table.set_column(index, name, cells)
                yield table
                start = stop


def _types(content: Content, names: Sequence[str]) -> dict[str, Any]:
    """None lets a column's cells tell."""
    import pyarrow

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = content.source.schema if content.source else None
    known = {field.name: field.type for field in schema or ()}
    known |= {name: kind and types[kind] for name, kind in content.made.items()}
    return {name: known.get(name) for name in names}


def _arrow_rows(types: dict[str, Any], rows: list[tuple[int, Row]]) -> tuple[list[int], Any]:
    import pyarrow

    arrays = {name: pyarrow.array([row.get(name) for _, row in rows], kind) for name, kind in types.items()}
    return [number for number, _ in rows], pyarrow.table(arrays)
