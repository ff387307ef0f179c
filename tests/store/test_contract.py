"""What the store promises, on SQLite and on PostgreSQL alike.

A race is staged, not left to chance: one process stops just short of its commit while another acts.
"""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest
from support.bank import PAID, REQUEST, Bank, agent_with, approved, pause

from sayso import Agent, BudgetLimits, BusyError, ConflictError, Principal, Runs, RunStatus, SaysoError, tool
from sayso.core import events as e
from sayso.store import ledger, migrations, run_queries, switches
from sayso.store.journals import Store, connect
from sayso.store.queue import Lane
from sayso.store.records import LeaseLostError, WriteRefusedError
from sayso.testing import ScriptedModel, call

pytestmark = pytest.mark.usefixtures("either_store")

ADA = Principal("ada")
CANCEL = e.CancelRequested(run_id="r", by=ADA, reason="")
WRITE = e.ToolStarted(call=1, tool="pay", attempt=1, key="key")


@pytest.fixture
def processes(home, either_store, monkeypatch, request):
    """Two stores that share nothing but the database."""
    monkeypatch.setenv("SAYSO_LEASE_SECONDS", getattr(request, "param", "30"))
    stores = Store(home, connect(home)), Store(home, connect(home))
    yield stores
    for store in stores:
        for lease in list(store.leases._held):
            store.leases.release(lease)


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path / "bank.sqlite")


def opening(run_id="r"):
    limits = BudgetLimits()
    return e.RunStarted(
        run_id=run_id, agent="a", principal=ADA, model="m", prompt_revision="p", limits=limits, input="Go."
    )


def submit(store, run_id="r"):
    return store.submit(
        opening(run_id), e.RunPaused(status=RunStatus.QUEUED, until=0.0, reason=""), Lane.PEOPLE
    )


def race(store, first, second):
    """`second` begins while `first` is uncommitted. Gives what `second` returns."""
    with ThreadPoolExecutor(1) as threads:
        with store.db.transaction():
            first()
            late = threads.submit(second)
            wait([late], 0.1)
        return late.result()


def test_of_two_that_start_one_id_one_does(processes):
    one, other = processes
    assert race(one, lambda: one.start(opening()), lambda: other.start(opening())) is None


def test_of_two_that_take_one_run_one_does(processes):
    one, other = processes
    run = submit(one)
    assert race(one, lambda: one.take(run), lambda: other.take(run)) is None


def test_a_holder_that_was_overtaken_appends_nothing(processes):
    one, other = processes
    lease = one.start(opening())
    one.leases.release(lease)
    with pytest.raises(LeaseLostError):
        race(other, lambda: other.take(lease.record), lambda: one.append(lease, [e.RunResumed()]))
    assert len(other.read(lease.record)[1]) == 1


def test_a_holder_whose_last_append_the_database_forgot_appends_nothing(processes):
    one, _ = processes
    lease = one.start(opening())
    one.append(lease, [e.RunResumed()])
    one.db.change("DELETE FROM events WHERE seq = 2")
    one.db.change("UPDATE runs SET length = 1")
    with pytest.raises(LeaseLostError):
        one.append(lease, [e.RunResumed()])


@pytest.mark.parametrize("processes", ["1"], indirect=True)
def test_a_lease_lasts_while_it_is_renewed_and_no_longer(processes):
    one, other = processes
    kept, dropped = one.start(opening("kept")), one.start(opening("dropped"))
    one.leases._held.discard(dropped)
    assert other.take(dropped.record) is None
    time.sleep(1.2)
    assert other.take(dropped.record) and other.take(kept.record) is None


def test_a_decision_loses_to_the_end_of_its_run(processes, bank):
    one, _ = processes
    agent = agent_with(bank.tool())
    preview = pause(agent)
    lease, _ = one.take(one.find("default", "r"))
    end = e.RunCompleted(status=RunStatus.CANCELLED, reason="", spent=agent.runs.get("r").spent)
    with pytest.raises(ConflictError):
        race(one, lambda: one.append(lease, [end]), lambda: agent.runs.approve(preview.id))
    assert not one.db.rows("SELECT * FROM inbox")


def test_mail_that_comes_as_a_run_pauses_keeps_it_due(processes):
    one, other = processes
    lease, _ = one.take(submit(one))
    waiting = e.RunPaused(status=RunStatus.OUTCOME_UNKNOWN, reason="")
    race(other, lambda: other.inbox.post(lease.record, CANCEL), lambda: one.append(lease, [waiting]))
    assert one.find("default", "r").due_at is not None


@pytest.mark.parametrize("writer", ["root", "child"])
def test_a_cancellation_stops_a_write_that_begins_beside_it(processes, writer):
    one, other = processes
    root = one.start(opening())
    lease = root if writer == "root" else one.start(opening("r#1"), root.record.no)
    with pytest.raises(WriteRefusedError):
        race(other, lambda: other.inbox.post(root.record, CANCEL), lambda: one.append(lease, [WRITE]))
    assert not one.db.rows("SELECT * FROM effects") and len(one.read(lease.record)[1]) == 1


def test_once_a_switch_is_off_every_write_that_got_past_it_is_on_record(processes):
    one, other = processes
    lease = one.start(opening())

    def switch_off_and_look():
        switches.turn(other.db, "default", switches.Kind.TOOL, "pay", "otto", on=False)
        return [run.id for run in run_queries.with_unsettled_write(other.db, "default")]

    assert race(one, lambda: one.append(lease, [WRITE]), switch_off_and_look) == ["r"]
    with pytest.raises(WriteRefusedError):
        ledger.follow(one.db, lease.record, WRITE)


def test_the_backlog_holds_its_bound_between_processes(processes, monkeypatch):
    monkeypatch.setenv("SAYSO_BACKLOG", "1")
    one, other = processes
    with pytest.raises(BusyError):
        race(one, lambda: submit(one), lambda: submit(other, "another"))


def test_of_many_that_decide_and_resume_together_one_decides_and_it_is_paid_once(bank):
    agent = agent_with(bank.tool())
    preview = pause(agent)

    def decide_and_resume(_):
        decided = None
        with suppress(ConflictError):
            decided = agent.runs.approve(preview.id)
        agent.resume("r")
        return decided

    with ThreadPoolExecutor(6) as threads:
        assert len([decided for decided in threads.map(decide_and_resume, range(6)) if decided]) == 1
    assert agent.resume("r").status is RunStatus.COMPLETED and bank.payments == PAID


def test_any_text_and_any_number_of_events_come_back_as_they_went():
    odd = "it's 100% \\x00 \0 $1 ? ; -- 漢字 🙂"

    @tool(read_only=True)
    async def echo(number: int) -> str:
        """Echo."""
        return odd

    model = ScriptedModel([[call("echo", number=number) for number in range(20)], odd])
    agent = Agent(model, [echo], name="it's-100%?", limits=BudgetLimits(3, 20, 20))
    run = agent.run(odd, run_id="'%s?$1\\")
    assert run.status is RunStatus.COMPLETED and Runs().get(run.id).events == run.events
    assert [found.id for found in Runs().recent(agent=agent.name)] == [run.id]


def test_runs_are_reviewed_forgotten_and_pruned_and_the_audit_stays_whole(bank):
    payer, talker = agent_with(bank.tool()), agent_with(script=["Hello."])
    approved(payer)
    payer.resume("r")
    talker.run(REQUEST, run_id="private", conversation="c")
    for useful in (False, True):
        payer.runs.review("r", useful=useful)
    assert payer.runs.costs().useful == 1
    assert talker.runs.forget("c") == 1 and talker.runs.get("private").input == ""
    assert payer.runs.prune(0) == {"pruned": 1, "erased": 1}
    audit = payer.runs.audit()
    assert (len(audit.decisions), audit.problems) == (1, ())
    with pytest.raises(SaysoError, match="pruned"):
        talker.run(REQUEST, run_id="private")


def test_a_run_is_free_the_moment_its_listener_hears_that_it_has_paused_or_ended(bank, processes):
    agent, other, seen = agent_with(bank.tool()), processes[0], []

    def look(event):
        if event.kind in ("run_paused", "run_completed"):
            seen.append((Runs().get("r").status, other.leases.is_held(other.find("default", "r"))))

    agent.runs.approve(pause(agent, on_event=look).id)
    agent.resume("r", on_event=look)
    assert seen == [(RunStatus.AWAITING_APPROVAL, False), (RunStatus.COMPLETED, False)]


def test_processes_that_start_together_make_one_store(home):
    with ThreadPoolExecutor(4) as threads:
        stores = list(threads.map(lambda _: Store(home, connect(home)), range(4)))
    assert len({(store.inbox.epoch, store.keys.current.id) for store in stores}) == 1


def test_an_upgrade_is_made_once_and_whole_and_then_an_older_release_is_refused(processes, home, tmp_path):
    def upgrade(store):
        return migrations.migrate(store.db, lambda: store.keys.current, [*migrations.STEPS, tmp_path])

    one, other = processes
    step = "ALTER TABLE runs ADD COLUMN colour TEXT;\nINSERT INTO meta VALUES ('upgraded', 'once');\n"
    (tmp_path / "colours.sql").write_text(step + "SELECT * FROM missing;\n")
    with pytest.raises(SaysoError, match="missing"):
        upgrade(one)
    (tmp_path / "colours.sql").write_text(step)
    assert race(one, lambda: upgrade(one), lambda: upgrade(other))["format"] == str(len(migrations.STEPS) + 1)
    with pytest.raises(SaysoError, match="newer release"):
        Store(home, connect(home))
