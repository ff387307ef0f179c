"""What an identity provider's claims mean here: a person's name, tenant, groups and roles."""

from typing import Any

from sayso.core.principal import Principal
from sayso.core.text import clip, printable
from sayso.server.config import EVERYONE, OidcProvider
from sayso.store.identities import OIDC_ISSUER

Claims = dict[str, Any]


class SignInError(Exception):
    """The user is shown the message for `code`; the cause is only logged."""

    def __init__(self, code: str, cause: str) -> None:
        super().__init__(printable(clip(cause, 300)))
        self.code = code


def lacks_claims(provider: OidcProvider, claims: Claims) -> bool:
    needed = [provider.name_claim, provider.tenant_claim, provider.domains and "email"]
    needed.append("email_verified" if "email" in needed else None)
    return not all(
        name in claims for name in [*needed, provider.uses_groups and provider.groups_claim] if name
    )


def principal_of(provider: OidcProvider, claims: Claims) -> Principal:
    name = _text_claim(claims, provider.name_claim)
    if provider.name_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise SignInError("access", "the provider has not verified that e-mail address")
    groups = _groups(provider, claims) - {EVERYONE}
    is_one_of_us = not provider.domains or _domain(provider, claims) in map(str.lower, provider.domains)
    held = groups | {EVERYONE} if is_one_of_us else groups
    return Principal(
        name,
        _text_claim(claims, provider.tenant_claim) if provider.tenant_claim else provider.tenant,
        groups.intersection(provider.groups),
        [role for role, holders in provider.roles.items() if held.intersection(holders)],
        OIDC_ISSUER,
    )


def _groups(provider: OidcProvider, claims: Claims) -> set[str]:
    """Entra leaves the groups out when there are over 200. That must not be taken for having none."""
    listed, claim = claims.get(provider.groups_claim), provider.groups_claim
    is_left_out = claim in (claims.get("_claim_names") or ()) or (
        claim == "groups" and claims.get("hasgroups")
    )
    if listed is None and is_left_out and provider.uses_groups:
        remedy = "have it send only the groups that are assigned to this application"
        raise SignInError("groups", f"the provider left out the groups of {claims['sub']}; {remedy}")
    return {str(group) for group in (listed if isinstance(listed, list) else [listed]) if group}


def _domain(provider: OidcProvider, claims: Claims) -> str:
    """A Google account can have any address, and keep it after leaving, so only `hd` names its owner."""
    if provider.is_google or "hd" in claims:
        return str(claims.get("hd", "")).lower()
    is_verified = claims.get("email_verified", not provider.is_public) in (True, "true")
    return str(claims.get("email", "")).rpartition("@")[2].lower() if is_verified else ""


def _text_claim(claims: Claims, name: str) -> str:
    if not (isinstance(value := claims.get(name), str) and value):
        raise SignInError("provider", f"the provider gave no claim {name}; check the scopes in [oidc]")
    return value
