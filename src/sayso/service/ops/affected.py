"""Selects the runs that an incident affected, and notifies their owners."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sayso.core import events as e
from sayso.core.clock import iso
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import Principal
from sayso.core.statuses import RunStatus
from sayso.core.text import counted, storable
from sayso.core.values import Json, digest
from sayso.runtime.host import Host
from sayso.runtime.outbox.webhooks import Webhook
from sayso.service.results.fields import Time
from sayso.store.admin import actions, affected_runs
from sayso.store.admin.affected_runs import Entry
from sayso.store.journals import Store

_EVENTS = (e.RunStarted, e.ToolAuthorized, e.ToolDenied, e.ToolStarted, e.ToolCompleted, e.WriteSettled)


@dataclass(frozen=True)
class Scope:
    """Filters that a run must all match. A run also matches through its children."""

    runs: Sequence[str] = ()
    tool: str | None = None
    group: str | None = None
    token: str | None = None
    revision: str | None = None
    """`AGENT@REVISION`, as a switch names it."""
    agent: str | None = None
    owner: str | None = None
    status: str | None = None
    since: float | None = None
    """Leaves out runs that had ended by then, in seconds since 1970."""

    def __post_init__(self) -> None:
        """An unset shell variable must not widen a scope, nor a pasted secret reach the audit."""
        for name, value in asdict(self).items():
            if value == "":
                raise SaysoError(f"the {name} to look for is empty; name one, or leave that filter out")
        if self.token and not self.token.startswith("tok-"):
            raise SaysoError("a token is named by its id, tok-…, and never by its secret; see `sayso tokens`")
        if self.revision and "@" not in self.revision:
            raise SaysoError(f"{self.revision!r} does not name a revision; write it as AGENT@REVISION")

    def __str__(self) -> str:
        given = asdict(self) | {"runs": ",".join(self.runs), "since": self.since and round(self.since)}
        return " ".join(f"{name}={value}" for name, value in given.items() if value) or "all"


@dataclass(frozen=True)
class AffectedRun:
    """It holds no text, so an operator sees it whatever their groups."""

    run_id: str
    owner: str
    agent: str
    status: RunStatus
    started_at: Time
    writes: int
    """How many writes took effect."""


@dataclass(frozen=True)
class Notice:
    owner: str
    runs: list[str]
    problem: str | None
    """Why it was not delivered."""


def affected(host: Host, by: Principal | None, scope: Scope) -> list[AffectedRun]:
    """The runs in scope, oldest first. The listing is audited."""
    operator = host.operator(by, "list affected runs")
    found = select(host.store, operator.tenant, scope)
    actions.record(host.store, operator, "list", str(scope), found=len(found))
    return found


def notify(host: Host, by: Principal | None, scope: Scope, message: str) -> list[Notice]:
    """Send the webhook one event for each owner, with the message and that owner's runs."""
    operator, store = host.operator(by, "notify owners"), host.store
    if not message.strip():
        raise SaysoError("a notice needs a message; say what happened, and what its reader should do")
    if (hook := Webhook.configured()) is None:
        raise SaysoError(
            "no webhook_url is set; set it, or write to the owners that `sayso ops affected` lists"
        )
    owned = defaultdict(list)
    for run in select(store, operator.tenant, require_filter(scope)):
        owned[run.owner].append(run)
    notices = [_send(hook, operator, storable(message), owned_runs) for owned_runs in owned.values()]
    told, missed = ([n.owner for n in notices if bool(n.problem) == failed] for failed in (False, True))
    actions.record(store, operator, "notify", str(scope), message, told=told, missed=missed)
    return notices


def require_filter(scope: Scope) -> Scope:
    """Refuse an empty scope: a forgotten filter must not mean every run."""
    if scope == Scope(runs=scope.runs[:0]):
        raise SaysoError("say which runs: name some, give a filter such as --tool, or give --all")
    return scope


def select(store: Store, tenant: str, scope: Scope, statuses: Sequence[str] = ()) -> list[AffectedRun]:
    entries = _entries(store, tenant, scope, statuses)
    facts: dict[int, set[tuple[str, Json]]] = defaultdict(set)
    for root, kind, meta in affected_runs.metadata(store.db, entries, *(event.kind for event in _EVENTS)):
        facts[root].update(_facts(kind, meta))
    for root, _, meta in affected_runs.metadata(
        store.db, entries if scope.revision else (), e.ModelRequested.kind
    ):
        if "fallback" in meta:  # No run starts with a fallback model, so only its requests name it.
            facts[root].add(("revision", f"{entries[root].agent}@{meta['model']}"))
    wanted = {
        (name, value) for name in ("tool", "group", "token", "revision") if (value := getattr(scope, name))
    }
    return [
        AffectedRun(
            run.id, run.owner, run.agent, RunStatus(run.status), iso(run.started_at), _writes(facts[no])
        )
        for no, run in entries.items()
        if wanted <= facts[no]
    ]


def _send(hook: Webhook, operator: Principal, message: str, owned_runs: list[AffectedRun]) -> Notice:
    """The id is a hash of the notice, so a receiver can drop one that is sent again."""
    owner, ids = owned_runs[0].owner, [run.run_id for run in owned_runs]
    notice = {"tenant": operator.tenant, "owner": owner, "message": message, "runs": ids}
    message_id = f"notice-{digest(notice, 24)}"
    try:
        text = f"{operator.name} has a message for {owner}, about {counted(len(ids), 'run')}:"
        hook.send("owner.notified", message_id, notice | {"operator": operator.name}, text, message)
    except SaysoError as error:
        return Notice(owner, ids, str(error))
    return Notice(owner, ids, None)


def _entries(store: Store, tenant: str, scope: Scope, statuses: Sequence[str]) -> dict[int, Entry]:
    for run_id in scope.runs:
        if (record := store.find(tenant, storable(run_id))) is None or record.root:
            raise NotFoundError(f"tenant {tenant} has no run {run_id!r}; `sayso runs` lists them")
    equal = {name: [storable(value)] for name in ("agent", "owner") if (value := getattr(scope, name))}
    found = affected_runs.entries(
        store.db, tenant, scope.since or 0.0, id=scope.runs, status=statuses, **equal
    )
    return {run.no: run for run in found if scope.status in (None, run.status)}


def _facts(kind: str, meta: dict[str, Json]) -> list[tuple[str, Json]]:
    if kind == e.RunStarted.kind:
        revisions = [("revision", f"{meta['agent']}@{meta[name]}") for name in ("model", "prompt_revision")]
        return [*revisions, ("token", meta["principal"]["issuer"].rpartition(":")[2])]
    applied = kind == e.ToolCompleted.kind or meta.get("settlement") == e.Settlement.APPLIED
    return [("tool", meta.get("tool")), ("group", meta.get("group")), ("write", applied and meta.get("key"))]


def _writes(facts: set[tuple[str, Json]]) -> int:
    return sum(name == "write" and bool(key) for name, key in facts)
