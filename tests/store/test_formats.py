"""What any release stored opens, whole, in this one, on either database."""

import os
import secrets
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest
from support.shop import ops, work
from support.store_agent import ADA, desk

from sayso import Runs, RunStatus, SaysoError
from sayso.store import switches
from sayso.store.identities import Identities, Kind
from sayso.store.journals import open_store

FIXTURES = sorted(Path(__file__).parent.glob("format-*"))


def on_postgres():
    return os.environ.get("SAYSO_DATABASE_URL")


def execute(home, sql):
    if url := on_postgres():
        with psycopg.connect(url) as db:
            db.execute("SET search_path = sayso")
            db.execute(sql)
    else:
        with closing(sqlite3.connect(home / "runs.sqlite")) as db:
            db.executescript(sql)


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def fixture(request):
    return request.param


@pytest.fixture
def stored(fixture, home, either_store):
    dump = "postgres.sql" if on_postgres() else "runs.sql"
    execute(home, (fixture / dump).read_text("utf-8"))
    (home / "signing.key").write_text((fixture / "signing-key.txt").read_text())
    return home


def layout(home):
    db = open_store(home).db
    if on_postgres():
        columns = "table_name, ordinal_position, column_name, data_type, is_nullable, column_default"
        return (
            db.rows(
                f"SELECT {columns} FROM information_schema.columns WHERE table_schema = 'sayso' ORDER BY 1, 2"
            ),
            db.rows("SELECT indexdef FROM pg_indexes WHERE schemaname = 'sayso' ORDER BY 1"),
        )
    pragmas = "SELECT * FROM pragma_table_info(?)", "SELECT * FROM pragma_index_info(?)"
    return {
        name: [db.rows(sql, name) for sql in pragmas] for (name,) in db.rows("SELECT name FROM sqlite_master")
    }


def test_there_is_a_fixture_of_the_format_that_is_written_now(home):
    Runs().recent()
    with closing(sqlite3.connect(home / "runs.sqlite")) as db:
        (written,) = db.execute("SELECT value FROM meta WHERE name = 'format'").fetchone()
    assert f"format-{written}" in [path.name for path in FIXTURES]


def test_an_old_store_is_upgraded_to_the_very_tables_of_a_new_one(stored, tmp_path, monkeypatch, request):
    upgraded = layout(stored)
    monkeypatch.setenv("SAYSO_HOME", str(tmp_path))
    with ExitStack() as stack:
        if on_postgres():
            empty = stack.enter_context(request.getfixturevalue("postgres").database())
            monkeypatch.setenv("SAYSO_DATABASE_URL", empty)
        assert upgraded == layout(tmp_path), (
            "a change of the schema needs a step of its own: see migrations.py"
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


def test_a_queued_run_is_taken_up_by_a_worker_and_a_new_run_fits_beside_it(stored):
    agent = desk(stored, [])
    assert agent.runs.get("queued", principal=ADA).status is RunStatus.QUEUED
    work(agent)
    runs = agent.runs.get("queued", principal=ADA), agent.run("Label T-1.", principal=ADA)
    assert [run.status for run in runs] == [RunStatus.AWAITING_APPROVAL] * 2


def test_a_token_still_works_and_what_an_operator_did_still_holds(stored, fixture):
    runs = Runs(stored)
    bo, _ = Identities(open_store().db).authenticate((fixture / "token.txt").read_text().strip(), Kind.TOKEN)
    assert (bo.name, bo.roles, bo.groups) == ("bo", ("asker",), ("support",))
    assert switches.off(open_store().db, ADA.tenant) == {("tool", "refund")}
    assert runs.costs(principal=ADA).useful == 1

    runs.switch("refund", on=True, reason="mended", principal=ADA)
    audit = runs.audit(principal=ADA)
    assert [it.reason for it in audit.actions if it.kind == "switch"] == ["it pays twice", "mended"]
    assert audit.problems == ()


@pytest.mark.parametrize("fixture", FIXTURES[:1], ids=["format-1"])
def test_an_audit_that_the_first_release_exported_redoes_what_a_restore_lost(stored, fixture):
    ops("restore", "--in-place", "--audit", fixture.with_name("audit-1.json"))
    assert ("tool", "late_tool") in switches.off(open_store().db, ADA.tenant)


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
