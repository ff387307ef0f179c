"""The pages as a browser with no JavaScript uses them: links and forms."""

import pytest
from support.console.site import agents
from support.console.tabs import Tab

from sayso import Agent, ApprovalPolicy, Principal, ask, tool
from sayso.documents.collection import Collection
from sayso.testing import Crash, ScriptedModel, call, crash_after


@pytest.fixture
def tab(site):
    return Tab(site, "asker", "approver")


def test_a_conversation_shows_its_stages_and_what_was_not_answered(tab, site):
    tab.ask("Which port does PostgreSQL use, and who founded MongoDB?")

    assert "5432" in tab.text(".brief")
    assert tab.text("main .notice") == "Not answered by the documents who founded MongoDB?"
    assert {"Plan", "Search", "Read", "Check"} <= set(tab.texts(".stages dt"))

    tab.send("/follow", question="Who painted Guernica?").settled()
    assert tab.texts(".question")[1:] == ["Who painted Guernica?"]
    assert "No matching evidence" in tab.text("#latest") and not tab.page.select("#latest .save")
    assert str(site.folder) not in tab.html + tab.follow(".chip").html


def test_a_question_outside_any_conversation_offers_no_follow_up(tab, site):
    run = ask("Which port does PostgreSQL use?", site.folder / "notes", principal=Principal(tab.name))

    assert "5432" in tab.open(f"/briefs/{run.id}").text(".brief") and not tab.page.select(".follow")


def test_a_conflict_opens_both_sides_with_their_dates_until_it_is_erased(tab, site):
    tab.ask("How long are audit logs retained?").follow(".conflict .chip")

    assert sorted(tab.texts("mark")) == [f"Audit logs are retained for {days} days." for days in (30, 7)]
    assert "2025-03-01" in tab.text() and "2019-06-01" in tab.text()

    run_id = tab.follow(".restated a").address.rpartition("/")[2]
    assert site.service.runs.forget(run_id, principal=Principal(tab.name)) == 1
    for address in ("/", "/runs", f"/runs/{run_id}", f"/briefs/{run_id}"):
        assert tab.open(address).status == 200 and "retained" not in tab.html


def test_a_form_that_is_sent_twice_starts_one_run(tab):
    form = tab.open("/runs").page
    first = tab.send("/runs", agent="rogue", input="go").address
    tab.page = form

    assert tab.send("/runs", agent="rogue", input="go").address == first
    assert len(tab.open("/runs").texts("#runs li")) == 1


def test_a_refused_form_comes_back_with_the_reason_and_what_was_typed(tab):
    tab.open("/investigations").send("/investigations", incident="storefront\r\nis slow", at="teatime")

    assert tab.status == 400 and "teatime" in tab.text("[role=alert]").lower()
    assert tab.page.textarea.text == "storefront\nis slow"


def test_a_checked_draft_comes_back_as_it_was_pasted(tab):
    draft = "\u202bMove the copy to another machine.\u202c"

    assert tab.open("/check").send("/check", draft=draft).page.textarea.text == draft
    assert "\u202b" not in tab.html


def test_a_file_that_changed_shows_the_passage_as_it_was_cited(tab, site):
    file = site.folder / "notes" / "kettle.md"
    file.write_text("# Kettle\n\nThe office kettle holds two litres.\n")
    tab.ask("How much does the office kettle hold?")
    file.write_text("# Kettle\n\nIt was thrown away last spring.\n")
    tab.follow(".chip")

    assert tab.text("mark") == "The office kettle holds two litres."
    assert "as it was cited" in tab.text(".notice") and "thrown away" not in tab.html


def test_a_source_is_refused_to_a_stranger_and_once_its_document_is_restricted(site, tmp_path):
    (tmp_path / "safe.md").write_text("# Safe\n\nThe safe is in the cellar.\n\nIts code is on a card.\n")
    Collection.define("house", tmp_path, tenant="house")
    owner, stranger = Tab(site, "asker", tenant="house"), Tab(site, "asker", tenant="house")
    source = owner.ask("Where is the safe?").follow(".chip").address
    assert "on a card" in owner.html

    assert stranger.open(source).status == 404
    Collection.define("house", tmp_path, tenant="house", access={"safe.md": ["family"]})
    assert owner.open(source).status == 404 and "cellar" not in owner.html


def test_a_save_explains_a_bad_name_shows_its_diff_and_reports_a_rejection(tab, site):
    (site.folder / "wiki" / "port.md").write_text("It is port 1.\n")
    tab.ask("Which port does PostgreSQL use?").send("/save", name="../port")
    assert tab.status == 400 and tab.page.select_one("details[open] [name=name]")["value"] == "../port"

    tab.send("/save", name="port").settled().follow(".list a")
    assert tab.texts(".removed") == ["-It is port 1."]
    assert "5432" in tab.text(".added")

    tab.send("/rejected", reason="Leave out the port.").settled().follow("#outcome a.quiet").follow(
        "#standing .button"
    )
    assert "It was rejected." in tab.settled().text(".notice.warn")


def test_a_preview_says_where_each_argument_came_from_and_spells_out_what_is_hidden(tab):
    tab.start("mailer", "Pay \u202e001$\u200b, not <U+202E>").follow(".list a")

    to, body, copies = tab.texts(".argument .badge")
    assert "read_ticket" in to and "request" in body and "default" in copies
    assert tab.texts(".argument .badge.warn") == [to]
    assert tab.texts(".argument .unseen") == tab.texts(".details .unseen") == ["<U+202E>", "<U+200B>"]
    assert "cannot be seen" in tab.text(".notice")
    assert "\u202e" not in tab.html and "\u200b" not in tab.html


@pytest.mark.parametrize("verdict", ["approved", "rejected", "edited"])
def test_no_decision_is_taken_with_another_calls_fingerprint(tab, sent, verdict):
    approval = tab.start("mailer").follow(".list a").address
    if verdict == "edited":
        tab.follow("#edit")
    tab.send(f"/{verdict}", fingerprint="0" * 64, reason="no", **{"argument-0": "bob@example.com"})

    assert tab.status == 409
    assert tab.open(approval).page.select(".decision button") and sent == []


def test_an_edit_changes_only_what_was_typed_over(tab, sent):
    body = "\nTwo lines,\nand a hidden\u200b space."
    tab.start("mailer", body).follow(".list a").follow("#edit").send("/edited", **{"argument-2": "three"})
    assert tab.status == 400 and "copies is not a number" in tab.text("[role=alert]")

    tab.send("/edited", **{"argument-2": "3"}).settled().follow("#outcome .list a").send(
        "/approved"
    ).settled()
    assert sent == [("eve@example.com", body, 3)]


def test_an_edit_keeps_the_hidden_characters_that_it_leaves_in(tab, sent):
    body = "Thanks \u2764\ufe0f,\nand <U+FE0F> is only text."
    shown = tab.start("mailer", body).follow(".list a").follow("#edit").page.textarea.text.removeprefix("\n")

    tab.send("/edited", **{"argument-1": shown.replace("Thanks", "Love")}).settled()
    tab.follow("#outcome .list a").send("/approved").settled()

    assert sent == [("eve@example.com", body.replace("Thanks", "Love"), 1)]


def test_lists_tell_calls_of_one_tool_apart_by_their_arguments(site):
    tab = Tab(site, "asker", "approver", tenant="labels")
    calls = [f"apply_label(ticket='T-100', label='{label}')" for label in ("billing", "<b>")]
    tab.start("desk", "billing").start("desk", "<b>")
    assert tab.open("/approvals").texts(".list code") == calls

    tab.follow(".list a").send("/approved").settled()
    assert tab.open("/history/decisions").texts(".list code") == calls[:1]


def test_someone_who_may_not_decide_is_offered_no_decision(site):
    asker = Tab(site, "asker").start("mailer").follow(".list a")

    assert not asker.page.select(".decision form")
    assert "decided by the role approver." in asker.text(".decision")
    assert asker.open("/approvals").texts("h2") == ["Waiting for someone else"]


def test_a_preview_says_so_when_its_run_was_cancelled(tab):
    run = tab.start("mailer").address
    approval = tab.follow(".list a").address
    assert tab.open(run).send("/cancel").settled().text("#standing .badge") == "Cancelled"

    assert "did not run" in tab.open(approval).text("#outcome") and not tab.page.select(".decision")


def test_a_preview_says_so_when_its_time_is_up(tab):
    hasty = tool(approval=ApprovalPolicy(expires_after=0.001))(_ring)
    run = Agent(ScriptedModel([call("_ring")]), [hasty]).run("ring", principal=Principal(tab.name))
    [asked] = [event for event in run.events if event.kind == "approval_requested"]

    assert "in time" in tab.open(f"/approvals/{asked.approval_id}").text("#outcome")


def _ring() -> str:
    """Ring the bell."""
    return "rung"


def test_an_interrupted_run_with_an_odd_id_is_resumed_from_its_page(tab, site):
    with pytest.raises(Crash):
        site.service.agents.named("looper").run(
            "go", run_id="a/b?c%d", principal=Principal(tab.name), on_event=crash_after("tool_completed")
        )
    tab.open("/runs?status=interrupted").follow("#runs a").send("/resume").settled()

    assert tab.text("#standing .badge") == "Budget exhausted"
    assert "Steps stopped it 2 of 2" in tab.text()


def test_the_list_of_runs_is_filtered_and_paged(tab, site):
    rogue = site.service.agents.named("rogue")
    for number in range(31):
        rogue.run(f"number {number}", principal=Principal(tab.name))
    tab.start("looper")

    assert tab.open("/runs?status=budget_exhausted&agent=").texts("#runs a") == ["go"]
    assert len(tab.open("/runs?status=&agent=rogue").texts("#runs li")) == 30
    assert tab.follow("[rel=next]").texts("#runs a") == ["number 0"]
    assert "No runs match" in tab.open("/runs?status=queued").text()


def test_operations_keeps_exhaustion_from_success_and_denials_from_faults(site):
    tab = Tab(site, "asker", "approver", "operator", tenant="charts")
    assert "No run has ended" in tab.open("/operations").text()
    tab.start("desk").follow(".list a").send("/approved").settled().follow("#outcome a.quiet").send(
        "/review", useful="true"
    )
    tab.start("looper")
    assert "drop_table" in tab.start("rogue").text(".timeline .refused")

    figures = dict(zip(tab.open("/operations").texts(".figures dt"), tab.texts(".figure"), strict=True))
    assert (figures["Completed"], figures["Out of budget"]) == ("33%", "1")
    assert (figures["Denials"], figures["Transport faults"]) == ("1", "0")
    assert "1 useful of 1 reviewed" in tab.text(".figures")
    assert [bar["class"] for bar in tab.page.select(".chart rect")] == [
        ["completed"],
        ["exhausted"],
        ["refused"],
    ]
    assert sorted(tab.texts(".statuses")) == ["Budget exhausted: 1", "Completed: 1", "Denied: 1"]
    assert Tab(site, "asker").open("/operations").status == 403


def test_a_timeline_marks_a_fault_and_its_retry(site):
    tab = Tab(site, "asker")
    mailer, *_ = agents([])
    run = mailer.run("go", principal=Principal(tab.name))
    tab.open(f"/runs/{run.id}")

    assert "the line dropped" in tab.text(".timeline .failed")
    assert "attempt 2" in tab.text(".timeline .warn")
    assert "T-1: write to [email]" in tab.text(".evidence")


def test_the_sign_in_page_says_only_its_own_words(site):
    nobody = site.client()

    assert "expired" in nobody.post("/auth/token", data={"token": "wrong"}, follow_redirects=True).text
    assert "555" not in nobody.get("/signin?error=call+555").text
