import asyncio
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest

from sayso import (
    Agent,
    BudgetLimits,
    Call,
    FailureClass,
    Model,
    NotFoundError,
    Principal,
    Reply,
    Runs,
    RunStatus,
    SaysoError,
    ToolError,
    ToolRegistry,
    ToolResult,
    tool,
)
from sayso.testing import Crash, Delay, Hang, ScriptedModel, call, crash_after

SCRIPT = [call("search", query="wal"), "Use WAL."]


def test_a_run_reads_then_answers_and_journals_each_stage_under_its_id(make, ran):
    run = make(SCRIPT).run("Which mode?", run_id="r")
    assert (run.status, run.text, run.read, ran) == (
        "completed",
        "Use WAL.",
        ("search(query='wal')",),
        ["wal"],
    )
    assert [event.kind for event in run.events] == [
        *("run_started", "run_admitted", "model_requested", "model_replied"),
        *("tool_authorized", "tool_started", "tool_completed"),
        *("model_requested", "model_replied", "answer_accepted", "run_completed"),
    ]
    assert {event.run_id for event in run.events} == {"r"}


def test_the_stored_run_is_the_run_that_was_returned(make):
    run = make(SCRIPT).run("Which mode?")
    assert Runs().get(run.id) == run


def test_an_adapter_is_a_few_lines_and_sees_the_prompt_tools_and_results(make):
    class Echo(Model):
        def respond(self, request):
            if isinstance(last := request.messages[-1], ToolResult):
                return Reply(f"{request.system_prompt} {last.text}")
            return Reply(calls=(Call(request.tools[0].name, '{"query": "wal"}'),))

    assert make(Echo(), system_prompt="Be brief.").run("Go.").text == "Be brief. a note on wal"


def test_tools_may_come_as_a_registry(make, search, ran):
    make(SCRIPT, ToolRegistry([search])).run("Go.")
    assert ran == ["wal"]


def test_the_default_limits_are_finite():
    assert all(math.isfinite(limit) for limit in astuple(BudgetLimits()) if limit is not None)


def test_a_known_id_returns_its_run_and_does_nothing_again(make, ran):
    agent = make(SCRIPT)
    assert agent.run("Go.", run_id="r") == agent.run("Go.", run_id="r") == agent.resume("r")
    assert (ran, len(agent.model.requests)) == (["wal"], 2)


def test_a_known_id_continues_its_unfinished_run(make, ran):
    with pytest.raises(Crash):
        make(SCRIPT).run("Go.", run_id="r", on_event=crash_after("tool_completed"))
    assert Runs().get("r").status is RunStatus.INTERRUPTED
    assert (make(SCRIPT).run("Go.", run_id="r").status, ran) == ("completed", ["wal"])


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [("agent", "Stop.", {}), ("other", "Go.", {}), ("agent", "Go.", {"principal": Principal("eve")})],
)
def test_a_known_id_with_another_request_is_an_error(make, ran, name, text, options):
    make(SCRIPT).run("Go.", run_id="r")
    with pytest.raises(SaysoError):
        make(SCRIPT, name=name).run(text, run_id="r", **options)
    assert ran == ["wal"]


@pytest.mark.parametrize(
    "misuse",
    [
        lambda agent: agent.run("  "),
        lambda agent: agent.run(None),
        lambda agent: agent.run("Go.", run_id=""),
        lambda agent: agent.run("Go.", run_id="a b"),
        lambda agent: agent.run("Go.", principal="ann"),
        lambda agent: agent.run("Go.", conversation=7),
        lambda agent: agent.resume(7),
        lambda agent: Agent("a-model-name"),
        lambda agent: Agent(agent.model, [len]),
        lambda agent: Agent(agent.model, limits={"max_steps": 3}),
        lambda agent: BudgetLimits(max_steps=None),
        lambda agent: BudgetLimits(max_seconds=math.inf),
    ],
)
def test_misuse_is_a_clear_error_and_starts_no_run(make, misuse):
    with pytest.raises(SaysoError):
        misuse(make(SCRIPT))
    assert Runs().recent() == []


def test_a_misspelt_option_is_not_ignored(make, ran):
    with pytest.raises((TypeError, SaysoError)):
        make(SCRIPT).run("Go.", principle=Principal("ann"))
    assert ran == []


def test_resuming_an_unknown_run_is_an_error(make):
    with pytest.raises(NotFoundError):
        make(SCRIPT).resume("nothing")


def test_text_that_utf8_cannot_hold_does_not_lose_the_run(make):
    run = make([call("search", query="\ud800\0"), "\udfff done"]).run("Go \ud83d\0.")
    assert Runs().get(run.id).status is RunStatus.COMPLETED


def test_the_sync_entry_works_where_a_loop_is_already_running(make):
    async def notebook_cell():
        return make(SCRIPT).run("Go.")

    assert asyncio.run(notebook_cell()).text == "Use WAL."


def test_one_agent_serves_many_runs_at_once():
    agent = Agent(ScriptedModel([lambda request: Delay(0.01, request.messages[0].text)]))
    inputs = [str(number) for number in range(40)]

    async def on_one_loop():
        return await asyncio.gather(*map(agent.arun, inputs))

    with ThreadPoolExecutor(8) as threads:
        assert [run.text for run in threads.map(agent.run, inputs)] == inputs
    assert [run.text for run in asyncio.run(on_one_loop())] == inputs


def test_cancelling_stops_a_call_in_flight_and_keeps_the_evidence(make, ran):
    agent = make([call("search", query="wal"), Hang(), call("search", query="more")])

    async def cancel_it():
        running = asyncio.create_task(agent.arun("Go.", run_id="r"))
        while len(agent.model.requests) < 2:
            await asyncio.sleep(0.005)
        assert (await agent.aresume("r")).status is RunStatus.RUNNING
        await agent.acancel("r", "no longer needed")
        return await running

    run = asyncio.run(cancel_it())
    assert (run.status, len(run.read), ran) == ("cancelled", 1, ["wal"])
    assert agent.resume("r") == run


def test_a_run_cancelled_during_its_backoff_makes_no_further_attempt():
    failed, attempts = threading.Event(), []

    @tool(read_only=True)
    def fetch() -> None:
        attempts.append(1)
        failed.set()
        raise ToolError("busy", FailureClass.RATE_LIMITED, retry_after=50)

    agent = Agent(ScriptedModel([call("fetch")]), [fetch])
    with ThreadPoolExecutor() as threads:
        running = threads.submit(agent.run, "Go.", run_id="r")
        failed.wait(30)
        Runs().cancel("r")
        assert (running.result(30).status, attempts) == ("cancelled", [1])


def test_cancelling_an_ended_run_changes_nothing(make):
    run = make(SCRIPT).run("Go.")
    assert Runs().cancel(run.id) == run


def test_cancelling_the_task_leaves_a_run_that_can_be_resumed(make):
    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(make([Hang()]).arun("Go.", run_id="r"), 0.1)

    asyncio.run(give_up())
    assert Runs().get("r").status is RunStatus.INTERRUPTED
    assert make(["Done."]).resume("r").status is RunStatus.COMPLETED
