"""The app in a real browser. Latency is a reply held until the test lets it go, so nothing depends on timing."""

import re
import shutil
import threading
import time

import pandas as pd
import pytest
from app_support import RENT, serving, workshop_of, write_messages
from playwright.sync_api import expect, sync_playwright
from sheets import fill
from support import ROOT

from hf_persuasion.app import workshop
from hf_persuasion.app.jobs import Worker

PATIENCE = 120
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True}
REQUESTS = ROOT / "examples" / "requests.csv"

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def app(browser):
    with serving() as served:
        yield served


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


@pytest.fixture
def go_on(monkeypatch):
    """Jobs stand still at their first progress bar until this is set."""
    event, states = threading.Event(), Worker.states

    def held(worker, order):
        for state in states(worker, order):
            yield state
            if state.get("total"):
                event.wait(PATIENCE)

    monkeypatch.setattr(Worker, "states", held)
    yield event
    event.set()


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


def upload(page, path, tab="A table"):
    page.get_by_role("tab", name=tab).click()
    page.get_by_label("Table", exact=True).set_input_files(path)
    expect(page.get_by_label("Text column")).to_be_visible()


def download(page):
    with page.expect_download() as started:
        shown(page, "a[download]").first.click()
    return started.value


def test_a_draft_keeps_its_layout_and_stays_text(page, bundled):
    text = "Hi all,\n\nI need $150 for <script>alert(1)</script> rent 😢.\n\n- food <img src=x>\n- a bus pass"
    analyse(page, text)
    expect(page.locator(".score")).to_have_text(f"{bundled(text)['score']:.0%}")
    expect(page.locator(".headline")).to_contain_text("base rate")
    expect(page.get_by_role("status")).to_contain_text("Chance of success")
    expect(page.locator(".sentence .tag")).to_have_text([found["label"] for found in bundled(text)["sentences"]])
    page.locator(".sentence .tag").evaluate_all("tags => tags.forEach(tag => tag.remove())")
    assert page.locator(".sentences").inner_text() == text


def test_a_second_edit_goes_into_the_text_as_it_is_now(page):
    draft = page.get_by_label("Your draft")
    analyse(page, RENT)
    button(page, "Accept").first.press("Enter")
    expect(draft).to_be_focused()
    expect(page.locator(".reason")).to_contain_text("fill in")
    expect(page.locator(".score")).to_have_count(0)
    blank = re.search(r"\[.*?]", first := draft.input_value())[0]
    page.keyboard.type("zebras")
    expect(draft).to_have_value(typed := first.replace(blank, "zebras", 1))

    link = SlowLink(page, "edit")
    button(page, "Accept").first.click()
    link.wait(1)
    draft.fill(typed := f"My cat is ill. {typed}")
    link.let_through(0)
    link.let_through(1)
    expect(draft).not_to_have_value(typed)
    assert draft.input_value().startswith(typed)
    expect_current(page)
    page.keyboard.press("Control+z")
    expect(draft).to_have_value(typed)


def test_an_edit_that_no_longer_applies_is_withdrawn(page):
    analyse(page, RENT)
    page.get_by_label("Your draft").fill(text := f"{RENT} {page.locator('ins').first.inner_text()}")
    button(page, "Accept").first.click()
    expect(button(page, "No longer applies")).to_be_focused()
    expect(page.get_by_label("Your draft")).to_have_value(text)


def test_there_is_a_way_back_from_an_example_even_after_a_reload(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    draft = page.get_by_label("Your draft")
    draft.fill(RENT)
    button(page, "A pizza").click()
    expect(page.get_by_label("Asking a favour")).to_be_checked()
    page.keyboard.press("Control+z")
    expect(draft).to_have_value(RENT)
    button(page, "Redo").click()
    page.reload()
    expect(draft).to_have_value(re.compile("pizza"))
    button(page, "Undo").click()
    button(page, "Copy").click()
    expect(button(page, "Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == RENT


def test_typing_during_an_analysis_is_kept_and_dates_the_result(page):
    link, draft = SlowLink(page, "draft"), page.get_by_label("Your draft")
    draft.fill(RENT)
    button(page, "Analyse").click()
    link.wait(1)
    draft.press_sequentially(" Thanks!")
    link.let_through(0)
    expect(shown(page, ".stale")).to_be_visible()
    expect(draft).to_have_value(f"{RENT} Thanks!")
    draft.fill(RENT)
    expect_current(page)


def test_a_late_reply_for_another_setting_is_dropped(page):
    analyse(page, RENT)
    loan, link = page.locator(".headline").inner_text(), SlowLink(page, "draft")
    page.get_by_label("Asking a favour").check()
    expect(shown(page, ".stale")).to_be_visible()
    link.wait(1)
    page.get_by_label("Any appeal").check()
    link.let_through(1)
    link.let_through(0)
    expect_current(page)
    assert page.locator(".headline").inner_text() == loan


def test_a_problem_replaces_the_score_and_leaves_the_draft(page):
    draft, alert = page.get_by_label("Your draft"), page.get_by_role("alert")
    for text, words in (("I need rent. " * 8000, "limit"), (" \n", "The draft is empty")):
        analyse(page, RENT)
        draft.fill(text)
        button(page, "Analyse").click()
        expect(alert).to_contain_text(words)
        expect(page.locator(".score")).to_have_count(0)
    draft.fill(RENT)
    page.context.set_offline(True)
    button(page, "Analyse").click()
    expect(alert).to_contain_text("could not be reached")
    page.context.set_offline(False)
    page.reload()
    expect(draft).to_have_value(RENT)


def test_a_draft_leads_with_its_points_and_its_genre_can_be_corrected(page):
    analyse(page, "Will you give to our shelter? You can donate at example.org/<b>give</b>.")
    expect(page.locator(".result > :first-child .found q").first).to_have_text("Will you give to our shelter?")
    expect(page.locator(".not-found").last).to_have_text("I did not find thanks.")
    expect(page.locator(".checklist")).to_contain_text("How to give")
    expect(page.locator(".checklist b")).to_have_count(0)
    page.get_by_label("Read as").select_option("petition")
    expect(page.locator(".checklist")).to_contain_text("How to sign")
    expect_current(page)
    button(page, "Car repair").click()
    expect(page.locator(".checklist")).to_contain_text("When you will repay")


def test_two_versions_stand_side_by_side_with_their_changes_marked(page, bundled):
    page.get_by_label("Your draft").fill(first := f"{RENT} Thank you for reading!")
    button(page, "Try another version").click()
    page.get_by_label("Version 2").fill(other := f"{RENT} I will repay $170 on Friday.")
    button(page, "Compare").click()
    expect(page.locator(".score")).to_have_text([f"{result['score']:.0%}" for result in bundled([first, other])])
    expect(page.locator(".verdict")).to_contain_text("No winner is named")
    expect(page.locator(".reading:first-child .removed")).to_contain_text("Thank you for reading!")
    expect(page.locator(".reading:last-child .added")).to_contain_text("I will repay")
    expect(page.locator(".mark")).to_have_count(2)
    expect(page.locator(".gains, .loses")).to_have_text(["reciprocity", "politeness"])
    page.get_by_label("Version 1").fill("Thanks!")
    expect(shown(page, ".stale")).to_be_visible()


def test_the_keyboard_reaches_the_tabs_and_shows_its_focus(page):
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("Version 1")).to_be_visible()
    expect(page.get_by_role("tab", name="Two versions")).to_have_css("outline-style", "solid")


def test_a_workbook_is_read_by_choices_and_mistakes_name_their_field(page, tmp_path, monkeypatch):
    # As a large table is, by a worker.
    monkeypatch.setattr(workshop, "SMALL_BYTES", 0)
    upload(page, write_messages(tmp_path / "my loans.xlsx"))
    guesses = {"Sheet": "March", "Text column": "Message", "Outcome column": "Status"}
    for label, guess in guesses.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(guess)
    expect(page.get_by_label("Funded")).to_have_value("success")
    expect(page.locator(".preview")).to_contain_text("<b>south</b>")

    page.get_by_label("Text column").select_option("Status")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^my loans.xlsx.*This does not look like text"))
    button(page, "Show me").click()
    expect(page.get_by_label("Text column")).to_be_focused()
    page.get_by_label("Text column").select_option("Message")
    page.get_by_label("Outcome column").select_option("Ref")
    button(page, "Report on orderings").click()
    expect(shown(page, "#table .problem")).to_contain_text("This does not look like an outcome")
    assert "--" not in page.locator("main").inner_text()

    button(page, "Score the table").click()
    expect(page.get_by_role("status")).to_contain_text("Tagged 119 requests")
    expect(page.locator(".reasons")).to_contain_text("1 row: The request is blank")
    page.get_by_label("Sheet", exact=True).select_option("April")
    expect(page.locator("a[download]")).to_have_count(0)
    button(page, "Score the table").click()
    scored = download(page)
    assert scored.suggested_filename == "my loans-scored-by-persuasion-appeals.xlsx"
    assert pd.read_excel(scored.path(), "April")["persuasion_order"].notna().sum() == 30
    page.get_by_label("Asking a favour").check()
    expect(page.locator("a[download]")).to_have_count(0)


def test_the_separator_the_header_and_plain_text_can_be_corrected(page, tmp_path):
    (tmp_path / "a.csv").write_text("".join(f"Hi all, I need ${number}.\n" for number in range(6)))
    upload(page, tmp_path / "a.csv")
    page.get_by_text("More about the columns").click()
    page.get_by_label("Separator").select_option("Semicolon")
    expect(page.locator(".preview td").first).to_have_text("Hi all, I need $0.")
    button(page, "Score the table").click()
    expect(page.get_by_role("status")).to_contain_text("Tagged 6 requests")

    (tmp_path / "a.txt").write_text("Dear friend,\n\nOur shelves are bare.\nWill you give today?")
    upload(page, tmp_path / "a.txt")
    expect(page.locator(".preview td")).to_have_count(1)
    page.get_by_label("Plain text holds").select_option("A request a line")
    expect(page.locator(".preview td")).to_have_count(3)


def test_two_visitors_with_one_file_each_get_their_result_and_leave_nothing(visit, app):
    pages = [visit(), visit()]
    for page in pages:
        upload(page, REQUESTS)
    pages[1].get_by_label("Asking a favour").check()
    started = []
    pages[0].on("request", lambda request: request.url.endswith("/runs") and started.append(request))
    button(pages[0], "Score the table").evaluate("button => { button.click(); button.click(); }")
    button(pages[1], "Score the table").click()
    first, second = (pd.read_csv(download(page).path())["persuasion_score"] for page in pages)
    assert len(started) == 1
    assert first.between(0, 1).tolist() == [True] * 3
    assert not first.equals(second)
    for page in pages:
        page.goto("about:blank")
    until(pages[0], lambda: not app.files())


def test_downloads_and_the_table_outlast_the_servers_copies(page, app):
    upload(page, REQUESTS)
    for _ in range(2):
        button(page, "Score the table").click()
        expect(page.locator("a[download]")).to_be_visible()
        workshop_of(app.server).sweep(0)
        assert app.files() == []
        assert len(pd.read_csv(download(page).path())) == 3


def test_a_run_shows_progress_spares_the_next_file_and_holds_up_no_draft(visit, go_on, tmp_path):
    page, other = visit(), visit()
    upload(page, REQUESTS)
    button(page, "Score the table").click()
    expect(shown(page, ".running")).to_contain_text("0 of 3")
    analyse(other, RENT)
    upload(page, write_messages(tmp_path / "next.xlsx"))
    go_on.set()
    expect(shown(page, ".stale")).to_be_visible()
    expect(shown(page, ".result")).to_contain_text("From requests.csv")
    button(page, "Score the table").click()
    assert download(page).suggested_filename.startswith("next-")


def test_a_public_table_has_a_limit(visit, monkeypatch):
    monkeypatch.setattr(workshop, "PUBLIC", workshop.Limits(20, 2, False))
    monkeypatch.setattr(workshop, "SMALL_BYTES", 0)
    page = visit(extra_http_headers={"X-Forwarded-For": "192.0.2.1"})
    page.get_by_role("tab", name="A table").click()
    page.get_by_label("Table", exact=True).set_input_files(REQUESTS)
    expect(page.get_by_role("alert")).to_contain_text("requests.csv has more than 2 rows")
    button(page, "Score the table").click()
    expect(shown(page, "#table .problem")).to_contain_text("more than 2 rows")


def test_on_a_phone_results_come_into_view(visit, tmp_path):
    page = visit(**PHONE)
    analyse(page, RENT)
    expect(page.locator(".checklist")).to_be_in_viewport()
    upload(page, write_messages(tmp_path / "loans.xlsx"))
    page.get_by_label("Compare groups by").select_option("Region")
    for task, words in (("strategies", "<b>south</b>"), ("orderings", "loans.xlsx")):
        button(page, f"Report on {task}").tap()
        expect(page.get_by_role("heading", name="The report is ready")).to_be_in_viewport()
        expect(page.frame_locator(".report").locator("body")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_second_sheet_of_one_name_replaces_the_first_only_if_asked(page):
    upload(page, REQUESTS, "Label and train")
    sheets, chosen = page.get_by_label("Filled sheets"), page.locator("#field-labels .chip")
    sheets.set_input_files(REQUESTS)
    for answer in (lambda dialog: dialog.accept(), lambda dialog: dialog.dismiss()):
        page.once("dialog", answer)
        sheets.set_input_files(REQUESTS)
    expect(chosen).to_have_text(["requests.csv ×", "requests (2).csv ×"])
    button(page, "Remove requests.csv").click()
    expect(chosen).to_have_text(["requests (2).csv ×"])


def test_a_user_labels_trains_and_uses_a_model_that_nobody_else_sees(visit, app, tmp_path):
    page = visit()
    upload(page, write_messages(tmp_path / "loans.xlsx", 200), "Label and train")
    page.get_by_label("Requests to draw").fill("40")
    button(page, "Draw a sheet to label").click()
    download(page).save_as(tmp_path / "sheet.xlsx")
    fill(
        tmp_path / "sheet.xlsx",
        tmp_path / "ada.xlsx",
        lambda row: "politeness" if "Thank" in row["sentence"] else "other",
    )
    page.get_by_label("Filled sheets").set_input_files(tmp_path / "ada.xlsx")
    page.get_by_text("More about the columns").click()
    page.get_by_role("checkbox", name="Region").check()
    page.get_by_label("Name of the model").fill("Our loans")
    page.get_by_label("Train without downloads").check()
    button(page, "Train a model").click()
    expect(shown(page, ".result > *, .problem")).to_contain_text("Verdict")
    expect(page.get_by_role("radio", name="Our loans")).to_be_checked()

    page.reload()
    page.get_by_role("tab", name="One draft").click()
    analyse(page, "I need 80 dollars for rent. I will return 90 on Friday. Thank you kindly.")
    expect(page.locator(".sentence .tag")).to_have_text(["other", "other", "politeness"])
    with page.expect_request("**/app/draft") as asked:
        page.get_by_label("Region").select_option("north")
    assert asked.value.post_data_json["context"] == {"Region": "north"}
    expect_current(page)
    upload(page, REQUESTS)
    button(page, "Score the table").click()
    expect(page.get_by_role("alert")).to_contain_text("Region")
    upload(page, tmp_path / "loans.xlsx")
    button(page, "Score the table").click()
    assert download(page).suggested_filename == "loans-scored-by-Our loans.xlsx"
    expect(visit().get_by_role("radio")).to_have_count(3)
    assert workshop_of(app.server).shelf.free_name("Our loans") == "Our loans 2"

    page.get_by_role("tab", name="Label and train").click()
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete Our loans").click()
    expect(page.get_by_role("radio")).to_have_count(3)


def test_cancelling_ends_the_work_and_deletes_its_files(page, app, go_on):
    upload(page, REQUESTS)
    button(page, "Score the table").click()
    expect(shown(page, ".running")).to_contain_text("0 of 3")
    [process] = [job.worker.process for job in workshop_of(app.server).jobs.held.values()]
    button(page, "Cancel").press("Enter")
    expect(button(page, "Score the table")).to_be_focused()
    until(page, lambda: process.poll() is not None and len(app.files()) == 1)
