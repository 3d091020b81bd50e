"""A running app, and its visitors. A test file asks for these with `pytest_plugins`."""

import shutil

import httpx2
import pytest
from app_support import PATIENCE, serving, workshop_of
from playwright.sync_api import expect, sync_playwright

FIREFOX = {
    # With no names and no proxy, Firefox cannot call its makers.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "ui.prefersReducedMotion": 1,
}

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
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(request, playwright):
    """Chromium, or each in turn for a test that is marked `IN_BOTH_BROWSERS`."""
    name = getattr(request, "param", "chromium")
    if not (path := shutil.which(name)):
        pytest.skip(f"{name} is not on the PATH")
    options = {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX} if name == "firefox" else {}
    with playwright[name].launch(executable_path=path, **options) as launched:
        yield launched


@pytest.fixture
def visit(browser, app):
    """Open the app as a new visitor. No page may raise an error, or ask for anything from elsewhere."""
    contexts, faults = [], []

    def open_page(beside=None, script="", **options):
        """`beside` is a page whose visitor opens another tab. `script` runs before the page's own."""
        if not beside:
            contexts.append(browser.new_context(reduced_motion="reduce", **options))
            contexts[-1].set_default_timeout(1000 * PATIENCE)
        page = (beside.context if beside else contexts[-1]).new_page()
        if script:
            page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda request: app.url in request.url or faults.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(app.url)
        expect(page.locator("#settings :checked")).to_be_attached()
        return page

    yield open_page
    for context in contexts:
        context.close()
    workshop_of(app.server).sweep(0)
    assert faults == []


@pytest.fixture
def page(visit):
    return visit()
