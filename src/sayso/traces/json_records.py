"""A run's events as redacted JSON records, for JSON Lines."""

from collections import Counter
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from enum import Enum

from sayso.core import events as e
from sayso.core.result import Run, all_events
from sayso.core.values import Json
from sayso.redaction import redact, redact_secrets

FORMAT = 1
# A provider's reasoning, what makes a decision valid, and what is too large or cannot be redacted.
_WITHHELD = {"opaque", "signature", "system_prompt", "image_bytes"}
_TIMES = {"at", "retry_at", "decided_at", "expires_at"}


def records(run: Run) -> list[dict[str, Json]]:
    """One object for each event of the run and of its children. `seq` counts within a `run_id`."""
    seen: Counter[str] = Counter()
    rows = []
    for event in all_events(run):
        seen[event.run_id] += 1
        rows.append({"format": FORMAT, "seq": seen[event.run_id], "kind": event.kind} | _redacted(event))
    return rows


def _redacted(event: e.Event) -> dict[str, Json]:
    """Secrets go from every field, personal data from private ones. Names stay, to show who decided."""
    text = {field.name for field in fields(event) if field.metadata.get("private")}
    return {
        name: (redact if name in text else redact_secrets)(value) for name, value in _plain(event).items()
    }


def _plain(value: Json, name: str = "") -> Json:
    if name in _TIMES and value is not None:
        return datetime.fromtimestamp(value, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.name not in _WITHHELD)
        return {name: _plain(getattr(value, name), name) for name in names}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, Enum) else value
