"""The server's configuration (collections, destinations, sources, OIDC), from flags and `sayso.toml`."""

import ipaddress
import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from sayso import settings
from sayso.core.errors import NotFoundError, SaysoError
from sayso.core.principal import DEFAULT_TENANT
from sayso.core.text import clip
from sayso.documents.catalog import Catalog
from sayso.documents.sources.remote import without_login
from sayso.investigator.agent import runbooks_exist
from sayso.investigator.credentials import ACCESS_SETTINGS, SECRETS, default_address
from sayso.investigator.incident import check_labels
from sayso.investigator.sources.client import checked_address
from sayso.investigator.timestamps import zone_or_default
from sayso.models.llm.choice import choose_model
from sayso.research.path_aliases import roots_of
from sayso.research.saving.destinations import Destination
from sayso.runtime.outbox.webhooks import Webhook
from sayso.system.files import expand_home

EVERYONE = "*"
# Issuers that serve the public, and not one organisation. The long number is Entra's personal accounts.
_PUBLIC_ISSUER = re.compile(
    r"(?i)https://(?:www\.)?(?:accounts\.google\.com|(?:appleid|account)\.apple\.com|gitlab\.com|github\.com"
    r"|login\.live\.com|slack\.com|linkedin\.com|facebook\.com|login\.salesforce\.com|api\.login\.yahoo\.com"
    r"|orcid\.org|codeberg\.org|huggingface\.co|discord\.com|(?:login\.microsoftonline\.com|sts\.windows\.net)"
    r"/(?:common|organizations|consumers|9188040d-6c67-4c5b-b112-36a304b66dad))(?:[/:]|$)"
)

_T = TypeVar("_T")
_SERVERS = ("prometheus", "loki")
_NAME = re.compile(r"\w[\w.-]{0,63}")
_REQUESTS_PER_MINUTE = 600

ByTenantAndName = Mapping[tuple[str, str], _T]


@dataclass(frozen=True)
class Source:
    """The telemetry that an investigation may read."""

    name: str
    data: str | None = None
    prometheus: str | None = None
    loki: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    runbooks: tuple[str, ...] = ()
    zone: str | None = None
    prometheus_token_env: str | None = None
    """The name of the variable that holds its token."""
    prometheus_user: str | None = None
    prometheus_password_env: str | None = None
    prometheus_tenant: str | None = None
    prometheus_headers_env: str | None = None
    prometheus_ca: str | None = None
    loki_token_env: str | None = None
    loki_user: str | None = None
    loki_password_env: str | None = None
    loki_tenant: str | None = None
    loki_headers_env: str | None = None
    loki_ca: str | None = None


@dataclass(frozen=True)
class GateEntry:
    """An MCP server to stand in front of, as with `sayso gate`."""

    name: str
    command: tuple[str, ...] = field(default=(), repr=False)
    env: tuple[str, ...] = ()
    """The names of the variables that the command is given."""
    url: str | None = field(default=None, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    policy: str | None = None


@dataclass(frozen=True)
class OidcProvider:
    """An OpenID Connect provider, and what its claims mean here."""

    issuer: str
    client_id: str
    roles: dict[str, tuple[str, ...]]
    """Role -> the provider's groups that hold it, or `*` for everyone."""
    groups: tuple[str, ...] = ()
    """Those of the provider's groups that documents' access rules use. The others are dropped."""
    tenant: str = DEFAULT_TENANT
    tenant_claim: str | None = None
    name_claim: str = "email"
    groups_claim: str = "groups"
    scopes: tuple[str, ...] = ("openid", "email", "profile")
    domains: tuple[str, ...] = ()
    """If given, `*` means only the people of these domains."""

    @property
    def uses_groups(self) -> bool:
        return bool(self.groups) or any(each != EVERYONE for held in self.roles.values() for each in held)

    @property
    def admits_every_account(self) -> bool:
        return not self.domains and any(EVERYONE in holders for holders in self.roles.values())

    @property
    def is_public(self) -> bool:
        return bool(_PUBLIC_ISSUER.match(self.issuer))

    @property
    def is_google(self) -> bool:
        return self.issuer.lower().startswith("https://accounts.google.com")


@dataclass(frozen=True)
class Config:
    url: str | None = None
    """Where people reach the server, if not at the address that it listens on."""
    collections: ByTenantAndName[tuple[str, ...]] = field(default_factory=dict)
    """The paths that were given to the command. A tenant's named collections are served besides."""
    destinations: ByTenantAndName[Destination] = field(default_factory=dict)
    sources: ByTenantAndName[Source] = field(default_factory=dict)
    gates: ByTenantAndName[GateEntry] = field(default_factory=dict)
    model: str | None = None
    oidc: OidcProvider | None = None
    webhook: Webhook | None = None
    requests_per_minute: int = _REQUESTS_PER_MINUTE
    largest_upload: int = 0
    """In bytes. With 0, nobody may upload."""

    @classmethod
    def read(
        cls,
        paths: Sequence[str] = (),
        *,
        save_to: str | None = None,
        url: str | None = None,
        model: str | None = None,
    ) -> "Config":
        settings.require_trust()
        tenant, url = settings.local_principal().tenant, url or settings.setting("url")
        choose_model(model, "model")  # A wrong name is refused now, not at the first question.
        destinations = _entries("destinations", Destination, tenant)
        if save_to is not None:
            name = _name_for(save_to)  # If sayso.toml has it too, its rules on who approves still hold.
            known = destinations.get((tenant, name), Destination(name, save_to))
            destinations[tenant, name] = replace(known, folder=save_to)
        sources = _checked_sources(_entries("sources", Source, tenant) or _default_source(tenant))
        return cls(
            url=url and _origin(url),
            collections=_collection_from_paths(tenant, paths),
            destinations={key: _checked_destination(one) for key, one in destinations.items()},
            sources=sources,
            gates=_entries("gates", GateEntry, tenant),
            model=model,
            oidc=_provider(tenant, url),
            webhook=Webhook.configured(),
            requests_per_minute=int(settings.number("requests_per_minute", _REQUESTS_PER_MINUTE)),
        )

    def warnings(self) -> Iterator[str]:
        """What an operator should hear at the start, though none of it keeps the server from working."""
        if self.oidc and self.oidc.admits_every_account:
            yield f"every account at {self.oidc.issuer} has a role; if strangers can register, set `domains`"
        for (tenant, name), source in self.sources.items():
            lacking = [f"the folder {source.data}"] if source.data and not os.path.isdir(source.data) else []  # noqa: PTH112
            lacking += [
                f"the runbooks {without_login(one)}"
                for one in source.runbooks
                if not runbooks_exist(tenant, one)
            ]
            variables = filter(None, (getattr(source, f"{a}_{b}_env") for a in _SERVERS for b in SECRETS))
            lacking += [f"the variable {one}" for one in variables if not os.environ.get(one)]
            if lacking:
                yield f"the source {name} lacks {' and '.join(lacking)}; its reports will say so"
        for server, part in itertools.product(_SERVERS, ACCESS_SETTINGS):
            if self.sources and settings.setting(name := f"{server}_{part}") and not default_address(server):
                own = name + "_env" * (part in SECRETS)
                yield f"{name} belongs to no one source, so it is not sent; give each source its own {own}"


def of_tenant(entries: ByTenantAndName[_T], tenant: str) -> dict[str, _T]:
    return {name: entry for (owner, name), entry in entries.items() if owner == tenant}


def choose(offered: Mapping[str, _T], name: str | None, kind: str) -> _T:
    """Look up a name, which is never treated as a path. It may be omitted if there is only one choice."""
    if name is None and len(offered) == 1:
        return next(iter(offered.values()))
    if name is not None and name in offered:
        return offered[name]
    remedy = f"name one of: {', '.join(offered)}" if offered else "ask an operator to set one up"
    if name is None and offered:
        raise SaysoError(f"there is more than one {kind}; {remedy}")
    raise NotFoundError(f"there is no {kind}{f' {clip(name, 80)!r}' if name else ''}; {remedy}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_https_or_loopback(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def _collection_from_paths(tenant: str, paths: Sequence[str]) -> ByTenantAndName[tuple[str, ...]]:
    """Several paths are one collection, as they are to `sayso ask`."""
    if not paths:
        return {}
    targets = tuple(Catalog(tenant).resolve(paths))
    name = _name_for(targets[0]) if len(targets) == 1 else "documents"
    if (taken := roots_of(tenant, [name])) and not set(roots_of(tenant, targets)) <= set(taken):
        raise SaysoError(
            f"the collection {name} holds other files, and would be served in place of {', '.join(paths)}; "
            "give these a name of their own with `sayso collections add`"
        )
    return {(tenant, name): targets}


def _name_for(path: str) -> str:
    return "-".join(_NAME.findall(Path(os.path.realpath(path)).name))[:64] or "documents"


def _entries(table: str, kind: type[_T], default_tenant: str) -> dict[tuple[str, str], _T]:
    entries = {}
    for name, entry in settings.table(table).items():
        if not (_NAME.fullmatch(name) and isinstance(entry, dict)):
            raise SaysoError(f"sayso.toml: {table}.{name} is no entry; start one with `[{table}.NAME]`")
        own = {key: value for key, value in entry.items() if key != "tenant"}
        tenant = str(entry.get("tenant", default_tenant))
        entries[tenant, name] = _parse_entry(own | {"name": name}, kind, f"{table}.{name}")
    return entries


def _parse_entry(entry: dict[str, Any], kind: Any, where: str) -> Any:
    known = [item.name for item in fields(kind) if item.name != "name"]
    for key in entry.keys() - {"name", *known}:  # A misspelt restriction must not be silently dropped.
        raise SaysoError(f"sayso.toml: [{where}] has no setting {key!r}; it has: {', '.join(known)}")
    try:
        return msgspec.convert(entry, kind)
    except msgspec.ValidationError as error:
        raise SaysoError(f"sayso.toml: [{where}] is wrong ({error}); correct it") from None


def _default_source(tenant: str) -> dict[tuple[str, str], Source]:
    source = Source("default", prometheus=settings.setting("prometheus"), loki=settings.setting("loki"))
    return {(tenant, source.name): source} if source.prometheus or source.loki else {}


def _checked_destination(destination: Destination) -> Destination:
    if not destination.roles:
        raise SaysoError(f"destination {destination.name} has no roles; name those that may approve a save")
    return replace(destination, folder=_folder(destination.folder))


def _checked_sources(given: ByTenantAndName[Source]) -> ByTenantAndName[Source]:
    sources = {key: _checked_source(one) for key, one in given.items()}
    exports = [(tenant, one, Path(one.data)) for (tenant, _), one in sources.items() if one.data]
    for (tenant, ours, folder), (other, theirs, inside) in itertools.permutations(exports, 2):
        relies_on_labels = ours.labels and ours.labels != theirs.labels
        if tenant != other and relies_on_labels and inside.is_relative_to(folder):
            raise SaysoError(
                f"source {ours.name} would show {tenant} the files of {other}, as labels narrow only "
                "servers; give each tenant a data folder of its own"
            )
    return sources


def _checked_source(source: Source) -> Source:
    if not (source.data or source.prometheus or source.loki):
        raise SaysoError(f"source {source.name} has nothing to read; give it data, prometheus or loki")
    check_labels(source.labels)
    zone_or_default(source.zone)
    return replace(
        source,
        data=source.data and os.path.realpath(expand_home(source.data)),
        prometheus=source.prometheus and checked_address(source.prometheus, "prometheus"),
        loki=source.loki and checked_address(source.loki, "loki"),
    )


def _folder(path: str) -> str:
    if not (folder := expand_home(path).resolve()).is_dir():
        raise SaysoError(f"{path}: no such folder; make it, or name another")
    return str(folder)


def _origin(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.\[\]:-]+/?", url):
        raise SaysoError(f"url is {url!r}; give a scheme and a host only, as in https://sayso.example.com")
    return url.rstrip("/").lower()


def _provider(tenant: str, url: str | None) -> OidcProvider | None:
    if not (table := settings.table("oidc")):
        return None
    provider: OidcProvider = _parse_entry({"tenant": tenant} | table, OidcProvider, "oidc")
    if not is_https_or_loopback(provider.issuer):
        raise SaysoError(f"the issuer is {provider.issuer!r}; give the provider's https:// address")
    if provider.is_public and provider.admits_every_account:
        raise SaysoError(
            f"anybody can have an account at {provider.issuer}, so a role for `*` would admit them all; "
            'add `domains = ["example.com"]` to [oidc], or name the issuer of your own tenant'
        )
    if not url:
        raise SaysoError("the provider must know where to send people back; give the server's --url")
    return provider
