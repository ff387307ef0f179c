"""The server's own tables and processes, with the store on PostgreSQL."""

import pytest
from support.serving import decide, eventually, ok, serving
from support.webhook_receiver import alert, send

from sayso.runtime.outbox.webhooks import Webhook


@pytest.mark.services
def test_a_question_is_redrafted_announced_and_saved_and_an_alert_is_investigated(
    postgres_url, receiver, monkeypatch, tmp_path
):
    monkeypatch.setenv("SAYSO_DATABASE_URL", postgres_url)
    with serving(tmp_path, webhook=Webhook.configured()) as site:
        ada, bob = site.client("ada"), site.client("bob", roles=["approver"])
        (investigation,) = ok(send(ada, alert("a1"), alert("a1")))["started"]
        answer = ok(
            ada.post("/v1/questions?wait=60", json={"question": "how do I back up a SQLite database?"})
        )
        (found,) = ok(ada.get("/v1/conversations?query=sqlite"))["conversations"]
        assert found["run_id"] == answer["run_id"]
        saving = ok(ada.post("/v1/saves?wait=60", json={"brief": answer["run_id"], "name": "backups"}))
        eventually(lambda: receiver.heard)
        (first,) = ok(bob.get("/v1/approvals"))["approvals"]
        ok(decide(bob, first, "rejected", reason="shorter, please"))
        ok(ada.get(f"/v1/saves/{saving['publishing']['run_id']}?wait=60"))
        (second,) = ok(bob.get("/v1/approvals"))["approvals"]
        assert ok(decide(bob, second))["text"] == "Saved wiki/backups.md"
        assert ok(ada.get(f"/v1/investigations/{investigation}?wait=60"))["status"] == "completed"
        assert ada.get("/v1/runs/%00").status_code == 400
        site.service.identities.remove("default", "ada")
        assert ada.get("/v1/me").status_code == 401
