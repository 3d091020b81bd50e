"""A running app, and its visitors. A test file asks for these with `pytest_plugins`."""

import shutil

import httpx2
import pytest
from app_support import PATIENCE, serving, workshop_of
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def app():
    with serving() as served:
        yield served


@pytest.fixture
def http(app):
    with httpx2.Client(base_url=app.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, app):
    """Open the app as a new visitor. No page may raise an error, or ask for anything from elsewhere."""
    contexts, faults = [], []

    def open_page(**options):
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        contexts[-1].set_default_timeout(1000 * PATIENCE)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: app.url in request.url or faults.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(app.url)
        expect(page.get_by_label("Any appeal")).to_be_checked()
        return page

    yield open_page
    for context in contexts:
        context.close()
    workshop_of(app.server).sweep(0)
    assert faults == []


@pytest.fixture
def page(visit):
    return visit()
