"""The app's tables and training in a real browser."""

import re
import threading

import pandas as pd
import pytest
from app_support import (
    IN_BOTH_BROWSERS,
    PATIENCE,
    PHONE,
    RENT,
    analyse,
    button,
    expect_current,
    shown,
    until,
    workshop_of,
    write_messages,
)
from playwright.sync_api import expect
from sheets import fill, save_csv
from study_support import JARGON, store_as_before
from support import ROOT

from hf_persuasion.app import workshop
from hf_persuasion.app.jobs import Worker

pytest_plugins = ["app_fixtures"]

REQUESTS = ROOT / "examples" / "requests.csv"


@pytest.fixture
def go_on(monkeypatch):
    """Jobs stand still at their first progress bar until this is set."""
    event, states = threading.Event(), Worker.states

    def held(worker, order):
        for state in states(worker, order):
            yield state
            if "done" in state:
                event.wait(PATIENCE)

    monkeypatch.setattr(Worker, "states", held)
    yield event
    event.set()


def upload(page, path, tab="A table"):
    page.get_by_role("tab", name=tab).click()
    page.get_by_label("Table", exact=True).set_input_files(path)
    expect(page.get_by_label("Text column")).to_be_visible()


def finish(page, name):
    """Press a task's button, and give its result."""
    task = button(page, name).evaluate("button => button.form.dataset.task")
    button(page, name).click()
    expect(button(page, name)).to_be_enabled()
    return page.locator(f"#task-{task}")


def download(within):
    link = shown(within, "a[download]").first
    with link.page.expect_download() as started:
        link.click()
    return started.value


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
    expect(shown(page, ".stale")).to_be_visible()
    scored = download(finish(page, "Score the table"))
    assert scored.suggested_filename == "my loans-scored-by-Any appeal.xlsx"
    assert pd.read_excel(scored.path(), "April")["persuasion_order"].notna().sum() == 30
    page.get_by_label("Pizza request").check()
    expect(shown(page, ".stale")).to_be_visible()
    button(page, "Close").click()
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
    pages[1].get_by_label("Pizza request").check()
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


@pytest.mark.parametrize("field", ["Table", "Filled sheets"])
def test_leaving_asks_first_once_there_is_a_file_to_lose(page, field):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.get_by_role("tab", name="Label and train").click()
    page.reload()
    assert asked == []
    page.get_by_role("tab", name="Label and train").click()
    page.get_by_label(field, exact=True).set_input_files(REQUESTS)
    page.reload()
    assert asked == ["beforeunload"]


def test_downloads_and_the_table_outlast_the_servers_copies(page, app):
    upload(page, REQUESTS)
    for _ in range(2):
        expect(finish(page, "Score the table")).to_contain_text("Tagged 3 requests")
        workshop_of(app.server).sweep(0)
        assert app.files() == []
        assert len(pd.read_csv(download(page).path())) == 3


def test_a_run_shows_progress_spares_the_next_file_and_holds_up_no_draft(visit, go_on, tmp_path):
    page, other = visit(), visit()
    upload(page, REQUESTS)
    button(page, "Score the table").click()
    expect(shown(page, ".running")).to_contain_text("Scoring… 0%")
    analyse(other, RENT)
    upload(page, write_messages(tmp_path / "next.xlsx"))
    go_on.set()
    expect(shown(page, ".stale")).to_be_visible()
    expect(shown(page, ".result")).to_contain_text("From requests.csv")
    assert download(finish(page, "Score the table")).suggested_filename.startswith("next-")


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
        result = page.locator("#task-estimate" if task == "strategies" else "#task-orderings")
        expect(result.get_by_role("heading", name="The report is ready")).to_be_in_viewport()
        expect(result.frame_locator(".report").locator("body")).to_contain_text(words)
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


def test_a_whole_study_with_a_mistake_in_it(visit, app, go_on, tmp_path):
    page = visit()
    upload(page, write_messages(tmp_path / "loans.xlsx", 200), "Label and train")
    page.get_by_label("Requests to draw").fill("forty")
    expect(finish(page, "Draw a sheet to label")).to_contain_text("no whole number")
    page.get_by_label("Requests to draw").fill("40")
    expect(page.get_by_role("alert")).to_have_count(0)
    download(finish(page, "Draw a sheet to label")).save_as(sheet := tmp_path / "sheet.xlsx")

    def code(row):
        return "politeness" if "Thank" in row["sentence"] else "other"

    ada = fill(sheet, tmp_path / "ada.xlsx", code)
    bo = fill(sheet, tmp_path / "bo.xlsx", lambda row: "impact" if row["request"] == 1 else code(row))
    page.get_by_label("Filled sheets").set_input_files(ada)
    expect(finish(page, "Measure agreement")).to_contain_text("two coders")
    page.get_by_label("Filled sheets").set_input_files(bo)
    expect(agreement := finish(page, "Measure agreement")).to_contain_text("Most often confused")
    download(agreement).save_as(tmp_path / "to-settle.xlsx")
    page.get_by_label("Filled sheets").set_input_files(fill(tmp_path / "to-settle.xlsx", tmp_path / "done.xlsx", code))
    expect(finish(page, "Measure agreement")).to_contain_text("nothing to settle")

    page.get_by_text("More about the columns").click()
    page.get_by_role("checkbox", name="Region").check()
    page.get_by_label("Name of the model").fill("Our loans")
    page.get_by_label("Train without downloads").check()
    button(page, "Train a model").click()
    expect(shown(page, ".running")).to_have_text(re.compile(r"^\s*Training… \d+%\s*Cancel\s*$"))
    page.get_by_role("tab", name="A table").click()
    finish(page, "Report on strategies")
    go_on.set()
    expect(page.get_by_role("radio", name="Our loans")).to_be_checked()
    assert download(page).suggested_filename == "loans-strategies-by-Any appeal.zip"

    page.get_by_role("tab", name="Label and train").click()
    report = finish(page, "Report on strategies").frame_locator(".report").locator("body")
    expect(report).to_contain_text("Our loans")
    assert download(finish(page, "Score the table")).suggested_filename == "loans-scored-by-Our loans.xlsx"
    assert JARGON.findall(page.locator("main").inner_text()) == []
    assert workshop_of(app.server).shelf.free_name("Our loans", None) == "Our loans 2"

    # Another browser on the same machine.
    page = visit()
    page.get_by_role("radio", name="Our loans").check()
    analyse(page, "I need 80 dollars for rent. I will return 90 on Friday. Thank you kindly.")
    expect(page.locator(".sentence .tag")).to_have_text(["other", "other", "politeness"])
    with page.expect_request("**/app/draft") as asked:
        page.get_by_label("Region").select_option("north")
    assert asked.value.post_data_json["context"] == {"Region": "north"}
    expect_current(page)
    page.get_by_role("tab", name="Label and train").click()
    listed = page.locator("#own-models li")
    expect(listed).to_contain_text(re.compile(r"on loans.xlsx, \d.*Tags: good.*Outcome: better than", re.DOTALL))
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete Our loans").click()
    expect(page.get_by_role("radio")).to_have_count(3)
    expect(listed).to_have_count(0)


@IN_BOTH_BROWSERS
def test_a_missing_context_column_leads_to_a_field(visit, tmp_path):
    text = "I need 80 dollars for rent. I will return 90 on Friday."
    with store_as_before("Earlier"):
        page = visit()
        upload(
            page, save_csv(tmp_path / "a.csv", [{"text": text, "Sum": amount, "Team": "a"} for amount in (10, 5000)])
        )
        page.get_by_role("radio", name="Earlier").check()
        expect(finish(page, "Score the table")).to_contain_text("a.csv has no such column")
        button(page, "Show me").click()
        expect(page.get_by_label("Column for size")).to_be_focused()
        for choice, words in (("There is none", "“size” counts as empty"), ("Sum", "A score is not a grade")):
            page.get_by_label("Column for size").select_option(choice)
            expect(finish(page, "Score the table")).to_contain_text(words)
        expect(page.locator("#task-score")).not_to_contain_text("counts as empty")


@IN_BOTH_BROWSERS
def test_a_failed_upload_can_be_tried_again_and_choices_outlast_the_encoding(page, tmp_path):
    rows = [{"text": f"I need ${n} for rent.", "Status": ["Payé", "Refusé", ""][n % 3]} for n in range(12)]
    page.route("**/app/uploads?*", lambda call: call.abort(), times=1)
    page.get_by_role("tab", name="A table").click()
    page.get_by_label("Table", exact=True).set_input_files(save_csv(tmp_path / "a.csv", rows))
    button(page, "Try again").click()
    page.get_by_label("Payé").select_option("success")
    page.get_by_label("Left empty").select_option("failure")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_text("More about the columns").click()
    for encoding, shows in (("no such", page.get_by_role("alert")), ("cp1252", page.get_by_label("PayÃ©"))):
        # Firefox reports no change for text that a script filled in.
        page.get_by_label("Encoding").select_text()
        page.keyboard.type(encoding)
        page.keyboard.press("Tab")
        expect(shows).to_be_visible()
    expect(page.get_by_label("PayÃ©")).to_have_value("success")
    expect(page.get_by_label("Left empty")).to_have_value("failure")


def test_cancelling_ends_the_work_and_deletes_its_files(page, app, go_on):
    upload(page, REQUESTS)
    button(page, "Score the table").click()
    expect(shown(page, ".running")).to_contain_text("Scoring… 0%")
    [process] = [job.worker.process for job in workshop_of(app.server).jobs.held.values()]
    button(page, "Cancel").press("Enter")
    expect(button(page, "Score the table")).to_be_focused()
    expect(shown(page, ".cancelled")).to_be_in_viewport()
    until(page, lambda: process.poll() is not None and len(app.files()) == 1)
