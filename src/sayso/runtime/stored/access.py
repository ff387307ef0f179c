"""Access control for stored runs: who may view or cancel one. Checked again for each viewer."""

from collections.abc import Iterable

from sayso.core import events as e
from sayso.core.principal import OPERATOR, Principal


def may_control(viewer: Principal, requester: Principal) -> bool:
    """Its requester and operators may cancel a run."""
    return in_scope(viewer, requester) and (viewer.name == requester.name or OPERATOR in viewer.roles)


def may_view(viewer: Principal, requester: Principal, events: Iterable[e.Event]) -> bool:
    """Whoever may control a run may view it, and so may anyone who may decide on one of its approvals."""
    previews = (event.preview for event in events if isinstance(event, e.ApprovalRequested))
    return may_control(viewer, requester) or (
        in_scope(viewer, requester) and any(p and p.policy.role_of(viewer, requester) for p in previews)
    )


def shown_to(viewer: Principal, event: e.Event) -> bool:
    """Only operators see policy notes, which could reveal that a forbidden document exists."""
    return OPERATOR in viewer.roles or not isinstance(event, e.PolicyNoted)


def in_scope(viewer: Principal, requester: Principal) -> bool:
    """A run may hold anything that its requester could read, so a viewer needs all their groups."""
    return viewer.tenant == requester.tenant and set(requester.groups) <= set(viewer.groups)
