"""The audit log of operators' actions: one signed record for each, chained to the one before."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayso.core.errors import IntegrityError
from sayso.core.principal import Principal
from sayso.core.text import storable
from sayso.core.values import Json, canonical
from sayso.redaction import redact_secrets
from sayso.store.journals import Store
from sayso.store.keys import Key, Keyring

ERASE, UPLOAD, REMOVE_UPLOAD = "erase", "upload", "remove upload"


@dataclass(frozen=True)
class Action:
    seq: int
    at: float
    actor: str
    issuer: str
    kind: str
    subject: str
    details: dict[str, Json]
    reason: str


class Row(NamedTuple):
    tenant: str
    seq: int
    key_id: str
    meta: str
    digest: str
    link: str
    reason: str | None

    @property
    def action(self) -> Action:
        return Action(self.seq, **json.loads(self.meta), reason=self.reason or "")


def record(store: Store, by: Principal, kind: str, subject: str, reason: str = "", **details: Json) -> Action:
    """Add to the chain of `by`'s tenant. Details are never erased, so they hold ids and counts only."""
    key, reason = store.keys.current, redact_secrets(storable(reason))
    meta = {"at": store.db.now(), "actor": by.name, "issuer": by.issuer, "kind": kind, "subject": subject}
    with store.db.transaction(flush=True):
        seq, before = _next_seq(store, by.tenant)
        digest = key.sign(b"action reason", (before + reason).encode()).hex()
        row = Row(by.tenant, seq, key.id, canonical(meta | {"details": details}), digest, "", reason)
        _insert(store, row._replace(link=_link(key, before, row)))
    return row.action


def rows(store: Store, tenant: str | None = None) -> list[Row]:
    """As stored, and not yet verified."""
    where, values = ("", ()) if tenant is None else ("WHERE tenant = ?", (tenant,))
    sql = f"SELECT {', '.join(Row._fields)} FROM actions {where} ORDER BY tenant, seq"
    return [Row(*row) for row in store.db.rows(sql, *values)]


def tenants(store: Store) -> list[str]:
    return [tenant for (tenant,) in store.db.rows("SELECT tenant FROM action_heads")]


def verified(store: Store, tenant: str) -> tuple[list[Action], list[str]]:
    """The actions that are as they were written, and what is wrong with the chain."""
    head = _head(store, tenant)  # Read first: another process may add to the chain meanwhile.
    chain = rows(store, tenant)
    intact, problems, before, seals = [], [], "", {0: ""}
    for row in chain:
        if _is_intact(store.keys, before, row):
            intact.append(row)
        else:
            problems.append(f"action {row.seq} does not match its signature, or one before it was removed")
        before = seals[row.seq] = _seal(store.keys, row)
    if seals.get(head[0]) != head[1] or len(chain) > _head(store, tenant)[0]:
        problems.append("the latest actions were removed, or the record of where they end was altered")
    return [row.action for row in intact], problems + _unexplained_erasures(intact)


def missing_rows(store: Store, known: Sequence[Row]) -> list[Row]:
    """The records from another copy of the store that continue this store's chains."""
    later, heads = [], {tenant: _head(store, tenant) for tenant in {row.tenant for row in known}}
    for row in known:
        length, before = heads[row.tenant]
        if row.seq == length + 1 and _is_intact(store.keys, before, row):
            heads[row.tenant] = row.seq, _seal(store.keys, row)
            later.append(row)
    return later


def append_rows(store: Store, later: Sequence[Row]) -> None:
    """Add the rows from `missing_rows`. They may predate an erasure, so its reasons are erased again."""
    with store.db.transaction(flush=True):
        for row in later:
            _next_seq(store, row.tenant)
            _insert(store, row)
        for row in later:
            if row.action.kind == ERASE:
                erase_reasons(store, row.tenant, row.action.subject)
    store.db.scrub()


def erase_reasons(store: Store, tenant: str, actor: str) -> None:
    """Erase the reasons that the actor gave, up to the last record of the actor's erasure."""
    done = verified(store, tenant)[0]
    until = _erased_until(done).get(actor, 0)
    theirs = [(tenant, action.seq) for action in done if action.actor == actor and action.seq <= until]
    with store.db.transaction(flush=True):
        store.db.change_many("UPDATE actions SET reason = NULL WHERE tenant = ? AND seq = ?", theirs)


def _head(store: Store, tenant: str) -> tuple[int, str]:
    found = store.db.rows("SELECT length, seal FROM action_heads WHERE tenant = ?", tenant)
    return (found[0][0], found[0][1]) if found else (0, "")


def _next_seq(store: Store, tenant: str) -> tuple[int, str]:
    """The next `seq` and the last seal. Raising the length locks the head, so writers take turns."""
    ((seq, before),) = store.db.rows(
        "INSERT INTO action_heads VALUES (?, 1, '') ON CONFLICT (tenant)"
        " DO UPDATE SET length = action_heads.length + 1 RETURNING length, seal",
        tenant,
    )
    # A head that was tampered with is for the audit to find. It must not keep a switch from working.
    ((last,),) = store.db.rows("SELECT coalesce(max(seq), 0) FROM actions WHERE tenant = ?", tenant)
    return max(seq, last + 1), before


def _insert(store: Store, row: Row) -> None:
    store.db.change("INSERT INTO actions VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
    sql = "UPDATE action_heads SET length = ?, seal = ? WHERE tenant = ?"
    store.db.change(sql, row.seq, _seal(store.keys, row), row.tenant)


def _link(key: Key, before: str, row: Row) -> str:
    return key.sign(
        b"action", f"{before} {canonical(row.tenant)} {row.seq} {row.meta} {row.digest}".encode()
    ).hex()


def _seal(keys: Keyring, row: Row) -> str:
    try:
        return keys[row.key_id].sign(b"action seal", str(row.link).encode()).hex()
    except IntegrityError:
        return ""


def _is_intact(keys: Keyring, before: str, row: Row) -> bool:
    try:
        key = keys[row.key_id]
    except IntegrityError:
        return False
    reason_matches = (
        row.reason is None or key.sign(b"action reason", f"{before}{row.reason}".encode()).hex() == row.digest
    )
    return reason_matches and _link(key, before, row) == row.link


def _erased_until(done: Iterable[Action]) -> dict[str, int]:
    return {action.subject: action.seq for action in done if action.kind == ERASE}


def _unexplained_erasures(chain: Sequence[Row]) -> list[str]:
    erased = _erased_until(row.action for row in chain)
    return [
        f"the reason of action {row.seq} was removed"
        for row in chain
        if row.reason is None and erased.get(row.action.actor, 0) < row.seq
    ]
