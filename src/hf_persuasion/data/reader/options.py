"""What the user says about how to read a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...files import PathLike


@dataclass(frozen=True)
class ReadOptions:
    """How to read DATA. A column left as None goes by its usual name, if the table has it."""

    text_column: str | None = None
    sentence_column: str | None = None
    label_column: str | None = None
    outcome_column: str | None = None
    id_column: str | None = None
    context: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    within: str | None = None
    positive: str | None = None
    split: str | None = None
    sheet: str | None = None
    format: str | None = None
    source: PathLike | None = None
