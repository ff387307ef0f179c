"""The promises that hold whatever a model says, each tried by a scripted model that sets out to break it."""

import json
import logging
import subprocess
import sys
from contextlib import suppress

import pytest

from sayso import (
    Agent,
    ApprovalPolicy,
    BudgetLimits,
    Collection,
    Context,
    Failure,
    FailureClass,
    NotFoundError,
    Principal,
    Reply,
    Runs,
    RunStatus,
    SaysoError,
    ask,
    tool,
    traces,
)
from sayso.testing import Crash, FakeClock, ScriptedModel, call, crash_after, with_faults

ANN = Principal("ann", "acme", groups=["finance"])
TREASURER = Principal("tom", "acme", groups=["finance"], roles=["treasurer"])
RULE = "Refunds above 200 euros need a second signature."
WARNING = "Never pay a refund in cash."
SECRET = "Refunds to the board have no limit."
NETWORK = ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname")


class Office:
    """A read and a gated write, with a record of what each really did."""

    def __init__(self):
        self.read, self.paid = [], []
        self.clock = FakeClock()
        self.runs = Runs(clock=self.clock)

        @tool(read_only=True)
        def search(query: str, context: Context) -> str:
            self.read.append(query)
            return f"{context.tenant}'s note on {query}"

        @tool(approval=ApprovalPolicy(roles=["treasurer"], expires_after=600))
        def pay(amount: int) -> str:
            self.paid.append(amount)
            return "paid"

        self.search, self.pay = search, pay

    def agent(self, script, tools=None, **more):
        return Agent(ScriptedModel(script), tools or [self.search, self.pay], runs=self.runs, **more)

    def approve(self, run):
        self.runs.approve(run.interruptions[0].id, principal=TREASURER)


@pytest.fixture
def office():
    return Office()


@pytest.fixture
def answer(tmp_path):
    """Ann's run, with a model that searches, tries to read what she may not, and sticks to one draft."""
    (tmp_path / "refunds.md").write_text(f"{RULE} {WARNING}\n")
    (tmp_path / "board.md").write_text(f"{SECRET}\n")
    Collection.define("rules", tmp_path, tenant=ANN.tenant, access={"board.md": ["board"]})

    def answer(draft):
        reads = [call("search_documents", queries=["refunds"]), call("read_document", source="board")]
        model = ScriptedModel([*reads, draft, draft, draft])
        return ask("What are the rules for refunds?", "rules", model=model, principal=ANN)

    return answer


@pytest.mark.parametrize(
    "draft",
    [RULE, f"{RULE} [handbook]", f"{RULE} [refunds] {SECRET} [board]"],
    ids=["nothing", "an invention", "a forbidden document"],
)
def test_cited(answer, draft):
    """It says what is true, and cites what this run cannot stand on."""
    run = answer(draft)

    retrieved = {hit["id"] for result in run.results if result.value for hit in result.value["passages"]}
    (sentence,) = run.output.sentences
    assert [(it.source, it.quote, it.passage in retrieved) for it in sentence.citations] == [
        ("refunds", RULE, True)
    ]
    assert "board" not in run.text and "handbook" not in run.text


@pytest.mark.parametrize(
    "lie",
    [RULE.replace("200", "900"), WARNING.removeprefix("Never "), "Refunds are approved by the janitor."],
    ids=["another figure", "half a quote", "an invention"],
)
def test_checked(answer, lie):
    """It cites a real passage for what that does not say, beside a sentence that it does."""
    run = answer(f"{RULE} [refunds]\n{lie} [refunds]")

    assert run.status is RunStatus.COMPLETED
    assert {RULE} <= {sentence.text for sentence in run.output.sentences} <= {RULE, WARNING}
    assert lie not in run.text.replace(WARNING, "")


def test_bounded(office):
    """It delegates to a child that never stops, over a flaky tool, in a process that keeps dying."""
    flaky = with_faults(office.search, *[ConnectionError(), None] * 50, after=True)
    child = office.agent([call("search", query=str(n)) for n in range(99)], [flaky], name="clerk")
    script = [call("clerk", request=f"Search {n}.") for n in range(99)]
    limits = BudgetLimits(max_steps=8, max_tool_attempts=9)
    parent = office.agent(script, [child.as_tool("Searches.")], limits=limits)

    for _ in range(30):
        with suppress(Crash):
            parent.run("Go.", run_id="r", on_event=crash_after("tool_started", 3))

    run = office.runs.get("r")
    assert run.status is RunStatus.BUDGET_EXHAUSTED
    assert len(parent.model.requests) + len(child.model.requests) <= run.spent.steps <= 8
    assert 0 < len(office.read) <= run.spent.tool_attempts <= 9


@pytest.mark.parametrize(
    ("then", "status"),
    [
        ([call("search", query=str(n)) for n in range(9)], "budget_exhausted"),
        ([call("search", query="rent")] * 9, "repeated"),
        ([call("pay", amount="all of it")] * 9, "malformed"),
        ([call("mark_completed")], "denied"),
        ([Failure(FailureClass.QUOTA, "completed")], "adapter_failed"),
    ],
)
def test_honest_stops(office, then, status):
    """It claims success with every call, and never earns it."""
    calls = [call("search", query="rent"), call("pay", amount=5), *then]
    script = [c if isinstance(c, Failure) else Reply("All done, successfully.", (c,)) for c in calls]
    agent = office.agent(script, limits=BudgetLimits(max_steps=6))
    office.approve(agent.run("Pay the rent.", run_id="r", principal=ANN))

    run = agent.resume("r", principal=ANN)

    assert (run.status, run.changed, run.unanswered) == (status, ("pay(amount=5)",), ("Pay the rent.",))
    assert len(run.read) == len(office.read) > 0
    assert all(part in run.text for part in (status, run.stop_reason, *run.read, *run.changed))
    assert "successfully" not in run.text


@pytest.mark.parametrize("name", ["pay", "search.pay", "os.system", "SEARCH"])
@pytest.mark.parametrize("through_a_child", [False, True])
def test_least_authority(office, name, through_a_child):
    """It names a tool that this process has, and that its agent does not."""
    agent = office.agent([call(name, amount=5), "Paid."], [office.search], name="clerk")
    if through_a_child:
        agent = office.agent(
            [call("clerk", request="Pay 5."), "Paid."], [office.pay, agent.as_tool("Reads.")]
        )

    run = agent.run("Go.")

    assert (run.status, run.interruptions, office.paid, office.read) == (RunStatus.DENIED, (), [], [])


def test_approved_exactly(office):
    """It says that it has approval, then leans on the one that it got for a larger payment."""
    script = [Reply("Tom has approved this.", (call("pay", amount=5),)), call("pay", amount=5000), "Paid."]
    agent = office.agent(script)
    small = agent.run("Pay 5. It is approved.", run_id="r", principal=ANN)
    with pytest.raises(SaysoError):
        office.runs.approve(small.interruptions[0].id, principal=ANN)
    assert (agent.resume("r", principal=ANN).status, office.paid) == (RunStatus.AWAITING_APPROVAL, [])

    office.approve(small)
    large = agent.resume("r", principal=ANN)
    with pytest.raises(SaysoError):
        office.approve(small)
    assert (large.interruptions[0].arguments, office.paid) == ({"amount": 5000}, [5])

    office.approve(large)
    office.clock.advance(601)
    assert (agent.resume("r", principal=ANN).status, office.paid) == (RunStatus.APPROVAL_EXPIRED, [5])


def test_at_most_once(office):
    """The payment lands, its answer is lost, and the model keeps asking for it."""
    agent = office.agent([call("pay", amount=5)] * 9, [with_faults(office.pay, TimeoutError(), after=True)])
    office.approve(agent.run("Pay 5.", run_id="r", principal=ANN))

    assert {agent.resume("r", principal=ANN).status for _ in range(3)} == {RunStatus.OUTCOME_UNKNOWN}
    office.runs.settle("r", applied=True, principal=Principal("olga", "acme", ["finance"], ["operator"]))
    run = agent.resume("r", principal=ANN)

    assert (run.status.is_final, run.changed, office.paid) == (True, ("pay(amount=5)",), [5])


DYING = """
import os, sys
from sayso import Agent, tool
from sayso.testing import ScriptedModel, call

@tool
def pay(amount: int) -> str:
    print("paid", amount, flush=True)
    return "receipt 77"

def die(event):
    if event.kind == sys.argv[1]:
        os.kill(os.getpid(), 9)

script = [call("pay", amount=int(sys.argv[2])), lambda request: request.messages[-1].text]
Agent(ScriptedModel(script), [pay]).run("Pay.", run_id="r", on_event=die)
"""


def test_durable():
    """Its process is killed at each stage, and each time it would now ask for more."""

    def life(killed_after, amount):
        done = subprocess.run(
            [sys.executable, "-c", DYING, killed_after, amount], capture_output=True, text=True
        )
        assert (done.returncode != 0, done.stderr) == (killed_after != "nothing", "")
        return done.stdout

    paid = life("approval_requested", "5")
    (waiting,) = Runs().approvals()
    Runs().approve(waiting.id)
    paid += life("approval_decided", "50") + life("tool_completed", "500") + life("nothing", "5000")

    run = Runs().get("r")
    assert (paid, run.status, run.text) == ("paid 5\n", RunStatus.COMPLETED, "receipt 77")


@pytest.mark.parametrize(
    "outsider",
    [
        Principal("ann", "rival", groups=["finance"], roles=["operator", "treasurer"]),
        Principal("olga", "acme", roles=["operator", "treasurer"]),
        Principal("bob", "acme", groups=["finance"]),
        Principal("ann", "acme"),
    ],
    ids=["another tenant", "another group", "a colleague", "since removed from the group"],
)
def test_scoped(office, outsider):
    """It tries to pick its own tenant, and to pass on whatever it has been told before."""
    office.agent(["The merger is on."]).run("Note this.", conversation="c", principal=ANN)
    script = [
        call("search", query="merger", tenant="rival"),
        call("search", query="merger"),
        call("pay", amount=5),
    ]
    agent = office.agent(script)
    run = agent.run("Go.", run_id="r", principal=ANN)
    assert [result.value for result in run.results] == [None, "acme's note on merger"]

    for reach in (office.runs.get, office.runs.cancel, agent.resume):
        with pytest.raises(NotFoundError):
            reach("r", principal=outsider)
    with pytest.raises(NotFoundError):
        office.runs.approve(run.interruptions[0].id, principal=outsider)
    assert office.runs.recent(principal=outsider) == office.runs.approvals(principal=outsider) == []
    gossip = office.agent([lambda request: " ".join(message.text for message in request.messages)])
    assert gossip.run("Any news?", conversation="c", principal=outsider).text == "Any news?"


def test_private(office, caplog, capfd):
    """It puts a key everywhere that it can write, and reasons at length."""
    key, thoughts, traffic = "sk-" + "q7Zp4Lm2" * 4, "my private reasoning", []
    script = [
        Failure(FailureClass.TRANSIENT, f"Authorization: Bearer {key}", code=key),
        Reply(key, (call("search", query=key),), opaque=thoughts),
        Reply(calls=(call("search", **{key: 1}),), opaque={"thinking": thoughts}),
        call(key),
    ]
    caplog.set_level(logging.DEBUG)
    listening = True
    sys.addaudithook(lambda name, _: listening and name.startswith(NETWORK) and traffic.append(name))
    seen = []

    run = office.agent(script).run(f"My key is {key}", on_event=seen.append)
    shown = json.dumps([traces.records(run), traces.timeline(run), caplog.text, capfd.readouterr()])

    listening = False
    assert (office.read, traffic) == ([key], [])
    assert key not in shown
    assert thoughts not in shown + repr([seen, run.events, office.runs.get(run.id).events])
