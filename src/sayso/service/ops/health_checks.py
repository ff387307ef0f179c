"""The health checks of `sayso doctor`. Each tries the real thing, and a failure says how to fix it."""

import difflib
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from sayso import settings
from sayso.core.errors import SaysoError
from sayso.core.text import counted
from sayso.redaction import redact_secrets

# Compiled packages, which can be installed and still fail to load on this processor or C library.
_COMPILED = ("numpy", "onnxruntime", "tokenizers", "tantivy", "faiss", "pypdfium2", "lxml.etree", "msgspec")
# Extra -> a module that it brings.
_EXTRAS = {
    "anthropic": "anthropic",
    "mcp": "mcp",
    "ocr": "rapidocr",
    "ollama": "ollama",
    "openai": "openai",
    "openai-agents": "agents",
    "otel": "opentelemetry.sdk",
    "postgres": "psycopg",
}
_LOW_DISK_BYTES = 10**9  # Fetching and converting the largest model needs about this much.


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


@dataclass(frozen=True)
class HealthCheck:
    name: str
    health: Health
    detail: str


Outcome = tuple[Health, str]


def run_checks() -> Iterator[HealthCheck]:
    for name, check in _CHECKS.items():
        try:
            health, detail = check()
        except (SaysoError, OSError) as error:
            health, detail = Health.PROBLEM, str(error)
        yield HealthCheck(name, health, redact_secrets(detail))


def _version() -> Outcome:
    python = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    return Health.OK, f"Sayso {metadata.version('sayso')} on {python}"


def _libraries() -> Outcome:
    from sayso.models.local import engine

    for module in _COMPILED:
        try:
            if module == "onnxruntime":
                engine.gpus()  # Imported any other way, it starts its telemetry.
            import_module(module)
        except Exception as error:
            raise SaysoError(
                f"{module} does not load ({error}); install Sayso in a new environment"
            ) from error
    extras = [extra for extra, module in _EXTRAS.items() if _installed(module)]
    return Health.OK, f"all load; extras: {', '.join(extras) or 'none'}"


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False


def _settings() -> Outcome:
    typos = [_typo(written, name) for written, name in settings.given() if name not in settings.NAMES]
    if faults := [*filter(None, [settings.ignored()]), *typos]:
        return Health.PROBLEM, "; ".join(faults)
    who = settings.local_principal()
    return (
        Health.OK,
        f"you are {who.name} in tenant {who.tenant}, with the roles: {', '.join(who.roles) or 'none'}",
    )


def _typo(written: str, name: str) -> str:
    near = difflib.get_close_matches(name, settings.NAMES, 1)
    return f"{written} is not a setting, so it does nothing" + "".join(f" (did you mean {n}?)" for n in near)


def _folder(path: Path, variable: str) -> Outcome:
    existing = next(folder for folder in (path, *path.parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise SaysoError(f"{path} cannot be written ({error.strerror}); set {variable} to another") from error
    free = shutil.disk_usage(existing).free
    if free < _LOW_DISK_BYTES:
        return Health.NOTE, f"{path} has only {free / 1e6:,.0f} MB free; free some, or set {variable}"
    return Health.OK, f"{path}, with {free / 1e9:,.0f} GB free"


def _store() -> Outcome:
    from sayso.runtime.runs import Runs

    runs = Runs()
    waiting, doubts = len(runs.approvals()), len(runs.in_doubt())
    key = runs.host.store.keys.path
    if os.name == "posix" and key.stat().st_mode & 0o007:
        return Health.PROBLEM, f"any user can read {key}, and so forge a decision; run: chmod 600 {key}"
    if doubts:
        return Health.NOTE, f"{counted(doubts, 'write')} in doubt; see `sayso ops reconcile`"
    return Health.OK, f"it opens with its key; {counted(waiting, 'approval')} waiting"


def _indexes() -> Outcome:
    from sayso.documents.admin.inventory import problems
    from sayso.documents.catalog import Catalog

    if found := problems(Catalog(settings.local_principal().tenant)):
        return Health.PROBLEM, "; ".join(found)
    return Health.OK, "none is damaged, and every access rule matches a file"


def _parser() -> Outcome:
    from sayso.documents.parsing.pool import Parsers

    with tempfile.TemporaryDirectory() as scratch, Parsers(Path(scratch), files=1) as parsers:
        (sample := Path(scratch, "sample.md")).write_text("# Title\n\nSome text.\n", "utf-8")
        for parsed in filter(None, parsers.parse([str(sample)])):
            if parsed.problem:
                raise SaysoError(f"a small Markdown file was not read: {parsed.problem}")
    return Health.OK, "a worker process read a sample file"


def _models() -> Outcome:
    from sayso.models.local import LocalModels, cache
    from sayso.models.local.catalog import FOR_ENGLISH, JOBS

    in_use, missing, faults, served = LocalModels(), [], list[str](), []
    for job in JOBS.values():
        try:
            if server := in_use.server(job):
                served.append(f"{server.source.name} answers at {server.client.url}")
                faults += filter(None, [in_use.server_fault(job)])
            elif not cache.find(job, thorough=True) and job in FOR_ENGLISH:
                missing.append(job.name)
        except cache.DamagedModelError as error:
            faults.append(f"{error}; run `sayso models fetch {job.name}`")
    if faults:
        return Health.PROBLEM, "; ".join(dict.fromkeys(faults))
    servers = "".join(f"{each}; " for each in dict.fromkeys(served))
    if missing:
        remedy = "run `sayso models fetch`" if served else "to work offline, run `sayso models fetch`"
        return Health.NOTE, f"{servers}not fetched yet: {', '.join(missing)}; {remedy}"
    return Health.OK, f"{servers}those for English are ready" + ("" if served else ", and work offline")


def _llms() -> Outcome:
    from sayso.models.llm.choice import choose_model, describe_model

    named = [
        f"{role}: {describe_model(llm)}" for role in ("model", "judge") if (llm := choose_model(None, role))
    ]
    return Health.OK, f"{'; '.join(named)} (not contacted)" if named else "none is set, so briefs are quotes"


_CHECKS: dict[str, Callable[[], Outcome]] = {
    "version": _version,
    "libraries": _libraries,
    "settings": _settings,
    "home": lambda: _folder(settings.home(), "SAYSO_HOME"),
    "cache": lambda: _folder(settings.cache(), "SAYSO_CACHE"),
    "store": _store,
    "indexes": _indexes,
    "parser": _parser,
    "models": _models,
    "llm": _llms,
}
