"""The console in real Chromium. Every test also fails on any script error or breach of the content policy."""

import re

import pytest
from playwright.sync_api import expect
from support.console.browsing import PATIENCE, PHONE, ask, fits, follow, press
from support.console.site import BOILER, MARKUP

pytestmark = pytest.mark.services


@pytest.fixture
def person(browser, site):
    complaints, contexts = [], []

    def note(message):
        # A form that is refused comes back with its status, which Chromium reports.
        if message.type in ("error", "warning") and "status of 409" not in message.text:
            complaints.append(message.text)

    def sign_in(name, role="asker", **options):
        contexts.append(context := browser.new_context(base_url=site.url, **options))
        context.set_default_timeout(PATIENCE)
        context.on("console", note)
        context.on("weberror", lambda failed: complaints.append(failed.error))
        context.on("request", lambda it: it.url.startswith(site.url) or complaints.append(it.url))
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Token").fill(site.token(name, [role]))
        press(page, "Sign in")
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert complaints == []


def start_mailer(page, body):
    page.goto("/runs")
    page.get_by_text("Start an agent").click()
    page.get_by_label("Request").fill(body)
    page.get_by_label("Agent to start").select_option("mailer")
    press(page, "Start")
    return page.get_by_role("link", name="Mail eve").get_attribute("href")


def assert_stays_text(page, within="main"):
    expect(page.locator(within)).to_contain_text(MARKUP)
    assert page.locator(".planted").count() == 0


def test_one_person_asks_reads_the_source_and_saves_and_another_approves(person, site):
    ana, file = person("ana"), site.folder / "wiki" / "backups.md"
    ask(ana, "how do I back up a SQLite database?")

    ana.get_by_text("Move the copy to another machine.").click()
    source = ana.get_by_role("dialog")
    expect(source.locator("mark")).to_have_text("Move the copy to another machine.")
    for context in ("Quoted", "notes/backups.md · line 9", "Back up a PostgreSQL database"):
        expect(source).to_contain_text(context)
    ana.keyboard.press("k")
    expect(source.locator("mark")).to_contain_text("integrity_check")
    ana.keyboard.press("Escape")
    expect(source).to_be_hidden()
    expect(ana.locator(".claim", has_text="integrity_check").get_by_role("link")).to_be_focused()

    ana.get_by_text("Save this brief").click()
    ana.get_by_label("File name").fill("backups")
    press(ana, "Ask for approval")
    expect(ana.locator("main")).to_contain_text("Waiting for approval")

    ben = person("ben", "approver")
    expect(ben.get_by_role("link", name="Approvals 1 waiting")).to_be_visible()
    follow(ben, "backups.md")
    expect(ben.locator(".details")).to_contain_text("Move the copy to another machine. [backups]")
    expect(ben.locator(".decision time")).to_have_text("23 hours left")
    assert not file.exists()
    press(ben, "Approve once")
    expect(ben.locator("#outcome")).to_contain_text("Receipt: Saved wiki/backups.md")

    expect(ana.locator("main")).to_contain_text("Saved, with the approval of ben")  # With no reload.
    assert "Move the copy to another machine. [backups]" in file.read_text()


def test_a_quote_from_a_pdf_is_marked_on_its_page_even_on_a_phone(person):
    page = person("pia", **PHONE)
    ask(page, "how often must the boiler be descaled?")
    page.get_by_text(BOILER).click()

    expect(page.get_by_role("dialog")).to_contain_text("notes/boiler.pdf · page 2")
    expect(page.locator(".on-a-phone mark")).to_be_in_viewport()
    expect(page.locator(".facsimile rect")).to_have_count(1)
    decoded = "image => image.decode().then(() => true)"
    assert page.locator(".facsimile image").evaluate(decoded) and fits(page)
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".brief")).to_be_visible()


def test_an_investigation_fills_in_its_report_and_can_be_marked_useful(person):
    page = person("ivo", **PHONE)
    follow(page, "Investigations")
    page.get_by_label("What is wrong").fill("storefront is slow")
    page.get_by_label("When it began").fill("2026-03-14T14:05Z")
    assert fits(page)
    press(page, "Investigate")

    expect(page.locator("#standing .badge")).to_have_text("Completed")
    expect(page.locator("h3").first).to_have_text("payments")
    expect(page.locator(".spark polyline").first).to_be_visible()
    expect(page.locator("main")).to_contain_text("Whether the incident is over")
    assert fits(page)
    press(page, "Useful")
    expect(page.locator("main")).to_contain_text("Marked as useful")


def test_markup_in_documents_arguments_and_reasons_stays_text(person, sent):
    mia = person("mia")
    ask(mia, "what is the maintenance banner?")
    assert_stays_text(mia, ".brief")
    mia.locator(".claim").first.click()
    assert_stays_text(mia, "#panel mark")

    approval, rex = start_mailer(mia, MARKUP), person("rex", "approver")
    assert_stays_text(mia, "h1")
    rex.goto(approval)
    assert_stays_text(rex, ".details")
    follow(rex, "Edit…")
    expect(rex.get_by_label("body")).to_have_value(MARKUP)
    follow(rex, "Back to the decision")
    rex.get_by_text("Reject…").click()
    rex.get_by_label("Reason").fill(MARKUP)
    press(rex, "Reject")
    assert_stays_text(rex, "#outcome")
    assert sent == []


def test_a_page_that_an_edit_has_overtaken_approves_nothing(person, sent):
    approval = start_mailer(person("sam"), "Your refund is on its way.")
    stale = person("tom", "approver")
    stale.route("**/console.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    stale.goto(approval)
    editing = stale.context.new_page()
    editing.goto(approval)
    follow(editing, "Edit…")
    editing.get_by_label(re.compile("^to")).fill("bob@example.com")
    press(editing, "Propose the edit")
    follow(editing, "Mail bob@example.com")

    press(stale, "Approve once")
    expect(stale.get_by_role("alert")).to_contain_text("already decided")
    expect(stale.locator("#outcome")).to_contain_text("Edited by tom")
    assert sent == []

    press(editing, "Approve once")
    expect(editing.locator("#outcome")).to_contain_text("it was sent")
    assert sent == [("bob@example.com", "Your refund is on its way.", 1)]


def test_a_checked_sentence_opens_its_source(person):
    page = person("cem")
    follow(page, "Check")
    page.get_by_label("Draft").fill("Move the copy to another machine.")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    page.locator(".claim .prose").click()

    expect(page.locator("#panel mark")).to_contain_text("Move the copy to another machine")


def test_the_operators_pages_fit_a_phone(person):
    page = person("ola", "operator", **PHONE)
    for address in ("/approvals", "/runs", "/operations", "/operations?days=30"):
        assert page.goto(address).ok and fits(page), address


def test_an_open_preview_follows_a_decision_made_elsewhere_and_a_draft_survives_back(person):
    approval, uma, vic = (
        start_mailer(person("wes"), "Hello."),
        person("uma", "approver"),
        person("vic", "approver"),
    )
    uma.goto(approval)
    uma.get_by_text("Reject…").click()
    uma.get_by_label("Reason").fill("Not this week.")
    follow(uma, "Runs")
    uma.go_back()
    expect(uma.get_by_label("Reason")).to_have_value("Not this week.")

    vic.goto(approval)
    press(vic, "Approve once")
    expect(uma.locator("#outcome .good")).to_contain_text("Approved by vic. It ran.")
    expect(uma.get_by_role("button", name="Approve once")).to_have_count(0)
