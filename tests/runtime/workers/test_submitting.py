"""Runs that are submitted, and the pool that advances them."""

import asyncio
import threading
import time

import pytest

from sayso import (
    Agent,
    AgentConfig,
    ApprovalPolicy,
    BusyError,
    ConflictError,
    FailureClass,
    Principal,
    Runs,
    RunStatus,
    SaysoError,
    ToolError,
    tool,
)
from sayso.runtime.workers.capacity import Capacity
from sayso.runtime.workers.pool import Pool
from sayso.runtime.workers.worker import Worker
from sayso.service.agents import Agents
from sayso.store.db.database import DatabaseError
from sayso.store.queue import Lane
from sayso.testing import Crash, ScriptedModel, call, crash_after, with_faults


@pytest.fixture
def serve():
    pools = []

    def start(*agents, finder=None, slots=2, reserved=0):
        runs = agents[0].runs
        pools.append(Pool(Worker(runs, finder or Agents(runs, agents)), capacity=Capacity(slots, reserved)))
        pools[-1].start()
        return pools[-1]

    yield start
    for pool in pools:
        pool.drain(5)


def until(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def reaches(agent, run_id, status):
    return until(lambda: (run := agent.runs.get(run_id)).status is status and run)


def labeller(ran, **card):
    @tool(**card)
    def label(ticket: str) -> str:
        """Label a ticket."""
        ran.append(ticket)
        return "labelled"

    return label


def gated():
    """A read that stays in flight until it is let go."""
    entered, go = [], threading.Event()

    @tool(read_only=True)
    async def look() -> str:
        """Look."""
        entered.append(1)
        while not go.is_set():
            await asyncio.sleep(0.01)
        return "seen"

    return look, entered, go


def test_a_submitted_run_waits_for_a_worker_and_spends_no_time_there(make, serve, clock, ran):
    agent = make([call("search", query="a"), "Done."], max_seconds=10)
    assert agent.submit("Go.", run_id="r").status is RunStatus.QUEUED
    assert [run.id for run in agent.runs.recent(status=RunStatus.QUEUED)] == ["r"] and not ran
    clock.advance(3600)
    serve(agent)
    assert reaches(agent, "r", RunStatus.COMPLETED).spent.seconds == 0 and ran == ["a"]


def test_submitting_again_gives_the_same_run_and_another_request_is_refused(make, monkeypatch):
    monkeypatch.setenv("SAYSO_BACKLOG", "1")
    agent = make(["Done."])
    assert agent.submit("Go.", run_id="r").id == agent.submit("Go.", run_id="r").id
    with pytest.raises(ConflictError):
        agent.submit("Something else.", run_id="r")
    assert len(agent.runs.recent()) == 1


def test_a_full_backlog_refuses_its_own_lane_only_and_stores_nothing(make, monkeypatch):
    monkeypatch.setenv("SAYSO_BACKLOG", "2")
    agent = make(["Done."])
    agent.submit("One.", background=True), agent.submit("Two.", background=True)
    with pytest.raises(BusyError) as refused:
        agent.submit("Three.", background=True)
    assert refused.value.retry_after > 0
    agent.submit("A person's.")
    assert [run.input for run in agent.runs.recent()] == ["A person's.", "Two.", "One."]


def test_background_runs_never_take_the_reserved_slots(make, serve):
    look, entered, go = gated()
    storm, person = make([call("look"), "Done."], [look], name="storm"), make(["Hello."], name="person")
    alerts = [storm.submit("Alert.", background=True).id for _ in range(6)]
    serve(storm, person, slots=3, reserved=1)
    until(lambda: len(entered) == 2)
    reaches(person, person.submit("Hi.").id, RunStatus.COMPLETED)
    assert len(entered) == 2
    go.set()
    assert all(reaches(storm, run_id, RunStatus.COMPLETED) for run_id in alerts)


@pytest.mark.parametrize("as_child", [False, True])
def test_a_run_that_backs_off_gives_up_its_slot_and_is_charged_the_wait(make, serve, search, clock, as_child):
    flaky = with_faults(search, ToolError("slow down", FailureClass.RATE_LIMITED, retry_after=20))
    stalled = make([call("search", query="a"), "Done."], [flaky], name="stalled", max_seconds=60)
    if as_child:
        stalled = make([call("stalled", request="Go."), "Done."], [stalled.as_tool("Ask.")], name="parent")
    other = make(["Hello."])
    stalled.submit("Go.", run_id="stalled")
    clock.advance(1)
    other.submit("Hi.", run_id="other")
    serve(stalled, other, slots=1)
    reaches(other, "other", RunStatus.COMPLETED)
    assert stalled.runs.get("stalled").status is RunStatus.QUEUED
    clock.advance(500)
    assert 20 <= reaches(stalled, "stalled", RunStatus.COMPLETED).spent.seconds < 30
    assert not clock.sleeps


def test_a_decision_makes_the_run_go_on(make, serve, ran):
    agent = make([call("label", ticket="T-1"), "Done."], [labeller(ran)])
    serve(agent)
    waiting = reaches(agent, agent.submit("Go.").id, RunStatus.AWAITING_APPROVAL)
    agent.runs.approve(waiting.interruptions[0].id)
    assert reaches(agent, waiting.id, RunStatus.COMPLETED) and ran == ["T-1"]


def test_an_approval_expires_on_time_even_where_the_agent_is_gone(make, serve, clock, ran):
    agent = make([call("label", ticket="T-1")], [labeller(ran, approval=ApprovalPolicy(expires_after=60))])
    pool = serve(agent)
    waiting = reaches(agent, agent.submit("Go.").id, RunStatus.AWAITING_APPROVAL)
    pool.drain()
    serve(agent, finder=lambda run: None)
    clock.advance(61)
    assert reaches(agent, waiting.id, RunStatus.APPROVAL_EXPIRED) and not ran


def test_a_run_whose_process_died_is_picked_up(make, serve, ran):
    agent = make([call("search", query="a"), "Done."])
    agent.submit("Go.", run_id="r")
    with pytest.raises(Crash):
        agent.resume("r", on_event=crash_after("tool_completed"))
    serve(agent)
    assert reaches(agent, "r", RunStatus.COMPLETED) and ran == ["a"]


def test_a_run_that_was_not_submitted_is_left_alone_until_it_is_enqueued(make, serve):
    agent = make([call("search", query="a"), "Done."])
    with pytest.raises(Crash):
        agent.run("Go.", run_id="mine", on_event=crash_after("tool_completed"))
    serve(agent)
    reaches(agent, agent.submit("Another.").id, RunStatus.COMPLETED)
    assert [run.id for run in agent.runs.recent(status=RunStatus.INTERRUPTED)] == ["mine"]
    agent.runs.enqueue("mine")
    reaches(agent, "mine", RunStatus.COMPLETED)


def test_draining_lets_the_call_in_flight_answer_and_leaves_the_rest(make, serve):
    look, entered, go = gated()
    agent = make([call("look"), "Done."], [look])
    pool = serve(agent)
    agent.submit("Go.", run_id="r")
    until(lambda: entered)
    pool.drain(0)
    go.set()
    assert reaches(agent, "r", RunStatus.QUEUED).results[0].value == "seen"
    serve(agent)
    assert reaches(agent, "r", RunStatus.COMPLETED) and len(entered) == 1


def test_a_worker_without_the_agent_leaves_the_run_to_one_that_has_it(make, serve, clock):
    agent, other = make(["Done."], name="rare"), make(["Hello."])
    agent.submit("Go.", run_id="r")
    clock.advance(1)
    pool = serve(other, slots=1)
    reaches(other, other.submit("Hi.").id, RunStatus.COMPLETED)
    assert len(agent.runs.get("r").events) == 2
    pool.drain()
    clock.advance(10)
    serve(agent)
    reaches(agent, "r", RunStatus.COMPLETED)


def test_a_run_whose_agent_cannot_be_built_says_why(make, serve):
    def broken(run):
        raise SaysoError("the collection is gone")

    agent = make(["Done."])
    serve(agent, finder=broken)
    assert (
        "the collection is gone" in reaches(agent, agent.submit("Go.").id, RunStatus.INTERRUPTED).stop_reason
    )


def test_a_fault_of_the_database_while_the_agent_is_built_leaves_the_run_due(make, clock):
    def cut_off(run):
        raise DatabaseError("the database is away")

    agent = make(["Done."])
    agent.submit("Go.", run_id="r")
    worker = Worker(agent.runs, cut_off)
    worker.advance("default", "r")
    assert agent.runs.get("r").status is RunStatus.QUEUED
    assert [run.id for run in worker.host.store.queue.due(Lane.PEOPLE, clock.now() + 60, 10)] == ["r"]


def test_an_agents_own_directory_holds_in_a_worker(serve, search, ran):
    staff = {"ada"}
    runs = Runs(directory=lambda who: who if who.name in staff else None)
    agent = Agent(ScriptedModel([call("search", query="a"), "Done."]), [search], runs=runs)
    agent.submit("Go.", run_id="r", principal=Principal("ada"))
    staff.clear()
    plain = Agent(None, name="plain")
    serve(plain, agent)
    assert reaches(plain, "r", RunStatus.DENIED) and not ran


def test_stopping_new_runs_lets_known_ones_go_on(make):
    agent = make(["Done."])
    agent.submit("Go.", run_id="known")
    agent.runs.switch(kind="intake", on=False)
    for start in (agent.run, agent.submit):
        with pytest.raises(BusyError, match="stopped new runs"):
            start("Another.")
    assert agent.run("Go.", run_id="known").status is RunStatus.COMPLETED
    assert len(agent.runs.recent()) == 1


def test_isolating_a_group_denies_its_approved_call(make, ran):
    agent = make([call("label", ticket="T-1"), "Done."], [labeller(ran, group="desk")])
    run = agent.run("Go.")
    agent.runs.approve(run.interruptions[0].id)
    agent.runs.switch("desk", kind="group", on=False)
    assert agent.resume(run.id).status is RunStatus.DENIED and not ran


def test_a_withdrawn_revision_starts_nothing_and_another_finishes_its_runs(ran):
    def revision(name):
        script = ScriptedModel([call("label", ticket="T-1"), "Done."])
        config = AgentConfig(prompt_revision=name)
        return Agent(script, [labeller(ran)], config=config)

    bad, good = revision("v2"), revision("v1")
    run = bad.run("Go.")
    bad.runs.approve(run.interruptions[0].id)
    bad.runs.switch("agent@v2", kind="revision", on=False)
    with pytest.raises(SaysoError, match="withdrawn"):
        bad.run("Another.")
    assert bad.resume(run.id).status is RunStatus.INTERRUPTED and not ran
    assert good.resume(run.id).status is RunStatus.COMPLETED and ran == ["T-1"]


def test_runs_are_listed_a_page_at_a_time_and_by_agent(make):
    first, second = make(["Done."], name="first"), make(["Done."], name="second")
    for number in range(6):
        (first, second)[number % 2].run("Go.", run_id=f"r{number}")
    assert [run.id for run in first.runs.recent(2, before="r4")] == ["r3", "r2"]
    assert [run.id for run in first.runs.recent(agent="first", before="r4")] == ["r2", "r0"]
