"""`Store`: start a run, take its lease, append to its journal, and read it back."""

import os
import threading
import weakref
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sayso import settings
from sayso.core import events as e
from sayso.core.errors import SaysoError
from sayso.core.statuses import RunStatus
from sayso.store import codec, daily_totals, ledger, migrations, switches
from sayso.store.conversations import Snapshot
from sayso.store.db import database_url, sqlite
from sayso.store.db.database import (
    ConnectionLostError,
    Database,
    Statement,
    placeholders,
    retry_on_disconnect,
)
from sayso.store.inbox import Inbox
from sayso.store.keys import Key, Keyring
from sayso.store.known_stores import StoreMarker
from sayso.store.leases import Leases, lease_seconds
from sayso.store.queue import Lane, Queue
from sayso.store.records import COLUMNS, Kept, Lease, LeaseLostError, Record, lock_family, select
from sayso.system.files import expand_home

MOVED_TO = "moved_to"
_STOPS = (e.RunPaused, e.RunCompleted)
_FILTER_COLUMNS = ("agent", "model", "prompt_revision", "conversation")

_stores: weakref.WeakValueDictionary[tuple[int, Path, str | None], "Store"] = weakref.WeakValueDictionary()
_stores_lock = threading.Lock()


def open_store(home: str | os.PathLike[str] | None = None) -> "Store":
    """The store of a home, made if need be. A process's agents share one connection to it."""
    folder = settings.home() if home is None else expand_home(home).absolute()
    key = (os.getpid(), folder, database_url(folder))
    with _stores_lock:
        store = _stores.get(key)
        if store is None or not store.db.exists():
            store = _stores[key] = Store(folder, connect(folder))
        return store


def connect(home: Path) -> Database:
    if not (url := database_url(home)):
        StoreMarker(home).refuse_if_lost()
        return sqlite.Database(home)
    from sayso.store.db import postgres

    # A frozen process must lose its locks before its leases, or its runs could not be taken over.
    return postgres.Database(url, idle_seconds=max(lease_seconds() / 3, 1.0))


class Store:
    def __init__(self, home: Path, db: Database) -> None:
        self.db = db
        self._marker = StoreMarker(home, db.name if db.is_shared else None)
        meta = migrations.migrate(db, partial(self._first_key, home))
        self._marker.note()
        if MOVED_TO in meta:
            raise SaysoError(
                f"{db.name}: this store was moved to {meta[MOVED_TO]}; set SAYSO_DATABASE_URL to it"
            )
        self.keys = Keyring(home, new_store=False)
        self.first_key = self.keys[meta["key_id"]]
        """The same after any rotation. Finding it now refuses a wrong key file before the first old run."""
        self.leases = Leases(self.db)
        self.queue = Queue(self.db, self.leases)
        self.inbox = Inbox(self.db, self.keys, self.queue)

    def find(self, tenant: str, run_id: str) -> Record | None:
        return next(iter(select(self.db, "tenant = ? AND id = ?", tenant, run_id)), None)

    def record(self, no: int) -> Record:
        return select(self.db, "no = ?", no)[0]

    def start(self, started: e.RunStarted, root: int | None = None) -> Lease | None:
        """Store a new run and take its lease. None if the id is taken."""
        self._marker.refuse_if_lost()  # This process would go on in a deleted file, and lose that work too.
        with self.db.transaction():
            self._require_root_lease(root)
            until = self.db.now() + self.leases.seconds
            lease = self._create([started], root=root, holder=self.db.holder, lease_until=until)
        return lease and self.leases.keep(lease)

    @retry_on_disconnect
    def submit(self, started: e.RunStarted, queued: e.RunPaused, lane: Lane) -> Record | None:
        """Store a new run, flushed and due. No second step queues it, so no crash can come between."""
        self._marker.refuse_if_lost()
        with self.db.transaction(flush=True):
            if self.find(started.principal.tenant, started.run_id):
                return None
            self.queue.require_room(lane, started.at)
            lease = self._create([started, queued], lane=lane.value)
        self.queue.notify_watchers()
        return lease.record if lease else None

    def take(self, run: Record) -> tuple[Lease, list[e.Event]] | None:
        """Take a run's lease, and read its journal. None if it has ended, or another holds it.

        A child is only ever advanced by the holder of its root, who need not wait for it.
        """
        self._marker.refuse_if_lost()
        with self.db.transaction():
            self._require_root_lease(run.root)
            run = self._locked(run.no)
            if RunStatus(run.status).is_final or (run.root is None and self.leases.is_held(run)):
                return None
            events, link = self._read(run)
            until = self.db.now() + self.leases.seconds
            run = run._replace(holder=self.db.holder, lease_until=until, fence=run.fence + 1)
            sql = "UPDATE runs SET holder = ?, lease_until = ?, fence = ? WHERE no = ?"
            self.db.change(sql, run.holder, until, run.fence, run.no)
            lease = Lease(run, self.keys[run.key_id], link, len(events), run.status)
        return self.leases.keep(lease), events

    def append(
        self,
        lease: Lease,
        events: Sequence[e.Event],
        handled: Sequence[str] = (),
        snapshot: Snapshot | None = None,
    ) -> None:
        """Append all of the events or none, and with them delete the `handled` subjects from the inbox.

        A pause or an end also frees the lease.
        """
        rows = _chained(lease, events)
        try:
            self._append(lease, events, rows, handled, snapshot)
        except ConnectionLostError:  # The lock waits for the commit, if that is still under way.
            found = self._locked(lease.record.no)
            if (found.fence, found.length) != (lease.record.fence, lease.length + len(rows)):
                self._append(lease, events, rows, handled, snapshot)
        lease.link, lease.status = rows[-1].link, _status_after(events[-1])
        lease.length += len(rows)
        if isinstance(events[-1], _STOPS):
            lease.record = lease.record._replace(holder=None)

    @retry_on_disconnect
    def read(self, run: Record) -> tuple[Record, list[e.Event]]:
        """A run's record and its verified journal, from one snapshot."""
        with self.db.transaction(write=False):
            run = self.record(run.no)
            return run, self._read(run)[0]

    def _first_key(self, home: Path) -> Key:
        self._marker.refuse_if_used_before()
        return Keyring(home, new_store=True).current

    def _locked(self, no: int) -> Record:
        return select(self.db, "no = ? FOR UPDATE", no)[0]

    def _create(self, events: Sequence[e.Event], **more: object) -> Lease | None:
        started, key = events[0], self.keys.current
        assert isinstance(started, e.RunStarted)
        tenant = started.principal.tenant
        row = more | {name: getattr(started, name) for name in _FILTER_COLUMNS}
        row |= {"tenant": tenant, "id": started.run_id, "owner": started.principal.name, "key_id": key.id}
        row |= {"status": RunStatus.RUNNING.value, "started_at": started.at, "updated_at": started.at}
        sql = f"INSERT INTO runs ({', '.join(row)}) VALUES ({placeholders(row)})"
        if not (rows := self.db.rows(f"{sql} ON CONFLICT DO NOTHING RETURNING {COLUMNS}", *row.values())):
            return None
        record = Record(*rows[0])
        if record.root is None:
            switches.require_intake(switches.off(self.db, tenant), started)
        lease = Lease(record, key, codec.first_link(key, tenant, record.id), 0, record.status)
        self.append(lease, events)
        return lease

    def _require_root_lease(self, root: int | None) -> None:
        if root is not None and (record := self._locked(root)).holder != self.db.holder:
            raise LeaseLostError(record.id)

    def _append(
        self,
        lease: Lease,
        events: Sequence[e.Event],
        rows: Sequence[codec.Row],
        handled: Sequence[str],
        snapshot: Snapshot | None,
    ) -> None:
        """Most appends touch no other table, and are then a single statement."""
        run, last = lease.record, events[-1]
        if not (handled or isinstance(last, _STOPS) or any(map(ledger.is_affected_by, events))):
            self._insert(lease, last, rows)
            return
        with self.db.transaction(flush=any(map(ledger.must_flush, events))):
            if snapshot:
                snapshot.require_unchanged()
            if run.root is not None:
                lock_family(self.db, run)
            self._insert(lease, last, rows)
            for subject in handled:
                self.inbox.remove(run, subject)
            if isinstance(last, e.RunPaused):
                self.queue.follow(run, last)
            for event in events:
                ledger.follow(self.db, run, event)
            if isinstance(last, e.RunCompleted):  # Last, since it locks rows that many runs share.
                daily_totals.add(self.db, run, last)

    def _insert(self, lease: Lease, last: e.Event, rows: Sequence[codec.Row]) -> None:
        """Insert rows, only at the journal's end and only under the current lease, which this renews."""
        run, status = lease.record, _status_after(last)
        changes: dict[str, object] = {"length": lease.length + len(rows)}
        if isinstance(last, _STOPS):
            changes |= {"holder": None, "lease_until": None}
        elif run.holder:
            changes["lease_until"] = self.db.now() + self.leases.seconds
        if isinstance(last, e.RunCompleted):
            changes["due_at"] = None
        if status != lease.status:  # Setting it to what it is would still rewrite its index.
            changes |= {"status": status, "updated_at": last.at}
        sql = f"UPDATE runs SET {' = ?, '.join(changes)} = ? WHERE no = ? AND fence = ? AND length = ?"
        guard = Statement(sql, [*changes.values(), run.no, run.fence, lease.length])
        numbered = [(run.no, seq, *row) for seq, row in enumerate(rows, lease.length + 1)]
        if not self.db.insert_if(guard, "events", numbered):
            raise LeaseLostError(run.id)

    def _read(self, run: Record) -> tuple[list[e.Event], bytes]:
        if run.kept == Kept.PRUNED:
            raise SaysoError(f"run {run.id} was pruned, and its id never runs again; choose another")
        sql = "SELECT kind, meta, digest, link, payload FROM events WHERE run = ? ORDER BY seq"
        rows = [codec.Row(*row) for row in self.db.rows(sql, run.no)]
        if not rows or len(rows) != run.length:
            raise codec.altered(run.id, f"it has {len(rows)} of its {run.length} events")
        erased = run.kept == Kept.ERASED and rows[-1].kind == e.RunCompleted.kind
        if RunStatus(run.status).is_final != (rows[-1].kind == e.RunCompleted.kind):
            raise codec.altered(run.id, "its status is not that of its last event")
        events = codec.decode_chain(self.keys[run.key_id], run.tenant, run.id, rows, erased=erased)
        return list(events), rows[-1].link


def _chained(lease: Lease, events: Sequence[e.Event]) -> list[codec.Row]:
    rows: list[codec.Row] = []
    for event in events:
        rows.append(codec.chain(lease.key, rows[-1].link if rows else lease.link, event))
    return rows


def _status_after(event: e.Event) -> str:
    return (event.status if isinstance(event, _STOPS) else RunStatus.RUNNING).value
