"""What a page says of a call or a run is what is stored."""

import pytest
from support.console.site import LOST
from support.console.tabs import Tab
from support.serving import ok

from sayso import Agent, FailureClass, Principal, ToolError, tool
from sayso.server.console.pages import LATER, SOON, refresh_of
from sayso.testing import ScriptedModel, call


@pytest.fixture
def tab(site):
    return Tab(site, "asker", "approver")


def test_the_page_that_edits_cannot_approve_and_its_fields_fit_their_types(tab):
    tab.start("mailer", "Two lines\nand a space ").follow(".list a")
    assert not tab.page.select("[name^=argument]") and tab.texts(".argument .edge") == ["␣"]

    fields = tab.follow("#edit").page.select("[name^=argument]")
    assert [(each.name, each.get("type")) for each in fields] == [
        ("input", None),
        ("textarea", None),
        ("input", "number"),
    ]
    assert not tab.page.select("form[action$=approved]")


def test_an_edit_that_the_tool_refuses_leaves_the_call_waiting(tab, sent):
    tab.start("mailer").follow(".list a").follow("#edit").send("/edited", **{"argument-0": "bob"}).settled()
    assert "edit was refused" in tab.text("#outcome") and "Bob is no address" in tab.text("#outcome")

    tab.follow("#outcome .list a").send("/approved").settled()
    assert sent == [("eve@example.com", "go", 1)]


def test_a_preview_shows_the_whole_request_and_what_was_read_before_it(tab):
    tab.start("mailer", "First paragraph.\r\n\r\nSecond paragraph.").follow(".list a").send(
        "/approved"
    ).settled()

    assert tab.text("#request") == "First paragraph. Second paragraph."
    assert "T-1: write to" in tab.text(".evidence") and "it was sent" not in tab.text(".evidence")


@pytest.mark.parametrize(
    ("applied", "tone", "said"), [(True, "good", "Receipt: no. 7"), (False, "bad", "did not take")]
)
def test_a_lost_reply_is_in_doubt_only_until_it_is_settled(site, applied, tone, said):
    tab = Tab(site, "asker", "approver", "operator", tenant=f"lost-{applied}")
    approval = tab.start("mailer", LOST).follow(".list a").send("/approved").settled().address
    assert "may or may not" in tab.text("#outcome .warn")

    operator = site.client("olga", ["operator"], tenant=f"lost-{applied}")
    (write,) = ok(operator.get("/v1/ops/reconcile"))["writes"]
    ok(
        operator.post(
            "/v1/ops/reconcile", json={"run_id": write["run_id"], "applied": applied, "receipt": "no. 7"}
        )
    )

    assert said in tab.open(approval).text(f"#outcome .{tone}") and "may or may not" not in tab.html
    outcome = ok(operator.get(f"/v1/approvals/{approval.rpartition('/')[2]}"))["outcome"]
    assert (outcome["state"], outcome["decided_by"]) == ("ran" if applied else "failed", [tab.name])


def test_a_call_that_was_approved_and_then_cancelled_is_not_green(tab, site, sent):
    me, runs = Principal(tab.name, roles=["approver"]), site.service.runs
    run = site.service.agents.named("mailer").run("go", principal=me)
    runs.approve(approval_id := run.interruptions[0].id, principal=me)
    runs.cancel(run.id, principal=me)

    assert "did not run" in tab.open(f"/approvals/{approval_id}").text("#outcome")
    assert not tab.page.select("#outcome .good") and sent == []


def test_cancelling_says_so_while_a_write_is_unsettled(tab):
    run = tab.start("mailer", LOST).address
    tab.follow(".list a").send("/approved").settled().open(run).send("/cancel")

    assert "nothing new will start" in tab.text("#cancelling") and not tab.page.select("#cancel")


def test_any_turn_opens_the_whole_conversation_and_a_follow_up_is_saved_with_its_question(tab, site):
    first = tab.ask("Which port does PostgreSQL use?").address
    for number in range(10):
        site.service.agents.named("rogue").run(
            str(number), principal=Principal(tab.name), conversation=first.rpartition("/")[2]
        )
    tab.send("/follow", question="How do I back up PostgreSQL?").settled()
    assert len(tab.texts(".question")) == len(tab.open(first).texts(".question")) == 2

    tab.send(tab.page.select_one("#latest .save form")["action"]).settled().follow(".list a")
    assert "(asked after: Which port does PostgreSQL use?)" in tab.text(".details")


def test_a_number_in_operations_leads_to_its_runs_and_says_how_many_are_hidden(site):
    operator, rogue = Tab(site, "operator", tenant="counted"), site.service.agents.named("rogue")
    old = rogue.run("old", principal=Principal("ada", "counted"))
    for table, shift in (("runs", "updated_at = updated_at - 86400 * 9"), ("tallies", "day = day - 9")):
        site.service.store.db.change(f"UPDATE {table} SET {shift} WHERE tenant = 'counted'")
    rogue.run("seen", principal=Principal("ada", "counted"))
    rogue.run("hidden", principal=Principal("eve", "counted", ["board"]))

    assert operator.open("/operations").follow(".tally a").texts("#runs a") == ["seen"]
    assert "counts 2. Of those, 1 is not listed" in operator.text("#period") and old.id not in operator.html


def test_a_review_is_shown_as_it_is_stored(tab):
    run = tab.start("rogue").address
    assert "Marked" not in tab.open(f"{run}?reviewed=true").text()

    assert "Marked as not useful" in tab.send("/review", useful="false").open(run).text()


def test_errors_and_remedies_are_for_a_person_in_a_browser(tab, site):
    tab.open("/investigations").send("/investigations", incident="storefront is slow").settled()
    first = tab.address
    assert tab.status == 200 and "/investigations/run-" in first
    assert tab.send("/again").settled().address != first and "storefront is slow" in tab.text("h1")

    me = Principal(tab.name)
    run = site.service.agents.named("mailer").run("go", principal=me, conversation="gone")
    site.service.runs.cancel(run.id, principal=me)
    site.service.runs.forget("gone", principal=me)
    stranger = Tab(site, "asker")
    for reader, address, said in (
        (tab, f"/approvals/{run.interruptions[0].id}", "erased"),
        (stranger, first, "not yours to see"),
        (stranger, "/nowhere", "does not exist"),
    ):
        problem = reader.open(address).text("#problem")
        assert said in problem and "sayso " not in problem and "openapi" not in problem


def test_a_page_follows_closely_a_settled_run_that_no_worker_has_taken_yet():
    @tool(needs_approval=False)
    def send() -> None:
        raise ToolError("the reply was lost", FailureClass.OUTCOME_UNKNOWN)

    agent = Agent(ScriptedModel([call("send"), "Done."]), [send])
    run = agent.run("Send it.")
    assert (refresh_of(run), refresh_of(agent.runs.settle(run.id, applied=True))) == (LATER, SOON)
