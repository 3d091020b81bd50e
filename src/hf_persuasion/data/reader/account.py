"""Says in one line what a run reads from a table, and what it leaves."""

import codecs
from collections.abc import Mapping, Sequence

from ...progress import log
from ..formats import Table, quoted


def log_account(table: Table, uses: Mapping[str, Sequence[str]], remarks: Sequence[str] = ()) -> None:
    source = [f"sheet {table.sheet!r}"] if len(table.sheets) > 1 or table.sheet not in (None, *table.sheets) else []
    if table.header_row not in (None, 1):
        source.append(f"header in row {table.header_row}" if table.header_row else "no header")
    if table.header_row and table.more_headings:
        source.append(f"more headings down to row {table.header_row + len(table.more_headings)}")
    if table.encoding and not codecs.lookup(table.encoding).name.startswith(("utf", "ascii")):
        source.append(f"read as {table.encoding}")
    used = {name for names in uses.values() for name in names}
    parts = [", ".join(f"{role} from {quoted(names)}" for role, names in uses.items() if names), *remarks]
    if unused := [name for name in table.columns if name not in used]:
        parts.append(f"not used: {quoted(unused)}")
    place = f"{table.name} ({', '.join(source)})" if source else table.name
    # A bare list of texts leaves nothing to explain.
    if source or remarks or len(table.columns) > 1:
        log.info("%s: %s", place, "; ".join(parts))
