"""What each role may do over HTTP. What a principal may see is the runtime's to say."""

from sayso import settings
from sayso.core.approvals import Preview
from sayso.core.errors import ForbiddenError
from sayso.core.principal import ASKER, Principal


def require(who: Principal, role: str) -> Principal:
    """Whoever may run commands on this machine may ask, as they could with `sayso ask`."""
    if role in who.roles or (role == ASKER and who.issuer == settings.OPERATING_SYSTEM):
        return who
    raise ForbiddenError(f"{who.name} lacks the role {role}; ask an operator for it")


def may_decide(who: Principal, preview: Preview) -> bool:
    """By a role that they hold. On a shared server, having asked for a call is no licence to approve it."""
    return preview.policy.role_of(who, preview.actor) in who.roles
