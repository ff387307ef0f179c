"""Settings (a flag, then `SAYSO_*`, then `sayso.toml`), and the home and cache folders."""

import getpass
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from sayso.core.errors import SaysoError
from sayso.core.principal import APPROVER, DEFAULT_TENANT, OPERATOR, Principal
from sayso.core.text import clip, printable
from sayso.system.files import expand_home
from sayso.trust import TrustedFiles

FILE = "sayso.toml"
OPERATING_SYSTEM = "os"
_IDENTITY = ("roles", "groups", "tenant")  # A working folder's file cannot override the home's.
# All that a working folder's file may set before it is trusted. None of these sends, loads, grants, spends
# or deletes anything, or lifts a limit that protects something.
_HARMLESS = ("threads", "zone", "service_label", "prometheus_seconds", "loki_seconds", "loki_page_lines")
# Falling back from these would use another store, delete runs early, or send text past a private gateway.
# So while an untrusted file holds one, whatever needs it stops.
_STORE_SETTINGS = ("database_url", "key_file", "tenant")
_GATEWAYS = ("openai", "anthropic", "embedder", "reranker", "multilingual_embedder", "multilingual_reranker")
_no_fallback = {*_STORE_SETTINGS, "retention_days", *(f"{name}_url" for name in _GATEWAYS)}

# Every setting, so that `sayso doctor` can point out a misspelt one. See docs/reference/settings.md.
NAMES = """
    home config cache tenant roles groups costs app key_file lease_seconds retention_days
    slots reserved_slots overall_slots backlog database_url parse_seconds parse_megabytes threads
    embedder reranker entailer multilingual_embedder multilingual_reranker
    embedder_url embedder_key embedder_query_prefix embedder_passage_prefix reranker_url reranker_key
    multilingual_embedder_url multilingual_embedder_key multilingual_reranker_url multilingual_reranker_key
    multilingual_embedder_query_prefix multilingual_embedder_passage_prefix
    model judge llm llm_context_tokens llm_max_output_tokens llm_input_price llm_output_price
    openai_url openai_key anthropic_url anthropic_key ollama_url ollama_key compatible_url compatible_key
    zone service_label prometheus prometheus_token prometheus_at_once prometheus_per_second prometheus_seconds
    loki loki_token loki_at_once loki_per_second loki_seconds loki_tenant loki_page_lines
    prometheus_user prometheus_password prometheus_tenant prometheus_headers_env prometheus_ca
    loki_user loki_password loki_headers_env loki_ca
    webhook_url webhook_secret webhook_format webhook_arguments
    host port url requests_per_minute oidc oidc_secret destinations sources gates
""".split()  # noqa: SIM905


class UntrustedError(SaysoError):
    """The working folder's file holds a setting that may be neither used nor ignored."""


@dataclass(frozen=True)
class _Configuration:
    values: dict[str, Any]
    ignored: dict[str, Any] = field(default_factory=dict)
    """What the working folder's file would change, if it were trusted."""


def home() -> Path:
    """The folder that holds runs and indexes."""
    if named := os.environ.get("SAYSO_HOME"):
        return expand_home(named).absolute()
    import platformdirs

    return platformdirs.user_data_path("sayso", appauthor=False)


def cache() -> Path:
    """The folder that holds models. Everything in it can be fetched again."""
    if named := setting("cache"):
        return expand_home(named).absolute()
    import platformdirs

    return platformdirs.user_cache_path("sayso", appauthor=False)


def setting(name: str) -> str | None:
    """`SAYSO_<NAME>`, else `name` in `sayso.toml`, else None."""
    if value := os.environ.get(f"SAYSO_{name.upper()}"):
        return value
    configuration = _configuration()
    if name in configuration.ignored and name in _no_fallback:
        raise _untrusted_error([name])
    found = configuration.values.get(name)
    return None if found is None else str(found).lower() if isinstance(found, bool) else str(found)


def number(name: str, default: float, *, least: float = 1, most: float = 1e9) -> float:
    given = setting(name)
    with suppress(ValueError):
        if least <= (value := float(given or default)) <= most:
            return value
    wanted = f"a number from {least:g} to {most:,.0f}, such as {default:g}"
    raise SaysoError(f"{name} is {given!r}; set SAYSO_{name.upper()} to {wanted}")


def threads() -> int:
    """How many cores to use: all that this process may, unless the setting caps them."""
    named = setting("threads")
    cores = (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1
    if named is None:
        return cores
    if not named.isdecimal() or int(named) < 1:
        raise SaysoError(f"SAYSO_THREADS is {named!r}; set it to a whole number from 1, or unset it")
    return min(int(named), cores)


def given() -> list[tuple[str, str]]:
    """Each setting that is set: how the user wrote it, and its name."""
    variables = [(key, key.removeprefix("SAYSO_").lower()) for key in os.environ if key.startswith("SAYSO_")]
    found = _configuration()
    return [*variables, *((f"`{key}` in sayso.toml", key) for key in found.values | found.ignored)]


def ignored() -> str | None:
    """A notice of the ignored settings in the working folder's file, or None if there are none."""
    names = list(_configuration().ignored)
    return _ignored_notice(names) if names else None


def require_trust() -> None:
    """Raise if any setting is ignored. A server or worker would run on without it for months, unnoticed."""
    if names := list(_configuration().ignored):
        raise _untrusted_error(names)


@contextmanager
def any_store() -> Iterator[None]:
    """Use the usual store even if an untrusted file names one. For commands that only read documents."""
    _no_fallback.difference_update(_STORE_SETTINGS)
    try:
        yield
    finally:
        _no_fallback.update(_STORE_SETTINGS)


def table(name: str) -> dict[str, Any]:
    """The `[name]` table of `sayso.toml`; empty if there is none."""
    return _table(_configuration().values, name)


def local_principal(name: str | None = None) -> Principal:
    """An operating-system user, by default this one, with the roles and groups of `sayso.toml`.

    With no `[roles]` table the store has one owner, who may approve and operate. An ignored one grants none.
    """
    name = name or _user_name()
    found = _configuration()
    has_roles = "roles" in found.values or "roles" in found.ignored
    roles = _memberships(found.values, "roles", name) if has_roles else [APPROVER, OPERATOR]
    tenant = setting("tenant") or DEFAULT_TENANT
    return Principal(name, tenant, _memberships(found.values, "groups", name), roles, OPERATING_SYSTEM)


def _table(configuration: dict[str, Any], name: str) -> dict[str, Any]:
    found = configuration.get(name, {})
    if not isinstance(found, dict):
        raise SaysoError(f"sayso.toml: `{name}` must be a table; start it with a line `[{name}]`")
    return found


def _memberships(configuration: dict[str, Any], kind: str, user: str) -> list[str]:
    members = _table(configuration, kind)
    for key, users in members.items():
        if not isinstance(users, list):
            raise SaysoError(f'sayso.toml: [{kind}] {key} must list users, as in {key} = ["{user}"]')
    return [key for key, users in members.items() if user in users]


@lru_cache
def _user_name() -> str:
    try:
        import pwd  # Unlike getpass, it cannot be steered by setting USER.

        return pwd.getpwuid(os.getuid()).pw_name
    except ImportError:
        return getpass.getuser()
    except KeyError:
        return f"uid-{os.getuid()}"


def _configuration() -> _Configuration:
    """The file that SAYSO_CONFIG names, else the working folder's over the home's."""
    if named := os.environ.get("SAYSO_CONFIG"):
        if not Path(named).is_file():
            raise SaysoError(f"{named}: no such file; correct or unset SAYSO_CONFIG")
        return _Configuration(parse(Path(named), _read(Path(named))))
    at_home = parse(file := home() / FILE, _read(file))
    if not (content := _read(Path(FILE))):
        return _Configuration(at_home)
    file = Path.cwd() / FILE
    merged = at_home | parse(file, content) | {name: at_home[name] for name in _IDENTITY if name in at_home}
    if TrustedFiles(home()).holds(file, content):
        return _Configuration(merged)
    changes = {name: value for name, value in merged.items() if value != at_home.get(name)}
    allowed = {name: value for name, value in changes.items() if _is_harmless(name, value)}
    ignored = {
        name: value
        for name, value in changes.items()
        if name not in allowed and (isinstance(value, dict) or not os.environ.get(f"SAYSO_{name.upper()}"))
    }
    if ignored:
        _warn_once(_ignored_notice(list(ignored)))
    return _Configuration(at_home | allowed, ignored)


def _is_harmless(name: str, value: object) -> bool:
    """`model = "local"` is allowed too, since it only keeps the folder's text from an LLM."""
    return name in _HARMLESS or (name, value) == ("model", "local")


def _ignored_notice(names: list[str]) -> str:
    file = Path.cwd() / FILE
    return f"{file} is not trusted, so Sayso ignores {_listed(names)}; read it, then run `sayso trust`"


def _untrusted_error(names: list[str]) -> UntrustedError:
    return UntrustedError(
        f"stopped, as it is not safe to go on without {_listed(names)} from the untrusted {FILE}; "
        "run `sayso trust` in this folder, or work in another"
    )


def _listed(names: list[str]) -> str:
    return clip(", ".join(f"`{name}`" for name in names), 600)


@lru_cache
def _warn_once(note: str) -> None:
    print(f"note: {printable(note)}", file=sys.stderr, flush=True)


def _read(path: Path) -> bytes:
    """Only a regular file, since a folder's may be a link to a pipe or a device."""
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise SaysoError(f"{path}: cannot be read ({error.strerror}); check its permissions") from error


@lru_cache(maxsize=8)
def parse(path: Path, content: bytes) -> dict[str, Any]:
    if not content:
        return {}
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SaysoError(f"{path}: not valid TOML in UTF-8 ({error}); correct that line") from error
