"""Who is asking. A principal comes from the application, never from a model."""

from collections.abc import Collection
from dataclasses import dataclass

from sayso.core.errors import SaysoError

DEFAULT_TENANT = "default"
ASKER = "asker"
APPROVER = "approver"
OPERATOR = "operator"


@dataclass(frozen=True)
class Principal:
    """An authenticated person or service.

    Groups say what it may read, roles what it may do, and `issuer` who authenticated it.
    """

    name: str
    tenant: str = DEFAULT_TENANT
    groups: Collection[str] = ()
    roles: Collection[str] = ()
    issuer: str = "application"

    def __post_init__(self) -> None:
        if not self.name or not self.tenant:
            raise SaysoError("a principal needs a name and a tenant; neither may be empty")
        for field in ("groups", "roles"):
            names = getattr(self, field)
            if isinstance(names, str):
                raise SaysoError(f"a principal's {field} are a list of names; write [{names!r}]")
            object.__setattr__(self, field, tuple(sorted(set(names))))
