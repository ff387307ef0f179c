"""The credentials, tenant, headers and CA for a request. Each belongs to one source, at one address.

They are looked up in the current settings at each read. A run stores none, so the address that it does
store gets one only while the settings still give it to that address.
"""

import base64
import os
import re
from typing import Any
from urllib.parse import urlsplit

from sayso import settings
from sayso.core.failures import FailureClass, ToolError
from sayso.investigator.incident import Incident
from sayso.investigator.sources.client import Access
from sayso.system.files import expand_home

ACCESS_SETTINGS = ("token", "user", "password", "tenant", "headers_env", "ca")
"""Each follows `prometheus_` or `loki_`, as a setting and in a source."""
SECRETS = ("token", "password")
"""A source gives these with `_env`, as the name of a variable."""
_LOGIN = ("token", "user", "password")
_HEADER = re.compile(r"\s*([\w-]+)\s*=\s*(\w+)\s*", re.ASCII)


def access_for(incident: Incident, server: str, *, typed: bool = False) -> Access:
    """`server` is prometheus or loki. `typed` says that the user gave its address to this very command."""
    address, own_tenant = getattr(incident, server), settings.local_principal().tenant
    entry, given = _entries().get(incident.source or "", {}), {}
    own = {
        name: os.environ.get(entry[key]) if name in SECRETS else entry[key]
        for name in ACCESS_SETTINGS
        if (key := f"{server}_{name}{'_env' * (name in SECRETS)}") in entry
    }
    if incident.tenant == own_tenant and _same(address, default_address(server) or (typed and address)):
        # A source with a login of its own takes no part of the usual one.
        usual = (name for name in ACCESS_SETTINGS if name not in _LOGIN or own.keys().isdisjoint(_LOGIN))
        given = {name: settings.setting(f"{server}_{name}") for name in usual}
    if str(entry.get("tenant", own_tenant)) == incident.tenant and _same(address, entry.get(server)):
        given |= own
    return Access(_headers(given, server), str(expand_home(ca)) if (ca := given.get("ca")) else None)


def _headers(given: dict[str, Any], server: str) -> dict[str, str]:
    """A tenant or a login that is given by name wins over a general header of that name."""
    headers = {"X-Scope-OrgID": given.get("tenant")}
    if given.get("user"):
        # Grafana Cloud calls the password a token.
        login = f"{given['user']}:{given.get('password') or given.get('token') or ''}"
        headers["Authorization"] = (
            f"Basic {base64.b64encode(login.strip().encode(errors='replace')).decode()}"
        )
    elif given.get("token"):
        headers["Authorization"] = f"Bearer {given['token']}"
    for pair in filter(None, (given.get("headers_env") or "").split(",")):
        if not (found := _HEADER.fullmatch(pair)) or not os.environ.get(found[2]):
            raise _unusable(f"{server}_headers_env must list HEADER=VARIABLE, with each variable set")
        if not any(name.lower() == found[1].lower() and value for name, value in headers.items()):
            headers[found[1]] = os.environ[found[2]]
    sent = {name: str(value).strip() for name, value in headers.items() if value}
    for name, value in sent.items():
        if not (value.isascii() and value.isprintable()):  # The client's own error would quote the value.
            raise _unusable(f"{server}'s header {name} holds a line break or is not ASCII; correct it")
    return sent


def _unusable(message: str) -> ToolError:
    return ToolError(message, FailureClass.UNAVAILABLE)


def default_address(server: str) -> str | None:
    """The address that settings such as `prometheus_token` and `loki_tenant` belong to.

    It is the setting `prometheus` or `loki` or, with none, that of the only source with such a server.
    """
    addresses = [entry[server] for entry in _entries().values() if entry.get(server)]
    return settings.setting(server) or (addresses[0] if len(addresses) == 1 else None)


def _entries() -> dict[str, dict[str, Any]]:
    return {name: entry for name, entry in settings.table("sources").items() if isinstance(entry, dict)}


def _same(address: str, other: object) -> bool:
    """The path counts too, since a gateway may serve several tenants under one host."""
    return isinstance(other, str) and _parts(address) == _parts(other)


def _parts(address: str) -> tuple[str, str, str]:
    url = urlsplit(address)
    usual_port = ":443" if url.scheme == "https" else ":80"
    return url.scheme, url.netloc.lower().removesuffix(usual_port), url.path.rstrip("/")
