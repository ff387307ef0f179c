"""A provider's URL and API key, and the rules that send a key only to its own server."""

import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from sayso.core.errors import SaysoError
from sayso.settings import setting
from sayso.system.http import is_local

_CONNECT_SECONDS = 10.0
# How a token from Entra starts. Azure takes that as a bearer token, and a key in a header of its own.
_JWT = "eyJ"
# The SDKs add headers from the environment (organisation, project, custom ones with secrets in
# them). Those are meant for the vendor, so any other server gets these alone.
_PLAIN_HEADERS = frozenset(
    {"accept", "accept-encoding", "anthropic-version", "content-length", "content-type", "host", "user-agent"}
)


@dataclass(frozen=True)
class Account:
    """A vendor's service. The key in `key_variable` goes to this origin and to no other."""

    origin: str
    key_variable: str


@dataclass(frozen=True)
class Provider:
    name: str
    wire: str
    """The module that speaks its format."""
    sdk: str
    """The package that the module needs, and the extra that installs it."""
    default_url: str = ""
    url_variable: str = ""
    account: Account | None = None

    def variable(self, of: str) -> str:
        return f"SAYSO_{self.name}_{of}".upper()


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: str
    key: str = field(repr=False)
    key_variable: str
    """Where the key is looked for, to name in a remedy."""
    is_vendor: bool
    api_version: str = ""
    """The one query that an address may have, for Azure."""

    def http_options(self) -> dict[str, Any]:
        """Arguments for an SDK's HTTP client that keep it to this endpoint and this key."""
        return {
            "follow_redirects": False,
            "trust_env": not is_local(self.url),
            "timeout": (_CONNECT_SECONDS, None, None, None),  # The runtime holds the deadline.
            "event_hooks": {"request": [self._filter_headers]},
        }

    async def _filter_headers(self, request: Any) -> None:
        self.filter_headers(request)

    def filter_headers(self, request: Any) -> None:
        for name in list(request.headers):
            if name == "authorization" or not (self.is_vendor or name in _PLAIN_HEADERS):
                del request.headers[name]
        if self.api_version:
            request.url = request.url.copy_set_param("api-version", self.api_version)
        if self.api_version and self.key and not self.key.startswith(_JWT):
            request.headers["api-key"] = self.key
        elif self.key:
            request.headers["authorization"] = f"Bearer {self.key}"


def endpoint_for(provider: Provider, url: str | None, key: str | None) -> Endpoint:
    configured = _configured_url(provider)
    given, api_version = _split_version(url or configured)
    address = _checked(provider, given)
    account = provider.account
    is_vendor = account is not None and f"{address}/".startswith(f"{account.origin}/")
    variable = provider.variable("key")
    # That variable's key belongs to the address set beside it, and not to one that code names.
    if key is None and address == _split_version(configured)[0].rstrip("/"):
        key = os.environ.get(variable)
    if account and is_vendor and not key:
        variable, key = account.key_variable, os.environ.get(account.key_variable)
        if not key:
            raise SaysoError(f"there is no key for {account.origin}; set {variable}")
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SaysoError(f"the key for {address} has characters that no key has; set {variable} again")
    return Endpoint(provider, address, key, variable, is_vendor, api_version)


def _split_version(url: str) -> tuple[str, str]:
    """Azure's portal gives the whole address of a request, with its version."""
    found = re.fullmatch(r"([^?]*?)(?:/chat/completions|/responses|/embeddings)?\?api-version=([\w.-]+)", url)
    return (found[1], found[2]) if found else (url, "")


def _configured_url(provider: Provider) -> str:
    url = setting(f"{provider.name}_url") or os.environ.get(provider.url_variable) or provider.default_url
    url = url.strip()
    if "://" in url or not url or not provider.default_url.startswith("http:"):
        return url
    # OLLAMA_HOST is often a bare `host` or `host:port`.
    has_port = url.rpartition(":")[2].isdigit()
    return f"http://{url}" if has_port else f"http://{url}:{urlsplit(provider.default_url).port}"


def _checked(provider: Provider, url: str) -> str:
    remedy = f"set {provider.variable('url')} to an address such as http://localhost:8080/v1"
    if not url:
        raise SaysoError(f"{provider.name} models have no default server; {remedy}")
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if "@" in url or "?" in url:  # Either may hold a secret, so the address is not repeated.
        raise SaysoError(
            f"the address for {provider.name} has a user name or a query; "
            f"leave it out, and put any key in {provider.variable('key')}"
        )
    if not (is_address and url.isprintable()):
        raise SaysoError(f"{url!r} is not an HTTP address; {remedy}")
    return url.rstrip("/")
