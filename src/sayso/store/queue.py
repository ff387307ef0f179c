"""The workers' queue: which runs are due, and when. The journal stays the authority on what to do.

A run in a lane stays due for as long as it is being advanced, so a worker's death loses nothing.
"""

from collections.abc import Callable
from enum import StrEnum

from sayso import settings
from sayso.core import events as e
from sayso.core.errors import BusyError
from sayso.core.statuses import RunStatus
from sayso.store.db.database import Database
from sayso.store.leases import Leases
from sayso.store.records import FINAL, Record, select

DEFAULT_BACKLOG = 1000
_RETRY_AFTER_SECONDS = 5.0


class Lane(StrEnum):
    PEOPLE = "people"
    BACKGROUND = "background"


class Queue:
    def __init__(self, db: Database, leases: Leases) -> None:
        self._db, self._leases = db, leases
        self.watchers: list[Callable[[], object]] = []
        """Called when this process has made a run due, so that its own workers need not poll for it."""

    def due(self, lane: Lane, now: float, limit: int) -> list[Record]:
        """Of the `limit` runs that have been due longest, those that no live process holds."""
        runs = select(self._db, "lane = ? AND due_at <= ? ORDER BY due_at LIMIT ?", lane.value, now, limit)
        return [run for run in runs if not self._leases.is_held(run)]

    def backlog(self, lane: Lane, now: float) -> int:
        sql = "SELECT count(*) FROM runs WHERE lane = ? AND due_at <= ?"
        return int(self._db.rows(sql, lane.value, now)[0][0])

    def require_room(self, lane: Lane, now: float) -> None:
        """Raise if the lane's backlog is full. Each has its own, so a storm of alerts blocks no person."""
        self._db.lock(f"backlog {lane}")
        if self.backlog(lane, now) >= (bound := int(settings.number("backlog", DEFAULT_BACKLOG))):
            raise BusyError(f"{bound} runs are waiting already; try again shortly", _RETRY_AFTER_SECONDS)

    def make_due(self, run: Record, now: float) -> None:
        """Make a live run due, whoever started it."""
        sql = f"UPDATE runs SET lane = coalesce(lane, ?), due_at = ? WHERE no = ? AND status NOT IN ({FINAL})"
        self._db.change(sql, Lane.PEOPLE.value, now, run.no)
        self.notify_watchers()

    def postpone(self, run: Record, until: float) -> None:
        """Make the run due at `until`, unless someone has taken it since `run` was read."""
        sql = "UPDATE runs SET due_at = ? WHERE no = ? AND fence = ? AND due_at IS NOT NULL"
        self._db.change(sql, until, run.no, run.fence)

    def follow(self, run: Record, pause: e.RunPaused) -> None:
        """Set when the run is next due, in the pause's transaction. A message in its inbox keeps it due."""
        if run.root is not None:
            return
        where = "no = ? AND lane IS NOT NULL"
        if pause.status is not RunStatus.INTERRUPTED:
            waiting = "SELECT 1 FROM inbox JOIN runs AS member ON member.no = inbox.run"
            where += f" AND NOT EXISTS ({waiting} WHERE coalesce(member.root, member.no) = runs.no)"
        self._db.change(f"UPDATE runs SET due_at = ? WHERE {where}", pause.until, run.no)

    def due_now(self, run: Record) -> None:
        """Make the run due now. Call it in the transaction that stores a message in its inbox."""
        sql = "UPDATE runs SET due_at = updated_at WHERE no = ? AND lane IS NOT NULL"
        self._db.change(sql, run.family)

    def notify_watchers(self) -> None:
        for watcher in list(self.watchers):
            watcher()
