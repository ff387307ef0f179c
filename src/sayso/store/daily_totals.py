"""Totals by day and revision, added to as each run ends, so that a summary reads no journal."""

from collections import Counter
from typing import NamedTuple

from sayso.core import counts
from sayso.core import events as e
from sayso.store import codec
from sayso.store.db.database import Database
from sayso.store.records import Record

DAY = 86400
_COUNTED = ", ".join(f"'{event.kind}'" for event in counts.COUNTED)
_STORED_BYTES = (
    "SELECT coalesce(sum(octet_length(kind) + octet_length(meta) + coalesce(octet_length(payload), 0)"
    " + length(digest) + length(link)), 0) FROM events WHERE run = ?"
)


class DailyTotal(NamedTuple):
    day: int
    agent: str
    model: str
    prompt_revision: str
    measure: str
    amount: float


def add(db: Database, run: Record, end: e.RunCompleted) -> None:
    """Call it in the transaction that stores the run's end. A child's spending is part of its root's."""
    stored = db.rows(f"SELECT kind, meta FROM events WHERE run = ? AND kind IN ({_COUNTED})", run.no)
    failures = counts.failures([codec.decode(run.id, kind, meta, None) for kind, meta in stored])
    amounts: dict[str, float] = {f"failure:{kind}": count for kind, count in failures.items()}
    sql = f"SELECT agent, model, prompt_revision, ({_STORED_BYTES}) FROM runs WHERE no = ?"
    ((*revision, amounts["bytes"]),) = db.rows(sql, run.no, run.no)
    if run.root is None:
        spent = {"tokens": end.spent.tokens, "cost": end.spent.cost, "attempts": end.spent.tool_attempts}
        amounts |= {f"status:{end.status}": 1} | spent
    where = (run.tenant, int(end.at // DAY), *revision)
    db.change_many(
        "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (tenant, day, agent, model, prompt_revision, measure)"
        " DO UPDATE SET amount = tallies.amount + excluded.amount",
        # In one order, so that two runs which end together cannot deadlock.
        [(*where, measure, float(amount)) for measure, amount in sorted(amounts.items()) if amount],
    )


def since(db: Database, tenant: str, day: int) -> list[DailyTotal]:
    """The stored totals, and those of reviews, which can change after a run has ended."""
    columns = ", ".join(DailyTotal._fields)
    sql = f"SELECT {columns} FROM tallies WHERE tenant = ? AND day >= ?"
    return [*map(DailyTotal._make, db.rows(sql, tenant, day)), *_reviews(db, tenant, day)]


def _reviews(db: Database, tenant: str, day: int) -> list[DailyTotal]:
    marks = (
        "SELECT run, count(*) AS marks, sum(useful) AS yes, sum(minutes) AS minutes FROM reviews GROUP BY run"
    )
    rows = db.rows(
        f"SELECT updated_at, agent, model, prompt_revision, marks, yes, minutes FROM ({marks}) AS reviewed"
        " CROSS JOIN runs WHERE runs.no = reviewed.run AND tenant = ? AND updated_at >= ?",
        *(tenant, day * DAY),
    )
    totals: Counter[tuple[int, str, str, str, str]] = Counter()
    for ended, agent, model, revision, marked, yes, minutes in rows:
        for measure, amount in (("reviewed", 1), ("useful", is_useful(yes, marked)), ("minutes", minutes)):
            totals[int(ended // DAY), agent, model, revision, measure] += amount
    return [DailyTotal(*where, amount) for where, amount in totals.items()]


def stored_bytes(db: Database, run: Record) -> int:
    return int(db.rows(_STORED_BYTES, run.no)[0][0])


def is_useful(yes: int, marks: int) -> bool:
    """Whether most of a run's reviewers marked it useful."""
    return 2 * yes > marks
