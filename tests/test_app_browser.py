"""The app in a real browser. Latency is a reply held until the test lets it go, so nothing depends on timing."""

import re

from app_support import (
    RENT,
    SlowLink,
    analyse,
    button,
    expect_current,
    shown,
)
from playwright.sync_api import expect

pytest_plugins = ["app_fixtures"]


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
    expect(page.get_by_label("Pizza request")).to_be_checked()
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
    page.get_by_label("Pizza request").check()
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
