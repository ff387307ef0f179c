"""The approval promises under the SDK's own runner, with a scripted SDK model."""

import asyncio
import json
import re
import runpy
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import agents
import pytest
from agents import ToolGuardrailFunctionOutput, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from click.testing import CliRunner
from support import sdk_shop
from support.sdk_shop import lines, pay, payer, scripted
from support.serving import eventually

from sayso import (
    Applied,
    ApprovalPolicy,
    IntegrityError,
    NotFoundError,
    Principal,
    Runs,
    RunStatus,
    SaysoError,
    tool,
)
from sayso.cli import main
from sayso.integrations import Gated
from sayso.integrations.openai_agents import Bridge, sdk_tool
from sayso.service.ops.backup import back_up, restore
from sayso.service.ops.erasure import erase
from sayso.store.checkpoints import CheckpointRow
from sayso.testing import FakeClock

EXAMPLES = Path(__file__).parents[2] / "examples"


class Traces(agents.TracingProcessor, list):
    def on_trace_start(self, trace):
        self.append(trace)

    on_span_start = on_trace_start
    on_trace_end = on_span_end = shutdown = force_flush = lambda self, *_: None


@pytest.fixture(autouse=True)
def traces(monkeypatch):
    """In place of the exporter, so that nothing here can reach the SDK's tracing service."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    agents.set_trace_processors([seen := Traces()])
    agents.set_tracing_disabled(False)
    return seen


@pytest.fixture
def paid(tmp_path):
    return lambda: lines(tmp_path / "paid")


@pytest.fixture
def approved(tmp_path):
    """The run `r`, paused on a payment of 500 cents that has been approved."""
    (preview,) = payer(tmp_path).run("Pay.", run_id="r").interruptions
    return Runs().approve(preview.id)


def alter(home, sql):
    with closing(sqlite3.connect(home / "runs.sqlite")) as db, db:
        assert db.execute(sql).rowcount


def test_an_interruption_is_a_preview_in_the_inbox_and_a_decision_resumes_that_run(tmp_path, paid):
    run = payer(tmp_path).run("Pay.")
    (preview,) = Runs().approvals()
    assert run.status is RunStatus.AWAITING_APPROVAL and run.interruptions == (preview,)
    assert payer(tmp_path).resume(run.id).interruptions == (preview,) and not paid()

    Runs().approve(preview.id)
    done = payer(tmp_path).resume(preview.run_id)

    assert (done.id, done.status, done.text) == (run.id, RunStatus.COMPLETED, "paid 500")
    assert done.changed == ("pay(cents=500)",) and len(lines(tmp_path / "asked")) == done.spent.steps == 2


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE checkpoints SET content = replace(content, '500', '900')",
        "UPDATE events SET payload = replace(payload, '500', '900')",
    ],
)
def test_tampering_with_the_stored_state_or_the_call_runs_nothing(approved, tmp_path, home, paid, sql):
    alter(home, sql)

    with pytest.raises(IntegrityError):
        payer(tmp_path).resume("r")
    assert not paid()


def test_replaying_a_finished_run_or_its_old_state_repeats_nothing(approved, tmp_path, home, paid):
    alter(home, "CREATE TABLE old AS SELECT * FROM checkpoints")
    first = payer(tmp_path).resume("r")

    assert payer(tmp_path).resume("r") == payer(tmp_path).run("Pay.", run_id="r") == first
    assert len(lines(tmp_path / "asked")) == 2
    with pytest.raises(SaysoError):
        Runs().approve(approved.id)
    alter(home, "REPLACE INTO checkpoints SELECT * FROM old")
    assert payer(tmp_path).resume("r").text == "paid 500" and paid() == ["500"]


def test_an_expired_approval_runs_nothing_and_ends_the_run(approved, tmp_path, paid):
    later = Runs(clock=FakeClock(approved.expires_at + 1))

    assert payer(tmp_path, runs=later).resume("r").status is RunStatus.APPROVAL_EXPIRED
    assert payer(tmp_path).resume("r").status is RunStatus.APPROVAL_EXPIRED and not paid()


def test_a_resource_that_changed_is_asked_about_again(approved, tmp_path, paid):
    (tmp_path / "version").write_text("2")

    (again,) = payer(tmp_path).resume("r").interruptions

    assert again.changes == ("version changed from '' to '2'",) and not paid()
    Runs().approve(again.id)
    assert payer(tmp_path).resume("r").status is RunStatus.COMPLETED and paid() == ["500"]


def test_a_second_process_waits_and_a_kill_after_the_effect_repeats_nothing(approved, tmp_path, paid):
    with subprocess.Popen([sys.executable, sdk_shop.__file__, tmp_path]) as other:
        try:
            eventually(lambda: lines(tmp_path / "keys"))
            assert payer(tmp_path).resume("r").status is RunStatus.RUNNING
        finally:
            (tmp_path / "die").touch()
    assert other.returncode == 9
    assert payer(tmp_path).resume("r").status is RunStatus.OUTCOME_UNKNOWN

    def look_up(context):
        return Applied("found") if context.idempotency_key in lines(tmp_path / "keys") else None

    assert payer(tmp_path, reconcile=look_up).resume("r").text == "found" and paid() == ["500"]


def test_of_many_resumes_at_once_one_pays_and_one_asks_the_model(approved, tmp_path, paid):
    together = threading.Barrier(4)

    def resume(bridge):
        together.wait()
        return bridge.resume("r").status

    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(resume, [payer(tmp_path) for _ in range(4)]))

    assert statuses - {RunStatus.RUNNING} == {RunStatus.COMPLETED}
    assert paid() == ["500"] and len(lines(tmp_path / "asked")) == 2


def test_a_slow_model_does_not_cost_a_run_its_lease(monkeypatch):
    monkeypatch.setenv("SAYSO_LEASE_SECONDS", "1")

    async def slowly(call):
        await asyncio.sleep(1.5)
        return [assistant_message((await bridge.aresume("r")).status)]

    bridge = Bridge(agents.Agent(name="slow", model=ScriptedModel([ModelStep.respond(slowly)])))

    assert bridge.run("Hello.", run_id="r").text == "running"


def test_of_three_calls_one_approved_one_rejected_and_one_left_exactly_one_runs(tmp_path, paid):
    bridge = payer(tmp_path, [pay(1), pay(2), pay(3)])
    left, rejected, yes = bridge.run("Pay.", run_id="r").interruptions
    Runs().approve(yes.id)
    Runs().reject(rejected.id, "too much")

    assert bridge.resume("r").interruptions == (left,) and paid() == ["3"]
    Runs().edit(left.id, {"cents": 7})
    Runs().approve(bridge.resume("r").interruptions[0].id)
    assert re.fullmatch(r"paid 7 \| rejected.*too much \| paid 3", bridge.resume("r").text)


def test_a_rejected_call_is_not_asked_again_and_the_answer_does_not_hide_it(tmp_path, paid):
    bridge = payer(tmp_path, [pay(1)], [pay(1)])
    Runs().reject(bridge.run("Pay.", run_id="r").interruptions[0].id, "no")

    assert bridge.resume("r").status is RunStatus.REJECTED and not paid()


def test_a_write_that_needs_no_approval_is_still_made_once(tmp_path, paid):
    bridge = payer(tmp_path, [pay(1)], [pay(1)], [pay(900)], needs_approval=lambda cents: cents > 100)

    Runs().approve(bridge.run("Pay.", run_id="r").interruptions[0].id)

    assert bridge.resume("r").text == "paid 1 | paid 1 | paid 900" and paid() == ["1", "900"]


@pytest.mark.parametrize("turns", [[[pay(1), pay(1)]], [[pay(1)], [pay("1")]]])
def test_the_same_write_in_one_turn_or_spelt_otherwise_is_made_once(tmp_path, paid, turns):
    assert payer(tmp_path, *turns, needs_approval=False).run("Pay.").text == "paid 1 | paid 1"
    assert paid() == ["1"]


def test_the_same_write_twice_in_a_turn_is_asked_about_once_unless_repeats_are_meant(tmp_path, paid):
    bridge = payer(tmp_path, [pay(1), pay(1)])
    (preview,) = bridge.run("Pay.", run_id="r").interruptions
    Runs().approve(preview.id)

    assert bridge.resume("r").text == "paid 1 | paid 1" and paid() == ["1"]
    payer(tmp_path, [pay(2), pay(2)], needs_approval=False, repeatable=True).run("Pay.")
    assert paid() == ["1", "2", "2"]


def test_a_write_that_an_edit_already_made_is_not_made_again(tmp_path, paid):
    bridge = payer(tmp_path, [pay(500)], [pay(7)], needs_approval=lambda cents: cents > 100)
    Runs().edit(bridge.run("Pay.", run_id="r").interruptions[0].id, {"cents": 7})
    Runs().approve(bridge.resume("r").interruptions[0].id)

    assert bridge.resume("r").text == "paid 7 | paid 7" and paid() == ["7"]


def test_a_denied_call_ends_the_run_and_leaves_no_approval_open(tmp_path):
    run = payer(tmp_path, [pay(1), pay(2)], authorize=lambda cents: cents == 1).run("Pay.")

    assert run.status is RunStatus.DENIED and not Runs().approvals()


def test_the_turn_limit_holds_across_pauses(tmp_path):
    bridge = payer(tmp_path, [pay(1)], [pay(2)], [pay(3)])
    run = bridge.run("Pay.", max_turns=2)
    while run.interruptions:
        Runs().approve(run.interruptions[0].id)
        run = bridge.resume(run.id)

    assert run.status is RunStatus.BUDGET_EXHAUSTED and len(run.changed) == 2


def test_a_run_is_its_requesters_and_the_approval_policy_holds(tmp_path, paid):
    sam, lee = Principal("sam"), Principal("lee", roles=["finance"])
    bridge = payer(tmp_path, approval=ApprovalPolicy(roles=["finance"]))
    (preview,) = bridge.run("Pay.", run_id="r", principal=sam).interruptions

    for stranger in (Principal("eve"), Principal("sam", tenant="other")):
        with pytest.raises(NotFoundError):
            bridge.resume("r", principal=stranger)
    with pytest.raises(SaysoError, match="taken by another request"):
        bridge.run("Pay twice.", run_id="r", principal=sam)
    with pytest.raises(SaysoError, match="may not decide"):
        Runs().approve(preview.id, principal=sam)
    Runs().approve(preview.id, principal=lee)
    assert bridge.resume("r", principal=lee).status is RunStatus.COMPLETED and paid() == ["500"]


def test_holding_the_id_of_one_of_its_calls_does_not_open_a_run(tmp_path):
    sam, eve = Principal("sam"), Principal("eve")
    Gated(tool(lambda: "mine", name="own", read_only=True)).call({}, run_id="r:1.1", principal=eve)
    with pytest.raises(SaysoError, match="taken by another request"):
        payer(tmp_path).run("Pay.", run_id="r", principal=sam)

    with pytest.raises(NotFoundError):
        payer(tmp_path).resume("r", principal=eve)


def test_a_run_is_closed_to_those_outside_a_group_that_its_requester_gained(tmp_path):
    sam, groups = Principal("sam"), []
    runs = Runs(directory=lambda who: replace(who, groups=groups) if who.name == "sam" else who)
    bridge = payer(tmp_path, [pay(900)], [pay(1)], needs_approval=lambda cents: cents > 100, runs=runs)
    Runs().approve(bridge.run("Pay.", run_id="r", principal=sam).interruptions[0].id)
    groups.append("hr")

    assert len(bridge.resume("r", principal=sam).changed) == 2
    with pytest.raises(NotFoundError):
        bridge.resume("r")


def test_erasing_an_approver_reaches_their_words_in_the_sdks_state_once_its_run_has_ended(tmp_path, home):
    dana, bridge = Principal("dana", roles=["approver"]), payer(tmp_path, [pay(1)], [pay(2)])
    Runs().reject(bridge.run("Pay.", run_id="r").interruptions[0].id, "quokka", principal=dana)
    Runs().approve(bridge.resume("r").interruptions[0].id)

    assert erase(Runs().host, None, "dana", everywhere=True).quoting == ["r:1.1"]
    assert "quokka" in bridge.resume("r").text
    assert erase(Runs().host, None, "dana", everywhere=True).is_complete

    assert not [path for path in home.glob("runs.sqlite*") if b"quokka" in path.read_bytes()]


def test_a_run_that_began_after_a_backup_and_wrote_never_runs_again_after_the_restore(tmp_path, paid):
    runs = Runs()
    back_up(runs.host, None, tmp_path / "copy")
    bridge = payer(tmp_path, [pay(900)], [pay(1)], needs_approval=lambda cents: cents > 100, runs=runs)
    runs.reject(bridge.run("Pay.", run_id="r").interruptions[0].id, "too much")
    bridge.resume("r")

    restore(runs.host, None, tmp_path / "copy")

    with pytest.raises(SaysoError, match="never runs again"):
        payer(tmp_path, [pay(1)], needs_approval=False).run("Pay.", run_id="r")
    assert paid() == ["1"]


class Client:
    def __init__(self):
        self.secret, self.cancelled = "hunter2", []


async def is_large(context, arguments, call_id):
    return arguments["order"] > 100


@function_tool(needs_approval=is_large)
def cancel(context: agents.RunContextWrapper[Client], order: int) -> str:
    context.context.cancelled.append(order)
    if order == 13:
        raise RuntimeError("it broke afterwards")
    return "cancelled"


def canceller(tmp_path, *orders, **more):
    turns = [[("cancel", {"order": order})] for order in orders]
    return agents.Agent(
        **{"name": "canceller", "model": scripted(tmp_path, *turns), "tools": [cancel]} | more
    )


def test_an_sdk_tool_keeps_its_rule_and_its_context_which_is_not_stored(tmp_path):
    bridge, client = Bridge(canceller(tmp_path, 1, 200)), Client()
    run = bridge.run("Cancel.", run_id="r", context=client)
    assert (
        client.cancelled == [1] and "hunter2" not in CheckpointRow(Runs().host.store, "default", "r").read()
    )

    Runs().approve(run.interruptions[0].id)

    with pytest.raises(SaysoError, match="started with context="):
        bridge.resume("r")
    assert bridge.resume("r", context=client).status is RunStatus.COMPLETED and client.cancelled == [1, 200]


def test_an_sdk_tool_that_raises_is_in_doubt_until_a_person_says(tmp_path):
    bridge, client = Bridge(canceller(tmp_path, 13)), Client()
    assert bridge.run("Cancel.", run_id="r", context=client).status is RunStatus.OUTCOME_UNKNOWN

    Runs().settle(Runs().in_doubt()[0].run_id, applied=True, receipt="seen")

    assert bridge.resume("r", context=client).text == "seen" and client.cancelled == [13]


def test_a_tool_behind_a_handoff_is_gated_too(tmp_path):
    model = ScriptedModel(
        [
            [function_call("transfer_to_canceller", {}, call_id="1")],
            [function_call("cancel", {"order": 200}, call_id="2")],
            [assistant_message("Done.")],
        ]
    )
    bridge = Bridge(agents.Agent(name="desk", model=model, handoffs=[canceller(tmp_path, model=model)]))
    Runs().approve(bridge.run("Cancel.", run_id="r", context=Client()).interruptions[0].id)

    assert bridge.resume("r", context=(client := Client())).text == "Done." and client.cancelled == [200]


def test_inside_an_agent_that_is_a_tool_a_call_is_gated_or_refused(tmp_path, traces):
    def outer(inner_tool):
        inner = canceller(tmp_path, 200, tools=[inner_tool]).as_tool("delegate", "Cancels.")
        model = scripted(tmp_path, [("delegate", {"input": "Cancel."})])
        return Bridge(agents.Agent(name="desk", model=model, tools=[inner]))

    with pytest.raises(SaysoError, match="does not pass Sayso's gate"):
        outer(cancel).run("Cancel.", context=(client := Client()))
    bridge = outer(sdk_tool(cancel))
    Runs().approve(bridge.run("Cancel.", run_id="r", context=client).interruptions[0].id)

    assert not client.cancelled
    assert bridge.resume("r", context=client).text == "cancelled" and client.cancelled == [200] and not traces


def test_the_sdks_own_approval_is_not_enough(tmp_path):
    async def without_a_bridge(agent):
        state = (await agents.Runner.run(agent, "Cancel.", context=client)).to_state()
        state.approve(state.get_interruptions()[0])
        await agents.Runner.run(agent, state)

    client = Client()
    with pytest.raises(Exception, match="runs only under a Bridge"):
        asyncio.run(without_a_bridge(canceller(tmp_path, 200, tools=[sdk_tool(cancel)])))
    assert not client.cancelled


def test_the_sdks_guardrails_run_where_the_docs_say(tmp_path):
    seen, client = [], Client()

    def on_agent(name):
        return lambda *_: seen.append(name) or agents.GuardrailFunctionOutput(None, tripwire_triggered=False)

    def on_tool(name):
        return lambda _: seen.append((name, len(client.cancelled))) or ToolGuardrailFunctionOutput.allow()

    guarded = replace(
        cancel,
        tool_input_guardrails=[agents.ToolInputGuardrail(on_tool("tool input"))],
        tool_output_guardrails=[agents.ToolOutputGuardrail(on_tool("tool output"))],
    )
    guards = {
        "input_guardrails": [agents.InputGuardrail(on_agent("input"))],
        "output_guardrails": [agents.OutputGuardrail(on_agent("output"))],
    }
    bridge = Bridge(canceller(tmp_path, 200, tools=[guarded], **guards))

    Runs().approve(bridge.run("Cancel.", run_id="r", context=client).interruptions[0].id)
    assert seen == ["input", ("tool input", 0)]
    bridge.resume("r", context=client)
    assert seen[2:] == [("tool input", 0), ("tool output", 1), "output"]


def test_a_tripwire_ends_the_run_before_anyone_is_asked(tmp_path):
    trip = agents.ToolInputGuardrail(lambda _: ToolGuardrailFunctionOutput.raise_exception())
    agent = canceller(tmp_path, 200, tools=[replace(cancel, tool_input_guardrails=[trip])])

    assert Bridge(agent).run("Cancel.").status is RunStatus.BLOCKED and not Runs().approvals()


def test_a_slow_input_guardrail_still_comes_before_the_first_write(tmp_path):
    async def slowly(*_):
        await asyncio.sleep(0.2)
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)

    agent, client = canceller(tmp_path, 1, input_guardrails=[agents.InputGuardrail(slowly)]), Client()

    assert Bridge(agent).run("Cancel.", context=client).status is RunStatus.BLOCKED
    assert lines(tmp_path / "asked") and not client.cancelled


def test_an_sdk_session_holds_each_item_once_however_often_the_run_was_resumed(tmp_path):
    session, bridge = agents.SQLiteSession("chat"), payer(tmp_path)
    (preview,) = bridge.run("Pay.", run_id="r", session=session).interruptions
    bridge.resume("r", session=session)
    Runs().approve(preview.id)
    bridge.resume("r", session=session)

    kinds = [item.get("type") for item in asyncio.run(session.get_items())]
    assert kinds == [None, "function_call", "function_call_output", "message"]


def test_nothing_is_traced_unless_the_user_asks(tmp_path, traces):
    Bridge(canceller(tmp_path, 1)).run(
        "Cancel.", context=Client(), run_config=agents.RunConfig(workflow_name="w")
    )
    assert not traces

    Bridge(canceller(tmp_path, 1), tracing=True).run("Cancel.", context=Client())
    assert traces


def test_pruning_leaves_no_text_and_the_id_never_runs_again(approved, tmp_path, paid):
    payer(tmp_path).resume("r")

    Runs(clock=FakeClock(approved.expires_at)).prune(0)

    with pytest.raises(SaysoError, match="never runs again"):
        payer(tmp_path).run("Pay.", run_id="r")


def test_a_stored_run_of_format_1_resumes_and_a_newer_one_is_refused(tmp_path, paid):
    stored, store = Path(__file__).with_name("checkpoint-1.json").read_text(), Runs().host.store
    CheckpointRow(store, "default", "r").create("sam", stored)
    CheckpointRow(store, "default", "newer").create("sam", '{"format": 2}')

    assert payer(tmp_path).resume("r").interruptions[0].arguments == {"cents": 500}
    with pytest.raises(SaysoError, match="newer release"):
        payer(tmp_path).resume("newer")


def test_the_command_that_approves_resumes_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    runpy.run_path(str(EXAMPLES / "sdk_approval.py"), run_name="__main__")
    approval, app = re.search(r"sayso approve (\S+) --app (.+)", capsys.readouterr().out).groups()

    approved = json.loads(CliRunner().invoke(main, ["approve", approval, "--app", app, "--json"]).stdout)
    again = CliRunner().invoke(main, ["resume", approved["run_id"], "--app", app])

    assert approved["status"] == "completed" and again.stdout == "Order A-17 is cancelled.\n"
    assert lines(tmp_path / "cancelled.txt") == ["A-17"]


def test_the_research_example_shows_only_what_passes_the_check_and_keeps_its_budgets(traces):
    example = runpy.run_path(str(EXAMPLES / "sdk_research.py"))

    def research(model, **limits):
        limits = replace(example["LIMITS"], **limits)
        return asyncio.run(example["research"](example["QUESTION"], example["NOTES"], model, limits))

    def reading():
        reads = [[function_call("read_document", {"source": "backups"}, call_id=str(n))] for n in range(9)]
        return ScriptedModel(reads, default_usage=agents.Usage(requests=1, total_tokens=100))

    status, text = research(example["scripted"]())
    assert status is RunStatus.COMPLETED and "may be corrupt. [backups]" in text and "15 minutes" not in text
    assert (
        research(ScriptedModel([[assistant_message("Copy the file. [backups]")]]))[0] is RunStatus.UNVERIFIED
    )
    for limit, calls in [({"max_steps": 2}, 2), ({"max_tool_calls": 2}, 3), ({"max_tokens": 400}, 4)]:
        assert (
            research(model := reading(), **limit)[0] is RunStatus.BUDGET_EXHAUSTED
            and len(model.calls) == calls
        )
    assert not traces


@pytest.mark.services
def test_a_run_pauses_resumes_and_is_pruned_on_postgresql_too(
    tmp_path, paid, home, postgres_url, monkeypatch
):
    monkeypatch.setenv("SAYSO_DATABASE_URL", postgres_url)
    monkeypatch.setenv("SAYSO_KEY_FILE", str(key := tmp_path / "key"))
    key.write_text("ab" * 32)
    Runs().approve(payer(tmp_path).run("Pay.", run_id="r").interruptions[0].id)
    Runs().prune(0)

    assert payer(tmp_path).resume("r").text == payer(tmp_path).resume("r").text == "paid 500"
    assert paid() == ["500"] and not (home / "runs.sqlite").exists()
    Runs().prune(0)
    with pytest.raises(SaysoError, match="never runs again"):
        payer(tmp_path).resume("r")
