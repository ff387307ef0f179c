import json
from dataclasses import asdict
from datetime import datetime

import pytest

from sayso import (
    Agent,
    AgentConfig,
    Call,
    Failure,
    FailureClass,
    Price,
    Principal,
    Reply,
    Runs,
    Usage,
    tool,
    traces,
)
from sayso.testing import FakeClock, ScriptedModel, call, with_faults

KEY = "sk-" + "q7Zp4Lm2Xc9Vb1Nk8Rt5Wy3H"
ANN = Principal("ann")
BOB = Principal("bob@example.com", roles=["approver"])


@tool(read_only=True)
def look_up(query: str, password: str = "") -> dict:
    """Find a customer."""
    return {"mail": "cy@example.com", "api_key": "plain-words"}


@tool
def label(ticket: str) -> str:
    """Label a ticket."""
    return "labelled"


@pytest.fixture
def run():
    """A rate limit, a dropped read, a denial and an approval, then an answer."""
    script = [
        Failure(FailureClass.RATE_LIMITED, f"slow down, {KEY}", retry_after=7),
        Reply(calls=(call("look_up", query="x" * 90 + f" {KEY}", password="hunter"),), opaque="my thoughts"),
        call("erase_all"),
        call("label", ticket="T-1"),
        "Done.\x1b[2J\nended as forged",
    ]
    model = ScriptedModel(script, usage=Usage(1200, 34), price=Price(1, 5))
    tools = [with_faults(look_up, ConnectionError("reset")), label]
    config = AgentConfig(prompt_revision="p-7", continue_after_denial=True)
    agent = Agent(model, tools, config=config, runs=Runs(clock=(clock := FakeClock(1_800_000_000))))
    waiting = agent.run("Call +44 20 7946 0958 about T-1", run_id="r", principal=ANN, conversation="c")
    clock.advance(7200)
    agent.runs.approve(waiting.interruptions[0].id, reason="fine", principal=BOB)
    return agent.resume("r", principal=ANN)


def line_with(run, *words):
    return [line for line in traces.timeline(run) if all(word in line for word in words)]


def test_records_are_the_events_in_order_as_plain_json(run):
    records = traces.records(run)
    assert json.loads(json.dumps(records)) == records
    assert [(r["seq"], r["kind"]) for r in records] == list(enumerate((e.kind for e in run.events), 1))
    assert {(record["format"], record["run_id"]) for record in records} == {(1, "r")}
    assert datetime.fromisoformat(records[0]["at"]).timestamp() == 1_800_000_000


def test_records_hold_usage_classes_revisions_and_who_decided(run):
    last = {record["kind"]: record for record in traces.records(run)}
    assert last["model_requested"]["model"] == "scripted"
    assert last["model_requested"]["prompt_revision"] == "p-7"
    assert last["model_replied"]["usage"] == {"input_tokens": 1200, "output_tokens": 34}
    assert last["model_failed"]["failure_class"] == "rate_limited"
    assert last["approval_decided"]["by"]["name"] == BOB.name
    assert last["run_completed"]["status"] == "completed"


@pytest.mark.parametrize("view", [traces.records, traces.timeline])
def test_no_view_shows_a_secret_personal_data_reasoning_or_a_signature(run, view):
    signature = next(event.signature for event in run.events if event.kind == "approval_decided")
    shown = json.dumps(view(run))
    for hidden in (KEY[:6], "hunter", "plain-words", "cy@", "7946", "my thoughts", signature.value):
        assert hidden not in shown


def test_the_timeline_tells_of_retries_denials_approvals_and_usage(run):
    assert line_with(run, "rate_limited", "7.0s")
    assert line_with(run, "scripted", "p-7", "attempt 2")
    assert line_with(run, "call 2", "denied", "erase_all")
    assert line_with(run, "2h00m", "call 3 approved", BOB.name, "2027-01-15 10:00")
    assert line_with(run, "1,200", "34", "0.0014")


def test_a_model_cannot_add_a_line_to_the_timeline_or_steer_the_terminal(run):
    assert all(line.isprintable() for line in traces.timeline(run))


def test_denials_are_counted_apart_from_transport_faults(run):
    assert asdict(traces.summary(run)) == {
        "model_requests": 5,
        "tool_attempts": 3,
        "retries": 2,
        "denials": 1,
        "transport_faults": 2,
        "abandoned": 0,
        "failures": {"rate_limited": 1, "transient": 1, "denied": 1},
        "decisions": {"approved": 1},
    }


def test_an_erased_run_keeps_the_shape_of_its_trace(run):
    Runs().forget("c", principal=ANN)
    erased = Runs().get("r", principal=ANN)
    assert traces.summary(erased) == traces.summary(run)
    assert len(traces.timeline(erased)) == len(traces.timeline(run))
    assert "T-1" not in json.dumps([traces.records(erased), traces.timeline(erased)])


def test_a_secret_in_arguments_that_did_not_parse_is_hidden_too():
    run = Agent(ScriptedModel([Call("look_up", '{"password": "hunter", '), "Sorry."]), [look_up]).run("Go.")
    assert "hunter" not in json.dumps([traces.records(run), traces.timeline(run)])


def test_a_childs_events_are_part_of_its_parents_trace():
    child = Agent(ScriptedModel([call("erase_all")]), name="clerk")
    run = Agent(ScriptedModel([call("clerk", request="Tidy up.")]), [child.as_tool("Tidies.")]).run("Go.")
    assert len({record["run_id"] for record in traces.records(run)}) == 2
    assert line_with(run, "erase_all", "call 1", "denied")
    assert (traces.summary(run).model_requests, traces.summary(run).denials) == (2, 1)
