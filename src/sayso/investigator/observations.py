"""`Observation` and `Reading`, which the tools return. They are journaled, so are a stored format."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import msgspec

from sayso.core.model import ToolResult
from sayso.core.values import Json

# A report cites about twenty. The rest let the call graph be followed through lesser symptoms.
MOST_OBSERVATIONS = 60
# Per service and kind, so that a noisy service does not crowd out a quiet one that it depends on.
_MOST_OF_A_KIND = 3
# Deploys and restarts are weak by themselves, so they have room of their own.
_MOST_CHANGES = 30
_MOST_CALLS = 2_000
ID = r"o(?:[0-9a-f]{6}){1,2}"
SERVICE_LABELS = (
    "service",
    "service_name",
    "app",
    "application",
    "app_kubernetes_io_name",
    "component",
    "k8s_deployment_name",
    "container",
    "k8s_container_name",
    "job",
)
"""The fields that may name a service, the likeliest first."""


class Kind(StrEnum):
    LATENCY = "latency"
    WAITING = "waiting on others"
    ERRORS = "errors"
    RESOURCE = "resource"
    HOST = "host"
    TRAFFIC = "traffic"
    OTHER = "other"
    LOGGED_ERRORS = "logged errors"
    NAMED = "named in errors"
    LOG_CHANGE = "log change"
    MISSING_STEP = "missing step"
    SLOW_HANDOFF = "slow hand-off"
    SILENCE = "silence"
    OWN_LATENCY = "own latency"
    OWN_ERRORS = "own errors"
    CHANGE = "change"
    """A deploy, a restart or a change of configuration."""
    RUNBOOK = "runbook"


class Outcome(StrEnum):
    """How reading a source went. None of these says that the service is healthy."""

    READ = "read"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    UNAVAILABLE = "unavailable"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class Observation:
    id: str = ""
    service: str
    kind: Kind
    subject: str
    """The series, log pattern or runbook section."""
    text: str
    where: str
    """The file and line, or the query, that shows it."""
    strength: float = 0.0
    """On one scale for every kind: from 1 it stands out by itself, and few reach 5."""
    onset: float | None = None
    rise: float = 0.0
    """By how much a series got worse, in its own unit."""
    points: tuple[tuple[float, float], ...] = ()
    lines: tuple[str, ...] = ()
    """Samples of a log, or a runbook's steps."""
    unit: str = ""
    """That of the `points`, if it is known."""
    usual: float | None = None
    """The level that the `points` were compared with."""

    @property
    def digest(self) -> str:
        """Ids come from the content, so that a read repeated after a crash gives the same ones."""
        return hashlib.sha256(repr((self.service, self.where, self.text, self.subject)).encode()).hexdigest()


@dataclass(frozen=True)
class Reading:
    outcome: Outcome
    summary: str
    observations: tuple[Observation, ...] = ()
    gaps: tuple[str, ...] = ()
    """What was not looked at."""
    notes: tuple[str, ...] = ()
    """What was assumed, and what was looked at and left out."""
    calls: tuple[tuple[str, str], ...] = ()
    """Caller and callee."""

    def as_json(self) -> Json:
        return msgspec.json.decode(msgspec.json.encode(self))


def reading(
    summary: str,
    found: Iterable[Observation],
    *,
    empty: bool,
    cuts: Sequence[str] = (),
    gaps: Sequence[str] = (),
    notes: Sequence[str] = (),
    calls: Sequence[tuple[str, str]] = (),
) -> Reading:
    """A `Reading` of the strongest observations. `cuts` are gaps where the source was truncated."""
    found = sorted(found, key=lambda seen: -seen.strength)
    kept = _capped_per_kind([seen for seen in found if seen.kind is not Kind.CHANGE])[:MOST_OBSERVATIONS]
    kept += _capped_per_kind([seen for seen in found if seen.kind is Kind.CHANGE])[:_MOST_CHANGES]
    if len(kept) < len(found):
        notes = [*notes, f"{len(found) - len(kept):,} weaker changes of {len(found):,} were left out"]
    if len(calls) > _MOST_CALLS:
        cuts = [*cuts, f"the call graph was cut to {_MOST_CALLS:,} of its {len(calls):,} calls"]
    outcome = Outcome.TRUNCATED if cuts else Outcome.EMPTY if empty else Outcome.READ
    return Reading(
        outcome, summary, tuple(map(_with_id, kept)), (*cuts, *gaps), tuple(notes), tuple(calls[:_MOST_CALLS])
    )


def name_key(name: str) -> str:
    """What is the same in every spelling of a name, as sources differ in case and in Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def reading_in(result: ToolResult) -> Reading | None:
    return None if result.failure else msgspec.convert(result.value, Reading)


def observations_in(results: Iterable[ToolResult]) -> dict[str, Observation]:
    """By id. Of two that happen to share one, the later gets a longer one, so that neither is lost."""
    found: dict[str, Observation] = {}
    for read in filter(None, map(reading_in, results)):
        for seen in read.observations:
            is_taken = seen.id in found and found[seen.id].digest != seen.digest
            name = f"o{seen.digest[:12]}" if is_taken else seen.id
            found[name] = replace(seen, id=name)
    return found


def _capped_per_kind(found: Sequence[Observation]) -> list[Observation]:
    groups: dict[tuple[str, Kind], int] = {}
    kept = []
    for seen in found:
        groups[seen.service, seen.kind] = before = groups.get((seen.service, seen.kind), 0) + 1
        if before <= _MOST_OF_A_KIND:
            kept.append(seen)
    return kept


def _with_id(seen: Observation) -> Observation:
    return replace(seen, id=f"o{seen.digest[:6]}", strength=round(seen.strength, 2))
