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
from sayso.store import codec, ledger
from sayso.store.inbox import Inbox
from sayso.store.keys import Keyring
from sayso.store.leases import Leases
from sayso.store.records import COLUMNS, Kept, Lease, LeaseLostError, Record
from sayso.store.sqlite import Database

FORMAT = 1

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
        self.inbox = Inbox(self.db, self.keys)

    def find(self, tenant: str, run_id: str) -> Record | None:
        rows = self.db.rows(f"SELECT {COLUMNS} FROM runs WHERE tenant = ? AND id = ?", tenant, run_id)
        return Record(*rows[0]) if rows else None

    def record(self, no: int) -> Record:
        return Record(*self.db.rows(f"SELECT {COLUMNS} FROM runs WHERE no = ?", no)[0])

    def start(self, started: e.RunStarted, root: int | None = None) -> Lease | None:
        """Store a new run and take its lease. None if the id is taken."""
        who, key = started.principal, self.keys.current
        with self.db.transaction():
            self._require_root(root)
            rows = self.db.rows(
                "INSERT INTO runs (tenant, id, root, owner, agent, conversation, key_id, status, started_at,"
                " updated_at, holder, lease_until) VALUES (?, ?, ?, ?, ?, ?, ?, 'running', ?, ?, ?, ?)"
                f" ON CONFLICT DO NOTHING RETURNING {COLUMNS}",
                *(who.tenant, started.run_id, root, who.name, started.agent, started.conversation, key.id),
                *(started.at, started.at, self.db.holder, self.db.now() + self.leases.seconds),
            )
            if not rows:
                return None
            lease = Lease(Record(*rows[0]), key, codec.first_link(key, who.tenant, started.run_id), 0)
            lease.link, lease.length = self._append(lease, [started]), 1
        return self.leases.keep(lease)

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
            lease = Lease(self.record(run.no), self.keys[run.key_id], link, len(events))
        return self.leases.keep(lease), events

    def append(self, lease: Lease, events: Sequence[e.Event], mail: Sequence[str] = ()) -> None:
        """Append all of the events or none, and with them clear the mail that they came from."""
        with self.db.transaction(flush=any(map(ledger.must_flush, events))):
            link = self._append(lease, events)
            for subject in mail:
                self.inbox.remove(lease.record, subject)
        lease.link, lease.length = link, lease.length + len(events)

    def read(self, run: Record) -> tuple[Record, list[e.Event]]:
        """A run's record and its verified journal, as of one moment."""
        with self.db.transaction(write=False):
            run = self.record(run.no)
            return run, self._read(run)[0]

    def _require_root(self, root: int | None) -> None:
        if root is not None and (record := self.record(root)).holder != self.db.holder:
            raise LeaseLostError(record.id)

    def _append(self, lease: Lease, events: Sequence[e.Event]) -> bytes:
        run, last = lease.record, events[-1]
        status = last.status if isinstance(last, e.RunPaused | e.RunCompleted) else RunStatus.RUNNING
        sql = "UPDATE runs SET length = ?, status = ?, updated_at = ? WHERE no = ? AND fence = ?"
        if not self.db.change(sql, lease.length + len(events), status.value, last.at, run.no, run.fence):
            raise LeaseLostError(run.id)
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
