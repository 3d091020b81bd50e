"""The report of `estimate` or `orderings`: one self-contained page, with each of its tables beside it as a CSV."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...data.writers import write_rows
from ...files import PathLike
from ...outputs import OutputFolder
from ...printable import printable
from .page import Page

_PAGE, _ROWS_SHOWN = "report.html", 300
# A page ends by naming its files, so that a report of another kind can take them away with it.
_FILE_NOTE = re.compile(r"<!-- beside (\w+\.csv) -->")


class Reportable(Protocol):
    # Every CSV file that this kind of report can have.
    FILES: ClassVar[tuple[str, ...]]

    def page(self) -> Page: ...


def report_folder(kind: type[Reportable], folder: PathLike, inputs: Iterable[Any], overwrite: bool) -> OutputFolder:
    """Refuses at once if the report would replace a user's file."""
    earlier = Path(folder, _PAGE)
    tables = _FILE_NOTE.findall(earlier.read_text("utf-8", "replace")) if earlier.is_file() else []
    return OutputFolder(folder, (_PAGE, *kind.FILES), inputs=inputs, overwrite=overwrite, outdated=tables)


def write_report(result: Reportable, folder: PathLike, overwrite: bool = False) -> None:
    page = result.page()
    with report_folder(type(result), folder, page.source.files, overwrite).writing() as staged:
        notes = "".join(f"<!-- beside {table.name} -->" for table in page.tables)
        (staged / _PAGE).write_text(render_report(result) + notes, encoding="utf-8")
        for table in page.tables:
            cells = table.frame.astype(object).where(table.frame.notna(), None)
            write_rows(staged / table.name, list(cells.columns), cells.to_dict("records"))


def summary(result: Reportable) -> list[str]:
    """The top of the page, for a terminal."""
    page = result.page()
    return [*page.used, "", *([page.warning] if page.warning else []), *page.findings, page.reading_aid]


def render_report(result: Reportable) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    return environment.get_template(_PAGE).render(page=result.page(), rows_shown=_ROWS_SHOWN)
