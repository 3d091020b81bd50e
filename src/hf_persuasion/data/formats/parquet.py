"""Parquet files."""

from pathlib import Path

from ...errors import InputError
from ...extras import require
from .table import NumberedRows, Table, refuse_repeats


def open_parquet(path: Path, name: str) -> Table:
    require("data")
    import pyarrow
    import pyarrow.parquet

    def unreadable(error: Exception) -> InputError:
        return InputError(f"{name} is not a readable Parquet file ({error})", "export it again")

    def rows() -> NumberedRows:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                yield from enumerate((row for batch in file.iter_batches(4096) for row in batch.to_pylist()), 1)
        except (pyarrow.ArrowException, OSError) as error:
            raise unreadable(error) from None

    try:
        schema = pyarrow.parquet.read_schema(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise unreadable(error) from None
    refuse_repeats(name, schema.names)
    return Table(name, rows, schema.names, path, schema=schema)
