"""Runs that release 0.2.0 left waiting, of kinds that the first release lacked, go on in this one."""

import asyncio
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
from support.gate_client import shop_log
from support.store_agent import ADA, CENTURY

from sayso import Agent, ApprovalPolicy, Principal, Runs, RunStatus, ask_user, tool
from sayso.integrations.mcp.gate.gate import Gate
from sayso.integrations.mcp.gate.upstream import Address
from sayso.testing import ScriptedModel, call

HERE = Path(__file__).parent
BO, CY = (Principal(name, roles=["approver"]) for name in ("bo", "cy"))


def refunds(paid):
    @tool(approval=ApprovalPolicy(approvers=2, expires_after=CENTURY))
    def refund(order: str) -> str:
        """Refund an order."""
        paid.append(order)
        return "refunded"

    script = [
        call("ask_user", question="Which?", choices=["A-1", "B-2"]),
        call("refund", order="B-2"),
        "Done.",
    ]
    return Agent(ScriptedModel(script), [ask_user, refund], name="refunds")


def gate_in(folder):
    """The server's command is part of what was approved, so it names no path of this machine."""
    shutil.copy(HERE.parent / "integrations" / "bare_server.py", folder)
    (policy := folder / "policy.toml").write_text("expires_after = 1e9")
    gate = Gate("shop", Address(("python3", "bare_server.py", ".")), policy, Runs(), ADA.tenant)
    gate.start()
    return closing(gate)


def order(gate, item, patience):
    return asyncio.run(gate.call(ADA, "order", {"item": item}, patience, AsyncMock())).run


@pytest.fixture(autouse=True)
def stored(home, tmp_path, monkeypatch):
    with closing(sqlite3.connect(home / "runs.sqlite")) as db:
        db.executescript((HERE / "paused-1" / "runs.sql").read_text("utf-8"))
    shutil.copy(HERE / "paused-1" / "signing-key.txt", home / "signing.key")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


def test_a_question_is_answered_and_the_model_still_gets_the_history_and_the_image():
    agent = refunds([])
    question = agent.runs.get("asking", principal=ADA).question
    agent.runs.answer("asking", question.choices[1], question_id=question.id, principal=ADA)

    assert agent.resume("asking", principal=ADA).status is RunStatus.AWAITING_APPROVAL
    earlier, _, request, *_, answer = agent.model.requests[-1].messages
    assert (earlier.text, request.images[0].data[:4], answer.value) == ("Hi.", b"\x89PNG", "B-2")


def test_the_first_of_two_signatures_still_counts():
    agent = refunds(paid := [])
    (preview,) = agent.runs.get("half-signed", principal=ADA).interruptions
    agent.runs.approve(preview.id, principal=CY)

    assert (agent.resume("half-signed", principal=ADA).text, paid) == ("Done.", ["B-2"])
    assert agent.runs.audit(principal=ADA).problems == ()


def test_a_gate_acts_on_its_stored_decision_once_and_a_retry_gets_that_result(tmp_path):
    (waiting,) = [run.id for run in Runs().recent(principal=ADA) if run.agent == "gate:shop"]
    with gate_in(tmp_path) as gate:
        run = order(gate, "tea", patience=120)

    assert (run.id, run.status, len(shop_log(tmp_path))) == (waiting, RunStatus.COMPLETED, 1)
