"""The store: start a run, take its lease, append to its journal, read it back."""

import os
import secrets
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path

from sayso.core import events as e
from sayso.core.errors import SaysoError
from sayso.core.statuses import RunStatus
from sayso.store import codec, ledger, switches
from sayso.store.inbox import Inbox
from sayso.store.keys import Keyring
from sayso.store.leases import Leases
from sayso.store.queue import Lane, Queue
from sayso.store.records import COLUMNS, Kept, Lease, LeaseLostError, Record
from sayso.store.sqlite import Database

FORMAT = 1
_LISTED_BY = ("agent", "model", "prompt_revision", "conversation")

_open: weakref.WeakValueDictionary[tuple[int, Path], "Store"] = weakref.WeakValueDictionary()
_opening = threading.Lock()


def open_store(home: Path) -> "Store":
    """The store in `home`, made if need be. A process's agents share one connection to it."""
    with _opening:
        store = _open.get((os.getpid(), home))
        if store is None or not store.db.path.exists():
            store = _open[os.getpid(), home] = Store(home)
        return store


class Store:
    def __init__(self, home: Path) -> None:
        self.db = Database(home)
        if self.db.is_empty():
            self._set_up(home)
        meta = dict(self.db.rows("SELECT name, value FROM meta"))
        if meta.get("format") != str(FORMAT):
            found = f"format {meta.get('format')}, and this Sayso reads format {FORMAT}"
            raise SaysoError(f"{self.db.path}: written by a newer release ({found}); upgrade Sayso")
        self.keys = Keyring(home, new_store=False)
        self.keys[meta["key_id"]]  # The wrong key file is refused now, not at the first old run.
        self.leases = Leases(self.db)
        self.queue = Queue(self.db, self.leases)
        self.inbox = Inbox(self.db, self.keys, self.queue)

    def find(self, tenant: str, run_id: str) -> Record | None:
        rows = self.db.rows(f"SELECT {COLUMNS} FROM runs WHERE tenant = ? AND id = ?", tenant, run_id)
        return Record(*rows[0]) if rows else None

    def record(self, no: int) -> Record:
        return Record(*self.db.rows(f"SELECT {COLUMNS} FROM runs WHERE no = ?", no)[0])

    def start(self, started: e.RunStarted, root: int | None = None) -> Lease | None:
        """Store a new run and take its lease. None if the id is taken."""
        with self.db.transaction():
            self._require_root(root)
            until = self.db.now() + self.leases.seconds
            lease = self._create([started], root=root, holder=self.db.holder, lease_until=until)
        return lease and self.leases.keep(lease)

    def submit(self, started: e.RunStarted, queued: e.RunPaused, lane: Lane) -> Record | None:
        """Store a new run, flushed and due. No second step queues it, so no crash can come between."""
        with self.db.transaction(flush=True):
            if self.find(started.principal.tenant, started.run_id):
                return None
            self.queue.require_room(lane, started.at)
            lease = self._create([started, queued], lane=lane.value)
        self.queue.announce()
        return lease and lease.record

    def take(self, run: Record) -> tuple[Lease, list[e.Event]] | None:
        """Take a run's lease, and read its journal. None if it has ended, or another holds it.

        A child is only ever advanced by the holder of its root, who need not wait for it.
        """
        with self.db.transaction():
            run = self.record(run.no)
            if RunStatus(run.status).is_final or (run.root is None and self.leases.is_held(run)):
                return None
            self._require_root(run.root)
            events, link = self._read(run)
            sql = "UPDATE runs SET holder = ?, lease_until = ?, fence = fence + 1 WHERE no = ?"
            self.db.change(sql, self.db.holder, self.db.now() + self.leases.seconds, run.no)
            lease = Lease(self.record(run.no), self.keys[run.key_id], link, len(events), run.status)
        return self.leases.keep(lease), events

    def append(self, lease: Lease, events: Sequence[e.Event], mail: Sequence[str] = ()) -> None:
        """Append all of the events or none, and with them clear the mail that they came from."""
        with self.db.transaction(flush=any(map(ledger.must_flush, events))):
            link = self._append(lease, events)
            for subject in mail:
                self.inbox.remove(lease.record, subject)
        lease.link, lease.length, lease.status = link, lease.length + len(events), _status_after(events[-1])

    def read(self, run: Record) -> tuple[Record, list[e.Event]]:
        """A run's record and its verified journal, as of one moment."""
        with self.db.transaction(write=False):
            run = self.record(run.no)
            return run, self._read(run)[0]

    def _create(self, events: Sequence[e.Event], **more: object) -> Lease | None:
        started, key = events[0], self.keys.current
        assert isinstance(started, e.RunStarted)
        tenant = started.principal.tenant
        row = more | {name: getattr(started, name) for name in _LISTED_BY}
        row |= {"tenant": tenant, "id": started.run_id, "owner": started.principal.name, "key_id": key.id}
        row |= {"status": RunStatus.RUNNING.value, "started_at": started.at, "updated_at": started.at}
        sql = f"INSERT INTO runs ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        if not (rows := self.db.rows(f"{sql} ON CONFLICT DO NOTHING RETURNING {COLUMNS}", *row.values())):
            return None
        record = Record(*rows[0])
        if record.root is None:
            switches.require_intake(switches.off(self.db, tenant), started)
        lease = Lease(record, key, codec.first_link(key, tenant, record.id), 0, record.status)
        lease.link, lease.length = self._append(lease, events), len(events)
        return lease

    def _require_root(self, root: int | None) -> None:
        if root is not None and (record := self.record(root)).holder != self.db.holder:
            raise LeaseLostError(record.id)

    def _append(self, lease: Lease, events: Sequence[e.Event]) -> bytes:
        run, last, status = lease.record, events[-1], _status_after(events[-1])
        changes: dict[str, object] = {"length": lease.length + len(events)}
        if status != lease.status:  # Setting it to what it is would still rewrite its index.
            changes |= {"status": status, "updated_at": last.at}
        sql = f"UPDATE runs SET {' = ?, '.join(changes)} = ? WHERE no = ? AND fence = ?"
        if not self.db.change(sql, *changes.values(), run.no, run.fence):
            raise LeaseLostError(run.id)
        if isinstance(last, e.RunPaused | e.RunCompleted):
            self.queue.follow(run, last)
        link, rows = lease.link, []
        for seq, event in enumerate(events, lease.length + 1):
            ledger.follow(self.db, run, event)
            row = codec.chain(lease.key, link, event)
            link = row.link
            rows.append((run.no, seq, *row))
        self.db.change_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        return link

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
        return list(codec.unchain(self.keys[run.key_id], run.tenant, run.id, rows, erased=erased)), rows[
            -1
        ].link

    def _set_up(self, home: Path) -> None:
        with self.db.transaction(flush=True):
            if self.db.is_empty():  # Asked again, now that no other process can be doing this.
                key = Keyring(home, new_store=True).current
                self.db.create_tables()
                meta = {"format": str(FORMAT), "key_id": key.id, "epoch": secrets.token_hex(8)}
                self.db.change_many("INSERT INTO meta VALUES (?, ?)", meta.items())


def _status_after(event: e.Event) -> str:
    return (event.status if isinstance(event, e.RunPaused | e.RunCompleted) else RunStatus.RUNNING).value
