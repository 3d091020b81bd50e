import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from gradio_client import Client
from playwright.sync_api import expect, sync_playwright
from support import ROOT, close_to, made_up_rows, write_jsonl

from hf_persuasion.app import launch

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url():
    server, address, _ = launch(prevent_thread_lock=True, quiet=True)
    yield address
    server.get_blocks().close()


@pytest.fixture
def page(url):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        outside = []
        page.route(
            lambda address: not address.startswith(url),
            lambda route: outside.append(route.request.url) or route.abort(),
        )
        page.goto(url)
        yield page
        assert outside == []


def test_twenty_clients_each_get_their_own_answer(url, bundled):
    assert url.startswith("http://127.0.0.1:")
    texts = [f"I need ${index}0 for rent. " + "Thank you! " * (index % 4) for index in range(20)]

    def ask(text):
        return Client(url, verbose=False, analytics_enabled=False).predict(text, "Loan request", api_name="/analyze")

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(ask, texts))
    assert [{key: answer[key] for key in ("score", "sentences")} for answer in answers] == close_to(bundled(texts))


def test_a_draft_is_read_edited_and_rescored(page, bundled):
    text = (
        "Things have been rough lately. I need $150 for rent and food this week <img src=x>. My hours were cut at work."
    )
    page.get_by_label("Your draft").fill(text)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator(".score")).to_have_text(f"{bundled(text)['score']:.0%}")
    expect(page.locator(".sentences")).to_contain_text("<img src=x>")
    page.get_by_role("button", name="Accept and rescore").first.click()
    expect(page.get_by_label("Your draft")).not_to_have_value(text)
    expect(page.locator(".score")).to_have_text(
        f"{bundled(page.get_by_label('Your draft').input_value())['score']:.0%}"
    )
    page.get_by_role("button", name="A pizza").click()
    expect(page.get_by_label("Asking a favour")).to_be_checked()


def upload(page, tab, path, button):
    page.get_by_role("tab", name=tab).click()
    panel = page.get_by_role("tabpanel").filter(visible=True)
    panel.locator("input[type=file]").first.set_input_files(path)
    expect(panel.locator("a[download]")).to_be_visible()
    panel.get_by_role("button", name=button).click()


def test_tables_are_scored_and_reported_and_uploads_are_deleted(page, tmp_path):
    upload(page, "Score a table", ROOT / "examples" / "requests.csv", "Score the table")
    with page.expect_download() as download:
        page.locator("a[download='requests-scored.csv']").click()
    assert pd.read_csv(download.value.path())["persuasion_score"].between(0, 1).tolist() == [True] * 3

    upload(page, "Orderings", write_jsonl(tmp_path / "mine.jsonl", made_up_rows(80, labelled=0)), "Make the report")
    expect(page.frame_locator("iframe.report").get_by_role("heading", name="Findings")).to_be_visible()
    assert not list(Path(os.environ["GRADIO_TEMP_DIR"]).rglob("requests.csv"))
