"""A running app, a table as an analyst would have it, and the steps that browser tests share."""

import re
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect
from support import made_up_rows

from hf_persuasion.app import launch
from hf_persuasion.app.site import Front

IN_BOTH_BROWSERS = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True, scope="module")
JARGON = re.compile("held-out|base rate|AUC|Brier|interval|cross-valid")
PATIENCE = 120
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True}
PROXIED = {"X-Forwarded-For": "192.0.2.1"}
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


def until(page, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)


class SlowLink:
    """Holds each call to a route."""

    def __init__(self, page, route):
        self.page, self.calls = page, []
        page.route(f"**/app/{route}", self.hold)

    def hold(self, call):
        self.calls.append(call)

    def wait(self, calls):
        until(self.page, lambda: len(self.calls) >= calls)

    def let_through(self, index):
        self.wait(index + 1)
        with self.page.expect_request_finished(lambda request: request == self.calls[index].request):
            self.calls[index].continue_()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def shown(page, selector):
    return page.locator(selector).filter(visible=True)


def analyse(page, text):
    page.get_by_label("Your draft").fill(text)
    button(page, "Analyse").click()
    expect_current(page)


def expect_current(page):
    expect(page.locator("#analyse")).not_to_have_attribute("aria-busy", "true")
    expect(shown(page, ".answer:not(.is-stale) .reading")).to_be_visible()
