"""Leases on runs, renewed by a heartbeat thread that no busy run can block."""

import threading
import time
from contextlib import suppress

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.store.db.database import Database, retry_on_disconnect
from sayso.store.records import Lease, Record
from sayso.system.heartbeat import Heartbeat

DEFAULT_SECONDS = 30.0
_POLL_SECONDS = 0.1  # How long a cancellation can go unnoticed during a call.


class Leases:
    def __init__(self, db: Database) -> None:
        self.seconds = lease_seconds()
        self._db = db
        self._held: set[Lease] = set()
        self._lock = threading.Lock()
        self._heartbeat: Heartbeat | None = None
        self._renewed_at = 0.0

    def is_held(self, run: Record) -> bool:
        return is_live(self._db, run.holder, run.lease_until)

    def keep(self, lease: Lease) -> Lease:
        with self._lock:
            self._held.add(lease)
            if not self._heartbeat:
                self._renewed_at = time.monotonic()
                self._heartbeat = Heartbeat(min(_POLL_SECONDS, self.seconds / 8), self._beat)
        return lease

    def release(self, lease: Lease) -> None:
        with self._lock:
            self._held.discard(lease)
        if lease.record.holder is None:
            return
        with suppress(SaysoError):  # If the disk is full, the lease runs out instead.
            sql = "UPDATE runs SET holder = NULL, lease_until = NULL WHERE no = ? AND fence = ?"
            retry_on_disconnect(self._db.change)(sql, lease.record.no, lease.record.fence)

    def _beat(self) -> None:
        with self._lock:
            if not (held := list(self._held)) and self._heartbeat:
                self._heartbeat.stop()
                self._heartbeat = None
                return
        if time.monotonic() - self._renewed_at >= self.seconds / 4:
            self._renew(held)
            self._renewed_at = time.monotonic()
        self._poll_inbox(held)

    def _renew(self, held: list[Lease]) -> None:
        """Skip locked rows, since a frozen process may hold them. Our own appends renew what they lock."""
        numbers = ", ".join(str(lease.record.no) for lease in held)
        ours = f"SELECT no FROM runs WHERE no IN ({numbers}) AND holder = ? FOR UPDATE SKIP LOCKED"
        sql = f"UPDATE runs SET lease_until = ? WHERE no IN ({ours})"
        self._db.change(sql, self._db.now() + self.seconds, self._db.holder)

    def _poll_inbox(self, held: list[Lease]) -> None:
        waiting = {run for (run,) in self._db.rows("SELECT DISTINCT run FROM inbox")}
        for lease in held:
            if lease.record.no in waiting:
                with suppress(RuntimeError):  # Its event loop has just closed.
                    lease.on_message()


def is_live(db: Database, holder: str | None, until: float | None) -> bool:
    """Whether a lease has a holder, has time left, and its holder is not known to be dead."""
    return holder is not None and (until or 0) > db.now() and db.is_alive(holder)


def lease_seconds() -> float:
    return settings.number("lease_seconds", DEFAULT_SECONDS, least=0.01, most=24 * 3600)
