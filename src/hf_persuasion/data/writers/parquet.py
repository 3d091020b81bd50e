"""Parquet. A Parquet source's own columns are copied as Arrow data, so their types and values are exact."""

import tempfile
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from .content import Content, chunks

_CHUNK = 8192


def write_parquet(path: Path, content: Content) -> None:
    import pyarrow
    import pyarrow.parquet

    # A column's type may show only in a late row, so chunks wait on disk until every type is known.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        try:
            parts: list[Path] = []
            schemas = []
            for table in _tables(content):
                parts.append(Path(folder) / str(len(parts)))
                schemas.append(table.schema)
                with pyarrow.ipc.new_stream(parts[-1], table.schema) as spool:
                    spool.write(table)
            empty = pyarrow.table(_arrays(content, content.columns, [])).schema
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
        yield from (pyarrow.table(_arrays(content, content.columns, chunk)) for chunk in chunks(content.rows, _CHUNK))
        return
    new = [name for name in content.columns if name in content.made or name not in source.schema.names]
    with pyarrow.parquet.ParquetFile(source.path) as file:
        batches, batch, end = file.iter_batches(_CHUNK), (), 0

        def batch_end(item: tuple[int, Any]) -> int:
            nonlocal batch, end
            while item[0] > end:
                batch = next(batches)
                end += len(batch)
            return end

        for _, group in groupby(content.rows, batch_end):
            # Grouping reads one row ahead, and with it the next batch.
            table, first = pyarrow.Table.from_batches([batch]), end - len(batch) + 1
            chunk = list(group)
            if len(chunk) != len(table):
                table = table.take([number - first for number, _ in chunk])
            for name, cells in _arrays(content, new, chunk).items():
                index = table.schema.get_field_index(name)
                table = table.append_column(name, cells) if index < 0 else table.set_column(index, name, cells)
            yield table


def _arrays(content: Content, names: Any, rows: list[Any]) -> dict[str, Any]:
    import pyarrow

    types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64()}
    schema = content.source.schema if content.source else None
    known = {field.name: field.type for field in schema or ()}
    known |= {name: kind and types[kind] for name, kind in content.made.items()}
    return {name: pyarrow.array([row.get(name) for _, row in rows], known.get(name)) for name in names}
