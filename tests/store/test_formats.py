"""What any release stored opens, whole, in this one."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from store.desk import ADA, desk

from sayso import Runs, RunStatus, SaysoError

FIXTURES = sorted(Path(__file__).parent.glob("format-*"))


def execute(home, sql):
    with closing(sqlite3.connect(home / "runs.sqlite")) as db:
        db.executescript(sql)


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored(request, home):
    execute(home, (request.param / "runs.sql").read_text("utf-8"))
    (home / "signing.key").write_text((request.param / "signing-key.txt").read_text())
    return home


def test_there_is_a_fixture_of_the_format_that_is_written_now(home):
    Runs().recent()
    with closing(sqlite3.connect(home / "runs.sqlite")) as db:
        (written,) = db.execute("SELECT value FROM meta WHERE name = 'format'").fetchone()
    assert f"format-{written}" in [path.name for path in FIXTURES]


def test_an_old_store_is_upgraded_to_the_very_tables_of_a_new_one(stored, tmp_path):
    def layout(home):
        Runs(home).recent()
        with closing(sqlite3.connect(home / "runs.sqlite")) as db:
            names = db.execute("SELECT name FROM sqlite_master").fetchall()
            pragmas = "SELECT * FROM pragma_table_info(?)", "SELECT * FROM pragma_index_info(?)"
            return {name: [db.execute(sql, name).fetchall() for sql in pragmas] for name in names}

    assert layout(stored) == layout(tmp_path), (
        "a change of the schema needs a step of its own: see formats.py"
    )


def test_ended_runs_and_their_audit_are_whole(stored):
    runs = Runs(stored)
    ended, erased = (runs.get(name, principal=ADA) for name in ("ended", "erased"))
    assert (ended.status, ended.text) == (RunStatus.COMPLETED, "Done.")
    assert ended.results[0].value == {"ticket": "T-1", "subject": "Charged twice, café"}
    assert (erased.status, erased.results, erased.spent.steps) == (RunStatus.COMPLETED, (), 3)

    audit = runs.audit(principal=ADA)
    assert ([decision.reason for decision in audit.decisions], audit.problems) == (
        ["", "checked", "checked"],
        (),
    )


def test_a_stored_decision_is_used_and_a_paused_run_is_resumed(stored):
    labels = []
    agent = desk(stored, labels)
    assert agent.resume("approved", principal=ADA).status is RunStatus.COMPLETED
    assert labels == [("T-1", "billing")]

    (preview,) = agent.runs.approvals(principal=ADA)
    agent.runs.approve(preview.id, principal=ADA)
    assert agent.resume("paused", principal=ADA).text == "Done."
    assert labels == [("T-1", "billing")] * 2


def test_after_a_rotation_the_old_key_still_verifies(stored):
    key = stored / "signing.key"
    key.write_text(secrets.token_hex(32) + "\n" + key.read_text())
    agent = desk(stored, [])
    (preview,) = agent.runs.approvals(principal=ADA)
    agent.runs.approve(preview.id, principal=ADA)

    assert agent.resume("paused", principal=ADA).status is RunStatus.COMPLETED
    assert len({decision.signature.key_id for decision in agent.runs.audit(principal=ADA).decisions}) == 2


def test_a_store_from_a_newer_release_is_refused(stored):
    execute(stored, "UPDATE meta SET value = '999' WHERE name = 'format'")
    with pytest.raises(SaysoError, match="upgrade"):
        Runs(stored).recent()
