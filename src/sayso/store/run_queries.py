"""Queries over stored runs: listing, reviewing, erasing and pruning them."""

import json
import re
from collections.abc import Iterator, Sequence

from sayso.store import checkpoints
from sayso.store.db.database import Database
from sayso.store.records import FINAL, PENDING_APPROVAL, Kept, Record, paged, select

_TENANT = "tenant || '' = ?"  # Keeps the planner from walking all of a tenant's runs to find a few.
ERASURE_LOCK = "letting go"
_COPIED_FROM = re.compile(r'"(?:brief|redraft_of)":("(?:[^"\\]|\\.)*")')
_WITH_APPROVALS_OR_WRITES = "SELECT run FROM approvals UNION SELECT run FROM effects"


def newest_first(
    db: Database, tenant: str, *, before: Record | None = None, **equal: str | None
) -> Iterator[Record]:
    """A tenant's runs, without children or tombstones, a page at a time. `equal` names columns."""
    given = {column: value for column, value in equal.items() if value is not None}
    where = " AND ".join(f"{column} = ?" for column in ["tenant", *given])
    return paged(db, f"{where} AND root IS NULL AND kept != 'pruned'", before, tenant, *given.values())


def with_unsettled_write(db: Database, tenant: str) -> list[Record]:
    return select(
        db, f"no IN (SELECT run FROM effects WHERE state = 'reserved') AND {_TENANT} ORDER BY no", tenant
    )


def awaiting_a_decision(db: Database, tenant: str) -> list[Record]:
    pending = f"SELECT run FROM approvals WHERE {PENDING_APPROVAL}"
    return select(db, f"no IN ({pending}) AND {_TENANT} ORDER BY no", tenant)


def able_to_go_on(db: Database, tenant: str, agent: str) -> list[Record]:
    """An agent's live runs, less those that still wait for a person."""
    expired = f"SELECT run FROM approvals WHERE {PENDING_APPROVAL} AND expires_at <= ?"
    waits = "'awaiting_approval', 'outcome_unknown'"
    live = f"tenant = ? AND agent = ? AND root IS NULL AND status IN ('running', 'interrupted', {waits})"
    ready = f"status NOT IN ({waits}) OR no IN (SELECT run FROM inbox) OR no IN ({expired})"
    return select(db, f"{live} AND ({ready})", tenant, agent, db.now())


def run_of_approval(db: Database, tenant: str, approval_id: str) -> Record | None:
    found = select(db, "no = (SELECT run FROM approvals WHERE id = ?) AND tenant = ?", approval_id, tenant)
    return found[0] if found else None


def auditable(db: Database, tenant: str) -> list[tuple[Record, dict[str, str]]]:
    """Every run that asked a person or wrote, with the state of each of its approvals."""
    states: dict[int, dict[str, str]] = {}
    for run, approval_id, state in db.rows("SELECT run, id, state FROM approvals"):
        states.setdefault(run, {})[approval_id] = state
    asked = f"{_WITH_APPROVALS_OR_WRITES} UNION SELECT run FROM events WHERE kind = 'approval_requested'"
    return [
        (run, states.get(run.no, {}))
        for run in select(db, f"no IN ({asked}) AND tenant = ? ORDER BY no", tenant)
    ]


def count_orphans(db: Database) -> int:
    """How many runs have approvals or writes on record, and no row. A run's row is never deleted."""
    return len(db.rows(f"{_WITH_APPROVALS_OR_WRITES} EXCEPT SELECT no FROM runs"))


def review(db: Database, run: Record, reviewer: str, useful: bool, minutes: float) -> None:
    db.change(
        "INSERT INTO reviews VALUES (?, ?, ?, ?, ?) ON CONFLICT (run, reviewer)"
        " DO UPDATE SET useful = excluded.useful, minutes = excluded.minutes, at = excluded.at",
        *(run.no, reviewer, int(useful), minutes, db.now()),
    )


def reviews(db: Database, run: Record) -> list[tuple[bool, float]]:
    rows = db.rows("SELECT useful, minutes FROM reviews WHERE run = ?", run.no)
    return [(bool(useful), minutes) for useful, minutes in rows]


def with_copies(db: Database, runs: Sequence[Record]) -> list[Record]:
    """These runs, and those that copied their briefs: saves, redrafts, and the saves of those."""
    if not runs:
        return []
    sql = """SELECT no, payload FROM runs JOIN events ON run = no
        WHERE tenant = ? AND agent IN ('publishing', 'research')
        AND seq = 1 AND payload IS NOT NULL ORDER BY no"""
    found = {run.id: run for run in runs}
    for no, opening in db.rows(sql, runs[0].tenant):
        if any(json.loads(run_id) in found for run_id in _COPIED_FROM.findall(opening)):
            (run,) = select(db, "no = ?", no)
            found[run.id] = run
    return list(found.values())


def erase(db: Database, roots: Sequence[Record]) -> None:
    """Remove the text of ended runs and their children. Their audit chains stay whole."""
    db.scrub()  # If a reader blocks this, fail while a second attempt can still find the runs.
    with db.transaction(flush=True):
        db.lock(ERASURE_LOCK)
        for run in _families(db, roots):
            _remove_text(db, run, Kept.ERASED)
    db.scrub()


def prune(db: Database, tenant: str, ended_before: float) -> dict[Kept, int]:
    """Leave a tombstone of each old, ended run; a family with approvals or writes is only erased."""
    counts = {Kept.PRUNED: 0, Kept.ERASED: 0}
    with db.transaction(flush=True):
        db.lock(ERASURE_LOCK)
        old = f"tenant = ? AND root IS NULL AND kept != 'pruned' AND status IN ({FINAL}) AND updated_at < ?"
        family = _families(db, select(db, old, tenant, ended_before))
        acted = {run for (run,) in db.rows(_WITH_APPROVALS_OR_WRITES)}
        only_erased = {run.family for run in family if run.no in acted}
        for run in family:
            kept = Kept.ERASED if run.family in only_erased else Kept.PRUNED
            counts[kept] += run.root is None and run.kept != kept
            _remove_text(db, run, kept)
        checkpoints.prune(db, tenant, ended_before)
    db.scrub()
    return counts


def _families(db: Database, roots: Sequence[Record]) -> list[Record]:
    numbers = {root.no for root in roots}
    return [*roots, *(child for child in select(db, "root IS NOT NULL") if child.root in numbers)]


def _remove_text(db: Database, run: Record, kept: Kept) -> None:
    removal = "DELETE FROM events" if kept is Kept.PRUNED else "UPDATE events SET payload = NULL"
    db.change(f"{removal} WHERE run = ?", run.no)
    db.change("UPDATE runs SET kept = ?, conversation = NULL WHERE no = ?", kept.value, run.no)
