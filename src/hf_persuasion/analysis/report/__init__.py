"""The report of `estimate` or `orderings`: one self-contained page, with its tables and figures beside it as files."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.cells import cell_len

from ...data.writers import write_rows
from ...files import PathLike, files_in
from ...outputs import OutputFolder
from ...printable import printable
from .latex import latex_tables
from .page import Page
from .workbook import write_tables

_PAGE, _LATEX, _WORKBOOK, _ROWS_SHOWN = "report.html", "tables.tex", "tables.xlsx", 300
# A page ends by naming its files, so that a report of another kind can take them away with it.
_FILE_NOTE = re.compile(r"<!-- beside (\w+\.\w+) -->")


class Reportable(Protocol):
    # Every table and figure that this kind of report can have.
    FILES: ClassVar[tuple[str, ...]]

    def page(self) -> Page: ...


def report_folder(kind: type[Reportable], folder: PathLike, inputs: Iterable[Any], overwrite: bool) -> OutputFolder:
    """Refuses at once if the report would replace a user's file."""
    earlier = Path(folder, _PAGE)
    tables = _FILE_NOTE.findall(earlier.read_text("utf-8", "replace")) if earlier.is_file() else []
    return OutputFolder(
        folder, (_PAGE, _LATEX, _WORKBOOK, *kind.FILES), inputs=inputs, overwrite=overwrite, outdated=tables
    )


def write_report(result: Reportable, folder: PathLike, overwrite: bool = False) -> None:
    page = result.page()
    with report_folder(type(result), folder, page.source.files, overwrite).writing() as staged:
        for table in page.tables:
            columns = list(table.frame.columns)
            write_rows(staged / table.name, columns, (dict(zip(columns, row, strict=True)) for row in table.values()))
        for figure in page.figures:
            (staged / figure.name).write_text(_render("figure.svg", page=page, figure=figure).strip(), encoding="utf-8")
        for name, (_, write) in page.attachments.items():
            write(staged / name)
        if page.shown_tables:
            (staged / _LATEX).write_text(latex_tables(page), encoding="utf-8")
            write_tables(page, staged / _WORKBOOK)
        notes = "".join(f"<!-- beside {file.name} -->" for file in files_in(staged))
        (staged / _PAGE).write_text(_render(_PAGE, page=page, in_folder=True) + notes, encoding="utf-8")


def summary(result: Reportable) -> list[str]:
    """The top of the page, for a terminal."""
    page = result.page()
    return [*page.used, "", *filter(None, (page.warning, *page.findings, page.reading_aid))]


def render_report(result: Reportable) -> str:
    """The page by itself, which mentions no other file."""
    return _render(_PAGE, page=result.page(), in_folder=False)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values, rows_shown=_ROWS_SHOWN)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    # How many letters wide a text is, since some scripts take two each.
    environment.filters["columns"] = lambda text: cell_len(printable(text))
    environment.filters["tick"] = "{:z,.10g}".format
    return environment
