"""The audit: every decision and operator action, with a check that none was altered."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.core import events as e
from sayso.core.errors import IntegrityError
from sayso.core.principal import Principal
from sayso.runtime.stored import access
from sayso.runtime.stored.views import View
from sayso.store import run_queries
from sayso.store.admin import actions
from sayso.store.admin.actions import Action
from sayso.store.journals import Store


@dataclass(frozen=True)
class Audit:
    decisions: tuple[e.ApprovalDecided | e.WriteSettled, ...]
    problems: tuple[str, ...]
    """Empty if every record is intact."""
    actions: tuple[Action, ...]
    """What operators did, the oldest first."""


def audit(store: Store, viewer: Principal) -> Audit:
    decisions: list[e.ApprovalDecided | e.WriteSettled] = []
    done, problems = actions.verified(store, viewer.tenant)
    for record, states in run_queries.auditable(store.db, viewer.tenant):
        try:
            view = View.of(store, record)
        except IntegrityError as error:
            problems.append(str(error))
            continue
        messages = store.inbox.read(record)
        signed = [
            d
            for d in (*view.events, *messages.values())
            if isinstance(d, e.ApprovalDecided | e.WriteSettled) and d.by
        ]
        problems += [
            f"run {record.id}: the waiting message on {subject!r} is forged"
            for subject in messages
            if not messages[subject]
        ]
        problems += [f"run {record.id}: {problem}" for problem in _disagreements(view, states, signed)]
        decisions += signed if access.in_scope(viewer, view.started.principal) else map(_without_text, signed)
    if missing := run_queries.count_orphans(store.db):
        problems.append(f"{missing} runs with approvals or writes were removed from the store")
    return Audit(tuple(decisions), tuple(problems), tuple(done))


def _disagreements(
    view: View, states: dict[str, str], signed: list[e.ApprovalDecided | e.WriteSettled]
) -> Iterator[str]:
    """Compare a journal with the table of approvals, which shows truncation that the hash chain cannot."""
    asked = {event.approval_id for event in view.events if isinstance(event, e.ApprovalRequested)}
    decided = {decision.approval_id for decision in signed if type(decision) is e.ApprovalDecided}
    for approval_id in sorted(asked ^ set(states)):
        yield f"approval {approval_id} is in only one of its journal and the table of approvals"
    for approval_id, state in states.items():
        if state in ("decided", "used") and approval_id not in decided:
            yield f"approval {approval_id} is marked {state}, but no signed decision on it is stored"


def _without_text(decision: e.ApprovalDecided | e.WriteSettled) -> e.ApprovalDecided | e.WriteSettled:
    if isinstance(decision, e.WriteSettled):
        return replace(decision, receipt=None)
    return replace(decision, reason="", arguments=None)
