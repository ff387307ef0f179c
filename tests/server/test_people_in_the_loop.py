"""Signatures and questions, through the API and the console."""

from support.console.tabs import Tab
from support.serving import decide, desk, eventually, ok, sign_in

from sayso import Agent, AgentConfig, ApprovalPolicy, Principal, ask_user, tool
from sayso.integrations import Gated
from sayso.testing import ScriptedModel, call


@tool(needs_approval={"a large sum": lambda amount: amount > 5}, approval=ApprovalPolicy(approvers=2))
def pay(amount: int) -> str:
    """Pay the supplier."""
    return "paid"


WHICH = call("ask_user", question="Which <b>order</b>?", choices=["A-1", "B-2"])
AGENTS = [
    Gated(pay).agent,
    Agent(ScriptedModel([call("pay", amount=9), "Paid."]), [pay], name="payer"),
    Agent(
        ScriptedModel([WHICH, lambda request: f"It is {request.messages[-1].text}."]),
        [ask_user],
        name="asker",
        config=AgentConfig(system_prompt="House rules."),
    ),
]


def start(client, agent):
    return ok(client.post("/v1/runs?wait=60", json={"agent": agent, "input": "Go."}))


def test_signatures_are_shown_and_the_last_one_runs_the_call(site):
    (preview,) = start(site.client("ada"), "payer")["interruptions"]
    fay, gus = (site.client(name, roles=["approver"]) for name in ("fay", "gus"))

    (signed,) = ok(decide(fay, preview))["interruptions"]

    assert (signed["signed_by"], signed["remaining"], signed["rules"]) == (["fay"], 1, ["a large sum"])
    assert decide(fay, preview).status_code == 409
    browser, _ = sign_in(site, site.token("fay", roles=["approver"]))
    page = browser.get(f"/approvals/{preview['id']}").text
    assert "fay; 1 more must approve" in page and "a large sum" in page and "Approve once" not in page
    inbox = browser.get("/approvals").text
    assert "1 of 2 signed (fay)" in inbox and "Yet to sign: 1" in inbox and "a large sum" in inbox
    assert ok(decide(gus, preview))["changed"] == ["pay(amount=9)"]
    assert "Approved by fay and gus." in browser.get(f"/approvals/{preview['id']}").text


def test_only_the_requester_answers_through_the_api_and_is_not_shown_the_prompt(site):
    run = start(bo := site.client("bo"), "asker")
    address, body = f"/v1/runs/{run['run_id']}", {"question_id": run["question"]["id"], "text": "A-1"}
    assert run["status"] == "awaiting_answer"

    operator = site.client("olga", roles=["asker", "operator"])
    assert operator.post(f"{address}/answer", json=body).status_code == 403
    assert bo.post(f"{address}/answer", json=body | {"question_id": "q-0"}).status_code == 409
    assert ok(bo.post(f"{address}/answer?wait=60", json=body))["text"] == "It is A-1."
    assert "House rules" not in bo.get(f"{address}/events").text


def test_a_question_is_answered_on_its_runs_page(site):
    run = start(site.client("cy"), "asker")
    (browser, csrf), address = sign_in(site, site.token("cy")), f"/runs/{run['run_id']}"
    assert f"{address}#question" in browser.get("/approvals").text and browser.get("/waiting").json() == 1
    page = browser.get(address).text
    assert "Which &lt;b&gt;order&lt;/b&gt;?" in page and 'value="B-2"' in page

    browser.post(
        f"{address}/answer", data={"csrf": csrf, "question_id": run["question"]["id"], "text": "B-2"}
    )

    assert eventually(lambda: "It is B-2." in browser.get(address).text)


def approved_in_two_children(name):
    """The ids of the approvals, the first first."""
    script = [call("desk", request="one"), call("desk", request="two"), "Done."]
    lead, me = (
        Agent(ScriptedModel(script), [desk([]).as_tool("Labels.")]),
        Principal(name, roles=["approver"]),
    )
    run, approved = lead.run("Go.", principal=me), []
    while run.interruptions:
        approved.append(lead.runs.approve(run.interruptions[0].id, principal=me).id)
        run = lead.resume(run.id, principal=me)
    return approved


def test_pages_of_decisions_skip_none_that_a_child_asked_for(site):
    first, second = approved_in_two_children("hal")
    hal = site.client("hal", roles=["approver"])

    newer = ok(hal.get("/v1/decisions?limit=1"))
    older = ok(hal.get("/v1/decisions", params={"limit": 1, "before": newer["next"]}))

    assert [each["approval_id"] for each in newer["decisions"] + older["decisions"]] == [second, first]


def test_what_a_child_did_after_an_approval_is_not_shown_as_done_first(site):
    tab = Tab(site, "approver")
    first, second = approved_in_two_children(tab.name)

    assert tab.open(f"/approvals/{first}").text(".evidence") == "Nothing."
    before_the_second = tab.open(f"/approvals/{second}").text(".evidence")
    assert "is now one" in before_the_second and "is now two" not in before_the_second


def test_the_console_offers_to_start_only_agents_that_read_text(site):
    assert Tab(site, "asker").open("/runs").texts("form[method=post] option") == ["desk", "payer", "asker"]
