"""Alerts that come in, and announcements that go out."""

import base64
import hmac
import json
import re
import subprocess
import sys
import time

import psutil
import pytest
from support.serving import desk, eventually, ok, serving, waiting_label
from support.webhook_receiver import KEY, alert, send

from sayso import Agent, Principal, Runs, tool
from sayso.runtime.outbox.announcements import Announcer
from sayso.runtime.outbox.webhooks import Webhook
from sayso.testing import FakeClock, ScriptedModel, call

CHANGES = {"collections": {}}


def test_an_announcement_is_signed_holds_no_argument_and_survives_a_restart(receiver, tmp_path):
    receiver.status, options = 503, {"collections": {}, "webhook": Webhook.configured()}
    with serving(tmp_path, **options) as site:
        first = waiting_label(site.client("ada"), "a private label")["id"]
        eventually(lambda: receiver.heard)
    receiver.status = 200
    meanwhile = desk([]).run("another", principal=Principal("ada")).interruptions[0].id
    with serving(tmp_path, **options) as site:
        eventually(lambda: sum(status == 200 for status, _, _ in receiver.heard) == 2)
        later = waiting_label(site.client("ada"))["id"]
        eventually(lambda: receiver.heard[-1][1]["webhook-id"] == later)
    delivered = [headers["webhook-id"] for status, headers, _ in receiver.heard if status == 200]
    assert sorted(delivered) == sorted([first, meanwhile, later])
    for _, headers, body in receiver.heard:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert (
            headers["webhook-signature"]
            == f"v1,{base64.b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
        )
        assert b"private" not in body and b"T-100" not in body
    assert json.loads(body)["data"]["url"] == f"{site.url}/approvals/{later}"


def test_an_approval_that_has_expired_is_not_announced(receiver, monkeypatch):
    @tool
    def ring() -> None: ...

    def waiting_since(at):
        agent = Agent(ScriptedModel([call("ring")]), [ring], runs=Runs(clock=FakeClock(at)))
        return agent.run("ring").interruptions[0].id

    webhook = Webhook.configured()
    monkeypatch.delenv("SAYSO_WEBHOOK_URL")  # So that nothing is announced as it is asked.
    waiting_since(time.time() - 2 * 86400)
    fresh = waiting_since(time.time())

    Announcer(Runs().host.store, webhook, None).send_due()

    assert [headers["webhook-id"] for _, headers, _ in receiver.heard] == [fresh]


@pytest.mark.parametrize("shown", ["false", "true"])
def test_a_program_tells_slack_of_its_waiting_call_before_it_exits(receiver, monkeypatch, shown):
    monkeypatch.delenv("SAYSO_WEBHOOK_SECRET")
    for name, value in {
        "WEBHOOK_FORMAT": "slack",
        "WEBHOOK_ARGUMENTS": shown,
        "URL": "https://s.example",
    }.items():
        monkeypatch.setenv(f"SAYSO_{name}", value)
    program = """
from sayso import Principal
from sayso.integrations import Gated

def post(text: str) -> None: ...

for _ in range(2):
    Gated(post).call({"text": "```<!channel>"}, run_id="post-1", principal=Principal("ada"))
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=300)

    ((_, _, body),), (preview,) = receiver.heard, Runs().approvals()
    first, _, quote = json.loads(body)["text"].partition("\n")
    assert first.startswith("ada asks to call post. Decide by 20")
    assert first.endswith(f"https://s.example/approvals/{preview.id}")
    assert quote == ("""```\n{"text": "'''&lt;!channel&gt;"}\n```""" if shown == "true" else "")


def test_each_firing_of_an_alert_starts_one_investigation_in_the_background(site):
    manager = site.client("alertmanager")
    first = ok(send(manager, alert("a1"), alert("a1"), alert("a2", status="resolved")))
    (run_id,) = first["started"]
    assert first["duplicates"] == [run_id] and len(first["ignored"]) == 1
    again = ok(send(site.client("its-twin"), alert("a1"), alert("a1", startsAt="2026-03-14T14:06:00Z")))
    assert again["duplicates"] == [run_id] and len(again["started"]) == 1
    assert site.service.store.find("default", run_id).lane == "background"
    report = ok(manager.get(f"/v1/investigations/{run_id}?wait=60"))
    assert report["suspects"][0]["service"] == "payments"
    assert str(site.folder) not in manager.get(f"/v1/runs/{run_id}/events").text + json.dumps(report)


def test_an_incident_with_a_moving_time_is_the_same_request_when_sent_again(site):
    ada, body = site.client("ada"), {"incident": "checkout is slow since 5 minutes ago", "run_id": "slow-1"}
    first, second = (ok(ada.post("/v1/investigations?wait=60", json=body)) for _ in range(2))
    assert first == second


def test_an_incident_is_never_read_as_a_path(site):
    response = site.client("ada").post("/v1/investigations", json={"incident": str(site.folder / "incident")})
    assert response.status_code == 400 and "gives no time" in response.text


def test_alerts_are_still_investigated_and_counted_after_their_process_is_killed(site):
    operator = site.client("olga", roles=["asker", "operator"])

    def investigated(fingerprint):
        (run_id,) = ok(send(operator, alert(fingerprint)))["started"]
        return ok(operator.get(f"/v1/investigations/{run_id}?wait=60"))["status"]

    def counted():
        lines = re.findall(r'^sayso_runs_total{.*"completed".*} (.*)', operator.get("/metrics").text, re.M)
        return sum(map(float, lines))

    assert investigated("before") == "completed"
    before = eventually(counted)
    (annex,) = [
        child for child in psutil.Process().children() if "sayso.server.alert_process" in child.cmdline()
    ]
    annex.kill()
    eventually(lambda: not annex.is_running())
    assert investigated("after") == "completed"
    eventually(lambda: counted() > before)
