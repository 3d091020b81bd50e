"""A running app, and a table as an analyst would have it."""

from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from openpyxl import Workbook
from support import made_up_rows

from hf_persuasion.app import launch
from hf_persuasion.app.site import Front

RENT = "Could someone lend me money for rent? My hours were cut at the shop."


class Served(NamedTuple):
    server: Any
    url: str

    def files(self):
        """All that the server holds of its visitors' files."""
        return [path for path in Path(workshop_of(self.server).uploads.root.name).rglob("*") if path.is_file()]


def workshop_of(server):
    return next(layer for layer in server.user_middleware if layer.cls is Front).args[0].state.workshop


@contextmanager
def serving(models=None, **options):
    server, url, _ = launch(models, prevent_thread_lock=True, quiet=True, **options)
    try:
        yield Served(server, url)
    finally:
        server.get_blocks().close(verbose=False)


def write_messages(path, rows=120):
    """Two sheets, and no column with a usual name. The last message of the first sheet is blank."""
    book = Workbook()
    for sheet, count in ((book.active, rows), (book.create_sheet("April"), 30)):
        sheet.append(["Ref", "Message", "Status", "Region"])
        for number, row in enumerate(made_up_rows(count, seed=count), 1):
            text = f"{' '.join(row['sentences'])} I have lived here {number} weeks."
            status = "Funded" if row["outcome"] else "Expired"
            sheet.append([number, "" if number == rows else text, status, ["north", "<b>south</b>"][number % 2]])
    book.active.title = "March"
    book.save(path)
    return path
