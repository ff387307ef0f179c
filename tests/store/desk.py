"""The agent whose runs the format fixtures hold. `python tests/store/desk.py FOLDER` writes a new fixture."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sayso import Agent, ApprovalPolicy, Principal, Runs, tool
from sayso.testing import ScriptedModel, call

ADA = Principal("ada", roles=["approver", "operator"])
CENTURY = 100 * 365 * 86400


def desk(home, labels):
    @tool(read_only=True)
    def read_ticket(ticket: str) -> dict:
        """Read a ticket."""
        return {"ticket": ticket, "subject": "Charged twice, café"}

    @tool(approval=ApprovalPolicy(expires_after=CENTURY))
    def label(ticket: str, name: str) -> str:
        """Put a label on a ticket."""
        labels.append((ticket, name))
        return "labelled"

    script = [call("read_ticket", ticket="T-1"), call("label", ticket="T-1", name="billing"), "Done."]
    return Agent(ScriptedModel(script), [read_ticket, label], name="desk", runs=Runs(home))


def write_fixture(folder):
    with tempfile.TemporaryDirectory() as home:
        agent = desk(home, [])
        for run_id in ("erased", "ended", "approved", "paused"):
            run = agent.run("Label T-1 as billing.", run_id=run_id, conversation=run_id, principal=ADA)
            if run_id != "paused":
                agent.runs.approve(run.interruptions[0].id, reason="checked", principal=ADA)
            if run_id in ("erased", "ended"):
                agent.resume(run_id, principal=ADA)
        agent.runs.forget("erased", principal=ADA)
        folder.mkdir()
        (folder / "signing-key.txt").write_text(Path(home, "signing.key").read_text())
        with closing(sqlite3.connect(Path(home, "runs.sqlite"))) as db:
            (folder / "runs.sql").write_text("\n".join(db.iterdump()) + "\n", "utf-8")


if __name__ == "__main__":
    write_fixture(Path(sys.argv[1]))
