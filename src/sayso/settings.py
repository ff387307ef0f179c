"""Where state lives, and how a setting is found: a flag, then `SAYSO_*`, then `sayso.toml`."""

import getpass
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from sayso.core.errors import SaysoError
from sayso.core.principal import APPROVER, DEFAULT_TENANT, OPERATOR, Principal

OPERATING_SYSTEM = "os"
_IDENTITY = ("roles", "groups", "tenant")  # Changing folder must not override what the home says of these.


# Every setting, so that `sayso doctor` can point out a misspelt one. docs/settings.md explains them.
NAMES = """
    home config cache tenant roles groups costs app key_file lease_seconds retention_days
    slots reserved_slots overall_slots backlog database_url parse_seconds parse_megabytes threads
    embedder reranker reader entailer multilingual_embedder multilingual_reranker
    model judge llm llm_context_tokens llm_max_output_tokens llm_input_price llm_output_price
    openai_url openai_key anthropic_url anthropic_key ollama_url ollama_key compatible_url compatible_key
    zone service_label prometheus prometheus_token prometheus_at_once prometheus_per_second prometheus_seconds
    loki loki_token loki_at_once loki_per_second loki_seconds loki_tenant loki_page_lines
    host port url requests_per_minute webhook_url webhook_secret oidc oidc_secret destinations sources
""".split()  # noqa: SIM905


def home() -> Path:
    """The folder that holds runs and indexes."""
    if named := os.environ.get("SAYSO_HOME"):
        return Path(named).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("sayso", appauthor=False)


def cache() -> Path:
    """The folder that holds models. Everything in it can be fetched again."""
    if named := setting("cache"):
        return Path(named).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("sayso", appauthor=False)


def setting(name: str) -> str | None:
    """`SAYSO_<NAME>`, else `name` in `sayso.toml`, else None."""
    if value := os.environ.get(f"SAYSO_{name.upper()}"):
        return value
    found = _configuration().get(name)
    return None if found is None else str(found).lower() if isinstance(found, bool) else str(found)


def number(name: str, default: float, *, least: float = 1, most: float = 1e9) -> float:
    given = setting(name)
    with suppress(ValueError):
        if least <= (value := float(given or default)) <= most:
            return value
    wanted = f"a number from {least:g} to {most:,.0f}, such as {default:g}"
    raise SaysoError(f"{name} is {given!r}; set SAYSO_{name.upper()} to {wanted}")


def given() -> list[tuple[str, str]]:
    """Each setting that is set, as it was written and by its name."""
    variables = [(key, key.removeprefix("SAYSO_").lower()) for key in os.environ if key.startswith("SAYSO_")]
    return [*variables, *((f"`{key}` in sayso.toml", key) for key in _configuration())]


def table(name: str) -> dict[str, Any]:
    """The `[name]` table of `sayso.toml`; empty if there is none."""
    return _table(_configuration(), name)


def local_principal(name: str | None = None) -> Principal:
    """An operating-system user, by default this one, with the roles and groups of `sayso.toml`.

    With no `[roles]` table the store has one owner, who may approve and operate.
    """
    name = name or _user_name()
    found = _configuration()
    roles = _memberships(found, "roles", name) if "roles" in found else [APPROVER, OPERATOR]
    tenant = os.environ.get("SAYSO_TENANT") or str(found.get("tenant") or DEFAULT_TENANT)
    return Principal(name, tenant, _memberships(found, "groups", name), roles, OPERATING_SYSTEM)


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


def _configuration() -> dict[str, Any]:
    """The file that SAYSO_CONFIG names, else the working folder's over the home's."""
    if named := os.environ.get("SAYSO_CONFIG"):
        if not Path(named).is_file():
            raise SaysoError(f"{named}: no such file; correct or unset SAYSO_CONFIG")
        return _read(Path(named))
    at_home = _read(home() / "sayso.toml")
    return (
        at_home | _read(Path("sayso.toml")) | {name: at_home[name] for name in _IDENTITY if name in at_home}
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        return _parse(str(path), path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SaysoError(f"{path}: cannot be read ({error.strerror}); check its permissions") from error


@lru_cache(maxsize=8)
def _parse(path: str, content: bytes) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise SaysoError(f"{path}: not valid TOML in UTF-8 ({error}); correct that line") from error
