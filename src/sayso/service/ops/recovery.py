"""Makes a restored store safe: starts a new epoch, and replays operators' actions since the backup."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sayso.core.errors import NotFoundError
from sayso.core.principal import Principal
from sayso.core.values import Json
from sayso.runtime.host import Host
from sayso.service.ops import bulk_runs, erasure, people
from sayso.store import switches
from sayso.store.admin import actions, affected_runs, epochs, unfinished
from sayso.store.admin.actions import Action
from sayso.store.identities import Identities
from sayso.store.journals import Store
from sayso.store.records import Record


@dataclass(frozen=True)
class TenantState:
    """One tenant's state after a restore."""

    tenant: str
    held: list[str]
    """The live runs. Their unused decisions are void, and none of their writes is sent unchecked."""
    repeated: list[Action]
    not_repeated: list[Action]
    """Later actions that are back in the audit, but whose effect on the store was not replayed."""
    unerased: list[str]
    """Runs that were erased later, and keep their text until a write of theirs is settled."""
    switches_off: list[tuple[str, str]]
    tokens: list[tuple[str, str]]
    """The id and the holder of each token that works."""


@dataclass(frozen=True)
class Recovery:
    is_complete: bool
    """Whether every later action is known. If not, a revocation, a switch or an erasure may be undone."""
    tenants: list[TenantState]

    def without(self, *kinds: str) -> "Recovery":
        """For kinds of action that the restore did not undo, so that nobody is told to repeat them."""
        tenants = [
            replace(state, not_repeated=[it for it in state.not_repeated if it.kind not in kinds])
            for state in self.tenants
        ]
        return replace(self, tenants=tenants)


def restore_in_place(
    host: Host, by: Principal | None, *, audit: Sequence[actions.Row] = (), reason: str = ""
) -> Recovery:
    """For a store that was put back by other means, such as pg_restore or a disk's snapshot."""
    operator = host.operator(by, "restore backups")
    recovery = recover(host, operator, audit)
    audit_all_tenants(host.store, operator, "restore", "in place", reason, made=None, folders=[])
    return recovery


def recover(
    host: Host, operator: Principal, known: Sequence[actions.Row], backup_id: str | None = None
) -> Recovery:
    """Replay the later actions in `known`. They are all there if it records the taking of that backup."""
    store = host.store
    epochs.begin(store.db)
    later = actions.missing_rows(store, known)
    tenants = sorted({*_tenants(store, operator), *(row.tenant for row in later)})
    results = [
        _replay(host, replace(operator, tenant=tenant), [row.action for row in later if row.tenant == tenant])
        for tenant in tenants
    ]
    # Last, so that a restore which is cut short does them all at the next try.
    actions.append_rows(store, later)
    return Recovery(any(backup_id and row.action.details.get("made") == backup_id for row in later), results)


def audit_all_tenants(
    store: Store, by: Principal, kind: str, subject: str, reason: str, **details: Json
) -> None:
    """Record a store-wide action in every tenant's audit. Only the operator's tenant gets the reason."""
    for tenant in _tenants(store, by):
        said = reason if tenant == by.tenant else ""
        actions.record(store, replace(by, tenant=tenant), kind, subject, said, **details)


def _replay(host: Host, operator: Principal, later: list[Action]) -> TenantState:
    store, tenant = host.store, operator.tenant
    repeated = [action for action in later if action.kind in _REDO]
    unerased = [run_id for action in repeated for run_id in _REDO[action.kind](host, operator, action) or ()]
    tokens, now = Identities(store.db).tokens(tenant), store.db.now()
    return TenantState(
        tenant,
        held=[run.id for run in affected_runs.entries(store.db, tenant, 0.0, status=unfinished.LIVE)],
        repeated=repeated,
        not_repeated=[action for action in later if action.kind not in (*_REDO, *_HARMLESS)],
        unerased=unerased,
        switches_off=sorted(switches.off(store.db, tenant)),
        tokens=[(one.id, one.name) for one in tokens if one.revoked_at is None and one.expires_at > now],
    )


def _tenants(store: Store, operator: Principal) -> list[str]:
    return sorted({operator.tenant, *unfinished.tenants(store.db), *actions.tenants(store)})


def _switch(host: Host, operator: Principal, action: Action) -> None:
    kind, on = switches.Kind(action.details["switch"]), action.details["on"]
    switches.turn(host.store.db, operator.tenant, kind, action.subject, action.actor, on=on)


def _revoke(host: Host, operator: Principal, action: Action) -> None:
    with suppress(NotFoundError):  # It came after the backup too.
        Identities(host.store.db).revoke(operator.tenant, action.subject)


def _remove(host: Host, operator: Principal, action: Action) -> None:
    """Someone who first signed in after the backup needs a row, or their provider would let them back in."""
    identities = Identities(host.store.db)
    if identities.person(operator.tenant, action.subject) is None:
        identities.admit(operator.tenant, action.subject, (), ())
    identities.remove(operator.tenant, action.subject)


def _admit(host: Host, operator: Principal, action: Action) -> None:
    rights = (action.details["groups"], action.details["roles"])
    Identities(host.store.db).admit(operator.tenant, action.subject, *rights)


def _cancel(host: Host, operator: Principal, action: Action) -> None:
    for run in _named_in(action, host.store, operator.tenant):
        bulk_runs.stop(host, operator, run)


def _forget(host: Host, operator: Principal, action: Action) -> list[str]:
    return erasure.erase_runs(host, operator, _named_in(action, host.store, operator.tenant))


def _erase(host: Host, operator: Principal, action: Action) -> list[str]:
    return erasure.erase_user(
        host, operator, action.subject, everywhere=action.details["everywhere"]
    ).unsettled


def _named_in(action: Action, store: Store, tenant: str) -> list[Record]:
    return [run for run_id in action.details["runs"] if (run := store.find(tenant, run_id))]


# Action kind -> how to replay it. Each returns the runs whose text it failed to erase.
_REDO: dict[str, Callable[[Host, Principal, Action], list[str] | None]] = {
    "switch": _switch,
    people.REVOKE: _revoke,
    people.REMOVE: _remove,
    people.ADMIT: _admit,
    bulk_runs.CANCEL: _cancel,
    "forget": _forget,
    actions.ERASE: _erase,
}
_HARMLESS = ("list", "notify", "export", "regression", "backup", "restore")  # They left the store as it was.
