"""Runs and approvals over HTTP, with scripted agents."""

import json
import logging
import re
import subprocess
import sys
import threading
import time
from pathlib import Path
from subprocess import PIPE

import pytest
from support.serving import decide, desk, eventually, messages, ok, waiting_label

from sayso import Agent, AgentConfig, Context, Principal, Revise, Runs, tool
from sayso.core.model import Reply
from sayso.service.ops import people
from sayso.testing import ScriptedModel, call

DRAFT, REASONING = "an unchecked claim", "private reasoning"
proceed, groups_seen = threading.Event(), []


@tool(read_only=True)
def look(context: Context) -> str:
    """Wait until the test lets it go on."""
    groups_seen.append(context.principal.groups)
    return str(proceed.wait(60))


def slow_agent(name):
    return Agent(ScriptedModel([call("look"), "Seen."]), [look], name=name)


def quoting_check(answer, *_):
    return Revise([f"{DRAFT!r} has no support"])


drafts = [Reply(DRAFT, output={"claim": DRAFT}, opaque=REASONING)] * 3
AGENTS = [
    slow_agent("slow"),
    Agent(ScriptedModel(["Hello."]), name="greeter"),
    Agent(ScriptedModel(drafts), name="drafter", config=AgentConfig(checks=[quoting_check])),
]
CHANGES = {"collections": {}}


@pytest.fixture(autouse=True)
def held():
    proceed.clear()
    groups_seen.clear()
    yield
    proceed.set()


@pytest.fixture
def boss(site):
    return site.client("boss", roles=["approver", "operator"], groups=["finance"])


def start(client, agent, wait=60, **more):
    return client.post(f"/v1/runs?wait={wait}", json={"agent": agent, "input": "hello", **more})


def streamed(client, run_id, **headers):
    with client.stream("GET", f"/v1/runs/{run_id}/events", headers=headers) as response:
        return list(messages(response))


def test_a_second_person_approves_and_the_write_happens_once(site, boss):
    preview = waiting_label(site.client("ada"), "once")
    assert preview in ok(boss.get("/v1/approvals"))["approvals"]
    assert ok(decide(boss, preview))["status"] == "completed"
    assert decide(boss, preview).status_code == 409
    assert site.labels.count("once") == 1


def test_a_run_is_the_json_that_the_commands_give(site, sayso):
    run = ok(start(site.client("ada"), "greeter"))
    assert json.loads(sayso("resume", run["run_id"], "--json").stdout) == run


def test_having_asked_is_no_licence_to_approve(site):
    ada = site.client("ada")
    assert decide(ada, waiting_label(ada, "own")).status_code == 403
    assert "own" not in site.labels


@pytest.mark.parametrize(
    "decision",
    [
        {"verdict": "approved"},
        {"verdict": "rejected", "reason": "no"},
        {"verdict": "edited", "arguments": {"label": "other"}},
    ],
)
def test_no_decision_counts_without_the_fingerprint_that_was_shown(site, boss, decision):
    preview = waiting_label(site.client("ada"))
    address = f"/v1/approvals/{preview['id']}/decision"
    assert boss.post(address, json=decision).status_code == 400
    assert boss.post(address, json=decision | {"fingerprint": "0" * 32}).status_code == 409
    assert preview in ok(boss.get("/v1/approvals"))["approvals"]


def test_an_edit_makes_a_new_proposal_that_the_old_page_cannot_approve(site, boss):
    old = waiting_label(site.client("ada"), "before")
    assert decide(boss, old, arguments={"label": "smuggled"}).status_code == 400
    (new,) = ok(decide(boss, old, "edited", arguments={"label": "after"}))["interruptions"]
    assert decide(boss, old).status_code == decide(boss, old | {"id": new["id"]}).status_code == 409
    assert ok(decide(boss, new))["changed"] == ["apply_label(ticket='T-100', label='after')"]


def test_a_run_that_a_program_paused_is_finished_by_the_server(site, boss):
    run = desk([]).run("adopted", principal=Principal("ada"))
    preview = ok(boss.get(f"/v1/approvals/{run.interruptions[0].id}"))
    assert ok(decide(boss, preview))["status"] == "completed"
    assert "adopted" in site.labels


def test_a_run_whose_id_holds_a_slash_is_read_streamed_and_cancelled(site):
    desk([]).run("nightly", run_id="jobs/7", principal=Principal("scheduler"))
    owner = site.client("scheduler")

    assert ok(owner.get("/v1/runs/jobs%2F7"))["run_id"] == "jobs/7"
    assert "event: end" in owner.get("/v1/runs/jobs/7/events").text
    assert ok(owner.post("/v1/runs/jobs/7/cancel?wait=60"))["status"] == "cancelled"


def test_resuming_decides_nothing_and_is_for_the_requester_or_an_operator(site):
    ada = site.client("ada")
    preview = waiting_label(ada, "resumed")
    address = f"/v1/runs/{preview['run_id']}/resume?wait=60"
    assert site.client("bob", roles=["approver"]).post(address).status_code == 403
    assert ok(ada.post(address))["interruptions"] == [preview]
    assert site.service.store.find("default", preview["run_id"]).due_at > time.time()


def test_revoking_a_token_stops_its_paused_run(site, boss):
    mallory = site.client("mallory")
    preview = waiting_label(mallory, "revoked")
    token = next(token for token in site.service.identities.tokens("default") if token.name == "mallory")
    assert ok(boss.post("/v1/ops/revoke", json={"token": token.id})) == {"revoked": [token.id]}
    assert mallory.get("/v1/me").status_code == 401
    assert ok(decide(boss, preview))["status"] == "denied"
    assert "revoked" not in site.labels


def test_a_token_that_merely_expired_stops_no_run(site, boss):
    contractor = site.client("contractor")
    preview = waiting_label(contractor, "expired")
    site.service.store.db.change("UPDATE credentials SET expires_at = 1 WHERE name = 'contractor'")
    assert contractor.get("/v1/me").status_code == 401
    assert ok(decide(boss, preview))["status"] == "completed"


def test_a_change_of_groups_holds_in_a_queued_run_and_hides_old_ones(site):
    mover, agent = site.client("mover", groups=["finance", "sales"]), slow_agent("elsewhere")
    who = site.service.identities.authenticate(mover.headers["authorization"].split()[1], "token")[0]
    run = agent.submit("hello", principal=who)
    people.change(Runs().host, None, "mover", [], ["sales"])
    proceed.set()
    eventually(lambda: agent.resume(run.id, principal=who).status.is_final)
    assert groups_seen == [("sales",)]
    assert mover.get(f"/v1/runs/{run.id}").status_code == 404


def test_the_same_id_gives_the_same_run_and_refuses_another_request(site):
    ada = site.client("ada")
    first = ok(start(ada, "greeter", run_id="greeting-1"))
    assert ok(start(ada, "greeter", run_id="greeting-1")) == first
    assert start(ada, "greeter", run_id="greeting-1", input="goodbye").status_code == 409
    assert start(site.client("eve"), "greeter", run_id="greeting-1").status_code == 409


def test_pages_neither_skip_nor_repeat_while_runs_arrive(site):
    pager = site.client("pager")
    made = [ok(start(pager, "greeter"))["run_id"] for _ in range(5)]
    page, seen = {"next": None}, []
    while not seen or page["next"]:
        page = ok(pager.get("/v1/runs", params={"limit": 2} | ({"before": page["next"]} if seen else {})))
        seen += [run["run_id"] for run in page["runs"]]
        start(pager, "greeter")
    assert seen == made[::-1]
    assert ok(pager.get("/v1/runs?status=cancelled")) == {"runs": [], "next": None}


def test_a_stream_resumes_after_its_last_event(site):
    ada = site.client("ada")
    run_id = ok(start(ada, "slow", wait=0))["run_id"]
    with ada.stream("GET", f"/v1/runs/{run_id}/events") as response:
        last = next(seq for seq, event in messages(response) if event["kind"] == "tool_started")
    proceed.set()
    rest = streamed(ada, run_id, **{"Last-Event-ID": str(last)})
    assert rest[0][0] == last + 1 and rest[-1] == ("end", {"status": "completed"})
    assert streamed(ada, run_id)[last:] == rest


def test_a_stream_follows_a_run_that_another_process_advances(site, tmp_path):
    (tmp_path / "other.py").write_text(
        "import sys\nfrom sayso import Agent, Principal\nfrom sayso.testing import ScriptedModel\n"
        "model = ScriptedModel([lambda request: print(flush=True) or sys.stdin.readline()])\n"
        "Agent(model, name='other').run('hi', run_id='far', principal=Principal('ada'))\n"
    )
    with subprocess.Popen([sys.executable, tmp_path / "other.py"], stdin=PIPE, stdout=PIPE) as other:
        other.stdout.readline()
        with site.client("ada").stream("GET", "/v1/runs/far/events") as response:
            stream = messages(response)
            next(seq for seq, event in stream if event["kind"] == "model_requested")
            other.communicate(b"From afar.\n")
            assert list(stream)[-1] == ("end", {"status": "completed"})


def test_an_open_stream_says_no_more_once_its_token_is_revoked(site):
    leaver = site.client("leaver")
    run_id = ok(start(leaver, "slow", wait=0))["run_id"]
    with leaver.stream("GET", f"/v1/runs/{run_id}/events") as response:
        stream = messages(response)
        next(seq for seq, event in stream if event["kind"] == "tool_started")
        site.service.identities.remove("default", "leaver")
        proceed.set()
        assert list(stream) == []


def test_no_draft_or_reasoning_reaches_a_client_or_the_log(site, caplog):
    caplog.set_level(logging.INFO, "sayso")
    ada = site.client("ada")
    run = ok(start(ada, "drafter", input="a private question"))
    assert run["status"] == "unverified" and DRAFT in Runs().get(run["run_id"]).text
    events = streamed(ada, run["run_id"])
    assert "model_replied" in str(events)
    sent = f"{run} {events} {ada.get('/v1/runs').text}"
    assert DRAFT not in sent and REASONING not in sent
    assert "POST /v1/runs 202 default/ada" in caplog.text
    for private in (DRAFT, "a private question", ada.headers["authorization"].split()[1]):
        assert private not in caplog.text


def test_a_fault_is_logged_without_its_text(site, caplog, monkeypatch):
    monkeypatch.setattr(site.service, "offer", lambda who: {}[who.name * 2])
    response = site.client("ada").get("/v1/me")
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal")
    assert "KeyError" in caplog.text and "adaada" not in caplog.text + response.text


def test_a_running_run_can_be_cancelled_and_then_reviewed(site):
    ada = site.client("ada")
    run_id = ok(start(ada, "slow", wait=0))["run_id"]
    eventually(lambda: groups_seen)
    assert ada.post(f"/v1/runs/{run_id}/review", json={"useful": False}).status_code in (400, 409)
    assert ok(ada.post(f"/v1/runs/{run_id}/cancel?wait=60"))["status"] == "cancelled"
    ok(ada.post(f"/v1/runs/{run_id}/review", json={"useful": False}))
    assert Runs().costs("slow").reviewed == 1


def test_past_the_backlog_a_caller_is_told_when_to_return_and_nothing_is_stored(site, monkeypatch):
    monkeypatch.setenv("SAYSO_BACKLOG", "1")
    ada = site.client("ada")
    ok(start(ada, "slow", wait=0))
    refused = start(ada, "greeter", run_id="refused")
    assert refused.status_code == 429 and int(refused.headers["retry-after"]) > 0
    assert ada.get("/v1/runs/refused").status_code == 404


def test_an_operator_stops_new_runs_and_cancels_waiting_ones(site):
    operator, tenant = site.client("olga", roles=["asker", "operator"], tenant="acme"), {"tenant": "acme"}
    run_id = waiting_label(site.client("ada", **tenant))["run_id"]
    ok(operator.post("/v1/ops/switch", json={"kind": "intake", "on": False}))
    assert start(operator, "greeter").status_code == 429
    assert ok(operator.post("/v1/ops/affected", json={"tool": "apply_label"}))["runs"][0]["run_id"] == run_id
    assert ok(operator.post("/v1/ops/cancel", json={"owner": "ada"}))["runs"][0]["run_id"] == run_id
    assert ok(operator.get(f"/v1/runs/{run_id}?wait=60"))["status"] == "cancelled"
    assert ok(operator.get("/v1/ops/summary"))["total"]["statuses"] == {"cancelled": 1}
    assert 'reason="busy",tenant="acme"} 1' in operator.get("/metrics").text


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"content": b"{"}, 400),
        ({"content": b'{"agent": "greeter", "input": "\\ud800"}'}, 400),
        ({"json": {"agent": "greeter", "input": " "}}, 400),
        ({"json": {"agent": "greeter", "input": "hi", "principal": "boss"}}, 400),
        ({"json": {"agent": "greeter", "input": "hi", "run_id": "a/b"}}, 400),
        ({"json": {"agent": "greeter", "input": "hi", "run_id": "alert-0123456789abcdef0123"}}, 400),
        ({"json": {"agent": "research", "input": "hi"}}, 404),
        ({"content": b" " * 1_000_001}, 413),
        ({"content": iter([b" " * 600_000] * 2)}, 413),
    ],
)
def test_a_bad_request_gets_an_error_that_says_why(site, options, status):
    response = site.client("ada").post("/v1/runs", headers={"content-type": "application/json"}, **options)
    assert response.status_code == status and response.json()["error"]["message"]


def test_the_openapi_document_is_public_and_names_every_api_route(site):
    document = ok(site.client().get("/openapi.json"))
    manual = (Path(__file__).parents[2] / "docs/reference/api.md").read_text("utf-8")
    for path, methods in document["paths"].items():
        for method in methods:
            assert f"{method.upper()} {re.sub('{.*?}', 'ID', path)}`" in manual


def test_a_conversation_makes_a_write_again_only_when_that_is_ordered_and_approved(site):
    rita = site.client("rita", roles=["asker", "approver"])
    decide(rita, waiting_label(rita, "twice", conversation="again"))
    decide(rita, waiting_label(rita, "twice", conversation="again", repeat_writes=True))
    assert site.labels.count("twice") == 2
