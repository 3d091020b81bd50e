"""Drafts in a real browser. Latency is a reply held until the test lets it go, so nothing depends on timing."""

import re
from unittest.mock import patch

import pytest
from advice_support import finding
from app_support import (
    IN_BOTH_BROWSERS,
    JARGON,
    PHONE,
    RENT,
    SlowLink,
    analyse,
    button,
    expect_current,
    serving,
    shown,
)
from playwright.sync_api import expect
from support import LABELS, ROOT

from hf_persuasion import PersuasionPipeline, load_pipeline
from hf_persuasion.app.shelf import SETTINGS

pytest_plugins = ["app_fixtures"]
pytestmark = IN_BOTH_BROWSERS

GOAL = {"name": "goal", "kind": "number", "mean": 900, "scale": 300, "low": 0, "high": 2000, "has_missing": True}
NO_STORAGE = """for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } })"""


@pytest.fixture(scope="module")
def app(tmp_path_factory, make_model, tokenizer):
    """The bundled settings, and one of each other kind."""
    models = {
        "Context": make_model(context=[GOAL]),
        "Several codes": make_model(thresholds=[0.0, 0.0] + [1.0] * (len(LABELS) - 2)),
        "No code": make_model(thresholds=[1.0] * len(LABELS)),
        "Messages": make_model(unit="message"),
    }
    pipes = {name: PersuasionPipeline(model=model, tokenizer=tokenizer, device="cpu") for name, model in models.items()}
    pipes["Findings"] = load_pipeline("persuasion-hier")
    pipes["Findings"].model.config.evidence["advice"]["findings"] = [finding("has", "politeness")]
    folders = {name: str(tmp_path_factory.mktemp("model")) for name in pipes}
    for name, pipe in pipes.items():
        pipe.save_pretrained(folders[name])
    with patch.dict(SETTINGS, folders), serving() as served:
        yield served


def choose(page, setting):
    page.get_by_role("radio", name=setting).check()


def others(page):
    return shown(page, ".others q")


def test_a_draft_keeps_its_layout_and_stays_text(page, bundled):
    text = "Hi all,\n\nI need $150 for <script>alert(1)</script> rent 😢.\n\n- food <img src=x>\n- a bus pass"
    analyse(page, text)
    expect(page.locator(".score")).to_have_text(f"{bundled(text)['score']:.0%}")
    expect(page.locator(".headline")).to_contain_text("for the usual request")
    expect(page.locator(".certainty")).to_contain_text("r/Borrow")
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


def test_undoing_an_example_brings_back_the_draft_and_its_setting_even_after_a_reload(page):
    draft = page.get_by_label("Your draft")
    expect(page.get_by_label("Any appeal")).to_be_checked()
    draft.fill(RENT)
    button(page, "A pizza").click()
    expect(page.get_by_label("Pizza request")).to_be_checked()
    page.keyboard.press("Control+z")
    expect(draft).to_have_value(RENT)
    expect(page.get_by_label("Any appeal")).to_be_checked()
    button(page, "Redo").click()
    page.reload()
    expect(draft).to_have_value(re.compile("pizza"))
    expect(page.get_by_label("Pizza request")).to_be_checked()
    button(page, "Undo").click()
    expect(draft).to_have_value(RENT)
    expect(page.get_by_label("Any appeal")).to_be_checked()


def test_a_draft_outlasts_an_example_and_its_tab_until_it_is_erased(visit):
    first = visit()
    # As earlier releases stored a draft.
    first.evaluate("text => { sessionStorage.clear(); localStorage['persuasion.draft-text'] = text }", f'"{RENT}"')
    first.reload()
    expect(first.get_by_label("Your draft")).to_have_value(RENT)
    for example in ("A food bank", "A pizza"):
        button(first, example).press("Enter")
    expect(others(first)).to_have_text([RENT])
    page = visit(first)
    first.close()
    draft = page.get_by_label("Your draft")
    expect(draft).to_have_value(RENT)
    expect(page.get_by_label("Any appeal")).to_be_checked()

    button(page, "A pizza").press("Enter")
    draft.fill("A pizza, please.")
    button(page, "Open").click()
    expect(draft).to_have_value(RENT)
    expect(others(page)).to_have_text(["A pizza, please."])
    page.on("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    draft.fill("")
    assert not re.search("rent|pizza,", page.evaluate("JSON.stringify(localStorage)"))


def test_two_tabs_keep_both_drafts(visit):
    older = visit()
    older.get_by_label("Your draft").fill(RENT)
    newer = visit(older)
    newer.get_by_label("Your draft").fill("Please sign.")
    expect(others(newer)).to_have_text([RENT])
    newer.close()
    older.reload()
    expect(older.get_by_label("Your draft")).to_have_value(RENT)
    older.get_by_label("Your draft").fill(f"{RENT} Thanks!")
    last = visit(older)
    expect(last.get_by_label("Your draft")).to_have_value(f"{RENT} Thanks!")
    expect(others(last)).to_have_text(["Please sign."])


def test_without_storage_the_page_works_and_warns_before_a_draft_is_lost(visit):
    page = visit(script=NO_STORAGE)
    expect(page.get_by_text("will not store your drafts")).to_be_visible()
    leaving_is_questioned = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    assert not page.evaluate(leaving_is_questioned)
    analyse(page, RENT)
    button(page, "A pizza").click()
    expect(others(page)).to_have_text([RENT])
    assert page.evaluate(leaving_is_questioned)


def test_another_version_never_takes_the_place_of_typed_words(page):
    def try_another(text):
        page.get_by_role("tab", name="One draft").click()
        page.get_by_label("Your draft").fill(text)
        button(page, "Try another version").click()
        expect(page.get_by_label("Version 1")).to_have_value(text)

    try_another(RENT)
    page.get_by_label("Version 2").fill("My own words.")
    try_another("A new draft.")
    expect(page.get_by_label("Version 2")).to_have_value("My own words.")
    button(page, "Set it aside, and start from the draft").click()
    expect(page.get_by_label("Version 2")).to_have_value("A new draft.")
    expect(others(page)).to_have_text(["My own words."])


def test_the_table_stays_while_the_api_is_read(page):
    page.get_by_role("tab", name="A table").click()
    page.get_by_label("Table", exact=True).set_input_files(ROOT / "examples" / "requests.csv")
    for go_back in (lambda: page.evaluate("history.back()"), page.get_by_text("Back to the app").click):
        page.get_by_role("link", name="Use the API").click()
        expect(page.get_by_role("heading", name="Use the API")).to_be_in_viewport()
        go_back()
        expect(page.get_by_label("Text column")).to_be_visible()
    page.goto(page.url.replace("#", "?view=api"))
    expect(page.get_by_role("heading", name="It takes")).to_be_visible()


def test_on_a_phone_a_second_tap_does_nothing_and_the_blank_is_in_sight(visit):
    page = visit(**PHONE)
    draft = page.get_by_label("Your draft")
    analyse(page, text := "Will you give to our shelter?" + "\n\nOur kennels are full again." * 30)
    accept = button(page, "Accept").first
    accept.scroll_into_view_if_needed()
    box, added = accept.bounding_box(), page.locator("ins").first.inner_text()
    # Time stands still, so that the second tap is quick however slow the machine.
    page.evaluate("setTimeout = () => {}; null")
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(draft).to_have_value(f"{text} {added}")
        expect_current(page)
    expect(draft).to_be_focused()
    selected, unseen, bottom = draft.evaluate("""box => [box.value.slice(box.selectionStart, box.selectionEnd),
        box.scrollHeight - box.scrollTop - box.clientHeight, box.getBoundingClientRect().bottom / innerHeight]""")
    assert re.fullmatch(r"\[.*]", selected)
    assert unseen < 30
    assert 0.2 < bottom <= 1


def test_copying_warns_of_blanks(page):
    draft = page.get_by_label("Your draft")
    analyse(page, RENT)
    button(page, "Accept").first.press("Enter")
    expect(page.locator(".reason")).to_contain_text("fill in")
    button(page, "Copy").click()
    expect(shown(page, ".warning")).to_contain_text(re.search(r"\[.*?]", draft.input_value())[0])
    draft.fill(text := f"{RENT} [Not a blank of ours]")
    button(page, "Copy").click()
    # The clipboard is written some time after the click.
    for _ in range(100):
        draft.fill("")
        page.keyboard.press("Control+v")
        page.wait_for_timeout(100)
        if draft.input_value() == text:
            break
    expect(draft).to_have_value(text)
    expect(shown(page, ".warning")).to_have_count(0)


def test_a_server_that_hangs_is_given_up_on(visit):
    page = visit(
        script="signals = []; AbortSignal.timeout = () => signals[signals.push(new AbortController()) - 1].signal"
    )
    links = [SlowLink(page, route) for route in ("draft", "uploads*")]
    page.get_by_label("Your draft").fill(RENT)
    button(page, "Analyse").click()
    page.get_by_role("tab", name="A table").click()
    page.get_by_label("Table", exact=True).set_input_files(ROOT / "examples" / "requests.csv")
    for link in links:
        link.wait(1)
    page.evaluate("signals.forEach(own => own.abort())")
    for tab in ("A table", "One draft"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("alert")).to_contain_text("not answering")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def test_a_context_value_is_read_as_typed_and_its_error_goes_once_it_is_mended(page):
    choose(page, "Context")
    analyse(page, RENT)
    page.get_by_label("goal").fill("$")
    expect(page.get_by_role("alert")).to_contain_text("goal")
    page.get_by_label("goal").press_sequentially("1,200")
    expect_current(page)
    expect(page.locator(".parts")).to_contain_text("its context")
    page.reload()
    expect(page.get_by_label("goal")).to_have_value("$1,200")


def test_a_finding_backs_an_edit_and_names_a_winner_in_plain_words(page):
    choose(page, "Findings")
    analyse(page, RENT)
    expect(page.locator(".edit .backed")).to_have_text("Finding: +8.0 points")
    button(page, "Try another version").click()
    page.get_by_label("Version 2").fill(f"{RENT} Thank you so much for reading!")
    button(page, "Compare").click()
    expect(page.locator(".best h2")).to_contain_text("Version 2")
    assert not JARGON.search("".join(page.locator("#draft, #versions").all_text_contents()))


def test_a_sentence_shows_all_of_its_codes_or_none_and_a_message_stays_whole(page):
    analyse(page, RENT)
    for setting, tags in (("Several codes", list(LABELS[:2]) * 2), ("No code", ["no tag"] * 2)):
        choose(page, setting)
        expect(page.locator(".sentence .tag")).to_have_text(tags)
    choose(page, "Messages")
    expect(page.locator(".sentence")).to_have_count(1)
    expect(shown(page, ".legend")).to_contain_text("each message")
    button(page, "Try another version").click()
    page.get_by_label("Version 2").fill(f"{RENT} Thanks!")
    button(page, "Compare").click()
    expect(shown(page, ".sentence .mark")).to_have_text(["removed", "added"])
    choose(page, "Several codes")
    expect(shown(page, ".reading:last-child .tag")).to_have_text(list(LABELS[:2]) * 3)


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
